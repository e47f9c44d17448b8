//! Connected components, by union-find.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array};
use datafusion::arrow::datatypes::Int64Type;
use hashbrown::HashMap;

use super::batch::Batch;

/// From pairs of linked integers, each of them with the least that it is connected to.
pub fn components(links: &[Batch]) -> Batch {
    let mut forest = Forest::default();
    for batch in links {
        let [left, right] = [0, 1].map(|column| batch[column].as_primitive::<Int64Type>());
        for (left, right) in left.iter().zip(right) {
            if let [Some(left), Some(right)] = [left, right].map(|end| Some(forest.node(end?))) {
                forest.unite(left, right);
            }
        }
    }
    let least = Int64Array::from_iter_values((0..forest.labels.len()).map(|node| forest.least(node)));
    vec![Arc::new(Int64Array::from(forest.labels)) as ArrayRef, Arc::new(least)]
}

/// Each tree's root has its least label.
#[derive(Default)]
struct Forest {
    nodes: HashMap<i64, usize>,
    labels: Vec<i64>,
    parents: Vec<usize>,
}

impl Forest {
    fn node(&mut self, label: i64) -> usize {
        *self.nodes.entry(label).or_insert_with(|| {
            let node = self.labels.len();
            self.labels.push(label);
            self.parents.push(node);
            node
        })
    }

    fn root(&mut self, mut node: usize) -> usize {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn least(&mut self, node: usize) -> i64 {
        let root = self.root(node);
        self.labels[root]
    }

    fn unite(&mut self, left: usize, right: usize) {
        let (left, right) = (self.root(left), self.root(right));
        if self.labels[left] < self.labels[right] {
            self.parents[right] = left;
        } else {
            self.parents[left] = right;
        }
    }
}
