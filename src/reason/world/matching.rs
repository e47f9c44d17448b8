//! Finds the ways in which atoms map into a world's facts.

use smallvec::{SmallVec, smallvec};

use super::{Fact, Node, World};
use crate::base::Var;
use crate::model::{Atom, Variables};

/// The node of each variable that has one.
pub type Binding = SmallVec<[Option<Node>; 6]>;

pub fn unbound(variables: &Variables) -> Binding {
    smallvec![None; variables.len()]
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Nothing,
    Found,
    Done,
}

struct Join<'j, 'a> {
    world: &'j World<'a>,
    kept: Option<&'j [Var]>,
    found: &'j mut dyn FnMut(&Binding) -> bool,
}

impl World<'_> {
    /// Calls `found` with each extension of `binding` under which `atoms` are facts, until it returns true, and says
    /// whether it did. Of the matches that agree on `kept`, if that is given, some may be passed over.
    pub fn find(
        &self,
        atoms: &[Atom],
        binding: &Binding,
        kept: Option<&[Var]>,
        found: &mut dyn FnMut(&Binding) -> bool,
    ) -> bool {
        if !atoms.iter().all(|atom| self.has(atom.pred)) {
            return false;
        }
        self.inquiry.spend(1 + binding.len() / 32);
        let mut atoms: SmallVec<[&Atom; 8]> = atoms.iter().collect();
        Join { world: self, kept, found }.extend(&mut atoms, &mut self.rooted(binding)) == Progress::Done
    }

    pub fn rooted(&self, binding: &Binding) -> Binding {
        binding.iter().map(|node| node.map(|node| self.root(node))).collect()
    }

    /// The shortest list of facts that has all those that `atom` can match.
    fn candidates(&self, atom: &Atom, binding: &Binding) -> &[u32] {
        let list = |place| self.index.get(&(atom.pred, place)).map_or(&[][..], |ids| ids);
        let mut shortest: Option<&[u32]> = None;
        for node in atom.args.iter().filter_map(|var| binding[var.index()]) {
            let ids = list(Some(node));
            if ids.len() <= 1 {
                return ids;
            }
            shortest = shortest.filter(|shortest| shortest.len() <= ids.len()).or(Some(ids));
        }
        shortest.unwrap_or_else(|| list(None))
    }
}

/// Extends `binding` to map `atom` to `fact`, if it can. `bound` gets the variables that this gives a node.
pub(super) fn unify(atom: &Atom, fact: &Fact, binding: &mut Binding, bound: &mut SmallVec<[Var; 4]>) -> bool {
    atom.args.iter().zip(&fact.args).all(|(&var, &node)| {
        let own = binding[var.index()].get_or_insert_with(|| {
            bound.push(var);
            node
        });
        *own == node
    })
}

impl<'j> Join<'j, '_> {
    fn extend(&mut self, atoms: &mut [&Atom], binding: &mut Binding) -> Progress {
        if atoms.is_empty() {
            return if (self.found)(binding) { Progress::Done } else { Progress::Found };
        }
        let candidates = self.put_narrowest_first(atoms, binding);
        let is_settled = |kept: &[Var]| kept.iter().all(|var| binding[var.index()].is_some());
        let one_is_enough = candidates.len() > 1 && self.kept.is_some_and(is_settled);
        let mut progress = Progress::Nothing;
        for &id in candidates {
            self.world.inquiry.spend(1);
            if self.world.inquiry.is_exhausted() {
                break;
            }
            let mut bound = SmallVec::new();
            let fits = unify(atoms[0], &self.world.facts[id as usize], binding, &mut bound);
            let below = if fits { self.extend(&mut atoms[1..], binding) } else { Progress::Nothing };
            bound.into_iter().for_each(|var| binding[var.index()] = None);
            match below {
                Progress::Nothing => {}
                Progress::Found if !one_is_enough => progress = below,
                _ => return below,
            }
        }
        progress
    }

    fn put_narrowest_first(&self, atoms: &mut [&Atom], binding: &Binding) -> &'j [u32] {
        let mut narrowest = self.world.candidates(atoms[0], binding);
        for position in 1..atoms.len() {
            if narrowest.len() <= 1 {
                break;
            }
            self.world.inquiry.spend(1);
            let candidates = self.world.candidates(atoms[position], binding);
            if candidates.len() < narrowest.len() {
                narrowest = candidates;
                atoms.swap(0, position);
            }
        }
        narrowest
    }
}
