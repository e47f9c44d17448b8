//! Verdicts, their counterexamples, and the choice of tables.

use super::Fixture;
use crate::base::Var;
use crate::reason::{Choice, Reach, Verdict};

#[track_caller]
fn expect(model: &str, outcomes: &[(&str, &str)]) {
    let fixture = Fixture::new(model);
    let found: Vec<_> = outcomes.iter().map(|&(target, _)| (target, fixture.outcome(target))).collect();
    assert_eq!(found, outcomes.iter().map(|&(target, outcome)| (target, outcome.to_owned())).collect::<Vec<_>>());
}

#[test]
fn a_gap_between_ranges_is_shown_by_a_value_in_it() {
    let model = "entity Invoice { no: integer, day: date, key (no) };
        source old(no, day) :- Invoice(i) { no, day }, day < date '2020-01-01';
        source new(no, day) :- Invoice(i) { no, day }, day > date '2020-01-01';
        target all(no, day) :- Invoice(i) { no, day };
        target rest(no) :- Invoice(i) { no, day }, day <> date '2020-01-01';";
    expect(model, &[("all", "an Invoice with day 2020-01-01 is in no source"), ("rest", "equivalent")]);
    let Verdict::Contained(example) = Fixture::new(model).verdict("all") else { panic!() };
    assert_eq!(example.facts, ["Invoice(i) { no: 1, day: date '2020-01-01' }"]);
    assert_eq!(example.row, ["1", "date '2020-01-01'"]);
}

#[test]
fn a_hidden_value_answers_only_what_its_bounds_imply() {
    let model = "entity Order { no: integer, amount: integer, key (no) };
        source big(no) :- Order(o) { no, amount: a }, a > 99;
        target large(no) :- Order(o) { no, amount: a }, a >= 100;
        target huge(no) :- Order(o) { no, amount: a }, a >= 1000;";
    expect(model, &[("large", "equivalent"), ("huge", "no source shows that a >= 1000 for an Order with amount 1000")]);
}

#[test]
fn a_condition_in_one_representation_says_nothing_of_another() {
    let model = "domain Euro: integer; domain Usd: integer;
        entity Sale { no: integer, amount: Euro, key (no) };
        source us(no, amount :: Usd) :- Sale(s) { no, amount }, amount > 10;
        target big(no) :- Sale(s) { no, amount }, amount > 20;";
    assert!(matches!(Fixture::new(model).verdict("big"), Verdict::Contained(_)));
}

#[test]
fn coverings_and_domains_split_into_cases() {
    let model = "domain Code: text where length(value) = 2;
        domain Low isa Code where value in ('BE', 'NL'); domain Other = Code and not Low;
        entity Shop { no: integer, country: Code, key (no) };
        entity Own isa Shop; entity Lent isa Shop; entity Pop isa Shop;
        assert Shop(s) -> Own(s) or Lent(s) or Pop(s);
        source own(no) :- Own(s) { no };
        source lent_low(no, country :: Low) :- Lent(s) { no, country };
        source lent_other(no, country :: Other) :- Lent(s) { no, country };
        source pop(no, country :: Low) :- Pop(s) { no, country };
        target low(no) :- Shop(s) { no }, Lent(s);
        target shops(no) :- Shop(s) { no };";
    expect(model, &[("low", "equivalent"), ("shops", "a Shop with country 'AA' that is a Pop is in no source")]);
}

#[test]
fn an_optional_column_feeds_only_an_optional_part() {
    let model = "entity Product { sku: text, title: text, price?: integer, weight?: integer, key (sku) };
        source list(sku, title, price) :- Product(p) { sku, title?, price? };
        target priced(sku, price) :- Product(p) { sku, price? };
        target titled(sku, title) :- Product(p) { sku, title };
        target weighed(sku, weight) :- Product(p) { sku, price?, weight? };";
    let optional = "the title of this Product comes only from optional columns, which may be null";
    let missing = "no source gives the weight of this Product";
    expect(model, &[("priced", "equivalent"), ("titled", optional), ("weighed", missing)]);
}

