//! A small database of objects and values, most of them unknown, that stands for every world it maps into.

mod chase;
mod claim;
mod matching;
mod values;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use smallvec::SmallVec;

pub use chase::Trigger;
pub use claim::{Assumption, Claim, Leads, Split};
pub use matching::{Binding, unbound};
pub use values::Truth;

use super::inquiry::Inquiry;
use crate::base::{Expr, Map, Set, Value};

use crate::model::{DomainId, Pred, Range};

/// What moving a fact from one node to another counts for.
const MOVING_STEPS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fact {
    pub pred: Pred,
    pub args: SmallVec<[Node; 4]>,
}

/// All but `parent` and `depth` is kept at the root of each class of equal nodes.
#[derive(Clone)]
struct Entry {
    parent: Node,
    /// How far it is from what the question is about.
    depth: u32,
    /// In an image, what it is a record of.
    origin: Option<Node>,
    nullable: bool,
    constants: Vec<(Option<DomainId>, Value)>,
    facts: SmallVec<[u32; 4]>,
    conditions: SmallVec<[u32; 4]>,
}

#[derive(Clone)]
pub struct World<'a> {
    pub inquiry: &'a Inquiry<'a>,
    /// No real world is like this one.
    pub impossible: bool,
    /// What was assumed to hold, and not to hold.
    pub story: Vec<Claim>,
    pub denied: Vec<Claim>,
    /// In an image, the uses of conversions and matches that wait for the world to say what they give.
    pub deferred: Vec<Trigger>,
    /// How much of its allowance it has used.
    pub invented: usize,
    /// If it is an image, how many of its nodes come from the world. Those are the values that a row can show.
    inherited: Option<usize>,
    entries: Vec<Entry>,
    facts: Set<Fact>,
    /// The current facts of a predicate: all of them, and those that hold a node.
    index: HashMap<(Pred, Option<Node>), SmallVec<[u32; 4]>>,
    /// Rules have seen the facts before this one.
    seen: usize,
    conditions: Set<Expr>,
    constants: HashMap<(Option<DomainId>, Value), Node>,
    computed: Map<Expr, Node>,
    /// Counts the changes to what is known of values.
    revision: usize,
    inventions: BinaryHeap<Reverse<(u32, usize, Trigger)>>,
    /// Uses of rules whose conditions are open, and of coverings.
    waiting: Set<Trigger>,
    coverings: Set<Trigger>,
    witnesses: HashMap<chase::Kind, Node>,
}

