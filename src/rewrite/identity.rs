//! Works out, for each family, the cheapest way to tell which objects are one.

use hashbrown::HashMap;

use crate::base::{Map, Set, Var};
use crate::logic::{Fact, Guard, Origin, within};
use crate::model::{Atom, AttributeId, DomainId, KeyId, Pred};

use super::closure::covers;
use super::exposure::Classes;
use super::relevance::Setting;
use super::route::Router;
use super::{Catalog, Family, Link, LinkShape, Occurrence, Supply, View, ViewId, Visibility};

#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// With a key that every row has, its values are the identity. Without, objects are numbered and links merge them.
    pub key: Option<SharedKey>,
    /// Its exposed objects.
    pub occurrences: Set<Occurrence>,
    /// For those that a key or `identify(row, ...)` tells apart, the rows in which it does.
    pub identified: Map<Occurrence, Vec<Guard>>,
    /// The setting's links that can merge anything.
    pub(super) links: Vec<usize>,
}

impl Identity {
    /// Whether every row identifies its object.
    pub fn is_certain(&self) -> bool {
        let is_always =
            |term| self.identified.get(term).is_some_and(|guards| guards.iter().any(|guard| guard.is_empty()));
        self.key.is_some() || self.occurrences.iter().all(is_always)
    }
}

#[derive(Clone, Debug)]
pub struct SharedKey {
    pub id: KeyId,
    pub parts: Vec<KeyPart>,
    /// Where each exposed object has each part.
    pub supplies: HashMap<Occurrence, Vec<Supply>>,
}

#[derive(Clone, Copy, Debug)]
pub struct KeyPart {
    pub attribute: AttributeId,
    /// The domain that its values are compared in. `None` for objects.
    pub domain: Option<DomainId>,
}

pub(super) struct Identifier<'a> {
    pub catalog: &'a Catalog<'a>,
    pub setting: &'a Setting,
    pub router: &'a Router<'a>,
}

