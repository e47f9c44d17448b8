//! Follows hidden values from one row to another, by making them objects.
//!
//! Where an assertion passes on a value that a source hides, or a dependency could reveal it, each value in those
//! positions becomes an object with the value as its key. A hidden value is then an object whose key is unknown, and
//! identity does the rest.

use crate::base::{Map, Set, Span, Var};
use crate::logic::{Head, Origin};
use crate::model::{
    Atom, Attribute, AttributeId, Body, Cardinality, Choice, CorrespondenceKind, DomainId, Entity, EntityId,
    EntityKind, Key, Literal, Model, Pred, Range, Schema, SourceId, TargetId, Variable, Variables, visit_literals,
    visit_vars,
};

use super::relevance::Setting;
use super::{Catalog, Link, TargetRewriter, exposure};

type Position = (Pred, usize);

/// The model with those positions opened, if it has any.
pub(super) fn open_values(catalog: &Catalog) -> Option<Model> {
    let mut positions = spread(catalog, seeds(catalog));
    let closed = kept_as_values(catalog.model);
    let schema = &catalog.model.schema;
    let domain_at = |&(pred, position): &Position| {
        schema.range(pred, position)?.domain().filter(|&domain| catalog.model.value_match(domain).is_none())
    };
    positions.retain(|at| matches!(at.0, Pred::Attribute(_) | Pred::Relationship(_)) && !closed.contains(&at.0));
    let domains: Map<Position, DomainId> =
        positions.iter().filter_map(|at| Some((*at, schema.domains[domain_at(at)?].representation?))).collect();
    if domains.is_empty() {
        return None;
    }

    let mut model = catalog.model.clone();
    let holders: Map<DomainId, AttributeId> = domains
        .values()
        .copied()
        .collect::<Set<_>>()
        .into_iter()
        .map(|it| (it, add_holder(&mut model.schema, it)))
        .collect();
    let opened: Map<Position, AttributeId> = domains.into_iter().map(|(at, domain)| (at, holders[&domain])).collect();
    for (&(pred, position), &holder) in &opened {
        let range = Range::Object(model.schema.attributes[holder].entity);
        match pred {
            Pred::Attribute(id) => model.schema.attributes[id].range = range,
            Pred::Relationship(id) => model.schema.relationships[id].roles[position].1 = range,
            _ => {}
        }
    }
    for source in &mut model.sources {
        Opener::new(&opened, &mut source.variables, source.columns.len(), &[&source.body], false)
            .open(&mut source.body);
    }
    for target in &mut model.targets {
        // One alternative may need the value of a variable that another only joins on.
        let alternatives = match &mut target.body[..] {
            [Literal::Or(alternatives)] => &mut alternatives[..],
            _ => std::slice::from_mut(&mut target.body),
        };
        for body in alternatives {
            Opener::new(&opened, &mut target.variables, target.columns.len(), &[body], true).open(body);
        }
    }
    for assertion in &mut model.assertions {
        let sides: Vec<&Body> = [&assertion.left].into_iter().chain(&assertion.right).collect();
        let mut opener = Opener::new(&opened, &mut assertion.variables, 0, &sides, false);
        opener.open(&mut assertion.left);
        assertion.right.iter_mut().for_each(|right| opener.open(right));
    }
    Some(model)
}

