//! The rows of rules and lookups, each in a stage that can be named before it is built, since rules may be recursive.

use crate::base::{Diagnostic, Expr, Name, Op, Type, Var};
use crate::logic::Origin;
use crate::model::CorrespondenceId;
use crate::plan::{Heading, JoinKind, StageId, Step, Tally};
use crate::rewrite::{Claim, Probe, QuestionId, Scope, ViewId, ViewOrigin, Visibility};

use super::Mediation;
use super::rows::Rows;
use super::source::{TableRows, place};

impl Mediation<'_, '_> {
    pub(super) fn derived_rows(&mut self, view: ViewId, scope: &Scope) -> TableRows {
        let question = self.rewriting.derivations[&(view, scope.clone())];
        let table = self.later(question, true);
        if self.rewriting.views[view].terms.iter().any(|term| term.visibility == Visibility::Exposed) {
            self.builder.numbered.insert(self.stages[&question].0);
        }
        table
    }

    /// The answers to a question, from a stage that [`Self::define_answers`] fills. Only a rule's stage `grows`.
    pub(super) fn later(&mut self, id: QuestionId, grows: bool) -> TableRows {
        let question = &self.rewriting.questions[id];
        let shapes: Vec<_> = question.outputs.iter().map(|&var| self.columns_for(question, var)).collect();
        if !self.stages.contains_key(&id) {
            let named = shapes.iter().flatten().map(|column| (self.builder.plan.name_of(&column.expr()), column.ty));
            let columns = grows.then(|| ("row".into(), Type::Integer)).into_iter().chain(named).collect();
            let name = question
                .all_blocks()
                .find_map(|block| block.calls.last())
                .map_or("asserted", |&id| &self.model.correspondences[id].name);
            let about = if grows { "The facts that a rule derives." } else { "What a conversion looks up." };
            self.stages.insert(id, (self.builder.plan.stage(format!("{name}_answers"), about.into(), columns), grows));
        }
        let stage = self.stages[&id].0;
        let (rel, cells) = self.builder.plan.scan(stage);
        let mut cells = cells.into_iter();
        let place = if grows { cells.next().map(|number| place(stage, number)) } else { None }
            .unwrap_or(Expr::null(Type::Integer));
        let slots =
            question.outputs.iter().zip(&shapes).map(|(&var, shape)| (var, cells.by_ref().take(shape.len()).collect()));
        TableRows { rows: Rows { rel, slots: slots.collect() }, part: place.clone(), place }
    }

    pub(super) fn define_answers(&mut self, id: QuestionId, stage: StageId, grows: bool) {
        let rel = self.answers(id).rel;
        self.builder.plan.steps.push(if grows { Step::Grow(stage, rel) } else { Step::Define(stage, rel) });
    }

    pub(super) fn probe(&mut self, probe: &Probe) {
        match *probe {
            Probe::Conflicts(question) => _ = self.answers(question),
            Probe::Breach(claim, question) => self.check_breach(claim, question),
            Probe::Inputs(conversion, ref inputs, question) => self.check_inputs(conversion, inputs, question),
        }
    }

    fn check_breach(&mut self, claim: Claim, id: QuestionId) {
        let rows = self.answers(id);
        let diagnostic = Diagnostic::error(match claim.source {
            Some(source) => format!("facts contradict what {} states", self.model.sources[source].name),
            None => "facts break an assertion".to_owned(),
        });
        let shown = self.show_all(id, &rows, &self.rewriting.questions[id].outputs);
        self.builder.plan.check(
            rows.rel,
            shown,
            diagnostic.at(claim.span, "").help("correct the rows, or the declaration if it is not true of the data"),
        );
    }

    fn check_inputs(&mut self, id: CorrespondenceId, inputs: &[Var], question: QuestionId) {
        let conversion = &self.model.correspondences[id];
        let mut rows = self.answers(question);
        let scope = &self.rewriting.questions[question].scope;
        let is_own = |view: ViewId| matches!(self.rewriting.views[view].origin, ViewOrigin::Rule(rule) if self.builder.logic.rules[rule].origin == Origin::Conversion(id));
        let results = self
            .rewriting
            .derivations
            .iter()
            .filter(|((view, _), answers)| is_own(*view) && self.rewriting.questions[**answers].scope == *scope);
        for answers in results.map(|(_, &answers)| answers).collect::<crate::base::Set<_>>() {
            let mut results = self.later(answers, true).rows;
            // An unmerged object has another number there, so its inputs stand for it.
            results.slots.retain(|&var, _| self.rewriting.questions[answers].unmerged != Some(var));
            rows = rows.join(JoinKind::Anti, results, Op::Equal);
        }
        let inputs: Vec<Var> = inputs.iter().copied().filter(|var| rows.slots.contains_key(var)).collect();
        let values: Vec<(Name, Expr)> = inputs
            .iter()
            .map(|&var| (self.rewriting.questions[question].variables[var].name.clone(), rows.slots[&var][0].clone()))
            .collect();
        if conversion.partial {
            self.builder.plan.count(&conversion.name, Tally::Objects("with no result".into()), rows.rel);
            return;
        }
        let diagnostic = Diagnostic::error(format!("`{}` has no result for some values", conversion.name))
            .at(conversion.span, "")
            .help("supply the missing results, or declare it `partial convert` to leave such values unknown");
        self.builder.plan.check_values(rows.rel, values, None, diagnostic);
    }

    fn show_all(&self, id: QuestionId, rows: &Rows, vars: &[Var]) -> Vec<(Heading, Expr)> {
        let question = &self.rewriting.questions[id];
        let show = |&var: &Var| match self
            .builder
            .catalog
            .family_of(var, question.atoms())
            .filter(|_| question.is_object(var))
        {
            Some(family) => self.show_object(family, &rows.slots[&var], &question.variables[var].name),
            None => vec![(Heading::Value(question.variables[var].name.clone()), rows.slots[&var][0].clone())],
        };
        vars.iter().flat_map(show).collect()
    }
}
