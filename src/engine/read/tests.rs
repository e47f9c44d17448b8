//! Files as people save them, and files that must be refused.

use std::fs::{self, File};
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, Date32Array, Float64Array, Int32Array, RecordBatch, StringArray, TimestampMicrosecondArray,
};
use datafusion::arrow::util::display::ArrayFormatter;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
use indicatif::ProgressBar;
use itertools::Itertools;
use tempfile::tempdir;

use crate::base::{ReadOptions, Type};
use crate::engine::batch::SPELLING;
use crate::engine::fixtures::{relative, table, told};
use crate::plan::Table;

const STOCK: &[(&str, Type)] = &[("sku", Type::Text), ("qty", Type::Integer)];

/// Each row as `file:line=cell|cell`, with the reasons for misfits among the cells; or else the faults.
fn rows(table: &Table) -> String {
    let (folder, bar) = (&table.file.folder, ProgressBar::hidden());
    let contents = match super::read(table, &super::inputs::files(table).unwrap(), &bar) {
        Ok(contents) => contents,
        Err(faults) => return told(&faults, folder),
    };
    let spelling = SPELLING.with_null("~");
    let rows = contents.batches.iter().flat_map(|batch| (0..batch[0].len()).map(move |row| (batch, row)));
    let mut rows = rows.map(|(batch, row)| {
        let spell = |column: &ArrayRef| ArrayFormatter::try_new(column, &spelling).unwrap().value(row).to_string();
        let (values, reasons) = batch[1..].split_at(table.columns.len());
        let cells = values.iter().chain(reasons.iter().filter(|reasons| reasons.is_valid(row))).map(spell).join("|");
        format!("{}={cells}", &contents.origins.describe(spell(&batch[0]).parse().unwrap()).unwrap()[2..])
    });
    relative(&rows.join(" "), folder)
}

fn read(file: &str, bytes: &[u8], columns: &[(&str, Type)], options: ReadOptions) -> String {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(file), bytes).unwrap();
    let mut table = table(folder.path(), file, columns);
    table.file.options = options;
    rows(&table).replace(&format!("{file}:"), "")
}

fn stock(text: impl AsRef<[u8]>) -> String {
    read("f.csv", text.as_ref(), STOCK, ReadOptions::default())
}

#[track_caller]
fn assert_says(told: &str, part: &str) {
    assert!(told.contains(part), "{told}");
}

#[test]
fn finds_the_header_and_the_delimiter() {
    assert_eq!(stock("\u{feff}\"Stock\" list;;\r\n;;\r\n Qty ;x;SKU\r\n1;;007\r\n\r\n;;\r\n;a,b;B"), "4=007|1 7=B|~");
    assert_eq!(stock("sku\tqty\rA\t1\r \rB\t2\t\t\r"), "2=A|1 4=B|2");
    assert_eq!(stock("sep=:\nsku:qty:\nA°:1\n"), "3=A°|1");
    assert_eq!(stock("sku|qty\n"), "");
    assert_eq!(read("f", b"Title\nsku\na;b\n\"c,d\"\n", &STOCK[..1], ReadOptions::default()), "3=a;b 4=c,d");
    assert_eq!(read("f", b"x;sku\n1,5;a\n", &STOCK[..1], ReadOptions::default()), "2=a");
    assert_eq!(read("f", b"A,a\n1,2", &[("a", Type::Text), ("A", Type::Text)], ReadOptions::default()), "2=2|1");
}

#[test]
fn quotes_hold_anything() {
    assert_eq!(
        stock("sku,qty\n\"a\r\n\"\"b\"\",\",\"1\"\n5\" nail,x\n"),
        "2=a\r\n\"b\",|1 4=5\" nail|~|`x` is not an integer"
    );
    let trim = ReadOptions { trim: true, ..ReadOptions::default() };
    assert_eq!(read("f", b"qty, \"sku\"\n1, \"a,b\" \n", STOCK, trim), "2=a,b|1");
}

#[test]
fn goes_by_position_without_a_header() {
    let headerless =
        |text: &str| read("f", text.as_bytes(), STOCK, ReadOptions { headerless: true, ..Default::default() });
    assert_eq!(headerless("\na,b;1\nc;2\n"), "2=a,b|1 3=c|2");
    assert_eq!(headerless(""), "");
    assert_says(&headerless("a,b;1\n"), "may be `,` or `;`");
    assert_says(&headerless("a\n"), "has 1 cell,");
}

