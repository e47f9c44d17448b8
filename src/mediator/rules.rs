//! The factorised rewriting, as rules in the language's own notation.

use itertools::Itertools;

use crate::base::{Expr, Map, Set, Value, Var};
use crate::logic::{Guard, Origin};
use crate::model::{Atom, Choice, Notation, Pred, quoted, quoted_table};
use crate::rewrite::{
    AskedLink, Block, Catalog, Entry, LinkShape, Merge, NodeId, NodeKind, Occurrence, Question, Reading, Rewriting,
    Step, ViewOrigin,
};

use super::entry::{RowText, condition, derived_name};
use super::names::Names;
use super::{Derivation, Designer, Rule};

impl Designer<'_> {
    pub(super) fn rules(&self, derivation: &Derivation) -> Vec<Rule> {
        let leaves = derivation.rewriting.leaves();
        let clauses = self.model.targets[derivation.target]
            .mergings
            .iter()
            .map(|clause| self.declaration(clause.span))
            .join("\n");
        let comment = |leaf: &Rewriting| {
            let tables = leaf.tables.iter().map(|&source| quoted_table(&self.model.sources[source].name)).join(", ");
            (leaves.len() > 1).then(|| format!("The part from {tables}, for\n{clauses}"))
        };
        leaves.iter().flat_map(|leaf| self.rules_of(derivation, leaf, comment(leaf))).collect()
    }

    fn rules_of(&self, derivation: &Derivation, rewriting: &Rewriting, comment: Option<String>) -> Vec<Rule> {
        if rewriting.is_empty() {
            return Vec::new();
        }
        let mut writer = Writer { designer: self, catalog: &self.catalog, rewriting, groups: Set::default(), parts: 0 };
        writer.question(rewriting.answer(), comment, &|names| self.head(derivation, names));
        let derived: Map<_, _> = rewriting.derivations.iter().map(|((view, _), &question)| (question, *view)).collect();
        for (id, view) in derived {
            let ViewOrigin::Rule(rule) = rewriting.views[view].origin else { continue };
            let (rule, question) = (&self.catalog.logic.rules[rule], &rewriting.questions[id]);
            let name = derived_name(&self.catalog, rewriting, view, id);
            writer.question(question, Some(self.about_rule(rule)), &|names| call(&name, names, &question.outputs));
        }
        for (id, conversion) in rewriting.contexts.iter().map(|((conversion, _), &id)| (id, *conversion)).unique() {
            let (question, name) = (&rewriting.questions[id], quoted(&self.model.correspondences[conversion].name));
            if question.atoms().next().is_some() {
                writer.question(question, Some(format!("What {name} looks up.")), &|names| {
                    call(&name, names, &question.outputs)
                });
            }
        }
        rewriting.links.iter().filter(|link| rewriting.key(link.family).is_none()).for_each(|link| writer.link(link));
        writer.groups.into_iter().flatten().collect()
    }

    pub(super) fn head(&self, derivation: &Derivation, names: &Names) -> String {
        let target = &self.model.targets[derivation.target];
        let column = |(var, aggregate): (Var, &Option<crate::model::Aggregate>)| match aggregate {
            Some(aggregate) => format!(
                "{} = {}",
                quoted(&target.variables[var].name),
                Notation::with_names(self.model, |var| names.get(var)).aggregate(aggregate)
            ),
            None => names.get(var),
        };
        format!("{}({})", quoted_table(&target.name), (0..).map(Var).zip(&target.columns).map(column).join(", "))
    }

    fn about_rule(&self, rule: &crate::logic::Rule) -> String {
        match rule.origin {
            Origin::Conversion(id) | Origin::Reconciliation(id) => {
                format!("What {} gives.", quoted(&self.model.correspondences[id].name))
            }
            _ => self.declaration(rule.span),
        }
    }

    /// A declaration as it was typed, on one line.
    pub(super) fn declaration(&self, span: crate::base::Span) -> String {
        self.texts.slice(span).split_whitespace().join(" ")
    }
}

