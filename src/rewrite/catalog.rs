//! What the rewriter works out once for a model, whatever the target.

use hashbrown::HashMap;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;

use crate::base::{Expr, Set, Var};
use crate::logic::{Head, Logic, Origin, Rule, RuleId};
use crate::model::{Atom, EntityId, EntityKind, Literal, Model, Pred, Range, SourceId, visit_literals};

/// Entities whose members may be the same objects, known by one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Family(pub EntityId);

/// A rule that one fact sets off whatever its values, so that it can be applied to each view once, before any data.
pub(super) struct LocalRule<'a> {
    pub id: RuleId,
    pub given: Atom,
    pub head: &'a [Atom],
}

impl LocalRule<'_> {
    pub fn is_given(&self, var: Var) -> bool {
        self.given.args.contains(&var)
    }

    pub fn invents(&self) -> bool {
        self.head.iter().flat_map(|atom| &atom.args).any(|&var| !self.is_given(var))
    }

    /// The positions in `given` of these variables, if it has them all.
    fn positions(&self, vars: impl Iterator<Item = Var>) -> Option<Positions> {
        vars.map(|var| self.given.args.iter().position(|&arg| arg == var)).collect()
    }
}

/// What a source says of an attribute that it hides.
pub(super) struct Bound<'a> {
    pub source: SourceId,
    pub atom: &'a Atom,
    pub test: &'a Expr,
}

type Positions = SmallVec<[usize; 2]>;

pub struct Catalog<'a> {
    pub model: &'a Model,
    pub logic: &'a Logic,
    families: Vec<Family>,
    local: HashMap<Pred, Vec<LocalRule<'a>>>,
    /// What local rules make of an atom's own arguments, through any number of inventions.
    implied: HashMap<Pred, Set<(Pred, Positions)>>,
    /// The predicates from which one local rule gives this one.
    causes: HashMap<Pred, Vec<Pred>>,
    stating: HashMap<Pred, Vec<SourceId>>,
    /// The other rules that add facts. Each acts as a view whose rows are the answers to its body.
    pub(super) deriving: Vec<RuleId>,
    pub(super) inventing_cycles: Set<RuleId>,
    /// The rules that only say what some values pass.
    pub(super) bounding: Vec<RuleId>,
    /// The single-valued attributes of which a source knows a bound but not the value.
    pub(super) bounded: Vec<Bound<'a>>,
    /// The objects of every `known`.
    pub(super) references: Vec<(SourceId, Var)>,
}

impl<'a> Catalog<'a> {
    /// Its model is `model`, but for the hidden values that are followed as objects.
    pub fn new(model: &'a Model, logic: &'a Logic) -> Self {
        let mut plain = None;
        let opened = logic.opened.get_or_init(|| {
            let opened = super::opening::open_values(plain.insert(Self::of(model, logic)))?;
            let logic = crate::logic::lower(&opened);
            Some(Box::new((opened, logic)))
        });
        match opened {
            Some(opened) => Self::of(&opened.0, &opened.1),
            None => plain.unwrap_or_else(|| Self::of(model, logic)),
        }
    }

    fn of(model: &'a Model, logic: &'a Logic) -> Self {
        let mut catalog = Catalog {
            model,
            logic,
            families: Vec::new(),
            local: HashMap::new(),
            implied: HashMap::new(),
            causes: HashMap::new(),
            stating: HashMap::new(),
            deriving: Vec::new(),
            bounding: Vec::new(),
            bounded: Vec::new(),
            references: Vec::new(),
            inventing_cycles: crate::reason::inventing_cycles(logic),
        };
        for (id, rule) in RuleId::enumerate(&logic.rules) {
            let Head::All(head) = &rule.head else { continue };
            match trigger(model, rule) {
                Some(given) => {
                    head.atoms.iter().for_each(|atom| catalog.causes.entry(atom.pred).or_default().push(given.pred));
                    catalog.local.entry(given.pred).or_default().push(LocalRule { id, given, head: &head.atoms });
                }
                None if head.atoms.is_empty() => catalog.bounding.extend(rule.body.has_only_atoms().then_some(id)),
                None => catalog.deriving.push(id),
            }
        }
        for (id, source) in SourceId::enumerate(&model.sources) {
            catalog.references.extend(source.references.iter().map(|&object| (id, object)));
            for fact in &logic.description(id).facts {
                catalog.stating.entry(fact.atom.pred).or_default().push(id);
                let is_about_it = |test: &&Expr| {
                    model.schema.is_single(fact.atom.pred) && test.vars().iter().all(|&var| var == fact.atom.args[1])
                };
                let tests = logic.description(id).bounds.iter().map(|(_, test)| test).filter(is_about_it);
                catalog.bounded.extend(tests.map(|test| Bound { source: id, atom: &fact.atom, test }));
            }
        }
        catalog.implied = catalog.close_implications();
        catalog.families = catalog.find_families();
        catalog
    }

