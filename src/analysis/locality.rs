//! An order in which linked agents lie near each other.
//!
//! The passes follow links one after another. If a large part is written in no order, each step
//! misses the processor's cache, and time grows faster than size. Any order gives sound results.

use super::parts::PartId;
use crate::ids::{Groups, Id, Table, id_type};

id_type! {
    /// A top-level name, or an agent or a fork at the root with all that is inside it.
    pub Node
}

/// A smaller part fits in the cache as it is.
const MIN_LINKS: usize = 30_000;
/// Two uses of a name that are more agents apart than this are far from each other.
const FAR: u32 = 2_000;

/// Whether each part is large, and most uses of its names are far from the use before.
///
/// Each of `links` is a user and a name, in text order.
pub fn scattered(parts: usize, owners: &Table<Node, PartId>, links: &[(Node, Node)]) -> Table<PartId, bool> {
    let mut last_users = Table::<Node, Option<Node>>::filled(owners.len(), None);
    let mut tallies = Table::<PartId, [usize; 2]>::filled(parts, [0; 2]);
    for &(user, name) in links {
        if let Some(last) = last_users[name].replace(user) {
            tallies[owners[name]][usize::from(last.0.abs_diff(user.0) > FAR)] += 1;
        }
    }
    tallies.values().iter().map(|&[near, far]| near + far >= MIN_LINKS && far > near).collect()
}

/// The place of each node in a breadth-first search along `links`.
pub fn ranks(nodes: usize, links: impl Iterator<Item = (Node, Node)> + Clone) -> Table<Node, u32> {
    let neighbours = Groups::from_pairs(nodes, links.flat_map(|(user, name)| [(user, name), (name, user)]));
    let mut ranks = Table::filled(nodes, u32::MAX);
    let (mut found, mut done) = (Vec::new(), 0);
    for start in (0..nodes).map(Node::at) {
        let mut fresh = std::slice::from_ref(&start);
        loop {
            for &node in fresh {
                if ranks[node] == u32::MAX {
                    ranks[node] = found.len() as u32;
                    found.push(node);
                }
            }
            let Some(&next) = found.get(done) else { break };
            (fresh, done) = (&neighbours[next], done + 1);
        }
    }
    ranks
}