impl<'a> World<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>) -> Self {
        World {
            inquiry,
            impossible: false,
            story: Vec::new(),
            denied: Vec::new(),
            deferred: Vec::new(),
            invented: 0,
            inherited: None,
            entries: Vec::new(),
            facts: Set::default(),
            index: HashMap::new(),
            seen: 0,
            conditions: Set::default(),
            constants: HashMap::new(),
            computed: Map::default(),
            revision: 0,
            inventions: BinaryHeap::new(),
            waiting: Set::default(),
            coverings: Set::default(),
            witnesses: HashMap::new(),
        }
    }

    /// A world with this one's values and none of its facts, to hold what sources say of this one.
    pub fn blank_image(&self) -> Self {
        self.inquiry.spend(self.entries.len());
        let entries = self.entries.iter().map(|entry| Entry {
            facts: SmallVec::new(),
            constants: entry.constants.clone(),
            conditions: entry.conditions.clone(),
            ..*entry
        });
        World {
            inherited: Some(self.entries.len()),
            entries: entries.collect(),
            conditions: self.conditions.clone(),
            constants: self.constants.clone(),
            computed: self.computed.iter().map(|(expr, node)| (self.current(expr), *node)).collect(),
            ..World::new(self.inquiry)
        }
    }

    /// A copy, paid for.
    pub fn fork(&self) -> Self {
        self.inquiry.spend(self.entries.len() + self.facts.len());
        self.clone()
    }

    pub fn fresh(&mut self, depth: u32, origin: Option<Node>) -> Node {
        let parent = Node(self.entries.len() as u32);
        let (constants, facts, conditions) = Default::default();
        self.entries.push(Entry { parent, depth, origin, nullable: false, constants, facts, conditions });
        parent
    }

    /// A value that, unlike those in facts, may be null.
    pub fn fresh_cell(&mut self) -> Node {
        let node = self.fresh(0, None);
        self.entry_mut(node).nullable = true;
        node
    }

    pub fn root(&self, mut node: Node) -> Node {
        while self.entries[node.0 as usize].parent != node {
            node = self.entries[node.0 as usize].parent;
        }
        node
    }

    fn entry(&self, node: Node) -> &Entry {
        &self.entries[self.root(node).0 as usize]
    }

    fn entry_mut(&mut self, node: Node) -> &mut Entry {
        let root = self.root(node);
        &mut self.entries[root.0 as usize]
    }

    pub fn depth(&self, binding: &Binding) -> u32 {
        binding.iter().flatten().map(|&node| self.entry(node).depth).max().unwrap_or(0)
    }

    fn is_inherited(&self, node: Node) -> bool {
        self.inherited.is_none_or(|count| (self.root(node).0 as usize) < count)
    }

    /// Whether a load could tell which value it is.
    pub fn is_known(&self, node: Node) -> bool {
        self.is_inherited(node) || !self.entry(node).constants.is_empty()
    }

    /// The node of the world that `node` stands for.
    pub fn origin(&self, node: Node) -> Option<Node> {
        if self.is_inherited(node) { Some(self.root(node)) } else { self.entry(node).origin }
    }

    pub fn has(&self, pred: Pred) -> bool {
        self.index.contains_key(&(pred, None))
    }

    pub fn facts(&self) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(|fact| self.is_current(fact))
    }

    fn is_current(&self, fact: &Fact) -> bool {
        fact.args.iter().all(|&node| self.entries[node.0 as usize].parent == node)
    }

    pub fn add(&mut self, pred: Pred, args: impl IntoIterator<Item = Node>) {
        self.inquiry.spend(1);
        let args: SmallVec<[Node; 4]> = args.into_iter().map(|node| self.root(node)).collect();
        let (id, is_new) = self.facts.insert_full(Fact { pred, args: args.clone() });
        if !is_new {
            return;
        }
        self.index.entry((pred, None)).or_default().push(id as u32);
        for (position, &node) in args.iter().enumerate() {
            if !args[..position].contains(&node) {
                self.index.entry((pred, Some(node))).or_default().push(id as u32);
                self.entry_mut(node).facts.push(id as u32);
            }
        }
        for (position, &node) in args.iter().enumerate() {
            if let Some(Range::Value(domain)) = self.inquiry.schema().range(pred, position) {
                self.confine(node, domain);
            }
        }
    }

    /// Makes two nodes one. The better known one stays, so that rules see anew the facts that have gained.
    pub fn merge(&mut self, one: Node, other: Node) {
        let (one, other) = (self.root(one), self.root(other));
        if one == other {
            return;
        }
        let rank = |node: Node| (!self.is_inherited(node), !self.is_known(node), self.origin(node).is_none(), node);
        let (kept, gone) = if rank(one) < rank(other) { (one, other) } else { (other, one) };
        let facts = std::mem::take(&mut self.entry_mut(gone).facts);
        let facts: Vec<u32> = facts.into_iter().filter(|&id| self.is_current(&self.facts[id as usize])).collect();
        self.inquiry.spend(MOVING_STEPS * facts.len());
        let depth = self.entry(gone).depth.min(self.entry(kept).depth);
        self.entry_mut(kept).depth = depth;
        self.entry_mut(gone).parent = kept;
        self.merge_values(kept, gone);
        facts.iter().for_each(|&id| self.unindex(id));
        for id in facts {
            let Fact { pred, args } = self.facts[id as usize].clone();
            self.add(pred, args);
        }
    }

    fn unindex(&mut self, id: u32) {
        let fact = &self.facts[id as usize];
        for place in fact.args.iter().copied().map(Some).chain([None]) {
            if let Some(ids) = self.index.get_mut(&(fact.pred, place))
                && let Ok(position) = ids.binary_search(&id)
            {
                ids.remove(position);
            }
        }
    }
}
