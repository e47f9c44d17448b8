//! Types expressions, and keeps values of different representations apart.

use itertools::Itertools;

use super::super::{Resolver, all};
use super::{Holds, Place, Scope};
use crate::base::{Diagnostic, Expr, Op, Span, Type, Value, Var, Width, ticked};
use crate::model::DomainId;
use crate::syntax::{self, ExprKind, Ident, MAX_DEPTH, MAX_DIGITS};

/// The most operations and operands in an expression, once what `case`, `between` and domains repeat is written out.
const MAX_SIZE: usize = 200_000;

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    /// Its representation, if that is a declared domain.
    pub unit: Option<DomainId>,
}

/// The number of nodes, and of levels.
fn extent(expr: &Expr) -> (usize, usize) {
    let Expr::Call(_, args, _) = expr else { return (1, 0) };
    args.iter().map(extent).fold((1, 1), |(size, depth), arg| (size + arg.0, depth.max(arg.1 + 1)))
}

/// Within the digits that a declared type may have. Decimals give way, down to those that a quotient keeps.
fn declarable(ty: Type) -> Type {
    match (ty, Width::of_type(ty)) {
        (Type::Decimal { precision, scale }, Some(width)) if precision > MAX_DIGITS => {
            let room = u32::from(MAX_DIGITS).saturating_sub(width.whole).max(Width::QUOTIENT_SCALE);
            Type::Decimal { precision: MAX_DIGITS, scale: scale.min(room as u8) }
        }
        _ => ty,
    }
}

fn too_large(span: Span) -> Diagnostic {
    let error = Diagnostic::error(format!("written out, this has over {MAX_SIZE} parts or {MAX_DEPTH} levels"));
    error.at(span, "").help("say it in smaller steps")
}

impl Resolver<'_> {
    pub(in super::super) fn within_limits(&mut self, expr: Expr, span: Span) -> Option<Expr> {
        let (size, depth) = extent(&expr);
        if size > MAX_SIZE || depth > MAX_DEPTH { self.refuse(too_large(span)) } else { Some(expr) }
    }
}

