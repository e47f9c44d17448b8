//! What a row states when its source's body has an `or`.

use hashbrown::HashMap;

use crate::base::{Map, Set, Var};
use crate::model::{Atom, Pred, Variables};

use super::{Branch, BranchId, Description, Fact, Guard, Head, Rule, solver};

pub(super) struct Alternative {
    pub branch: BranchId,
    pub part: Description,
    /// The hidden variables that occur in it alone.
    pub local: Vec<Var>,
}

/// The rules that take one atom to another and invent nothing, as positions of the first atom's arguments.
pub(super) struct Inclusions(HashMap<Pred, Vec<(Pred, Vec<usize>)>>);

impl Inclusions {
    pub fn new(rules: &[Rule]) -> Self {
        let mut inclusions: HashMap<Pred, Vec<_>> = HashMap::new();
        for rule in rules {
            let ([given], Head::All(head)) = (rule.body.atoms.as_slice(), &rule.head) else { continue };
            let plain = rule.body.vars().len() == given.args.iter().collect::<Set<_>>().len()
                && given.args.iter().all(|&var| rule.variables[var].constant.is_none());
            for atom in head.atoms.iter().filter(|_| plain) {
                let positions = atom.args.iter().map(|var| given.args.iter().position(|arg| arg == var));
                // A value may be reconciled away, so only what is said of objects is certain.
                if let Some(positions) = positions.collect::<Option<Vec<_>>>()
                    && (!matches!(given.pred, Pred::Attribute(_)) || positions.iter().all(|&position| position == 0))
                {
                    inclusions.entry(given.pred).or_default().push((atom.pred, positions));
                }
            }
        }
        Self(inclusions)
    }

    fn close(&self, facts: &[Fact]) -> Set<Fact> {
        let mut closed: Set<Fact> = facts.iter().cloned().collect();
        let mut next = 0;
        while let Some(Fact { guard, atom }) = closed.get_index(next).cloned() {
            for (pred, positions) in self.0.get(&atom.pred).into_iter().flatten() {
                let atom = Atom::new(*pred, positions.iter().map(|&position| atom.args[position]));
                closed.insert(Fact { guard: guard.clone(), atom });
            }
            next += 1;
        }
        closed
    }
}

/// Adds to `whole` each alternative's facts, for the rows where it alone remains, and the facts that several share, for
/// the rows where no other remains. Returns whether a row can fit several.
pub(super) fn combine(
    alternatives: Vec<Alternative>,
    branches: &[Branch],
    variables: &Variables,
    inclusions: &Inclusions,
    whole: &mut Description,
) -> bool {
    let all: Vec<BranchId> = alternatives.iter().map(|alternative| alternative.branch).collect();
    let overlap = |one: BranchId, other: BranchId| {
        one != other && solver::may_hold(&[branches[one.index()].test.clone(), branches[other.index()].test.clone()])
    };
    let rivals: Vec<Vec<BranchId>> =
        all.iter().map(|&one| all.iter().copied().filter(|&other| overlap(one, other)).collect()).collect();
    let undecided = rivals.iter().any(|rivals| !rivals.is_empty());

    // Facts are the same if their atoms are, and their guards ask the same of a row.
    let likeness = |fact: &Fact| {
        let tests: Vec<_> = fact.guard.iter().map(|&(branch, holds)| (&branches[branch.index()].test, holds)).collect();
        (fact.atom.clone(), tests)
    };
    let mut stated: Map<_, (Fact, Set<BranchId>)> = Map::default();
    let local: Set<Var> = alternatives.iter().flat_map(|alternative| alternative.local.iter().copied()).collect();
    for alternative in &alternatives {
        let own = if undecided {
            let earlier: Vec<&Atom> = stated.values().map(|(fact, _)| &fact.atom).collect();
            inclusions.close(&aligned(&alternative.part.facts, &earlier, &local, variables))
        } else {
            alternative.part.facts.iter().cloned().collect()
        };
        for fact in own {
            stated.entry(likeness(&fact)).or_insert_with(|| (fact, Set::default())).1.insert(alternative.branch);
        }
    }
    for (fact, holders) in
        stated.values().filter(|(_, holders)| holders.len() == all.len() || undecided && holders.len() > 1)
    {
        let others = all.iter().filter(|other| !holders.contains(*other)).map(|&other| (other, false));
        whole.facts.push(Fact { guard: within(&fact.guard, &others.collect::<Guard>()), atom: fact.atom.clone() });
    }
    for (mut alternative, rivals) in alternatives.into_iter().zip(rivals) {
        alternative
            .part
            .facts
            .retain(|fact| stated.get(&likeness(fact)).is_none_or(|(_, holders)| holders.len() < all.len()));
        let alone: Guard = rivals.into_iter().map(|rival| (rival, false)).chain([(alternative.branch, true)]).collect();
        whole.absorb(alternative.part, &alone);
    }
    undecided
}

/// An alternative's facts, with its constants and its own hidden variables named as in like atoms of earlier ones.
fn aligned(facts: &[Fact], earlier: &[&Atom], local: &Set<Var>, variables: &Variables) -> Vec<Fact> {
    let mut names: HashMap<Var, Var> = HashMap::new();
    let same_constant = |one: Var, other: Var| {
        let (one, other) = (&variables[one], &variables[other]);
        one.constant.is_some() && (&one.constant, one.domain) == (&other.constant, other.domain)
    };
    for Fact { atom, .. } in facts {
        let renamed = earlier.iter().filter(|model| model.pred == atom.pred).find_map(|model| {
            let mut names = names.clone();
            let mut fits = |(&own, &theirs): (&Var, &Var)| match names.get(&own) {
                Some(&name) => name == theirs,
                None if own == theirs => true,
                None if same_constant(own, theirs) => names.insert(own, theirs).is_none(),
                None => {
                    let free = local.contains(&own) && local.contains(&theirs);
                    free && names.values().all(|&taken| taken != theirs) && names.insert(own, theirs).is_none()
                }
            };
            atom.args.iter().zip(&model.args).all(&mut fits).then_some(names)
        });
        names = renamed.unwrap_or(names);
    }
    let rename = |fact: &Fact| Fact {
        guard: fact.guard.clone(),
        atom: fact.atom.rename(|var| *names.get(&var).unwrap_or(&var)),
    };
    facts.iter().map(rename).collect()
}

/// The rows that meet both guards.
pub fn within(one: &[(BranchId, bool)], other: &[(BranchId, bool)]) -> Guard {
    let mut both: Guard = one.iter().chain(other).copied().collect();
    both.sort_unstable();
    both.dedup();
    both
}

impl Description {
    /// Adds what `part` states, for the rows that meet `guard`.
    pub(super) fn absorb(&mut self, part: Description, guard: &[(BranchId, bool)]) {
        self.facts.extend(part.facts.into_iter().map(|fact| Fact { guard: within(&fact.guard, guard), ..fact }));
        self.bounds.extend(part.bounds.into_iter().map(|(inner, bound)| (within(&inner, guard), bound)));
        self.computed.extend(part.computed.into_iter().map(|(inner, var, how)| (within(&inner, guard), var, how)));
        self.choices.extend(part.choices.into_iter().map(|(inner, branches)| (within(&inner, guard), branches)));
    }
}
