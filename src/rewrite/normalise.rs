//! Turns a body into blocks: alternatives spelled out, calls inlined, steps in an order that works.

use hashbrown::HashMap;

use crate::base::{Expr, Set, Span, Type, Var};
use crate::logic::{Conjunction, Origin, Rule};
use crate::model::{
    Atom, Body, CorrespondenceId, CorrespondenceKind, Literal, Pred, Program, Range, Variable, Variables,
    visit_literals, visit_vars,
};

use super::{Block, Catalog, Question, Scope, Step};

/// Up to this many, nested alternatives are multiplied out, which lets a source that hides a shared value answer.
/// Beyond, a group stays nested.
const MAX_BLOCKS: usize = 32;

pub(super) struct Normaliser<'a> {
    pub catalog: &'a Catalog<'a>,
    pub variables: Variables,
    /// The correspondence whose body this is. A call of it runs only its program.
    own: Option<CorrespondenceId>,
    /// The variables that something other than a `not` mentions.
    pub bound: Set<Var>,
}

impl<'a> Normaliser<'a> {
    pub fn new(catalog: &'a Catalog<'a>, variables: &Variables, own: Option<CorrespondenceId>) -> Self {
        Self { catalog, variables: variables.clone(), own, bound: Set::default() }
    }

    /// The question that a rule's body asks.
    pub fn rule(
        catalog: &'a Catalog<'a>,
        rule: &Rule,
        body: &Conjunction,
        outputs: Vec<Var>,
        soft: Vec<Var>,
    ) -> Question {
        let own = if let Origin::Conversion(id) | Origin::Match(id) | Origin::Reconciliation(id) = rule.origin {
            Some(id)
        } else {
            None
        };
        Self::new(catalog, &rule.variables, own).question(&literals(body), rule.span, outputs, soft)
    }

    pub fn question(mut self, body: &[Literal], span: Span, outputs: Vec<Var>, soft: Vec<Var>) -> Question {
        visit_literals(body, &mut |literal| {
            if !matches!(literal, Literal::Not(..) | Literal::Optional(_) | Literal::Or(_)) {
                visit_vars(std::slice::from_ref(literal), &mut |var| _ = self.bound.insert(var));
            }
        });
        let alternatives =
            if let [Literal::Or(alternatives)] = body { alternatives.clone() } else { vec![body.to_vec()] };
        let mut blocks = Vec::new();
        for (alternative, body) in alternatives.iter().enumerate() {
            blocks.extend(self.blocks(body, &[]).into_iter().map(|block| Block { alternative, ..block }));
        }
        self.ask(blocks, span, outputs, soft)
    }

    pub fn ask(self, mut blocks: Vec<Block>, span: Span, outputs: Vec<Var>, soft: Vec<Var>) -> Question {
        // An output that is a constant has no atom to come from.
        for (&var, block) in itertools::iproduct!(&outputs, 0..blocks.len()) {
            if let Some(constant) = self.constant(var).filter(|_| !blocks[block].binds().contains(&var)) {
                blocks[block].steps.push(Step::Compute(var, constant));
            }
        }
        let mut question = Question {
            span,
            variables: self.variables,
            outputs,
            soft,
            blocks,
            scope: Scope::default(),
            unmerged: None,
        };
        super::simplify::simplify(self.catalog, &mut question);
        question
    }

    /// `around` are the atoms that hold wherever `body` is asked.
    pub fn blocks(&mut self, body: &[Literal], around: &[Atom]) -> Vec<Block> {
        let mut blocks = vec![Block::default()];
        self.extend(&mut blocks, body, around);
        blocks.iter_mut().for_each(|block| self.finish(block));
        blocks
    }