/// The positions of the hidden values that some target would have to follow.
fn seeds(catalog: &Catalog) -> Set<Position> {
    let (model, logic) = (catalog.model, catalog.logic);
    let mut hidden: Set<Position> = Set::default();
    let (mut seeds, mut joins_values) = (Set::default(), false);
    let merging: Set<_> = logic
        .rules
        .iter()
        .filter(|rule| !matches!(rule.origin, Origin::SingleValued(_)))
        .filter_map(|rule| Link::family(catalog, rule))
        .collect();
    let is_revealed = |(pred, _): &Position| {
        model.schema.is_single(*pred) && catalog.family_at(*pred, 0).is_some_and(|owners| merging.contains(&owners))
    };
    for (id, source) in SourceId::enumerate(&model.sources) {
        let (description, mut seen) = (logic.description(id), Map::<Var, Set<Position>>::default());
        for (at, var) in description.facts.iter().flat_map(|fact| positions_in(&fact.atom)) {
            if !description.shown[var.index()] && source.variables[var].domain.is_some() {
                hidden.insert(at);
                seen.entry(var).or_default().insert(at);
            }
        }
        joins_values |= seen.values().any(|places| places.len() > 1);
        // Another row may give the attribute, and with it the value that this one joins on.
        seeds.extend(seen.into_values().filter(|places| places.len() > 1 && places.iter().any(is_revealed)).flatten());
    }
    let mut deriving =
        catalog.deriving.iter().map(|&id| &logic.rules[id]).filter(|rule| rule.origin == Origin::Assertion);
    let passes_values = deriving.any(|rule| rule.variables.iter().any(|variable| variable.domain.is_some()));
    for rule in logic.rules.iter().filter(|rule| rule.origin == Origin::Assertion) {
        if let Head::All(head) = &rule.head {
            let given = rule.body.vars();
            let mut invented: Map<Var, Set<Position>> = Map::default();
            for (at, var) in head.atoms.iter().flat_map(positions_in) {
                let variable = &rule.variables[var];
                if variable.domain.is_some() && variable.constant.is_none() && !given.contains(&var) {
                    invented.entry(var).or_default().insert(at);
                } else if variable.domain.is_some()
                    && model.schema.is_single(at.0)
                    && !catalog.sources_stating(at.0).is_empty()
                {
                    // What a table states of this attribute reveals the unknown value that the rule passes to it.
                    let origins =
                        rule.body.atoms.iter().flat_map(positions_in).filter(|(_, own)| *own == var).map(|(at, _)| at);
                    let may_be_unknown = |at: &Position| hidden.contains(at) || model.schema.is_mandatory(at.0);
                    seeds
                        .extend(origins.clone().all(|at| may_be_unknown(&at)).then_some(origins).into_iter().flatten());
                }
            }
            seeds.extend(
                invented
                    .into_values()
                    .filter(|places| places.len() > 1 && places.iter().any(|at| model.schema.is_single(at.0)))
                    .flatten(),
            );
        }
        if let Head::Equal(one, other) = rule.head {
            let equated = rule
                .body
                .atoms
                .iter()
                .flat_map(positions_in)
                .filter(|(at, var)| [one, other].contains(var) && hidden.contains(at));
            seeds.extend(equated.map(|(at, _)| at));
        }
    }
    let is_nested = |literal: &Literal| matches!(literal, Literal::Optional(_) | Literal::Or(_));
    if passes_values || joins_values && model.targets.iter().any(|target| target.body.iter().any(is_nested)) {
        let targets: Vec<TargetRewriter> =
            TargetId::enumerate(&model.targets).map(|(id, _)| TargetRewriter::new(catalog, id)).collect();
        let questions: Vec<_> = targets.iter().map(|target| &target.question).collect();
        let mut setting = Setting::new(catalog, &questions, &|_| true);
        for (view, term) in exposure::expose(catalog, &mut setting, &questions).values {
            seeds.extend(
                setting.views[view].atoms().flat_map(positions_in).filter(|(_, var)| *var == term).map(|(at, _)| at),
            );
        }
    }
    seeds
}

