//! Declarations as they were typed, with the place of every name.

use crate::base::{Name, Op, Span, Type, Value};

/// A name without its quotes. A table's has its schema, as in `crm.customer`.
#[derive(Clone, Debug)]
pub struct Ident {
    pub text: Name,
    pub span: Span,
}

impl Ident {
    pub fn dot(&self, last: &Ident) -> Ident {
        Ident { text: smol_str::format_smolstr!("{}.{}", self.text, last.text), span: self.span.to(last.span) }
    }
}

#[derive(Debug)]
pub struct Declaration {
    /// Without its `;`.
    pub span: Span,
    pub note: Option<String>,
    pub item: Item,
}

#[derive(Debug)]
pub enum Item {
    Domain(Domain),
    Entity(Entity),
    Relationship(Relationship),
    Assertion(Assertion),
    Source(Source),
    Target(View),
    Correspondence(Correspondence),
    Preference(Preference),
    Merging(Merging),
    /// It did not parse, and seems to declare these names.
    Broken(Vec<Name>),
}

#[derive(Debug)]
pub struct Domain {
    pub name: Ident,
    pub parent: Option<Ident>,
    pub ty: Option<(Type, Span)>,
    pub condition: Option<Expr>,
    /// What follows `=`, which excludes all of the above.
    pub combination: Option<Expr>,
}

#[derive(Debug)]
pub enum Range {
    Named(Ident),
    Bare(Type, Span),
}

impl Range {
    pub fn span(&self) -> Span {
        match self {
            Range::Named(name) => name.span,
            Range::Bare(_, span) => *span,
        }
    }
}

#[derive(Debug)]
pub struct Entity {
    pub name: Ident,
    pub parents: Vec<Ident>,
    pub members: Vec<Member>,
}

impl Entity {
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.members.iter().filter_map(|member| if let Member::Attribute(found) = member { Some(found) } else { None })
    }
}

#[derive(Debug)]
pub enum Member {
    Attribute(Attribute),
    Key(Key),
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Ident,
    pub note: Option<String>,
    pub optional: bool,
    pub many: bool,
    pub range: Range,
}

