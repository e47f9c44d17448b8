//! The variables of one declaration, and the passes that take its body from syntax to the model.
//!
//! In order: `draft` spells out the shorthand, `infer_domains` reads what the atoms say of each variable, `schedule`
//! tells computations from conditions, `infer_computed` types what they compute, and `build` types the expressions.

mod adornments;
mod atoms;
mod build;
mod draft;
mod expression;
mod inference;
mod overloads;
mod predicates;
mod safety;
mod schedule;

use hashbrown::HashMap;

pub use draft::Draft;
pub use expression::Typed;
pub use schedule::Bindings;

use super::Resolver;
use crate::base::{Diagnostic, Name, Span, Value, Var};
use crate::model::{CorrespondenceId, DomainId, EntityId, Variable, Variables};
use crate::syntax::{Column, Ident, Verb};
use atoms::Use;

/// Where a body or an expression stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Domain,
    Source,
    Target,
    /// The left side of an assertion.
    Premise,
    Conclusion,
    Correspondence(Verb),
    Merging,
}

impl Place {
    fn phrase(self) -> &'static str {
        match self {
            Place::Domain => "in a domain",
            Place::Source => "in a source",
            Place::Target => "in a target",
            Place::Premise => "on the left of an assertion",
            Place::Conclusion => "on the right of an assertion",
            Place::Correspondence(Verb::Convert) => "in a conversion",
            Place::Correspondence(Verb::Match) => "in this match",
            Place::Correspondence(Verb::Reconcile) => "in `reconcile`",
            Place::Merging => "in a merging clause",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Unknown,
    Object,
    Value(DomainId),
    /// An error about it has been reported, and no other will be.
    Failed,
}

/// What is known of a variable so far.
pub struct Slot {
    pub name: Name,
    pub span: Span,
    pub holds: Holds,
    /// The place of the domain after its `::`.
    pub declared: Option<Span>,
    pub constant: Option<Value>,
    /// An expression or a call in the body has it.
    pub is_read: bool,
    pub is_computed: bool,
    /// Its name has come up more than once.
    is_repeated: bool,
    /// It stands for a tuple of a relationship with a key.
    pub is_tuple: bool,
}

impl Slot {
    pub fn domain(&self) -> Option<DomainId> {
        if let Holds::Value(domain) = self.holds { Some(domain) } else { None }
    }
}

pub struct Scope<'r, 't, 's> {
    pub resolver: &'r mut Resolver<'t>,
    pub place: Place,
    /// By [`Var`], the columns first.
    pub slots: Vec<Slot>,
    pub column_count: usize,
    /// Every atom, in the order of the text.
    pub uses: Vec<Use<'s>>,
    /// Whether values of different representations may meet, as in a program.
    pub may_mix: bool,
    variables: HashMap<Name, Var>,
    /// Each argument of a call, with its position among all the variables of the callee's tuples.
    calls: Vec<(CorrespondenceId, usize, Var, Span)>,
    /// The atoms whose attribute several entities have, with the entity that it is a field of.
    overloaded: Vec<(usize, Option<EntityId>)>,
    /// The body is region 0, and each alternative is one more. This has the region around each.
    regions: Vec<usize>,
    /// The variables computed by an equation that reads like a comparison.
    compared: Vec<Var>,
    earlier_failures: usize,
}

