//! Merging clauses, which join their target's list in the order of the text.

use itertools::Itertools;

use super::names::Declared;
use super::scope::{Place, Scope};
use super::{Resolver, all};
use crate::base::{Diagnostic, Expr, Span, Var, counted, ticked};
use crate::model::{Merging, Variable};
use crate::syntax;

impl Resolver<'_> {
    pub(super) fn merging(&mut self, declared: &Declared<'_, syntax::Merging>) {
        let id = self.find("target", &declared.target, |names| &names.targets);
        self.distinct("declared", declared.parts.iter().map(|(name, _)| name));
        self.distinct("listed", declared.parts.iter().flat_map(|(_, tables)| tables));
        let parts = all(declared.parts.iter().map(|(name, tables)| Some((name.text.clone(), self.tables(tables)?))));
        if let [(only, _)] = &declared.parts[..] {
            let error = Diagnostic::error("a merging clause needs two parts or more").at(only.span, "");
            return self.report(error.help("add another, as in `a from crm and b from web`"));
        }
        let Some((id, target)) = id.and_then(|id| Some((id, self.targets[id.index()].as_ref()?))) else { return };
        let columns = target.variables[..target.columns.len()].to_vec();

        let mut scope = Scope::new(self, Place::Merging);
        for ((part, _), column) in declared.parts.iter().cartesian_product(&columns) {
            if let Some(domain) = column.domain {
                scope.given(format!("{}.{}", part.text, column.name).into(), part.span, domain);
            }
        }
        let condition = scope.condition(&declared.condition);
        let rows = all(declared.rows.iter().map(|(cells, span)| scope.row(cells, *span, &columns)));
        if let (Some(parts), Some(condition), Some(rows), Some(target)) =
            (parts, condition, rows, &mut self.targets[id.index()])
        {
            target.mergings.push(Merging { span: declared.span, parts, condition, rows });
        }
    }
}

impl Scope<'_, '_, '_> {
    fn row(&mut self, cells: &[syntax::Expr], span: Span, columns: &[Variable]) -> Option<Vec<Expr>> {
        if cells.len() != columns.len() {
            let (given, wanted) = (counted(cells.len(), "value"), counted(columns.len(), "column"));
            let error = Diagnostic::error(format!("this row has {given}, and the target has {wanted}")).at(span, "");
            let help = format!("give {}, in that order", ticked(columns.iter().map(|column| &column.name), "and"));
            return self.resolver.refuse(error.help(help));
        }
        all(cells.iter().enumerate().map(|(index, cell)| self.computation(cell, Var::new(index))))
    }
}
