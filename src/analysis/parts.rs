//! Splits a system into parts that share no name, each a system of its own with its own ids.
//!
//! The numeric passes see one part at a time. So parts that are built alike are analysed once, an
//! edit leaves the other parts' results standing, and a budget never depends on another part.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Options;
use super::locality::{self, Node};
use crate::flow::Flow;
use crate::ids::{Groups, Id, Table, id_type};
use crate::system::{Agent, AgentId, Binder, BlockId, Core, Entry, ForkId, FreeNames, Guard, Shape, VarId};
use crate::union_find::UnionFind;

id_type! {
    /// A part of a system.
    pub PartId
}

impl PartId {
    /// The part that holds all that the intruder can reach.
    pub const EXPOSED: PartId = PartId(0);
}

/// How the ids of one kind are shared out. The first `shared` of them are the same in every part.
#[derive(Debug)]
pub struct Numbering<K> {
    shared: usize,
    local: Table<K, (PartId, K)>,
    members: Groups<PartId, K>,
}

impl<K: Id + Default> Numbering<K> {
    /// Numbers the ids of each part as `reorder` leaves them.
    fn new(parts: usize, shared: usize, owners: &[PartId], reorder: impl Fn(PartId, &mut [K])) -> Self {
        let mut local: Table<K, (PartId, K)> = owners.iter().enumerate().map(|(at, &part)| (part, K::at(at))).collect();
        let mut members = Groups::from_pairs(parts, local.values().iter().skip(shared).copied());
        for part in (0..parts).map(PartId::at) {
            reorder(part, members.list_mut(part));
            (shared..).zip(&members[part]).for_each(|(at, &id)| local[id].1 = K::at(at));
        }
        Self { shared, local, members }
    }

    /// The ids in the whole system of some that `part` has, in order.
    pub fn sorted(&self, part: PartId, ids: &[K]) -> impl Iterator<Item = K> + use<K>
    where
        K: Ord,
    {
        let mut ids: SmallVec<[K; 8]> = ids.iter().map(|&id| self.global(part, id)).collect();
        ids.sort_unstable();
        ids.into_iter()
    }

    /// The part that has `id`, and the id that it has there.
    pub fn local(&self, id: K) -> (PartId, K) {
        self.local[id]
    }

    /// The id in the whole system.
    pub fn global(&self, part: PartId, id: K) -> K {
        id.index().checked_sub(self.shared).map_or(id, |at| self.members[part][at])
    }

    /// The ids in the whole system of all that `part` has, in the order of its own ids.
    pub fn all(&self, part: PartId) -> impl Iterator<Item = K> {
        (0..self.shared).map(K::at).chain(self.members[part].iter().copied())
    }
}

/// The parts of a system.
#[derive(Debug)]
pub struct Parts {
    pub agents: Numbering<AgentId>,
    pub variables: Numbering<VarId>,
    pub blocks: Numbering<BlockId>,
    forks: Numbering<ForkId>,
    /// Whether a part's own ids follow its links. Otherwise they follow the text.
    pub is_reordered: Table<PartId, bool>,
}

impl Parts {
    pub fn new(core: &Core, options: &Options) -> Self {
        // The nodes are the variables, then the agents, then the forks. A block has the node of the
        // agent or fork at the root that it is inside.
        let (first_agent, first_fork) = (core.binders.len() as u32, (core.binders.len() + core.agents.len()) as u32);
        let mut roots: Table<BlockId, u32> = Table::default();
        let inside = |roots: &Table<BlockId, u32>, block, own| if block == BlockId::ROOT { own } else { roots[block] };
        for &entry in core.blocks.values() {
            roots.push(match entry {
                Entry::Start => VarId::INTRUDER.0,
                Entry::After(agent) => inside(&roots, core.agents[agent].block, first_agent + agent.0),
                Entry::Arm(fork, _) => inside(&roots, core.forks[fork], first_fork + fork.0),
            });
        }
        let of_agent = |(id, agent): (AgentId, &Agent)| inside(&roots, agent.block, first_agent + id.0);
        let of_variable = |var: VarId| inside(&roots, core.scope(var), var.0);

        let mut links = Vec::new();
        let mut link =
            |node, var: VarId| links.extend((core.scope(var) == BlockId::ROOT).then_some((Node(node), Node(var.0))));
        for (id, agent) in core.agents.iter() {
            core.uses(id).for_each(|var| link(of_agent((id, agent)), var));
        }
        for (block, entry) in core.blocks.iter() {
            if let Entry::Arm(_, Some(guard)) = entry {
                [guard.left, guard.right].into_iter().for_each(|var| link(roots[block], var));
            }
        }
        if options.free != FreeNames::Closed {
            core.free_names()
                .chain(options.known.iter().copied())
                .for_each(|name| link(of_variable(name), VarId::INTRUDER));
        }

        let variables = core.binders.ids().map(of_variable).map(Node).collect_vec();
        let agents = core.agents.iter().map(of_agent).map(Node).collect_vec();
        let blocks = roots.values().iter().copied().map(Node).collect_vec();
        let forks = core.forks.iter().map(|(id, &block)| Node(inside(&roots, block, first_fork + id.0))).collect_vec();
        let homes = [&variables[..], &agents, &forks].concat();
        let division = Division::new(&homes, &links);
        Self {
            agents: division.numbering(0, &agents),
            variables: division.numbering(1, &variables),
            blocks: division.numbering(1, &blocks),
            forks: division.numbering(0, &forks),
            is_reordered: division.is_reordered,
        }
    }

