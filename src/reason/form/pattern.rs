//! A view's body as a tree of conjunctions, with the targets that it names unfolded.

use std::rc::Rc;

use itertools::Itertools;

use super::clause::{Clause, opaque, value};
use crate::base::{Expr, Set, Type, Var};
use crate::model::{Aggregate, Atom, Literal, Model, Pred, Source, Target, TargetId, Variables, visit_literals};

/// Unfolding stops past this many variables.
const MAX_VARIABLES: usize = 20_000;

pub struct Shape {
    pub variables: Rc<Variables>,
    pub root: Pattern,
    /// The columns that are not aggregates, then the variables that aggregates read.
    pub head: Vec<Var>,
    /// The variables that some atom or computation gives a value.
    pub bindable: Set<Var>,
    pub unfolded: Set<TargetId>,
}

/// The whole body, an optional part or an alternative.
pub struct Pattern {
    /// The root is 0, and the others count up in the order in which the body opens them.
    pub number: usize,
    pub optional: bool,
    /// Written in the view itself, not in a target that it names.
    pub own: bool,
    pub clause: Clause,
    pub computed: Vec<(Var, Expr)>,
    pub children: Vec<Child>,
}

pub enum Child {
    Optional(Pattern),
    Choice(Vec<Pattern>),
}

impl Child {
    pub fn patterns(&self) -> &[Pattern] {
        match self {
            Child::Optional(part) => std::slice::from_ref(part),
            Child::Choice(alternatives) => alternatives,
        }
    }
}

impl Pattern {
    /// Itself and every pattern inside it, by number.
    pub fn all(&self) -> Vec<&Pattern> {
        let (mut all, mut pending) = (Vec::new(), vec![self]);
        while let Some(pattern) = pending.pop() {
            all.push(pattern);
            pending.extend(pattern.children.iter().flat_map(Child::patterns).rev());
        }
        all
    }

    /// What its own atoms and computations give a value.
    pub fn binds(&self) -> impl Iterator<Item = Var> {
        self.clause.atom_vars().chain(self.computed.iter().map(|(var, _)| *var))
    }

    /// The variables of its own literals.
    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.binds().chain(self.clause.tested_vars()).chain(self.computed.iter().flat_map(|(_, expr)| expr.vars()))
    }
}

impl Shape {
    pub fn of_source(model: &Model, source: &Source) -> Shape {
        let mut builder = Builder::new(model, Rc::new(source.variables.clone()), &source.variables);
        let mut root = builder.pattern(&source.body, 0, false);
        root.clause.conditions.extend(source.filter.iter().flat_map(Expr::conjuncts).cloned());
        builder.finish(root, (0..source.columns.len()).map(Var::new).collect())
    }

    /// `None` if it unfolds to more than [`MAX_VARIABLES`].
    pub fn of_target(model: &Model, target: &Target) -> Option<Shape> {
        let mut variables = target.variables.clone();
        append_unfolded(model, &target.body, &mut variables);
        if variables.len() > MAX_VARIABLES.max(target.variables.len()) {
            return None;
        }
        let mut builder = Builder::new(model, Rc::new(variables), &target.variables);
        let root = builder.pattern(&target.body, 0, false);
        Some(builder.finish(root, grouping(target).chain(aggregated(target)).collect()))
    }
}

/// Gives each target atom its own copy of that target's variables, in the order in which [`Builder`] meets them.
fn append_unfolded(model: &Model, body: &[Literal], variables: &mut Variables) {
    visit_literals(body, &mut |literal| {
        if let Literal::Atom(Atom { pred: Pred::Target(id), .. }) = literal
            && variables.len() <= MAX_VARIABLES
        {
            variables.extend_from_slice(&model.targets[*id].variables);
            append_unfolded(model, &model.targets[*id].body, variables);
        }
    });
}

fn grouping(target: &Target) -> impl Iterator<Item = Var> {
    target.columns.iter().positions(Option::is_none).map(Var::new)
}

/// What the aggregates read, with the objects that hold the values that are added up.
fn aggregated(target: &Target) -> Set<Var> {
    let mut read = Set::default();
    for aggregate in target.columns.iter().flatten() {
        match aggregate {
            Aggregate::Count(var) => read.extend([*var]),
            Aggregate::Min(expr) | Aggregate::Max(expr) => read.extend(expr.vars()),
            Aggregate::Sum(expr, per) | Aggregate::Avg(expr, per) => {
                let added = expr.vars();
                read.extend(added.iter().chain(per));
                visit_literals(&target.body, &mut |literal| {
                    if let Literal::Atom(Atom { pred: Pred::Attribute(_), args }) = literal
                        && added.contains(&args[1])
                    {
                        read.insert(args[0]);
                    }
                });
            }
        }
    }
    read
}

