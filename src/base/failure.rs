//! Telling a step that failed from a null that was passed along.

use super::scalar::LONGEST_PADDING;
use super::{Expr, Op, Set, Type, Value, Width};

impl Expr {
    /// A condition, never null, that is true when a step fails whose result is needed.
    pub fn failure(&self) -> Expr {
        self.failure_under(None)
    }

    /// A strict call that is null though its inputs are not has failed somewhere. So a call needs no test of its own
    /// under one that is tested on the same inputs; `tested` is the number of those.
    fn failure_under(&self, mut tested: Option<usize>) -> Expr {
        let Expr::Call(op, args, _) = self else { return Expr::FALSE };
        match op {
            Op::And | Op::Or => undecided_failure(op, args),
            Op::Case => {
                let arms = args.chunks_exact(2).map(|arm| (arm[0].failure(), arm[0].clone(), arm[1].failure()));
                in_turn(arms, args.last().map_or(Expr::FALSE, Expr::failure))
            }
            Op::Coalesce => {
                in_turn(args.iter().map(|arg| (arg.failure(), arg.clone().present(), Expr::FALSE)), Expr::FALSE)
            }
            _ if !op.is_strict() => Expr::any(args.iter().map(Expr::failure)),
            _ => {
                let mut own = Expr::FALSE;
                if self.is_fallible() {
                    let inputs = self.strict_inputs();
                    if tested.replace(inputs.len()) != Some(inputs.len()) {
                        let present = inputs.into_iter().map(|input| input.clone().present());
                        own = Expr::all(present.chain([self.clone().null_test()]));
                    }
                }
                Expr::any([own].into_iter().chain(args.iter().map(|arg| arg.failure_under(tested))))
            }
        }
    }

    /// What lies under the strict calls at its top, apart from constants that are not null.
    fn strict_inputs(&self) -> Set<&Expr> {
        let (mut inputs, mut pending) = (Set::default(), vec![self]);
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::Call(op, args, _) if op.is_strict() => pending.extend(args.iter().rev()),
                Expr::Const(value, _) if *value != Value::Null => {}
                _ => drop(inputs.insert(expr)),
            }
        }
        inputs
    }

    /// Whether this call, leaving aside those in its arguments, can fail.
    pub fn is_fallible(&self) -> bool {
        let Expr::Call(op, args, ty) = self else { return false };
        let constant = |position: usize| matches!(args.get(position), None | Some(Expr::Const(..)));
        let unless = |position: usize, safe: fn(i64) -> bool| match args.get(position) {
            Some(Expr::Const(Value::Integer(number), _)) => !safe(*number),
            other => other.is_some(),
        };
        match op {
            Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Remainder => arithmetic_can_fail(op, args, *ty),
            Op::Negate | Op::Abs => *ty == Type::Integer,
            Op::Round => unless(1, |places| places >= 0),
            Op::Cast => cast_can_fail(&args[0], *ty),
            Op::Substring => unless(2, |count| count >= 0),
            Op::SplitPart => unless(2, |position| position != 0),
            Op::Lpad | Op::Rpad => unless(1, |width| width <= LONGEST_PADDING),
            Op::RegexpLike | Op::RegexpExtract | Op::RegexpReplace | Op::FormatDate => !constant(1) || !constant(2),
            _ => matches!(op, Op::Power | Op::Sqrt | Op::MakeDate | Op::ToDate | Op::ToTimestamp | Op::External(..)),
        }
    }
}

fn arithmetic_can_fail(op: &Op, args: &[Expr], ty: Type) -> bool {
    let Some((left, right)) = Width::of(&args[0]).zip(Width::of(&args[1])) else {
        return args[1].ty() != Type::Date || ty == Type::Date;
    };
    let nonzero = matches!(&args[1], Expr::Const(value, _) if value.compare(&Value::Integer(0)).is_some_and(|order| order.is_ne()));
    match op {
        Op::Remainder => !nonzero,
        Op::Divide if !nonzero => true,
        _ => !Width::of_result(op, left, right).fits(ty),
    }
}

fn cast_can_fail(value: &Expr, ty: Type) -> bool {
    match value.ty() {
        from if from == ty => false,
        Type::Text => true,
        Type::Float => ty != Type::Text,
        _ => Width::of(value).is_some_and(|width| !width.fits(ty)),
    }
}

/// Each arm has its test's failure, the test, and the failure of what is taken if the test holds.
fn in_turn(arms: impl Iterator<Item = (Expr, Expr, Expr)>, mut otherwise: Expr) -> Expr {
    let mut pairs = Vec::new();
    for (test_fails, test, result_fails) in arms {
        pairs.extend((test_fails != Expr::FALSE).then_some([test_fails, Expr::TRUE]));
        pairs.push([test, result_fails]);
    }
    while let Some([test, fails]) =
        pairs.pop_if(|[_, fails]| *fails == otherwise || *fails == Expr::TRUE && otherwise == Expr::FALSE)
    {
        if fails != otherwise {
            otherwise = test.untrue().negated();
        }
    }
    if pairs.is_empty() {
        return otherwise;
    }
    Expr::Call(Op::Case, pairs.into_iter().flatten().chain([otherwise]).collect(), Type::Boolean)
}

/// A part that decides `and` or `or` without failing excuses the others, on either side of it.
fn undecided_failure(op: &Op, parts: &[Expr]) -> Expr {
    let failures: Vec<Expr> = parts.iter().map(Expr::failure).collect();
    let any_fails = Expr::any(failures.iter().cloned());
    if any_fails == Expr::FALSE {
        return any_fails;
    }
    let indecisive = parts.iter().zip(failures).map(|(part, fails)| {
        let undecided = if *op == Op::Or { part.clone() } else { part.clone().negated() }.untrue();
        let null_if_failed = part.strict_inputs().iter().all(|input| !matches!(input, Expr::Call(..)));
        if null_if_failed { undecided } else { Expr::any([undecided, fails]) }
    });
    Expr::all([any_fails].into_iter().chain(indecisive))
}
