//! Chooses one value among an object's candidates, as summaries of one grouping.

use itertools::Itertools;

use crate::base::{Diagnostic, Expr, Op, Type, Var};
use crate::logic::Origin;
use crate::model::{AttributeId, Choice, CorrespondenceId, DomainId, Literal, Pred, visit_literals};
use crate::plan::{Rel, SortKey, Summary, Window};
use crate::rewrite::ViewOrigin;

use super::Mediation;
use super::merge::Candidates;
use super::rows::{Slot, exprs};

pub(super) struct Contest {
    pub attribute: AttributeId,
    /// The domain that it is read in. `None` for objects.
    pub domain: Option<DomainId>,
    pub value: Slot,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub winner: Slot,
    /// Over the summaries: the candidates that no choice could tell apart are not all equal.
    pub differs: Option<Expr>,
    /// Over the candidates: the values to show when they differ.
    pub rival: Slot,
    /// When `Var(0)` and `Var(1)` differ but count as the same.
    pub matches: Option<Expr>,
    /// A later candidate could change the winner without a conflict.
    pub chooses: bool,
}

fn ascending(expr: Expr) -> SortKey {
    SortKey { expr, descending: false }
}

fn descending(expr: Expr) -> SortKey {
    SortKey { expr, descending: true }
}

impl Mediation<'_, '_> {
    pub(super) fn reconcile(
        &mut self,
        contest: Contest,
        candidates: &mut Candidates,
        summaries: &mut Vec<(Var, Summary)>,
    ) -> Outcome {
        let Contest { attribute, domain, mut value } = contest;
        let declared = &self.model.schema.attributes[attribute];
        let (mut order, mut is_decided) = (Vec::new(), false);
        let chooses = declared.is_reconciled();
        for &id in &declared.reconcilers {
            value = self.without_replaced(id, attribute, value, candidates);
        }
        for choice in &declared.choices {
            if *choice == Choice::Avg {
                let best = self.best(candidates, &value[0], &order);
                let winner = vec![self.builder.plan.summarise(
                    summaries,
                    declared.name.clone(),
                    Summary::Avg(best, value[0].ty()),
                )];
                return Outcome { winner, chooses, ..Outcome::default() };
            }
            order.extend(self.sort_key(choice, &value, &order, candidates));
            is_decided |= matches!(choice, Choice::Min | Choice::Max);
        }

        let matched = domain.and_then(|domain| self.model.value_match(domain));
        let mut matches = None;
        if let Some(id) = matched.filter(|_| domain.is_some_and(|domain| self.model.likeness(domain).is_none())) {
            matches = self.model.correspondences[id].as_test();
            if matches.is_none() {
                self.builder.refuse(
                    Diagnostic::error(format!(
                        "a match that looks things up cannot settle `{}`",
                        self.model.schema.qualified(attribute)
                    ))
                    .at(self.model.correspondences[id].span, "")
                    .help("convert the values to one spelling instead, with a conversion from the domain to itself"),
                );
            }
            value = vec![self.best(candidates, &value[0], &order)];
        }
        let mut first = |cell: &Expr, ties: Vec<SortKey>, suffix: &str| {
            let summary = match &[&order[..], &ties]
                .concat()
                .into_iter()
                .unique_by(|key| key.expr.clone())
                .collect::<Vec<_>>()[..]
            {
                [only] if only.expr == *cell && only.descending => Summary::Max(cell.clone()),
                [only] if only.expr == *cell => Summary::Min(cell.clone()),
                keys => Summary::First(cell.clone(), keys.to_vec()),
            };
            let known = summaries
                .iter()
                .rev()
                .take(4)
                .find(|(_, other)| *other == summary)
                .map(|(var, _)| Expr::Var(*var, summary.ty()));
            known.unwrap_or_else(|| {
                self.builder.plan.summarise(summaries, format!("{}{suffix}", declared.name), summary)
            })
        };
        // Values that match go to the source that is declared first, then to the least.
        let precedence = matched.map(|_| ascending(candidates.source.expr()));
        let winner = value
            .iter()
            .map(|cell| first(cell, precedence.iter().cloned().chain([ascending(cell.clone())]).collect(), ""))
            .collect();
        let form = |cell: &Expr| {
            domain
                .and_then(|domain| self.model.likeness(domain))
                .map_or(cell.clone(), |form| form.substitute(&mut |_, _| cell.clone()))
        };
        let mut differs = |cell: Expr| {
            first(&cell, vec![ascending(cell.clone())], "_least")
                .compare(Op::NotEqual, first(&cell, vec![descending(cell.clone())], "_greatest"))
        };
        let differs = (!is_decided).then(|| Expr::any(value.iter().map(form).map(&mut differs)));
        Outcome { winner, differs, rival: value, matches, chooses: chooses || matched.is_some() }
    }

