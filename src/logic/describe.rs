//! Turns a source's body into guarded facts.

use hashbrown::HashMap;

use crate::base::{Expr, Set, Span, Type, Var};
use crate::model::{Atom, Literal, Model, Pred, Range, Source, SourceId, visit_literals, visit_vars};

use super::alternatives::{Alternative, Inclusions, combine};
use super::{Branch, BranchId, Computation, Conjunction, Description, Fact, Guard, Head, Logic, Origin, Rule, RuleId};

pub(super) fn describe(model: &Model, id: SourceId, inclusions: &Inclusions, logic: &mut Logic) -> Description {
    let source = &model.sources[id];
    let mut shown: Vec<bool> = source
        .variables
        .iter()
        .enumerate()
        .map(|(at, variable)| at < source.columns.len() || variable.constant.is_some())
        .collect();
    visit_literals(&source.body, &mut |literal| {
        if let Literal::Compute(var, ..) | Literal::Split(var, ..) = literal {
            shown[var.index()] = true;
        }
    });
    let mut describer =
        Describer { model, id, source, shown, inclusions, logic, branches: Vec::new(), undecided: false };
    let mut description = describer.part(&source.body, false);
    for column in (0..source.columns.len()).map(Var::new) {
        let declared = source.variables[column].domain.map(Range::Value);
        let subset = declared.and_then(|range| super::schema::typing(&model.schema, range, column));
        description.facts.extend(subset.map(|atom| Fact { guard: Guard::new(), atom }));
    }
    Description { branches: describer.branches, undecided: describer.undecided, shown: describer.shown, ..description }
}

struct Describer<'a> {
    model: &'a Model,
    id: SourceId,
    source: &'a Source,
    shown: Vec<bool>,
    inclusions: &'a Inclusions,
    logic: &'a mut Logic,
    branches: Vec<Branch>,
    undecided: bool,
}

impl Describer<'_> {
    /// What `body` states, with guards that start from it. Its `conditions` are those that it puts on the row.
    fn part(&mut self, body: &[Literal], in_optional: bool) -> Description {
        let mut part = Description::default();
        for literal in body {
            match literal {
                Literal::Atom(atom) => self.state(atom.clone(), in_optional, &mut part),
                Literal::Not(atoms, span) => {
                    let atom = self.deny(atoms, *span);
                    self.state(atom, in_optional, &mut part);
                }
                Literal::Condition(test, span) => {
                    for test in test.conjuncts() {
                        if test.vars().iter().all(|var| self.shown[var.index()]) {
                            part.conditions.push((test.clone(), *span));
                        } else {
                            part.bounds.push((Guard::new(), test.clone()));
                        }
                    }
                }
                Literal::Compute(var, expr, _) => {
                    part.computed.push((Guard::new(), *var, Computation::Expr(expr.clone())))
                }
                Literal::Split(var, text, separator) => {
                    part.computed.push((Guard::new(), *var, Computation::Split(text.clone(), separator.clone())));
                }
                Literal::Optional(inner) => {
                    let (branch, inner) = self.branch(inner, true, true);
                    part.absorb(inner, &[(branch, true)]);
                }
                Literal::Or(alternatives) => self.choice(alternatives, in_optional, &mut part),
                Literal::Call(..) | Literal::StatedBy(..) | Literal::Equal(..) => {}
            }
        }
        part
    }

    fn state(&self, atom: Atom, in_optional: bool, part: &mut Description) {
        if in_optional {
            for &var in atom
                .args
                .iter()
                .filter(|&&var| self.shown[var.index()] && self.source.variables[var].constant.is_none())
            {
                let variable = &self.source.variables[var];
                let ty = variable.domain.and_then(|domain| self.model.schema.domains[domain].ty).unwrap_or(Type::Text);
                part.conditions.push((Expr::Var(var, ty).present(), variable.span));
            }
        }
        part.facts.push(Fact { guard: Guard::new(), atom });
    }

    fn branch(&mut self, body: &[Literal], optional: bool, in_optional: bool) -> (BranchId, Description) {
        let id = BranchId::new(self.branches.len());
        self.branches.push(Branch { test: Expr::TRUE, optional });
        let mut part = self.part(body, in_optional);
        // The test decides whether the branch's own computations count, so it cannot wait for them.
        let mut local: HashMap<Var, Expr> = HashMap::new();
        let inline = |expr: &Expr, local: &HashMap<Var, Expr>| {
            expr.substitute(&mut |var, ty| local.get(&var).cloned().unwrap_or(Expr::Var(var, ty)))
        };
        for (guard, var, computation) in &part.computed {
            if let (true, Computation::Expr(expr)) = (guard.is_empty(), computation) {
                local.insert(*var, inline(expr, &local));
            }
        }
        self.branches[id].test = Expr::all(part.conditions.drain(..).map(|(test, _)| inline(&test, &local)));
        (id, part)
    }

    fn choice(&mut self, bodies: &[Vec<Literal>], in_optional: bool, part: &mut Description) {
        let mut alternatives = Vec::new();
        for body in bodies {
            let (branch, part) = self.branch(body, false, in_optional);
            let local = self.only_in(|visit| visit_vars(body, visit));
            alternatives.push(Alternative { branch, part, local });
        }
        let branches: Vec<BranchId> = alternatives.iter().map(|alternative| alternative.branch).collect();
        let any = Expr::any(branches.iter().map(|&branch| self.branches[branch].test.clone()));
        if any != Expr::TRUE {
            part.conditions.push((any, self.source.span));
        }
        part.choices.push((Guard::new(), branches));
        self.undecided |= combine(alternatives, &self.branches, &self.source.variables, self.inclusions, part);
    }

    /// The hidden variables that the source has only among those that `walk` visits.
    fn only_in(&self, walk: impl FnOnce(&mut dyn FnMut(Var))) -> Vec<Var> {
        let (mut inside, mut everywhere) = (vec![0; self.shown.len()], vec![0; self.shown.len()]);
        walk(&mut |var| inside[var.index()] += 1);
        visit_vars(&self.source.body, &mut |var| everywhere[var.index()] += 1);
        (0..self.shown.len())
            .filter(|&at| !self.shown[at] && inside[at] > 0 && inside[at] == everywhere[at])
            .map(Var::new)
            .collect()
    }

    /// The fact that stands for `not atoms`, along with a rule that it and the atoms never hold together.
    fn deny(&mut self, atoms: &[Atom], span: Span) -> Atom {
        let vars = || atoms.iter().flat_map(|atom| atom.args.iter().copied());
        let any_value = self.only_in(|visit| vars().for_each(visit));
        let given = vars().filter(|var| !any_value.contains(var) && self.source.variables[*var].constant.is_none());
        let fact = Atom::new(Pred::Denied(self.logic.denials.len() as u32), given.collect::<Set<Var>>());
        self.logic.denials.push(RuleId::new(self.logic.rules.len()));
        self.logic.rules.push(Rule {
            origin: Origin::Denial(self.id),
            span,
            variables: self.source.variables.clone(),
            body: Conjunction::of(std::iter::once(&fact).chain(atoms).cloned().collect()),
            head: Head::False,
        });
        fact
    }
}
