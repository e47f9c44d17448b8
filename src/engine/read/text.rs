//! Decodes a text file and cuts it into blocks of whole lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memchr_iter;

use super::{Faults, Source};

/// Small enough to stay in a core's cache while it is parsed.
const BLOCK_BYTES: usize = 1 << 20;

const ENCODING_HELP: &str = "name the file's encoding, as in `with (encoding = 'windows-1252')`, or save it as UTF-8";

pub struct TextFile<'a> {
    source: Source<'a>,
    reader: Box<dyn BufRead + Send>,
    encoding: &'static Encoding,
    line: usize,
}

pub struct Block {
    pub bytes: Vec<u8>,
    /// The line on which it starts.
    pub line: usize,
    encoding: &'static Encoding,
}

impl<'a> TextFile<'a> {
    pub fn open(source: Source<'a>) -> Result<Self, Faults> {
        let label = source.table.file.options.encoding.as_deref().unwrap_or("utf-8");
        let declared = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            source.unreadable(format!("`{label}` is not an encoding such as `windows-1252` or `utf-16`"))
        })?;
        let file = File::open(source.path).map_err(|error| source.unreadable(error))?;
        let mut file = BufReader::new(source.bar.wrap_read(file));
        let start = file.fill_buf().map_err(|error| source.unreadable(error))?;
        let encoding = Encoding::for_bom(start).map_or(declared, |(marked, _)| marked);
        // UTF-8 passes through untouched, to be checked by the cores that parse it.
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding((encoding != UTF_8).then_some(encoding))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        Ok(Self { source, reader: Box::new(BufReader::new(decoded)), encoding, line: 1 })
    }

    /// The next lines, which are empty at the end of the file.
    pub fn block(&mut self) -> Result<Block, Faults> {
        let mut block = Block { bytes: Vec::new(), line: self.line, encoding: self.encoding };
        self.extend(&mut block, BLOCK_BYTES)?;
        Ok(block)
    }

    /// Adds that many bytes and then the rest of the line. Says whether there was anything to add.
    pub fn extend(&mut self, block: &mut Block, bytes: usize) -> Result<bool, Faults> {
        let start = block.bytes.len();
        self.read(&mut block.bytes, bytes).map_err(|error| self.source.unreadable(error))?;
        self.line += line_ends(&block.bytes[start..]);
        Ok(block.bytes.len() > start)
    }

    fn read(&mut self, buffer: &mut Vec<u8>, bytes: usize) -> io::Result<usize> {
        self.reader.by_ref().take(bytes as u64).read_to_end(buffer)?;
        self.reader.read_until(b'\n', buffer)
    }
}

impl Block {
    pub fn text(&self, source: Source) -> Result<&str, Faults> {
        let invalid_at = |offset: usize| {
            let cause = format!("this line is not valid {} text", self.encoding.name());
            source.fault(self.line + line_ends(&self.bytes[..offset]), cause, ENCODING_HELP)
        };
        let text = str::from_utf8(&self.bytes).map_err(|error| invalid_at(error.valid_up_to()))?;
        let replaced = if self.encoding == UTF_8 { None } else { text.find(char::REPLACEMENT_CHARACTER) };
        // Text in UTF-16 that lacks its mark looks like UTF-8 with a zero in every other byte.
        let zero = || self.bytes.iter().take(2).position(|byte| *byte == 0).filter(|_| self.line == 1);
        replaced.or_else(zero).map_or(Ok(text), |offset| Err(invalid_at(offset)))
    }
}

/// A line ends with LF, CRLF or CR.
pub fn line_ends(bytes: &[u8]) -> usize {
    memchr_iter(b'\n', bytes).count() + memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')).count()
}