#[test]
fn refuses_rows_that_could_be_misread() {
    assert_says(&stock("sku,qty\nA,1\nB,1,5\n"), "t 3: the row `B,1,5` has 3 cells, but the header has 2");
    assert_says(&stock("sku,qty,note\nA,1\n"), "t 2: the row `A,1` has 2 cells");
    assert_says(&stock("qty,sku\n1,\"A\n2,B\n"), "t 2: a quote opens here and is never closed");
    assert_says(&stock("qty,sku\n1,\"A\n2,\"B\"\n"), "t 2: a quote opens here");
    assert_says(&stock("sku,qty\nA,1\n\u{feff}SKU,qty\n"), "t 3: this row repeats the header");
    assert_says(&stock("sku,qty,Qty\n"), "`qty` more than once, at 2 and 3");
    assert_says(&stock("Stock\nsku;qtty\nA;1\n"), "no column `qty`\nit has `sku`, `qtty`\nthe nearest is `qtty`");
    assert_says(&stock(""), "it has no header");
}

#[test]
fn decodes_or_names_the_line() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    assert_eq!(stock(utf16("\u{feff}sku,qty\né,1\n")), "2=é|1");
    assert_says(&stock(utf16("sku,qty\n")), "encoding =");
    assert_says(&stock(b"sku,qty\nA,1\n\xe9,1\n"), "t 3: this line is not valid UTF-8 text\nname the file's encoding");
    let encoded = |label: &str| ReadOptions { encoding: Some(label.into()), ..ReadOptions::default() };
    assert_eq!(read("f", b"sku,qty\n\xe9,1\n", STOCK, encoded("latin1")), "2=é|1");
    assert_says(&read("f", b"sku,qty\n\x81,1\n", STOCK, encoded("shift_jis")), "t 2: this line is not valid Shift_JIS");
}

#[test]
fn blocks_never_end_inside_a_cell() {
    let cell = format!("{}\"\"\n", "x".repeat(97)).repeat(10);
    let text = format!("sku,qty,note\n{}", (0..2500).map(|row| format!("5\",{row},\"{cell}\"\n")).join(""));
    assert_eq!(stock(text), (0..2500).map(|row| format!("{}=5\"|{row}", 2 + row * 11)).join(" "));
}

#[test]
fn each_file_of_a_glob_has_its_own_shape() {
    let root = tempdir().unwrap();
    let folder = root.path().join("[a]");
    fs::create_dir(&folder).unwrap();
    for (file, text) in [("b.csv", "qty;sku\n2;B\n"), ("a.csv", "sku,qty\n\nA,1\n"), (".hidden.csv", "?")] {
        fs::write(folder.join(file), text).unwrap();
    }
    assert_eq!(rows(&table(&folder, "*.csv", STOCK)), "a.csv:3=A|1 b.csv:2=B|2");
}

#[test]
fn json_lines() {
    let json = |text: &str| read("f.jsonl", text.as_bytes(), STOCK, ReadOptions::default());
    let lines = [r#"{"sku": 1.50, "qty": 9007199254740993, "x": []}"#, "", r#"{"SKU": "\u00e9"}"#, r#"{"sku": ""}"#];
    assert_eq!(json(&lines.join("\r\n")), "1=1.50|9007199254740993 3=é|~ 4=|~");
    assert_says(&json(r#"{"sku": null, "qty": 1.5}"#), "`1.5` is not an integer");
    assert_says(&json(r#"{"sku": "a", "qtty": 1}"#), "the nearest is `qtty`");
    assert_says(&json(r#"{"sku": ["a"]}"#), "t 1: `sku` holds a nested value");
    assert_says(&json(r#"{"sku": "a", "sku": "b"}"#), "twice");
    assert_says(&json("[\n{}]"), "t 1: `[` is not a JSON object");
}

#[test]
fn parquet_is_checked_like_text() {
    let folder = tempdir().unwrap();
    let columns: [(&str, ArrayRef); 5] = [
        ("Real", Arc::new(Float64Array::from(vec![Some(2.0), None, Some(2.5)]))),
        ("whole", Arc::new(Int32Array::from(vec![1, 2, 3]))),
        ("text", Arc::new(StringArray::from(vec!["007", "", "x"]))),
        ("day", Arc::new(Date32Array::from(vec![0, 1, i32::MAX]))),
        ("moment", Arc::new(TimestampMicrosecondArray::from(vec![0, 0, 1]).with_timezone("Europe/Rome"))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let groups = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();
    let file = File::create(folder.path().join("f.parquet")).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(groups)).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    let read = |columns| rows(&table(folder.path(), "f.parquet", columns)).replace("f.parquet:", "");
    assert_eq!(read(&[("text", Type::Text), ("whole", Type::Text)]), "1=007|1 2=|2 3=x|3");
    assert_says(&read(&[("real", Type::Integer)]), "1=2 2=~ 3=~|`2.5` is not an integer");
    assert_says(&read(&[("day", Type::Date)]), "1=1970-01-01 2=1970-01-02 3=~|");
    assert_says(&read(&[("moment", Type::Timestamp)]), "3=1970-01-01 00:00:00.000001");
    assert_says(&read(&[("moment", Type::Date)]), "2=1970-01-01 3=~|");
}
