//! Carries a value along its route, with a check on each conversion.

use crate::base::{Diagnostic, Expr, Map, Op, Type, Var};
use crate::model::{CorrespondenceKind, DomainId, Hop, Literal, Program, quoted, quoted_table};
use crate::plan::{JoinKind, Rel, Window};
use crate::rewrite::{Route, Supply};

use super::Mediation;
use super::rows::{Rows, agree};
use super::supply::{Applied, Audit, Supplier};

impl<'a> Mediation<'a, '_> {
    pub(super) fn convert(&mut self, supplier: &mut Supplier<'a>, supply: &Supply) -> Expr {
        let mut value = supplier.table.rows.slots[&supply.term][0].clone();
        let Some(route) = &supply.route else { return value };
        let fact = &supplier.view.facts[supply.fact];
        let stated = self.meets(supplier, &fact.guard);
        for hop in &route.cleansers {
            value = self.checked_hop(supplier, supply, *hop, value, &stated);
        }
        let result = match &route.chains[..] {
            [only] => only.iter().fold(value, |value, hop| self.checked_hop(supplier, supply, *hop, value, &stated)),
            _ => self.first_that_applies(supplier, supply, route, value, &stated),
        };
        let schema = &self.model.schema;
        let position = fact.atom.args.iter().position(|&term| term == supply.term).unwrap_or_default();
        let range = schema.range(fact.atom.pred, position).and_then(|range| range.domain());
        if let Some(range) = range.filter(|&range| schema.representation(range) == schema.representation(route.to)) {
            self.audit_domain(supplier, supply, range, &result, &stated);
        }
        result
    }

    fn checked_hop(
        &mut self,
        supplier: &mut Supplier<'a>,
        supply: &Supply,
        hop: Hop,
        input: Expr,
        stated: &Expr,
    ) -> Expr {
        let result = self.hop(supplier, supply, hop, &input, stated);
        self.audit_misses(supplier, supply, &[hop], &input, &result, stated);
        result
    }

    /// Chains with conditions each serve some rows.
    fn first_that_applies(
        &mut self,
        supplier: &mut Supplier<'a>,
        supply: &Supply,
        route: &Route,
        input: Expr,
        stated: &Expr,
    ) -> Expr {
        let ty = self.model.schema.domains[route.to].ty.unwrap_or(input.ty());
        let mut along = |chain: &Vec<Hop>| {
            chain.iter().fold(input.clone(), |value, hop| self.hop(supplier, supply, *hop, &value, stated)).cast(ty)
        };
        let results: Vec<Expr> = route.chains.iter().map(&mut along).collect();
        let result =
            self.builder.plan.extend(&mut supplier.table.rows.rel, "converted", Expr::first_of(results.clone(), ty));
        let hops = route.chains.concat();
        self.audit_misses(supplier, supply, &hops, &input, &result, stated);
        let differs = Expr::any(results.into_iter().skip(1).map(|other| other.compare(Op::NotEqual, result.clone())));
        let diagnostic = self
            .about(supplier, supply, &hops, "give different results for")
            .help("give the conversions conditions that never hold together");
        supplier.audits.push(Audit::Values(
            Expr::all([stated.clone(), differs]),
            vec![("value".into(), input)],
            diagnostic,
        ));
        result
    }

    /// The conversion's result, or null.
    fn hop(&mut self, supplier: &mut Supplier<'a>, supply: &Supply, hop: Hop, input: &Expr, stated: &Expr) -> Expr {
        let (conversion, schema) = (&self.model.correspondences[hop.conversion], &self.model.schema);
        let ty = schema.type_of(&conversion.variables[hop.output]).unwrap_or(input.ty());
        let CorrespondenceKind::Convert { input: formal, anchor } = &conversion.kind else { return Expr::null(ty) };
        let mut known = Rows { rel: Rel::Unit, slots: Map::from_iter([(*formal, vec![input.clone()])]) };
        let mut tests = vec![input.clone().present()];
        let narrower = conversion.variables[*formal].domain.filter(|domain| {
            supply.route.as_ref().is_some_and(|route| !schema.domains[route.from].ancestors.contains(domain))
        });
        tests.extend(narrower.and_then(|domain| schema.domain_condition(domain, input)));
        let view = supplier.view;
        for (&var, &term) in anchor
            .iter()
            .flat_map(|anchor| anchor.args.iter().zip(&view.facts[supply.fact].atom.args))
            .filter(|(var, _)| *var != formal)
        {
            let representation =
                |variable: &crate::model::Variable| variable.domain.map(|domain| schema.representation(domain));
            if view.is_hidden(term)
                || representation(&view.variables[term]) != representation(&conversion.variables[var])
            {
                tests.extend(conversion.reads(var).then_some(Expr::FALSE));
                continue;
            }
            let slot = self.take(supplier, &Supply { term, route: None, ..supply.clone() }, false);
            tests.extend(
                conversion.variables[var]
                    .constant
                    .clone()
                    .map(|constant| slot[0].clone().equals(Expr::Const(constant, slot[0].ty()))),
            );
            known.slots.insert(var, slot);
        }

        let context = self
            .rewriting
            .contexts
            .get(&(hop.conversion, supplier.scope.clone()))
            .map(|&question| self.kept_answers(question));
        let (mut shared, mut on) = (Vec::new(), Vec::new());
        for (var, slot) in context.iter().flat_map(|context| &context.slots) {
            match known.slots.get(var) {
                Some(own) => {
                    on.push(agree(own, slot, Op::Equal));
                    shared.extend_from_slice(slot);
                }
                None => _ = known.slots.insert(*var, slot.clone()),
            }
        }
        for literal in &conversion.body {
            if let Literal::Compute(var, expr, _) = literal {
                known.slots.insert(*var, vec![known.evaluate(expr)]);
            }
        }
        let conditions = conversion.body.iter().filter_map(Literal::as_condition).map(|test| known.evaluate(&test));
        let conditions: Vec<Expr> = conditions.collect();
        let mut partners = None;
        match context {
            None => tests.extend(conditions),
            Some(context) => {
                let count = self.builder.plan.column("partners", Type::Integer);
                let counted = Rel::Window(Box::new(context.rel), vec![(count.var, Window::Count(shared))]);
                let rel = &mut supplier.table.rows.rel;
                *rel = std::mem::replace(rel, Rel::Unit).join(
                    JoinKind::Left,
                    counted,
                    Expr::all(on.into_iter().chain(conditions)),
                );
                tests.push(count.expr().present());
                partners = Some(count.expr());
            }
        }
        let result = match (&conversion.program, conversion.outputs().iter().position(|&var| var == hop.output)) {
            (Program::Expressions(program), Some(place)) => known.evaluate(&program[place]),
            _ => known.evaluate(&Expr::Var(hop.output, ty)),
        };
        let name = conversion.variables[hop.output].name.clone();
        let result = self.builder.plan.extend(&mut supplier.table.rows.rel, name, result.only_if(Expr::all(tests)));
        supplier.applied.push(Applied { term: supply.term, hop, known: known.slots, result: result.clone() });
        // A lookup file is checked as a whole.
        if let Some(partners) =
            partners.filter(|_| !(matches!(conversion.program, Program::Lookup(_)) && conversion.body.is_empty()))
        {
            let test = Expr::all([stated.clone(), partners.compare(Op::Greater, Expr::integer(1))]);
            let diagnostic = self
                .about(supplier, supply, &[hop], "has several results for")
                .help("make what it looks up unique, with a key and a `reconcile`");
            supplier.audits.push(Audit::Results(test, input.clone(), result.clone(), diagnostic));
        }
        if let Some(domain) = conversion.variables[hop.output].domain {
            self.audit_domain(supplier, supply, domain, &result, stated);
        }
        result
    }

    fn audit_misses(
        &mut self,
        supplier: &mut Supplier,
        supply: &Supply,
        hops: &[Hop],
        input: &Expr,
        result: &Expr,
        stated: &Expr,
    ) {
        let missed = Expr::all([stated.clone(), input.clone().present(), result.clone().null_test()]);
        let column = supplier.view.variables[supply.term].name.clone();
        let mut conversions = hops.iter().map(|hop| &self.model.correspondences[hop.conversion]);
        if let Some(partial) = conversions.find(|conversion| conversion.partial) {
            let reason = format!("`{}` has no result for `{column}`", partial.name);
            supplier.audits.push(Audit::Missed(missed, reason));
            return;
        }
        let diagnostic = self
            .about(supplier, supply, hops, "has no result for")
            .help("supply the missing results, or declare it `partial convert` to leave such values unknown");
        supplier.audits.push(Audit::Values(missed, vec![(column, input.clone())], diagnostic));
    }

    fn audit_domain(
        &mut self,
        supplier: &mut Supplier,
        supply: &Supply,
        domain: DomainId,
        value: &Expr,
        stated: &Expr,
    ) {
        let Some(fits) = self.model.schema.domain_condition(domain, value) else { return };
        let test = Expr::all([stated.clone(), value.clone().present(), fits.untrue()]);
        if supplier.audits.iter().any(|audit| matches!(audit, Audit::Values(other, ..) if *other == test)) {
            return;
        }
        let domain = &self.model.schema.domains[domain];
        let diagnostic = Diagnostic::error(format!(
            "values of {} convert to something outside `{}`",
            self.subject(supplier, supply.term),
            domain.name
        ))
        .at(supplier.view.variables[supply.term].span, "")
        .at(domain.span, "the domain")
        .help("correct the values or the conversion, or widen the domain");
        supplier.audits.push(Audit::Values(test, vec![("result".into(), value.clone())], diagnostic));
    }

    fn about(&self, supplier: &Supplier, supply: &Supply, hops: &[Hop], verb: &str) -> Diagnostic {
        let conversions = || hops.iter().map(|hop| &self.model.correspondences[hop.conversion]);
        let names = itertools::join(conversions().map(|conversion| format!("`{}`", conversion.name)), " or ");
        let diagnostic = Diagnostic::error(format!("{names} {verb} values of {}", self.subject(supplier, supply.term)));
        conversions().fold(diagnostic.at(supplier.view.variables[supply.term].span, ""), |diagnostic, it| {
            diagnostic.at(it.span, "")
        })
    }

    fn subject(&self, supplier: &Supplier, term: Var) -> String {
        let table = supplier.view.source().map(|source| quoted_table(&self.model.sources[source].name) + ".");
        table.unwrap_or_default() + &quoted(&supplier.view.variables[term].name)
    }
}
