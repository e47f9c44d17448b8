//! Every mistake gets a message, and nothing that follows from it does.

use super::messages;

fn check(name: &str, text: &str) {
    insta::assert_snapshot!(name, messages(text));
}

#[test]
fn syntax() {
    check(
        "syntax",
        "entity A { a: text }
Entity B { b: text };
sorce s1(b) :- B(x) { b };
source s2(n) from 'data.csv :- no(_, n);
source s3(n) from \"data.csv\" :- no(_, n);
source s4(n: integer) :- no(_, n);
target t1(n) :- no(c, n) and Firm(c);
target t2(n) :- no(c, n), NOT Firm(c);
target t3(n) :- no(_, n), n != 3;
target t4(n = count(*)) :- Firm(c);
target t5(d) :- day(_, d), d > date '2023-02-29';
domain D: decimal(40, 2);
domain E: varchar;
convert f([a :: D]) through a;
target t6(n) :- t1(n), B(x) { b: n } | without(s1, s2);
target t7(n) :- no(_, n",
    );
}

#[test]
fn schema() {
    check(
        "schema",
        "entity Sale;
entity A isa B; entity B isa A;
entity C isa Custommer { c: text };
entity D { d: string, e: text, e: date, key (d), key (f) };
entity E isa Customer { city: text };
domain F isa Euro: integer;
domain G where value > 0;
domain H: text where length(x) = 2;
domain I = Euro or Usd;
relationship J(a: Customer) isa Knows;
assert Firm(x), not Supplier(x) -> false;
assert Firm(x) -> Customer(x) { city? };
reconcile Customer.tags by max;
reconcile Customer.name by avg;
reconcile Customer.city by prefer(crn);
reconcile Knows.whom by quality;
target t(d) :- C(x) { c, no }, D(y) { d }, d > 1;",
    );
}

#[test]
fn sources() {
    check(
        "sources",
        "source s1(n) from 'a.csv' with (delimeter = ';', header = 'no') :- no(_, n);
source s2(n, n) :- no(_, n);
source s3(buyer) :- Sale(s) { buyer };
source s4(rent) :- Firm(f) { rent };
source s5(n) :- Customer(c) { no: 1.5, name: n };
source s6(n) :- name(x, n);
source s7(n) :- Customer(c, n);
source s8(n) :- no(c, n), Firm(f) | identify([n], f);
source s9(n) :- no(c, n) | known(n), without(crm), quality(accuracy = 2);
source s10(n) where m > 1 :- no(c, n);
source s11(n) :- no(c, n), amount(s, a), twice = a * 2;
source s12(n) :- no(c, n), city(c, TRUE);
source s13(number, city) :- Customer(c) { no: number, city: ctiy };
source s14(n) :- Customer(c) { no: n, city: \"Bern\" };",
    );
}

#[test]
fn targets() {
    check(
        "targets",
        "target t1(n, y) :- no(c, n), city(c, y) or no(c, n);
target t2(n) :- no(c, n), not Knows(c, d);
target t3(n) :- no(c, n), Knows(c, d), c <> d;
target t4(a) :- a = b + 1, b = a - 1;
target t5(e) :- amount(s, e), amount(s, u), e > u | u :: Usd;
target t6(n) :- no(c, n), lenght(n) > 1, n = 'x';
target t7(total = sum(a)) :- amount(s, a), total > 100;
target t8(n) :- t9(n); target t9(n) :- t8(n);
target t10(n) :- crm(n, _);
target t11(n) :- Sale(s) { buyer: n }, no(_, n);
target t12(n) :- no(c, n), city(c, y), y = \"Bern\";
target t13(v) :- v = 1 or v = 'one';
target \"../t\"(n) :- no(c, n) | key(m);
target ok(n) :- no(_, n); target OK(n) :- no(_, n);
merging ok: a from crm and b from erp such that a.n = b.m into (a.n, b.n);",
    );
}

#[test]
fn correspondences() {
    check(
        "correspondences",
        "convert f1([u], [e :: Euro]) through u;
convert f2([u :: Usd], [e :: Euro]);
convert f3([u :: Usd], [e :: Euro]) through u, u;
convert f4([t :: text], [e :: Euro]) through t;
convert f5([u :: Usd], [e :: Euro]) :- f5([u], [e]);
convert f6([a :: Usd, b :: Usd], [e :: Euro]) through a + b;
convert f7([n], [y]) :- no(c, n), optional city(c, y) through 'x';
match m1([a], [b]) :- Rate(a, r), Rate(b, r), day(_, a) through a < c;
match m2([a :: Usd], [b :: Usd]) | one_to_one through a = b;
reconcile r([a], [b], [z]) :- tags(c, a) from crm, tags(c, b) from erp, tags(c, z) through a;
target t(u) :- amount(_, e), f2([u], [e]);",
    );
}

#[test]
fn chains() {
    check(
        "chains",
        "convert spot([e :: Euro], [u :: Usd]) through e * 1.1;
convert fixed([e :: Euro], [u :: Usd]) through e * 1.2;
source s(a) :- amount(_, a);
target t(a :: Usd) :- amount(_, a);",
    );
}