impl<'r, 't> Scope<'r, 't, '_> {
    pub fn new(resolver: &'r mut Resolver<'t>, place: Place) -> Self {
        const USUAL_VARIABLES: usize = 28;
        Self {
            earlier_failures: resolver.failures,
            resolver,
            place,
            slots: Vec::with_capacity(USUAL_VARIABLES),
            column_count: 0,
            uses: Vec::new(),
            may_mix: false,
            variables: HashMap::with_capacity(USUAL_VARIABLES),
            calls: Vec::new(),
            overloaded: Vec::new(),
            regions: vec![0],
            compared: Vec::new(),
        }
    }

    /// A variable that no name reaches.
    pub fn fresh(&mut self, span: Span, holds: Holds) -> Var {
        self.slots.push(Slot {
            name: Name::new_inline("_"),
            span,
            holds,
            declared: None,
            constant: None,
            is_read: false,
            is_computed: false,
            is_repeated: false,
            is_tuple: false,
        });
        Var::new(self.slots.len() - 1)
    }

    pub fn named(&self, name: &str) -> Option<Var> {
        self.variables.get(name).copied()
    }

    fn mention(&mut self, name: &str) -> Option<Var> {
        self.named(name).inspect(|var| self.slots[var.index()].is_repeated = true)
    }

    /// The variable of that name, which this may be the first use of.
    fn variable(&mut self, name: &Name, span: Span) -> Var {
        self.mention(name).unwrap_or_else(|| self.introduce(name.clone(), span, Holds::Unknown))
    }

    fn introduce(&mut self, name: Name, span: Span, holds: Holds) -> Var {
        let var = self.fresh(span, holds);
        self.slots[var.index()].name = name.clone();
        self.variables.insert(name, var);
        var
    }

    /// A variable that the language supplies.
    pub fn given(&mut self, name: Name, span: Span, domain: DomainId) {
        self.introduce(name, span, Holds::Value(domain));
    }

    /// A variable that must have been introduced already.
    pub fn existing(&mut self, name: &str, span: Span) -> Option<Var> {
        self.mention(name).or_else(|| {
            let usual = match self.place {
                Place::Domain => "a domain's condition speaks of `value`",
                Place::Merging => "name a part and a column of the target, as in `a.name`",
                _ => "a variable must be in the declaration's head or in its body",
            };
            let help = self.similar(name).unwrap_or_else(|| usual.to_owned());
            let error = Diagnostic::error(format!("there is no variable named `{name}`"));
            self.resolver.refuse(error.at(span, "").help(help))
        })
    }

    fn similar(&self, name: &str) -> Option<String> {
        self.resolver.suggest(name, self.slots.iter().map(|slot| slot.name.as_str()).filter(|name| *name != "_"))
    }

    /// The variables of a view's columns. An aggregate's name is not one of the body, so `qty = sum(qty)` works.
    pub fn columns(&mut self, columns: &[Column]) -> Vec<Var> {
        self.column_count = columns.len();
        let mut vars = Vec::with_capacity(columns.len());
        for column in columns {
            let Ident { text, span } = &column.name;
            let var = match self.named(text) {
                None => self.introduce(text.clone(), *span, Holds::Unknown),
                Some(first) => {
                    self.resolver.report(super::names::twice("declared", &column.name, self.slots[first.index()].span));
                    self.fresh(*span, Holds::Failed)
                }
            };
            self.annotate(var, column, self.place == Place::Source);
            vars.push(var);
        }
        for column in columns.iter().filter(|column| column.aggregate.is_some()) {
            self.variables.remove(&column.name.text);
        }
        vars
    }

    pub fn tuple(&mut self, columns: &[Column]) -> Vec<Var> {
        let declare = |column: &Column| {
            let var = self.variable(&column.name.text, column.name.span);
            self.annotate(var, column, false);
            var
        };
        columns.iter().map(declare).collect()
    }

    fn annotate(&mut self, var: Var, column: &Column, has_file: bool) {
        if let Some(header) = column.header.as_ref().filter(|_| !has_file) {
            let error = Diagnostic::error("only a source's column comes `from` a header or a position");
            self.resolver.report(error.at(header.span, "").help("a name in double quotes can be any header"));
        }
        if let Some(range) = &column.range {
            self.declare_domain(var, range);
        }
    }

    /// Reports the one error that a variable gets.
    pub fn fail(&mut self, var: Var, error: Diagnostic) {
        if std::mem::replace(&mut self.slots[var.index()].holds, Holds::Failed) != Holds::Failed {
            self.resolver.report(error);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.resolver.failures > self.earlier_failures
    }

    pub fn finish(mut self) -> Option<Variables> {
        self.refuse_empty_comparisons();
        let variable =
            |slot: Slot| Variable { domain: slot.domain(), name: slot.name, span: slot.span, constant: slot.constant };
        (!self.has_failed()).then(|| self.slots.into_iter().map(variable).collect())
    }
}
