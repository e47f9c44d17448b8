//! The parts of a block that read views, apart from the block's conditions.

use fixedbitset::FixedBitSet;

use crate::base::{Expr, Var};
use crate::model::{Notation, Pred};
use crate::plan::build::Mediation;
use crate::plan::build::rows::{Rows, Slot, exprs};
use crate::plan::build::supply::Giver;
use crate::plan::{JoinKind, Rel, StageId};
use crate::rewrite::{Block, Entry, Merge, Node, NodeKind, Question};

/// One side of a join. If its atoms can be covered in several ways, it has the leaves of all of them.
pub(super) struct Factor {
    /// Its atoms, as the user would write them.
    pub atoms: String,
    pub leaves: Vec<Leaf>,
}

/// An entry or a merge.
pub(super) struct Leaf {
    pub rows: Rows,
    /// Over `rows`, what its givers speak of.
    pub subject: Slot,
    /// Each with those of its rows that do nothing.
    pub givers: Vec<(Giver, Rel)>,
    /// Why subjects are lost, each with a stage of them.
    pub losses: Vec<(String, StageId)>,
    /// Those of the stages that hold subjects of `rows`, each after the atoms that they find no partner in.
    pub strays: Vec<(String, StageId)>,
}

impl Leaf {
    pub fn has(&self, var: &Var) -> bool {
        self.rows.slots.contains_key(var)
    }
}

impl<'a> Mediation<'a, '_> {
    pub(super) fn factors(&mut self, question: &'a Question, block: &'a Block) -> Vec<Factor> {
        let nodes = &block.cover.nodes;
        let (mut factors, mut unpacking) = (Vec::new(), Vec::new());
        for root in block.cover.factors().into_iter().map(|id| &nodes[id]) {
            match &root.kind {
                NodeKind::Merge(merge) if merge.is_unpacking() => unpacking.push(merge),
                _ => factors.push(self.factor(question, block, &root.atoms)),
            }
        }
        for leaf in factors.iter_mut().flat_map(|factor| &mut factor.leaves) {
            while let Some(merge) = unpacking.iter().find(|merge| leaf.has(&merge.object) && gives_more(merge, leaf)) {
                leaf.rows = self.unpack(merge, leaf.rows.clone());
            }
        }
        factors
    }

    fn factor(&mut self, question: &'a Question, block: &'a Block, atoms: &FixedBitSet) -> Factor {
        let mut leaves = Vec::new();
        for Node { kind, .. } in block.cover.nodes.iter().filter(|node| node.atoms.is_subset(atoms)) {
            match kind {
                NodeKind::Bucket(entries) => leaves.extend(entries.iter().map(|it| self.entry_leaf(question, it))),
                NodeKind::Merge(merge) if !merge.is_unpacking() => leaves.push(self.merge_leaf(question, merge)),
                _ => {}
            }
        }
        let atoms: Vec<_> = atoms.ones().map(|atom| block.atoms[atom].clone()).collect();
        Factor { atoms: Notation::new(self.model, &question.variables).atoms(&atoms).join(", "), leaves }
    }

    fn entry_leaf(&mut self, question: &'a Question, entry: &Entry) -> Leaf {
        let (giver, rows) = self.again(|this| this.given_by(question, entry));
        Leaf {
            rows,
            subject: giver.subject.clone(),
            givers: vec![with_idle_rows(giver)],
            losses: Vec::new(),
            strays: Vec::new(),
        }
    }

    fn merge_leaf(&mut self, question: &'a Question, merge: &'a Merge) -> Leaf {
        let gathered = self.again(|this| this.gather(question, merge));
        let (rows, subject) = (self.complete_objects(merge, &gathered), exprs(&gathered.candidates.id));
        let entity = self.entity_name(merge);
        let mut losses = Vec::new();
        let readings = merge.readings.iter().zip(&gathered.cells);
        for (reading, cells) in readings.filter(|(reading, _)| !reading.optional && reading.key_part.is_none()) {
            let reason = match reading.atom.pred {
                Pred::Attribute(id) => format!("its {entity} has no `{}`", self.model.schema.attributes[id].name),
                pred => format!(
                    "nothing says that it is of `{}`",
                    Notation::new(self.model, &question.variables).pred(pred)
                ),
            };
            losses.push((reason, self.lost(gathered.rel.clone().filter(cells[0].clone().null_test()), &subject)));
        }
        let mut givers: Vec<_> = gathered.candidates.givers.into_iter().map(with_idle_rows).collect();
        // A row with no value to give may still be what joins two others.
        let merges = self.components.get(&(merge.family, question.scope.before)).copied();
        for ((giver, idle), merges) in givers.iter_mut().zip(merges.into_iter().cycle()) {
            let (merges, cells) = self.builder.plan.scan(merges);
            *idle = idle.clone().join(JoinKind::Anti, merges, giver.subject[0].clone().equals(cells[1].clone()));
        }
        Leaf { rows, subject, givers, losses, strays: Vec::new() }
    }

    pub(super) fn lost(&mut self, rel: Rel, subject: &[Expr]) -> StageId {
        let plan = &mut self.builder.plan;
        let (rel, _) = plan.select(rel, subject.iter().map(|cell| ("subject".into(), cell.clone())));
        plan.define("lost", "What reaches no answer.".into(), rel)
    }
}

fn with_idle_rows(giver: Giver) -> (Giver, Rel) {
    let idle = giver.rel.clone().filter(giver.gives.clone().untrue());
    (giver, idle)
}

fn gives_more(merge: &Merge, leaf: &Leaf) -> bool {
    merge.readings.iter().filter_map(|reading| reading.key_part.and(reading.value)).any(|var| !leaf.has(&var))
}