impl Identifier<'_> {
    pub fn identities(&self, classes: &Classes) -> Map<Family, Identity> {
        let mut identities: Map<Family, Identity> = Map::default();
        for (id, view) in ViewId::enumerate(&self.setting.views) {
            for (atom, (position, &term)) in
                view.atoms().flat_map(|atom| atom.args.iter().enumerate().map(move |arg| (atom, arg)))
            {
                if view.term(term).visibility == Visibility::Exposed
                    && let Some(family) = self.catalog.family_at(atom.pred, position)
                {
                    identities.entry(family).or_default().occurrences.insert((id, term));
                }
            }
        }
        for (place, link) in self.setting.links.iter().enumerate() {
            if !classes.linked[place].is_empty() && !self.is_vacuous(link, classes) {
                identities.entry(link.family).or_default().links.push(place);
            }
        }
        for identity in identities.values_mut() {
            let keys: Vec<&Link> = self.links(identity).filter(|link| link.shape == LinkShape::Signature).collect();
            let guards = |&(view, term): &Occurrence| {
                let source = self.setting.views[view].source().map(|source| &self.catalog.model.sources[source]);
                let always = source.is_some_and(|source| source.row_objects.contains(&term))
                    || keys.iter().any(|key| self.always_has((view, term), key).is_some());
                let guards = if always {
                    vec![Guard::new()]
                } else {
                    keys.iter().flat_map(|key| self.rows_having((view, term), key)).collect()
                };
                (!guards.is_empty()).then_some(((view, term), guards))
            };
            identity.identified = identity.occurrences.iter().filter_map(guards).collect();
        }
        // A key may hold objects, whose own key must be settled first.
        while let Some((family, key)) =
            identities.iter().filter(|(_, identity)| identity.key.is_none()).find_map(|(&family, identity)| {
                Some((family, self.links(identity).find_map(|link| self.shared_key(link, identity, &identities))?))
            })
        {
            identities[&family].key = Some(key);
        }
        identities
    }

    fn links<'s>(&'s self, identity: &'s Identity) -> impl Iterator<Item = &'s Link> {
        identity.links.iter().map(|&place| &self.setting.links[place])
    }

    /// Owners that merge only when they share this filler bring no two fillers together.
    fn is_vacuous(&self, link: &Link, classes: &Classes) -> bool {
        let LinkShape::Fillers(attribute) = link.shape else { return false };
        let owners = self.catalog.family(self.catalog.model.schema.attributes[attribute].entity);
        let mut merging = self
            .setting
            .links
            .iter()
            .zip(&classes.linked)
            .filter(|(other, linked)| other.family == owners && !linked.is_empty());
        let mut stated = Set::default();
        let once_each = self.setting.facts_of(Pred::Attribute(attribute)).iter().all(|&(view, fact)| {
            let (owner, filler) =
                (self.setting.views[view].facts[fact].atom.args[0], self.setting.views[view].facts[fact].atom.args[1]);
            let view_of = &self.setting.views[view];
            view_of.is_hidden(filler)
                || view_of.term(owner).visibility != Visibility::Given && stated.insert((view, owner))
        });
        once_each
            && merging.all(|(other, _)| {
                other.shape == LinkShape::Signature && other.attributes().any(|read| read == attribute)
            })
    }

    fn shared_key(&self, link: &Link, identity: &Identity, identities: &Map<Family, Identity>) -> Option<SharedKey> {
        let (model, schema) = (self.catalog.model, &self.catalog.model.schema);
        let Origin::Key(id) = self.catalog.logic.rules[link.rule].origin else { return None };
        // Any other link could only show a conflict in this key, unless a reconciliation lets it merge.
        let alone = identity.links.len() == 1;
        let settled =
            |id: AttributeId| schema.attributes[id].is_single() && (alone || !schema.attributes[id].is_reconciled());
        if self.links(identity).any(|other| other.shape.is_pairwise())
            || !link.attributes().all(settled)
            || self.setting.is_derived(link)
        {
            return None;
        }
        let parts = link.question.outputs[1..].iter().zip(&schema.keys[id].attributes);
        let parts: Vec<KeyPart> = parts
            .map(|(&var, &attribute)| KeyPart { attribute, domain: link.question.variables[var].domain })
            .collect();
        for part in parts.iter().filter(|part| part.domain.is_none()) {
            identities.get(&self.catalog.family_at(Pred::Attribute(part.attribute), 1)?)?.key.as_ref()?;
        }
        let is_dependable = |supply: &Supply| {
            supply.conversions().all(|id| {
                let looks_here = |question: &super::Question| {
                    question.atoms().any(|atom| {
                        (0..atom.args.len()).any(|at| self.catalog.family_at(atom.pred, at) == Some(link.family))
                    })
                };
                !model.correspondences[id].partial && !self.setting.contexts.get(&id).is_some_and(looks_here)
            })
        };
        let mut supplies = HashMap::new();
        for &(view, term) in &identity.occurrences {
            let facts = self.always_has((view, term), link)?;
            let supply = |part: &KeyPart| {
                let fact = facts[&Pred::Attribute(part.attribute)];
                Some(self.router.supply(&self.setting.views[view], fact, 1, part.domain)).filter(is_dependable)
            };
            supplies.insert((view, term), parts.iter().map(supply).collect::<Option<_>>()?);
        }
        Some(SharedKey { id, parts, supplies })
    }

    /// The one fact for each thing that `link` reads, if every row that speaks of the object states them all.
    fn always_has(&self, (view, term): Occurrence, link: &Link) -> Option<HashMap<Pred, usize>> {
        let about = || self.setting.views[view].facts.iter().filter(|fact| fact.atom.args.contains(&term));
        let mut found = HashMap::new();
        for wanted in link.question.atoms() {
            let stating = self.stating((view, term), link, wanted);
            let (first, fact) = *stating.first()?;
            let everywhere = about().all(|other| stating.iter().any(|(_, fact)| covers(&fact.guard, &other.guard)));
            if !everywhere || stating.iter().any(|(_, other)| other.atom != fact.atom) {
                return None;
            }
            found.insert(wanted.pred, first);
        }
        Some(found)
    }

    /// The rows that state all that `link` reads of the object.
    fn rows_having(&self, term: Occurrence, link: &Link) -> Vec<Guard> {
        link.question.atoms().fold(vec![Guard::new()], |guards, wanted| {
            itertools::iproduct!(&guards, self.stating(term, link, wanted))
                .map(|(guard, (_, fact))| within(guard, &fact.guard))
                .collect()
        })
    }

    /// The facts that give one of the link's atoms, for this object.
    fn stating(&self, (view, term): Occurrence, link: &Link, wanted: &Atom) -> Vec<(usize, &Fact)> {
        let view = &self.setting.views[view];
        let fits = |(var, &arg): (&Var, &Var)| {
            if *var == link.object() {
                arg == term
            } else {
                !link.question.outputs.contains(var) || !view.is_hidden(arg)
            }
        };
        let gives = |atom: &Atom| {
            atom.pred == wanted.pred
                && wanted.args.contains(&link.object())
                && wanted.args.iter().zip(&atom.args).all(fits)
        };
        view.facts.iter().enumerate().filter(|(_, fact)| gives(&fact.atom)).collect()
    }
}

pub(super) fn with_keys<'a>(
    catalog: &Catalog,
    identities: &'a Map<Family, Identity>,
    views: &Vec<View>,
    view: ViewId,
    supply: &'a Supply,
) -> Vec<&'a Supply> {
    let family = views[view]
        .is_object(supply.term)
        .then(|| catalog.family_of(supply.term, [&views[view].facts[supply.fact].atom]))
        .flatten();
    let parts = family.and_then(|family| identities.get(&family)?.key.as_ref()?.supplies.get(&(view, supply.term)));
    let inner = parts.into_iter().flatten().flat_map(|part| with_keys(catalog, identities, views, view, part));
    std::iter::once(supply).chain(inner).collect()
}
