//! Sources and warehouse tables.

use itertools::Itertools;

use super::names::Declared;
use super::scope::{Holds, Place, Scope};
use super::{Resolver, all};
use crate::base::{Diagnostic, Expr, Type, Value, Var};
use crate::model::Source;
use crate::syntax::{self, Adornment, AdornmentKind, Constant, ExprKind, Ident, LiteralKind};

const QUALITIES: [&str; 4] = ["accuracy", "confidence", "freshness", "availability"];

/// Holds whatever a column that is compared with a decimal constant is likely to hold.
const WIDE_DECIMAL: Type = Type::Decimal { precision: 38, scale: 18 };

impl Resolver<'_> {
    pub(super) fn source(&mut self, declared: &Declared<'_, syntax::Source>) -> Option<Source> {
        let view = &declared.view;
        let file = match &declared.file {
            Some(file) => self.file(file),
            None => self.default_file(&view.name),
        };
        let headers = view.columns.iter().enumerate().map(|(index, column)| self.header(index, column, &file.options));
        let headers = all(headers);

        let mut scope = Scope::new(self, Place::Source);
        let columns = scope.columns(&view.columns);
        let drafts = scope.draft(&view.body);
        scope.declare_domains(&view.adornments);
        scope.infer_domains();
        scope.warn_of_slips();
        scope.default_columns(declared);
        let mut bindings = scope.bindings(columns.iter().copied());
        let drafts = scope.schedule(drafts, &mut bindings);
        scope.infer_computed(&drafts);
        columns.iter().for_each(|&column| scope.require_column(column));

        let mut source = Source {
            name: view.name.text.clone(),
            span: view.name.span,
            declaration: declared.span,
            note: declared.note.clone(),
            warehouse: declared.warehouse,
            complete: declared.complete,
            columns: Vec::new(),
            variables: Vec::new(),
            file,
            filter: declared.filter.as_ref().and_then(|filter| scope.filter(filter)),
            body: scope.build(&drafts),
            row_objects: Vec::new(),
            references: Vec::new(),
            keys: Vec::new(),
            quality: scope.resolver.quality(&view.adornments),
        };
        view.adornments.iter().for_each(|adornment| scope.adorn_source(&mut source, adornment));
        Some(Source { variables: scope.finish()?, columns: headers?, ..source })
    }

    fn quality(&mut self, adornments: &[Adornment]) -> f64 {
        let scores = adornments.iter().flat_map(|adornment| match &adornment.kind {
            AdornmentKind::Quality(scores) => scores.as_slice(),
            _ => &[],
        });
        self.distinct("scored", scores.clone().map(|(name, _)| name));
        scores.filter_map(|(name, score)| self.score(name, score)).product()
    }

    fn score(&mut self, name: &Ident, score: &Constant) -> Option<f64> {
        if !QUALITIES.contains(&name.text.as_str()) {
            return self.refuse(self.not_among("quality", name, &QUALITIES));
        }
        let number = score.value.to_string().parse::<f64>().ok();
        number
            .filter(|number| (0.0..=1.0).contains(number))
            .or_else(|| self.refuse(Diagnostic::error("a quality score is a number from 0 to 1").at(score.span, "")))
    }
}

/// The types of the constants that `expr` compares each variable with.
fn compared(expr: &syntax::Expr) -> impl Iterator<Item = (&str, Type)> {
    expr.walk().filter(|part| part.is_comparison()).flat_map(|comparison| {
        let types = comparison.args.iter().filter_map(|arg| match &arg.kind {
            ExprKind::Constant(Value::Null) => None,
            ExprKind::Constant(Value::Decimal { .. }) => Some(WIDE_DECIMAL),
            ExprKind::Constant(value) => Some(Expr::literal(value.clone()).ty()),
            _ => None,
        });
        let names = comparison.args.iter().filter_map(syntax::Expr::as_name);
        names.flat_map(move |name| types.clone().map(move |ty| (name.as_str(), ty)))
    })
}

impl Scope<'_, '_, '_> {
    /// A misspelled column, or text in double quotes, is a legal variable for an unknown value, so data would go missing.
    fn warn_of_slips(&mut self) {
        let (columns, others) = self.slots.split_at(self.column_count);
        let idle = columns.iter().filter(|slot| slot.holds == Holds::Unknown && !slot.is_read).collect_vec();
        for (var, slot) in (columns.len()..).map(Var::new).zip(others) {
            if slot.domain().is_none() || slot.is_read || slot.name == "_" {
                continue;
            }
            let is_quoted = self.resolver.texts.slice(slot.span).starts_with('"');
            let column =
                (!idle.is_empty()).then(|| self.resolver.suggest(&slot.name, idle.iter().map(|idle| &*idle.name)));
            let help = column.flatten().or_else(|| is_quoted.then(|| "text goes in single quotes".to_owned()));
            let is_lone = || self.uses.iter().filter(|used| used.args.contains(&var)).count() == 1;
            if let Some(help) = help.filter(|_| is_lone()) {
                let warning = Diagnostic::warning(format!("`{}` is no column, so this value is unknown", slot.name));
                self.resolver.report(warning.at(slot.span, "write `_` if that is meant").help(help));
            }
        }
    }

    /// A column that fills no atom has the type of the constants that it is compared with, else it is text.
    fn default_columns(&mut self, source: &syntax::Source) {
        if self.slots[..self.column_count].iter().all(|slot| slot.holds != Holds::Unknown) {
            return;
        }
        let conditions = syntax::literals(&source.view.body)
            .filter_map(|literal| if let LiteralKind::Condition(expr) = literal { Some(expr) } else { None });
        let mut types = hashbrown::HashMap::new();
        for (name, ty) in source.filter.as_deref().into_iter().chain(conditions).flat_map(compared) {
            let known = types.entry(name).or_insert(ty);
            if *known == Type::Integer && ty.is_number() {
                *known = ty;
            }
        }
        for slot in self.slots[..self.column_count].iter_mut().filter(|slot| slot.holds == Holds::Unknown) {
            slot.holds = Holds::Value(self.resolver.bare(types.get(slot.name.as_str()).copied().unwrap_or(Type::Text)));
        }
    }

    fn filter(&mut self, filter: &syntax::Expr) -> Option<Expr> {
        all(filter.names().map(|(name, span)| self.column(&Ident { text: name.clone(), span })))?;
        self.condition(filter)
    }

    fn adorn_source(&mut self, source: &mut Source, adornment: &Adornment) {
        match &adornment.kind {
            AdornmentKind::Domain(..) | AdornmentKind::Quality(_) => {}
            AdornmentKind::Identify(values, object) => self.identify(&mut source.body, values, object, adornment.span),
            AdornmentKind::IdentifyRow(object) => self.mark(&mut source.row_objects, object),
            AdornmentKind::Known(object) => self.mark(&mut source.references, object),
            AdornmentKind::Key(names) => source.keys.extend(self.key(names).map(|key| (key, adornment.span))),
            AdornmentKind::Without(_) | AdornmentKind::OneToOne | AdornmentKind::Best(_) => self.misplaced(adornment),
        }
    }

    fn mark(&mut self, objects: &mut Vec<Var>, name: &Ident) {
        objects.extend(self.object(name).filter(|object| !objects.contains(object)));
    }
}
