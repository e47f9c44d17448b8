//! Finds the declared columns among the headers of a file.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::base::{Diagnostic, Header, Name};
use crate::engine::layout::{counted, quoted};
use crate::plan::{Table, TableColumn};

use super::{Faults, Source};

/// The most headers that a message lists.
const HEADERS_SHOWN: usize = 12;

/// The least likeness, from 0 to 1, of a header that is suggested for a missing one.
const NEAR: f64 = 0.5;

/// The columns that a table finds by name, each as its position in the table.
pub struct Wanted<'a> {
    exact: HashMap<&'a str, Vec<usize>>,
    folded: HashMap<String, Vec<usize>>,
}

impl<'a> Wanted<'a> {
    pub fn new(table: &'a Table) -> Self {
        let mut wanted = Self { exact: HashMap::new(), folded: HashMap::new() };
        for (position, column) in table.columns.iter().enumerate() {
            if let Header::Named(name) = &column.header {
                wanted.exact.entry(name).or_default().push(position);
                wanted.folded.entry(fold(name)).or_default().push(position);
            }
        }
        wanted
    }

    /// The columns that this header fills. Letter case and padding count only where they tell two columns apart.
    pub fn filled_by(&self, header: &str) -> &[usize] {
        self.exact.get(header).or_else(|| self.folded.get(&fold(header))).map_or(&[], Vec::as_slice)
    }

    /// How many columns these headers leave unfilled.
    pub fn lacking(&self, headers: &[impl AsRef<str>]) -> usize {
        self.len() - headers.iter().flat_map(|header| self.filled_by(header.as_ref())).unique().count()
    }

    pub fn len(&self) -> usize {
        self.exact.values().map(Vec::len).sum()
    }
}

fn fold(header: &str) -> String {
    header.trim().to_lowercase()
}

/// For each column of the table, its position among the headers.
pub fn locate(source: Source, headers: &[impl AsRef<str>]) -> Result<Vec<usize>, Faults> {
    let (wanted, columns) = (Wanted::new(source.table), &source.table.columns);
    let mut found = vec![Vec::new(); columns.len()];
    for (position, header) in headers.iter().enumerate() {
        wanted.filled_by(header.as_ref()).iter().for_each(|column| found[*column].push(position));
    }
    let file = format!("{} {}", source.table.name, source.path.display());
    let located = columns.iter().zip(found).map(|(column, found)| match (&column.header, &found[..]) {
        (Header::Position(position), _) if *position < headers.len() => Ok(*position),
        (Header::Position(position), _) => {
            let message = format!("{file} has only {}", counted(headers.len(), "column"));
            Err(Diagnostic::error(message).at(column.span, format!("this is column {}", position + 1)))
        }
        (Header::Named(_), [position]) => Ok(*position),
        (Header::Named(name), []) => Err(missing(&file, column, name, headers, &wanted)),
        (Header::Named(name), [first, second, ..]) => {
            let message =
                format!("{file} has the column {} more than once, at {} and {}", quoted(name), first + 1, second + 1);
            let help = format!("rename one, or choose by position: `{} from {}`", column.name, first + 1);
            Err(Diagnostic::error(message).at(column.span, "").help(help))
        }
    });
    let (positions, faults): (Vec<_>, Faults) = located.partition_result();
    if faults.is_empty() { Ok(positions) } else { Err(faults) }
}

pub fn missing(
    file: &str,
    column: &TableColumn,
    name: &Name,
    headers: &[impl AsRef<str>],
    wanted: &Wanted,
) -> Diagnostic {
    let headers = headers.iter().map(AsRef::as_ref).filter(|header| !header.trim().is_empty()).collect_vec();
    let shown = headers.iter().take(HEADERS_SHOWN).map(|header| quoted(header)).join(", ");
    let note = match headers.len() {
        0 => "it has no header".into(),
        1..=HEADERS_SHOWN => format!("it has {shown}"),
        all => format!("it has {shown} and {} more", all - HEADERS_SHOWN),
    };
    let unused = headers.iter().filter(|header| wanted.filled_by(header).is_empty());
    let likenesses = unused.map(|header| (strsim::normalized_damerau_levenshtein(&fold(name), &fold(header)), header));
    let nearest = likenesses.filter(|(likeness, _)| *likeness >= NEAR).min_by(|left, right| right.0.total_cmp(&left.0));
    let help = match nearest {
        Some((_, header)) => format!("the nearest is {}; if that is meant, add `from` and that header", quoted(header)),
        None => format!("name its header, as in `{} from 'Header'`", column.name),
    };
    Diagnostic::error(format!("{file} has no column {}", quoted(name))).at(column.span, "").note(note).help(help)
}
