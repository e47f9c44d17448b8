//! Every way to cover a block's atoms with buckets, as an and/or graph that never lists the combinations.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use crate::base::{Map, Set, Var, ids};

use super::bucket::Coverage;
use super::{Block, Entry, Merge, Question, Rewriter};

ids! {
    NodeId => Node;
}

/// Each node comes after its children, and the last is the root. A block with no atoms has no nodes.
#[derive(Clone, Debug, Default)]
pub struct Cover {
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub atoms: FixedBitSet,
    /// The variables that are used outside it.
    pub exports: Vec<Var>,
    /// The block's conditions that it tests. A bucket leaves that to its entries.
    pub conditions: Vec<usize>,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    /// The union of its entries.
    Bucket(Vec<Entry>),
    Merge(Merge),
    All(Vec<NodeId>),
    Any(Vec<NodeId>),
}

impl Node {
    pub fn children(&self) -> &[NodeId] {
        match &self.kind {
            NodeKind::All(children) | NodeKind::Any(children) => children,
            NodeKind::Bucket(_) | NodeKind::Merge(_) => &[],
        }
    }
}

impl Cover {
    pub fn root(&self) -> Option<NodeId> {
        self.nodes.len().checked_sub(1).map(NodeId::new)
    }

    /// The nodes that the root joins: its children, or itself.
    pub fn factors(&self) -> Vec<NodeId> {
        match self.nodes.last().map(|root| &root.kind) {
            Some(NodeKind::All(children)) => children.clone(),
            _ => self.root().into_iter().collect(),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.nodes.iter().flat_map(|node| -> Box<dyn Iterator<Item = &Entry>> {
            match &node.kind {
                NodeKind::Bucket(entries) => Box::new(entries.iter()),
                NodeKind::Merge(merge) => Box::new(merge.readings.iter().flat_map(|reading| &reading.entries)),
                NodeKind::All(_) | NodeKind::Any(_) => Box::new(std::iter::empty()),
            }
        })
    }

    pub fn merges(&self) -> impl Iterator<Item = &Merge> {
        self.nodes.iter().filter_map(|node| if let NodeKind::Merge(merge) = &node.kind { Some(merge) } else { None })
    }

    /// Keeps what `root` reaches.
    fn reachable(mut nodes: Vec<Node>, root: NodeId) -> Cover {
        nodes.truncate(root.index() + 1);
        let mut reached = FixedBitSet::with_capacity(nodes.len());
        reached.insert(root.index());
        for place in (0..nodes.len()).rev() {
            if reached[place] {
                reached.extend(nodes[place].children().iter().map(|child| child.index()));
            }
        }
        let renumbered: HashMap<usize, NodeId> = reached.ones().zip((0..).map(NodeId)).collect();
        let mut nodes: Vec<Node> =
            nodes.into_iter().enumerate().filter(|(place, _)| reached[*place]).map(|(_, node)| node).collect();
        for node in &mut nodes {
            if let NodeKind::All(children) | NodeKind::Any(children) = &mut node.kind {
                children.iter_mut().for_each(|child| *child = renumbered[&child.index()]);
            }
        }
        Cover { nodes }
    }
}

/// One factor of a join.
#[derive(Clone, Copy)]
enum Factor {
    Bucket(usize),
    Choice(NodeId),
}

pub(super) struct Coverer<'a> {
    rewriter: &'a Rewriter<'a>,
    question: &'a Question,
    block: &'a Block,
    coverages: Vec<Coverage>,
    /// One for each coverage.
    buckets: Vec<Vec<Entry>>,
    condition_vars: Vec<Vec<Var>>,
    nodes: Vec<Node>,
    solved: HashMap<FixedBitSet, Option<Vec<Factor>>>,
    leaves: HashMap<(Vec<usize>, bool), Option<NodeId>>,
}

impl<'a> Coverer<'a> {
    /// `None` if the atoms cannot all be covered.
    pub fn cover(
        rewriter: &'a Rewriter<'a>,
        question: &'a Question,
        block: &'a Block,
        buckets: Map<Coverage, Vec<Entry>>,
    ) -> Option<Cover> {
        if block.atoms.is_empty() {
            return Some(Cover::default());
        }
        let condition_vars = block.conditions.iter().map(|test| test.vars()).collect();
        let (coverages, buckets) = buckets.into_iter().unzip();
        let mut coverer = Coverer {
            rewriter,
            question,
            block,
            coverages,
            buckets,
            condition_vars,
            nodes: Vec::new(),
            solved: HashMap::new(),
            leaves: HashMap::new(),
        };
        let all: FixedBitSet = (0..block.atoms.len()).collect();
        let factors = coverer.solve(&all)?;
        let root = coverer.join(&factors)?;
        Some(Cover::reachable(coverer.nodes, root))
    }

    fn solve(&mut self, atoms: &FixedBitSet) -> Option<Vec<Factor>> {
        if let Some(known) = self.solved.get(atoms) {
            return known.clone();
        }
        let usable: Vec<usize> =
            (0..self.buckets.len()).filter(|&bucket| self.atoms_of(bucket).is_subset(atoms)).collect();
        let mut factors = Some(Vec::new()).filter(|_| self.rewriter.spend(usable.len() + 100));
        let mut rest = atoms.clone();
        while let (Some(first), Some(found)) = (rest.minimum(), &mut factors) {
            // Atoms that no bucket ties together are covered independently.
            let mut part = FixedBitSet::with_capacity(atoms.len());
            part.insert(first);
            while let Some(&bucket) = usable
                .iter()
                .find(|&&bucket| !self.atoms_of(bucket).is_disjoint(&part) && !self.atoms_of(bucket).is_subset(&part))
            {
                part.union_with(self.atoms_of(bucket));
            }
            rest.difference_with(&part);
            let solved = if part == *atoms { self.choose(atoms, first, &usable) } else { self.solve(&part) };
            match solved {
                Some(solved) => found.extend(solved),
                None => factors = None,
            }
        }
        self.solved.insert(atoms.clone(), factors.clone());
        factors
    }

