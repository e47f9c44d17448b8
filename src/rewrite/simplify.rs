//! Finds what each block must know, and drops the atoms that others imply.

use hashbrown::HashMap;

use crate::base::{Expr, Op, Set, Var};
use crate::model::{Atom, Cardinality, Pred, Variables};

use super::{Block, Catalog, Question, Step};

pub(super) fn simplify(catalog: &Catalog, question: &mut Question) {
    let wanted = question.outputs.iter().copied().filter(|var| !question.soft.contains(var)).collect();
    let mut simplifier = Simplifier { catalog, variables: &mut question.variables };
    for block in &mut question.blocks {
        simplifier.block(block, &wanted, &question.soft, &Set::default());
    }
}

struct Simplifier<'a> {
    catalog: &'a Catalog<'a>,
    variables: &'a mut Variables,
}

impl Simplifier<'_> {
    /// `outer` has values before the block is reached; `wanted` and `soft` are used after it.
    fn block(&mut self, block: &mut Block, wanted: &Set<Var>, soft: &[Var], outer: &Set<Var>) {
        self.sort_conditions(block);
        let joined: Set<Var> = block.joined_vars().collect();
        let mut bound: Set<Var> = outer.union(&joined).copied().collect();
        block.steps = ordered(std::mem::take(&mut block.steps), bound.clone());
        self.drop_unused_computations(block, wanted, soft, &bound);

        let (flat, nested): (Vec<&Step>, Vec<&Step>) =
            block.steps.iter().partition(|step| !matches!(step, Step::Any(_) | Step::Optional(_)));
        let in_nested: Set<Var> = nested.into_iter().flat_map(Step::vars).collect();
        let mut used: Set<Var> = flat.into_iter().flat_map(Step::vars).collect();
        used.extend(block.lookups.iter().flat_map(|(_, columns)| columns));
        let is_firm = |var: &Var| wanted.contains(var) || outer.contains(var) || used.contains(var);
        let is_kept = |var: &Var| is_firm(var) || in_nested.contains(var) || soft.contains(var);
        self.minimise(block, &is_kept);
        self.separate_conditions(block, &is_kept);
        self.defer_mandatory(block, &|var| !is_firm(var) && in_nested.contains(var) && !soft.contains(var));

        let own: Set<Var> = block.atom_vars().collect();
        let in_nested: Set<Var> = block.steps.iter().flat_map(Step::vars).collect();
        let is_kept = |var: &Var| is_kept(var) || in_nested.contains(var);
        // An object can always be given a number, but a hidden value cannot be given.
        let is_needed = |var: &Var| is_firm(var) || self.variables[*var].domain.is_none() && in_nested.contains(var);
        (block.needed, block.soft) = own.iter().copied().filter(is_kept).partition(is_needed);

        bound = outer.iter().copied().chain(block.joined_vars()).collect();
        let mut uses: HashMap<Var, usize> = HashMap::new();
        block.steps.iter().flat_map(Step::vars).for_each(|var| *uses.entry(var).or_default() += 1);
        for step in &mut block.steps {
            let mentioned = step.vars();
            mentioned.iter().for_each(|var| *uses.entry(*var).or_default() -= 1);
            let later = mentioned
                .iter()
                .copied()
                .filter(|var| wanted.contains(var) || soft.contains(var) || uses[var] > 0)
                .collect();
            let known = mentioned.iter().copied().filter(|var| bound.contains(var)).collect();
            step.blocks_mut().iter_mut().for_each(|inner| self.block(inner, &later, &[], &known));
            bound.extend(step.binds());
        }
    }

    /// Moves the conditions that views can be tested against out of the steps.
    fn sort_conditions(&self, block: &mut Block) {
        let mut own: Set<Var> = block.atom_vars().collect();
        let mut aliases = Vec::new();
        for step in std::mem::take(&mut block.steps) {
            let Step::Filter(test) = step else {
                block.steps.push(step);
                continue;
            };
            if test.failure() != Expr::FALSE {
                block.steps.push(Step::Filter(test));
                continue;
            }
            for test in test.conjuncts() {
                if !test.vars().iter().all(|var| own.contains(var)) {
                    block.steps.push(Step::Filter(test.clone()));
                } else if let Some((kept, dropped)) = self.same_variable(test) {
                    // One variable lets a source that hides the value answer.
                    let rename = |var| if var == dropped { kept.as_var().unwrap_or(var) } else { var };
                    block.atoms = block.atoms.iter().map(|atom| atom.rename(rename)).collect();
                    block.conditions = block.conditions.iter().map(|test| test.rename(rename)).collect();
                    own.shift_remove(&dropped);
                    aliases.push(Step::Compute(dropped, kept.clone()));
                } else {
                    block.conditions.push(test.clone());
                }
            }
        }
        block.steps.extend(aliases);
    }

    fn same_variable<'e>(&self, test: &'e Expr) -> Option<(&'e Expr, Var)> {
        let Expr::Call(Op::Equal, sides, _) = test else { return None };
        let (one, other) = (sides[0].as_var()?, sides[1].as_var()?);
        let plain = |var: Var| self.variables[var].constant.is_none();
        (one != other && self.variables[one].domain == self.variables[other].domain && plain(one) && plain(other))
            .then_some((&sides[0], other))
    }

    fn drop_unused_computations(&self, block: &mut Block, wanted: &Set<Var>, soft: &[Var], bound: &Set<Var>) {
        let mut uses: HashMap<Var, usize> = HashMap::new();
        block.steps.iter().flat_map(Step::vars).for_each(|var| *uses.entry(var).or_default() += 1);
        let is_unused =
            |var: &Var| uses[var] == 1 && !wanted.contains(var) && !soft.contains(var) && !bound.contains(var);
        block.steps.retain(|step| !matches!(step, Step::Compute(var, _) if is_unused(var)));
    }

    fn minimise(&self, block: &mut Block, is_kept: &dyn Fn(&Var) -> bool) {
        let mut uses: HashMap<Var, usize> = HashMap::new();
        let in_conditions = block.conditions.iter().flat_map(Expr::vars);
        block.atom_vars().chain(in_conditions).for_each(|var| *uses.entry(var).or_default() += 1);
        let mut next = block.atoms.len();
        while next > 0 {
            next -= 1;
            let atom = &block.atoms[next];
            let is_free = |var: &Var| uses[var] == 1 && !is_kept(var);
            let says_it = |other: &Atom| {
                other.pred == atom.pred
                    && atom.args.iter().zip(&other.args).all(|(own, theirs)| own == theirs || is_free(own))
            };
            let mut others = block.atoms.iter().enumerate().filter(|(place, _)| *place != next).map(|(_, other)| other);
            let replacement =
                if others.any(|other| says_it(other) || self.catalog.implied(other).any(|it| says_it(&it))) {
                    None
                } else if let Some(membership) = self.owner_if_mandatory(atom).filter(|_| is_free(&atom.args[1])) {
                    Some(membership)
                } else {
                    continue;
                };
            atom.args.iter().for_each(|var| *uses.entry(*var).or_default() -= 1);
            replacement.iter().flat_map(|atom| &atom.args).for_each(|var| *uses.entry(*var).or_default() += 1);
            block.atoms.splice(next..=next, replacement);
            next = block.atoms.len();
        }
    }

    /// An object has one value of the attribute, so different rows may vouch for different conditions on it.
    fn separate_conditions(&mut self, block: &mut Block, is_kept: &dyn Fn(&Var) -> bool) {
        for atom in block
            .atoms
            .clone()
            .iter()
            .filter(|atom| self.catalog.bounded.iter().any(|bound| bound.atom.pred == atom.pred))
        {
            let value = atom.args[1];
            if is_kept(&value) || block.atom_vars().filter(|&var| var == value).count() > 1 {
                continue;
            }
            let own = block.conditions.iter_mut().filter(|test| test.vars().iter().all(|&var| var == value));
            for test in own.skip(1) {
                let copy = Var::new(self.variables.len());
                self.variables.push(self.variables[value].clone());
                *test = test.rename(|_| copy);
                block.atoms.push(Atom::new(atom.pred, [atom.args[0], copy]));
            }
        }
    }

    /// Every member has a mandatory attribute, so one that only optional parts use is itself optional.
    fn defer_mandatory(&self, block: &mut Block, only_nested: &dyn Fn(&Var) -> bool) {
        let mut deferred = Vec::new();
        for place in 0..block.atoms.len() {
            let atom = &block.atoms[place];
            let in_conditions = block.conditions.iter().flat_map(Expr::vars);
            if let Some(membership) = self.owner_if_mandatory(atom).filter(|_| only_nested(&atom.args[1]))
                && block.atom_vars().chain(in_conditions).filter(|&var| var == atom.args[1]).count() == 1
            {
                let atom = std::mem::replace(&mut block.atoms[place], membership);
                let mut users: Vec<&mut Step> =
                    block.steps.iter_mut().filter(|step| step.vars().contains(&atom.args[1])).collect();
                // Inside its only user, a row that hides the value can still give it.
                if let [only] = &mut users[..] {
                    let uses = only.blocks_mut().iter_mut().filter(|inner| inner.vars().contains(&atom.args[1]));
                    uses.for_each(|inner| inner.atoms.push(atom.clone()));
                } else {
                    deferred.push(Step::Optional(vec![Block { atoms: vec![atom], ..Block::default() }]));
                }
            }
        }
        block.steps.splice(0..0, deferred);
    }

    fn owner_if_mandatory(&self, atom: &Atom) -> Option<Atom> {
        let Pred::Attribute(id) = atom.pred else { return None };
        let attribute = &self.catalog.model.schema.attributes[id];
        (attribute.cardinality == Cardinality::One).then(|| Atom::new(Pred::Entity(attribute.entity), [atom.args[0]]))
    }
}

