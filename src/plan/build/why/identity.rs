//! The keys and matches that made one object of several rows.

use itertools::Itertools;

use crate::base::{Expr, Map, Op, Type};
use crate::logic::Origin;
use crate::plan::build::Mediation;
use crate::plan::build::rows::Rows;
use crate::plan::{Heading, JoinKind, Plan, Rel, StageId, Topic};
use crate::rewrite::{AskedLink, Family};

impl Mediation<'_, '_> {
    pub(super) fn exhibit_links(&mut self, objects: &Map<Family, Vec<(Rel, Vec<Expr>)>>) {
        for link in self.rewriting.links.iter().filter(|link| link.before.is_none()) {
            let Some((met, &merges)) = objects.get(&link.family).zip(self.components.get(&(link.family, None))) else {
                continue;
            };
            let object = self.builder.plan.column("object", Type::Integer);
            let met = Plan::stack(met.clone(), &[object]);
            let met = self.builder.plan.keep("met", "The objects behind the rows that are explained.".into(), met);
            self.exhibit_link(link, merges, &met, &object.expr());
        }
    }

    fn exhibit_link(&mut self, link: &AskedLink, merges: StageId, met: &Rel, object: &Expr) {
        let question = &self.rewriting.questions[link.question];
        let mut rows = self.again(|this| this.answers(link.question));
        let (ends, signature) = question.outputs.split_at(if link.shape.is_pairwise() { 2 } else { 1 });
        let mut roots = Vec::new();
        for end in ends {
            let (members, cells) = self.builder.plan.scan(merges);
            let members = members.join(JoinKind::Semi, met.clone(), cells[1].clone().equals(object.clone()));
            rows.rel = rows.rel.join(JoinKind::Inner, members, rows.slots[end][0].clone().equals(cells[0].clone()));
            roots.push(cells[1].clone());
        }
        let row = |number: Expr| (Heading::Place, self.show_object(link.family, &[number], "object").remove(0).1);
        let mut shown = vec![row(rows.slots[&ends[0]][0].clone())];
        if let [one, other] = ends {
            // A match finds each pair both ways round.
            let [one, other] = [one, other].map(|end| rows.slots[end][0].clone());
            let is_less = one.clone().compare(Op::Less, other.clone());
            let pick = |this: &Expr, that: &Expr| {
                row(Expr::Call(Op::Case, vec![is_less.clone(), this.clone(), that.clone()], Type::Integer))
            };
            shown = vec![pick(&one, &other), pick(&other, &one)];
            rows =
                rows.filter(Expr::all([one.compare(Op::NotEqual, other), roots[0].clone().equals(roots[1].clone())]));
        } else {
            let Rows { rel, slots } = &rows;
            let cells = signature.iter().flat_map(|var| slots[var].iter().map(|cell| (*var, cell.clone())));
            let cells =
                cells.map(|(var, cell)| self.likeness(question.variables[var].domain, cell)).chain(roots).collect();
            rows.rel = self.builder.plan.repeated(rel.clone(), cells);
        }
        let shown = [self.show_found(question, &rows, |var| !ends.contains(&var)), shown].concat();
        let title = format!("one {}, by {}", self.model.schema.entities[link.family.0].name, self.link_name(link));
        self.builder.exhibit(Topic::Identity, title, rows.rel, shown);
    }

    fn link_name(&self, link: &AskedLink) -> String {
        let schema = &self.model.schema;
        match self.builder.logic.rules[link.rule].origin {
            Origin::Key(id) => {
                format!("key ({})", schema.keys[id].attributes.iter().map(|&it| &schema.attributes[it].name).join(", "))
            }
            Origin::Match(id) => format!("the match {}", self.model.correspondences[id].name),
            Origin::SingleValued(id) => format!("being the one value of {}", schema.qualified(id)),
            _ => "an assertion".into(),
        }
    }
}
