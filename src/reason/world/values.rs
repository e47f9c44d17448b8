//! What a world knows of its values. In its conditions each variable names a [`Slot`].

use super::{Binding, Node, World};
use crate::base::{Expr, Op, Set, Type, Value, Var};
use crate::logic::solver;
use crate::model::{DomainId, Variables};
use crate::reason::inquiry::Slot;

/// What one call of the solver costs for each condition, in steps.
const SOLVER_STEPS: usize = 8;

#[derive(PartialEq)]
pub enum Truth {
    Yes,
    No,
    /// It is true where this is.
    Open(Expr),
}

impl World<'_> {
    pub fn representation(&self, variables: &Variables, var: Var) -> Option<DomainId> {
        variables[var].domain.map(|domain| self.inquiry.schema().representation(domain))
    }

    pub fn constant_of(&self, (node, representation): Slot) -> Option<&Value> {
        self.entry(node).constants.iter().find(|(own, _)| *own == representation).map(|(_, value)| value)
    }

    pub fn value(&self, (node, representation): Slot, ty: Type) -> Expr {
        match self.constant_of((node, representation)) {
            Some(constant) => Expr::Const(constant.clone(), ty),
            None => Expr::Var(self.inquiry.name((self.root(node), representation)), ty),
        }
    }

    pub fn constant(&mut self, representation: Option<DomainId>, value: &Value) -> Node {
        let ty = representation.and_then(|domain| self.inquiry.schema().domains[domain].ty);
        let key = (representation, ty.and_then(|ty| value.exactly_as(ty)).unwrap_or_else(|| value.clone()));
        self.constants.get(&key).copied().unwrap_or_else(|| {
            let node = self.fresh(0, None);
            self.entry_mut(node).constants.push(key.clone());
            self.constants.insert(key, node);
            node
        })
    }

    /// `expr` over the nodes that `binding` gives its variables, and null for those that it does not.
    pub fn instantiate(&self, expr: &Expr, variables: &Variables, binding: &Binding) -> Expr {
        self.simplify(expr.substitute(&mut |var, ty| match binding[var.index()] {
            Some(node) => self.value((node, self.representation(variables, var)), ty),
            None => Expr::null(ty),
        }))
    }

    /// `expr` with the merges and constants that came after it.
    pub fn current(&self, expr: &Expr) -> Expr {
        expr.substitute(&mut |var, ty| self.value(self.inquiry.slot(var), ty))
    }

    /// Drops the null tests whose outcome is plain, which the solver would take to mean that null is possible.
    fn simplify(&self, expr: Expr) -> Expr {
        let Expr::Call(op, args, ty) = expr else { return expr };
        let mut args: Vec<Expr> = args.into_iter().map(|arg| self.simplify(arg)).collect();
        let is_null = |arg: &Expr| matches!(arg, Expr::Const(Value::Null, _));
        match op {
            Op::IsNull if self.is_present(&args[0]) => Expr::FALSE,
            Op::IsNull => args.remove(0).null_test(),
            Op::Not if !is_null(&args[0]) => args.remove(0).negated(),
            Op::And => Expr::all(args),
            Op::Or => Expr::any(args),
            Op::Coalesce => {
                args.retain(|arg| !is_null(arg));
                args.truncate(args.iter().position(|arg| self.is_present(arg)).map_or(args.len(), |last| last + 1));
                Expr::first_of(args, ty)
            }
            _ if op.is_strict() && args.iter().any(is_null) => Expr::null(ty),
            _ => Expr::Call(op, args, ty),
        }
    }

    fn is_present(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Var(var, _) => !self.entry(self.inquiry.slot(*var).0).nullable,
            Expr::Const(value, _) => *value != Value::Null,
            Expr::Call(op, args, ty) => {
                *op == Op::Cast && ty.is_number() && args[0].ty().is_number() && self.is_present(&args[0])
            }
        }
    }

    /// All that is known of the values of `exprs` and of those that conditions tie to them.
    pub fn premises<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Expr> {
        let schema = self.inquiry.schema();
        let mut vars: Set<Var> = exprs.into_iter().flat_map(Expr::vars).collect();
        let (mut premises, mut used, mut next) = (Vec::new(), Set::default(), 0);
        while let Some(&var) = vars.get_index(next) {
            let (node, representation) = self.inquiry.slot(var);
            premises.extend(
                representation
                    .and_then(|domain| schema.domain_condition(domain, &Expr::Var(var, schema.domains[domain].ty?))),
            );
            for &id in self.entry(node).conditions.iter().filter(|&&id| used.insert(id)) {
                let condition = self.current(&self.conditions[id as usize]);
                vars.extend(condition.vars());
                premises.push(condition);
            }
            next += 1;
        }
        self.inquiry.spend(SOLVER_STEPS * (premises.len() + 1));
        premises
    }

    pub fn allows(&self, conditions: &[Expr]) -> bool {
        self.inquiry.spend(SOLVER_STEPS * conditions.len());
        solver::may_hold(&[&self.premises(conditions), conditions].concat())
    }

    /// Whether `condition` is true in all of the worlds where `given` is, or in none.
    pub fn decide(&self, condition: &Expr, given: &[Expr]) -> Option<bool> {
        self.inquiry.spend(1);
        if condition.vars().is_empty()
            && let Some(outcome) = condition.evaluate(&|_| Value::Null)
        {
            return Some(outcome == Value::Boolean(true));
        }
        if self.conditions.contains(condition) {
            return Some(true);
        }
        let mut premises = self.premises(given.iter().chain([condition]));
        premises.extend_from_slice(given);
        if solver::implies(&premises, condition) {
            return Some(true);
        }
        premises.push(condition.clone());
        (!solver::may_hold(&premises)).then_some(false)
    }

    /// Of `conditions`, which are instantiated.
    pub fn truth(&self, conditions: impl IntoIterator<Item = Expr>) -> Truth {
        let mut open = Vec::new();
        for condition in conditions {
            match self.decide(&condition, &[]) {
                Some(true) => {}
                Some(false) => return Truth::No,
                None => open.push(condition),
            }
        }
        match open.len() {
            0 => Truth::Yes,
            1 => Truth::Open(open.remove(0)),
            _ if self.allows(&open) => Truth::Open(Expr::all(open)),
            _ => Truth::No,
        }
    }

    /// Whether a load could work `expr` out.
    pub fn knows(&self, expr: &Expr) -> bool {
        expr.vars().into_iter().all(|var| self.is_inherited(self.inquiry.slot(var).0))
    }

    /// Takes `condition`, which is instantiated, to be true.
    pub fn require(&mut self, condition: &Expr) {
        for part in condition.conjuncts() {
            let part = self.current(part);
            if self.conditions.contains(&part) {
                continue;
            }
            if !self.allows(std::slice::from_ref(&part)) {
                self.impossible = true;
            } else if !self.equate(&part) {
                self.keep(part);
            }
        }
    }

    /// Stores a condition that the world allows.
    pub fn keep(&mut self, condition: Expr) {
        let vars: Set<Var> = condition.vars().into_iter().collect();
        let id = self.conditions.insert_full(condition).0 as u32;
        for var in vars {
            self.entry_mut(self.inquiry.slot(var).0).conditions.push(id);
        }
        self.revision += 1;
    }

    /// Merges the nodes that an equality makes one. True if that is all it says.
    fn equate(&mut self, condition: &Expr) -> bool {
        let Expr::Call(Op::Equal, sides, _) = condition else { return false };
        let ([Expr::Var(var, ty), other] | [other, Expr::Var(var, ty)]) = sides.as_slice() else { return false };
        let (node, representation) = self.inquiry.slot(*var);
        let same = match other {
            Expr::Var(other, _) if self.inquiry.slot(*other).1 == representation => self.inquiry.slot(*other).0,
            Expr::Const(value, _) if value.exactly_as(*ty).is_some() => self.constant(representation, value),
            Expr::Call(..) => {
                let same = *self.computed.entry(other.clone()).or_insert(node);
                self.merge(node, same);
                return false;
            }
            _ => return false,
        };
        self.merge(node, same);
        true
    }

    /// Notes that `node` is in `domain`. What a representation asks of its values goes without saying.
    pub(super) fn confine(&mut self, node: Node, domain: DomainId) {
        let schema = self.inquiry.schema();
        let representation = schema.representation(domain);
        if let (true, Some(ty)) = (representation != domain, schema.domains[domain].ty)
            && let Some(condition) = schema.domain_condition(domain, &self.value((node, Some(representation)), ty))
        {
            self.require(&condition);
        }
    }

    pub(super) fn merge_values(&mut self, kept: Node, gone: Node) {
        let old = &mut self.entries[gone.0 as usize];
        let (constants, conditions) = (std::mem::take(&mut old.constants), std::mem::take(&mut old.conditions));
        let nullable = old.nullable;
        let entry = &mut self.entries[kept.0 as usize];
        entry.nullable &= nullable;
        if entry.constants.is_empty() && entry.conditions.is_empty() && constants.is_empty() && conditions.is_empty() {
            self.revision += usize::from(!self.waiting.is_empty());
            return;
        }
        let differs = |(representation, value): &(_, Value)| {
            entry.constants.iter().any(|(own, constant)| own == representation && constant != value)
        };
        self.impossible |= constants.iter().any(differs);
        entry.constants.extend(constants);
        entry.conditions.extend(conditions);
        self.revision += 1;
        let ids = self.entry(kept).conditions.iter();
        let conditions: Set<Expr> = ids.map(|&id| self.current(&self.conditions[id as usize])).collect();
        self.impossible |= !conditions.is_empty() && !self.allows(&Vec::from_iter(conditions));
    }

    /// The conditions that still have a variable.
    pub fn open_conditions(&self) -> impl Iterator<Item = Expr> {
        self.conditions.iter().map(|condition| self.current(condition)).filter(|open| !open.vars().is_empty())
    }

    /// The constants in use, each with its node.
    pub fn constants(&self) -> impl Iterator<Item = (Slot, &Value)> {
        let constants = self.entries.iter().flat_map(|entry| entry.constants.iter().map(|own| (entry.parent, own)));
        constants.map(|(node, (representation, value))| ((node, *representation), value))
    }
}
