//! Names for the variables of one printed rule, no two alike.

use hashbrown::HashSet;

use crate::base::{Map, Var};
use crate::model::quoted;
use crate::rewrite::Question;

#[derive(Clone, Default)]
pub(super) struct Names {
    of: Vec<String>,
    taken: HashSet<String>,
    /// The objects that are written as the values of their key.
    pub keys: Map<Var, Vec<String>>,
}

impl Names {
    pub fn of_question(question: &Question) -> Names {
        let mut uses: Map<Var, usize> = question.outputs.iter().map(|&var| (var, 1)).collect();
        for block in &question.blocks {
            let tested = block.nested().into_iter().flat_map(|it| &it.conditions).flat_map(|test| test.vars());
            block.vars().into_iter().chain(tested).for_each(|var| *uses.entry(var).or_default() += 1);
        }
        let mut names = Names::default();
        for (var, variable) in (0..).map(Var).zip(&question.variables) {
            let name = match (&variable.constant, uses.get(&var)) {
                (Some(constant), _) => constant.to_string(),
                (None, Some(2..)) if variable.name == "_" => names.fresh("x"),
                (None, Some(_)) if variable.name != "_" => names.fresh(&variable.name),
                (None, _) => "_".to_owned(),
            };
            names.of.push(name);
        }
        names
    }

    pub fn avoiding(taken: impl Iterator<Item = String>) -> Names {
        Names { of: Vec::new(), taken: taken.collect(), keys: Map::default() }
    }

    pub fn get(&self, var: Var) -> String {
        self.of[var.index()].clone()
    }

    /// Writes `var` as `other` from now on, and so everything that was written as `var`.
    pub fn unify(&mut self, var: Var, other: Var) {
        let (old, new) = (self.get(var), self.get(other));
        self.of.iter_mut().filter(|name| **name == old).for_each(|name| name.clone_from(&new));
    }

    /// Takes the names that `other` has taken.
    pub fn reserve(&mut self, other: Names) {
        self.taken.extend(other.taken);
    }

    /// `wish`, with a number if it is taken.
    pub fn fresh(&mut self, wish: &str) -> String {
        let numbered = (2..).map(|number| format!("{wish}{number}"));
        let name = std::iter::once(wish.to_owned())
            .chain(numbered)
            .find(|name| !self.taken.contains(name))
            .unwrap_or_default();
        self.taken.insert(name.clone());
        quoted(&name)
    }
}
