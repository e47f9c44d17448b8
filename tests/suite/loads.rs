//! What `run` promises about files: the formats, the same bytes for the same rows, and all or nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Date32Array, Decimal128Array, Int64Array, RecordBatch, StringArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use fastrand::Rng;
use itertools::Itertools;
use tempfile::TempDir;

use crate::support::{assert_names, entries, folder_with, mediant};

const STOCK: &str = "
entity Item { sku: text, units: integer, key (sku) };
source stock(sku, units) :- Item(i) { sku, units };
target items(sku) :- Item(i) { sku };
target counts(sku, units) :- Item(i) { sku, units };
";

fn read_files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let read = |path: &PathBuf| (path.strip_prefix(folder).unwrap().to_owned(), fs::read(path).unwrap());
    entries(folder).iter().map(read).collect()
}

fn prices(digits: Vec<Option<i128>>) -> ArrayRef {
    Arc::new(Decimal128Array::from(digits).with_precision_and_scale(9, 2).unwrap())
}

fn parquet_and_json_lines() -> TempDir {
    let model = "
        entity Item { no: integer, title: text, price?: decimal(9, 2), since: date, key (no) };
        source prices(no, price, since) :- Item(i) { no, price?, since };
        source titles(no, title) from 'titles.jsonl' :- Item(i) { no, title };
        target items(no, title, price, since) :- Item(i) { no, title, price?, since };";
    let titles = r#"{"no": 2, "title": "007"}
{"title": "Cup, \"large\"", "shelf": [4], "no": 1}
"#;
    let folder = folder_with(&[("model.med", model), ("titles.jsonl", titles)]);
    let batch = RecordBatch::try_from_iter([
        ("since", Arc::new(Date32Array::from(vec![0, 366])) as ArrayRef),
        ("no", Arc::new(Int64Array::from(vec![1, 2]))),
        ("price", prices(vec![Some(1250), None])),
    ])
    .unwrap();
    let file = File::create(folder.path().join("prices.parquet")).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    folder
}

#[test]
fn parquet_and_json_lines_are_read() {
    let folder = parquet_and_json_lines();
    mediant(folder.path(), "run . --out out").success();
    assert_eq!(
        fs::read_to_string(folder.path().join("out/items.csv")).unwrap(),
        "no,title,price,since\n1,\"Cup, \"\"large\"\"\",12.50,1970-01-01\n2,007,,1971-01-02\n"
    );
}

#[test]
fn parquet_is_written_in_the_types_of_the_model() {
    let folder = parquet_and_json_lines();
    mediant(folder.path(), "run . --out out --format parquet").success();
    let file = File::open(folder.path().join("out/items.parquet")).unwrap();
    let batches = ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap();
    let batch = batches.map(Result::unwrap).exactly_one().ok().unwrap();

    assert_eq!(batch.schema().fields().iter().map(|field| field.name()).join(","), "no,title,price,since");
    assert_eq!(batch["no"].as_ref(), &Int64Array::from(vec![1, 2]));
    assert_eq!(
        cast(&batch["title"], &DataType::Utf8).unwrap().as_ref(),
        &StringArray::from(vec!["Cup, \"large\"", "007"])
    );
    assert_eq!(&batch["price"], &prices(vec![Some(1250), None]));
    assert_eq!(batch["since"].as_ref(), &Date32Array::from(vec![0, 366]));
}

#[test]
fn output_is_the_same_bytes_whatever_the_order_of_the_rows() {
    let model = "
        entity Person { id: many integer, email: many text, name: text, score: float, key (id), key (email) };
        source logins(id, email, name, score) :- Person(p) { id, email, name, score };
        reconcile Person.name by most_frequent, min;
        reconcile Person.score by avg;
        target people(id, name, score) :- Person(p) { id, name, score };
        target totals(name, people :: integer = count(p), total :: float = sum(score)) :- Person(p) { name, score };";
    let mut random = Rng::with_seed(1);
    let mut login = |id| format!("{id},e{},n{},{}", random.u32(..500), random.u32(..5), random.f64() * 1e6);
    let mut rows = (0..1500).map(&mut login).collect_vec();
    let load = |rows: &[String], format: &str| {
        let logins = format!("id,email,name,score\n{}\n", rows.join("\n"));
        let folder = folder_with(&[("model.med", model), ("logins.csv", &logins)]);
        mediant(folder.path(), &format!("run . --out out --format {format}")).success();
        ["people", "totals"].map(|target| fs::read(folder.path().join(format!("out/{target}.{format}"))).unwrap())
    };
    for format in ["csv", "parquet"] {
        let first = load(&rows, format);
        assert!(first == load(&rows, format), "two loads to {format} differ");
        random.shuffle(&mut rows);
        assert!(first == load(&rows, format), "shuffled rows change the {format}");
    }
}

#[test]
fn a_failed_load_leaves_earlier_output_untouched() {
    let folder = folder_with(&[("model.med", STOCK), ("stock.csv", "sku,units\nA,1\n")]);
    mediant(folder.path(), "run . --out out").success();
    let before = read_files(&folder.path().join("out"));
    // The conflict spoils only `counts`, yet `items` must not change either.
    for rows in ["sku,units\nB,many\n", "sku,units\nB,1\nB,2\n"] {
        fs::write(folder.path().join("stock.csv"), rows).unwrap();
        assert_names(&mediant(folder.path(), "run . --out out").failure(1), &["stock", "units"]);
        assert_eq!(read_files(&folder.path().join("out")), before);
    }
}

#[test]
fn only_the_chosen_target_is_written() {
    let folder = folder_with(&[("model.med", STOCK), ("stock.csv", "sku,units\nA,1\n")]);
    mediant(folder.path(), "run . --out new/folder --target items").success();
    assert_eq!(fs::read_to_string(folder.path().join("new/folder/items.csv")).unwrap(), "sku\nA\n");
    assert!(!folder.path().join("new/folder/counts.csv").exists());
}

#[test]
fn a_missing_file_is_named() {
    let folder = folder_with(&[("model.med", STOCK)]);
    assert_names(&mediant(folder.path(), "run . --out out").failure(1), &["stock.csv"]);
}

#[test]
fn a_missing_column_is_named_beside_the_nearest_header() {
    let folder = folder_with(&[("model.med", STOCK), ("stock.csv", "sku,unit\nA,1\n")]);
    assert_names(&mediant(folder.path(), "run . --out out").failure(1), &["stock.csv", "`units`", "`unit`"]);
}
