//! What the declarations of entities, attributes, relationships and keys mean.

use crate::base::{Name, Span, Var};
use crate::model::{
    Atom, AttributeId, Cardinality, DomainId, EntityId, EntityKind, KeyId, Pred, Range, RelationshipId, Schema,
    Variable, Variables,
};

use super::{Conjunction, Head, Origin, Rule};

const FIRST: Var = Var(0);
const SECOND: Var = Var(1);

pub(super) fn rules(schema: &Schema) -> Vec<Rule> {
    let mut rules = Vec::new();
    for (id, entity) in EntityId::enumerate(&schema.entities) {
        let parents = entity.parents.iter().map(|&parent| member(parent, FIRST)).collect();
        let variables = variables([("x".into(), Range::Object(id))], entity.span);
        rules.extend(membership(entity.span, variables, member(id, FIRST), parents));
    }
    for (id, domain) in DomainId::enumerate(&schema.domains).filter(|(id, domain)| domain.declared_subset == Some(*id))
    {
        let wider = domain.ancestors.iter().filter(|&&ancestor| ancestor != id);
        let wider = wider.filter_map(|&ancestor| typing(schema, Range::Value(ancestor), FIRST)).collect();
        let variables = variables([("value".into(), Range::Value(id))], domain.span);
        rules.extend(membership(domain.span, variables, Atom::new(Pred::InDomain(id), [FIRST]), wider));
    }
    for (id, relationship) in RelationshipId::enumerate(&schema.relationships) {
        let roles = || (0..).map(Var).zip(&relationship.roles);
        let members: Vec<Atom> = roles().filter_map(|(var, (_, range))| typing(schema, *range, var)).collect();
        if relationship.tuple.is_none() && !members.is_empty() {
            let variables = variables(relationship.roles.iter().cloned(), relationship.span);
            let atom = Atom::new(Pred::Relationship(id), roles().map(|(var, _)| var));
            rules.extend(membership(relationship.span, variables, atom, members));
        }
    }
    for (id, _) in AttributeId::enumerate(&schema.attributes) {
        attribute_rules(schema, id, &mut rules);
    }
    rules.extend(KeyId::enumerate(&schema.keys).map(|(id, _)| key_rule(schema, id)));
    rules
}

fn attribute_rules(schema: &Schema, id: AttributeId, rules: &mut Vec<Rule>) {
    let attribute = &schema.attributes[id];
    let span = attribute.span;
    let owner = ("x".into(), Range::Object(attribute.entity));
    let value = (attribute.name.clone(), attribute.range);
    let pair = || variables([owner.clone(), value.clone()], span);
    let has = |value| Atom::new(Pred::Attribute(id), [FIRST, value]);

    // Apart, so that the owner's membership does not wait for the value to be reconciled.
    rules.extend(membership(span, pair(), has(SECOND), vec![member(attribute.entity, FIRST)]));
    rules.extend(membership(span, pair(), has(SECOND), typing(schema, attribute.range, SECOND).into_iter().collect()));
    // A tuple is always stated with all its roles.
    if attribute.cardinality == Cardinality::One && schema.entities[attribute.entity].kind == EntityKind::Declared {
        let (body, head) = (Conjunction::of(vec![member(attribute.entity, FIRST)]), Conjunction::of(vec![has(SECOND)]));
        rules.push(Rule { origin: Origin::Mandatory(id), span, variables: pair(), body, head: Head::All(head) });
    }
    if attribute.is_single() {
        rules.push(Rule {
            origin: Origin::SingleValued(id),
            span,
            variables: variables([owner.clone(), value.clone(), ("other".into(), attribute.range)], span),
            body: Conjunction::of(vec![has(SECOND), has(Var(2))]),
            head: Head::Equal(SECOND, Var(2)),
        });
    }
}

pub(super) fn key_rule(schema: &Schema, id: KeyId) -> Rule {
    let key = &schema.keys[id];
    let objects = ["x", "y"].map(|name| (name.into(), Range::Object(key.entity)));
    let parts =
        key.attributes.iter().map(|&part| (schema.attributes[part].name.clone(), schema.attributes[part].range));
    let half = |object| {
        let parts =
            (2..).zip(&key.attributes).map(move |(var, &part)| Atom::new(Pred::Attribute(part), [object, Var(var)]));
        std::iter::once(member(key.entity, object)).chain(parts)
    };
    Rule {
        origin: Origin::Key(id),
        span: key.span,
        variables: variables(objects.into_iter().chain(parts), key.span),
        body: Conjunction::of(half(FIRST).chain(half(SECOND)).collect()),
        head: Head::Equal(FIRST, SECOND),
    }
}

fn member(entity: EntityId, object: Var) -> Atom {
    Atom::new(Pred::Entity(entity), [object])
}

/// What holding a place of this range says of `var`.
pub(super) fn typing(schema: &Schema, range: Range, var: Var) -> Option<Atom> {
    match range {
        Range::Object(entity) => Some(member(entity, var)),
        Range::Value(domain) => Some(Atom::new(Pred::InDomain(schema.domains[domain].declared_subset?), [var])),
    }
}

fn membership(span: Span, variables: Variables, given: Atom, implied: Vec<Atom>) -> Option<Rule> {
    (!implied.is_empty()).then(|| Rule {
        origin: Origin::Membership,
        span,
        variables,
        body: Conjunction::of(vec![given]),
        head: Head::All(Conjunction::of(implied)),
    })
}

fn variables(ranges: impl IntoIterator<Item = (Name, Range)>, span: Span) -> Variables {
    let domain = |range| if let Range::Value(domain) = range { Some(domain) } else { None };
    ranges.into_iter().map(|(name, range)| Variable { name, span, domain: domain(range), constant: None }).collect()
}
