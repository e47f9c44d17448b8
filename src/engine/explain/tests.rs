//! Explanations of whole models.

use crate::Explanation;
use crate::engine::fixtures::project;

const SHOP: &str = "
    domain Euro: decimal(9, 2); domain Cent: integer;
    entity Product { sku: text, title: text, price?: Euro, key (sku) };
    source titles(sku, title) where sku <> 'X' :- Product(p) { sku, title };
    source cents(sku, price :: Cent) :- Product(p) { sku, price };
    source euros(sku, price) :- Product(p) { sku, price };
    convert to_euro([c :: Cent], [e :: Euro]) through c / 100;
    reconcile Product.price by max;
    target offers(sku, title, price) :- Product(p) { sku, title, price }, price < 50 | key(sku);
    target totals(title, products = count(p)) :- Product(p) { title };";

fn why(model: &str, target: &str, key: &[&str]) -> Result<Explanation, crate::Error> {
    let files = [
        ("titles.csv", "sku,title\nA,Pot\nB,Pot\nX,Test\n"),
        ("cents.csv", "sku,price\nA,250\nC,1\n"),
        ("euros.csv", "sku,price\nA,2\nB,70\n"),
    ];
    let (_folder, project) = project(model, &files);
    project.why(target, key)
}

/// With single spaces, so that alignment does not matter.
fn words(explanation: &Explanation) -> String {
    itertools::join(explanation.to_string().split_whitespace(), " ")
}

#[test]
fn a_cell_shows_its_candidates_and_their_conversions() {
    let told = words(&why(SHOP, "offers", &["A"]).unwrap());
    assert!(told.contains("cents cents.csv:2 price = 250 to_euro(c = 250) = 2.50 2.50 wins"), "{told}");
    assert!(told.contains("euros euros.csv:2 price = 2.00 - - passed over") && !told.contains("csv:3"), "{told}");
}

#[test]
fn an_absent_row_names_what_found_nothing() {
    let fails = |key| why(SHOP, "offers", &[key]).unwrap().absences.remove(0).fails.unwrap();
    assert_eq!(
        [fails("B"), fails("C"), fails("sku=Z")],
        ["price < 50.00", "Product(p) { title }", "Product(p) { sku }, sku = 'Z'"]
    );
    assert!(words(&why(SHOP, "offers", &["X"]).unwrap()).contains("titles titles.csv:4 ignored by `where`"));
}

#[test]
fn a_total_counts_its_facts() {
    let told = why(SHOP, "totals", &["Pot"]).unwrap();
    assert_eq!(told.behind.iter().find(|it| it.title == "the facts of count(p)").unwrap().total, 2);
}

#[test]
fn a_failed_check_does_not_stop_it() {
    let told = why(&SHOP.replace("reconcile Product.price by max;", ""), "offers", &["A"]).unwrap();
    assert_eq!((told.rows.total, told.faults), (1, vec!["sources disagree about `Product.price`".to_owned()]));
}

#[test]
fn a_key_must_fit_its_columns() {
    assert!([&["A", "B"][..], &["price=dear"]].iter().all(|key| why(SHOP, "offers", key).unwrap_err().is_usage()));
}

#[test]
fn a_merged_row_is_traced_into_its_parts() {
    let model = "
        relationship Stock(sku: text, units: integer);
        source north(sku, units) :- Stock(sku, units); source south(sku, units) :- Stock(sku, units);
        target stock(sku, units) :- Stock(sku, units);
        merging stock: a from north and b from south such that a.sku = b.sku into (a.sku, a.units + b.units);";
    let (_folder, project) =
        project(model, &[("north.csv", "sku,units\nA,1\nB,5\n"), ("south.csv", "sku,units\nA,2\n")]);
    let told = words(&project.why("stock", &["units=3"]).unwrap());
    assert!(
        told.contains("north.csv:2 units = 1") && told.contains("south.csv:2 units = 2") && !told.contains(":3"),
        "{told}"
    );
}

#[test]
fn merged_rows_show_what_they_share() {
    let model = "
        entity User { mail?: text, phone?: text, name?: text, key (mail), key (phone) };
        source users(mail, phone, name) :- User(u) { mail?, phone?, name? };
        target contacts(name, phone) :- User(u) { name, phone };";
    let (_folder, project) = project(model, &[("users.csv", "mail,phone,name\na@x,,Ann\na@x,1,\nb@x,2,Bo\n")]);
    let told = project.why("contacts", &["Ann"]).unwrap();
    assert_eq!(Vec::from_iter(told.merges.iter().map(|it| (&*it.title, it.total))), [("one User, by key (mail)", 2)]);
}
