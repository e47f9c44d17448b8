//! What a design says beside its rewriting, on models that are written as text.

use itertools::Itertools;

use crate::{Mediator, Project, Reason, Relation};

const CUSTOMERS: &str = "entity Customer { no: integer, name: text, key (no) };";

pub(super) fn project(text: &str) -> Project {
    Project::from_text("test.med", text).unwrap_or_else(|error| panic!("{text}\n{error}"))
}

pub(super) fn design(text: &str) -> Mediator {
    project(text).mediator("t").unwrap()
}

fn reasons(text: &str) -> Vec<(String, Reason)> {
    design(text).unread.into_iter().map(|unread| (unread.table, unread.reason)).collect()
}

fn warnings(text: &str) -> Vec<String> {
    project(text).design_warnings(false).iter().map(|warning| warning.lines().next().unwrap().to_owned()).collect()
}

#[test]
fn a_template_is_accepted_and_then_no_longer_offered() {
    let model = r#"entity Person { "e mail": text, name: text };
        source crm."the people"("e mail", name) :- Person(p) { "e mail", name };
        source web("e mail", name) :- Person(p) { "e mail", name };
        target t("e mail", name) :- Person(p) { "e mail", name } | key("e mail");"#;
    let template = design(model).merging.into_iter().exactly_one().unwrap().declaration;
    assert_eq!(
        template.split_whitespace().join(" "),
        r#"merging t: a from crm."the people" and b from web such that a."e mail" = b."e mail" into (a."e mail", coalesce(a.name, b.name));"#
    );
    assert_eq!(design(&format!("{model}{template}")).merging, []);
}

#[test]
fn an_alternative_is_a_set_of_tables_that_gives_rows() {
    let mediator = design(
        "relationship R(a: text, b: text); relationship S(a: text, b: text);
        source whole(a, c) :- R(a, b), S(b, c);
        source left(a, b) :- R(a, b);
        source right(b, c) :- S(b, c);
        target t(a, c) :- R(a, b), S(b, c);",
    );
    assert_eq!(mediator.merging.iter().map(|it| &it.parts).collect_vec(), [&[vec!["whole"], vec!["left", "right"]]]);
}

#[test]
fn templates_skip_disjoint_pairs_and_count_those_past_the_limit() {
    let model = |condition: &dyn Fn(usize) -> String| {
        let sources = (0..6).map(|part| format!("source s{part}(no) :- Customer(c) {{ no }}, {};", condition(part)));
        design(&format!("{CUSTOMERS} {} target t(no) :- Customer(c) {{ no }};", sources.format(" ")))
    };
    let apart = model(&|part| format!("no >= {part}0, no <= {part}9"));
    assert_eq!((apart.merging.len(), apart.unexamined_pairs), (0, 0));
    let overlapping = model(&|part| format!("no <> {part}"));
    assert_eq!((overlapping.merging.len(), overlapping.unexamined_pairs), (10, 5));
}

#[test]
fn each_unread_table_has_its_reason() {
    let found = reasons(
        "domain Euro: integer; domain Usd: integer;
        entity Sale { no: integer, ref?: text, amount: Euro, note?: text, key (no), key (ref) };
        source main(no, amount) :- Sale(s) { no, amount };
        source shunned(no, amount) :- Sale(s) { no, amount };
        source dollars(no, amount :: Usd) :- Sale(s) { no, amount };
        source refunds(no, amount) :- Sale(s) { no, amount }, no < 0;
        source foreign(ref, amount) :- Sale(s) { ref, amount };
        source notes(no, note) :- Sale(s) { no, note };
        target t(no, amount) :- Sale(s) { no, amount }, no > 0 | without(shunned);",
    );
    let expected = [
        ("shunned", Reason::Without),
        ("dollars", Reason::NoConversion),
        ("refunds", Reason::Conditions),
        ("foreign", Reason::NoIdentifier),
        ("notes", Reason::NoRow),
    ];
    assert_eq!(found, expected.map(|(table, reason)| (table.to_owned(), reason)));
}

#[test]
fn better_complete_sources_displace_others() {
    let model = format!(
        "{CUSTOMERS} complete source old(no) :- Customer(c) {{ no }} | quality(freshness = 0.5);
        complete source new(no) :- Customer(c) {{ no }};
        target t(no) :- Customer(c) {{ no }};"
    );
    assert_eq!(reasons(&model), [("old".to_owned(), Reason::Complete)]);
}

#[test]
fn the_remainder_beside_the_warehouse_is_named() {
    let model = format!(
        "{CUSTOMERS} entity Supplier {{ name: text }};
        warehouse dw(no, name) :- Customer(c) {{ no, name }};
        source crm(no, name) :- Customer(c) {{ no, name }};
        source erp(name) :- Supplier(s) {{ name }};
        target t(name) :- Customer(c) {{ name }} or Supplier(s) {{ name }};"
    );
    let warehoused = design(&model).warehoused.unwrap();
    assert_eq!(warehoused.answered, ["Customer(c) { name }"]);
    assert_eq!(warehoused.remainder, ["Supplier(s) { name }"]);
    assert_eq!(reasons(&model), [("crm".to_owned(), Reason::Warehouse)]);
}

#[test]
fn views_are_compared_by_name() {
    let project = project(&format!(
        "{CUSTOMERS} source few(no) :- Customer(c) {{ no }}, no < 5; target t(no) :- Customer(c) {{ no }}, no < 6;"
    ));
    let comparison = project.compare("few", "t").unwrap();
    assert_eq!(comparison.relation, Relation::Contained);
    assert!(comparison.to_string().starts_with("contained: every row of few is a row of t\n\nOnly in t\n"));
    assert_eq!(comparison.only_in_second.unwrap().row, ["5"]);
    assert!(project.compare("few", "many").unwrap_err().is_usage());
}

#[test]
fn a_source_that_no_target_uses_is_pointed_out() {
    let sources = format!(
        "{CUSTOMERS} entity Shop {{ name: text }};
        source crm(no) :- Customer(c) {{ no }}; source shops(name) :- Shop(s) {{ name }};"
    );
    assert_eq!(warnings(&sources), [""; 0]);
    assert_eq!(
        warnings(&format!("{sources} target t(no) :- Customer(c) {{ no }};")),
        ["warning: no target uses `shops`"]
    );
}

#[test]
fn a_complete_source_that_is_too_narrow_is_pointed_out() {
    let model = |narrowing: &str| {
        warnings(&format!(
            "{CUSTOMERS} entity Blocked isa Customer;
            source crm(no) :- Customer(c) {{ no }};
            complete source blocklist(no) :- Blocked(c) {{ no }}{narrowing};
            target t(no) :- Customer(c) {{ no }}, not Blocked(c);"
        ))
    };
    assert_eq!(model(""), [""; 0]);
    assert_eq!(model(", no < 100"), ["warning: `blocklist` is too narrow to make `not Blocked(c)` certain"]);
}
