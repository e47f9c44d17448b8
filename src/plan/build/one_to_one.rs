//! Of the pairs that a `one_to_one` match finds, those that leave no doubt.

use crate::base::{Expr, Op, Type};
use crate::model::CorrespondenceId;
use crate::plan::{Column, JoinKind, Plan, Rel, SortKey, Summary, Tally, Window};
use crate::rewrite::{AskedLink, Supply};

use super::Mediation;
use super::rows::exprs;

impl<'a> Mediation<'a, '_> {
    pub(super) fn sole_partners(&mut self, id: CorrespondenceId, links: &[&'a AskedLink]) -> (Rel, Vec<Expr>) {
        let name = &self.model.correspondences[id].name;
        let [one, other, partners, others_partners] =
            ["one", "other", "partners", "partners"].map(|name| self.builder.plan.column(name, Type::Integer));
        let (mut both_ways, mut score) = (Vec::new(), None);
        for link in links {
            let (pairs, cells) = self.pairs(link);
            let pairs = pairs.filter(cells[0].clone().compare(Op::NotEqual, cells[1].clone()));
            let pairs =
                self.builder.plan.keep(format!("{name}_pairs"), format!("The objects that {name} matches."), pairs);
            score = cells.get(2).map(|cell| self.builder.plan.column("score", cell.ty()));
            let mut reversed = cells.clone();
            reversed.swap(0, 1);
            both_ways.extend([(pairs.clone(), reversed), (pairs, cells)]);
        }
        let pairs = Plan::stack(both_ways, &[&[one, other], score.as_slice()].concat());
        let mut summaries = Vec::new();
        let score = score.map(|score| self.builder.plan.summarise(&mut summaries, "score", Summary::Max(score.expr())));
        let pairs = pairs.group(vec![one, other], summaries);

        let (tables, own) = self.tables_of_objects(links[0]);
        let (theirs, their) =
            self.builder.plan.select(tables.clone(), own.iter().map(|column| ("other".into(), column.expr())));
        let (doubled, ends) =
            self.builder.plan.select(pairs.clone(), [("one".into(), one.expr()), ("other".into(), other.expr())]);
        let in_one_table = doubled.join(JoinKind::Inner, tables, ends[0].expr().equals(own[0].expr())).join(
            JoinKind::Semi,
            theirs,
            Expr::all([ends[1].expr().equals(their[0].expr()), own[1].expr().equals(their[1].expr())]),
        );
        let pairs = pairs.join(
            JoinKind::Anti,
            in_one_table,
            Expr::all([one.expr().equals(ends[0].expr()), other.expr().equals(ends[1].expr())]),
        );

        let (mut pairs, mut counts, mut tops) = (pairs, Vec::new(), Vec::new());
        for (end, count) in [(one, partners), (other, others_partners)] {
            counts.push((count.var, Window::Count([end.expr()].into_iter().chain(score.clone()).collect())));
            if let Some(expr) = score.clone() {
                let rank = self.builder.plan.column("rank", Type::Integer);
                pairs = Rel::Window(
                    Box::new(pairs),
                    vec![(rank.var, Window::Rank(vec![end.expr()], vec![SortKey { expr, descending: true }]))],
                );
                tops.push(rank.expr().equals(Expr::integer(1)));
            }
        }
        let about = format!("Each object with those that {name} could merge it with.");
        let candidates =
            self.builder.plan.keep(format!("{name}_candidates"), about, Rel::Window(Box::new(pairs), counts));
        let is_sole = |count: Column| count.expr().equals(Expr::integer(1));
        let torn = candidates
            .clone()
            .filter(Expr::all(tops.first().cloned().into_iter().chain([is_sole(partners).negated()])))
            .project(vec![(one.var, one.expr())])
            .distinct();
        self.builder.plan.count(name, Tally::Objects("left unmatched, with several candidates".into()), torn);
        (
            candidates.filter(Expr::all(tops.into_iter().chain([is_sole(partners), is_sole(others_partners)]))),
            exprs(&[one, other]),
        )
    }

    /// Each object, as it is merged before the link, with each table that has a row of it.
    fn tables_of_objects(&mut self, link: &'a AskedLink) -> (Rel, [Column; 2]) {
        let rewriting = self.rewriting;
        let mut inputs = Vec::new();
        for &(id, term) in &rewriting.identities[&link.family].occurrences {
            let view = &rewriting.views[id];
            let Some(source) = view.source().filter(|source| rewriting.tables.contains(source)) else { continue };
            let Some(fact) = view.atoms().position(|atom| atom.args.contains(&term)) else { continue };
            let mut supplier = self.supplier(id, &rewriting.questions[link.question].scope);
            let object = self.take(&mut supplier, &Supply { fact, term, route: None }, false).remove(0);
            inputs.push((self.audit(&mut supplier), vec![object, Expr::integer(source.index() as i64)]));
        }
        let columns = ["object", "source"].map(|name| self.builder.plan.column(name, Type::Integer));
        let about = "Each object with the tables that have a row of it.".to_owned();
        (self.builder.plan.keep("tables_of_objects", about, Plan::stack(inputs, &columns).distinct()), columns)
    }
}
