//! An entity that is spread over many tables costs one scan of each, not a join for each attribute.

use mediant::{Dialect, Project};
use regex::Regex;

use crate::generate::wide_model;

#[test]
fn the_sql_of_200_columns_over_20_sources_reads_each_table_once() {
    let project = Project::from_text("wide.med", wide_model()).unwrap();
    let script = project.sql(&["wide"], Dialect::DuckDb).unwrap();
    let read = Regex::new(r#"(?i)\b(?:from|join)\s+"?(feed\d+)\b"#).unwrap();
    let mut reads: Vec<&str> = read.captures_iter(&script).map(|found| found.extract::<1>().1[0]).collect();
    let mut sources: Vec<&str> = project.sources().collect();
    reads.sort_unstable();
    sources.sort_unstable();
    assert_eq!(sources.len(), 20);
    assert_eq!(reads, sources);
}
