//! What a load can know of a world: the facts that its sources' rows state, and all that follows from them.

use std::collections::VecDeque;

use itertools::Itertools;

use super::form::{Clause, Effect, Table};
use super::rows::{Row, Scan};
use super::world::{Binding, Claim, Leads, Node, Trigger, Truth, World, unbound};
use crate::base::{Expr, Op, Set, Var};
use crate::logic::{Guard, Origin};
use crate::model::{Atom, CorrespondenceId, EntityKind, Literal, Pred, SourceId};

pub struct Image<'w, 'a> {
    world: &'w World<'a>,
    pub known: World<'a>,
    lost: &'w Set<(SourceId, Var)>,
    fills_optional: bool,
    /// The objects of the world that some row states, other than as a reference.
    stated: Set<Node>,
    /// The sources with rows that refer to an object which no row has stated yet.
    waiting: Vec<SourceId>,
    /// The conversions and matches that were taken to work.
    pub trusted: Set<CorrespondenceId>,
}

impl<'w, 'a> Image<'w, 'a> {
    pub fn new(world: &'w World<'a>, lost: &'w Set<(SourceId, Var)>, fills_optional: bool) -> Self {
        let known = world.blank_image();
        Image {
            world,
            known,
            lost,
            fills_optional,
            stated: Set::default(),
            waiting: Vec::new(),
            trusted: Set::default(),
        }
    }

    /// A quick test that `source` may have a row.
    pub fn may_have_rows(&self, source: SourceId) -> bool {
        let model = self.world.inquiry.reasoner.model;
        model.sources[source].body.iter().all(|literal| match literal {
            Literal::Atom(Atom { pred: Pred::Entity(id), .. })
                if model.schema.entities[*id].kind == EntityKind::Identified =>
            {
                true
            }
            Literal::Atom(atom) => self.world.has(atom.pred),
            _ => true,
        })
    }

    /// Adds the rows of `sources`, in which those with a `known` adornment come last.
    pub fn load(&mut self, sources: &[SourceId], leads: &mut Leads) {
        let (world, reasoner) = (self.world, self.world.inquiry.reasoner);
        let mut pending: VecDeque<SourceId> = sources.iter().copied().collect();
        while let Some(id) = pending.pop_front() {
            let (table, shown) = (reasoner.table(id), &reasoner.logic.description(id).shown);
            let references = &reasoner.model.sources[id].references;
            let mut rows = Scan { world, table, fills_optional: self.fills_optional, leads }.rows();
            let (all, known) = (rows.len(), self.stated.len());
            rows.retain(|row| {
                references.iter().filter_map(|var| row.binding[var.index()]).all(|at| self.stated.contains(&at))
            });
            let cells = |row: &&Row| -> (Binding, Vec<usize>) {
                let cells = row.binding.iter().zip(shown).filter(|(_, shown)| **shown);
                (cells.map(|(node, _)| *node).collect(), row.patterns.clone())
            };
            for row in rows.iter().unique_by(cells) {
                self.state(id, table, row, leads);
                self.known.propagate();
            }
            self.stated.extend(rows.iter().flat_map(|row| row.binding.iter().flatten()));
            if self.stated.len() > known {
                pending.extend(self.waiting.drain(..));
            }
            self.waiting.extend((rows.len() < all).then_some(id));
        }
        self.known.invented = 0;
        loop {
            while let Some(trigger) = self.known.deferred.pop() {
                self.run(trigger);
                self.known.propagate();
            }
            self.known.saturate();
            if self.known.deferred.is_empty() {
                return self.known.add_leads(leads);
            }
        }
    }

    fn state(&mut self, id: SourceId, table: &Table, row: &Row, leads: &mut Leads) {
        let description = self.world.inquiry.reasoner.logic.description(id);
        let variables = &table.shape.variables;
        let (cells, arranged) = self.cells(table, row);
        let mut holds = vec![Some(false); table.tests.len()];
        for (branch, test) in table.tests.iter().enumerate().filter(|(at, _)| !description.branches[*at].optional) {
            let test = self.known.instantiate(test, variables, &cells);
            holds[branch] = self.known.decide(&test, &arranged);
            if holds[branch].is_none() {
                leads.accepts(&self.known, Truth::Open(test));
            }
        }
        row.patterns.iter().filter_map(|number| number.checked_sub(1)).for_each(|branch| holds[branch] = Some(true));
        let applies = |guard: &Guard| guard.iter().all(|&(branch, wanted)| holds[branch.index()] == Some(wanted));

        let (depth, mut binding) = (self.world.depth(&row.binding), unbound(variables));
        let mut bind = |known: &mut World, var: Var| {
            let place = &mut binding[var.index()];
            if place.is_none() {
                let cell = cells[var.index()];
                *place = match &variables[var].constant {
                    _ if !description.shown[var.index()] || cell.is_some() && self.lost.contains(&(id, var)) => {
                        Some(known.fresh(depth, row.binding[var.index()]))
                    }
                    Some(constant) if cell.is_none() => {
                        Some(known.constant(known.representation(variables, var), constant))
                    }
                    _ => cell,
                };
            }
            *place
        };
        for fact in description.facts.iter().filter(|fact| applies(&fact.guard)) {
            let args: Option<Vec<Node>> = fact.atom.args.iter().map(|&var| bind(&mut self.known, var)).collect();
            args.into_iter().for_each(|args| self.known.add(fact.atom.pred, args));
        }
        let bounds = table.bounds.iter().zip(&description.bounds).filter(|(_, (guard, _))| applies(guard));
        let bounds =
            bounds.filter(|(bound, _)| bound.vars().into_iter().all(|var| bind(&mut self.known, var).is_some()));
        for (bound, _) in bounds.collect_vec() {
            self.known.require(&self.known.instantiate(bound, variables, &binding));
        }
    }

