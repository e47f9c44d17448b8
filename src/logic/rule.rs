//! Rules: what the schema, the assertions and the correspondences say of every world.

use crate::base::{Expr, Span, Var, ids};
use crate::model::{Atom, AttributeId, CorrespondenceId, KeyId, SourceId, Variables};

ids! {
    RuleId => Rule;
}

/// Variables that only the head has are existential, unless the body computes them.
#[derive(Clone, Debug)]
pub struct Rule {
    pub origin: Origin,
    pub span: Span,
    pub variables: Variables,
    pub body: Conjunction,
    pub head: Head,
}

#[derive(Clone, Debug, Default)]
pub struct Conjunction {
    pub atoms: Vec<Atom>,
    /// Those of them that one table must state.
    pub stated_by: Vec<(Atom, SourceId)>,
    /// Each after those that it uses.
    pub computed: Vec<(Var, Expr)>,
    pub conditions: Vec<Expr>,
    /// Correspondences used by name, with a list of variables for each tuple. A rule that comes from a conversion or a
    /// match ends with a call of that one's own program.
    pub calls: Vec<(CorrespondenceId, Vec<Vec<Var>>)>,
}

#[derive(Clone, Debug)]
pub enum Head {
    All(Conjunction),
    /// A covering.
    OneOf(Vec<Conjunction>),
    Equal(Var, Var),
    False,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Membership that follows from `isa`, from having an attribute or from filling a role.
    Membership,
    Mandatory(AttributeId),
    SingleValued(AttributeId),
    Key(KeyId),
    Assertion,
    /// What a `not` in this source's body rules out.
    Denial(SourceId),
    Conversion(CorrespondenceId),
    Match(CorrespondenceId),
    /// The general `reconcile`. It speaks of what tables state, not of the world.
    Reconciliation(CorrespondenceId),
}

impl Conjunction {
    pub fn of(atoms: Vec<Atom>) -> Self {
        Self { atoms, ..Self::default() }
    }

    pub fn has_only_atoms(&self) -> bool {
        self.conditions.is_empty() && self.computed.is_empty() && self.calls.is_empty()
    }

    /// Its variables, with repeats.
    pub fn vars(&self) -> Vec<Var> {
        let in_atoms = self.atoms.iter().flat_map(|atom| atom.args.iter().copied());
        let computed = self.computed.iter().flat_map(|(var, expr)| expr.vars().into_iter().chain([*var]));
        let called = self.calls.iter().flat_map(|(_, tuples)| tuples.iter().flatten().copied());
        in_atoms.chain(computed).chain(self.conditions.iter().flat_map(Expr::vars)).chain(called).collect()
    }
}