/// Adds the positions that share an unknown with these: in a source that hides it, a rule that passes it on, or a join.
fn spread(catalog: &Catalog, mut positions: Set<Position>) -> Set<Position> {
    if positions.is_empty() {
        return positions;
    }
    let mut groups: Vec<Vec<Position>> = Vec::new();
    let mut gather = |atoms: Vec<&Atom>, group_of: &dyn Fn(Var) -> Option<Var>| {
        let mut by_var: Map<Var, Vec<Position>> = Map::default();
        atoms
            .into_iter()
            .flat_map(positions_in)
            .for_each(|(at, var)| group_of(var).into_iter().for_each(|var| by_var.entry(var).or_default().push(at)));
        groups.extend(by_var.into_values());
    };
    for description in &catalog.logic.descriptions {
        gather(description.facts.iter().map(|fact| &fact.atom).collect(), &|var| {
            (!description.shown[var.index()]).then_some(var)
        });
    }
    for rule in catalog.logic.rules.iter().filter(|rule| rule.origin == Origin::Assertion) {
        match &rule.head {
            Head::All(head) => gather(rule.body.atoms.iter().chain(&head.atoms).collect(), &|var| {
                head.vars().contains(&var).then_some(var)
            }),
            Head::Equal(one, other) => {
                gather(rule.body.atoms.iter().collect(), &|var| [*one, *other].contains(&var).then_some(*one))
            }
            Head::OneOf(_) | Head::False => {}
        }
    }
    for target in &catalog.model.targets {
        let mut atoms = Vec::new();
        visit_literals(&target.body, &mut |literal| {
            atoms.extend(if let Literal::Atom(atom) = literal { Some(atom) } else { None })
        });
        gather(atoms, &|var| (var.index() >= target.columns.len()).then_some(var));
    }
    loop {
        let reached: Vec<Position> =
            groups.extract_if(.., |group| group.iter().any(|at| positions.contains(at))).flatten().collect();
        if reached.is_empty() {
            return positions;
        }
        positions.extend(reached);
    }
}

/// The predicates whose values are reconciled, converted by the row, denied or totalled, which objects cannot be.
fn kept_as_values(model: &Model) -> Set<Pred> {
    let mut preds = Set::default();
    for (id, attribute) in
        AttributeId::enumerate(&model.schema.attributes).filter(|(_, attribute)| attribute.is_reconciled())
    {
        let times = attribute
            .choices
            .iter()
            .filter_map(|choice| if let Choice::Latest(time) = choice { Some(*time) } else { None });
        preds.extend(times.chain([id]).map(Pred::Attribute));
    }
    let mut add = |body: &Body, all: bool| {
        visit_literals(body, &mut |literal| match literal {
            Literal::Not(atoms, _) => preds.extend(atoms.iter().map(|atom| atom.pred)),
            Literal::Atom(atom) | Literal::StatedBy(atom, _) if all => _ = preds.insert(atom.pred),
            _ => {}
        });
    };
    model.sources.iter().for_each(|source| add(&source.body, false));
    model.assertions.iter().flat_map(|assertion| &assertion.right).for_each(|right| add(right, false));
    model.targets.iter().for_each(|target| add(&target.body, target.columns.iter().any(Option::is_some)));
    // A value that a `not` shares may be unknown, which it could not be as the key of an object.
    for target in &model.targets {
        let (mut atoms, mut denied) = (Vec::new(), Set::<Var>::default());
        visit_literals(&target.body, &mut |literal| match literal {
            Literal::Atom(atom) => atoms.push(atom),
            Literal::Not(negated, _) => denied.extend(negated.iter().flat_map(|atom| &atom.args)),
            _ => {}
        });
        denied.retain(|&var: &Var| target.variables[var].domain.is_some() && var.index() >= target.columns.len());
        atoms.retain(|atom| atom.args.iter().any(|var| denied.contains(var)));
        add(&atoms.into_iter().cloned().map(Literal::Atom).collect(), true);
    }
    for correspondence in &model.correspondences {
        let own = match &correspondence.kind {
            CorrespondenceKind::Convert { anchor, .. } => anchor.as_slice(),
            CorrespondenceKind::Derive(atoms) | CorrespondenceKind::Reconcile(atoms) => atoms,
            _ => &[],
        };
        add(&own.iter().cloned().map(Literal::Atom).chain(correspondence.body.iter().cloned()).collect(), true);
    }
    preds
}

