//! What a view's own conditions settle of a question's.

use crate::base::{Expr, Op, Type, Value, Var};
use crate::logic::{Computation, solver};
use crate::model::Pred;

use super::{Block, Entry, Question, Rewriter, View, covers};

const COMPARISONS: [Op; 5] = [Op::LessOrEqual, Op::GreaterOrEqual, Op::Less, Op::Greater, Op::Equal];

/// A test on shown values under which `test` holds of hidden ones. It compares what bounds a hidden value, as in
/// `hidden > shown`, with what the test compares that value to.
pub(super) fn sufficient_test(view: &View, known: &[Expr], test: &Expr) -> Expr {
    let is_shown = |expr: &Expr| !expr.vars().iter().any(|&term| view.is_hidden(term));
    let limits = |test: &Expr| {
        let (mut found, mut pending) = (Vec::new(), vec![test]);
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::Call(op, sides, _) if op.is_comparison() && !is_shown(expr) => {
                    found.extend(sides.iter().filter(|side| is_shown(side)).cloned())
                }
                Expr::Call(_, args, _) => pending.extend(args),
                _ => {}
            }
        }
        found
    };
    let mut options: Vec<Expr> = Vec::new();
    for (bound, limit) in itertools::iproduct!(known.iter().flat_map(limits), limits(test)) {
        if bound.ty() != limit.ty() || bound.vars().is_empty() && limit.vars().is_empty() {
            continue;
        }
        // Integers leave no room between a strict bound and a strict limit one step away.
        let near = |expr: &Expr| match expr {
            Expr::Const(value, ty) => {
                value.with_neighbours().into_iter().map(|value| Expr::Const(value, *ty)).collect()
            }
            _ => vec![expr.clone()],
        };
        for (op, bound, limit) in itertools::iproduct!(COMPARISONS, near(&bound), near(&limit)) {
            let candidate = bound.compare(op, limit);
            let assumed = [known, std::slice::from_ref(&candidate)].concat();
            if solver::may_hold(&assumed)
                && solver::implies(&assumed, test)
                && !solver::implies(&assumed, &Expr::any(options.clone()))
            {
                options.push(candidate);
            }
        }
    }
    Expr::any(options)
}

impl Rewriter<'_> {
    /// Whether a row of the entry can meet its guard and the conditions that it has left to test.
    pub(super) fn may_pass(&self, question: &Question, block: &Block, entry: &Entry) -> bool {
        let term_of = |var| entry.supply(var).map(|supply| supply.term);
        let mut tests: Vec<Expr> = entry
            .conditions
            .iter()
            .filter_map(|&place| self.in_view_terms(question, entry, &block.conditions[place], &term_of))
            .collect();
        let view = &self.setting.views[entry.view];
        for (var, supply) in
            entry.bindings.iter().filter(|(_, supply)| supply.route.is_none() && !view.is_object(supply.term))
        {
            let first = entry.supply(*var).filter(|first| first.route.is_none() && first.term != supply.term);
            tests.extend(
                first.map(|first| self.term_value(view, first.term).equals(self.term_value(view, supply.term))),
            );
        }
        tests.is_empty() && entry.guard.len() < 2 || solver::may_hold(&[self.premises(entry), tests].concat())
    }

    /// A condition of the question, said of the view's terms, if the view has its values as the question reads them.
    pub(super) fn in_view_terms(
        &self,
        question: &Question,
        entry: &Entry,
        test: &Expr,
        term_of: &dyn Fn(Var) -> Option<Var>,
    ) -> Option<Expr> {
        let (view, schema) = (&self.setting.views[entry.view], &self.catalog.model.schema);
        let representation = |domain: Option<_>| domain.map(|domain| schema.representation(domain));
        let is_as_read = |&var: &Var| {
            term_of(var).is_some_and(|term| {
                representation(view.variables[term].domain) == representation(question.variables[var].domain)
            }) && entry.supply(var).is_none_or(|supply| supply.route.is_none())
        };
        test.vars().iter().all(is_as_read).then(|| test.rename(|var| term_of(var).unwrap_or(var)))
    }

    /// What is true of every row that the entry reads.
    pub(super) fn premises(&self, entry: &Entry) -> Vec<Expr> {
        let (view, model) = (&self.setting.views[entry.view], self.catalog.model);
        let bounds = view.bounds.iter().filter(|(guard, _)| covers(guard, &entry.guard));
        let mut known: Vec<Expr> = bounds.map(|(_, bound)| bound.clone()).collect();
        if let Some(source) = view.source() {
            let description = self.catalog.logic.description(source);
            known.extend(
                model.sources[source].filter.iter().chain(description.conditions.iter().map(|(test, _)| test)).cloned(),
            );
            known.extend(description.tests(&entry.guard));
            for (_, var, how) in description.computed.iter().filter(|(guard, ..)| covers(guard, &entry.guard)) {
                if let Computation::Expr(constant @ Expr::Const(value, _)) = how
                    && *value != Value::Null
                {
                    known.push(self.term_value(view, *var).equals(constant.clone()));
                }
            }
        }
        for atom in
            entry.facts.iter().map(|&fact| &view.facts[fact].atom).filter(|atom| !matches!(atom.pred, Pred::Target(_)))
        {
            for (position, &term) in atom.args.iter().enumerate() {
                let (variable, value) = (&view.variables[term], self.term_value(view, term));
                // A value that is cleansed first need not be in its domain yet.
                let domain = variable.domain.filter(|&domain| {
                    view.is_hidden(term) || model.cleansers(domain, (atom.pred, position)).is_empty()
                });
                known.extend(domain.and_then(|domain| model.schema.domain_condition(domain, &value)));
                known.extend(
                    variable.constant.clone().map(|constant| value.clone().equals(Expr::Const(constant, value.ty()))),
                );
            }
        }
        known
    }

    fn term_value(&self, view: &View, term: Var) -> Expr {
        Expr::Var(term, self.catalog.model.schema.type_of(&view.variables[term]).unwrap_or(Type::Text))
    }
}