#[test]
fn rows_join_through_keys_conversions_and_matches() {
    let model = "entity Client { crm: integer, erp: integer, name: text, debt: integer, key (crm), key (erp) };
        source crm(no, name) :- Client(c) { crm: no, name };
        source erp(no, debt) :- Client(c) { erp: no, debt };
        target debts(name, debt) :- Client(c) { name, debt };";
    let unlinked = "nothing links the debt of this Client to the name of this Client";
    expect(model, &[("debts", unlinked)]);
    let convert = "convert link([a], [b]) :- Client(c) { crm: a, erp: b } through a + 1;";
    expect(&format!("{model} {convert}"), &[("debts", "equivalent")]);
    expect(&format!("{model} partial {convert}"), &[("debts", unlinked)]);
    expect(
        &model.replace("crm: integer, erp: integer", "crm?: integer, erp?: integer"),
        &[("debts", "a Client with no crm and no erp is in no source")],
    );
    let matched = Fixture::new(&format!(
        "{model} match near([a], [b]) :- Client(x) {{ crm: a }}, Client(y) {{ erp: b }} through a = b;"
    ));
    let Verdict::Equivalent { assumptions } = matched.verdict("debts") else { panic!() };
    assert_eq!(assumptions, ["`near` recognises any two records of one object, and no others"]);
}

#[test]
fn a_lost_value_is_unknown() {
    let fixture = Fixture::new(
        "entity Sale { no: integer, amount: integer, key (no) };
        source sales(no, amount) :- Sale(s) { no, amount };
        target all(no, amount) :- Sale(s) { no, amount };",
    );
    let reach = Reach { lost: vec![(fixture.source("sales"), Var(1))], ..fixture.reach() };
    let Verdict::Contained(example) = fixture.reasoner().verdict(fixture.target("all"), &reach) else { panic!() };
    assert_eq!((example.gap.values, example.gap.atoms.len()), (vec![Var(1)], 1));
}

#[test]
fn endless_mandatory_attributes_are_decided_both_ways() {
    let model = "entity Employee { no: integer, dept: Department, key (no) };
        entity Department { name: text, head: Employee, key (name) };
        source employees(no) :- Employee(e) { no };
        source heads(dept, no) :- Department(d) { name: dept, head: e }, Employee(e) { no };
        target bossed(no) :- Employee(e) { no, dept: d }, head(d, h), dept(h, d2), head(d2, _);
        target placed(no, dept) :- Employee(e) { no, dept: d }, Department(d) { name: dept };";
    expect(model, &[("bossed", "equivalent"), ("placed", "no source gives the dept of this Employee")]);
}

#[test]
fn negation_needs_evidence() {
    let model = "entity Customer { no: integer, key (no) };
        entity Firm isa Customer; entity Private isa Customer; entity Blocked isa Customer; entity Vip isa Customer;
        assert Firm(c), Private(c) -> false;
        source privates(no) :- Private(c) { no };
        complete source blocklist(no) :- Blocked(c) { no };
        source tiers(no, vip :: boolean) :- Customer(c) { no }, (vip = true, Vip(c) or vip = false, not Vip(c));
        target not_firms(no) :- Customer(c) { no }, not Firm(c);
        target allowed(no) :- Customer(c) { no }, not Blocked(c);
        target ordinary(no) :- Customer(c) { no }, not Vip(c);";
    let uncertain = "nothing makes it certain that not Firm(c)";
    expect(model, &[("not_firms", uncertain), ("allowed", "equivalent"), ("ordinary", "equivalent")]);
    expect(&format!("{model} assert Customer(c) -> Firm(c) or Private(c);"), &[("not_firms", "equivalent")]);
}

#[test]
fn an_undecided_row_gives_what_its_alternatives_share() {
    let model = "entity Vehicle { plate: text, key (plate) }; entity Car isa Vehicle; entity Van isa Vehicle;
        source toll(plate) :- Car(v) { plate } or Van(v) { plate };
        target both(plate) :- Vehicle(v) { plate }, (Car(v) or Van(v));
        target cars(plate) :- Car(v) { plate };";
    expect(model, &[("cars", "no source says that this is a Car")]);
    expect(
        &model.replace(
            "toll(plate) :- Car(v) { plate } or",
            "toll(plate, end :: date) :- Car(v) { plate }, end is null or end is not null,",
        ),
        &[("both", "equivalent")],
    );
}