/// Declares the entity whose objects stand for the values of a representation, and returns its one attribute.
fn add_holder(schema: &mut Schema, domain: DomainId) -> AttributeId {
    let (entity, value, span) =
        (EntityId::new(schema.entities.len()), AttributeId::new(schema.attributes.len()), schema.domains[domain].span);
    let name = format!("{}_value", schema.domains[domain].name).into();
    schema.entities.push(Entity {
        name,
        span,
        note: None,
        kind: EntityKind::Declared,
        parents: Vec::new(),
        ancestors: vec![entity],
        attributes: vec![value],
    });
    schema.attributes.push(Attribute {
        name: "value".into(),
        span,
        note: None,
        entity,
        range: Range::Value(domain),
        cardinality: Cardinality::Optional,
        choices: Vec::new(),
        reconcilers: Vec::new(),
    });
    schema.keys.push(Key { entity, attributes: vec![value], span });
    value
}

fn positions_in(atom: &Atom) -> impl Iterator<Item = (Position, Var)> + Clone {
    atom.args.iter().enumerate().map(|(position, &var)| ((atom.pred, position), var))
}

/// Rewrites the atoms of one declaration.
struct Opener<'a> {
    opened: &'a Map<Position, AttributeId>,
    variables: &'a mut Variables,
    /// The variables that are also used as values.
    valued: Set<Var>,
    /// Whether each use of such a variable may find its object by itself.
    asks: bool,
    objects: Map<(Var, AttributeId), Var>,
}

impl<'a> Opener<'a> {
    fn new(
        opened: &'a Map<Position, AttributeId>,
        variables: &'a mut Variables,
        columns: usize,
        bodies: &[&Body],
        asks: bool,
    ) -> Self {
        let mut valued: Set<Var> = (0..variables.len())
            .map(Var::new)
            .filter(|var| var.index() < columns || variables[*var].constant.is_some())
            .collect();
        let mut holders: Map<Var, AttributeId> = Map::default();
        let mut equated = Vec::new();
        for body in bodies {
            visit_literals(body, &mut |literal| match literal {
                Literal::Atom(atom) => {
                    let is_plain = |&(at, var): &(Position, Var)| {
                        opened.get(&at).is_none_or(|holder| holders.entry(var).or_insert(*holder) != holder)
                    };
                    valued.extend(positions_in(atom).filter(is_plain).map(|(_, var)| var));
                }
                Literal::Equal(one, other) => equated.push([*one, *other]),
                Literal::Optional(_) | Literal::Or(_) => {}
                _ => visit_vars(std::slice::from_ref(literal), &mut |var| _ = valued.insert(var)),
            });
        }
        valued.extend(equated.into_iter().filter(|[one, other]| holders.get(one) != holders.get(other)).flatten());
        Self { opened, variables, valued, asks, objects: Map::default() }
    }

    fn open(&mut self, body: &mut Body) {
        let mut values = Vec::new();
        for literal in body.iter_mut() {
            match literal {
                Literal::Atom(atom) => {
                    for (position, var) in atom.args.iter_mut().enumerate() {
                        let Some(&holder) = self.opened.get(&(atom.pred, position)) else { continue };
                        let object = self.object(*var, holder);
                        values.extend(
                            self.valued.contains(var).then(|| Atom::new(Pred::Attribute(holder), [object, *var])),
                        );
                        *var = object;
                    }
                }
                Literal::Equal(one, other) => {
                    let twins = self.objects.iter().filter(|((var, _), _)| var == one);
                    if let Some(pair) = twins
                        .filter_map(|(&(_, holder), &object)| Some((object, *self.objects.get(&(*other, holder))?)))
                        .next()
                    {
                        (*one, *other) = pair;
                    }
                }
                Literal::Optional(part) => self.open(part),
                Literal::Or(parts) => parts.iter_mut().for_each(|part| self.open(part)),
                _ => {}
            }
        }
        body.splice(0..0, values.into_iter().map(Literal::Atom));
    }

    fn object(&mut self, var: Var, holder: AttributeId) -> Var {
        let (name, span): (_, Span) = (format!("{}_object", self.variables[var].name).into(), self.variables[var].span);
        let fresh = || {
            self.variables.push(Variable { name, span, domain: None, constant: None });
            Var::new(self.variables.len() - 1)
        };
        if self.asks && self.valued.contains(&var) {
            fresh()
        } else {
            *self.objects.entry((var, holder)).or_insert_with(fresh)
        }
    }
}
