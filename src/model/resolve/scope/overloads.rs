//! Chooses among attributes of one name, by the entities that the body gives their first argument.

use itertools::Itertools;

use super::Scope;
use super::atoms::Use;
use crate::base::{Diagnostic, Var, ticked};
use crate::model::{AttributeId, EntityId, Pred, Range};

/// How far to look for the entities of a variable, from the surest evidence to the weakest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// What holds wherever the atom does.
    Around,
    /// What any alternative says.
    Anywhere,
    /// That, and the entities whose other attributes it has.
    Owners,
}

impl Scope<'_, '_, '_> {
    pub(super) fn choose_attributes(&mut self) {
        let mut open = std::mem::take(&mut self.overloaded);
        // One choice can give an object its entity, and so settle another.
        while !open.is_empty()
            && [Reach::Around, Reach::Anywhere, Reach::Owners].into_iter().any(|reach| self.settle(&mut open, reach))
        {
        }
        let doubtful = self.uses.iter().enumerate().filter(|(index, used)| {
            used.pred.is_none() && open.binary_search_by_key(index, |(open, _)| *open).is_err()
        });
        let mut doubtful = doubtful.flat_map(|(_, used)| used.args.clone()).collect::<hashbrown::HashSet<_>>();
        for (index, field_of) in open {
            if !doubtful.contains(&self.uses[index].args[0]) {
                self.resolver.report(self.undecided(&self.uses[index], field_of));
            }
            doubtful.insert(self.uses[index].args[1]);
        }
    }

    /// Whether any atom got its attribute.
    fn settle(&mut self, open: &mut Vec<(usize, Option<EntityId>)>, reach: Reach) -> bool {
        let before = open.len();
        open.retain(|&(index, field_of)| {
            if let [only] = self.candidates(&self.uses[index], field_of, reach)[..] {
                self.uses[index].pred = Some(Pred::Attribute(only));
            }
            self.uses[index].pred.is_none()
        });
        open.len() < before
    }

    fn candidates(&self, used: &Use<'_>, field_of: Option<EntityId>, reach: Reach) -> Vec<AttributeId> {
        let named = |entity| self.resolver.attributes_named(entity, &used.name.text);
        let own = field_of.into_iter().flat_map(named).collect_vec();
        if !own.is_empty() {
            return own;
        }
        self.entities(used.args[0], used.region, reach).flat_map(named).unique().collect()
    }

    fn entities(&self, var: Var, region: usize, reach: Reach) -> impl Iterator<Item = EntityId> {
        let seen =
            move |used: &&Use<'_>| !used.negated && (reach != Reach::Around || self.encloses(used.region, region));
        self.uses.iter().filter(seen).flat_map(move |used| {
            used.args.iter().positions(move |arg| *arg == var).filter_map(move |position| {
                let is_owner = matches!(used.pred, Some(Pred::Attribute(_))) && position == 0;
                match self.resolver.model.schema.range(used.pred?, position)? {
                    Range::Object(entity) if !is_owner || reach == Reach::Owners => Some(entity),
                    _ => None,
                }
            })
        })
    }

    pub(super) fn encloses(&self, outer: usize, mut inner: usize) -> bool {
        while inner > outer {
            inner = self.regions[inner];
        }
        inner == outer
    }

    fn undecided(&self, used: &Use<'_>, field_of: Option<EntityId>) -> Diagnostic {
        let resolver = &*self.resolver;
        let candidates = self.candidates(used, field_of, Reach::Anywhere);
        let everyone = &resolver.names.attributes[&used.name.text];
        match field_of.or_else(|| self.entities(used.args[0], used.region, Reach::Around).next()) {
            _ if candidates.len() > 1 => resolver.ambiguous_attribute(used.name, &candidates),
            Some(entity) => {
                let others = everyone.iter().take(2).map(|&id| resolver.model.schema.qualified(id));
                resolver.no_such_attribute(entity, used.name).note(format!("there are {}", ticked(others, "and")))
            }
            None => resolver.ambiguous_attribute(used.name, everyone),
        }
    }
}
