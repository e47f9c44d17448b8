//! Large models get their answers within the budget.

use itertools::Itertools;
use quickcheck::Gen;

use super::Fixture;
use crate::reason::Verdict;

#[test]
fn a_wide_target_over_overlapping_sources() {
    let mark = |column: usize| if column.is_multiple_of(2) { "?" } else { "" };
    let members = (0..200).map(|column| format!("a{column}{}: text", mark(column))).join(", ");
    let view = |name: &str, columns: Vec<usize>| {
        let fields = columns.iter().map(|&column| format!("a{column}{}", mark(column))).join(", ");
        format!(
            "{name}(id, {}) :- Wide(w) {{ id, {fields} }};",
            columns.iter().map(|column| format!("a{column}")).join(", ")
        )
    };
    let sources =
        (0..20).map(|source| view(&format!("source s{source}"), (0..60).map(|at| (source * 10 + at) % 200).collect()));
    let model = format!(
        "entity Wide {{ id: text, {members}, key (id) }}; {} {}",
        sources.format(" "),
        view("target wide", (0..200).collect())
    );
    assert_eq!(Fixture::new(&model).outcome("wide"), "equivalent");
}

#[test]
fn many_sources_under_many_existential_assertions() {
    let mut random = Gen::from_size_and_seed(10, 3);
    let mut pick = |count: usize| *random.choose(&(0..count).collect_vec()).unwrap();
    let mut model = String::from("entity Thing { id: text, secret?: text, key (id) };");
    model.extend((0..50).map(|class| format!("entity C{class} isa Thing; relationship R{class}(a: Thing, b: Thing);")));
    model.extend((0..200).map(|rule| format!("assert C{}(x) -> R{}(x, y), C{}(y);", rule % 50, pick(50), pick(50))));
    model.extend((0..1000).map(|source| {
        format!(
            "source s{source}(a, b) :- C{}(x) {{ id: a }}, R{}(x, y), C{}(y) {{ id: b }};",
            pick(50),
            pick(50),
            pick(50)
        )
    }));
    model.push_str(
        "source members(id) :- C0(x) { id };
        assert C0(x) -> R1(x, y), C1(y); assert C1(x) -> R2(x, y), C2(y); assert C2(x) -> R3(x, _);
        target chained(id) :- C0(x) { id }, R1(x, y), R2(y, z), R3(z, _);
        target secrets(id, secret) :- C0(x) { id, secret };",
    );
    let fixture = Fixture::new(&model);
    assert_eq!(fixture.outcome("chained"), "equivalent");
    assert_eq!(fixture.outcome("secrets"), "no source gives the secret of this C0");
}

#[test]
fn cases_that_are_beside_the_point_do_not_multiply() {
    let mut model = String::from("entity Item { no: integer, key (no) };");
    for group in 0..30 {
        model += &format!(
            "entity A{group} isa Item; entity B{group} isa Item; assert Item(i) -> A{group}(i) or B{group}(i);"
        );
    }
    model += "source a(no) :- A29(i) { no }; target items(no) :- Item(i) { no };";
    assert!(matches!(Fixture::new(&model).verdict("items"), Verdict::Contained(_)));
    assert_eq!(Fixture::new(&format!("{model} source b(no) :- B29(i) {{ no }};")).outcome("items"), "equivalent");
}

#[test]
fn many_ranges_cover_a_line() {
    let mut model =
        String::from("entity Item { no: integer, key (no) }; target items(no) :- Item(i) { no }, no >= 0, no < 1000;");
    model.extend((0..100).map(|part| format!("source s{part}(no) :- Item(i) {{ no }}, no >= {part}0, no <= {part}9;")));
    assert_eq!(Fixture::new(&model).outcome("items"), "equivalent");
    assert_eq!(Fixture::new(&model.replace("<= 579", "< 579")).outcome("items"), "an Item with no 579 is in no source");
}