    pub(super) fn local_rules(&self, pred: Pred) -> &[LocalRule<'a>] {
        self.local.get(&pred).map_or(&[], Vec::as_slice)
    }

    /// The other atoms over the same terms that `atom` implies.
    pub(super) fn implied<'s>(&'s self, atom: &'s Atom) -> impl Iterator<Item = Atom> + 's {
        let implied = self.implied.get(&atom.pred).into_iter().flatten();
        implied.map(|(pred, positions)| Atom::new(*pred, positions.iter().map(|&position| atom.args[position])))
    }

    /// These predicates, and those from which local rules give them.
    pub fn leading_to(&self, preds: &Set<Pred>) -> Set<Pred> {
        let (mut leading, mut next) = (preds.clone(), 0);
        while let Some(&pred) = leading.get_index(next) {
            leading.extend(self.causes.get(&pred).into_iter().flatten().copied());
            next += 1;
        }
        leading
    }

    pub fn sources_stating(&self, pred: Pred) -> &[SourceId] {
        self.stating.get(&pred).map_or(&[], Vec::as_slice)
    }

    pub fn family(&self, entity: EntityId) -> Family {
        self.families[entity.index()]
    }

    /// The family of the objects in this position, if it holds objects.
    pub fn family_at(&self, pred: Pred, position: usize) -> Option<Family> {
        self.entity_at(pred, position).map(|entity| self.family(entity))
    }

