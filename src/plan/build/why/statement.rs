//! What one source row says of one variable: its cells, their conversions, and whether its value won.

use itertools::Itertools;

use crate::base::{Expr, Map, Name, Op, Type, Var};
use crate::logic::Origin;
use crate::model::{AttributeId, Choice, quoted};
use crate::plan::build::Mediation;
use crate::plan::build::rows::{Rows, Slot, agree};
use crate::plan::build::source::quote_values;
use crate::plan::build::supply::{Applied, Gift, Giver};
use crate::plan::{Heading, Plan, Rel, Topic};
use crate::rewrite::{Question, ViewId, ViewOrigin};

use super::trace::Trace;
use super::wording::concat;

/// After the row's place. A column that is null throughout is not shown.
const HEADINGS: [&str; 6] = ["derived by", "states", "conversions", "value", "time", "outcome"];

/// For some columns and a title, the lines of each view.
pub(super) type Statements = Map<(Vec<Name>, String), Vec<(Rel, Vec<Expr>)>>;

pub(super) struct Verdict {
    title: String,
    attribute: Option<AttributeId>,
    outcome: Expr,
}

impl Verdict {
    pub fn plain(title: String) -> Self {
        Self { title, attribute: None, outcome: Expr::null(Type::Text) }
    }
}

