//! Exit statuses, and what goes to which stream.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use itertools::Itertools;

use crate::support::{assert_names, command, folder_with, in_repository, mediant};

const MODEL: &str = "
entity Item { sku: text, title: text, price: integer, key (sku) };
source catalog(sku, title) :- Item(i) { sku, title };
target titles(sku, title) :- Item(i) { sku, title };
target prices(sku, price) :- Item(i) { sku, price };
";

#[test]
fn results_go_to_standard_output_with_status_0() {
    let folder = folder_with(&[("model.med", MODEL)]);
    for (call, word) in [
        ("check model.med", "1 source, 2 targets"),
        ("design . --target titles", "equivalent"),
        ("design . --target prices", "empty"),
        ("design . --target titles --expand", "titles(sku, title) :- "),
        ("compare . catalog titles", "equivalent"),
        ("sql . --target titles --dialect duckdb", "titles"),
        ("--help", "design"),
        ("--version", env!("CARGO_PKG_VERSION")),
    ] {
        let outcome = mediant(folder.path(), call);
        assert_eq!(outcome.stderr, "", "{call}");
        assert_names(&outcome.success(), &[word]);
    }
}

#[test]
fn every_mistake_in_a_model_goes_to_standard_error_with_status_1() {
    let mistaken = "target a(sku) :- Itme(i) { sku };\ntarget b(t) :- Item(i) { titel: t };\n";
    let folder = folder_with(&[("model.med", MODEL), ("more.med", mistaken)]);
    for call in ["check .", "design .", "design . --format json", "compare . a b", "sql . --dialect duckdb"] {
        let diagnostics = mediant(folder.path(), call).failure(1);
        assert_names(&diagnostics, &["more.med:1:18", "`Item`", "more.med:2:26", "`title`"]);
    }
}

#[test]
fn a_missing_model_is_named() {
    let folder = folder_with(&[]);
    assert_names(&mediant(folder.path(), "check absent.med").failure(1), &["absent.med"]);
    assert_names(&mediant(folder.path(), "check .").failure(1), &["no `.med` file"]);
}

#[test]
fn an_empty_target_gets_no_script() {
    let folder = folder_with(&[("model.med", MODEL)]);
    assert_names(&mediant(folder.path(), "sql . --dialect duckdb").failure(1), &["prices"]);
}

#[test]
fn wrong_usage_has_status_2() {
    let folder = folder_with(&[("model.med", MODEL)]);
    for (call, word) in [
        ("", "Usage"),
        ("desing .", "design"),
        ("design", "PATH"),
        ("design . --format yaml", "json"),
        ("design . --target title", "`titles`"),
        ("compare . catalogue titles", "`catalog`"),
        ("sql .", "--dialect"),
    ] {
        assert_names(&mediant(folder.path(), call).failure(2), &[word]);
    }
}

#[test]
fn designs_and_scripts_are_the_same_bytes_every_time() {
    for call in ["design shop", "design shop --format json", "design shop --expand", "sql coverage --dialect duckdb"] {
        let print = || mediant(&in_repository("models"), call).success();
        assert_eq!(print(), print(), "{call}");
    }
}

#[test]
fn a_closed_pipe_ends_a_huge_expansion_quietly() {
    // Ten sources for each of twelve atoms give a trillion rules.
    let relationships = (0..12).map(|link| format!("relationship R{link}(a: text, b: text);")).join("\n");
    let source = |(link, copy)| format!("source s{link}_{copy}(a, b) :- R{link}(a, b);");
    let sources = (0..12).cartesian_product(0..10).map(source).join("\n");
    let chain = (0..12).map(|link| format!("R{link}(x{link}, x{})", link + 1)).join(", ");
    let folder =
        folder_with(&[("model.med", &format!("{relationships}\n{sources}\ntarget ends(x0, x12) :- {chain};"))]);

    let mut expansion = command(folder.path(), "design . --expand");
    let mut child = expansion.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let rest = child.wait_with_output().unwrap();
    assert!(first.starts_with("ends(x0, x12) :- "), "{first}");
    assert_eq!((rest.status.code(), String::from_utf8_lossy(&rest.stderr).as_ref()), (Some(0), ""));
}
