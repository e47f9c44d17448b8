//! Which declared conversions and matches apply to a value, and the chains that they form.

use hashbrown::{HashMap, HashSet};

use super::closure::reachable;
use super::{Chain, CorrespondenceId, CorrespondenceKind, DomainId, Hop, Model, Pred};
use crate::base::{Expr, Map, Op, Set, Type, Var};

/// The most chains of one length that may lead from one domain to another.
pub const MAX_CHAINS: usize = 64;

/// An index of the model's correspondences by domain.
#[derive(Clone, Debug, Default)]
pub struct Conversions {
    /// By the representation that they read.
    edges: HashMap<DomainId, Vec<Edge>>,
    /// For each representation, those that some chain may lead to.
    reach: Vec<Vec<usize>>,
    matches: HashMap<DomainId, CorrespondenceId>,
}

#[derive(Clone, Debug)]
struct Edge {
    hop: Hop,
    from: DomainId,
    to: DomainId,
    /// The one predicate, and the positions in it, that an anchored conversion serves.
    anchor: Option<(Pred, Vec<usize>)>,
}

impl Conversions {
    pub(super) fn new(model: &Model) -> Self {
        let mut index = Self::default();
        for (id, correspondence) in CorrespondenceId::enumerate(&model.correspondences) {
            if let Some(domain) = correspondence.matched_domain() {
                index.matches.entry(domain).or_insert(id);
            }
            let CorrespondenceKind::Convert { input, anchor } = &correspondence.kind else { continue };
            let anchor = anchor.as_ref().map(|atom| {
                (atom.pred, (0..atom.args.len()).filter(|&position| atom.args[position] == *input).collect())
            });
            for &output in correspondence.outputs() {
                let domains = correspondence.variables[*input].domain.zip(correspondence.variables[output].domain);
                let Some((from, to)) = domains else { continue };
                let edge = Edge { hop: Hop { conversion: id, output }, from, to, anchor: anchor.clone() };
                index.edges.entry(model.schema.representation(from)).or_default().push(edge);
            }
        }
        let node = |domain| model.schema.representation(domain).index();
        let edges = index.edges.values().flatten().map(|edge| (node(edge.from), node(edge.to)));
        index.reach = reachable(model.schema.domains.len(), edges);
        index
    }
}

impl Model {
    /// Every shortest chain that takes a value of `from`, filling the position `at`, to the representation of `to`.
    ///
    /// There is one empty chain if no conversion is needed, and none if no chain leads there. A hop whose input is a
    /// subset with a `where` applies only to the values that pass it. The list stops at one more than [`MAX_CHAINS`].
    pub fn chains(&self, from: DomainId, to: DomainId, at: (Pred, usize)) -> Vec<Chain> {
        let schema = &self.schema;
        let arrives = |domain: DomainId| schema.domains[domain].ancestors.contains(&schema.representation(to));
        if arrives(from) {
            return vec![Chain::new()];
        }
        let leads_there = |domain| {
            let reach = self.conversions.reach.get(schema.representation(domain).index());
            reach.into_iter().flatten().any(|&reached| arrives(DomainId::new(reached)))
        };
        let mut frontier: Map<DomainId, Vec<Chain>> = Map::from_iter([(from, vec![Chain::new()])]);
        let mut visited = HashSet::new();
        while !frontier.is_empty() && !frontier.keys().any(|&domain| arrives(domain)) {
            visited.extend(frontier.keys().map(|&domain| schema.representation(domain)));
            for (domain, chains) in std::mem::take(&mut frontier) {
                let edges = self.edges(domain, at).filter(|edge| !visited.contains(&schema.representation(edge.to)));
                for edge in edges.filter(|edge| leads_there(edge.to)) {
                    let longer = frontier.entry(edge.to).or_default();
                    longer.extend(chains.iter().map(|chain| [chain, &[edge.hop][..]].concat()));
                    longer.truncate(MAX_CHAINS + 1);
                }
            }
        }
        let arrived = frontier.into_iter().filter(|(domain, _)| arrives(*domain));
        arrived.flat_map(|(_, chains)| chains).take(MAX_CHAINS + 1).collect()
    }

    /// The conversions from a domain to itself that apply to a value of `domain` at that position, as declared.
    pub fn cleansers(&self, domain: DomainId, at: (Pred, usize)) -> Vec<CorrespondenceId> {
        let mut found: Vec<_> =
            self.edges(domain, at).filter(|edge| edge.from == edge.to).map(|edge| edge.hop.conversion).collect();
        found.dedup();
        found
    }

    /// The match that replaces equality on `domain`: its own, else that of its nearest ancestor.
    pub fn value_match(&self, domain: DomainId) -> Option<CorrespondenceId> {
        let domains = &self.schema.domains;
        let matched = domains[domain].ancestors.iter().filter_map(|id| Some((*id, self.conversions.matches.get(id)?)));
        matched.max_by_key(|(id, _)| domains[*id].ancestors.len()).map(|(_, found)| *found)
    }

    /// The form, over `Var(0)`, in which values of the domain are equal exactly when they match. `None` if its match is
    /// not of the kind `f(a) = f(b)`.
    pub fn likeness(&self, domain: DomainId) -> Option<Expr> {
        let Some(id) = self.value_match(domain) else {
            return Some(Expr::Var(Var(0), self.schema.domains[domain].ty.unwrap_or(Type::Text)));
        };
        let Expr::Call(Op::Equal, sides, _) = self.correspondences[id].as_test()? else { return None };
        let [one, other] = [0, 1].map(|side| sides[side].vars().into_iter().collect::<Set<Var>>());
        let form = sides[0].rename(|_| Var(0));
        (one.len() == 1 && other.len() == 1 && one != other && form == sides[1].rename(|_| Var(0))).then_some(form)
    }

    /// The conversions that may apply to a value of `domain` at a position.
    fn edges(&self, domain: DomainId, (pred, position): (Pred, usize)) -> impl Iterator<Item = &Edge> {
        let domains = &self.schema.domains;
        let edges = self.conversions.edges.get(&self.schema.representation(domain)).into_iter().flatten();
        edges
            .filter(move |edge| edge.anchor.as_ref().is_none_or(|(own, at)| *own == pred && at.contains(&position)))
            .filter(move |edge| {
                domains[edge.from].declared_subset.is_none_or(|subset| domains[domain].ancestors.contains(&subset))
            })
    }
}