#[test]
fn computations_aggregates_and_other_targets_need_their_inputs() {
    let model = "entity Order { no: text, city: text, amount: integer, tax: integer, key (no) };
        source orders(raw, city, amount, kind) where kind <> 'test' :- Order(o) { no, city, amount }, no = upper(raw);
        target doubled(no, twice :: integer) :- Order(o) { no, amount }, twice = amount * 2;
        target by_city(city, total :: integer = sum(a)) :- Order(o) { city, amount: a };
        target taxes(city, total :: integer = sum(t)) :- Order(o) { city, tax: t };
        target large(city) :- by_city(city, total), total > 20;
        target taxed(city) :- taxes(city, total), total > 20;";
    let no_tax = "no source gives the tax of this Order";
    expect(
        model,
        &[
            ("doubled", "equivalent"),
            ("by_city", "equivalent"),
            ("taxes", no_tax),
            ("large", "equivalent"),
            ("taxed", no_tax),
        ],
    );
}

#[test]
fn a_value_with_no_example_keeps_its_name() {
    let fixture = Fixture::new(
        "entity User { mail: text, age: integer };
        source mails(mail) :- User(u) { mail };
        target ages(mail, age) :- User(u) { mail, age }, regexp_like(mail, '^x+@y+$') = true;",
    );
    let Verdict::Contained(example) = fixture.verdict("ages") else { panic!() };
    assert_eq!(example.facts, ["User(u) { mail, age: 1 }", "regexp_like(mail, '^x+@y+$') = true"]);
}

#[test]
fn assertions_test_and_compute_values() {
    let model = "entity Person { id: integer, age: integer, score?: integer, key (id) };
        entity Adult isa Person; relationship Twice(of: Person, number: integer);
        assert age(p, a), a >= 18 -> Adult(p);
        assert Adult(p), age(p, a) -> a >= 18;
        assert age(p, a), n = a * 2 -> Twice(p, n);
        source all(id, age, score) :- Person(p) { id, age, score? };
        target adults(id) :- Adult(p) { id };
        target minors(id) :- Person(p) { id, age }, age < 18, not Adult(p);
        target doubled(id, n) :- Person(p) { id, age }, Twice(p, n), n = age * 2;
        target marked(id, mark :: boolean) :- Person(p) { id }, optional (Adult(p), mark = true);
        target unfailed(id, score) :- Person(p) { id, score? }, (score is null or score > 5);";
    expect(model, &["adults", "minors", "doubled", "marked", "unfailed"].map(|target| (target, "equivalent")));
}

#[test]
fn constants_select_rows() {
    let model = "domain Kind isa Word where value in ('v1', 'v2'); domain Word: text;
        relationship Service(day: date, kind: Kind, price: integer) key (day, kind);
        source one(day, price) :- Service(day, 'v1', price);
        target prices(day, kind, price) :- Service(day, kind, price);";
    expect(model, &[("prices", "Service(date '2024-01-01', 'v2', 1) is in no source")]);
    expect(&format!("{model} source two(day, price) :- Service(day, 'v2', price);"), &[("prices", "equivalent")]);
}

#[test]
fn warehouse_tables_come_first_and_then_the_best_complete_set() {
    let fixture = Fixture::new(
        "entity Part { no: integer, name: text, weight: integer, key (no) };
        entity Tool { name: text, weight: integer };
        warehouse dw.tools(name, weight) :- Tool(t) { name, weight };
        warehouse dw.names(name) :- Tool(t) { name };
        complete source annual(no, name, weight) :- Part(p) { no, name, weight } | quality(freshness = 0.4);
        complete source names(no, name) :- Part(p) { no, name } | quality(accuracy = 0.9);
        complete source weights(no, weight) :- Part(p) { no, weight } | quality(accuracy = 0.7);
        target things(name, weight) :- Part(p) { name, weight } or Tool(t) { name, weight };",
    );
    let choice = fixture.reasoner().choose_tables(fixture.target("things"), &fixture.reach());
    let (warehouse, complete) =
        (vec![fixture.source("dw.tools")], ["names", "weights"].map(|name| fixture.source(name)));
    assert_eq!(choice, Choice { answered: vec![1], warehouse, remainder: vec![0], complete: Some(complete.into()) });
}

#[test]
fn the_absence_of_a_row_from_another_target_is_certain() {
    let fixture = Fixture::new(
        "entity Customer { no: integer, tier: integer, key (no) };
        source customers(no) :- Customer(c) { no };
        target listed(no) :- Customer(c) { no }, no < 10;
        target others(no) :- Customer(c) { no }, not listed(no);
        target by_tier(no) :- Customer(c) { no, tier }, not listed(tier);",
    );
    assert_eq!(fixture.outcome("others"), "equivalent");
    assert!(matches!(fixture.verdict("by_tier"), Verdict::Contained(_)));
}
