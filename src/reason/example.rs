//! Concrete values for a world.

use itertools::Itertools;

use super::inquiry::Slot;
use super::world::World;
use crate::base::{Expr, Map, Set, Type, Value, Var};
use crate::logic::solver;

/// What finding one value costs, in steps.
const VALUE_STEPS: usize = 50;

pub struct Values {
    /// With whether the value matters, so that another would not do as well.
    chosen: Map<Slot, (Value, Type, bool)>,
    taken: Map<Type, Set<Value>>,
    /// The values for which no example was found, such as those that must match a regular expression.
    unchosen: Set<Var>,
}

/// Values that meet the conditions of `world` and none of `avoided`, for those and for the variables of its story.
pub fn choose_values(world: &World, avoided: &Set<Expr>) -> Option<Values> {
    let schema = world.inquiry.schema();
    let mut values = Values { chosen: Map::default(), taken: Map::default(), unchosen: Set::default() };
    for ((node, representation), value) in world.constants() {
        let Some(ty) = representation.and_then(|domain| schema.domains[domain].ty) else { continue };
        values.note((node, representation), value.clone(), ty, true);
    }
    let mut limited = world.fork();
    avoided.iter().for_each(|condition| limited.keep(condition.clone().untrue()));
    for condition in limited.open_conditions() {
        values.choose(&limited, &condition, true);
    }
    for claim in &world.story {
        let variables = &claim.clause.variables;
        for (var, node) in claim.binding.iter().enumerate().filter_map(|(at, node)| Some((Var::new(at), (*node)?))) {
            let representation = world.representation(variables, var);
            let Some(ty) = representation.and_then(|domain| schema.domains[domain].ty) else { continue };
            values.choose(&limited, &world.value((node, representation), ty), false);
        }
    }
    // A body's own conditions are trusted to be possible, but only an example shows that others can be avoided.
    avoided.iter().flat_map(Expr::vars).all(|var| !values.unchosen.contains(&var)).then_some(values)
}

impl Values {
    /// Chooses the values of `expr` and of all that conditions tie to them, unless that is done.
    fn choose(&mut self, world: &World, expr: &Expr, matters: bool) {
        let inquiry = world.inquiry;
        if expr
            .vars()
            .into_iter()
            .all(|var| self.chosen.contains_key(&inquiry.slot(var)) || self.unchosen.contains(&var))
        {
            return;
        }
        let conditions = world.premises([expr]);
        let mut vars = Set::default();
        for part in conditions.iter().chain([expr]) {
            part.substitute(&mut |var, ty| {
                vars.insert((var, ty));
                Expr::null(ty)
            });
        }
        inquiry.spend(VALUE_STEPS * vars.len());
        let vars = vars.into_iter().sorted_by_key(|(var, _)| inquiry.slot(*var)).collect_vec();
        let Some(found) = solver::example(&conditions, &vars, self.taken.entry(vars[0].1).or_default()) else {
            return self.unchosen.extend(vars.into_iter().map(|(var, _)| var));
        };
        for ((var, ty), value) in vars.into_iter().zip(found.into_values()) {
            self.note(inquiry.slot(var), value, ty, matters);
        }
    }

    fn note(&mut self, slot: Slot, value: Value, ty: Type, matters: bool) {
        let is_new = self.taken.entry(ty).or_default().insert(value.clone());
        self.chosen.insert(slot, (value, ty, matters || !is_new && ty == Type::Boolean));
    }

    /// Gives `world` the values that matter. False if it has them all already.
    pub fn pin(&self, world: &mut World) -> bool {
        let open = self.chosen.iter().filter(|(slot, (.., matters))| *matters && world.constant_of(**slot).is_none());
        let pins = open.map(|(slot, (value, ty, _))| match value {
            Value::Null => world.value(*slot, *ty).null_test(),
            _ => world.value(*slot, *ty).equals(Expr::Const(value.clone(), *ty)),
        });
        let pins = pins.collect_vec();
        pins.iter().for_each(|pin| world.require(pin));
        !pins.is_empty()
    }

    /// That two values are equal, where their examples are and `world` has not made them one.
    pub fn coincidence(&self, world: &World) -> Option<Expr> {
        let mut first = Map::default();
        self.chosen.iter().find_map(|(&slot, (value, ty, _))| {
            let earlier = *first.entry((slot.1, value)).or_insert(slot);
            (earlier != slot && *value != Value::Null).then(|| world.value(earlier, *ty).equals(world.value(slot, *ty)))
        })
    }

    /// The value of `slot` in `world`, which has been pinned, and whether it matters.
    pub fn get<'v>(&'v self, world: &'v World, (node, representation): Slot) -> Option<(&'v Value, bool)> {
        world.constant_of((node, representation)).map(|constant| (constant, true)).or_else(|| {
            let is_same = |slot: &Slot| slot.1 == representation && world.root(slot.0) == world.root(node);
            let chosen = self.chosen.get(&(node, representation));
            let (value, _, matters) = chosen.or_else(|| Some(self.chosen.iter().find(|(slot, _)| is_same(slot))?.1))?;
            Some((value, *matters))
        })
    }
}
