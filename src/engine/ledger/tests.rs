//! The accounts of whole loads.

use std::fs;

use itertools::Itertools;

use crate::engine::fixtures::project;
use crate::{Report, RunOptions};

/// The report, and the lines of the rows left out.
fn load(model: &str, files: &[(&str, &str)]) -> (Report, Vec<String>) {
    let (folder, project) = project(model, files);
    let report = project.run(&[], &RunOptions::new(folder.path().join("out"))).unwrap();
    let listed = fs::read_to_string(&report.left_out_file).unwrap();
    let account = fs::read_to_string(folder.path().join("out/_account.json")).unwrap();
    assert!(!account.contains(folder.path().to_str().unwrap()));
    assert_eq!(report.tables.iter().map(|table| table.left_out).sum::<usize>() + 1, listed.lines().count());
    (report, listed.lines().skip(1).map(String::from).collect())
}

fn totals(report: &Report) -> String {
    report
        .tables
        .iter()
        .map(|it| format!("{} {}={}+{}+{}", it.name, it.read, it.ignored, it.used, it.left_out))
        .join(", ")
}

const PRODUCTS: &str = "
    entity Product { sku: text, title: text, price?: integer, key (sku) };
    source titles(sku, title) where sku <> 'X' :- Product(p) { sku, title };
    source prices(sku, price) :- Product(p) { sku, price };
    reconcile Product.price by max;
    target offers(sku, title, price) :- Product(p) { sku, title, price? };";

const PRODUCT_FILES: &[(&str, &str)] =
    &[("titles.csv", "sku,title\nA,Pot\nX,Test\n"), ("prices.csv", "sku,price\nA,1\nA,2\nC,3\n")];

#[test]
fn a_row_whose_object_is_incomplete_is_listed() {
    let (report, listed) = load(PRODUCTS, PRODUCT_FILES);
    assert_eq!(totals(&report), "titles 2=1+1+0, prices 3=0+2+1");
    let reason = "its Product has no `title`, which `offers` needs";
    assert_eq!(listed, [format!(r#"prices,prices.csv,4,"{reason}","{{""sku"":""C"",""price"":""3""}}""#)]);
    assert_eq!((report.merged[0].rows, report.merged[0].objects, report.settled[0].conflicts), (3, 1, 1));
}

#[test]
fn a_row_that_any_target_takes_is_used() {
    let model = format!("{PRODUCTS} target dear(sku) :- Product(p) {{ sku, price }}, price > 100;");
    assert_eq!(totals(&load(&model, PRODUCT_FILES).0), "titles 2=1+1+0, prices 3=0+3+0");
}

#[test]
fn losses_spread_along_joins() {
    let model = "
        relationship First(a: text, b: text); relationship Second(b: text, c: text); relationship Third(c: text, d: text);
        source one(a, b) :- First(a, b); source two(b, c) :- Second(b, c); source three(c, d) :- Third(c, d);
        target path(a, d) :- First(a, b), Second(b, c), Third(c, d);";
    let files =
        [("one.csv", "a,b\n1,1\n2,2\n3,3\n"), ("two.csv", "b,c\n1,1\n2,2\n4,4\n"), ("three.csv", "c,d\n1,1\n4,4\n")];
    let (report, listed) = load(model, &files);
    assert_eq!(totals(&report), "one 3=0+1+2, two 3=0+1+2, three 2=0+1+1");
    assert!(
        listed[0].contains("only left-out rows of `Second(b, c)`") && listed[1].contains("joins no `Second(b, c)`")
    );
}

#[test]
fn a_missed_value_leaves_a_row_out_only_if_it_has_no_other() {
    let model = "
        domain Word: text; domain Size: integer;
        entity Box { id: text, size?: Size, label?: text, key (id) };
        source boxes(id, size :: Word, label) :- Box(b) { id, size, label? };
        source sizes(id, size :: Word) :- Box(b) { id, size };
        partial convert number([w :: Word], [s :: Size]) through cast(w as integer);
        target labelled(id, label, size) :- Box(b) { id, label, size? };";
    let files = [("boxes.csv", "id,size,label\n1,big,a\n2,2,b\n"), ("sizes.csv", "id,size\n1,huge\n2,2\n")];
    let (report, _) = load(model, &files);
    assert_eq!(totals(&report), "boxes 2=0+2+0, sizes 2=0+1+1");
    assert_eq!(report.tables[0].missed_values, report.tables[1].reasons);
}

#[test]
fn a_split_row_is_used_if_any_part_is() {
    let model = "
        entity Town { name: text, key (name) }; relationship Serves(line: text, town: Town);
        source towns(name) :- Town(t) { name };
        source lines(line, stops) :- Serves(line, t), Town(t) { name: stop }, stop in split(stops, '|') | known(t);
        target served(line, name) :- Serves(line, t), Town(t) { name };";
    let files = [("towns.csv", "name\na\nb\n"), ("lines.csv", "line,stops\n1,a|b\n2,a|x\n3,x|y\n")];
    let (report, _) = load(model, &files);
    let lines = report.tables.iter().find(|table| table.name == "lines").unwrap();
    assert_eq!((lines.used, lines.left_out, lines.missed_values[0].rows), (2, 1, 1));
}

#[test]
fn no_target_takes_the_name_of_the_list() {
    let (folder, project) = project(&PRODUCTS.replace("offers", "_Left_out"), PRODUCT_FILES);
    let error = project.run(&[], &RunOptions::new(folder.path().join("out"))).unwrap_err();
    assert!(error.to_string().contains("lists the rows that a load leaves out"));
}
