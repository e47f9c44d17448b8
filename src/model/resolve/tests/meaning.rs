//! Bodies, domains and kinds of correspondence, as they come out.

use itertools::Itertools;

use super::{model, texts};
use crate::base::{Header, Var};
use crate::model::{Aggregate, Atom, Choice, CorrespondenceKind, Literal, Model, Notation, Pred, Variables, resolve};

fn atom(model: &Model, variables: &Variables, atom: &Atom) -> String {
    let name = match atom.pred {
        Pred::Attribute(id) => model.schema.qualified(id),
        Pred::Entity(id) => model.schema.entities[id].name.to_string(),
        pred => Notation::new(model, variables).pred(pred),
    };
    format!("{name}({})", atom.args.iter().map(|&var| &variables[var].name).join(" "))
}

fn outline(model: &Model, variables: &Variables, body: &[Literal]) -> String {
    let (inner, name) = (|body: &Vec<Literal>| outline(model, variables, body), |var: &Var| &variables[*var].name);
    let literal = |literal: &Literal| match literal {
        Literal::Atom(held) => atom(model, variables, held),
        Literal::StatedBy(held, id) => format!("{} from {}", atom(model, variables, held), model.sources[*id].name),
        Literal::Not(atoms, _) => format!("not [{}]", atoms.iter().map(|held| atom(model, variables, held)).join(", ")),
        Literal::Optional(body) => format!("optional [{}]", inner(body)),
        Literal::Or(bodies) => format!("[{}]", bodies.iter().map(inner).join(" or ")),
        Literal::Condition(..) => "test".to_owned(),
        Literal::Compute(var, ..) => format!("compute {}", name(var)),
        Literal::Split(var, ..) => format!("split {}", name(var)),
        Literal::Call(id, _) => format!("call {}", model.correspondences[*id].name),
        Literal::Equal(left, right) => format!("{} is {}", name(left), name(right)),
    };
    body.iter().map(literal).join(", ")
}

fn domains(model: &Model, variables: &Variables, count: usize) -> String {
    variables[..count].iter().map(|variable| &model.schema.domains[variable.domain.unwrap()].name).join("; ")
}

/// The body of the last source, and the domains of its columns.
fn source(text: &str) -> (String, String) {
    let model = model(text);
    let source = model.sources.last().unwrap();
    (outline(&model, &source.variables, &source.body), domains(&model, &source.variables, source.columns.len()))
}

fn target(text: &str) -> (String, String) {
    let model = model(text);
    let target = &model.targets[0];
    (outline(&model, &target.variables, &target.body), domains(&model, &target.variables, target.columns.len()))
}

fn correspondence(text: &str) -> String {
    let model = model(text);
    let found = &model.correspondences[0];
    let atoms = |atoms: &[Atom]| atoms.iter().map(|held| atom(&model, &found.variables, held)).join(", ");
    let kind = match &found.kind {
        CorrespondenceKind::Convert { input, anchor } => {
            format!("convert {} [{}]", found.variables[*input].name, atoms(anchor.as_slice()))
        }
        CorrespondenceKind::Derive(given) => format!("derive [{}]", atoms(given)),
        CorrespondenceKind::Reconcile(given) => format!("reconcile [{}]", atoms(given)),
        CorrespondenceKind::MatchObjects { objects, .. } => {
            format!("match {}", objects.iter().map(|&var| &found.variables[var].name).join(" "))
        }
        other => format!("{other:?}"),
    };
    format!("{kind}: {}", outline(&model, &found.variables, &found.body))
}

#[test]
fn each_alternative_chooses_its_own_attribute() {
    assert_eq!(
        target("target t(n) :- name(x, n), Firm(x) or name(x, n), Supplier(x) or name(b, n), buyer(_, b);").0,
        "[Customer.name(x n), Firm(x) or Supplier.name(x n), Supplier(x) or Customer.name(b n), Sale.buyer(_ b)]"
    );
}

#[test]
fn a_relationship_with_a_key_is_an_entity_of_tuples() {
    assert_eq!(
        target("target t(day) :- day(_, day), not Rate(day, _);").0,
        "Sale.day(_ day), not [Rate(_), Rate.day(_ day), Rate.rate(_ _)]"
    );
}