    /// The row with a value in each free column that needs one, and what those values meet.
    fn cells(&mut self, table: &Table, row: &Row) -> (Binding, Vec<Expr>) {
        let mut cells = row.binding.clone();
        let arranged = || row.patterns.iter().flat_map(|&number| &table.parts[number].arranged);
        for condition in arranged() {
            if let Expr::Call(Op::Equal, sides, _) = condition
                && let [Expr::Var(one, _), Expr::Var(other, _)] = sides[..]
            {
                let copied = cells[one.index()].or(cells[other.index()]);
                [one, other].iter().filter(|var| table.free.contains(var)).for_each(|var| cells[var.index()] = copied);
            }
        }
        for var in arranged().flat_map(Expr::vars).filter(|var| table.free.contains(var)) {
            cells[var.index()].get_or_insert_with(|| self.known.fresh_cell());
        }
        let mut met = arranged().map(|test| self.known.instantiate(test, &table.shape.variables, &cells)).collect_vec();
        if table.tests.is_empty() || !self.known.allows(&met) {
            met.clear();
        }
        (cells, met)
    }

    /// Applies a conversion or a match, whose program is taken to give what the world holds.
    fn run(&mut self, Trigger { rule, mut binding }: Trigger) {
        let law = self.world.inquiry.reasoner.law(rule);
        let (Origin::Conversion(id) | Origin::Match(id)) = law.origin else { return };
        let is_known = |var: &Var| binding[var.index()].is_some_and(|node| self.known.is_known(node));
        if !law.inputs.iter().flatten().all(is_known) {
            return;
        }
        let origins: Binding = binding.iter().map(|node| self.known.origin((*node)?)).collect();
        match &law.effect {
            Effect::Equate(one, other) => {
                if let (Some(first), Some(second)) = (binding[one.index()], binding[other.index()])
                    && self.world.are_same(origins[one.index()], origins[other.index()])
                    && !self.known.are_same(Some(first), Some(second))
                {
                    self.known.merge(first, second);
                    self.trusted.insert(id);
                }
            }
            Effect::Add(head) | Effect::Invent(head) => {
                let has_origins =
                    head.atom_vars().all(|var| binding[var.index()].is_some() == origins[var.index()].is_some());
                if has_origins {
                    self.bind_results(head, &origins, &mut binding);
                }
                if self.known.meets(head, &binding) != Truth::Yes {
                    let depth = self.known.depth(&binding);
                    self.known.establish(head, &mut binding, depth);
                    self.trusted.insert(id);
                }
            }
            Effect::OneOf(_) | Effect::Deny => {}
        }
    }

    /// A function gives one value, which is the world's only where the world has just one.
    fn bind_results(&self, head: &Clause, origins: &Binding, binding: &mut Binding) {
        let schema = self.world.inquiry.schema();
        self.world.find(&head.atoms, origins, None, &mut |found| {
            for atom in &head.atoms {
                if let Pred::Attribute(id) = atom.pred
                    && schema.attributes[id].is_single()
                    && head.variables[atom.args[1]].domain.is_some()
                {
                    let result = atom.args[1].index();
                    binding[result] = binding[result].or(found[result]);
                }
            }
            true
        });
    }

    /// Whether a load can be sure that `claim` is false: it contradicts what is known, or one of the `complete` sources
    /// would hold a row that it does not.
    pub fn rules_out(&self, claim: &Claim, complete: &[SourceId], leads: &mut Leads) -> bool {
        // A target stands for exactly its rows, so a row of known values is plainly there or not.
        if claim.clause.atoms.iter().all(|atom| matches!(atom.pred, Pred::Target(_))) {
            return claim.binding.iter().flatten().all(|&node| self.known.is_known(node));
        }
        let supposed = self.known.supposing(claim);
        if supposed.impossible {
            return true;
        }
        let reasoner = self.world.inquiry.reasoner;
        let mut listings = complete.iter().flat_map(|&id| reasoner.table(id).listings.iter().map(move |at| (id, at)));
        listings.any(|(id, listing)| {
            let clause = &listing.clause;
            let columns = listing.cells.iter().flat_map(|cell| cell.vars()).collect_vec();
            if !clause.negations.is_empty() || columns.iter().any(|&var| self.lost.contains(&(id, var))) {
                return false;
            }
            supposed.find(&clause.atoms, &unbound(&clause.variables), None, &mut |found| {
                // A column whose value is not known may be anything: then no row at all may have the known ones.
                let mut row = unbound(&clause.variables);
                for var in &columns {
                    let known = found[var.index()].filter(|&node| supposed.is_known(node));
                    row[var.index()] = known.and_then(|node| supposed.origin(node));
                }
                leads.accepts(&supposed, supposed.test(clause, found))
                    && self.world.rules_out(Claim { clause: clause.clone(), binding: row }, leads)
            })
        })
    }
}
