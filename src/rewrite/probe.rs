//! The questions that check the data which a load reads.

use crate::base::{Expr, Op, Set, Var};
use crate::logic::{Conjunction, Head, Origin, Rule};
use crate::model::{Atom, CorrespondenceId, CorrespondenceKind, Literal, Pred, SourceId, visit_literals};

use super::catalog::Bound;
use super::inquiry::Inquiry;
use super::normalise::{Normaliser, literals};
use super::{Catalog, Claim, Probe, Question, Scope, Sight, Step, ViewOrigin};

/// For each claim that facts can break, a question whose answers break it.
pub(super) fn breaches(catalog: &Catalog, tables: &Set<SourceId>) -> Vec<(Claim, Question)> {
    let breach = |rule: &Rule| {
        let mut body = rule.body.clone();
        match rule.head {
            Head::False => {}
            Head::Equal(one, other) if rule.origin == Origin::Assertion => {
                let ty = catalog.model.schema.type_of(&rule.variables[one])?;
                body.conditions.push(Expr::Var(one, ty).compare(Op::NotEqual, Expr::Var(other, ty)));
            }
            _ => return None,
        }
        let is_named = |&var: &Var| rule.variables[var].name != "_" && rule.variables[var].constant.is_none();
        let shown: Vec<Var> = body.vars().into_iter().filter(is_named).collect::<Set<_>>().into_iter().collect();
        Some(Normaliser::rule(catalog, rule, &body, shown.clone(), shown))
    };
    let claim = |rule: &Rule| Claim {
        span: rule.span,
        source: if let Origin::Denial(source) = rule.origin { Some(source) } else { None },
    };
    let rules = catalog.logic.rules.iter().filter_map(|rule| Some((claim(rule), breach(rule)?)));
    rules
        .chain(
            catalog
                .bounded
                .iter()
                .filter(|bound| tables.contains(&bound.source))
                .map(|bound| out_of_bound(catalog, bound)),
        )
        .collect()
}

/// The objects for which another row shows a value that this source, which hides it, rules out.
fn out_of_bound(catalog: &Catalog, bound: &Bound) -> (Claim, Question) {
    let source = &catalog.model.sources[bound.source];
    let mut span = source.span;
    visit_literals(&source.body, &mut |literal| match literal {
        Literal::Condition(test, place) if test.conjuncts().contains(bound.test) => span = *place,
        _ => {}
    });
    let mut normaliser = Normaliser::new(catalog, &source.variables, None);
    let (object, shown) = (bound.atom.args[0], normaliser.fresh(source.variables[bound.atom.args[1]].clone()));
    let body = [
        Literal::StatedBy(bound.atom.clone(), bound.source),
        Literal::Condition(bound.test.clone(), span),
        Literal::Atom(Atom::new(bound.atom.pred, [object, shown])),
        Literal::Condition(bound.test.rename(|_| shown).negated(), span),
    ];
    (Claim { span, source: Some(bound.source) }, normaliser.question(&body, span, vec![object, shown], vec![object]))
}

