//! Works out which part of a target did not come back, and says so.

use itertools::Itertools;

use super::counterexample::{Gap, Teller, with_article};
use super::goal::Frozen;
use super::image::Image;
use super::world::{Binding, Claim, Leads, World};
use crate::base::{Expr, Set};
use crate::model::{Atom, Model, Notation, Pred, SourceId};

#[derive(Default)]
pub struct Diagnosis {
    pub gap: Gap,
    /// What the row fixes.
    anchor: Binding,
    /// A condition that is not certain.
    condition: Option<Expr>,
    /// Whether the first missing atom comes back by itself.
    is_unlinked: bool,
}

impl Diagnosis {
    pub fn new(frozen: &Frozen, image: &Image, complete: &[SourceId]) -> Diagnosis {
        let (query, known) = (frozen.query, &image.known);
        let clause = &query.clause;
        let mut anchor = frozen.anchor(known, query).0;
        let constants = clause.atom_vars().filter(|&var| clause.variables[var].constant.is_some());
        let values =
            query.cells.iter().flat_map(|cell| cell.vars()).filter(|&var| clause.variables[var].domain.is_some());
        for var in values.chain(constants) {
            anchor[var.index()] = frozen.binding[var.index()];
        }
        let mut gap = Gap { variables: clause.variables.clone(), ..Gap::default() };
        let (mut found, mut binding) = (Vec::new(), anchor.clone());
        for atom in clause.atoms.iter().sorted_by_key(|atom| !is_anchored(atom, &anchor)) {
            found.push(atom.clone());
            let extended = first_match(known, std::slice::from_ref(atom), &binding);
            match extended.or_else(|| first_match(known, &found, &anchor)) {
                Some(extended) => binding = extended,
                None => gap.atoms.extend(found.pop()),
            }
        }
        let missing = gap.atoms.iter().flat_map(|atom| &atom.args).filter(|var| anchor[var.index()].is_some());
        gap.values = missing.copied().unique().collect();

        let is_bound = |test: &&Expr| test.vars().iter().all(|var| binding[var.index()].is_some());
        let mut conditions = clause.conditions.iter().filter(is_bound);
        let condition = conditions
            .find(|test| known.decide(&known.instantiate(test, &clause.variables, &binding), &[]) != Some(true));
        let hidden = condition.into_iter().flat_map(Expr::vars).unique();
        gap.values.extend(hidden.filter(|var| binding[var.index()].is_some_and(|node| !known.is_known(node))));
        for negation in clause.negations.iter().filter(|_| gap.atoms.is_empty()) {
            if !image.rules_out(&Claim::new(negation, &binding), complete, &mut Leads::default()) {
                gap.negations.push(negation.atoms.clone());
            }
        }
        let is_alone = |atom: &Atom| {
            is_anchored(atom, &anchor) && first_match(known, std::slice::from_ref(atom), &anchor).is_some()
        };
        Diagnosis {
            is_unlinked: gap.atoms.first().is_some_and(is_alone),
            gap: Gap { found, ..gap },
            anchor,
            condition: condition.cloned(),
        }
    }

    /// `is_optional` says that the row comes back once optional cells are filled in. `needed` is what some source
    /// has no row without.
    pub fn sentence(&self, model: &Model, teller: &Teller, is_optional: bool, needed: &Set<Pred>) -> String {
        let gap = &self.gap;
        let notation = Notation::new(model, &gap.variables);
        let in_no_source = || format!("{} is in no source", teller.subject(needed));
        let has_anchor = |atoms: &[Atom]| atoms.iter().any(|atom| is_anchored(atom, &self.anchor));
        let Some(atom) = gap.atoms.first() else {
            return match (&self.condition, gap.negations.first()) {
                (Some(condition), _) => {
                    format!("no source shows that {} for {}", notation.expr(condition), teller.subject(&Set::default()))
                }
                (None, Some(atoms)) => format!("nothing makes it certain that not {}", teller.atoms(atoms)),
                (None, None) => in_no_source(),
            };
        };
        let what = teller.name(atom);

        match (atom.pred, gap.found.first()) {
            _ if is_optional => format!("{what} comes only from optional columns, which may be null"),
            _ if gap.found.is_empty() || has_anchor(&gap.atoms) && !has_anchor(&gap.found) => in_no_source(),
            (_, Some(first)) if self.is_unlinked && teller.name(first) == what => {
                format!("nothing links {what} to another that it has")
            }
            (_, Some(first)) if self.is_unlinked => {
                format!("nothing links {what} to {}", teller.name(first))
            }
            (Pred::Entity(id), _) => {
                format!("no source says that this is {}", with_article(&model.schema.entities[id].name))
            }
            _ => format!("no source gives {what}"),
        }
    }
}

fn is_anchored(atom: &Atom, anchor: &Binding) -> bool {
    atom.args.iter().any(|var| anchor[var.index()].is_some())
}

fn first_match(world: &World, atoms: &[Atom], binding: &Binding) -> Option<Binding> {
    let mut first = None;
    world.find(atoms, binding, None, &mut |found| first.replace(found.clone()).is_none());
    first
}
