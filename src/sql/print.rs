//! Writing a query as standard SQL, asking a dialect wherever engines differ.

use itertools::Itertools;

use super::term::{Term, chain, list, quote};
use super::tree::{Query, Select, Slot, Source};
use crate::base::{Expr, Op, Type, Value};
use crate::plan::{JoinKind, SortKey, Summary, Window};

/// Columns that need more room than this get a line each.
const LINE_WIDTH: usize = 100;

/// How a dialect says what standard SQL cannot, or says with another meaning.
pub trait Spelling {
    /// Anything but an integer or a truth value that is not null.
    fn constant(&mut self, value: &Value, ty: Type) -> Term;

    /// A strict operation other than a comparison or `not`. `terms` are its arguments, printed.
    fn call(&mut self, op: &Op, args: &[Expr], terms: &[Term], ty: Type) -> Term;

    /// Equal or both null, in a form that joins by hashing.
    fn same(&mut self, left: &Term, right: &Term, ty: Type) -> Term;

    /// `None` if the standard one serves. `value` is the summary's argument, printed, and `keys` are its sort keys.
    fn summary(&mut self, summary: &Summary, value: &Term, keys: &[Term]) -> Option<Term>;

    /// A list of the non-empty parts.
    fn parts(&mut self, text: &Term, separator: &str) -> Term;

    /// What comes before `SEMI JOIN` and `ANTI JOIN`.
    fn semi_join_side(&self) -> &'static str;
}

pub fn print(query: &Query, spelling: &mut dyn Spelling) -> String {
    let mut printer = Printer { slots: &query.slots, spelling };
    let with =
        query.with.iter().map(|(name, arms)| format!("{} AS (\n  {}\n)", quote(name), printer.union(arms, "\n  ")));
    let with = with.collect_vec();
    let body = printer.union(&query.body, "\n");
    if with.is_empty() { body } else { format!("WITH {}\n{body}", with.join(", ")) }
}

struct Printer<'a> {
    slots: &'a [Slot],
    spelling: &'a mut dyn Spelling,
}