    /// The family of the objects that `var` stands for in these atoms.
    pub fn family_of<'s>(&self, var: Var, atoms: impl IntoIterator<Item = &'s Atom>) -> Option<Family> {
        atoms.into_iter().find_map(|atom| self.family_at(atom.pred, atom.args.iter().position(|&arg| arg == var)?))
    }

    fn entity_at(&self, pred: Pred, position: usize) -> Option<EntityId> {
        if let Pred::Denied(number) = pred {
            let (fact, denied) = self.logic.rules[self.logic.denials[number as usize]].body.atoms.split_first()?;
            let holds = |atom: &Atom| atom.args.iter().position(|&arg| arg == fact.args[position]);
            return denied.iter().find_map(|atom| self.entity_at(atom.pred, holds(atom)?));
        }
        if let Range::Object(entity) = self.model.schema.range(pred, position)? { Some(entity) } else { None }
    }

    fn close_implications(&self) -> HashMap<Pred, Set<(Pred, Positions)>> {
        let mut rules: Vec<&LocalRule> = self.local.values().flatten().collect();
        rules.sort_by_key(|rule| rule.id);
        let mut giving: HashMap<Pred, Vec<(&LocalRule, &Atom)>> = HashMap::new();
        let mut pending: Vec<(Pred, Pred, Positions)> = Vec::new();
        for rule in rules {
            for atom in rule.head {
                giving.entry(atom.pred).or_default().push((rule, atom));
                pending.extend(rule.positions(atom.args.iter().copied()).map(|at| (rule.given.pred, atom.pred, at)));
            }
        }
        // implied(p, r) :- rule(p -> q), implied(q, r), where r has none of the rule's inventions.
        let mut implied: HashMap<Pred, Set<(Pred, Positions)>> = HashMap::new();
        while let Some((from, to, positions)) = pending.pop() {
            let is_itself = from == to && positions.iter().copied().eq(0..positions.len());
            if is_itself || !implied.entry(from).or_default().insert((to, positions.clone())) {
                continue;
            }
            for (rule, atom) in giving.get(&from).into_iter().flatten() {
                let through = rule.positions(positions.iter().map(|&position| atom.args[position]));
                pending.extend(through.map(|positions| (rule.given.pred, to, positions)));
            }
        }
        implied
    }

    fn find_families(&self) -> Vec<Family> {
        let entities = self.model.schema.entities.len();
        let mut sets = UnionFind::<usize>::new(entities);
        let mut join = |atoms: &[&Atom], equal: Option<(Var, Var)>| {
            let mut first: HashMap<Var, EntityId> = HashMap::new();
            for (atom, (position, &var)) in
                atoms.iter().flat_map(|atom| atom.args.iter().enumerate().map(move |arg| (atom, arg)))
            {
                if let Some(entity) = self.entity_at(atom.pred, position) {
                    let var = equal.filter(|pair| pair.1 == var).map_or(var, |pair| pair.0);
                    sets.union(first.entry(var).or_insert(entity).index(), entity.index());
                }
            }
        };
        for rule in &self.logic.rules {
            let (head, equal) = match &rule.head {
                Head::All(head) => (head.atoms.as_slice(), None),
                Head::Equal(one, other) => (&[][..], Some((*one, *other))),
                Head::OneOf(_) | Head::False => (&[][..], None),
            };
            join(&rule.body.atoms.iter().chain(head).collect::<Vec<_>>(), equal);
        }
        let views = self.model.sources.iter().map(|source| &source.body);
        let views = views.chain(self.model.targets.iter().map(|target| &target.body));
        for body in views.chain(self.model.correspondences.iter().map(|it| &it.body)).filter(|_| entities > 1) {
            let mut atoms = Vec::new();
            visit_literals(body, &mut |literal| match literal {
                Literal::Atom(atom) => atoms.push(atom),
                Literal::Not(denied, _) => atoms.extend(denied),
                _ => {}
            });
            join(&atoms, None);
        }
        // Messages call a family by its most general entity.
        let mut heads: HashMap<usize, EntityId> = HashMap::new();
        let declared = EntityId::enumerate(&self.model.schema.entities);
        for (id, _) in
            declared.sorted_by_key(|(_, entity)| (entity.kind == EntityKind::Identified, entity.ancestors.len()))
        {
            heads.entry(sets.find_mut(id.index())).or_insert(id);
        }
        sets.into_labeling().into_iter().map(|root| Family(heads[&root])).collect()
    }
}

/// The one atom that sets `rule` off, if the rule is local.
fn trigger(model: &Model, rule: &Rule) -> Option<Atom> {
    let Head::All(head) = &rule.head else { return None };
    let (schema, body_vars, head_vars) = (&model.schema, rule.body.vars(), head.vars());
    let is_used = |var: &Var| head_vars.contains(var) || body_vars.iter().filter(|&other| other == var).count() > 1;
    // A tuple has all its roles, so only those that the rule reads matter, and any of them implies the tuple.
    let is_tuple = |entity: EntityId| matches!(schema.entities[entity].kind, EntityKind::Tuple(_));
    let mut atoms: Vec<&Atom> = rule.body.atoms.iter().collect();
    atoms.retain(|atom| !matches!(atom.pred, Pred::Attribute(id) if is_tuple(schema.attributes[id].entity) && !is_used(&atom.args[1])));
    let given = match atoms[..] {
        [] => rule.body.atoms.first()?,
        [given] => given,
        [tuple, role] if matches!(tuple.pred, Pred::Entity(id) if is_tuple(id)) && tuple.args[0] == role.args[0] => {
            role
        }
        _ => return None,
    };
    let has_constant = body_vars.iter().chain(&head_vars).any(|&var| rule.variables[var].constant.is_some());
    let repeats = given.args.iter().collect::<Set<_>>().len() < given.args.len();
    // Assertions see a single-valued attribute only after its values have been reconciled.
    let reads_settled_value = matches!(given.pred, Pred::Attribute(id) if schema.attributes[id].is_single())
        && rule.origin != Origin::Membership
        && head_vars.contains(&given.args[1]);
    (rule.body.has_only_atoms() && head.has_only_atoms() && !has_constant && !repeats && !reads_settled_value)
        .then(|| given.clone())
}
