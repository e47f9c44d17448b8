//! Reads a table once, checks each of its rows, and computes what its description computes.

use itertools::Itertools;

use crate::base::{DataFile, Diagnostic, Expr, Header, Map, Name, Op, Set, Span, Type, Var};
use crate::logic::{Computation, Description, Guard};
use crate::model::{CorrespondenceId, DomainId, Notation, Program, Source, SourceId, Variables, quoted, quoted_table};
use crate::plan::{Heading, JoinKind, ROWS_PER_TABLE, Rel, SortKey, StageId, Step, Table, TableColumn, Tally, Window};

use super::Builder;
use super::rows::{Rows, exprs};

/// The rows of a table that count, with a slot for each value that they show.
#[derive(Clone)]
pub(super) struct TableRows {
    pub rows: Rows,
    pub place: Expr,
    /// As `place`, but different for each part that a row is split into.
    pub part: Expr,
}

/// Something that can be wrong with a row: when it is, what it is about, and the value to show.
struct Flaw {
    test: Expr,
    subject: String,
    value: Expr,
    span: Span,
}

impl Builder<'_> {
    pub(super) fn source_rows(&mut self, id: SourceId) -> TableRows {
        if !self.sources.contains_key(&id) {
            let described = self.describe(id);
            self.sources.insert(id, described);
        }
        let TableRows { mut rows, place, part } = self.sources[&id].clone();
        let extra = Var::new(usize::MAX);
        rows.slots.insert(extra, vec![place, part]);
        let mut rows = self.plan.copy(&rows);
        let extras = rows.slots.pop().map(|(_, slot)| slot).unwrap_or_default();
        TableRows { rows, place: extras[0].clone(), part: extras[1].clone() }
    }

    /// The distinct rows of a conversion's or a match's lookup file, with a slot for each variable of its tuples.
    pub(super) fn lookup_rows(&mut self, id: CorrespondenceId) -> Rows {
        if !self.lookups.contains_key(&id) {
            let rows = self.look_up(id);
            self.lookups.insert(id, rows);
        }
        self.plan.copy(&self.lookups[&id])
    }

    fn look_up(&mut self, id: CorrespondenceId) -> Rows {
        let correspondence = &self.model.correspondences[id];
        let Program::Lookup(file) = &correspondence.program else { return Rows::unit() };
        let vars: Vec<Var> = correspondence.tuples.concat().into_iter().unique().collect();
        let header = |(position, &var): (usize, &Var)| {
            (
                var,
                if file.options.headerless {
                    Header::Position(position)
                } else {
                    Header::Named(correspondence.variables[var].name.clone())
                },
            )
        };
        let table = self
            .read(
                &correspondence.name,
                file,
                vars.iter().enumerate().map(header).collect(),
                &correspondence.variables,
                None,
            )
            .0;
        let complete =
            table.rows.rel.filter(Expr::all(table.rows.slots.values().map(|slot| slot[0].clone().present())));
        let cells: Vec<_> = vars
            .iter()
            .map(|&var| (correspondence.variables[var].name.clone(), table.rows.slots[&var][0].clone()))
            .collect();
        let (rel, columns) = self.plan.select(complete, cells);
        let rel = self.plan.keep(
            format!("{}_rows", correspondence.name),
            format!("The lookup of {}.", correspondence.name),
            rel.distinct(),
        );
        let rows =
            Rows { rel, slots: vars.iter().copied().zip(exprs(&columns).into_iter().map(|cell| vec![cell])).collect() };
        if !correspondence.is_match() {
            let repeated = self.plan.repeated(
                rows.rel.clone(),
                correspondence.tuples[0].iter().map(|var| rows.slots[var][0].clone()).collect(),
            );
            let shown = vars
                .iter()
                .map(|&var| (Heading::Value(correspondence.variables[var].name.clone()), rows.slots[&var][0].clone()));
            let diagnostic =
                Diagnostic::error(format!("the lookup of `{}` has several results for one input", correspondence.name));
            self.plan.check(
                repeated,
                shown.collect(),
                diagnostic.at(file.span, "").help("keep one row for each input in this file"),
            );
        }
        rows
    }

    /// The rows that `filter` keeps, and for each column the test that its cell does not fit.
    fn read(
        &mut self,
        name: &Name,
        file: &DataFile,
        headers: Vec<(Var, Header)>,
        variables: &Variables,
        filter: Option<&Expr>,
    ) -> (TableRows, Map<Var, Expr>) {
        let column = |(var, header): (Var, Header)| {
            let variable = &variables[var];
            TableColumn {
                name: variable.name.clone(),
                header,
                ty: self.model.schema.type_of(variable).unwrap_or(Type::Text),
                span: variable.span,
            }
        };
        let vars: Vec<Var> = headers.iter().map(|(var, _)| *var).collect();
        let columns: Vec<TableColumn> = headers.into_iter().map(column).collect();
        let typed: Vec<Var> =
            vars.iter().zip(&columns).filter(|(_, column)| column.ty != Type::Text).map(|(&var, _)| var).collect();
        let reasons = typed.iter().map(|&var| (format!("{}_misfit", variables[var].name).into(), Type::Text));
        let shape = [("row".into(), Type::Integer)]
            .into_iter()
            .chain(columns.iter().map(|it| (it.name.clone(), it.ty)))
            .chain(reasons);
        let stage = self.plan.stage(name.replace('.', "_"), format!("The table {name}."), shape.collect());
        self.plan.steps.push(Step::Read(stage, Table { name: name.clone(), file: file.clone(), columns }));

        let (rel, cells) = self.plan.scan(stage);
        let rows =
            Rows { rel, slots: vars.iter().copied().zip(cells[1..].iter().map(|cell| vec![cell.clone()])).collect() };
        let reasons: Map<Var, Expr> = typed.into_iter().zip(cells[1 + vars.len()..].iter().cloned()).collect();
        let misfit: Map<Var, Expr> = reasons.iter().map(|(&var, reason)| (var, reason.clone().present())).collect();
        let place = place(stage, cells[0].clone());

        // A row is ignored only on the word of cells that could be read.
        let is_legible =
            |test: &Expr| Expr::any(test.vars().iter().filter_map(|var| misfit.get(var).cloned())).negated();
        let tests = filter.map_or(&[][..], Expr::conjuncts);
        let ignored = Expr::any(tests.iter().map(|test| {
            Expr::all([rows.evaluate(test).untrue(), is_legible(test), rows.evaluate(&test.failure()).negated()])
        }));
        let mut flaws: Vec<Flaw> = reasons
            .iter()
            .map(|(&var, reason)| Flaw {
                test: misfit[&var].clone(),
                subject: quoted(&variables[var].name),
                value: reason.clone(),
                span: variables[var].span,
            })
            .collect();
        if let Some(filter) = filter {
            let value = Expr::text("its arithmetic or a cast fails");
            flaws.push(Flaw {
                test: rows.evaluate(&filter.failure()),
                subject: "where".into(),
                value,
                span: file.span,
            });
            let places = self.plan.places(rows.rel.clone().filter(ignored.clone()), &place);
            self.plan.count(name, Tally::Ignored, places);
        }
        let diagnostic = Diagnostic::error(format!("{} has cells that do not fit their type", quoted_table(name)))
            .help("correct the cells, or declare how the file spells them, as in `with (null = 'n/a')`");
        self.check_flaws(&rows.rel.clone().filter(ignored.negated()), &place, flaws, ["column", "cause"], diagnostic);
        let kept = filter.map_or(Expr::TRUE, |filter| rows.evaluate(filter));
        (TableRows { rows: rows.filter(kept), part: place.clone(), place }, misfit)
    }

    fn describe(&mut self, id: SourceId) -> TableRows {
        let (source, description) = (&self.model.sources[id], self.logic.description(id));
        let headers = (0..).map(Var).zip(source.columns.iter().cloned()).collect();
        let (mut table, misfit) =
            self.read(&source.name, &source.file, headers, &source.variables, source.filter.as_ref());
        for (var, variable) in (0..).map(Var).zip(&source.variables) {
            if let (Some(constant), Some(ty)) = (&variable.constant, self.model.schema.type_of(variable)) {
                table.rows.slots.insert(var, vec![Expr::Const(constant.clone(), ty)]);
            }
        }
        self.compute(source, description, &mut table);
        if !description.computed.is_empty() || source.filter.is_some() {
            let about = format!("The rows of {} that its description is about, with what it computes.", source.name);
            table.rows.rel =
                self.plan.keep(format!("{}_described", source.name.replace('.', "_")), about, table.rows.rel);
        }
        // A cell that does not fit is reported once, and not again as a null.
        let legible = table.rows.clone().filter(Expr::any(misfit.into_values()).negated());
        self.check_source(source, description, &TableRows { rows: legible, ..table.clone() });
        table
    }

    fn compute(&mut self, source: &Source, description: &Description, table: &mut TableRows) {
        let mut pending: Map<Var, Vec<(&Guard, &Computation)>> = Map::default();
        description.computed.iter().for_each(|(guard, var, how)| pending.entry(*var).or_default().push((guard, how)));
        let mut parts = Vec::new();
        while !pending.is_empty() {
            // A value with one definition needs no guard, since the facts that hold it have theirs.
            let inputs = |ways: &[(&Guard, &Computation)]| -> Vec<Var> {
                let tests = ways.iter().filter(|_| ways.len() > 1).flat_map(|(guard, _)| description.tests(guard));
                tests.chain(ways.iter().map(|(_, how)| how.expr().clone())).flat_map(|expr| expr.vars()).collect()
            };
            let ready = pending.iter().position(|(_, ways)| inputs(ways).iter().all(|var| !pending.contains_key(var)));
            let Some((var, ways)) = pending.shift_remove_index(ready.unwrap_or(0)) else { break };
            let name = source.variables[var].name.clone();
            let mut values = Vec::new();
            for &(guard, how) in &ways {
                let holds =
                    if ways.len() > 1 { table.rows.evaluate(&Expr::all(description.tests(guard))) } else { Expr::TRUE };
                let value = table.rows.evaluate(how.expr()).only_if(holds);
                values.push(match how {
                    Computation::Expr(_) => value,
                    Computation::Split(_, separator) => {
                        self.split(source, table, name.clone(), value, separator, &mut parts)
                    }
                });
            }
            let ty = values[0].ty();
            let value = self.plan.extend(&mut table.rows.rel, name, Expr::first_of(values, ty));
            table.rows.slots.insert(var, vec![value]);
        }
        if !parts.is_empty() {
            let number = self.plan.column("part", Type::Integer);
            let order = [table.place.clone()]
                .into_iter()
                .chain(parts)
                .map(|expr| SortKey { expr, descending: false })
                .collect();
            table.part = table.place.substitute(&mut |_, _| number.expr());
            table.rows.rel =
                Rel::Window(Box::new(table.rows.rel.clone()), vec![(number.var, Window::Rank(Vec::new(), order))]);
        }
    }

    /// A row with no parts stays, since it may state other things.
    fn split(
        &mut self,
        source: &Source,
        table: &mut TableRows,
        name: Name,
        text: Expr,
        separator: &Name,
        parts: &mut Vec<Expr>,
    ) -> Expr {
        let rel = self.plan.keep(
            format!("{}_whole", source.name.replace('.', "_")),
            format!("The rows of {}, before `split`.", source.name),
            table.rows.rel.clone(),
        );
        let (texts, columns) = self.plan.select(rel.clone(), [("text".into(), text.clone())]);
        let part = self.plan.column(name, Type::Text);
        let pieces = Rel::Split(Box::new(texts.distinct()), part.var, columns[0].expr(), separator.clone());
        table.rows.rel = rel.join(JoinKind::Left, pieces.distinct(), text.equals(columns[0].expr()));
        parts.push(part.expr());
        part.expr()
    }

    fn check_source(&mut self, source: &Source, description: &Description, table: &TableRows) {
        let (name, rows) = (quoted_table(&source.name), &table.rows);
        let notation = Notation::new(self.model, &source.variables);
        let holds = |guard: &Guard| rows.evaluate(&Expr::all(description.tests(guard)));
        let values = |expr: &Expr| {
            quote_values(expr.vars().into_iter().unique().map(|var| (notation.var(var), rows.slots.get(&var))))
        };

        let mut flaws = Vec::new();
        for (guard, var, how) in &description.computed {
            let (test, subject) =
                (Expr::all([holds(guard), rows.evaluate(&how.expr().failure())]), notation.expr(how.expr()));
            flaws.push(Flaw { test, subject, value: values(how.expr()), span: source.variables[*var].span });
        }
        for (test, span) in description.branches.iter().map(|branch| (&branch.test, &source.span)) {
            flaws.push(Flaw {
                test: rows.evaluate(&test.failure()),
                subject: notation.expr(test),
                value: values(test),
                span: *span,
            });
        }
        let diagnostic = Diagnostic::error(format!("a computation fails on rows of {name}"))
            .help("it overflows, divides by zero or casts what does not fit; guard it with `case`, or leave the rows out with `where`");
        self.check_flaws(&rows.rel, &table.place, flaws, ["expression", "values"], diagnostic);

        let mut flaws = Vec::new();
        for (var, guards) in
            description.required().into_iter().filter(|(var, _)| source.variables[*var].constant.is_none())
        {
            let test = Expr::all([Expr::any(guards.into_iter().map(holds)), rows.slots[&var][0].clone().null_test()]);
            flaws.push(Flaw {
                test,
                subject: notation.var(var),
                value: Expr::text("null"),
                span: source.variables[var].span,
            });
        }
        let diagnostic = Diagnostic::error(format!("{name} has no value where its description needs one")).help(
            "if the cell may be empty, mark it `optional` (`name?` in a field); or leave the rows out with `where`",
        );
        self.check_flaws(&rows.rel, &table.place, flaws, ["column", "value"], diagnostic);

        let mut flaws = Vec::new();
        for ((var, domain), guards) in self.promised_domains(source, description) {
            let value = rows.slots[&var][0].clone();
            let Some(fits) = self.model.schema.domain_condition(domain, &value) else { continue };
            let test = Expr::all([Expr::any(guards.into_iter().map(holds)), value.clone().present(), fits.untrue()]);
            let subject = format!("{} :: {}", notation.var(var), quoted(&self.model.schema.domains[domain].name));
            flaws.push(Flaw { test, subject, value: value.cast(Type::Text), span: source.variables[var].span });
        }
        let diagnostic = Diagnostic::error(format!("{name} has values outside their domain"))
            .help("correct the values, widen the domain, or leave the rows out with `where`");
        self.check_flaws(&rows.rel, &table.place, flaws, ["column", "value"], diagnostic);

        let parts = description.parts();
        let broken = |(test, span): &(Expr, Span)| {
            let has_parts = test
                .vars()
                .into_iter()
                .filter(|var| parts.contains(var))
                .map(|part| rows.slots[&part][0].clone().present());
            Flaw {
                test: Expr::all(has_parts.chain([rows.evaluate(test).untrue()])),
                subject: notation.expr(test),
                value: values(test),
                span: *span,
            }
        };
        let what = if description.choices.is_empty() {
            "break a condition of its description"
        } else {
            "fit no alternative, or break a condition, of its description"
        };
        let diagnostic = Diagnostic::error(format!("rows of {name} {what}"))
            .help("describe these rows too, or leave them out with `where`");
        // An alternative's own alternatives are part of its test.
        self.check_flaws(
            &rows.rel,
            &table.place,
            description.conditions.iter().map(broken).collect(),
            ["condition", "values"],
            diagnostic,
        );

        for (key, span) in &source.keys {
            let cells: Vec<_> =
                key.iter().map(|&var| (source.variables[var].name.clone(), rows.slots[&var][0].clone())).collect();
            let (once_each, columns) = self
                .plan
                .select(rows.rel.clone(), cells.iter().cloned().chain([("place".into(), table.place.clone())]));
            let once_each = if description.splits() { once_each.distinct() } else { once_each };
            let repeated = self.plan.repeated(once_each, exprs(&columns[..key.len()]));
            let headings = cells.into_iter().map(|(name, _)| Heading::Value(name)).chain([Heading::Place]);
            let diagnostic = Diagnostic::error(format!("rows of {name} share their key"))
                .at(*span, "")
                .help("remove the repeated rows, or this `key`");
            self.plan.check(repeated, headings.zip(exprs(&columns)).collect(), diagnostic);
        }
    }

    /// The domains that each shown value is said to be in, with the rows that say so. A conversion checks its own result.
    fn promised_domains<'d>(
        &self,
        source: &Source,
        description: &'d Description,
    ) -> Map<(Var, DomainId), Set<&'d Guard>> {
        let schema = &self.model.schema;
        let mut promised: Map<_, Set<_>> = Map::default();
        for fact in &description.facts {
            for (position, &var) in fact.atom.args.iter().enumerate().filter(|(_, var)| description.shown[var.index()])
            {
                let Some(own) = source.variables[var]
                    .domain
                    .filter(|&own| self.model.cleansers(own, (fact.atom.pred, position)).is_empty())
                else {
                    continue;
                };
                let range = schema.range(fact.atom.pred, position).and_then(|range| range.domain());
                let narrower = range.filter(|&range| {
                    schema.representation(range) == schema.representation(own)
                        && !schema.domains[own].ancestors.contains(&range)
                });
                for domain in [own].into_iter().chain(narrower) {
                    promised.entry((var, domain)).or_default().insert(&fact.guard);
                }
            }
        }
        promised
    }

    /// One check for many flaws of one kind, which shows the first flaw of each row.
    fn check_flaws(
        &mut self,
        rel: &Rel,
        place: &Expr,
        mut flaws: Vec<Flaw>,
        headings: [&str; 2],
        diagnostic: Diagnostic,
    ) {
        flaws.retain(|flaw| flaw.test != Expr::FALSE);
        let Some(first) = flaws.first() else { return };
        let pick = |cell: &dyn Fn(&Flaw) -> Expr| {
            let Some((last, others)) = flaws.split_last().filter(|(_, others)| !others.is_empty()) else {
                return cell(first);
            };
            Expr::Call(
                Op::Case,
                others.iter().flat_map(|flaw| [flaw.test.clone(), cell(flaw)]).chain([cell(last)]).collect(),
                Type::Text,
            )
        };
        let shown = vec![
            (Heading::Place, place.clone()),
            (Heading::Value(headings[0].into()), pick(&|flaw| Expr::text(&flaw.subject))),
            (Heading::Value(headings[1].into()), pick(&|flaw| flaw.value.clone())),
        ];
        let (from, to) = flaws.iter().map(|flaw| flaw.span).minmax().into_option().unwrap_or_default();
        self.plan.check(
            rel.clone().filter(Expr::any(flaws.iter().map(|flaw| flaw.test.clone()))),
            shown,
            diagnostic.at(from.to(to), ""),
        );
    }
}

/// A row's place, from its number in a stage.
pub(super) fn place(stage: StageId, number: Expr) -> Expr {
    Expr::integer(i64::from(stage.0) * ROWS_PER_TABLE).plus(number)
}

/// Text such as `a = 1, b = null`.
pub(super) fn quote_values<'a>(values: impl Iterator<Item = (String, Option<&'a Vec<Expr>>)>) -> Expr {
    let mut text = Expr::text("");
    for (position, (name, slot)) in values.enumerate() {
        let value = slot.map_or(Expr::null(Type::Text), |slot| slot[0].clone().cast(Type::Text));
        let label = Expr::text(&format!("{}{name} = ", if position == 0 { "" } else { ", " }));
        for piece in [label, Expr::first_of(vec![value, Expr::text("null")], Type::Text)] {
            text = if text == Expr::text("") { piece } else { Expr::Call(Op::Concat, vec![text, piece], Type::Text) };
        }
    }
    text
}