impl Printer<'_> {
    /// `newline` starts a line at the right depth. Indenting afterwards would change text that holds a line break.
    fn union(&mut self, arms: &[Select], newline: &str) -> String {
        let arms = arms.iter().map(|arm| self.clauses(arm, newline).join(newline)).collect_vec();
        chain(&arms, &format!("{newline}UNION ALL{newline}"))
    }

    fn clauses(&mut self, select: &Select, newline: &str) -> Vec<String> {
        let columns = select.columns.iter().map(|(name, expr)| self.column(name, expr)).collect_vec();
        let short = columns.iter().map(String::len).sum::<usize>() <= LINE_WIDTH;
        let gap = if short { " ".to_owned() } else { format!("{newline}  ") };
        let distinct = if select.distinct { " DISTINCT" } else { "" };
        let mut clauses = vec![format!("SELECT{distinct}{gap}{}", columns.join(&format!(",{gap}")))];
        clauses.extend(select.from.iter().map(|source| format!("FROM {}", table(source))));
        clauses.extend(select.joins.iter().map(|(kind, source, on)| self.join(*kind, source, on)));
        clauses.extend(self.condition("WHERE", &select.filter));
        clauses
            .extend((!select.group_by.is_empty()).then(|| format!("GROUP BY {}", list(&self.terms(&select.group_by)))));
        clauses.extend(self.condition("HAVING", &select.having));
        clauses
    }

    fn column(&mut self, name: &str, expr: &Expr) -> String {
        let term = self.term(expr);
        match expr.as_var().map(|var| &self.slots[var.index()]) {
            Some(Slot::Column { name: own, .. }) if own == name => term.to_string(),
            _ => format!("{} AS {}", term.bare(), quote(name)),
        }
    }

    fn join(&mut self, kind: JoinKind, source: &Source, on: &Expr) -> String {
        let (side, kind) = match kind {
            JoinKind::Inner if *on == Expr::TRUE => return format!("CROSS JOIN {}", table(source)),
            JoinKind::Inner => ("", ""),
            JoinKind::Left => ("LEFT ", ""),
            JoinKind::Semi => (self.spelling.semi_join_side(), "SEMI "),
            JoinKind::Anti => (self.spelling.semi_join_side(), "ANTI "),
        };
        format!("{side}{kind}JOIN {} ON {}", table(source), self.term(on).bare())
    }

    fn condition(&mut self, keyword: &str, parts: &[Expr]) -> Option<String> {
        let all = Expr::all(parts.iter().cloned());
        (all != Expr::TRUE).then(|| format!("{keyword} {}", self.term(&all).bare()))
    }

    fn terms(&mut self, exprs: &[Expr]) -> Vec<Term> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn term(&mut self, expr: &Expr) -> Term {
        match expr {
            Expr::Var(var, _) => self.slot(&self.slots[var.index()]),
            Expr::Const(Value::Integer(number), Type::Integer) => Term::number(number),
            Expr::Const(Value::Boolean(truth), _) => Term::atom(if *truth { "TRUE" } else { "FALSE" }),
            Expr::Const(value, ty) => self.spelling.constant(value, *ty),
            Expr::Call(op, args, ty) => match (op, &args[..]) {
                (Op::Not, [Expr::Call(Op::IsNull, tested, _)]) => {
                    Term::operation(format!("{} IS NOT NULL", self.term(&tested[0])))
                }
                (Op::Not, [Expr::Call(Op::Coalesce, options, _)]) if options[1..] == [Expr::FALSE] => {
                    Term::operation(format!("{} IS NOT TRUE", self.term(&options[0])))
                }
                _ => self.call(op, args, *ty),
            },
        }
    }

    fn call(&mut self, op: &Op, args: &[Expr], ty: Type) -> Term {
        let terms = self.terms(args);
        match (op, &terms[..]) {
            (Op::And, _) => Term::connect("AND", &terms),
            (Op::Or, _) => Term::connect("OR", &terms),
            (Op::Not, [value]) => Term::operation(format!("NOT {value}")),
            (Op::IsNull, [value]) => Term::operation(format!("{value} IS NULL")),
            (Op::In, [value, items @ ..]) => Term::operation(format!("{value} IN ({})", list(items))),
            (Op::Same, [left, right]) => self.spelling.same(left, right, args[0].ty()),
            (Op::Case, [otherwise]) => otherwise.clone(),
            (Op::Case, [arms @ .., otherwise]) => {
                let arms =
                    arms.iter().tuples().map(|(test, result)| format!("WHEN {} THEN {}", test.bare(), result.bare()));
                let no_else = matches!(args.last(), Some(Expr::Const(Value::Null, _)));
                let otherwise = if no_else { String::new() } else { format!(" ELSE {}", otherwise.bare()) };
                Term::atom(format!("CASE {}{otherwise} END", arms.format(" ")))
            }
            (_, [left, right]) if op.is_comparison() => Term::operation(format!("{left} {} {right}", op.name())),
            _ if !op.is_strict() => Term::call(op.name(), &terms),
            _ => self.spelling.call(op, args, &terms, ty),
        }
    }

    fn slot(&mut self, slot: &Slot) -> Term {
        match slot {
            Slot::Column { alias, name } => Term::atom(format!("{}.{}", quote(alias), quote(name))),
            Slot::Summary(summary) => self.summary(summary),
            Slot::Window(Window::Count(partition)) => {
                Term::atom(format!("count(*) OVER ({})", self.over(partition, &[])))
            }
            Slot::Window(Window::Rank(partition, keys)) => {
                Term::atom(format!("rank() OVER ({})", self.over(partition, keys))).cast("BIGINT")
            }
            Slot::Part(text, separator) => {
                let text = self.term(text);
                Term::call("unnest", [&self.spelling.parts(&text, separator)])
            }
        }
    }

    fn summary(&mut self, summary: &Summary) -> Term {
        let (start, value, keys) = match summary {
            Summary::Count(value) => ("count(", value, &[][..]),
            Summary::CountDistinct(value) => ("count(DISTINCT ", value, &[][..]),
            Summary::Min(value) => ("min(", value, &[][..]),
            Summary::Max(value) => ("max(", value, &[][..]),
            Summary::Sum(value, _) => ("sum(", value, &[][..]),
            Summary::Avg(value, _) => ("avg(", value, &[][..]),
            Summary::First(value, keys) => ("first(", value, &keys[..]),
        };
        let (value, keys) = (self.term(value), keys.iter().map(|key| self.term(&key.expr)).collect_vec());
        self.spelling.summary(summary, &value, &keys).unwrap_or_else(|| Term::atom(format!("{start}{})", value.bare())))
    }

    fn over(&mut self, partition: &[Expr], keys: &[SortKey]) -> String {
        let partition = (!partition.is_empty()).then(|| format!("PARTITION BY {}", list(&self.terms(partition))));
        let terms = keys.iter().map(|key| self.term(&key.expr)).collect_vec();
        partition.into_iter().chain((!keys.is_empty()).then(|| order_by(keys, &terms))).join(" ")
    }
}

pub fn order_by(keys: &[SortKey], terms: &[Term]) -> String {
    let direction = |key: &SortKey| if key.descending { "DESC" } else { "ASC" };
    let keys = keys.iter().zip(terms).map(|(key, term)| format!("{term} {} NULLS LAST", direction(key)));
    format!("ORDER BY {}", keys.format(", "))
}

fn table(source: &Source) -> String {
    let (table, alias) = (quote(&source.table), quote(&source.alias));
    if table == alias { table } else { format!("{table} AS {alias}") }
}