fn call(name: &str, names: &Names, vars: &[Var]) -> String {
    format!("{name}({})", vars.iter().map(|&var| names.get(var)).join(", "))
}

struct Writer<'a> {
    designer: &'a Designer<'a>,
    catalog: &'a Catalog<'a>,
    rewriting: &'a Rewriting,
    /// Rules that belong together. A group that several questions use is printed once.
    groups: Set<Vec<Rule>>,
    parts: usize,
}

/// The state of printing one block.
struct Place<'a> {
    question: &'a Question,
    block: &'a Block,
    named: Map<NodeId, String>,
}

impl<'a> Writer<'a> {
    fn question(&mut self, question: &'a Question, comment: Option<String>, head: &dyn Fn(&Names) -> String) {
        let (names, place) = (Names::of_question(question), self.groups.len());
        let alternatives: Vec<_> =
            question.blocks.iter().flat_map(|block| self.block(question, block, &names)).unique().collect();
        if !alternatives.is_empty() {
            self.groups.insert_before(place, vec![Rule { comment, head: head(&names), alternatives }]);
        }
    }

    fn block(&mut self, question: &'a Question, block: &'a Block, names: &Names) -> Vec<Vec<String>> {
        let mut place = Place { question, block, named: Map::default() };
        let covers = block.cover.root().map_or(vec![Vec::new()], |root| self.alternatives(&mut place, root, names));
        let steps = steps(self.catalog, question, block, names, &mut |inner| self.block(question, inner, names));
        covers.into_iter().map(|literals| [literals, steps.clone()].concat()).collect()
    }

    /// The ways in which a node holds.
    fn alternatives(&mut self, place: &mut Place<'a>, id: NodeId, names: &Names) -> Vec<Vec<String>> {
        match &place.block.cover.nodes[id].kind {
            NodeKind::Bucket(entries) => {
                entries.iter().map(|entry| self.entry(place, entry, &mut names.clone())).unique().collect()
            }
            NodeKind::Any(children) => {
                children.iter().flat_map(|&child| self.alternatives(place, child, names)).collect()
            }
            NodeKind::All(_) | NodeKind::Merge(_) => vec![self.literals(place, id, &mut names.clone())],
        }
    }

    /// A node as literals. One with several ways gets a rule of its own.
    fn literals(&mut self, place: &mut Place<'a>, id: NodeId, names: &mut Names) -> Vec<String> {
        let (question, block) = (place.question, place.block);
        let node = &block.cover.nodes[id];
        let atoms: Vec<Atom> = node.atoms.ones().map(|atom| block.atoms[atom].clone()).collect();
        let mut literals = match &node.kind {
            NodeKind::All(children) => children.iter().flat_map(|&child| self.literals(place, child, names)).collect(),
            NodeKind::Bucket(entries) if entries.len() == 1 => self.entry(place, &entries[0], names),
            NodeKind::Merge(merge) => {
                self.merge(question, merge);
                let optional: Vec<Atom> =
                    merge.readings.iter().map(|it| it.atom.clone()).filter(|atom| !atoms.contains(atom)).collect();
                Notation::with_names(self.catalog.model, |var| names.get(var)).atoms_and_optionals(&atoms, &optional)
            }
            NodeKind::Bucket(_) | NodeKind::Any(_) => {
                if !place.named.contains_key(&id) {
                    let names = Names::of_question(question);
                    let mut head =
                        Notation::with_names(self.catalog.model, |var| names.get(var)).atoms(&atoms).join(", ");
                    let is_whole = atoms.len() == 1 && !matches!(atoms[0].pred, Pred::Denied(_)) && !head.is_empty();
                    let comment = if is_whole { "From any of these.".to_owned() } else { self.describe(&atoms, &head) };
                    if !is_whole {
                        self.parts += 1;
                        head = call(&format!("part{}", self.parts), &names, &node.exports);
                    }
                    let (position, alternatives) = (self.groups.len(), self.alternatives(place, id, &names));
                    self.groups.insert_before(
                        position,
                        vec![Rule { comment: Some(comment), head: head.clone(), alternatives }],
                    );
                    place.named.insert(id, head);
                }
                vec![place.named[&id].clone()]
            }
        };
        literals.extend(node.conditions.iter().filter_map(|&test| condition(question, names, &block.conditions[test])));
        literals
    }

