//! Containment and disjointness of views, objects and tables.

use itertools::Itertools;
use quickcheck::Gen;

use super::Fixture;
use crate::base::Var;
use crate::reason::{Comparison, Relation, View};

fn compare(fixture: &Fixture, first: &str, second: &str) -> Comparison {
    let [first, second] = [first, second].map(|name| View::Target(fixture.target(name)));
    fixture.reasoner().compare(first, second).unwrap()
}

#[test]
fn views_relate_under_the_model() {
    let fixture = Fixture::new(
        "entity Person { id: integer, age: integer, nick?: text, key (id) };
        entity Pupil isa Person;
        relationship Knows(a: Person, b: Person);
        target persons(id) :- Person(p) { id };
        target aged(id) :- Person(p) { id, age: _ };
        target nicked(id) :- Person(p) { id, nick: _ };
        target pupils(id) :- Pupil(p) { id };
        target minors(id) :- Person(p) { id, age: a }, a < 18;
        target young(id) :- Person(p) { id, age: a }, a <= 17;
        target adults(id) :- Person(p) { id, age: a }, a >= 18;
        target either(id) :- Person(p) { id, age: a }, (a < 30 or a > 20);
        target social(id) :- Person(p) { id }, Knows(p, _);
        target twice(id) :- Person(p) { id }, Person(q) { id }, Knows(p, x), Knows(q, y);
        target mutual(id) :- Person(p) { id }, Knows(p, q), Knows(q, p);
        target others(id) :- Person(p) { id }, not Pupil(p);
        target any_nick(id, nick) :- Person(p) { id, nick? };
        target with_nick(id, nick) :- Person(p) { id, nick };
        target late_nick(id, nick) :- Person(p) { id }, optional (nick(p, nick), nick > 'm');",
    );
    for (first, second, relation) in [
        ("persons", "aged", Relation::Equivalent),
        ("nicked", "persons", Relation::Contained),
        ("persons", "pupils", Relation::Contains),
        ("minors", "young", Relation::Equivalent),
        ("minors", "adults", Relation::Disjoint),
        ("either", "persons", Relation::Equivalent),
        ("social", "twice", Relation::Equivalent),
        ("mutual", "social", Relation::Contained),
        ("pupils", "minors", Relation::Incomparable),
        ("pupils", "others", Relation::Disjoint),
        ("any_nick", "any_nick", Relation::Equivalent),
        ("with_nick", "any_nick", Relation::Contained),
        ("late_nick", "any_nick", Relation::Incomparable),
    ] {
        assert_eq!(compare(&fixture, first, second).relation, relation, "{first} and {second}");
    }
    let example = compare(&fixture, "persons", "minors").only_in_first.unwrap();
    assert_eq!(example.sentence, "a Person with age 18 gives `persons` a row that `minors` lacks");
    let [one, other] = ["persons", "any_nick"].map(|name| View::Target(fixture.target(name)));
    assert!(fixture.reasoner().compare(one, other).is_err());
}

#[test]
fn tables_overlap_unless_the_model_keeps_them_apart() {
    let fixture = Fixture::new(
        "entity Client { no: integer, key (no) };
        entity Order { no: integer, day: integer, client: Client, key (no) };
        entity Web isa Order; entity Shop isa Order;
        assert Web(o), Shop(o) -> false;
        source web(no, client) :- Web(o) { no, client: c }, Client(c) { no: client };
        source shop(no, client) :- Shop(o) { no, client: c }, Client(c) { no: client };
        source old(no, day) :- Order(o) { no, day }, day < 5;
        source new(no, day) :- Order(o) { no, day }, day >= 5;
        target orders(no, client) :- Order(o) { no, client: c }, Client(c) { no: client };
        target clients(no) :- Client(c) { no };",
    );
    let reasoner = fixture.reasoner();
    let object = |name| {
        let variables = &fixture.model.sources[fixture.source(name)].variables;
        (fixture.source(name), Var::new(variables.iter().position(|variable| variable.name == "o").unwrap()))
    };
    let overlap = |target, one, other| {
        reasoner.may_overlap(fixture.target(target), &[fixture.source(one)], &[fixture.source(other)])
    };
    for (one, other, apart) in [("web", "shop", true), ("old", "new", true), ("web", "old", false)] {
        assert_eq!(reasoner.disjoint(object(one), object(other)), apart);
        assert_eq!(overlap("orders", one, other), !apart);
    }
    assert!(overlap("clients", "web", "shop"));
}

/// A view of `Edge` as pairs of variables, of which 0 is its column, and a test of two of them.
struct Graph {
    edges: Vec<[usize; 2]>,
    test: Option<(usize, &'static str, usize)>,
}

impl Graph {
    fn random(random: &mut Gen) -> Graph {
        let mut pick = |count: usize| *random.choose(&(0..count).collect_vec()).unwrap();
        let edges = (0..=pick(3)).map(|place| [if place == 0 { 0 } else { pick(3) }, pick(3)]).collect_vec();
        let used = edges.concat();
        let test = (pick(2) == 0).then(|| (used[pick(used.len())], ["<", "<=", "<>"][pick(3)], used[pick(used.len())]));
        Graph { edges, test }
    }

    fn declare(&self, name: &str) -> String {
        let edges = self.edges.iter().map(|[from, to]| format!("Edge(v{from}, v{to})"));
        let test = self.test.map(|(left, op, right)| format!("v{left} {op} v{right}"));
        format!("target {name}(v0) :- {};", edges.chain(test).join(", "))
    }

    fn rows(&self, world: &[[i64; 2]]) -> Vec<i64> {
        let all = std::iter::repeat_n(world.concat().into_iter().unique().collect_vec(), 3).multi_cartesian_product();
        let passes = |values: &Vec<i64>| match self.test {
            Some((left, "<", right)) => values[left] < values[right],
            Some((left, "<=", right)) => values[left] <= values[right],
            Some((left, _, right)) => values[left] != values[right],
            None => true,
        };
        let holds = |values: &Vec<i64>| self.edges.iter().all(|edge| world.contains(&edge.map(|var| values[var])));
        all.filter(holds).filter(passes).map(|values| values[0]).collect()
    }
}

#[test]
fn counterexamples_are_real_and_none_is_missed() {
    let mut random = Gen::from_size_and_seed(10, 7);
    for _ in 0..150 {
        let (inner, outer) = (Graph::random(&mut random), Graph::random(&mut random));
        let model =
            format!("relationship Edge(a: integer, b: integer); {} {}", inner.declare("inner"), outer.declare("outer"));
        let comparison = compare(&Fixture::new(&model), "inner", "outer");
        assert!(!matches!(comparison.relation, Relation::Unknown { .. }), "{model}");
        let is_missing =
            |world: &[[i64; 2]], row: i64| inner.rows(world).contains(&row) && !outer.rows(world).contains(&row);
        if let Some(example) = comparison.only_in_first {
            let edge = |fact: &String| {
                fact[5..fact.len() - 1].split(", ").map(|value| value.parse().unwrap()).collect_array().unwrap()
            };
            assert!(
                is_missing(&example.facts.iter().map(edge).collect_vec(), example.row[0].parse().unwrap()),
                "{model}"
            );
        } else {
            for values in std::iter::repeat_n(0..3, 3).multi_cartesian_product() {
                let world = inner.edges.iter().map(|edge| edge.map(|var| values[var])).collect_vec();
                assert!(!is_missing(&world, values[0]), "{model}");
            }
        }
    }
}