#[test]
fn computations_come_after_their_inputs() {
    assert_eq!(
        target("target t(b) :- b > 1, b = a + 1, no(c, n), length(y) = a, optional city(c, y), y = 'Bern';").0,
        "Customer.no(c n), optional [Customer.city(c y)], compute a, compute b, test, test"
    );
    assert_eq!(
        source("source s(raw) :- Customer(c) { no, name }, no > 5, name = trim(part), part in split(raw, ',');").0,
        "Customer(c), Customer.no(c no), Customer.name(c name), split part, compute name, test"
    );
}

#[test]
fn a_source_column_takes_the_first_domain_that_applies() {
    let text = "source s(a :: Usd, b, c, d, e) where c in (1, 2.5) :- amount(x, a), amount(x, b), d = true;";
    assert_eq!(source(text).1, "Usd; Euro; decimal(38, 18); boolean; text");
}

#[test]
fn a_computed_column_is_never_rounded_to_a_domain_that_nobody_asked_for() {
    let text =
        "target t(sum, share, v) :- amount(_, a), sum = a + a, share = a * 0.125, (v = null or v = 1 or v = 2.5);";
    assert_eq!(target(text).1, "Euro; decimal(21, 5); decimal(20, 1)");
}

#[test]
fn one_alternative_does_not_narrow_another() {
    let text =
        "domain Big isa Euro where value > 100; relationship Won(prize: Big); target t(a) :- Won(a) or amount(_, a);";
    assert_eq!(target(text).1, "Euro");
}

#[test]
fn aggregates_take_their_natural_domains() {
    let text = "target t(n = count(s), amount = sum(amount), r = sum(rate), mean = avg(no), last = max(day))
                :- Sale(s) { amount, day, buyer }, no(buyer, no), Rate(day, rate);";
    assert_eq!(target(text).1, "integer; Euro; decimal(38, 4); decimal(38, 6); date");
}

#[test]
fn a_value_is_converted_for_its_aggregate_and_not_for_conditions() {
    for (condition, atoms) in [("", 1), (", a > 5", 2)] {
        let model = model(&format!("target t(total :: Usd = sum(a)) :- amount(_, a){condition};"));
        let target = &model.targets[0];
        let Some(Aggregate::Sum(summed, None)) = &target.columns[0] else { panic!("not a sum") };
        assert_eq!(target.variables[summed.as_var().unwrap()].domain, target.variables[0].domain);
        assert_eq!(outline(&model, &target.variables, &target.body).matches("Sale.amount").count(), atoms);
    }
}

#[test]
fn identify_holds_where_all_of_its_attributes_do() {
    let body = |rest| source(&format!("source s(n, y) :- {rest};")).0.replace("Customer.", "");
    assert_eq!(body("no(c, n) | identify([n], c)"), "no(c n)");
    assert_eq!(
        body("no(c, n), optional city(c, y) | identify([y, n], c)"),
        "no(c n), optional [city(c y), identify(no, city)(c)]"
    );
    assert_eq!(
        body("optional no(c, n), optional city(c, y) | identify([n, y], c)"),
        "optional [no(c n)], optional [city(c y)], optional [no(c n), city(c y), identify(no, city)(c)]"
    );
}

#[test]
fn a_key_of_a_subentity_does_not_replace_identify() {
    let text = "entity Bank isa Firm { key (name) }; source s(name) :- Bank(b) { name } | identify([name], b);";
    assert_eq!(source(text).0, "Bank(b), Customer.name(b name), identify(Customer.name)(b)");
}

#[test]
fn columns_without_a_header_are_found_by_position() {
    let model = model("source s(a, b from 5, c) from 'x.csv' with (header = false) :- city(_, a);");
    assert_eq!(model.sources[2].columns, [0, 4, 2].map(Header::Position));
}

#[test]
fn assertions_run_in_each_direction() {
    let model = model("assert Firm(x) <-> Knows(x, _); assert Knows(x, y), Knows(x, z) -> y = z or not Firm(x);");
    let rights = model.assertions.iter().map(|found| outline(&model, &found.variables, found.right.as_ref().unwrap()));
    assert_eq!(rights.collect_vec(), ["Knows(x _)", "Firm(x)", "[y is z or not [Firm(x)]]"]);
}

