//! The conceptual model: domains, entities, attributes, relationships and keys.

use crate::base::{Expr, Name, Span, Type, ids};

use super::{CorrespondenceId, Pred, SourceId, Variable};

ids! {
    DomainId => Domain;
    EntityId => Entity;
    AttributeId => Attribute;
    RelationshipId => Relationship;
    KeyId => Key;
}

#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// The declared ones, and one for each bare type in use, named like the type.
    pub domains: Vec<Domain>,
    pub entities: Vec<Entity>,
    pub attributes: Vec<Attribute>,
    pub relationships: Vec<Relationship>,
    pub keys: Vec<Key>,
}

#[derive(Clone, Debug)]
pub struct Domain {
    pub name: Name,
    pub span: Span,
    pub note: Option<String>,
    /// Itself and every domain that it is a subset of.
    pub ancestors: Vec<DomainId>,
    /// The topmost typed ancestor, which may be itself. `None` for an abstract domain.
    pub representation: Option<DomainId>,
    pub ty: Option<Type>,
    /// What its values pass, inherited conditions included, with `Var(0)` for the value.
    pub condition: Option<Expr>,
    /// The nearest of its ancestors, itself included, that is a subset with no `where`. Only values declared in that
    /// one belong, which [`Pred::InDomain`] states.
    pub declared_subset: Option<DomainId>,
}

/// What an attribute, a role or a variable holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Range {
    Object(EntityId),
    Value(DomainId),
}

#[derive(Clone, Debug)]
pub struct Entity {
    pub name: Name,
    pub span: Span,
    pub note: Option<String>,
    pub kind: EntityKind,
    pub parents: Vec<EntityId>,
    /// Itself and every entity above it.
    pub ancestors: Vec<EntityId>,
    /// Those declared on it, not the inherited ones.
    pub attributes: Vec<AttributeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityKind {
    Declared,
    /// The tuples of a relationship with a key. Its attributes are the roles, in order.
    Tuple(RelationshipId),
    /// The objects that some source identifies by one list of attributes, which is its key.
    Identified,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub span: Span,
    pub note: Option<String>,
    pub entity: EntityId,
    pub range: Range,
    pub cardinality: Cardinality,
    /// Its own `reconcile ... by`, else its domain's, else its entity's. Empty if there is none.
    pub choices: Vec<Choice>,
    /// The general `reconcile` declarations that give it, in order.
    pub reconcilers: Vec<CorrespondenceId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cardinality {
    One,
    Optional,
    Many,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Prefer(Vec<SourceId>),
    Latest(AttributeId),
    Quality,
    Min,
    Max,
    Avg,
    Longest,
    MostFrequent,
}

#[derive(Clone, Debug)]
pub struct Relationship {
    pub name: Name,
    pub span: Span,
    pub note: Option<String>,
    pub roles: Vec<(Name, Range)>,
    /// With a key, `R(a, b)` is resolved to `Tuple(t), role1(t, a), role2(t, b)` and [`Pred::Relationship`] never
    /// occurs, so that identity and reconciliation are written once, for entities.
    pub tuple: Option<EntityId>,
}

/// Two members of `entity` that agree on all of `attributes` are one object.
#[derive(Clone, Debug)]
pub struct Key {
    pub entity: EntityId,
    pub attributes: Vec<AttributeId>,
    pub span: Span,
}

impl Range {
    pub fn entity(self) -> Option<EntityId> {
        if let Range::Object(entity) = self { Some(entity) } else { None }
    }

    pub fn domain(self) -> Option<DomainId> {
        if let Range::Value(domain) = self { Some(domain) } else { None }
    }
}

impl Attribute {
    pub fn is_single(&self) -> bool {
        self.cardinality != Cardinality::Many
    }

    pub fn is_reconciled(&self) -> bool {
        !self.choices.is_empty() || !self.reconcilers.is_empty()
    }
}

impl Schema {
    /// What an argument of a predicate of the conceptual model holds.
    pub fn range(&self, pred: Pred, position: usize) -> Option<Range> {
        match pred {
            Pred::Entity(entity) => Some(Range::Object(entity)),
            Pred::Attribute(id) if position == 0 => Some(Range::Object(self.attributes[id].entity)),
            Pred::Attribute(id) => Some(self.attributes[id].range),
            Pred::Relationship(id) => Some(self.relationships[id].roles[position].1),
            Pred::InDomain(domain) => Some(Range::Value(domain)),
            Pred::Target(_) | Pred::Denied(_) => None,
        }
    }

    /// The domain that decides which conversions apply to a value. An abstract domain stands for itself.
    pub fn representation(&self, domain: DomainId) -> DomainId {
        self.domains[domain].representation.unwrap_or(domain)
    }

    /// What `value` must pass to be in `domain`.
    pub fn domain_condition(&self, domain: DomainId, value: &Expr) -> Option<Expr> {
        Some(self.domains[domain].condition.as_ref()?.substitute(&mut |_, _| value.clone()))
    }

    /// `None` for an object, and for a value in an abstract domain.
    pub fn type_of(&self, variable: &Variable) -> Option<Type> {
        self.domains[variable.domain?].ty
    }

    /// Whether the predicate only records something about other facts, and is never typed by a user.
    pub fn is_bookkeeping(&self, pred: Pred) -> bool {
        match pred {
            Pred::Entity(entity) => self.entities[entity].kind == EntityKind::Identified,
            _ => matches!(pred, Pred::InDomain(_)),
        }
    }

    /// Whether the predicate is an attribute of which an object has at most one value.
    pub fn is_single(&self, pred: Pred) -> bool {
        matches!(pred, Pred::Attribute(id) if self.attributes[id].is_single())
    }

    pub fn is_key_part(&self, attribute: AttributeId) -> bool {
        self.keys.iter().any(|key| key.attributes.contains(&attribute))
    }

    pub fn is_mandatory(&self, pred: Pred) -> bool {
        matches!(pred, Pred::Attribute(id) if self.attributes[id].cardinality == Cardinality::One && self.entities[self.attributes[id].entity].kind == EntityKind::Declared)
    }

    pub fn is_a(&self, entity: EntityId, ancestor: EntityId) -> bool {
        self.entities[entity].ancestors.contains(&ancestor)
    }

    /// As in `Customer.name`.
    pub fn qualified(&self, attribute: AttributeId) -> String {
        let attribute = &self.attributes[attribute];
        format!("{}.{}", self.entities[attribute.entity].name, attribute.name)
    }
}
