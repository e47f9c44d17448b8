//! Hints on written models, and on seeded ones from which declarations have been taken.

use itertools::Itertools;
use quickcheck::Gen;

use crate::mediator::tests::{design, project};
use crate::{Hint, HintKind, Mediator, Verdict};

/// As in "Convert Usd > Euro".
fn summary(hint: &Hint) -> String {
    format!("{:?} {} > {}", hint.kind, hint.from.join(" "), hint.to.join(" ")).trim().to_owned()
}

fn summaries(model: &str) -> Vec<String> {
    kept_promises(model).hints.iter().map(summary).collect()
}

/// The design, once each of its hints has been pasted as a user would and has delivered its gain.
fn kept_promises(model: &str) -> Mediator {
    let before = design(model);
    for hint in &before.hints {
        let mut pasted = model.to_owned();
        for member in hint.needs.iter().map(|&other| &before.hints[other]).chain([hint]) {
            match &member.replaces {
                Some(_) => pasted = pasted.replace(&member.declaration["complete ".len()..], &member.declaration),
                None => pasted += &member.declaration.replace("...", "external program"),
            }
        }
        let after = design(&pasted);
        let brought = hint.gain.split_once("bring in ").map_or("", |(_, tables)| tables).replace(" and", ",");
        let promises = [
            ("equivalent", after.verdict == Verdict::Equivalent),
            ("rows", after.verdict != Verdict::Empty),
            ("target load", after.refusals.is_empty()),
            (
                "bring in",
                brought.split(", ").all(|it| it.ends_with("more") || after.tables.iter().any(|read| read == it)),
            ),
        ];
        for (promise, is_kept) in promises {
            assert!(is_kept || !hint.gain.contains(promise), "{}\n{pasted}\n{after}", hint.gain);
        }
    }
    before
}

#[test]
fn two_conversions_that_help_only_together_name_each_other() {
    let mediator = kept_promises(
        "entity Patient { no: text, name: text, born: date }; entity Ward { label: text, code: integer };
        relationship Stays(patient: Patient, ward: Ward); relationship Pays(patient: Patient, ward: Ward);
        source bills(no, label) :- Pays(p, w), no(p, no), label(w, label) | identify([no], p), identify([label], w);
        source beds(name, born, label) :- Stays(p, w), name(p, name), born(p, born), label(w, label)
          | identify([name, born], p), identify([label], w);
        target t(no, code) :- Stays(p, w), Pays(p, w), no(p, no), code(w, code);",
    );
    let found = mediator.hints.iter().map(|hint| (summary(hint), hint.needs.clone())).collect_vec();
    let expected = [
        ("Convert Patient.name Patient.born > Patient.no", 1),
        ("Convert Ward.label > Ward.code", 0),
        ("Convert Patient.no > Patient.name Patient.born", 1),
        ("Match Patient.name Patient.born > Patient.no", 1),
    ];
    assert_eq!(found, expected.map(|(hint, other)| (hint.to_owned(), vec![other])));
}

#[test]
fn a_step_that_completes_a_chain_is_offered_under_a_free_name() {
    let model = "domain Euro: float; domain Usd: float; domain Cent: float; entity Sale { amount: Euro };
        convert cent_to_usd([a :: Usd], [b :: Euro]) through a;
        source tills(amount :: Cent) :- Sale(s) { amount }; target t(amount) :- Sale(s) { amount };";
    assert_eq!(summaries(model), ["Convert Cent > Euro", "Convert Cent > Usd"]);
    assert!(design(model).hints[1].declaration.starts_with("convert cent_to_usd2("));
}

#[test]
fn a_negation_without_evidence_asks_for_a_complete_source() {
    let model = "entity Customer { no: integer, key (no) }; entity Blocked isa Customer;
        source crm(no) :- Customer(c) { no }; target t(no) :- Customer(c) { no }, not Blocked(c);";
    assert_eq!(summaries(&format!("{model} source list(no) :- Blocked(c) {{ no }};")), ["Complete list >"]);
    let hint = kept_promises(model).hints.into_iter().exactly_one().unwrap();
    assert_eq!(hint.declaration, "complete source for_t(no)\n  :- Blocked(c) { no };");
}