    fn describe(&self, atoms: &[Atom], text: &str) -> String {
        match atoms {
            [Atom { pred: Pred::Denied(number), .. }] => {
                self.designer.declaration(self.catalog.logic.rules[self.catalog.logic.denials[*number as usize]].span)
            }
            _ if text.is_empty() => "The objects that a source identifies in this way.".to_owned(),
            _ => text.to_owned(),
        }
    }

    fn entry(&self, place: &Place, entry: &Entry, names: &mut Names) -> Vec<String> {
        RowText::new(self.catalog, self.rewriting, entry.view, names).entry(place.question, place.block, entry)
    }

    /// One inverse rule for each kind of row that speaks of the object.
    fn merge(&mut self, question: &Question, merge: &'a Merge) {
        let mut rows: Map<(Occurrence, Vec<Expr>), Vec<_>> = Map::default();
        for (reading, entry) in
            merge.readings.iter().flat_map(|reading| reading.entries.iter().map(move |entry| (reading, entry)))
        {
            let tests = RowText::new(self.catalog, self.rewriting, entry.view, &mut Names::default())
                .extra_tests(&entry.guard, &entry.facts);
            rows.entry((reading.subject(entry), tests)).or_default().push((reading, entry));
        }
        rows.sort_by(|one, _, other, _| one.0.cmp(&other.0));
        let mut rules = Vec::new();
        for (((id, object), tests), entries) in rows {
            let (view, mut names) = (&self.rewriting.views[id], Names::default());
            let mut row = RowText::new(self.catalog, self.rewriting, id, &mut names);
            let subject = row.term(object);
            let is_optional = |atom: &Atom| {
                tests.is_empty() && view.facts.iter().all(|fact| fact.atom != *atom || !fact.guard.is_empty())
            };
            let identifiers = row.identifiers(object).into_iter();
            let mut head: Vec<_> =
                identifiers.map(|(atom, value)| (atom.pred, vec![subject.clone(), value], is_optional(atom))).collect();
            for (reading, entry) in &entries {
                let atom = &view.facts[entry.facts[0]].atom;
                let value = match reading.value_of(entry) {
                    Some(supply) => Some(row.value(supply, None)),
                    None => {
                        atom.args.get(1).map(|&term| if view.is_hidden(term) { "_".into() } else { row.term(term) })
                    }
                };
                let filler =
                    atom.args.get(1).filter(|&&term| view.term(term).visibility == crate::rewrite::Visibility::Exposed);
                filler.into_iter().for_each(|&term| row.identify(term));
                head.push((atom.pred, [subject.clone()].into_iter().chain(value).collect(), is_optional(atom)));
            }
            tests.iter().for_each(|test| row.test(test));
            let guard =
                entries.iter().fold(Guard::new(), |guard, (_, entry)| crate::logic::within(&guard, &entry.guard));
            rules.push(Rule {
                comment: None,
                head: row.head(head),
                alternatives: vec![row.finish(&question.scope, &guard)],
            });
        }
        if let Some(first) = rules.first_mut() {
            first.comment = Some(self.about_merge(merge));
            self.groups.insert(rules);
        }
    }

    fn about_merge(&self, merge: &Merge) -> String {
        let (model, schema) = (self.catalog.model, &self.catalog.model.schema);
        let entity =
            schema.range(merge.readings[0].atom.pred, 0).and_then(|range| range.entity()).unwrap_or(merge.family.0);
        let entity = quoted(&schema.entities[entity].name);
        let mut lines = vec![match self.rewriting.key(merge.family) {
            Some(key) => format!(
                "One {entity} for each {}.",
                key.parts.iter().map(|part| quoted(&schema.attributes[part.attribute].name)).join(" and ")
            ),
            None if self.rewriting.links.iter().any(|link| link.family == merge.family) => {
                format!("One {entity} for all rows that are linked below.")
            }
            None => format!("One {entity} for each row."),
        }];
        for attribute in merge
            .readings
            .iter()
            .filter(|it| it.value.is_some())
            .filter_map(Reading::attribute)
            .unique()
            .map(|id| &schema.attributes[id])
        {
            let general = attribute.reconcilers.iter().map(|&id| quoted(&model.correspondences[id].name));
            let ways = general.chain(attribute.choices.iter().map(|choice: &Choice| choice.display(model))).join(", ");
            lines.extend((!ways.is_empty()).then(|| format!("{} by {ways}", quoted(&attribute.name))));
        }
        lines.join("\n")
    }