impl Inquiry<'_> {
    pub fn probe(&mut self, breaches: &[(Claim, Question)]) {
        self.probe_identifiers();
        let model = self.rewriter.catalog.model;
        // A conversion that the target has no use for cannot fail its load.
        let unused = CorrespondenceId::enumerate(&model.correspondences).filter(|(id, it)| {
            matches!(it.kind, CorrespondenceKind::Derive(_)) && !self.found.correspondences.contains(id)
        });
        let avoided: Vec<CorrespondenceId> = unused.map(|(id, _)| id).collect();
        let used = self.found.correspondences.clone();
        for (claim, question) in breaches {
            let is_reconciled =
                |pred| matches!(pred, Pred::Attribute(id) if model.schema.attributes[id].is_reconciled());
            let scope = Scope {
                sight: if question.atoms().any(|atom| is_reconciled(atom.pred)) {
                    Sight::Reconciled
                } else {
                    Sight::Stated
                },
                before: None,
                avoided: avoided.clone(),
            };
            let mut question = question.clone();
            self.rewriter.router.choose_domains(&self.rewriter.setting, &mut question, &|_| true);
            let id = self.ask(question, scope);
            if !self.found.questions[id].blocks.is_empty() {
                self.found.probes.push(Probe::Breach(*claim, id));
            }
        }
        self.follow_links();
        self.probe_conversions();
        self.probe_calls();
        self.follow_links();
        self.found.correspondences = used;
    }

    /// Two keys can merge objects that differ in one of them, which nothing else would notice.
    fn probe_identifiers(&mut self) {
        let rewriter = self.rewriter;
        let merges = self.found.questions.iter().flat_map(Question::all_blocks).flat_map(|block| block.cover.merges());
        let read: Set<_> = merges
            .flat_map(|merge| &merge.readings)
            .filter(|it| it.value.is_some())
            .filter_map(|it| it.attribute())
            .collect();
        let merging = self.found.links.iter().filter(|link| {
            rewriter.identities[&link.family].key.is_none() && rewriter.identities[&link.family].links.len() > 1
        });
        let links = merging.filter_map(|asked| rewriter.setting.links.iter().find(|link| link.rule == asked.rule));
        let identifiers: Set<_> = links.flat_map(|link| self.identifiers(link)).collect();
        for &id in
            identifiers.difference(&read).filter(|&&id| !rewriter.catalog.model.schema.attributes[id].is_reconciled())
        {
            let question = self.ask(self.attribute_question(id), Scope::default());
            self.found.probes.push(Probe::Conflicts(question));
        }
        self.follow_links();
    }

    /// A conversion that a match uses must have a result too, or objects would stay apart in silence.
    fn probe_calls(&mut self) {
        let catalog = self.rewriter.catalog;
        let links: Set<_> = self
            .found
            .links
            .iter()
            .map(|link| (link.rule, self.found.questions[link.question].scope.clone()))
            .collect();
        for (rule, scope) in links.into_iter().map(|(rule, scope)| (&catalog.logic.rules[rule], scope)) {
            for (place, (id, tuples)) in
                rule.body.calls.iter().enumerate().filter(|(_, (id, _))| !catalog.model.correspondences[*id].is_match())
            {
                let gives_input = |call: &&(CorrespondenceId, Vec<Vec<Var>>)| {
                    call.1.last().is_some_and(|outputs| outputs.iter().any(|var| tuples[0].contains(var)))
                };
                let calls: Vec<_> = rule.body.calls[..place].iter().filter(gives_input).cloned().collect();
                let read: Set<Var> = calls.iter().flat_map(|call| &call.1[0]).chain(&tuples[0]).copied().collect();
                let objects: Set<Var> = rule
                    .body
                    .atoms
                    .iter()
                    .filter(|atom| atom.args.iter().any(|var| read.contains(var)))
                    .map(|atom| atom.args[0])
                    .collect();
                let atoms = rule.body.atoms.iter().filter(|atom| objects.contains(&atom.args[0])).cloned().collect();
                let given = Conjunction { calls, ..Conjunction::of(atoms) };
                if !tuples[0].iter().all(|var| given.vars().contains(var)) {
                    continue;
                }
                let mut normaliser = Normaliser::new(catalog, &rule.variables, None);
                let results = tuples[1].iter().map(|&var| normaliser.fresh(rule.variables[var].clone())).collect();
                let converted = normaliser.blocks(&[Literal::Call(*id, vec![tuples[0].clone(), results])], &[]);
                let mut blocks = normaliser.blocks(&literals(&given), &[]);
                blocks.iter_mut().for_each(|block| block.steps.push(Step::Unless(converted.clone())));
                let question =
                    self.ask(normaliser.ask(blocks, rule.span, tuples[0].clone(), Vec::new()), scope.clone());
                self.found.probes.push(Probe::Inputs(*id, tuples[0].clone(), question));
            }
        }
    }

    /// What a deriving conversion is given must have a result, unless a table states that result itself.
    fn probe_conversions(&mut self) {
        let catalog = self.rewriter.catalog;
        let derived: Set<_> = self.found.derivations.iter().map(|((view, _), &question)| (*view, question)).collect();
        for (view, rows) in derived {
            let ViewOrigin::Rule(rule) = self.rewriter.setting.views[view].origin else { continue };
            let rule = &catalog.logic.rules[rule];
            let Origin::Conversion(id) = rule.origin else { continue };
            let conversion = &catalog.model.correspondences[id];
            let CorrespondenceKind::Derive(results) = &conversion.kind else { continue };
            let subjects: Set<Var> = results.iter().flat_map(|atom| atom.args.iter().copied()).collect();
            let mut given = Conjunction::of(rule.body.atoms.clone());
            given.atoms.retain(|atom| {
                atom.args.iter().any(|var| conversion.tuples[0].contains(var))
                    || subjects.contains(&atom.args[0]) && matches!(atom.pred, Pred::Entity(_) | Pred::Attribute(_))
            });
            let own = given.vars();
            given.conditions = rule
                .body
                .conditions
                .iter()
                .filter(|test| test.vars().iter().all(|var| own.contains(var)))
                .cloned()
                .collect();

            let mut normaliser = Normaliser::new(catalog, &rule.variables, Some(id));
            let known =
                conversion.tuples[1].iter().map(|&var| Literal::Condition(normaliser.value(var).present(), rule.span));
            let stated: Vec<Literal> = results.iter().cloned().map(Literal::Atom).chain(known).collect();
            let stated = normaliser.blocks(&stated, &[]);
            let mut blocks = normaliser.blocks(&literals(&given), &[]);
            blocks.iter_mut().for_each(|block| block.steps.push(Step::Unless(stated.clone())));
            let answered = &self.found.questions[rows];
            let outputs = answered.outputs.iter().copied().filter(|var| own.contains(var)).collect();
            let scope = answered.scope.clone();
            let question = self.ask(normaliser.ask(blocks, rule.span, outputs, Vec::new()), scope);
            self.found.probes.push(Probe::Inputs(id, conversion.tuples[0].clone(), question));
        }
    }
}