#[test]
fn a_new_source_holds_only_what_is_missing() {
    let mediator = kept_promises(
        "entity Book { isbn: text, title: text, pages: integer, key (isbn) }; entity Rare isa Book;
        source books(isbn, title, pages) :- Book(b) { isbn, title, pages };
        target t(title, pages) :- Book(b) { title, pages }, Rare(b);",
    );
    let hint = mediator.hints.into_iter().exactly_one().unwrap();
    assert_eq!(hint.declaration, "source for_t(isbn)\n  :- Rare(b) { isbn };");
}

#[test]
fn advice_to_reconcile_comes_last_and_not_for_an_equivalent_target() {
    let model = |condition: &str| {
        summaries(&format!(
            "entity Part {{ no: integer, name: text, key (no) }}; target t(no, name) :- Part(p) {{ no, name }};
            source a(no, name) :- Part(p) {{ no, name }}{condition}; source b(no, name) :- Part(p) {{ no, name }}{condition};"
        ))
    };
    assert_eq!(model(""), [""; 0]);
    assert_eq!(model(", no > 0"), ["Source  > Part.no Part.name Part", "Reconcile a b > Part.name"]);
}

#[test]
fn a_refused_load_shows_the_best_hint() {
    let project = project(
        "entity Book { isbn: text, title: text, pages: integer };
        source titles(isbn, title) :- Book(b) { isbn, title }; source sizes(isbn, pages) :- Book(b) { isbn, pages };
        target t(title, pages) :- Book(b) { title, pages };",
    );
    let refusal = project.sql(&[], crate::Dialect::DuckDb).unwrap_err().to_string();
    assert!(refusal.contains("assert Book(x) { isbn }, Book(y) { isbn } -> x = y;"), "{refusal}");
}

/// A model with an equivalent target, and apart from it each declaration that it needs, with that one's summary.
struct Working {
    rest: String,
    needed: Vec<(String, String)>,
}

impl Working {
    /// Each of a few entities is split over two tables, which are tied together in one of several ways.
    fn new(seed: u64) -> Self {
        let mut random = Gen::from_size_and_seed(10, seed);
        let mut pick = |count: usize| *random.choose(&(0..count).collect_vec()).unwrap();
        let (mut rest, mut needed, mut columns, mut body) = (String::new(), Vec::new(), Vec::new(), Vec::new());
        for number in 0..=pick(2) {
            let mut need = |declaration: &str, summary: &str| {
                needed.push([declaration, summary].map(|text| text.replace('#', &number.to_string())).into());
            };
            let (keys, first, second) = match pick(5) {
                0 => ("", "code", "code"),
                1 => ("", "code, zone", "code, zone"),
                2 => (", key (code), key (ref)", "code", "ref"),
                3 => (", key (code), key (ref, zone)", "ref, zone", "code"),
                _ => (", key (code), key (ref)", "code, label", "ref, label"),
            };
            let qualified = |fields: &str| fields.split(", ").map(|field| format!("E#.{field}")).join(" ");
            if keys.is_empty() {
                need(
                    &format!("assert E#(x) {{ {first} }}, E#(y) {{ {first} }} -> x = y;"),
                    &format!("Key {} >", qualified(first)),
                );
            } else if first.contains("label") {
                need("assert E#(x) { label }, E#(y) { label } -> x = y;", "Key E#.label >");
            } else {
                let (from, to) = [(first, second), (second, first)][pick(2)];
                let declaration =
                    format!("convert link#([{from}], [{to}]) :- E#(x) {{ {from}, {to} }} through external link;");
                need(&declaration, &format!("Convert {} > {}", qualified(from), qualified(to)));
            }
            let (held, asked) = [("", "size"), (" :: Inch#", "size"), ("", "size_class")][pick(3)];
            if !held.is_empty() {
                need("convert scale#([a :: Inch#], [b :: Cm#]) through a;", "Convert Inch# > Cm#");
            } else if asked != "size" {
                let declaration = "convert grade#([size], [size_class]) :- E#(x) { size, size_class } through 'big';";
                need(declaration, "Convert E#.size > E#.size_class");
            }
            let noise =
                (0..pick(3)).map(|part| format!("source noise#_{part}({first}, note) :- E#(x) {{ {first}, note? }};"));
            let part = format!(
                "domain Cm#: float; domain Inch#: float;
                entity E# {{ code: text, ref: text, zone: text, label: text, name: text, size: Cm#, size_class: text, note?: text{keys} }};
                source names#({first}, name) :- E#(x) {{ {first}, name }};
                source sizes#({second}, size{held}) :- E#(x) {{ {second}, size }}; {}\n",
                noise.format(" ")
            );
            rest += &part.replace('#', &number.to_string());
            columns.push(format!("name{number}, value{number}"));
            body.push(format!("E{number}(x{number}) {{ name: name{number}, {asked}: value{number} }}"));
        }
        rest += &format!("target t({}) :- {};\n", columns.join(", "), body.join(", "));
        Self { rest, needed }
    }