    fn link(&mut self, link: &AskedLink) {
        let (question, rule) = (&self.rewriting.questions[link.question], &self.catalog.logic.rules[link.rule]);
        let (object, others) = (question.outputs[0], &question.outputs[1..]);
        let entity = quoted(&self.catalog.model.schema.entities[link.family.0].name);
        let comment = match rule.origin {
            Origin::Key(_) => format!("Rows that agree on this speak of one {entity}."),
            Origin::SingleValued(id) => format!(
                "Rows that give one object its {} speak of one {entity}.",
                quoted(&self.catalog.model.schema.attributes[id].name)
            ),
            Origin::Match(id) => {
                format!("Objects that {} matches are one.", quoted(&self.catalog.model.correspondences[id].name))
            }
            _ => self.designer.declaration(rule.span),
        };
        self.question(question, Some(comment), &|names| match link.shape {
            LinkShape::Pair | LinkShape::OneToOne(_) => format!("{} = {}", names.get(object), names.get(others[0])),
            LinkShape::Fillers(id) => {
                let filled = Atom::new(Pred::Attribute(id), [others[0], object]);
                Notation::with_names(self.catalog.model, |var| names.get(var)).atoms(&[filled]).concat()
            }
            LinkShape::Signature => {
                format!("identify([{}], {})", others.iter().map(|&var| names.get(var)).join(", "), names.get(object))
            }
        });
    }
}

/// What a block does after its cover. `inner` gives the alternatives of a nested block.
pub(super) fn steps<'a>(
    catalog: &Catalog,
    question: &Question,
    block: &'a Block,
    names: &Names,
    inner: &mut dyn FnMut(&'a Block) -> Vec<Vec<String>>,
) -> Vec<String> {
    let expr = |expr: &Expr| expr.display(&|var| names.get(var));
    let mut literals = Vec::new();
    for (id, columns) in &block.lookups {
        let (correspondence, mut columns) = (&catalog.model.correspondences[*id], columns.iter());
        let mut tuples = correspondence
            .tuples
            .iter()
            .map(|tuple| format!("[{}]", columns.by_ref().take(tuple.len()).map(|&var| names.get(var)).join(", ")));
        literals.push(format!("{}({})", quoted(&correspondence.name), tuples.join(", ")));
    }
    let mut converted = Vec::new();
    for step in &block.steps {
        let alternatives = step.blocks().iter().flat_map(&mut *inner).map(|literals| literals.join(", ")).join(" or ");
        literals.extend(match step {
            Step::Filter(test) if converted.contains(test) => None,
            Step::Filter(test) => condition(question, names, test),
            Step::Compute(var, _) if question.variables[*var].constant.is_some() => None,
            Step::Compute(var, value) => Some(format!("{} = {}", names.get(*var), expr(value))),
            Step::Convert(var, value) => {
                converted.push(Expr::Var(*var, value.ty()).present());
                Some(format!("{} = {}", names.get(*var), expr(value)))
            }
            Step::Split(var, text, separator) => {
                Some(format!("{} in split({}, {})", names.get(*var), expr(text), Value::Text(separator.clone())))
            }
            Step::Any(_) => Some(format!("({alternatives})")),
            Step::Optional(_) => Some(format!("optional ({alternatives})")),
            Step::Unless(blocks) => (!blocks.is_empty()).then(|| format!("not ({alternatives})")),
        });
    }
    literals
}