    /// What tells the candidates of one view from those of others. Derived ones come after all sources.
    pub(super) fn source_number(&self, origin: ViewOrigin) -> Expr {
        match origin {
            ViewOrigin::Source(source) => Expr::integer(source.index() as i64),
            ViewOrigin::Rule(rule) if let Origin::Reconciliation(id) = self.builder.logic.rules[rule].origin => {
                self.reconciler_number(id)
            }
            _ => Expr::integer(self.model.sources.len() as i64),
        }
    }

    fn reconciler_number(&self, id: CorrespondenceId) -> Expr {
        Expr::integer((self.model.sources.len() + 1 + id.index()) as i64)
    }

    /// Where a general `reconcile` has a result, the values that it read are no longer candidates.
    fn without_replaced(
        &mut self,
        id: CorrespondenceId,
        attribute: AttributeId,
        value: Slot,
        candidates: &mut Candidates,
    ) -> Slot {
        let source = candidates.source.expr();
        let mut read = Vec::new();
        visit_literals(&self.model.correspondences[id].body, &mut |literal| match literal {
            Literal::StatedBy(atom, table) if atom.pred == Pred::Attribute(attribute) => {
                read.push(source.clone().equals(self.source_number(ViewOrigin::Source(*table))))
            }
            Literal::Atom(atom) if atom.pred == Pred::Attribute(attribute) => {
                read.push(source.clone().compare(Op::LessOrEqual, Expr::integer(self.model.sources.len() as i64)))
            }
            _ => {}
        });
        let is_result = Expr::all([source.equals(self.reconciler_number(id)), value[0].clone().present()]);
        let rank =
            self.add_window(candidates, "rank", Window::Rank(exprs(&candidates.id), vec![descending(is_result)]));
        let stays = Expr::any([rank.equals(Expr::integer(1)), Expr::any(read).negated()]);
        let name = &self.model.schema.attributes[attribute].name;
        value
            .into_iter()
            .map(|cell| self.builder.plan.extend(&mut candidates.rel, name.clone(), cell.only_if(stays.clone())))
            .collect()
    }

    /// The order that a choice puts candidates in, best first.
    fn sort_key(
        &mut self,
        choice: &Choice,
        value: &Slot,
        earlier: &[SortKey],
        candidates: &mut Candidates,
    ) -> Vec<SortKey> {
        let by_source = |ranks: Vec<(usize, usize)>, otherwise: usize| {
            let case = |(source, rank): (usize, usize)| {
                [candidates.source.expr().equals(Expr::integer(source as i64)), Expr::integer(rank as i64)]
            };
            let arms: Vec<Expr> = ranks.into_iter().flat_map(case).chain([Expr::integer(otherwise as i64)]).collect();
            (arms.len() > 1).then(|| ascending(Expr::Call(Op::Case, arms, Type::Integer))).into_iter().collect()
        };
        match choice {
            Choice::Prefer(sources) => {
                by_source(sources.iter().map(|source| source.index()).zip(0..).collect(), sources.len())
            }
            Choice::Quality => {
                let read =
                    || self.rewriting.tables.iter().map(|&source| (source.index(), self.model.sources[source].quality));
                by_source(
                    read().map(|(source, own)| (source, read().filter(|(_, other)| *other > own).count())).collect(),
                    self.model.sources.len(),
                )
            }
            Choice::Latest(time) => {
                candidates.times.get(time).map(|column| descending(column.expr())).into_iter().collect()
            }
            Choice::Min => value.iter().cloned().map(ascending).collect(),
            Choice::Max => value.iter().cloned().map(descending).collect(),
            Choice::Longest => {
                vec![descending(Expr::Call(Op::Length, vec![value[0].clone().cast(Type::Text)], Type::Integer))]
            }
            Choice::MostFrequent => {
                let alike = exprs(&candidates.id)
                    .into_iter()
                    .chain(earlier.iter().map(|key| key.expr.clone()))
                    .chain(value.iter().cloned());
                vec![descending(self.add_window(candidates, "votes", Window::Count(alike.collect())))]
            }
            Choice::Avg => Vec::new(),
        }
    }

    /// The value, in the candidates that come first in `order`.
    fn best(&mut self, candidates: &mut Candidates, value: &Expr, order: &[SortKey]) -> Expr {
        if order.is_empty() {
            return value.clone();
        }
        let order = [ascending(value.clone().null_test())].into_iter().chain(order.iter().cloned()).collect();
        let rank = self.add_window(candidates, "rank", Window::Rank(exprs(&candidates.id), order));
        value.clone().only_if(rank.equals(Expr::integer(1)))
    }

    fn add_window(&mut self, candidates: &mut Candidates, name: &str, window: Window) -> Expr {
        let column = self.builder.plan.column(name, Type::Integer);
        candidates.rel =
            Rel::Window(Box::new(std::mem::replace(&mut candidates.rel, Rel::Unit)), vec![(column.var, window)]);
        column.expr()
    }
}