#[test]
fn the_body_decides_what_a_correspondence_is() {
    for (text, expected) in [
        ("convert f([u :: Usd], [e :: Euro]) through u * 0.9;", "convert u []: "),
        (
            "convert f([r, u :: Usd], [e :: decimal(10, 4)]) :- Rate(d, r), day(s, d), amount(s, u) through u / r;",
            "convert u [Sale.amount(s u)]: Rate(_), Rate.day(_ d), Rate.rate(_ r), Sale.day(s d)",
        ),
        ("convert f([u], [e]) :- Pair(u, e); relationship Pair(u: Usd, e: Euro);", "convert u []: Pair(u e)"),
        (
            "convert f([n], [y]) :- no(c, n), city(c, y) through external f;",
            "derive [Customer.city(c y)]: Customer.no(c n)",
        ),
        (
            "convert f([a], [r]) :- amount(s, a), day(s, d), Rate(d, r) through a;",
            "derive [Rate(_), Rate.day(_ d), Rate.rate(_ r)]: Sale.amount(s a), Sale.day(s d)",
        ),
        (
            "convert f([a :: text, b :: text], [c :: text]) through a || b;
             convert g([n :: text], [m :: text]) :- f([n, n], [m]);",
            "Function: ",
        ),
        ("match f([a :: Usd], [b :: Usd]) through abs(a - b) < 1;", "MatchValues: "),
        ("match f([a], [a]) :- city(x, a), city(y, a);", "match x y: Customer.city(x a), Customer.city(y a)"),
        (
            "reconcile f([a], [b], [z]) :- no(c, a) from crm, no(c, b) from erp, no(c, z) through a;",
            "reconcile [Customer.no(c z)]: Customer.no(c a) from crm, Customer.no(c b) from erp",
        ),
    ] {
        assert_eq!(correspondence(text), expected);
    }
}

#[test]
fn the_nearest_rule_reconciles_an_attribute() {
    let model = model(
        "reconcile Sale by quality; reconcile Euro by max; reconcile Sale.day by min; reconcile Rate.rate by avg;",
    );
    let choices = |name| &model.schema.attributes.iter().find(|attribute| attribute.name == name).unwrap().choices[..];
    let expected = [Choice::Quality, Choice::Max, Choice::Min, Choice::Avg];
    assert_eq!(["id", "amount", "day", "rate"].map(choices).concat(), expected);
}

#[test]
fn no_prefix_or_gap_in_a_model_panics() {
    let text =
        "domain A isa Euro where value > 0; domain B = Euro and not A; relationship K(a: Firm, b: Firm) isa Knows;
        source s(a from 1 :: Usd, b) from 'é' with (trim = true) where b <> '' :- Sale(x) { amount: a, id?: p },
          p in split(b, ',') | identify([p], x), known(x), quality(accuracy = 0.5);
        convert f([u :: Usd], [e :: Euro]) :- amount(s, u), day(s, d), Rate(d, r) through u / r;
        match m([a], [b]) :- amount(x, a), amount(y, b), f([u], [a]), u = 1 | one_to_one through a between 1 and b;
        reconcile r([a], [b], [z]) :- Rate(d, a) from crm, Rate(d, b) from erp, Rate(d, z) through a;
        target t(d, n :: Usd = sum(a per x)) :- Sale(x) { day: d, amount: a }, (a > 1 or not Rate(d, _)) | key(d);
        merging t: a from crm and b from erp such that a.d = b.d into (a.d, case a.n when 1 then b.n end);";
    model(text);
    let cuts = text.match_indices([' ', ',', ')']).map(|(position, _)| position);
    for (start, end) in cuts.tuple_windows() {
        for damaged in [text[..start].to_owned(), [&text[..start], &text[end..]].concat()] {
            let texts = texts(&damaged);
            resolve(&texts).1.iter().for_each(|diagnostic| drop(diagnostic.render(&texts, false)));
        }
    }
}