    fn without(&self, removed: &[usize]) -> String {
        let kept = self.needed.iter().enumerate().filter(|(place, _)| !removed.contains(place));
        format!("{}{}\n", self.rest, kept.map(|(_, (declaration, _))| declaration).format("\n"))
    }
}

#[test]
fn a_needed_declaration_comes_back_among_the_first_three_hints() {
    for working in (0..10).map(Working::new) {
        let whole = design(&working.without(&[]));
        assert_eq!((whole.verdict, &whole.hints[..]), (Verdict::Equivalent, &[][..]), "{}", working.without(&[]));
        for (place, (_, expected)) in working.needed.iter().enumerate() {
            let model = working.without(&[place]);
            let found = summaries(&model);
            assert!(found.iter().take(3).any(|hint| hint == expected), "{expected} is not in {found:?}\n{model}");
        }
    }
}

#[test]
fn a_set_that_makes_the_target_whole_is_found_with_everything_removed() {
    for working in (20..28).map(Working::new) {
        let model = working.without(&(0..working.needed.len()).collect_vec());
        let hints = kept_promises(&model).hints;
        assert_eq!(hints[0].needs.len() + 1, working.needed.len(), "{model}");
        assert!(hints.iter().all(|hint| hint.kind != HintKind::Source), "{model}");
    }
}

#[test]
fn a_counterexample_is_a_row_of_the_target_that_no_source_gives() {
    let mut random = Gen::from_size_and_seed(10, 5);
    let mut range = || {
        let [low, width] = [(); 2].map(|()| *random.choose(&[0, 1, 2, 3, 4, 5]).unwrap());
        low..=low + width
    };
    for _ in 0..40 {
        let (asked, held) = (range(), [range(), range(), range()]);
        let view = |head: &str, sizes: &std::ops::RangeInclusive<i32>| {
            format!("{head}(no, size) :- Box(b) {{ no, size }}, size >= {}, size <= {};", sizes.start(), sizes.end())
        };
        let sources = held.iter().enumerate().map(|(number, sizes)| view(&format!("source s{number}"), sizes));
        let model = format!(
            "entity Box {{ no: integer, size: integer, key (no) }}; {} {}",
            sources.format(" "),
            view("target t", &asked)
        );
        let missing = asked.clone().filter(|size| !held.iter().any(|sizes| sizes.contains(size))).collect_vec();
        let mediator = kept_promises(&model);
        match mediator.verdict {
            Verdict::Equivalent => assert_eq!(missing, [0; 0], "{model}"),
            Verdict::Empty => assert_eq!(missing, asked.collect_vec(), "{model}"),
            _ => assert!(missing.contains(&mediator.counterexample.unwrap().row[1].parse().unwrap()), "{model}"),
        }
    }
}
