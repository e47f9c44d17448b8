//! Plain conjunctions, with constants, domains and computed variables turned into conditions.

use std::rc::Rc;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::base::{Expr, Op, Set, Var};
use crate::model::{Atom, EntityKind, Pred, Range, Schema, Variables};

/// A computed value with more uses of variables than this is taken as an unknown function of them.
const MAX_INLINED: usize = 256;

#[derive(Clone, Debug)]
pub struct Clause {
    pub variables: Rc<Variables>,
    pub atoms: Vec<Atom>,
    pub conditions: Vec<Expr>,
    pub negations: Vec<Rc<Clause>>,
}

impl Clause {
    /// `atoms`, with what their variables' constants and domains ask for.
    pub fn new(schema: &Schema, variables: &Rc<Variables>, atoms: &[Atom]) -> Clause {
        let mut clause = Clause::empty(variables);
        for atom in atoms.iter().filter(|atom| !is_identification(schema, atom.pred)) {
            clause.atoms.push(atom.clone());
            for (position, &var) in atom.args.iter().enumerate() {
                clause.narrow(schema, var, schema.range(atom.pred, position));
            }
        }
        clause
    }

    pub fn empty(variables: &Rc<Variables>) -> Clause {
        Clause { variables: variables.clone(), atoms: Vec::new(), conditions: Vec::new(), negations: Vec::new() }
    }

    fn narrow(&mut self, schema: &Schema, var: Var, place: Option<Range>) {
        let (Some(domain), Some(value)) = (self.variables[var].domain, value(schema, &self.variables, var)) else {
            return;
        };
        if let Some(constant) = &self.variables[var].constant {
            self.conditions.push(value.clone().equals(Expr::Const(constant.clone(), value.ty())));
        } else if let Some(Range::Value(range)) = place
            && schema.representation(domain) != domain
            && !schema.domains[range].ancestors.contains(&domain)
        {
            self.conditions.extend(schema.domain_condition(domain, &value));
            let subset = schema.domains[domain].declared_subset;
            self.atoms.extend(subset.map(|subset| Atom::new(Pred::InDomain(subset), [var])));
        }
    }

    pub fn atom_vars(&self) -> impl Iterator<Item = Var> {
        self.atoms.iter().flat_map(|atom| atom.args.iter().copied())
    }

    /// The variables that conditions and negations look at.
    pub fn tested_vars(&self) -> impl Iterator<Item = Var> {
        let negated = self.negations.iter().flat_map(|negation| negation.atom_vars());
        self.conditions.iter().flat_map(Expr::vars).chain(negated)
    }
}

/// `identify` says how rows are told apart. It asks nothing of the world.
pub fn is_identification(schema: &Schema, pred: Pred) -> bool {
    matches!(pred, Pred::Entity(entity) if schema.entities[entity].kind == EntityKind::Identified)
}

/// `var` as an expression, unless it is an object or has no type.
pub fn value(schema: &Schema, variables: &Variables, var: Var) -> Option<Expr> {
    Some(Expr::Var(var, schema.domains[variables[var].domain?].ty?))
}

/// A function of `inputs` of which nothing else is known.
pub fn opaque(name: &str, inputs: Vec<Expr>, result: &Expr) -> Expr {
    Expr::Call(Op::External(name.into(), 0), inputs, result.ty())
}

/// What stands for each variable that no atom holds: its constant, or the expression that computes it.
pub struct Definitions<'a> {
    variables: &'a Variables,
    bound: &'a Set<Var>,
    written: HashMap<Var, &'a Expr>,
    inlined: HashMap<Var, Expr>,
    /// The computations that test a variable, as it has its value already.
    pub equations: Vec<Expr>,
}

impl<'a> Definitions<'a> {
    pub fn new(
        variables: &'a Variables,
        bound: &'a Set<Var>,
        computed: impl IntoIterator<Item = &'a (Var, Expr)>,
    ) -> Self {
        let (mut written, mut equations) = (HashMap::new(), Vec::new());
        for (var, expr) in computed {
            if bound.contains(var) || written.contains_key(var) || variables[*var].constant.is_some() {
                equations.push(Expr::Var(*var, expr.ty()).equals(expr.clone()));
            } else {
                written.insert(*var, expr);
            }
        }
        Self { variables, bound, written, inlined: HashMap::new(), equations }
    }

    pub fn inline(&mut self, expr: &Expr) -> Expr {
        expr.substitute(&mut |var, ty| {
            if let Some(written) = self.written.remove(&var) {
                let mut inlined = self.inline(written);
                if inlined.vars().len() > MAX_INLINED {
                    inlined = opaque(&self.variables[var].name, leaves(&inlined), &inlined);
                }
                self.inlined.insert(var, inlined);
            }
            let constant = self.variables[var].constant.as_ref().filter(|_| !self.bound.contains(&var));
            let constant = constant.map(|constant| Expr::Const(constant.clone(), ty));
            constant.or_else(|| self.inlined.get(&var).cloned()).unwrap_or(Expr::Var(var, ty))
        })
    }

    /// `conditions` and the equations, inlined and split at each `and`.
    pub fn conditions<'e>(&mut self, conditions: impl IntoIterator<Item = &'e Expr>) -> Vec<Expr> {
        let equations = std::mem::take(&mut self.equations);
        let mut inlined = conditions.into_iter().map(|condition| self.inline(condition)).collect_vec();
        inlined.extend(equations.iter().map(|equation| self.inline(equation)));
        inlined.iter().flat_map(Expr::conjuncts).unique().cloned().collect()
    }
}

fn leaves(expr: &Expr) -> Vec<Expr> {
    let mut leaves = Set::default();
    expr.substitute(&mut |var, ty| {
        leaves.insert(Expr::Var(var, ty));
        Expr::null(ty)
    });
    leaves.into_iter().collect()
}