    /// Tries each bucket for the atom `first`.
    fn choose(&mut self, atoms: &FixedBitSet, first: usize, usable: &[usize]) -> Option<Vec<Factor>> {
        let mut options = Vec::new();
        for &bucket in usable {
            let mut rest = atoms.clone();
            rest.difference_with(self.atoms_of(bucket));
            if self.atoms_of(bucket).contains(first) {
                options.extend(self.solve(&rest).map(|factors| [vec![Factor::Bucket(bucket)], factors].concat()));
            }
        }
        if options.len() < 2 {
            return options.pop();
        }
        let children: Vec<NodeId> = options.iter().filter_map(|factors| self.join(factors)).collect();
        let choice =
            if children.len() > 1 { self.add(atoms.clone(), NodeKind::Any(children)) } else { *children.first()? };
        Some(vec![Factor::Choice(choice)])
    }

    /// Joins the factors, with the facts of one object gathered into one merge.
    fn join(&mut self, factors: &[Factor]) -> Option<NodeId> {
        let mut children = Vec::new();
        let mut by_object: Map<Var, Vec<usize>> = Map::default();
        for &factor in factors {
            match factor {
                Factor::Choice(node) => match &self.nodes[node].kind {
                    NodeKind::All(inner) => children.extend(inner),
                    _ => children.push(node),
                },
                Factor::Bucket(bucket) => match &self.coverages[bucket] {
                    (atoms, true) => {
                        by_object.entry(self.block.atoms[atoms.minimum()?].args[0]).or_default().push(bucket)
                    }
                    (_, false) => children.push(self.leaf(vec![bucket], false)?),
                },
            }
        }
        // An object that another factor finds brings its key along, so its key needs no table of its own.
        let mut found: Set<Var> = children.iter().flat_map(|&child| self.nodes[child].exports.clone()).collect();
        let atoms = by_object
            .values()
            .flatten()
            .flat_map(|&bucket| self.atoms_of(bucket).ones())
            .map(|atom| &self.block.atoms[atom]);
        found.extend(atoms.flat_map(|atom| atom.args.iter().skip(1)));
        for (object, buckets) in by_object {
            children.push(self.leaf(buckets, found.contains(&object))?);
        }
        if let [only] = children[..] {
            return Some(only);
        }
        children.sort_by_key(|&child| self.nodes[child].atoms.minimum());
        let mut atoms = FixedBitSet::with_capacity(self.block.atoms.len());
        children.iter().for_each(|&child| atoms.union_with(&self.nodes[child].atoms));
        Some(self.add(atoms, NodeKind::All(children)))
    }

    fn leaf(&mut self, buckets: Vec<usize>, is_found: bool) -> Option<NodeId> {
        if let Some(&known) = self.leaves.get(&(buckets.clone(), is_found)) {
            return known;
        }
        let mut atoms = FixedBitSet::with_capacity(self.block.atoms.len());
        buckets.iter().for_each(|&bucket| atoms.union_with(self.atoms_of(bucket)));
        let kind = match self.coverages[buckets[0]] {
            (_, false) => Some(NodeKind::Bucket(self.buckets[buckets[0]].clone())),
            (_, true) => {
                let readings = buckets
                    .iter()
                    .filter_map(|&bucket| Some((self.atoms_of(bucket).minimum()?, self.buckets[bucket].clone())));
                self.rewriter.merge(self.question, self.block, readings.collect(), is_found).map(NodeKind::Merge)
            }
        };
        let node = kind.map(|kind| self.add(atoms, kind));
        self.leaves.insert((buckets, is_found), node);
        node
    }

    fn add(&mut self, atoms: FixedBitSet, kind: NodeKind) -> NodeId {
        let own = self.vars_of(&atoms);
        let settled =
            |vars: &Set<Var>, condition: usize| self.condition_vars[condition].iter().all(|var| vars.contains(var));
        let (local, open): (Vec<usize>, Vec<usize>) =
            (0..self.condition_vars.len()).partition(|&condition| settled(&own, condition));
        let mut outside = self.vars_of(&atoms.zeroes().collect());
        outside.extend(
            self.block
                .needed
                .iter()
                .chain(&self.block.soft)
                .chain(open.iter().flat_map(|&condition| &self.condition_vars[condition])),
        );
        let conditions = match &kind {
            NodeKind::Bucket(_) | NodeKind::Any(_) => Vec::new(),
            NodeKind::Merge(_) => local,
            NodeKind::All(children) => {
                let below: Vec<Set<Var>> =
                    children.iter().map(|&child| self.vars_of(&self.nodes[child].atoms)).collect();
                local.into_iter().filter(|&condition| !below.iter().any(|vars| settled(vars, condition))).collect()
            }
        };
        self.nodes.push(Node { atoms, exports: own.intersection(&outside).copied().collect(), conditions, kind });
        NodeId::new(self.nodes.len() - 1)
    }

    fn vars_of(&self, atoms: &FixedBitSet) -> Set<Var> {
        atoms.ones().flat_map(|atom| self.block.atoms[atom].args.iter().copied()).collect()
    }

    fn atoms_of(&self, bucket: usize) -> &FixedBitSet {
        &self.coverages[bucket].0
    }
}
