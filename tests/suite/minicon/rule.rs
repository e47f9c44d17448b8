//! Conjunctive queries over variables alone, and containment between unions of them.

use std::collections::HashMap;
use std::fmt;

use itertools::Itertools;

pub type Variable = usize;

pub struct Atom {
    pub predicate: String,
    pub terms: Vec<Variable>,
}

pub struct Rule {
    pub head: Atom,
    pub body: Vec<Atom>,
}

impl Rule {
    /// Reads `head(x) :- atom(x, _), ...;`.
    pub fn parse(text: &str) -> Rule {
        let mut names: Vec<&str> = Vec::new();
        let mut variable = |name| {
            names.iter().position(|known| *known == name && name != "_").unwrap_or_else(|| {
                names.push(name);
                names.len() - 1
            })
        };
        let mut atoms = text.trim_end_matches(';').split_terminator(')').map(|atom| {
            let (predicate, terms) = atom.split_once('(').unwrap_or_else(|| panic!("not a plain rule: {text}"));
            let predicate = predicate.trim_start_matches([' ', ',', ':', '-']).to_owned();
            Atom { predicate, terms: terms.split(", ").map(&mut variable).collect() }
        });
        Rule { head: atoms.next().unwrap(), body: atoms.collect() }
    }

    pub fn variables(&self) -> usize {
        self.body.iter().flat_map(|atom| &atom.terms).max().map_or(0, |last| last + 1)
    }

    fn predicates(&self) -> Vec<&str> {
        self.body.iter().map(|atom| atom.predicate.as_str()).sorted().dedup().collect()
    }

    /// Whether a containment mapping leads from this rule to the other.
    fn contains(&self, other: &Rule) -> bool {
        extend(&vec![None; self.variables()], &self.head, &other.head)
            .is_some_and(|mapping| maps_into(&mapping, &self.body, &other.body))
    }
}

fn extend(mapping: &[Option<Variable>], from: &Atom, to: &Atom) -> Option<Vec<Option<Variable>>> {
    let mut mapping = (from.predicate == to.predicate).then(|| mapping.to_vec())?;
    let agrees = from.terms.iter().zip_eq(&to.terms).all(|(&from, &to)| *mapping[from].get_or_insert(to) == to);
    agrees.then_some(mapping)
}

fn maps_into(mapping: &[Option<Variable>], from: &[Atom], to: &[Atom]) -> bool {
    let Some((first, rest)) = from.split_first() else { return true };
    to.iter().filter_map(|atom| extend(mapping, first, atom)).any(|mapping| maps_into(&mapping, rest, to))
}

/// A rule of `inner` that no rule of `outer` contains. With none, the one union is contained in the other.
pub fn first_uncontained<'a>(inner: &'a [Rule], outer: &[Rule]) -> Option<&'a Rule> {
    // A rule can only contain one that has all of its predicates.
    let by_predicates: HashMap<Vec<&str>, Vec<&Rule>> = outer.iter().into_group_map_by(|rule| rule.predicates());
    inner.iter().find(|rule| {
        let predicates = rule.predicates();
        let subsets = (1..=predicates.len()).rev().flat_map(|size| predicates.iter().copied().combinations(size));
        !subsets.filter_map(|subset| by_predicates.get(&subset)).flatten().any(|candidate| candidate.contains(rule))
    })
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |atom: &Atom| format!("{}(x{})", atom.predicate, atom.terms.iter().join(", x"));
        write!(f, "{} :- {};", show(&self.head), self.body.iter().map(show).join(", "))
    }
}