struct Builder<'a> {
    model: &'a Model,
    variables: Rc<Variables>,
    /// Where the variables of the next unfolded target start.
    next_offset: usize,
    patterns: usize,
    aggregated: Vec<Var>,
    unfolded: Set<TargetId>,
}

impl<'a> Builder<'a> {
    fn new(model: &'a Model, variables: Rc<Variables>, own: &Variables) -> Self {
        Self { model, variables, next_offset: own.len(), patterns: 0, aggregated: Vec::new(), unfolded: Set::default() }
    }

    fn finish(self, root: Pattern, mut head: Vec<Var>) -> Shape {
        head.extend(self.aggregated);
        let bindable = root.all().into_iter().flat_map(Pattern::binds).collect();
        Shape { variables: self.variables, root, head, bindable, unfolded: self.unfolded }
    }

    fn pattern(&mut self, body: &[Literal], offset: usize, optional: bool) -> Pattern {
        let (number, clause) = (self.patterns, Clause::empty(&self.variables));
        self.patterns += 1;
        let mut pattern =
            Pattern { number, optional, own: offset == 0, clause, computed: Vec::new(), children: Vec::new() };
        self.add(body, offset, &mut pattern);
        pattern
    }

    fn add(&mut self, body: &[Literal], offset: usize, pattern: &mut Pattern) {
        let schema = &self.model.schema;
        let shift = |var: Var| Var::new(var.index() + offset);
        for literal in body {
            match literal {
                Literal::Atom(atom @ Atom { pred: Pred::Target(id), .. }) => {
                    self.unfold(*id, &atom.rename(shift).args, pattern);
                }
                Literal::Atom(atom) => {
                    let clause = Clause::new(schema, &self.variables, &[atom.rename(shift)]);
                    pattern.clause.atoms.extend(clause.atoms);
                    pattern.clause.conditions.extend(clause.conditions);
                }
                Literal::Not(atoms, _) => {
                    let atoms = atoms.iter().map(|atom| atom.rename(shift)).collect_vec();
                    pattern.clause.negations.push(Rc::new(Clause::new(schema, &self.variables, &atoms)));
                }
                Literal::Condition(test, _) => {
                    pattern.clause.conditions.extend(test.conjuncts().iter().map(|test| test.rename(shift)));
                }
                Literal::Compute(var, expr, _) => pattern.computed.push((shift(*var), expr.rename(shift))),
                Literal::Split(var, text, separator) => {
                    let part =
                        opaque("split", vec![text.rename(shift), Expr::text(separator)], &Expr::null(Type::Text));
                    pattern.computed.push((shift(*var), part));
                }
                Literal::Optional(part) => pattern.children.push(Child::Optional(self.pattern(part, offset, true))),
                Literal::Or(alternatives) => {
                    let alternatives = alternatives.iter().map(|body| self.pattern(body, offset, false));
                    pattern.children.push(Child::Choice(alternatives.collect()));
                }
                Literal::Call(..) | Literal::StatedBy(..) | Literal::Equal(..) => {}
            }
        }
    }

    /// An aggregate is an unknown function of its group, and needs whatever it reads to come back too.
    fn unfold(&mut self, id: TargetId, args: &[Var], pattern: &mut Pattern) {
        let (schema, target, offset) = (&self.model.schema, &self.model.targets[id], self.next_offset);
        self.next_offset += target.variables.len();
        self.unfolded.insert(id);
        self.add(&target.body, offset, pattern);
        let shift = |var: Var| Var::new(var.index() + offset);
        self.aggregated.extend(aggregated(target).into_iter().map(shift));

        let variables = &self.variables;
        let group = grouping(target).filter_map(|var| value(schema, variables, shift(var))).collect_vec();
        let representation = |var: Var| variables[var].domain.map(|domain| schema.representation(domain));
        for (position, (aggregate, &arg)) in target.columns.iter().zip(args).enumerate() {
            let column = shift(Var::new(position));
            let (Some(inner), Some(outer)) = (value(schema, variables, column), value(schema, variables, arg)) else {
                continue;
            };
            let cell = match aggregate {
                Some(_) => opaque(&format!("{}.{}", target.name, variables[column].name), group.clone(), &outer),
                None if representation(column) != representation(arg) => opaque("convert", vec![inner], &outer),
                None => inner,
            };
            pattern.computed.push((arg, cell));
        }
    }
}
