//! A row that an optional part pads with nulls is dropped if a fuller row says all that it does.

use crate::base::{Set, Var};
use crate::model::Pred;

use super::{Block, Question, Rewriter, Step};

impl Rewriter<'_> {
    /// If a fuller row is possible, makes the question give the objects that would keep two rows apart.
    pub(super) fn prepare_padding(&self, question: &mut Question) -> Option<Vec<Var>> {
        let is_optional = |step: &Step| matches!(step, Step::Optional(_));
        if !question.all_blocks().flat_map(|block| &block.steps).any(is_optional) {
            return None;
        }
        if let [block] = &question.blocks[..]
            && self.is_determined(block, &mut self.distinguishing(question, block))
        {
            return None;
        }
        let mut objects: Set<Var> = Set::default();
        for place in 0..question.blocks.len() {
            let block = &question.blocks[place];
            let is_filler = |pred, position| matches!(pred, Pred::Attribute(_)) && position == 1;
            let held = block
                .atoms
                .iter()
                .flat_map(|atom| atom.args.iter().enumerate().filter(move |(at, _)| !is_filler(atom.pred, *at)));
            let own: Set<Var> = held
                .map(|(_, &var)| var)
                .chain(block.needed.iter().copied())
                .filter(|&var| question.is_object(var))
                .collect();
            let block = &mut question.blocks[place];
            block.soft.extend(own.iter().filter(|var| !block.needed.contains(var)));
            objects.extend(own);
        }
        Some(objects.into_iter().collect())
    }

    /// The variables in which two rows cannot differ if one is to cover the other.
    fn distinguishing(&self, question: &Question, block: &Block) -> Set<Var> {
        let is_identified = |&var: &Var| {
            let identity = self.catalog.family_of(var, &block.atoms).and_then(|family| self.identities.get(&family));
            identity.is_some_and(super::Identity::is_certain)
        };
        let columns = question.outputs.iter().copied().filter(|var| block.needed.contains(var));
        block.needed.iter().copied().filter(is_identified).chain(columns).collect()
    }

    /// Whether `fixed` decides all that the block's optional parts are given.
    fn is_determined(&self, block: &Block, fixed: &mut Set<Var>) -> bool {
        let is_single = |pred| self.catalog.model.schema.is_single(pred);
        while let Some(atom) = block.atoms.iter().find(|atom| {
            is_single(atom.pred)
                && fixed.contains(&atom.args[0])
                && !fixed.contains(&atom.args[1])
                && !block.soft.contains(&atom.args[1])
        }) {
            fixed.insert(atom.args[1]);
        }
        let mut bound: Set<Var> = block.joined_vars().collect();
        for step in &block.steps {
            let is_given = step.vars().iter().all(|var| !bound.contains(var) || fixed.contains(var));
            match step {
                Step::Compute(var, _) if is_given => _ = fixed.insert(*var),
                Step::Any(blocks) | Step::Optional(blocks) => {
                    let has_optional = matches!(step, Step::Optional(_))
                        || blocks
                            .iter()
                            .flat_map(Block::nested)
                            .any(|it| it.steps.iter().any(|step| matches!(step, Step::Optional(_))));
                    let is_plain = matches!(&blocks[..], [inner] if self.is_determined(inner, fixed));
                    if has_optional && !(is_given && is_plain) {
                        return false;
                    }
                }
                _ => {}
            }
            bound.extend(step.binds());
        }
        true
    }
}
