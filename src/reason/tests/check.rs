//! Endless cycles, and declarations that can never hold.

use super::Fixture;
use crate::reason::{check, inventing_cycles};

fn messages(model: &str) -> Vec<String> {
    let fixture = Fixture::new(model);
    check(&fixture.model, &fixture.logic).into_iter().map(|diagnostic| diagnostic.message).collect()
}

#[test]
fn a_cycle_may_invent_only_if_it_has_no_join() {
    let nodes = "entity Node; relationship Live(a: Node); relationship Next(a: Node, b: Node)";
    let joined = messages(&format!("{nodes}; assert Next(a, b), Live(b) -> Next(b, c), Live(c);"));
    assert_eq!(joined, ["the cycle Next.b -> Next.b invents objects without end, through a join"]);
    for allowed in [
        "; assert Next(_, b) -> Next(b, _);",
        " key (a); assert Next(_, b) -> Next(b, _);",
        "; assert Node(a) -> Next(a, _); assert Next(a, b), Next(b, c) -> Next(a, c);",
    ] {
        let model = format!("{nodes}{allowed}");
        assert_eq!(messages(&model), [""; 0]);
        assert_eq!(inventing_cycles(&Fixture::new(&model).logic).len(), 1);
    }
    let counting = "relationship Count(n: integer); relationship Step(n: integer);
        assert Count(n), Step(s), m = n + s -> Count(m);";
    assert_eq!(messages(counting).len(), 1);
}

#[test]
fn an_impossible_view_names_only_its_causes() {
    let fixture = Fixture::new(
        "entity Customer { no: integer }; entity Firm isa Customer; entity Private isa Customer;
        entity Bank isa Customer; entity Rich isa Customer;
        assert Bank(c) -> Rich(c);
        assert Bank(c) -> Firm(c);
        assert Firm(c), Private(c) -> false;
        source odd(no) :- Bank(c) { no }, Private(c);",
    );
    let found = check(&fixture.model, &fixture.logic);
    let causes: Vec<&str> = found[0].labels[1..].iter().map(|(span, _)| fixture.texts.slice(*span)).collect();
    assert_eq!((found.len(), causes.len(), found[0].message.as_str()), (1, 2, "`odd` can never hold a row"));
    assert!(causes[0].contains("Bank(c) -> Firm(c)") && causes[1].contains("-> false"));
}

#[test]
fn finds_what_can_never_hold() {
    let model =
        "domain Code: text; domain Low isa Code where value in ('BE', 'NL'); domain High isa Code where value = 'NO';
        entity Shop { no: integer, country: Low, size?: integer }; entity Open isa Shop; entity Shut isa Shop;
        assert Open(s), Shut(s) -> false;";
    for (more, expected) in [
        ("domain None isa Low where value = 'NO';", &["no value can be in `None`"][..]),
        ("entity Both isa Open, Shut;", &["`Both` can never have a member"]),
        ("source s(no) :- Shop(s) { no, country: 'NO' };", &["'NO' is not in `Low`"]),
        ("source s(country :: High) :- Shop(s) { country };", &["`s` can never hold a row"]),
        ("target t(no) :- Shop(s) { no }, no > 1, no < 2;", &["`t` can never hold a row"]),
        ("target t(no) :- Open(s) { no }, not Shop(s);", &["`t` can never hold a row"]),
        ("target t(no) :- Open(s) { no }, (Shut(s) or no > 1);", &["alternative 1 of `t` can never hold"]),
        ("target t(no) :- Open(s) { no, size? }, size is null;", &[]),
        ("source s(no, gone) where gone is null :- Open(s) { no };", &[]),
    ] {
        assert_eq!(messages(&format!("{model} {more}")), expected, "{more}");
    }
}
