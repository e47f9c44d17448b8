//! A body with its shorthand spelled out and its literals checked against the place where they stand.

use itertools::Itertools;

use super::{Place, Scope};
use crate::base::{Diagnostic, Name, Op, Span, Var, counted};
use crate::model::{CorrespondenceId, SourceId};
use crate::syntax::{Body, Column, Expr, ExprKind, Ident, Literal, LiteralKind};

/// A literal whose expressions are not typed yet. An atom is a position in [`Scope::uses`].
pub enum Draft<'s> {
    Atom(usize),
    StatedBy(usize, SourceId),
    Not(Vec<usize>, Span),
    Optional(Vec<Draft<'s>>),
    Or(Vec<Vec<Draft<'s>>>),
    Condition(&'s Expr),
    /// `not` before a condition.
    Negation(&'s Expr),
    /// What `schedule` makes of an equation that gives a variable its value.
    Compute(Var, &'s Expr, Span),
    Split(Var, &'s Expr, Name),
    Call(Call),
}

pub struct Call {
    pub callee: CorrespondenceId,
    pub tuples: Vec<Vec<Var>>,
    pub inputs: Vec<(Var, Span)>,
    pub outputs: Vec<Var>,
}

impl<'s> Draft<'s> {
    /// Itself and the drafts inside it, in order.
    pub fn walk(&self) -> impl Iterator<Item = &Draft<'s>> {
        let (mut next, mut pending) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            next.take().or_else(|| pending.pop()).inspect(|draft| match draft {
                Draft::Optional(inner) => pending.extend(inner.iter().rev()),
                Draft::Or(alternatives) => pending.extend(alternatives.iter().flatten().rev()),
                _ => {}
            })
        })
    }

    /// The atom that it states, if it is one.
    pub fn atom(&self) -> Option<usize> {
        if let Draft::Atom(index) | Draft::StatedBy(index, _) = self { Some(*index) } else { None }
    }

    /// The ways to read it as `name = expr`.
    pub fn equations(&self) -> impl Iterator<Item = (&'s Name, &'s Expr)> + use<'s> {
        let sides = match self {
            Draft::Condition(Expr { kind: ExprKind::Operator(Op::Equal), args, .. }) => args.iter().collect_tuple(),
            _ => None,
        };
        let readings = sides.into_iter().flat_map(|(left, right): (&Expr, &Expr)| [(left, right), (right, left)]);
        readings.filter_map(|(side, other)| Some((side.as_name()?, other)))
    }
}

/// Where in a body a literal is.
#[derive(Clone, Copy, Default)]
pub struct Site {
    pub region: usize,
    pub negated: bool,
}

impl<'s> Scope<'_, '_, 's> {
    pub fn draft(&mut self, body: &'s Body) -> Vec<Draft<'s>> {
        let mut drafts = Vec::with_capacity(body.first().map_or(0, Vec::len));
        self.uses.reserve(drafts.capacity());
        self.alternatives(body, Site::default(), &mut drafts);
        drafts
    }

    fn alternatives(&mut self, body: &'s Body, site: Site, drafts: &mut Vec<Draft<'s>>) {
        if body.len() <= 1 {
            return body.iter().flatten().for_each(|literal| self.literal(literal, site, drafts));
        }
        let alternatives = body.iter().map(|literals| {
            self.regions.push(site.region);
            let (site, mut inner) = (Site { region: self.regions.len() - 1, ..site }, Vec::new());
            literals.iter().for_each(|literal| self.literal(literal, site, &mut inner));
            inner
        });
        drafts.push(Draft::Or(alternatives.collect()));
    }

    fn literal(&mut self, literal: &'s Literal, site: Site, drafts: &mut Vec<Draft<'s>>) {
        match &literal.kind {
            LiteralKind::Atom(atom) => self.atom(atom, site, drafts),
            LiteralKind::Group(body) => self.alternatives(body, site, drafts),
            LiteralKind::Not(inner) => self.negation(inner, literal.span, site, drafts),
            LiteralKind::Optional(inner) => {
                let mut optional = Vec::new();
                self.literal(inner, site, &mut optional);
                drafts.push(self.optional(optional, literal.span));
            }
            LiteralKind::Condition(expr) => {
                self.read(expr);
                drafts.push(Draft::Condition(expr));
            }
            LiteralKind::Split(part, text, separator) => {
                self.refuse_in_assertion("`split`", literal.span);
                if separator.is_empty() {
                    self.resolver.report(Diagnostic::error("the separator of `split` is empty").at(literal.span, ""));
                }
                self.read(text);
                drafts.push(Draft::Split(self.variable(&part.text, part.span), text, separator.clone()));
            }
            LiteralKind::Call(name, tuples) => drafts.push(self.call(name, tuples, site)),
        }
    }

    fn read(&mut self, expr: &Expr) {
        for (name, span) in expr.names() {
            let var = self.variable(name, span);
            self.slots[var.index()].is_read = true;
        }
    }

    pub(super) fn optional(&mut self, inner: Vec<Draft<'s>>, span: Span) -> Draft<'s> {
        self.refuse_in_assertion("an optional part", span);
        Draft::Optional(inner)
    }

    fn refuse_in_assertion(&mut self, what: &str, span: Span) {
        if matches!(self.place, Place::Premise | Place::Conclusion) {
            self.resolver.report(Diagnostic::error(format!("{what} has no meaning in an assertion")).at(span, ""));
        }
    }

    fn negation(&mut self, inner: &'s Literal, span: Span, site: Site, drafts: &mut Vec<Draft<'s>>) {
        let mut denied = Vec::new();
        self.literal(inner, Site { negated: true, ..site }, &mut denied);
        if let [Draft::Condition(expr)] = denied[..] {
            return drafts.push(Draft::Negation(expr));
        }
        let atoms = denied.iter().map(|draft| if let Draft::Atom(index) = draft { Some(*index) } else { None });
        let (message, help) = match (atoms.collect(), self.place) {
            (None, _) => ("`not` takes atoms or one condition", "write a `not` for each part, joined by `,` or `or`"),
            (Some(_), Place::Premise) => (
                "`not` has no meaning on the left of an assertion",
                "move the atom to the right: `A(x), not B(x) -> C(x)` is `A(x) -> B(x) or C(x)`",
            ),
            (Some(atoms), _) => return drafts.push(Draft::Not(atoms, span)),
        };
        self.resolver.report(Diagnostic::error(message).at(span, "").help(help));
        drafts.extend(denied);
    }

    fn call(&mut self, name: &'s Ident, columns: &[Vec<Column>], site: Site) -> Draft<'s> {
        let tuples = columns.iter().map(|tuple| self.tuple(tuple)).collect_vec();
        let args =
            tuples.concat().into_iter().zip(columns.iter().flatten().map(|column| column.name.span)).collect_vec();
        let Some((callee, output_count)) = self.callee(name, &tuples) else {
            return Draft::Atom(self.add_use(None, name, args, site));
        };
        let (inputs, outputs) = args.split_at(args.len() - output_count);
        inputs.iter().for_each(|(var, _)| self.slots[var.index()].is_read = true);
        self.calls.extend(args.iter().enumerate().map(|(position, &(var, span))| (callee, position, var, span)));
        Draft::Call(Call {
            callee,
            tuples,
            inputs: inputs.to_vec(),
            outputs: outputs.iter().map(|(var, _)| *var).collect(),
        })
    }

    /// With the number of its outputs.
    fn callee(&mut self, name: &Ident, tuples: &[Vec<Var>]) -> Option<(CorrespondenceId, usize)> {
        if !matches!(self.place, Place::Correspondence(_)) {
            let error = Diagnostic::error(format!("a correspondence cannot be called {}", self.place.phrase()));
            let help = "give the value its domain with `::`, and the conversions are placed for you";
            return self.resolver.refuse(error.at(name.span, "").help(help));
        }
        let id = self.resolver.find("correspondence", name, |names| &names.correspondences)?;
        let Some(callee) = &self.resolver.correspondences[id.index()] else { return self.resolver.give_up() };
        if callee.tuples.iter().map(Vec::len).eq(tuples.iter().map(Vec::len)) {
            return Some((id, callee.outputs().len()));
        }
        let shape = |tuple: &Vec<Var>| format!("[{}]", tuple.iter().map(|&var| &callee.variables[var].name).join(", "));
        let (count, shapes) = (counted(callee.tuples.len(), "tuple"), callee.tuples.iter().map(shape).join(", "));
        let error = Diagnostic::error(format!("`{}` takes {count} like `({shapes})`", name.text));
        self.resolver.refuse(error.at(name.span, "").at(callee.span, "declared here"))
    }

    /// Whether the draft is an equation or a call that could give `var` its value.
    pub fn may_give(&self, draft: &Draft<'s>, var: Var) -> bool {
        draft.walk().any(|draft| match draft {
            Draft::Call(call) => call.outputs.contains(&var),
            Draft::Split(part, ..) => *part == var,
            _ => draft.equations().any(|(name, _)| self.named(name) == Some(var)),
        })
    }
}