impl Scope<'_, '_, '_> {
    pub fn condition(&mut self, expr: &syntax::Expr) -> Option<Expr> {
        let value = self.expression(expr)?.expr;
        let ty = value.ty();
        value.assign(Type::Boolean).ok().or_else(|| {
            let error = Diagnostic::error(format!("a condition is needed here, and this is {ty}"));
            self.resolver.refuse(error.at(expr.span, "").help("compare it with something"))
        })
    }

    /// The expression, in the type of the variable that it gives a value.
    pub fn computation(&mut self, expr: &syntax::Expr, var: Var) -> Option<Expr> {
        let mut value = self.expression(expr)?;
        // A factor may well be a rate, and a correspondence is where representations change.
        let is_scaled = expr.walk().any(|part| matches!(part.kind, ExprKind::Operator(Op::Multiply | Op::Divide)));
        if is_scaled || matches!(self.place, Place::Correspondence(_)) {
            value.unit = None;
        }
        self.assign(value, var, expr.span)
    }

    pub fn assign(&mut self, value: Typed, var: Var, span: Span) -> Option<Expr> {
        let receiver = self.value_of(var, self.slots[var.index()].span)?;
        self.common_unit([&value, &receiver].into_iter(), span)?;
        self.checked(value.expr.assign(receiver.expr.ty()), span)
    }

    pub fn expression(&mut self, expr: &syntax::Expr) -> Option<Typed> {
        let (span, args) = (expr.span, all(expr.args.iter().map(|arg| self.expression(arg))));
        match &expr.kind {
            ExprKind::Name(name) => self.existing(name, span).and_then(|var| self.value_of(var, span)),
            ExprKind::Constant(value) => Some(Typed { expr: Expr::literal(value.clone()), unit: None }),
            ExprKind::Operator(op) => self.apply(op.clone(), args?, span),
            ExprKind::Function(name) => self.function(name).and_then(|op| self.apply(op, args?, span)),
            ExprKind::Cast(ty) => {
                Some(Typed { expr: self.checked(args?.pop()?.expr.explicit_cast(*ty), span)?, unit: None })
            }
            ExprKind::Between => self.between(args?, span),
            ExprKind::Case { subject } => self.case(args?, *subject, span),
        }
    }

    fn checked(&mut self, result: Result<Expr, String>, span: Span) -> Option<Expr> {
        result.map_err(|message| self.resolver.report(Diagnostic::error(message).at(span, ""))).ok()
    }

    pub fn value_of(&mut self, var: Var, span: Span) -> Option<Typed> {
        let ty = self.type_of(var, span)?;
        let unit = self.resolver.named_representation(self.slots[var.index()].domain()?);
        Some(Typed { expr: Expr::Var(var, ty), unit })
    }

    /// Fails unless the variable holds values of one representation.
    pub fn type_of(&mut self, var: Var, span: Span) -> Option<Type> {
        let (slot, domains) = (&self.slots[var.index()], &self.resolver.model.schema.domains);
        let error = match slot.holds {
            Holds::Value(domain) if domains[domain].ty.is_some() => return domains[domain].ty,
            Holds::Value(domain) => self.abstract_value(var, domain),
            Holds::Object => Diagnostic::error(format!("`{}` is an object, and a value is needed here", slot.name))
                .help(
                    "use an attribute that identifies it; to say that two objects are one, use one variable for both",
                ),
            Holds::Unknown | Holds::Failed => return self.resolver.give_up(),
        };
        self.fail(var, error.at(span, ""));
        None
    }

    fn abstract_value(&self, var: Var, domain: DomainId) -> Diagnostic {
        let (slot, domains) = (&self.slots[var.index()], &self.resolver.model.schema.domains);
        let children = DomainId::enumerate(domains)
            .filter(|(id, child)| child.representation == Some(*id) && child.ancestors.contains(&domain));
        let (children, kind) = (children.map(|(_, child)| &child.name).collect_vec(), &domains[domain].name);
        let (what, name) =
            if slot.name == "_" { ("this".to_owned(), "v") } else { (format!("`{}`", slot.name), &*slot.name) };
        let help = match children.first() {
            Some(first) => format!("pick {}, as in `{name} :: {first}`", ticked(&children, "or")),
            None => format!("give `{kind}` a type, or declare a representation: `domain D isa {kind}: text;`"),
        };
        Diagnostic::error(format!("{what} is in `{kind}`, which has no type of its own")).help(help)
    }

    fn function(&mut self, name: &Ident) -> Option<Op> {
        Op::function(&name.text).or_else(|| {
            let help = match &*name.text.to_lowercase() {
                "sum" | "avg" | "min" | "max" | "count" => Some(
                    "an aggregate goes in a target's head, as in `total = sum(x)`; within a row, use `least` or `greatest`"
                        .to_owned(),
                ),
                "split" => Some("write `part in split(text, ',')`".to_owned()),
                _ => self.resolver.suggest(&name.text, Op::function_names()),
            };
            let error = Diagnostic::error(format!("there is no function named `{}`", name.text)).at(name.span, "");
            self.resolver.refuse(Diagnostic { help, ..error })
        })
    }

    fn apply(&mut self, op: Op, args: Vec<Typed>, span: Span) -> Option<Typed> {
        let unit = match op {
            Op::Add | Op::Subtract | Op::Coalesce | Op::NullIf | Op::Least | Op::Greatest => {
                self.common_unit(args.iter(), span)?
            }
            Op::Case => self.common_unit(args.chunks(2).filter_map(<[Typed]>::last), span)?,
            Op::Negate | Op::Abs | Op::Round | Op::Floor | Op::Ceil => args.first().and_then(|arg| arg.unit),
            Op::Multiply => args.iter().filter_map(|arg| arg.unit).exactly_one().ok(),
            Op::Divide | Op::Remainder => args[0].unit.filter(|_| args[1].unit.is_none()),
            _ if op.is_comparison() || op == Op::In => self.common_unit(args.iter(), span).map(|_| None)?,
            _ => None,
        };
        let expr = self.checked(Expr::call(op, args.into_iter().map(|arg| arg.expr).collect()), span)?;
        // The difference of two dates is no date.
        let is_alike = |ty: Type| ty == expr.ty() || ty.is_number() && expr.ty().is_number();
        let unit = unit.filter(|&unit| self.resolver.model.schema.domains[unit].ty.is_some_and(is_alike));
        Some(Typed { expr, unit })
    }

    /// The one representation among the values, if they have any. Fails if they have two.
    pub(super) fn common_unit<'v>(
        &mut self,
        values: impl Iterator<Item = &'v Typed>,
        span: Span,
    ) -> Option<Option<DomainId>> {
        let mut units = values.filter_map(|value| value.unit).dedup();
        let (first, second) = match (units.next(), units.next()) {
            (Some(_), Some(_)) if self.may_mix => return Some(None),
            (Some(first), Some(second)) => (first, second),
            (only, _) => return Some(only),
        };
        let [first, second] = [first, second].map(|unit| &self.resolver.model.schema.domains[unit].name);
        let error =
            Diagnostic::error(format!("this mixes `{first}` and `{second}`, which are different representations"));
        let help = format!("read both in one domain with `::`, as in `| v :: {second}`, and declare the conversion");
        self.resolver.refuse(error.at(span, "").help(help))
    }

    fn between(&mut self, args: Vec<Typed>, span: Span) -> Option<Typed> {
        let (value, low, high) = args.into_iter().collect_tuple()?;
        self.may_repeat(&value, 2, span)?;
        let above = self.apply(Op::GreaterOrEqual, vec![value.clone(), low], span)?;
        let below = self.apply(Op::LessOrEqual, vec![value, high], span)?;
        self.apply(Op::And, vec![above, below], span)
    }

    fn case(&mut self, mut args: Vec<Typed>, has_subject: bool, span: Span) -> Option<Typed> {
        let subject = has_subject.then(|| args.remove(0));
        let arms = args.len() / 2;
        if args.len() == 2 * arms {
            args.push(Typed { expr: Expr::literal(Value::Null), unit: None });
        }
        if let Some(subject) = subject {
            self.may_repeat(&subject, arms, span)?;
            for test in args.iter_mut().step_by(2).take(arms) {
                *test = self.apply(Op::Equal, vec![subject.clone(), test.clone()], span)?;
            }
        }
        self.apply(Op::Case, args, span)
    }

    fn may_repeat(&mut self, value: &Typed, times: usize, span: Span) -> Option<()> {
        if extent(&value.expr).0 * times > MAX_SIZE { self.resolver.refuse(too_large(span)) } else { Some(()) }
    }

    /// Its representation if that holds it without rounding, else its bare type.
    pub fn natural_domain(&mut self, value: &Typed) -> DomainId {
        let ty = value.expr.ty();
        let holds = |unit: &DomainId| match (self.resolver.model.schema.domains[*unit].ty, ty) {
            (Some(Type::Decimal { scale: room, .. }), Type::Decimal { scale, .. }) => scale <= room,
            (own, _) => own == Some(ty),
        };
        value.unit.filter(holds).unwrap_or_else(|| self.resolver.bare(declarable(ty)))
    }
}