    fn extend(&mut self, blocks: &mut Vec<Block>, body: &[Literal], around: &[Atom]) {
        let own = body.iter().filter_map(|literal| if let Literal::Atom(atom) = literal { Some(atom) } else { None });
        let around: Vec<Atom> = around.iter().chain(own).cloned().collect();
        for literal in body {
            let step = match literal {
                Literal::Atom(atom) | Literal::StatedBy(atom, _) => {
                    for block in blocks.iter_mut() {
                        block.atoms.push(atom.clone());
                        if let Literal::StatedBy(_, table) = literal {
                            block.stated_by.push((atom.clone(), *table));
                        }
                    }
                    continue;
                }
                Literal::Or(alternatives) => match literal.as_condition() {
                    Some(test) => Step::Filter(test),
                    None => {
                        let options = alternatives.iter().flat_map(|body| self.unfinished(body, &around)).collect();
                        self.choose(blocks, options);
                        continue;
                    }
                },
                Literal::Not(atoms, _) => {
                    let options = self.refutations(atoms, &around);
                    self.choose(blocks, options);
                    continue;
                }
                Literal::Call(id, tuples) => {
                    self.call(blocks, *id, tuples, &around);
                    continue;
                }
                Literal::Optional(inner) => Step::Optional(self.blocks(inner, &around)),
                Literal::Condition(test, _) => Step::Filter(test.clone()),
                Literal::Compute(var, expr, _) => Step::Compute(*var, expr.clone()),
                Literal::Split(var, text, separator) => Step::Split(*var, text.clone(), separator.clone()),
                Literal::Equal(one, other) => Step::Filter(self.value(*one).equals(self.value(*other))),
            };
            blocks.iter_mut().for_each(|block| block.steps.push(step.clone()));
        }
    }

    pub fn unfinished(&mut self, body: &[Literal], around: &[Atom]) -> Vec<Block> {
        let mut blocks = vec![Block::default()];
        self.extend(&mut blocks, body, around);
        blocks
    }

    /// Adds to each block that one of `options` holds.
    fn choose(&mut self, blocks: &mut Vec<Block>, mut options: Vec<Block>) {
        if blocks.len() * options.len() > MAX_BLOCKS && options.len() > 1 {
            options.iter_mut().for_each(|option| self.finish(option));
            blocks.iter_mut().for_each(|block| block.steps.push(Step::Any(options.clone())));
            return;
        }
        let both = |(block, option): (&Block, &Block)| Block {
            atoms: [&block.atoms[..], &option.atoms].concat(),
            stated_by: block.stated_by.clone(),
            lookups: [&block.lookups[..], &option.lookups].concat(),
            steps: [&block.steps[..], &option.steps].concat(),
            calls: [&block.calls[..], &option.calls].concat(),
            ..Block::default()
        };
        *blocks = itertools::iproduct!(blocks.iter(), &options).map(both).collect();
    }

    fn call(&mut self, blocks: &mut Vec<Block>, id: CorrespondenceId, tuples: &[Vec<Var>], around: &[Atom]) {
        let callee = &self.catalog.model.correspondences[id];
        let mut names: Vec<Var> = (0..callee.variables.len()).map(Var::new).collect();
        if self.own != Some(id) {
            names = callee.variables.iter().map(|variable| self.fresh(variable.clone())).collect();
            for (formal, &actual) in callee.tuples.iter().flatten().zip(tuples.iter().flatten()) {
                names[formal.index()] = actual;
            }
            let mut body: Body = callee.body.iter().map(|literal| literal.rename(&|var| names[var.index()])).collect();
            if let CorrespondenceKind::Convert { anchor: Some(anchor), .. } = &callee.kind {
                body.push(Literal::Atom(anchor.rename(|var| names[var.index()])));
            }
            self.extend(blocks, &body, around);
        }
        for block in blocks {
            block.calls.push(id);
            match &callee.program {
                Program::None => {}
                Program::Lookup(_) => block.lookups.push((id, tuples.concat())),
                Program::Expressions(program) => {
                    let program = program.iter().map(|expr| expr.rename(|var| names[var.index()]));
                    if callee.is_match() {
                        block.steps.extend(program.map(Step::Filter));
                        continue;
                    }
                    for (&output, expr) in tuples.last().into_iter().flatten().zip(program) {
                        let value = self.value(output);
                        block
                            .steps
                            .extend([Step::Convert(output, expr.cast(value.ty())), Step::Filter(value.present())]);
                    }
                }
            }
        }
    }