    /// All of `core` as one part.
    pub fn whole(core: &Core) -> Self {
        fn one<K: Id + Default>(shared: usize, count: usize) -> Numbering<K> {
            Numbering::new(1, shared, &vec![PartId::EXPOSED; count], |_, _| ())
        }
        Self {
            agents: one(0, core.agents.len()),
            variables: one(1, core.binders.len()),
            blocks: one(1, core.blocks.len()),
            forks: one(0, core.forks.len()),
            is_reordered: vec![false].into(),
        }
    }

    /// Every part, in order.
    pub fn ids(&self) -> impl Iterator<Item = PartId> + use<> {
        (0..self.agents.members.len()).map(PartId::at)
    }

    /// `part` as a system of its own.
    pub fn shape(&self, core: &Core, part: PartId) -> Shape {
        let var = |var| self.variables.local(var).1;
        let block = |block| self.blocks.local(block).1;
        let agent = |id| {
            let Agent { action, channel, block: within, body } = core.agents[id];
            Agent { action, channel: var(channel), block: block(within), body: body.map(block) }
        };
        let binder = |id| match core.binders[id] {
            Binder::Restriction(within) => Binder::Restriction(block(within)),
            Binder::Parameter(agent) => Binder::Parameter(self.agents.local(agent).1),
            other => other,
        };
        let guard = |guard: Guard| Guard { left: var(guard.left), right: var(guard.right), ..guard };
        let entry = |id| match core.blocks[id] {
            Entry::Start => Entry::Start,
            Entry::After(agent) => Entry::After(self.agents.local(agent).1),
            Entry::Arm(fork, test) => Entry::Arm(self.forks.local(fork).1, test.map(guard)),
        };
        let mut names = Groups::default();
        self.agents.all(part).for_each(|id| _ = names.push(core.names[id].iter().copied().map(var)));
        Shape {
            agents: self.agents.all(part).map(agent).collect(),
            names,
            binders: self.variables.all(part).map(binder).collect(),
            blocks: self.blocks.all(part).map(entry).collect(),
            forks: self.forks.all(part).map(|fork| block(core.forks[fork])).collect(),
        }
    }

    /// Those of `names` that `part` has, in its ids. The intruder must know them all, so only its own name is in every part.
    pub fn exposed(&self, names: &[VarId], part: PartId) -> Vec<VarId> {
        let in_part = names.iter().take_while(|&&name| part == PartId::EXPOSED || name == VarId::INTRUDER);
        in_part.map(|&name| self.variables.local(name).1).sorted().collect()
    }

    /// What `flow` says of `part`, in its ids.
    pub fn flow(&self, flow: &Flow, part: PartId) -> Flow {
        let mut holds = Groups::default();
        for var in self.variables.all(part) {
            let var = holds.push(flow.holds[var].iter().map(|&name| self.variables.local(name).1));
            holds.list_mut(var).sort_unstable();
        }
        let reachable = self.blocks.all(part).map(|block| flow.reachable[block]).collect();
        Flow { reachable, holds, escaped: self.exposed(&flow.escaped, part) }
    }
}

/// Which part each node is in, and where.
struct Division {
    owners: Table<Node, PartId>,
    is_reordered: Table<PartId, bool>,
    /// Empty if no part is reordered.
    ranks: Table<Node, u32>,
}

impl Division {
    /// `homes` has, for each variable, agent and fork, the node that it is or is inside.
    fn new(homes: &[Node], links: &[(Node, Node)]) -> Self {
        let mut sets = UnionFind::new(homes.len());
        links.iter().for_each(|(user, name)| _ = sets.unite(user.0, name.0));
        let (mut numbers, mut count) = (vec![None; homes.len()], 0);
        let part = |home: &Node| {
            *numbers[sets.find(home.0) as usize].get_or_insert_with(|| {
                count += 1;
                PartId::at(count - 1)
            })
        };
        let owners: Table<Node, PartId> = homes.iter().map(part).collect();
        let is_reordered = locality::scattered(count, &owners, links);
        let followed = links.iter().copied().filter(|&(user, _)| is_reordered[owners[user]]);
        let ranks = if is_reordered.values().contains(&true) {
            locality::ranks(homes.len(), followed)
        } else {
            Table::default()
        };
        Self { owners, is_reordered, ranks }
    }

    /// Ids inside one node keep their order, so a block still comes after its parent.
    fn numbering<K: Id + Default>(&self, shared: usize, homes: &[Node]) -> Numbering<K> {
        let owners = homes.iter().map(|&home| self.owners[home]).collect_vec();
        Numbering::new(self.is_reordered.len(), shared, &owners, |part, ids: &mut [K]| {
            if self.is_reordered[part] {
                ids.sort_by_cached_key(|id| self.ranks[homes[id.index()]]);
            }
        })
    }
}
