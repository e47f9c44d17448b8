//! The rules by which objects turn out to be one, as questions.

use hashbrown::HashMap;

use crate::base::{Set, Var};
use crate::logic::{Conjunction, Head, Origin, Rule, RuleId};
use crate::model::{AttributeId, CorrespondenceId, CorrespondenceKind, Pred};

use super::normalise::Normaliser;
use super::{Catalog, Family, Question};

#[derive(Clone, Debug)]
pub struct Link {
    pub rule: RuleId,
    pub family: Family,
    pub shape: LinkShape,
    /// Its first output is an object of the family.
    pub question: Question,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkShape {
    /// Objects that agree on the other outputs are one. No pair of objects is ever listed.
    Signature,
    /// The objects that fill this attribute of the second output are one, unless their identifiers differ.
    Fillers(AttributeId),
    /// The two outputs are one.
    Pair,
    /// The two outputs are one if neither has another partner, and no table has a row of each. A third is their score.
    OneToOne(CorrespondenceId),
}

impl LinkShape {
    pub fn is_pairwise(self) -> bool {
        matches!(self, LinkShape::Pair | LinkShape::OneToOne(_))
    }
}

impl Link {
    /// The family whose objects `rule` equates, if it equates objects.
    pub(super) fn family(catalog: &Catalog, rule: &Rule) -> Option<Family> {
        let Head::Equal(object, _) = rule.head else { return None };
        catalog.family_of(object, &rule.body.atoms)
    }

    pub(super) fn new(catalog: &Catalog, id: RuleId) -> Option<Link> {
        let rule = &catalog.logic.rules[id];
        let Head::Equal(one, other) = rule.head else { return None };
        let family = Link::family(catalog, rule)?;
        let (shape, question) = match signature(catalog, rule, one, other) {
            Some((half, parts)) => {
                let shape = if let Origin::SingleValued(id) = rule.origin {
                    LinkShape::Fillers(id)
                } else {
                    LinkShape::Signature
                };
                (shape, Normaliser::rule(catalog, rule, &half, [vec![one], parts].concat(), Vec::new()))
            }
            None => {
                let kind = |id: CorrespondenceId| &catalog.model.correspondences[id].kind;
                let (shape, score) = match rule.origin {
                    Origin::Match(id)
                        if let CorrespondenceKind::MatchObjects { one_to_one: true, score, .. } = kind(id) =>
                    {
                        (LinkShape::OneToOne(id), *score)
                    }
                    _ => (LinkShape::Pair, None),
                };
                (
                    shape,
                    Normaliser::rule(
                        catalog,
                        rule,
                        &rule.body,
                        [one, other].into_iter().chain(score).collect(),
                        Vec::new(),
                    ),
                )
            }
        };
        Some(Link { rule: id, family, shape, question })
    }

    pub fn object(&self) -> Var {
        self.question.outputs[0]
    }

    /// The attributes that it reads of the object.
    pub fn attributes(&self) -> impl Iterator<Item = AttributeId> {
        let own = self.question.atoms().filter(|atom| atom.args[0] == self.object());
        own.filter_map(|atom| if let Pred::Attribute(id) = atom.pred { Some(id) } else { None })
    }
}

/// If the rule's body says the same of both objects, what it says of the first, and the variables that the two share.
fn signature(catalog: &Catalog, rule: &Rule, one: Var, other: Var) -> Option<(Conjunction, Vec<Var>)> {
    let body = &rule.body;
    let (first, second) = body.atoms.split_at(body.atoms.len() / 2);
    if first.len() != second.len() || !body.has_only_atoms() {
        return None;
    }
    let mut twin: HashMap<Var, Var> = HashMap::new();
    for (left, right) in first.iter().zip(second) {
        let alike = |(&left, &right): (&Var, &Var)| {
            let (ours, theirs) = (&rule.variables[left], &rule.variables[right]);
            *twin.entry(left).or_insert(right) == right && ours.constant == theirs.constant
        };
        if left.pred != right.pred || !left.args.iter().zip(&right.args).all(alike) {
            return None;
        }
    }
    let one_to_one = twin.values().collect::<Set<_>>().len() == twin.len();
    let apart = twin.iter().all(|(left, right)| left == right || !twin.contains_key(right));
    let half = Conjunction::of(first.to_vec());
    let parts: Set<Var> = half.vars().into_iter().filter(|var| twin[var] == *var).collect();
    // Values that only a general match can compare have no form to be grouped by.
    let groupable =
        |&part: &Var| rule.variables[part].domain.is_none_or(|domain| catalog.model.likeness(domain).is_some());
    (one_to_one && apart && one != other && twin.get(&one) == Some(&other) && parts.iter().all(groupable))
        .then(|| (half, parts.into_iter().collect()))
}
