//! Which objects are one: the shape of an identity, the links that merge numbered objects, the checks on shared keys.

use crate::base::{Diagnostic, Expr, Name, Op, Type, Var};
use crate::model::Pred;
use crate::plan::{Column, Heading, JoinKind, Plan, Rel, StageId, Step, Summary};
use crate::rewrite::{AskedLink, Family, KeyPart, LinkShape, Stop};

use super::Mediation;
use super::rows::{Rows, agree, exprs};
use super::supply::{ANONYMOUS, PLACES};

impl<'a> Mediation<'a, '_> {
    /// The cells that identify an object of the family.
    pub(super) fn id_shape(&self, family: Family) -> Vec<(Name, Type)> {
        match self.rewriting.key(family) {
            Some(key) => key.parts.iter().flat_map(|part| self.part_shape(part)).collect(),
            None => vec![(format!("{}_id", self.model.schema.entities[family.0].name).into(), Type::Integer)],
        }
    }

    pub(super) fn part_shape(&self, part: &KeyPart) -> Vec<(Name, Type)> {
        if let Some(family) = self.builder.catalog.family_at(Pred::Attribute(part.attribute), 1) {
            return self.id_shape(family);
        }
        let ty = part.domain.and_then(|domain| self.model.schema.domains[domain].ty).unwrap_or(Type::Text);
        vec![(
            self.model.schema.attributes[part.attribute].name.clone(),
            self.likeness(part.domain, Expr::Var(Var(0), ty)).ty(),
        )]
    }

    /// An object as a user knows it: by its key, else by its first row.
    pub(super) fn show_object(&self, family: Family, id: &[Expr], name: &str) -> Vec<(Heading, Expr)> {
        if self.rewriting.key(family).is_none() {
            let place = Expr::Call(Op::Remainder, vec![id[0].clone(), Expr::integer(PLACES)], Type::Integer);
            let name = if name == "object" { &self.model.schema.entities[family.0].name } else { name };
            return vec![(Heading::Object(name.into()), place)];
        }
        let heading = |(part, _): (Name, Type)| {
            Heading::Value(if name == "object" { part } else { format!("{name}.{part}").into() })
        };
        self.id_shape(family).into_iter().map(heading).zip(id.iter().cloned()).collect()
    }

    /// The least number of the object that `number` is merged into.
    pub(super) fn merged(&mut self, rel: &mut Rel, family: Family, before: Option<Stop>, number: Expr) -> Expr {
        let Some(stage) = self.merged_numbers(family, before) else { return number };
        let name = self.id_shape(family).remove(0).0;
        let number = self.builder.plan.extend(rel, name.clone(), number);
        let (merges, cells) = self.builder.plan.scan(stage);
        *rel = std::mem::replace(rel, Rel::Unit).join(JoinKind::Left, merges, number.clone().equals(cells[0].clone()));
        self.builder.plan.extend(rel, name, Expr::first_of(vec![cells[1].clone(), number], Type::Integer))
    }

    /// The stage that gives each linked number the least that it is merged with, if the family has links.
    pub(super) fn merged_numbers(&mut self, family: Family, before: Option<Stop>) -> Option<StageId> {
        self.rewriting.links.iter().find(|link| (link.family, link.before) == (family, before))?;
        let entity = &self.model.schema.entities[family.0].name;
        Some(*self.components.entry((family, before)).or_insert_with(|| {
            let columns = vec![("number".into(), Type::Integer), ("object".into(), Type::Integer)];
            self.builder.plan.stage(
                format!("{entity}_identity"),
                format!("Which rows speak of the same {entity}."),
                columns,
            )
        }))
    }

    pub(super) fn define_components(&mut self, family: Family, before: Option<Stop>, stage: StageId) {
        let ends = [self.builder.plan.column("one", Type::Integer), self.builder.plan.column("other", Type::Integer)];
        let mut inputs = Vec::new();
        let links: Vec<&'a AskedLink> =
            self.rewriting.links.iter().filter(|link| (link.family, link.before) == (family, before)).collect();
        // The alternatives of a `one_to_one` match compete for the same objects.
        for rivals in
            links.chunk_by(|one, other| matches!(one.shape, LinkShape::OneToOne(_)) && one.shape == other.shape)
        {
            let (pairs, cells) = match rivals[0].shape {
                LinkShape::OneToOne(id) => self.sole_partners(id, rivals),
                _ => self.pairs(rivals[0]),
            };
            let pairs = Plan::stack(
                vec![(pairs.filter(cells[0].clone().compare(Op::NotEqual, cells[1].clone())), cells)],
                &ends,
            );
            let entity = &self.model.schema.entities[family.0].name;
            let columns = ["link", "one", "other"].map(|name| (name.into(), Type::Integer)).to_vec();
            let grown = self.builder.plan.stage(
                format!("{entity}_links"),
                format!("Rows that speak of the same {entity}."),
                columns,
            );
            self.builder.plan.steps.push(Step::Grow(grown, pairs));
            let (rel, cells) = self.builder.plan.scan(grown);
            inputs.push((rel, cells[1..].to_vec()));
        }
        self.builder.plan.steps.push(Step::Components(stage, Plan::stack(inputs, &ends)));
    }

    pub(super) fn pairs(&mut self, link: &AskedLink) -> (Rel, Vec<Expr>) {
        if link.shape.is_pairwise() {
            let rows = self.answers(link.question);
            return (rows.rel, rows.slots.into_values().flatten().collect());
        }
        // Linking each object to the least with its signature takes one pair an object, not one for every two.
        let (signed, columns) = self.signatures(link);
        let signed = self.builder.plan.keep("signatures", "Each object with what identifies it.".into(), signed);
        let (mut groups, copies) =
            self.builder.plan.select(signed.clone(), columns.iter().map(|column| ("signature".into(), column.expr())));
        let (mut summaries, mut tests) = (Vec::new(), Vec::new());
        let mut object = copies[0].expr();
        if !link.identifiers.is_empty() {
            object = self.merged(&mut groups, link.family, Some(Stop::Fillers), object);
        }
        for &identifier in &link.identifiers {
            let Rows { rel, slots } = self.answers(identifier);
            groups = groups.join(JoinKind::Left, rel, object.clone().equals(slots[0][0].clone()));
            for cell in &slots[1] {
                let question = &self.rewriting.questions[identifier];
                let family = self.builder.catalog.family_of(Var(1), question.atoms());
                // Two objects that nothing identifies may well be one.
                let is_known = match family.filter(|&family| self.rewriting.key(family).is_none()) {
                    Some(_) => cell.clone().compare(Op::Less, Expr::integer(ANONYMOUS)),
                    None => Expr::TRUE,
                };
                let cell = self.likeness(question.variables[Var(1)].domain, cell.clone()).only_if(is_known);
                let least = self.builder.plan.summarise(&mut summaries, "least", Summary::Min(cell.clone()));
                tests.push(
                    least
                        .compare(Op::Same, self.builder.plan.summarise(&mut summaries, "greatest", Summary::Max(cell))),
                );
            }
        }
        let least = self.builder.plan.summarise(&mut summaries, "least", Summary::Min(copies[0].expr()));
        let greatest = self.builder.plan.summarise(&mut summaries, "greatest", Summary::Max(copies[0].expr()));
        tests.push(least.clone().compare(Op::Less, greatest));
        let groups = groups.group(copies[1..].to_vec(), summaries).filter(Expr::all(tests));
        (
            signed.join(JoinKind::Inner, groups, agree(&exprs(&columns[1..]), &exprs(&copies[1..]), Op::Equal)),
            vec![columns[0].expr(), least],
        )
    }

    /// The cells of each object's identity, then those of its signature in the form in which they are compared.
    fn signatures(&mut self, link: &AskedLink) -> (Rel, Vec<Column>) {
        let (question, rows) = (&self.rewriting.questions[link.question], self.answers(link.question));
        let cells = rows.slots.iter().flat_map(|(&var, slot)| slot.iter().map(move |cell| (var, cell)));
        let cells: Vec<_> = cells
            .map(|(var, cell)| {
                (self.builder.plan.name_of(cell), self.likeness(question.variables[var].domain, cell.clone()))
            })
            .collect();
        self.builder.plan.select(rows.rel, cells)
    }

    /// In a family with a shared key, objects that another key would merge are in conflict about the first.
    pub(super) fn check_other_key(&mut self, link: &AskedLink) {
        let Some(key) = self.rewriting.key(link.family) else { return };
        let (signed, columns) = self.signatures(link);
        let signed =
            self.builder.plan.keep("signatures", "Each object with another of its keys.".into(), signed.distinct());
        let (id, signature) = columns.split_at(self.id_shape(link.family).len());
        let repeated = self.builder.plan.repeated(signed, exprs(signature));
        let names = |columns: &[Column]| {
            columns.iter().map(|column| self.builder.plan.name_of(&column.expr())).collect::<Vec<_>>()
        };
        let (own, other) = (names(id).join(", "), names(signature).join(", "));
        let shown = names(signature)
            .into_iter()
            .chain(names(id))
            .map(Heading::Value)
            .zip(exprs(signature).into_iter().chain(exprs(id)))
            .collect();
        let entity = &self.model.schema.entities[link.family.0].name;
        let diagnostic = Diagnostic::error(format!("one {entity}, by `{other}`, has several values of `{own}`"))
            .at(self.builder.logic.rules[link.rule].span, "this says that they are one object")
            .at(self.model.schema.keys[key.id].span, "which has one value of this")
            .help(format!(
                "correct the rows, drop the key that does not hold, or merge them with\nreconcile {} by min;",
                self.model.schema.qualified(key.parts[0].attribute)
            ));
        self.builder.plan.check(repeated, shown, diagnostic);
    }
}
