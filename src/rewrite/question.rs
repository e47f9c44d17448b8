//! A query over the conceptual model, in the form that the rewriter answers.

use crate::base::{Expr, Name, Span, Var, ids};
use crate::model::{Atom, CorrespondenceId, SourceId, Variables};

use super::Cover;

ids! {
    QuestionId => Question;
}

/// The body of a target, of a rule or of a conversion, with the variables whose values are wanted.
#[derive(Clone, Debug)]
pub struct Question {
    pub span: Span,
    pub variables: Variables,
    pub outputs: Vec<Var>,
    /// Outputs that are null where a source hides them.
    pub soft: Vec<Var>,
    /// Its answers are those of any of these.
    pub blocks: Vec<Block>,
    pub scope: Scope,
    /// An object that is taken as each row has it, before any merging.
    pub unmerged: Option<Var>,
}

/// Which facts a question sees.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub sight: Sight,
    /// Objects are merged only as far as this.
    pub before: Option<Stop>,
    /// Conversions whose results would feed themselves. Sorted.
    pub avoided: Vec<CorrespondenceId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sight {
    /// One value for each single-valued attribute of an object.
    #[default]
    Reconciled,
    /// Every value that is stated.
    Stated,
    /// Also those of the rows that `known` will leave out, since it needs to know which objects are one.
    Linking,
    /// The objects that sources state, rather than refer to.
    Firsthand,
}

/// A link that must see objects as the links before it leave them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stop {
    /// Those of fillers, which compare the identifiers that keys have gathered.
    Fillers,
    OneToOne(CorrespondenceId),
}

impl Scope {
    pub fn is_stated(&self) -> bool {
        self.sight != Sight::Reconciled
    }

    /// The scope of a question that is asked on behalf of one in this scope.
    pub fn inner(&self, sight: Sight) -> Scope {
        Scope { sight, before: self.before, avoided: Vec::new() }
    }
}

/// A conjunction: atoms, which views must cover, then steps that work on the rows found.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The top-level alternative of the body that it comes from.
    pub alternative: usize,
    /// The only tables that may cover it, if it is restricted.
    pub only: Option<Vec<SourceId>>,
    pub atoms: Vec<Atom>,
    /// Those of them that one table must state.
    pub stated_by: Vec<(Atom, SourceId)>,
    /// On the atoms' variables alone, and unable to fail.
    pub conditions: Vec<Expr>,
    /// Lookup files, each with a variable for each column.
    pub lookups: Vec<(CorrespondenceId, Vec<Var>)>,
    pub steps: Vec<Step>,
    /// The correspondences whose programs those hold.
    pub calls: Vec<CorrespondenceId>,
    /// The atoms' variables that must be known.
    pub needed: Vec<Var>,
    /// The atoms' variables that are used if known.
    pub soft: Vec<Var>,
    pub cover: Cover,
    /// Optional attributes that the cover reads along with their object.
    pub optionals: Vec<Atom>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// If the variable has a value already, the two must be equal.
    Compute(Var, Expr),
    /// As `Compute`, but a failure only gives null: the conversion accounts for it.
    Convert(Var, Expr),
    Split(Var, Expr, Name),
    Filter(Expr),
    /// One of these holds too.
    Any(Vec<Block>),
    Optional(Vec<Block>),
    /// None of these has an answer.
    Unless(Vec<Block>),
}

impl Step {
    pub fn blocks(&self) -> &[Block] {
        match self {
            Step::Any(blocks) | Step::Optional(blocks) | Step::Unless(blocks) => blocks,
            Step::Compute(..) | Step::Convert(..) | Step::Split(..) | Step::Filter(_) => &[],
        }
    }

    pub fn blocks_mut(&mut self) -> &mut [Block] {
        match self {
            Step::Any(blocks) | Step::Optional(blocks) | Step::Unless(blocks) => blocks,
            Step::Compute(..) | Step::Convert(..) | Step::Split(..) | Step::Filter(_) => &mut [],
        }
    }

    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Step::Compute(_, expr) | Step::Convert(_, expr) | Step::Split(_, expr, _) | Step::Filter(expr) => {
                Some(expr)
            }
            Step::Any(_) | Step::Optional(_) | Step::Unless(_) => None,
        }
    }

    /// The variables that it can give a value, with repeats.
    pub fn binds(&self) -> Vec<Var> {
        match self {
            Step::Compute(var, _) | Step::Convert(var, _) | Step::Split(var, ..) => vec![*var],
            Step::Any(blocks) | Step::Optional(blocks) => blocks.iter().flat_map(Block::binds).collect(),
            Step::Filter(_) | Step::Unless(_) => Vec::new(),
        }
    }

    /// Every variable that it mentions, with repeats.
    pub fn vars(&self) -> Vec<Var> {
        match self.expr() {
            Some(expr) => [expr.vars(), self.binds()].concat(),
            None => self.blocks().iter().flat_map(Block::vars).collect(),
        }
    }
}

impl Block {
    pub fn atom_vars(&self) -> impl Iterator<Item = Var> {
        self.atoms.iter().chain(&self.optionals).flat_map(|atom| atom.args.iter().copied())
    }

    /// The variables that have values before the first step, with repeats.
    pub fn joined_vars(&self) -> impl Iterator<Item = Var> {
        self.atom_vars().chain(self.lookups.iter().flat_map(|(_, columns)| columns.iter().copied()))
    }

    pub fn binds(&self) -> Vec<Var> {
        self.joined_vars().chain(self.steps.iter().flat_map(Step::binds)).collect()
    }

    pub fn vars(&self) -> Vec<Var> {
        self.joined_vars().chain(self.steps.iter().flat_map(Step::vars)).collect()
    }

    /// Itself and the blocks inside it.
    pub fn nested(&self) -> Vec<&Block> {
        let inner = self.steps.iter().flat_map(Step::blocks).flat_map(Block::nested);
        std::iter::once(self).chain(inner).collect()
    }
}

impl Question {
    /// Every block, however deep.
    pub fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().flat_map(Block::nested)
    }

    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.all_blocks().flat_map(|block| &block.atoms)
    }

    pub fn is_object(&self, var: Var) -> bool {
        self.variables[var].domain.is_none()
    }
}