/// The steps with each after those that give its inputs. Filters go as early as they can, and optional parts as late.
fn ordered(mut steps: Vec<Step>, mut bound: Set<Var>) -> Vec<Step> {
    steps.sort_by_key(|step| match step {
        Step::Filter(test) if test.failure() == Expr::FALSE => 0,
        Step::Any(_) => 1,
        Step::Filter(_) => 2,
        Step::Compute(..) | Step::Convert(..) | Step::Split(..) => 3,
        Step::Optional(_) => 4,
        Step::Unless(_) => 5,
    });
    let inputs = |step: &Step| match step.expr() {
        Some(expr) => expr.vars(),
        None => {
            let own: Set<Var> = step.blocks().iter().flat_map(Block::binds).collect();
            step.vars().into_iter().filter(|var| !own.contains(var)).collect()
        }
    };
    let mut pending: Vec<(Vec<Var>, Step)> = steps.into_iter().map(|step| (inputs(&step), step)).collect();
    let mut sorted = Vec::new();
    while !pending.is_empty() {
        let ready = pending.iter().position(|(inputs, _)| inputs.iter().all(|var| bound.contains(var)));
        let (_, step) = pending.remove(ready.unwrap_or(0));
        bound.extend(step.binds());
        sorted.push(step);
    }
    sorted
}
