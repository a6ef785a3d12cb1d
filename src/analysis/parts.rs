//! Splits a system into parts that share no name, each a system of its own with its own ids.
//!
//! The numeric passes see one part at a time. So parts that are built alike are analysed once, an
//! edit leaves the other parts' results standing, and a budget never depends on another part.

use super::Options;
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
    fn new(parts: usize, shared: usize, owners: impl Iterator<Item = PartId>) -> Self {
        let mut counts = Table::<PartId, usize>::filled(parts, shared);
        let number = |(at, part)| {
            if at < shared {
                return (part, K::at(at));
            }
            counts[part] += 1;
            (part, K::at(counts[part] - 1))
        };
        let local: Table<K, (PartId, K)> = owners.enumerate().map(number).collect();
        let members = Groups::from_pairs(parts, local.iter().skip(shared).map(|(id, &(part, _))| (part, id)));
        Self { shared, local, members }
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
    fn all(&self, part: PartId) -> impl Iterator<Item = K> {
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

        let mut sets = UnionFind::new(first_fork as usize + core.forks.len());
        let mut link = |node, var| {
            if core.scope(var) == BlockId::ROOT {
                _ = sets.unite(node, var.0)
            }
        };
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

        let (mut numbers, mut count) = (vec![None; first_fork as usize + core.forks.len()], 0);
        let mut part = |node| {
            *numbers[sets.find(node) as usize].get_or_insert_with(|| {
                count += 1;
                PartId(count - 1)
            })
        };
        let variables: Vec<_> = core.binders.ids().map(of_variable).map(&mut part).collect();
        let agents: Vec<_> = core.agents.iter().map(of_agent).map(&mut part).collect();
        let blocks: Vec<_> = roots.values().iter().copied().map(&mut part).collect();
        let forks: Vec<_> =
            core.forks.iter().map(|(id, &block)| part(inside(&roots, block, first_fork + id.0))).collect();
        let count = count as usize;
        Self {
            agents: Numbering::new(count, 0, agents.into_iter()),
            variables: Numbering::new(count, 1, variables.into_iter()),
            blocks: Numbering::new(count, 1, blocks.into_iter()),
            forks: Numbering::new(count, 0, forks.into_iter()),
        }
    }

    /// All of `core` as one part.
    pub fn whole(core: &Core) -> Self {
        let owners = |count| std::iter::repeat_n(PartId::EXPOSED, count);
        Self {
            agents: Numbering::new(1, 0, owners(core.agents.len())),
            variables: Numbering::new(1, 1, owners(core.binders.len())),
            blocks: Numbering::new(1, 1, owners(core.blocks.len())),
            forks: Numbering::new(1, 0, owners(core.forks.len())),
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
        in_part.map(|&name| self.variables.local(name).1).collect()
    }

    /// What `flow` says of `part`, in its ids.
    pub fn flow(&self, flow: &Flow, part: PartId) -> Flow {
        let mut holds = Groups::default();
        for var in self.variables.all(part) {
            holds.push(flow.holds[var].iter().map(|&name| self.variables.local(name).1));
        }
        let reachable = self.blocks.all(part).map(|block| flow.reachable[block]).collect();
        Flow { reachable, holds, escaped: self.exposed(&flow.escaped, part) }
    }
}
