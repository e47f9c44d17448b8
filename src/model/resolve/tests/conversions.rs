//! Chains of conversions, cleansers and matches of values.

use itertools::Itertools;

use super::model;
use crate::model::{AttributeId, CorrespondenceId, DomainId, Model, Pred};

fn domain(model: &Model, name: &str) -> DomainId {
    DomainId::enumerate(&model.schema.domains).find(|(_, domain)| domain.name == name).unwrap().0
}

fn position(model: &Model, name: &str) -> (Pred, usize) {
    let (id, _) = AttributeId::enumerate(&model.schema.attributes).find(|(_, found)| found.name == name).unwrap();
    (Pred::Attribute(id), 1)
}

fn chains(model: &Model, from: &str, to: &str, attribute: &str) -> Vec<String> {
    let chains = model.chains(domain(model, from), domain(model, to), position(model, attribute));
    chains.iter().map(|chain| chain.iter().map(|hop| &model.correspondences[hop.conversion].name).join(" ")).collect()
}

#[test]
fn the_shortest_chain_that_serves_the_position_wins() {
    let model = model(
        "convert to_usd([k :: Krone], [u :: Usd]) through k / 7;
         convert back([u :: Usd], [k :: Krone]) through u * 7;
         convert to_euro([u :: Usd], [e :: Euro]) through u * 0.9;
         convert direct([k :: Krone], [e :: Euro]) :- amount(_, k) through k / 7.5;",
    );
    assert_eq!(chains(&model, "Krone", "Euro", "rent"), ["to_usd to_euro"]);
    assert_eq!(chains(&model, "Krone", "Euro", "amount"), ["direct"]);
    assert_eq!(chains(&model, "Krone", "Money", "rent"), [""]);
    assert_eq!(chains(&model, "Usd", "Money", "rent"), ["back"]);
    assert!(chains(&model, "Euro", "Usd", "amount").is_empty());
}

#[test]
fn subsets_restrict_what_applies() {
    let model = model(
        "domain Small isa Usd where value < 10; domain Large = Usd and not Small; domain Cash isa Usd;
         convert small([u :: Small], [e :: Euro]) through u;
         convert large([u :: Large], [e :: Euro]) through u * 0.9;
         convert cash([u :: Cash], [k :: Krone]) through u * 7;
         convert tidy([a :: Cash], [b :: Cash]) through abs(a);
         match close([a :: Usd], [b :: Usd]) through abs(a - b) < 1;
         source s(a :: Usd) :- amount(_, a);",
    );
    assert_eq!(chains(&model, "Usd", "Euro", "amount"), ["small", "large"]);
    assert_eq!(chains(&model, "Usd", "Small", "amount"), [""]);
    assert_eq!(chains(&model, "Cash", "Krone", "amount"), ["cash"]);
    assert!(chains(&model, "Usd", "Krone", "amount").is_empty());
    let cleansers = |name| model.cleansers(domain(&model, name), position(&model, "amount"));
    assert_eq!((cleansers("Cash"), cleansers("Usd")), (vec![CorrespondenceId(3)], vec![]));
    assert_eq!(model.value_match(domain(&model, "Large")), Some(CorrespondenceId(4)));
    assert_eq!(model.value_match(domain(&model, "Euro")), None);
}
