//! A match between two representations lets a key unite objects whose sources spell it in one and in the other.

use crate::base::{Set, Var};
use crate::model::{AttributeId, CorrespondenceId, DomainId, KeyId, Model, Pred, SourceId};

use super::assertions::bodies;
use super::schema::key_rule;
use super::{Head, Logic, Origin, Rule};

pub(super) fn add_rules(model: &Model, logic: &mut Logic) {
    for (id, correspondence) in CorrespondenceId::enumerate(&model.correspondences) {
        let Some(sides) = correspondence.bridged(&model.schema) else { continue };
        for (key, declared) in KeyId::enumerate(&model.schema.keys) {
            for (part, &attribute) in declared.attributes.iter().enumerate() {
                if spellings(model, logic, attribute).is_superset(&Set::from_iter(sides)) {
                    logic.bridges.insert((attribute, sides));
                    add_bridge(model, logic, id, key_rule(&model.schema, key), part, sides);
                }
            }
        }
    }
}

/// The representations in which sources state the attribute.
fn spellings(model: &Model, logic: &Logic, attribute: AttributeId) -> Set<DomainId> {
    let stated = SourceId::enumerate(&model.sources).flat_map(|(id, source)| {
        let facts = logic.description(id).facts.iter().filter(|fact| fact.atom.pred == Pred::Attribute(attribute));
        facts.filter_map(|fact| source.variables[fact.atom.args[1]].domain)
    });
    stated.map(|domain| model.schema.representation(domain)).collect()
}

/// Adds the key within each representation, and across the two.
fn add_bridge(model: &Model, logic: &mut Logic, id: CorrespondenceId, key: Rule, part: usize, sides: [DomainId; 2]) {
    let (correspondence, half) = (&model.correspondences[id], key.body.atoms.len() / 2);
    let value = key.body.atoms[1 + part].args[1];
    for side in sides.into_iter().filter(|&side| key.variables[value].domain != Some(side)) {
        let mut within = key.clone();
        within.variables[value.index()].domain = Some(side);
        logic.rules.push(within);
    }
    let moved = |var: Var| Var::new(var.index() + correspondence.variables.len());
    let Head::Equal(one, other) = key.head else { return };
    for mut body in bodies(&correspondence.body, correspondence.span).unwrap_or_default() {
        let across = key.body.atoms.iter().enumerate().map(|(place, atom)| {
            atom.rename(|var| if var == value { correspondence.tuples[place / half][0] } else { moved(var) })
        });
        body.atoms.extend(across);
        body.calls.push((id, correspondence.tuples.clone()));
        let variables = [&correspondence.variables[..], &key.variables].concat();
        logic.rules.push(Rule {
            origin: Origin::Match(id),
            span: correspondence.span,
            variables,
            body,
            head: Head::Equal(moved(one), moved(other)),
        });
    }
}