#[derive(Debug)]
pub struct Key {
    pub names: Vec<Ident>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Relationship {
    pub name: Ident,
    pub roles: Vec<(Ident, Range)>,
    pub parent: Option<Ident>,
    pub keys: Vec<Key>,
}

#[derive(Debug)]
pub struct Assertion {
    pub left: Body,
    /// `None` is `false`.
    pub right: Option<Body>,
    pub both_ways: bool,
}

#[derive(Debug)]
pub struct Source {
    pub complete: bool,
    pub warehouse: bool,
    pub view: View,
    pub file: Option<Box<File>>,
    pub filter: Option<Box<Expr>>,
}

/// What sources and targets have in common.
#[derive(Debug)]
pub struct View {
    pub name: Ident,
    pub columns: Vec<Column>,
    pub body: Body,
    pub adornments: Vec<Adornment>,
}

#[derive(Debug)]
pub struct File {
    pub path: Name,
    pub span: Span,
    pub options: Vec<(Ident, Constant)>,
}

#[derive(Debug)]
pub struct Column {
    pub name: Ident,
    /// What follows `from`.
    pub header: Option<Box<Constant>>,
    pub range: Option<Box<Range>>,
    pub aggregate: Option<Box<Aggregate>>,
}

#[derive(Debug)]
pub struct Aggregate {
    pub function: AggregateFunction,
    pub argument: Expr,
    pub per: Option<Ident>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AggregateFunction {
    Sum,
    Avg,
    Min,
    Max,
    Count,
}

#[derive(Debug)]
pub struct Adornment {
    pub kind: AdornmentKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum AdornmentKind {
    Domain(Ident, Range),
    Identify(Vec<Ident>, Ident),
    IdentifyRow(Ident),
    Key(Vec<Ident>),
    Quality(Vec<(Ident, Constant)>),
    Without(Vec<Ident>),
    Known(Ident),
    OneToOne,
    Best(Ident),
}

/// Alternatives, each a list of literals.
pub type Body = Vec<Vec<Literal>>;

/// The literals of a body at any depth.
pub fn literals(body: &Body) -> impl Iterator<Item = &LiteralKind> {
    let mut pending: Vec<_> = body.iter().flatten().rev().collect();
    std::iter::from_fn(move || {
        let kind = &pending.pop()?.kind;
        match kind {
            LiteralKind::Not(inner) | LiteralKind::Optional(inner) => pending.push(inner),
            LiteralKind::Group(body) => pending.extend(body.iter().flatten().rev()),
            _ => {}
        }
        Some(kind)
    })
}

#[derive(Debug)]
pub struct Literal {
    pub kind: LiteralKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum LiteralKind {
    Atom(Atom),
    Not(Box<Literal>),
    Optional(Box<Literal>),
    Group(Body),
    Condition(Expr),
    Split(Ident, Box<Expr>, Name),
    Call(Ident, Vec<Vec<Column>>),
}

#[derive(Debug)]
pub struct Atom {
    /// An attribute's entity, or a target's schema.
    pub qualifier: Option<Box<Ident>>,
    pub name: Ident,
    pub terms: Vec<Term>,
    pub fields: Vec<Field>,
    /// What follows `from`.
    pub table: Option<Box<Ident>>,
}

impl Atom {
    /// Its name with its qualifier.
    pub fn full_name(&self) -> Ident {
        self.qualifier.as_ref().map_or_else(|| self.name.clone(), |qualifier| qualifier.dot(&self.name))
    }
}

#[derive(Debug)]
pub struct Field {
    pub name: Ident,
    pub optional: bool,
    pub term: Option<Term>,
}

#[derive(Debug)]
pub enum Term {
    Variable(Ident),
    Anonymous(Span),
    Constant(Box<Constant>),
}

#[derive(Debug)]
pub struct Constant {
    pub value: Value,
    pub span: Span,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub args: Vec<Expr>,
    pub span: Span,
    /// The levels below it, at most [`super::MAX_DEPTH`].
    pub depth: usize,
}

#[derive(Debug)]
pub enum ExprKind {
    /// A variable, or `part.column` in a merging clause.
    Name(Name),
    Constant(Value),
    Operator(Op),
    Function(Box<Ident>),
    /// Of the value and its two bounds.
    Between,
    /// Of the subject if there is one, then each `when` and its `then`, then the `else` if there is one.
    Case {
        subject: bool,
    },
    Cast(Type),
}

impl Expr {
    pub fn as_name(&self) -> Option<&Name> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// Itself and all its parts, left to right.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|expr| pending.extend(expr.args.iter().rev())))
    }

    pub fn names(&self) -> impl Iterator<Item = (&Name, Span)> {
        self.walk().filter_map(|expr| Some((expr.as_name()?, expr.span)))
    }

    pub fn is_comparison(&self) -> bool {
        match &self.kind {
            ExprKind::Operator(Op::Not) => self.args.iter().all(Expr::is_comparison),
            ExprKind::Operator(Op::Equal | Op::NotEqual | Op::In | Op::Like | Op::IsNull)
            | ExprKind::Operator(Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual)
            | ExprKind::Between => true,
            _ => false,
        }
    }
}

#[derive(Debug)]
pub struct Correspondence {
    pub verb: Verb,
    pub partial: bool,
    pub name: Ident,
    pub tuples: Vec<Vec<Column>>,
    pub body: Body,
    pub adornments: Vec<Adornment>,
    pub program: Option<(Program, Span)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Convert,
    Match,
    Reconcile,
}

#[derive(Debug)]
pub enum Program {
    Expressions(Vec<Expr>),
    Lookup(Box<File>),
    External(Ident),
}

/// `reconcile ... by ...`
#[derive(Debug)]
pub struct Preference {
    pub subject: Ident,
    pub attribute: Option<Ident>,
    pub choices: Vec<(Choice, Span)>,
}

#[derive(Clone, Debug)]
pub enum Choice {
    Prefer(Vec<Ident>),
    Latest(Ident),
    Quality,
    Min,
    Max,
    Avg,
    Longest,
    MostFrequent,
}

#[derive(Debug)]
pub struct Merging {
    pub target: Ident,
    pub parts: Vec<(Ident, Vec<Ident>)>,
    pub condition: Expr,
    pub rows: Vec<(Vec<Expr>, Span)>,
}
