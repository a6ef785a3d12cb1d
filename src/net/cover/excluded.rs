//! An upward-closed set of markings, given by minimal markings and by linear bounds.

use super::marking::Marking;
use crate::ids::{Id, Table, id_type};
use crate::net::Place;

id_type! {
    /// A node of the trie. The root is the first.
    Node
}

/// A weighted sum of places, and a number that it never exceeds in a reachable marking.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    /// The weights.
    pub weights: Marking,
    /// The number.
    pub limit: i128,
}

impl Bound {
    /// Whether `marking`, and so each marking that covers it, is over the limit.
    pub fn excludes(&self, marking: &Marking) -> bool {
        let weigh = |&(place, count): &(Place, u32)| i128::from(self.weights.count(place)) * i128::from(count);
        marking.iter().map(weigh).sum::<i128>() > self.limit
    }
}

/// The markings that cover a listed marking or exceed a listed bound.
pub(super) struct Excluded {
    /// A trie of the listed markings. The edges of a node are sorted.
    edges: Table<Node, Vec<(Place, u32, Node)>>,
    is_listed: Table<Node, bool>,
    /// For each place, the bounds in which it counts, with its weight.
    weights: Table<Place, Vec<(usize, u32)>>,
    limits: Vec<i128>,
    /// The sum of each bound. All are zero between questions.
    sums: Vec<i128>,
    pending: Vec<(Node, usize)>,
    work: usize,
}

impl Excluded {
    pub fn new(places: usize) -> Self {
        Self {
            edges: Table::filled(1, Vec::new()),
            is_listed: Table::filled(1, false),
            weights: Table::filled(places, Vec::new()),
            limits: Vec::new(),
            sums: Vec::new(),
            pending: Vec::new(),
            work: 0,
        }
    }

    pub fn add_marking(&mut self, marking: &Marking) {
        let mut node = Node::at(0);
        for &(place, count) in marking.iter() {
            node = match self.edges[node].binary_search_by_key(&(place, count), |edge| (edge.0, edge.1)) {
                Ok(at) => self.edges[node][at].2,
                Err(at) => {
                    let child = self.edges.push(Vec::new());
                    self.is_listed.push(false);
                    self.edges[node].insert(at, (place, count, child));
                    child
                }
            };
        }
        self.is_listed[node] = true;
        self.work += 30 * marking.len();
    }

    pub fn add_bound(&mut self, bound: &Bound) {
        bound.weights.iter().for_each(|&(place, weight)| self.weights[place].push((self.limits.len(), weight)));
        self.limits.push(bound.limit);
        self.sums.push(0);
    }

    pub fn contains(&mut self, marking: &Marking) -> bool {
        self.covers_listed(marking, None) || self.exceeds_bound(marking)
    }

    /// Whether `marking` is in the set for some other reason than being listed itself.
    pub fn contains_otherwise(&mut self, marking: &Marking) -> bool {
        self.covers_listed(marking, self.node_of(marking)) || self.exceeds_bound(marking)
    }

    /// The work done since the last call.
    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.work)
    }

    fn covers_listed(&mut self, marking: &Marking, except: Option<Node>) -> bool {
        self.pending.clear();
        self.pending.push((Node::at(0), 0));
        while let Some((node, from)) = self.pending.pop() {
            if self.is_listed[node] && Some(node) != except {
                return true;
            }
            let mut edges = self.edges[node].as_slice();
            for (at, &(place, count)) in marking.iter().enumerate().skip(from) {
                self.work += 8;
                edges = &edges[edges.partition_point(|edge| edge.0 < place)..];
                if edges.is_empty() {
                    break;
                }
                let covered = edges.iter().take_while(|edge| edge.0 == place && edge.1 <= count);
                self.pending.extend(covered.map(|edge| (edge.2, at + 1)));
            }
        }
        false
    }

    fn node_of(&self, marking: &Marking) -> Option<Node> {
        marking.iter().try_fold(Node::at(0), |node, held| {
            let edges = &self.edges[node];
            edges.binary_search_by_key(held, |edge| (edge.0, edge.1)).ok().map(|at| edges[at].2)
        })
    }

    fn exceeds_bound(&mut self, marking: &Marking) -> bool {
        let mut exceeds = false;
        for &(place, count) in marking.iter() {
            self.work += 2 * self.weights[place].len();
            for &(bound, weight) in &self.weights[place] {
                self.sums[bound] += i128::from(u64::from(weight) * u64::from(count));
                exceeds |= self.sums[bound] > self.limits[bound];
            }
        }
        marking.iter().flat_map(|&(place, _)| &self.weights[place]).for_each(|&(bound, _)| self.sums[bound] = 0);
        exceeds
    }
}
