//! Asks a block's literals one at a time, starting from the key, to see which is the first to find nothing.

use itertools::Itertools;

use crate::base::{Expr, Map, Op, Var};
use crate::model::Atom;
use crate::plan::build::Mediation;
use crate::plan::build::answer::Shared;
use crate::plan::build::rows::{Rows, exprs};
use crate::plan::{JoinKind, Topic};
use crate::rewrite::{Block, Merge, NodeId, NodeKind, Question};

use super::{Key, with_key, wording};

struct Search<'q> {
    number: usize,
    question: &'q Question,
    found: Rows,
    /// What is not tested yet.
    key: Key,
    conditions: Vec<&'q Expr>,
    unpacking: Vec<&'q Merge>,
}

impl<'a> Mediation<'a, '_> {
    pub(super) fn search(&mut self, question: &'a Question, block: &'a Block, key: &Key) {
        let (mut pending, mut unpacking) = (Vec::new(), Vec::new());
        for id in block.cover.factors() {
            match &block.cover.nodes[id].kind {
                NodeKind::Merge(merge) if merge.is_unpacking() => unpacking.push(merge),
                _ => pending.push(id),
            }
        }
        let (number, conditions) = (self.builder.next_number(), block.conditions.iter().collect());
        let mut search = Search { number, question, found: Rows::unit(), key: key.clone(), conditions, unpacking };
        while !pending.is_empty() {
            let has = |id: &NodeId, test: &dyn Fn(&Var) -> bool| block.cover.nodes[*id].exports.iter().any(test);
            let joined = pending.iter().position(|id| has(id, &|var| search.found.slots.contains_key(var)));
            let next = joined.or_else(|| pending.iter().position(|id| has(id, &|var| search.leads_to_key(*var))));
            self.try_factor(&mut search, block, pending.remove(next.unwrap_or(0)));
        }
        for (id, vars) in &block.lookups {
            let rows = search.found.clone().join(JoinKind::Inner, self.looked_up(*id, vars), Op::Equal);
            let inputs = wording::notation(self.model, question).vars(vars);
            self.attempt(&mut search, format!("{}({inputs})", self.model.correspondences[*id].name), rows);
        }
        for step in &block.steps {
            let rows = self.again(|this| this.step(question, search.found.clone(), step, &mut Vec::new()));
            self.attempt(&mut search, wording::step(self.model, question, step), rows);
        }
    }

    fn try_factor(&mut self, search: &mut Search<'a>, block: &'a Block, id: NodeId) {
        let (question, node) = (search.question, &block.cover.nodes[id]);
        let rows = match &node.kind {
            NodeKind::Merge(merge) => return self.try_merge(search, merge),
            // Without its conditions, which are tried apart.
            NodeKind::Bucket(entries) => {
                let inputs: Vec<Rows> =
                    entries.iter().map(|it| self.again(|this| this.given_by(question, it)).1).collect();
                let common = |var: &Var| inputs.iter().all(|rows| rows.slots.contains_key(var));
                let vars: Vec<Var> = inputs.iter().flat_map(|rows| rows.slots.keys().copied()).filter(common).collect();
                self.union(question, inputs, &vars)
            }
            NodeKind::All(_) | NodeKind::Any(_) => {
                self.again(|this| this.node(question, block, id, &mut Shared::new()))
            }
        };
        let atoms: Vec<Atom> = node.atoms.ones().map(|atom| block.atoms[atom].clone()).collect();
        let rows = search.found.clone().join(JoinKind::Inner, rows, Op::Equal);
        self.attempt(search, wording::atoms(self.model, question, &atoms), rows);
    }

    /// First the object with what is asked for or known of it, then each of its other readings.
    fn try_merge(&mut self, search: &mut Search<'a>, merge: &'a Merge) {
        let question = search.question;
        let gathered = self.again(|this| this.gather(question, merge));
        let slots = Map::from_iter([(merge.object, exprs(&gathered.candidates.id))]);
        let mut objects = self.unpack(merge, Rows { rel: gathered.rel, slots });
        let (mut leading, mut later) = (Vec::new(), Vec::new());
        for (reading, slot) in merge.readings.iter().zip(gathered.cells) {
            let leads = |var: &Var| search.leads_to_key(*var) || search.found.slots.contains_key(var);
            match reading.value.filter(leads) {
                _ if reading.key_part.is_some() => leading.push(reading.atom.clone()),
                Some(var) => {
                    let is_there = if reading.optional { Expr::TRUE } else { slot[0].clone().present() };
                    objects = objects.filter(is_there).bind(var, slot);
                    leading.push(reading.atom.clone());
                }
                None => later.push((reading, slot)),
            }
        }
        let object = format!("{}({})", self.entity_name(merge), wording::name(self.model, question, merge.object));
        let title = if leading.is_empty() { object } else { wording::atoms(self.model, question, &leading) };
        self.attempt(search, title, search.found.clone().join(JoinKind::Inner, objects, Op::Equal));
        // An optional reading cannot fail, but it helps to know the object by.
        later.sort_by_key(|(reading, _)| !reading.optional);
        for (reading, slot) in later {
            let is_there = if reading.optional { Expr::TRUE } else { slot[0].clone().present() };
            let rows = search.found.clone().filter(is_there);
            let rows = reading.value.into_iter().fold(rows, |rows, var| rows.bind(var, slot.clone()));
            let atom = std::slice::from_ref(&reading.atom);
            let (required, optional) = if reading.optional { (&[][..], atom) } else { (atom, &[][..]) };
            let title = wording::notation(self.model, question).atoms_and_optionals(required, optional).join(", ");
            self.attempt(search, title, rows);
        }
    }

    /// Goes on from `rows`, which one more literal has narrowed, with each condition that can now be tested.
    fn attempt(&mut self, search: &mut Search<'a>, mut title: String, mut rows: Rows) {
        let notation = wording::notation(self.model, search.question);
        while let Some(place) = search.unpacking.iter().position(|merge| rows.slots.contains_key(&merge.object)) {
            rows = self.unpack(search.unpacking.swap_remove(place), rows);
        }
        let key: Key = search.key.extract_if(.., |var, _| rows.slots.contains_key(var)).collect();
        if !key.is_empty() {
            let mut values =
                key.iter().map(|(&var, value)| format!("{} = {}", notation.var(var), notation.expr(value)));
            title = format!("{title}, {}", values.join(", "));
        }
        self.record(search, title, with_key(rows, &key));
        let is_ready = |test: &mut &Expr| test.vars().iter().all(|var| search.found.slots.contains_key(var));
        for test in Vec::from_iter(search.conditions.extract_if(.., is_ready)) {
            self.record(search, notation.expr(test), search.found.clone().filter(search.found.evaluate(test)));
        }
    }

    fn record(&mut self, search: &mut Search, title: String, mut rows: Rows) {
        rows.rel = self.builder.plan.keep("found", format!("What is found as far as {title}."), rows.rel);
        let shown = self.show_found(search.question, &rows, |_| true);
        self.builder.exhibit(Topic::Trial(search.number), title, rows.rel.clone(), shown);
        search.found = rows;
    }
}

impl Search<'_> {
    fn leads_to_key(&self, var: Var) -> bool {
        let holds_it = |merge: &&Merge| {
            merge.readings.iter().filter_map(|it| it.value).any(|part| part != var && self.leads_to_key(part))
        };
        self.key.contains_key(&var) || self.unpacking.iter().filter(|merge| merge.object == var).any(holds_it)
    }
}
