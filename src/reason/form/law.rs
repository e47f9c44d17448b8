//! A rule as the chase applies it.

use std::rc::Rc;

use itertools::Itertools;

use super::clause::{Clause, Definitions};
use crate::base::{Expr, Set, Var};
use crate::logic::{Conjunction, Head, Origin, Rule};
use crate::model::{CorrespondenceKind, Model, Program};

pub struct Law {
    pub origin: Origin,
    pub body: Clause,
    pub effect: Effect,
    /// The values that its program needs, if it comes from a correspondence that has to be run.
    pub inputs: Option<Vec<Var>>,
}

pub enum Effect {
    Add(Rc<Clause>),
    /// Adds a clause that has variables of its own.
    Invent(Rc<Clause>),
    OneOf(Vec<Rc<Clause>>),
    Equate(Var, Var),
    Deny,
}

impl Law {
    pub fn new(model: &Model, rule: &Rule) -> Law {
        let variables = Rc::new(rule.variables.clone());
        // An identification in a rule is one that a source or a conversion has stated, so it stays.
        let clause = |atoms: &[_]| {
            let narrowed = Clause::new(&model.schema, &variables, atoms);
            let more = narrowed.atoms.iter().filter(|atom| !atoms.contains(atom));
            Clause { atoms: atoms.iter().chain(more).cloned().collect(), ..narrowed }
        };
        let mut body = clause(&rule.body.atoms);
        let given: Set<Var> = body.atom_vars().collect();
        let conditions = body.conditions.iter().chain(&rule.body.conditions);
        body.conditions = Definitions::new(&variables, &given, &rule.body.computed).conditions(conditions);

        let inputs = inputs(model, rule, &given);
        if inputs.is_some() {
            // A program's results are unknown, and a match is assumed to accept the values that it compares.
            let compares = |vars: &[Var]| matches!(rule.origin, Origin::Match(_)) && !vars.iter().all_equal();
            body.conditions.retain(|test| test.vars().iter().all(|var| given.contains(var)) && !compares(&test.vars()));
        }

        let head = |head: &Conjunction| {
            let mut added = clause(&head.atoms);
            let bound: Set<Var> = given.iter().copied().chain(added.atom_vars()).collect();
            let computed = rule.body.computed.iter().filter(|(var, _)| !given.contains(var) && inputs.is_none());
            let mut definitions = Definitions::new(&variables, &bound, computed.chain(&head.computed));
            added.conditions = definitions.conditions(added.conditions.iter().chain(&head.conditions));
            added
        };
        let effect = match &rule.head {
            Head::All(all) => adding(head(all), &given),
            Head::OneOf(options) if options.iter().all(|option| option.atoms.is_empty()) => {
                let any = Expr::any(options.iter().map(|option| Expr::all(head(option).conditions)));
                adding(Clause { conditions: vec![any], ..Clause::empty(&variables) }, &given)
            }
            Head::OneOf(options) => Effect::OneOf(options.iter().map(|option| Rc::new(head(option))).collect()),
            Head::Equal(one, other) => Effect::Equate(*one, *other),
            Head::False => Effect::Deny,
        };
        Law { origin: rule.origin, body, effect, inputs }
    }
}

fn adding(head: Clause, given: &Set<Var>) -> Effect {
    let invents = head.atom_vars().any(|var| !given.contains(&var) && head.variables[var].constant.is_none());
    if invents { Effect::Invent(Rc::new(head)) } else { Effect::Add(Rc::new(head)) }
}

fn inputs(model: &Model, rule: &Rule, given: &Set<Var>) -> Option<Vec<Var>> {
    let (Origin::Conversion(id) | Origin::Match(id)) = rule.origin else { return None };
    let correspondence = &model.correspondences[id];
    let is_a_key = matches!(correspondence.kind, CorrespondenceKind::MatchObjects { one_to_one: false, .. })
        && matches!(correspondence.program, Program::None)
        && rule.body.calls.len() == 1
        && rule.body.conditions.is_empty();
    let called = rule.body.calls.iter().flat_map(|(_, tuples)| tuples.iter().flatten().copied());
    let computed_from = rule.body.computed.iter().flat_map(|(_, expr)| expr.vars());
    (!is_a_key).then(|| called.chain(computed_from).filter(|var| given.contains(var)).collect())
}
