//! `not A` is certain where A would contradict something: a denial, or a complete table that lacks its row.

use crate::base::{Expr, Map, Op, Set, Span, Var};
use crate::logic::{Conjunction, Head, Origin, Rule, RuleId};
use crate::model::{Atom, Cardinality, Literal, Pred, SourceId, Variable, Variables, visit_vars};

use super::normalise::Normaliser;
use super::{Block, Step};

/// How many assertions in a row are followed from `A` to a contradiction, beyond those that only rename it.
const MAX_CONTRAPOSITIONS: usize = 3;

const MAX_MATCHINGS: usize = 256;

/// Facts that are supposed, in order to be refuted.
struct Supposition {
    /// Closed under local rules.
    atoms: Vec<Atom>,
    /// Those of them that hold anyway.
    given: Set<Atom>,
}

/// What is left of a conjunction once some of its atoms are supposed.
struct Residue {
    body: Vec<Literal>,
    names: Map<Var, Var>,
}

impl Normaliser<'_> {
    /// The alternatives under which `atoms` are certainly false, where `around` holds.
    pub fn refutations(&mut self, atoms: &[Atom], around: &[Atom]) -> Vec<Block> {
        if atoms.iter().all(|atom| matches!(atom.pred, Pred::Target(_))) {
            return vec![Block { steps: vec![self.unless(atoms)], ..Block::default() }];
        }
        let given: Set<Atom> = self.closed(around).collect();
        let supposition = Supposition { atoms: self.closed(atoms).collect::<Set<_>>().into_iter().collect(), given };
        let bodies = self.contradictions(&supposition, &mut Vec::new());
        let mut options: Vec<Block> = bodies.iter().flat_map(|body| self.unfinished(body, &[])).collect();
        let whole = self.with_mandatory(supposition);
        let complete = SourceId::enumerate(&self.catalog.model.sources).filter(|(_, source)| source.complete);
        for mut option in complete.flat_map(|(id, _)| self.absences(&whole, id)).collect::<Vec<_>>() {
            // The table may list the object under another of its identifiers.
            option.steps.push(self.unless(atoms));
            options.push(option);
        }
        options
    }

    fn unless(&mut self, atoms: &[Atom]) -> Step {
        Step::Unless(self.blocks(&atoms.iter().cloned().map(Literal::Atom).collect::<Vec<_>>(), &[]))
    }

    /// An object that is only supposed would have its mandatory attributes, with any values at all.
    fn with_mandatory(&mut self, mut supposition: Supposition) -> Supposition {
        let schema = &self.catalog.model.schema;
        let mut next = 0;
        for _ in 0..MAX_CONTRAPOSITIONS {
            let members = supposition.atoms[next..].to_vec();
            next = supposition.atoms.len();
            for member in members.into_iter().filter(|atom| self.is_wildcard(atom.args[0])).collect::<Vec<_>>() {
                let Pred::Entity(entity) = member.pred else { continue };
                for &id in
                    schema.entities[entity].attributes.iter().filter(|&&id| schema.is_mandatory(Pred::Attribute(id)))
                {
                    if supposition
                        .atoms
                        .iter()
                        .all(|atom| (atom.pred, atom.args[0]) != (Pred::Attribute(id), member.args[0]))
                    {
                        let (span, domain) = (schema.attributes[id].span, schema.attributes[id].range.domain());
                        let value = self.fresh(Variable { name: "_".into(), span, domain, constant: None });
                        let has = [Atom::new(Pred::Attribute(id), [member.args[0], value])];
                        let new: Set<Atom> =
                            self.closed(&has).filter(|atom| !supposition.atoms.contains(atom)).collect();
                        supposition.atoms.extend(new);
                    }
                }
            }
        }
        supposition
    }

    fn closed<'s>(&'s self, atoms: &'s [Atom]) -> impl Iterator<Item = Atom> + 's {
        atoms.iter().flat_map(|atom| std::iter::once(atom.clone()).chain(self.catalog.implied(atom)))
    }

    fn contradictions(&mut self, supposition: &Supposition, followed: &mut Vec<RuleId>) -> Vec<Vec<Literal>> {
        let mut bodies = Vec::new();
        for (id, rule) in RuleId::enumerate(&self.catalog.logic.rules) {
            if !rule.body.calls.is_empty()
                || !rule.body.atoms.iter().any(|atom| supposition.atoms.iter().any(|it| it.pred == atom.pred))
            {
                continue;
            }
            match &rule.head {
                Head::False => {
                    bodies.extend(self.residues(supposition, &rule.body, &rule.variables).into_iter().map(|it| it.body))
                }
                Head::Equal(one, other) if matches!(rule.origin, Origin::Key(_)) => {
                    bodies.extend(self.rivals(supposition, rule, [*one, *other]))
                }
                Head::Equal(one, other) => {
                    let Some(ty) = self.catalog.model.schema.type_of(&rule.variables[*one]) else { continue };
                    let mut differing = rule.body.clone();
                    differing.conditions.push(Expr::Var(*one, ty).compare(Op::NotEqual, Expr::Var(*other, ty)));
                    bodies
                        .extend(self.residues(supposition, &differing, &rule.variables).into_iter().map(|it| it.body));
                }
                Head::All(head)
                    if rule.origin != Origin::Membership
                        && followed.len() < MAX_CONTRAPOSITIONS
                        && !followed.contains(&id) =>
                {
                    followed.push(id);
                    for mut residue in self.residues(supposition, &rule.body, &rule.variables) {
                        let atoms: Vec<Atom> = head
                            .atoms
                            .iter()
                            .map(|atom| atom.rename(|var| self.name(&mut residue.names, var, &rule.variables)))
                            .collect();
                        let new: Set<Atom> =
                            self.closed(&atoms).filter(|atom| !supposition.atoms.contains(atom)).collect();
                        let next = Supposition { atoms: new.into_iter().collect(), given: supposition.given.clone() };
                        bodies.extend(
                            self.contradictions(&next, followed)
                                .into_iter()
                                .map(|rest| [residue.body.clone(), rest].concat()),
                        );
                    }
                    followed.pop();
                }
                Head::All(_) | Head::OneOf(_) => {}
            }
        }
        bodies
    }

    /// A supposed object that a key makes one with a known object cannot differ from it in a single-valued attribute.
    fn rivals(&mut self, supposition: &Supposition, key: &Rule, objects: [Var; 2]) -> Vec<Vec<Literal>> {
        let schema = &self.catalog.model.schema;
        let mut bodies = Vec::new();
        for atom in supposition
            .atoms
            .iter()
            .filter(|atom| schema.is_single(atom.pred) && key.body.atoms.iter().all(|part| part.pred != atom.pred))
        {
            let variable = Variable { constant: None, ..self.variables[atom.args[1]].clone() };
            let Some(ty) = schema.type_of(&variable).filter(|_| self.is_wildcard(atom.args[0])) else { continue };
            let values = [0, 1].map(|side| Var::new(key.variables.len() + side));
            let mut differing = key.body.clone();
            differing.atoms.extend([0, 1].map(|side| Atom::new(atom.pred, [objects[side], values[side]])));
            differing.conditions.push(Expr::Var(values[0], ty).compare(Op::NotEqual, Expr::Var(values[1], ty)));
            let is_supposed = |own: &Atom| own.args[0] == objects[0];
            let image = |own: &Atom| {
                is_supposed(own)
                    .then(|| supposition.atoms.iter().find(|it| it.pred == own.pred && it.args[0] == atom.args[0]))
                    .flatten()
            };
            let matching: Vec<Option<&Atom>> = differing.atoms.iter().map(image).collect();
            let variables = [&key.variables[..], &[variable.clone(), variable]].concat();
            bodies.extend(self.residue(&differing, &variables, &matching).map(|residue| residue.body));
        }
        bodies
    }

    /// The ways in which the table would have a row if the supposition held, each with a test that it has none.
    fn absences(&mut self, supposition: &Supposition, id: SourceId) -> Vec<Block> {
        let (source, description) = (&self.catalog.model.sources[id], self.catalog.logic.description(id));
        let schema = &self.catalog.model.schema;
        if !description.choices.is_empty() || !source.references.is_empty() {
            return Vec::new();
        }
        let stated = description.facts.iter().filter(|fact| fact.guard.is_empty()).map(|fact| &fact.atom);
        let stated: Vec<Atom> = stated.filter(|atom| !schema.is_bookkeeping(atom.pred)).cloned().collect();
        let bounds = description.bounds.iter().filter(|(guard, _)| guard.is_empty()).map(|(_, bound)| bound);
        let conditions = source.filter.iter().chain(description.conditions.iter().map(|(test, _)| test)).chain(bounds);
        let conditions: Vec<Expr> = conditions.cloned().collect();
        // A member has each mandatory attribute, so only its identifiers need be known to miss its row.
        let is_incidental = |atom: &Atom| {
            let Pred::Attribute(id) = atom.pred else { return false };
            let uses =
                stated.iter().flat_map(|atom| atom.args.iter().copied()).chain(conditions.iter().flat_map(Expr::vars));
            schema.attributes[id].cardinality == Cardinality::One
                && !schema.keys.iter().any(|key| key.attributes.contains(&id))
                && !supposition.atoms.iter().any(|supposed| supposed.pred == atom.pred)
                && source.variables[atom.args[1]].constant.is_none()
                && uses.filter(|&var| var == atom.args[1]).count() == 1
        };
        let owner = |atom: &Atom| {
            schema
                .range(atom.pred, 0)
                .and_then(|range| range.entity())
                .map(|it| Atom::new(Pred::Entity(it), [atom.args[0]]))
        };
        let atoms: Set<Atom> = stated
            .iter()
            .filter_map(|atom| if is_incidental(atom) { owner(atom) } else { Some(atom.clone()) })
            .collect();
        let row = Conjunction {
            atoms: atoms.into_iter().collect(),
            conditions: conditions.clone(),
            ..Conjunction::default()
        };
        let mut options = Vec::new();
        for residue in self.residues(supposition, &row, &source.variables) {
            let mut shown: Map<Var, Var> = residue.names.iter().map(|(&own, &name)| (own, name)).collect();
            shown.retain(|own, name| {
                description.shown[own.index()] && source.variables[*own].constant.is_none() && !self.is_wildcard(*name)
            });
            let listed: Vec<Literal> = row
                .atoms
                .iter()
                .map(|atom| Literal::Atom(atom.rename(|var| self.name(&mut shown, var, &source.variables))))
                .collect();
            let listed: Vec<Block> =
                self.blocks(&listed, &[]).into_iter().map(|block| Block { only: Some(vec![id]), ..block }).collect();
            for mut option in self.unfinished(&residue.body, &[]) {
                option.steps.push(Step::Unless(listed.clone()));
                options.push(option);
            }
        }
        options
    }

    fn residues(&mut self, supposition: &Supposition, whole: &Conjunction, variables: &Variables) -> Vec<Residue> {
        let mut matchings: Vec<Vec<Option<&Atom>>> = vec![Vec::new()];
        for atom in &whole.atoms {
            let mut images: Vec<_> = supposition.atoms.iter().filter(|it| it.pred == atom.pred).map(Some).collect();
            // Where every supposed atom could be meant, a long conjunction would have too many residues to list.
            if images.is_empty() || matchings.len() < MAX_MATCHINGS {
                images.push(None);
            } else {
                images.truncate(1);
            }
            matchings = itertools::iproduct!(&matchings, images)
                .map(|(matching, image)| [&matching[..], &[image]].concat())
                .collect();
        }
        matchings.retain(|matching| matching.iter().flatten().any(|&image| !supposition.given.contains(image)));
        let residues = matchings.iter().filter_map(|matching| self.residue(whole, variables, matching));
        let mut residues: Vec<Residue> = residues.collect();
        // A residue that asks for what is being refuted, or for more than another does, adds nothing.
        let is_circular =
            |literal: &Literal| matches!(literal, Literal::Atom(atom) if supposition.atoms.contains(atom));
        residues.retain(|residue| !residue.body.iter().any(is_circular));
        residues
    }

    fn residue(&mut self, whole: &Conjunction, variables: &Variables, matching: &[Option<&Atom>]) -> Option<Residue> {
        let mut names: Map<Var, Var> = Map::default();
        let mut tests = Vec::new();
        for (atom, image) in whole.atoms.iter().zip(matching) {
            for (&var, &name) in atom.args.iter().zip(image.iter().flat_map(|image| &image.args)) {
                let first = *names.entry(var).or_insert(name);
                if let Some(constant) = &variables[var].constant {
                    let ty = self.catalog.model.schema.type_of(&variables[var])?;
                    tests.push(self.known(name, var, variables)?.equals(Expr::Const(constant.clone(), ty)));
                } else if first != name {
                    tests.push(self.known(first, var, variables)?.equals(self.known(name, var, variables)?));
                }
            }
        }
        let rest = whole.atoms.iter().zip(matching).filter(|(_, image)| image.is_none()).map(|(atom, _)| atom);
        let supposed = names.clone();
        let mut body = Vec::new();
        for atom in rest {
            if atom.args.iter().any(|var| supposed.get(var).is_some_and(|&name| self.is_wildcard(name))) {
                return None;
            }
            body.push(Literal::Atom(atom.rename(|var| self.name(&mut names, var, variables))));
        }
        let computed = whole.computed.iter().map(|(var, expr)| (Some(*var), expr));
        for (var, expr) in computed.chain(whole.conditions.iter().map(|test| (None, test))) {
            let values: Option<Map<Var, Expr>> = expr
                .vars()
                .into_iter()
                .map(|var| match supposed.get(&var) {
                    Some(&name) => Some((var, self.known(name, var, variables)?)),
                    None => Some((var, self.value(*names.get(&var)?))),
                })
                .collect();
            let values = values?;
            let expr = expr.substitute(&mut |var, _| values[&var].clone());
            match var {
                Some(var) => body.push(Literal::Compute(self.name(&mut names, var, variables), expr, Span::default())),
                None => tests.push(expr),
            }
        }
        visit_vars(&body, &mut |var| _ = self.bound.insert(var));
        body.extend(tests.into_iter().map(|test| Literal::Condition(test, Span::default())));
        Some(Residue { body, names })
    }

    /// The value of `name`, if it has one, in the representation of the other declaration's `var`.
    fn known(&self, name: Var, var: Var, variables: &Variables) -> Option<Expr> {
        let schema = &self.catalog.model.schema;
        let alike =
            schema.representation(self.variables[name].domain?) == schema.representation(variables[var].domain?);
        (alike && !self.is_wildcard(name)).then(|| self.constant(name).unwrap_or_else(|| self.value(name)))
    }

    /// Whether `name` stands for any value at all, as `_` does under `not`.
    fn is_wildcard(&self, name: Var) -> bool {
        !self.bound.contains(&name) && self.variables[name].constant.is_none()
    }

    fn name(&mut self, names: &mut Map<Var, Var>, var: Var, variables: &Variables) -> Var {
        *names.entry(var).or_insert_with(|| self.fresh(variables[var].clone()))
    }
}