impl<'a> Mediation<'a, '_> {
    pub(super) fn verdict(&self, attribute: AttributeId, gift: &Gift, winner: &Slot) -> Verdict {
        let (name, rule) = (self.model.schema.qualified(attribute), self.reconciliation(attribute));
        let is_averaged = self.model.schema.attributes[attribute].choices.contains(&Choice::Avg);
        let won = if rule.is_some() && !is_averaged { Expr::text("wins") } else { Expr::null(Type::Text) };
        let lost = match rule {
            None => "differs",
            Some(_) if is_averaged => "weighed",
            Some(_) => "passed over",
        };
        let arms = vec![
            gift.slot[0].clone().null_test(),
            Expr::text("no value"),
            agree(&gift.slot, winner, Op::Equal),
            won,
            Expr::text(lost),
        ];
        Verdict {
            title: rule.map_or(name.clone(), |rule| format!("{name}, reconciled by {rule}")),
            attribute: Some(attribute),
            outcome: Expr::Call(Op::Case, arms, Type::Text),
        }
    }

    /// One line for some gifts of a row, which all serve the same columns.
    pub(super) fn note_statement(
        &mut self,
        question: &'a Question,
        giver: &Giver,
        gifts: &[&Gift],
        verdict: Verdict,
        trace: &mut Trace,
    ) {
        let view = &self.rewriting.views[giver.view];
        let terms: Vec<Var> = gifts.iter().flat_map(|gift| self.shown_terms(giver.view, gift.term)).unique().collect();
        let cells = || terms.iter().filter_map(|term| Some((*term, giver.stated.get(term)?)));
        let rel = giver.rel.clone().filter(Expr::all(gifts.iter().map(|gift| gift.stated.clone())));
        gifts.iter().for_each(|gift| self.note_object(question, &rel, gift, trace));
        if terms.is_empty() && view.source().is_none() {
            return;
        }
        let applied: Vec<&Applied> = giver.applied.iter().filter(|applied| terms.contains(&applied.term)).collect();
        let conversions = applied.iter().map(|applied| self.spell(applied)).unique();
        let choices = verdict.attribute.iter().flat_map(|&id| &self.model.schema.attributes[id].choices);
        let times = giver.times.iter().filter(|(time, _)| choices.clone().contains(&Choice::Latest(*time)));
        let converted = gifts.iter().filter(|gift| applied.iter().any(|applied| applied.term == gift.term));
        let line = vec![
            giver.place.clone(),
            self.deriver(view.origin),
            listed(
                cells()
                    .map(|(term, slot)| quote_values([(quoted(&view.variables[term].name), Some(slot))].into_iter())),
                ", ",
            ),
            listed(conversions, "; "),
            listed(converted.map(|gift| gift.slot[0].clone().cast(Type::Text)), ", "),
            listed(times.map(|(_, time)| time.clone().cast(Type::Text)), ", "),
            verdict.outcome,
        ];
        let columns = trace.columns(gifts[0].var);
        trace.statements.entry((columns.clone(), verdict.title)).or_default().push((rel.clone(), line));

        for applied in applied {
            if let Some(&context) = self.rewriting.contexts.get(&(applied.hop.conversion, question.scope.clone())) {
                self.follow_into(
                    context,
                    Rows { rel: rel.clone(), slots: applied.known.clone() },
                    columns.clone(),
                    trace,
                );
            }
        }
        if let Some(&derivation) = self.rewriting.derivations.get(&(giver.view, question.scope.clone())) {
            self.follow_into(derivation, Rows { rel, slots: giver.stated.clone() }, columns, trace);
        }
    }

    fn note_object(&self, question: &Question, rel: &Rel, gift: &Gift, trace: &mut Trace) {
        let family = self.builder.catalog.family_of(gift.var, question.atoms());
        if let Some(family) = family.filter(|&it| question.is_object(gift.var) && self.rewriting.key(it).is_none()) {
            trace.objects.entry(family).or_default().push((rel.clone(), gift.slot.clone()));
        }
    }

    /// A value itself; for an object, the values that are its key.
    fn shown_terms(&self, id: ViewId, term: Var) -> Vec<Var> {
        let view = &self.rewriting.views[id];
        if !view.is_object(term) {
            return vec![term];
        }
        let key = self.builder.catalog.family_of(term, view.atoms()).and_then(|family| self.rewriting.key(family));
        let parts = key.and_then(|key| key.supplies.get(&(id, term))).into_iter().flatten();
        parts.flat_map(|part| self.shown_terms(id, part.term)).collect()
    }

    fn deriver(&self, origin: ViewOrigin) -> Expr {
        match origin {
            ViewOrigin::Source(_) => Expr::null(Type::Text),
            ViewOrigin::Target(target) => Expr::text(&format!("the target {}", self.model.targets[target].name)),
            ViewOrigin::Rule(rule) => match self.builder.logic.rules[rule].origin {
                Origin::Conversion(id) | Origin::Reconciliation(id) => Expr::text(&self.model.correspondences[id].name),
                _ => Expr::text("an assertion"),
            },
        }
    }

    /// As in `in_euros(u = 10, rate = 1.25) = 8.00`.
    fn spell(&self, Applied { hop, known, result, .. }: &Applied) -> Expr {
        let conversion = &self.model.correspondences[hop.conversion];
        let is_input =
            |var: Var| var != hop.output && conversion.variables.get(var.index()).is_some_and(|it| it.domain.is_some());
        let inputs = known.iter().filter(|(var, _)| is_input(**var));
        let inputs = quote_values(inputs.map(|(&var, slot)| (quoted(&conversion.variables[var].name), Some(slot))));
        let result = Expr::first_of(vec![result.clone().cast(Type::Text), Expr::text("no result")], Type::Text);
        concat([Expr::text(&format!("{}(", conversion.name)), inputs, Expr::text(") = "), result])
    }

    pub(super) fn exhibit_statements(&mut self, statements: Statements) {
        for ((cells, title), lines) in statements {
            let plan = &mut self.builder.plan;
            let place = (Heading::Place, plan.column("place", Type::Integer));
            let others = HEADINGS.map(|name| (Heading::Value(name.into()), plan.column(name, Type::Text)));
            let (headings, columns): (Vec<_>, Vec<_>) = [place].into_iter().chain(others).unzip();
            let shown = headings.into_iter().zip(columns.iter().map(|column| column.expr())).collect();
            self.builder.exhibit(Topic::Cells(cells), title, Plan::stack(lines, &columns), shown);
        }
    }
}

/// Null if there are no texts.
fn listed(texts: impl IntoIterator<Item = Expr>, separator: &str) -> Expr {
    concat(Itertools::intersperse(texts.into_iter(), Expr::text(separator)))
}