    /// Spells out what constants, domains and matches on values ask of the block's variables.
    fn finish(&mut self, block: &mut Block) {
        let model = self.catalog.model;
        let mut places: HashMap<Var, Vec<Option<Range>>> = HashMap::new();
        let mut matched = Vec::new();
        for atom in &mut block.atoms {
            for (position, var) in atom.args.iter_mut().enumerate() {
                let domain = self.variables[*var].domain;
                if let Some(id) = domain
                    .and_then(|domain| model.value_match(domain))
                    .filter(|&id| places.contains_key(var) && self.own != Some(id))
                {
                    let copy = self.fresh(self.variables[*var].clone());
                    matched.push(Literal::Call(id, vec![vec![*var], vec![copy]]));
                    *var = copy;
                }
                places.entry(*var).or_default().push(model.schema.range(atom.pred, position));
            }
        }
        if let [with_matches] = &self.unfinished(&matched, &[])[..] {
            block.atoms.extend_from_slice(&with_matches.atoms);
            block.lookups.extend_from_slice(&with_matches.lookups);
            block.steps.extend_from_slice(&with_matches.steps);
            block.calls.extend_from_slice(&with_matches.calls);
        }
        let computed = block.steps.iter().filter(|step| step.expr().is_some()).flat_map(Step::binds);
        for var in block.atom_vars().chain(computed).collect::<Set<Var>>() {
            let Some(domain) = self.variables[var].domain else { continue };
            if let Some(constant) = self.constant(var) {
                block.steps.push(Step::Filter(self.value(var).equals(constant)));
                continue;
            }
            let guaranteed = |range: &Option<Range>| matches!(range, Some(Range::Value(own)) if model.schema.domains[*own].ancestors.contains(&domain));
            if !places.get(&var).is_some_and(|ranges| ranges.iter().any(guaranteed)) {
                let test = model.schema.domain_condition(domain, &self.value(var));
                // A null, as from `v = null`, is no value outside the domain.
                let or_null = |test| {
                    if places.contains_key(&var) { test } else { Expr::any([self.value(var).null_test(), test]) }
                };
                block.steps.extend(test.map(or_null).map(Step::Filter));
                let subset = model.schema.domains[domain]
                    .declared_subset
                    .filter(|_| places.get(&var).is_some_and(|ranges| ranges.iter().any(Option::is_some)));
                block.atoms.extend(subset.map(|subset| Atom::new(Pred::InDomain(subset), [var])));
            }
        }
    }

    pub fn fresh(&mut self, variable: Variable) -> Var {
        self.variables.push(variable);
        Var::new(self.variables.len() - 1)
    }

    pub fn value(&self, var: Var) -> Expr {
        Expr::Var(var, self.catalog.model.schema.type_of(&self.variables[var]).unwrap_or(Type::Text))
    }

    pub fn constant(&self, var: Var) -> Option<Expr> {
        Some(Expr::Const(self.variables[var].constant.clone()?, self.value(var).ty()))
    }
}

pub(super) fn literals(conjunction: &Conjunction) -> Body {
    let atoms =
        conjunction.atoms.iter().map(|atom| match conjunction.stated_by.iter().find(|(stated, _)| stated == atom) {
            Some((_, table)) => Literal::StatedBy(atom.clone(), *table),
            None => Literal::Atom(atom.clone()),
        });
    let computed = conjunction.computed.iter().map(|(var, expr)| Literal::Compute(*var, expr.clone(), Span::default()));
    let conditions = conjunction.conditions.iter().map(|test| Literal::Condition(test.clone(), Span::default()));
    let calls = conjunction.calls.iter().map(|(id, tuples)| Literal::Call(*id, tuples.clone()));
    atoms.chain(computed).chain(conditions).chain(calls).collect()
}
