//! Numbers the values that the marker pass keeps: one for each block, variable and name.

use std::ops::Range;

use crate::ids::{Groups, Table};
use crate::system::{BlockId, Core, Entry, VarId};

/// The slots of a system. A block has them for the variables that it binds, and for those that it
/// or a block inside it reads. A [constant](Core::is_constant) has none.
#[derive(Clone, Debug)]
pub struct Slots {
    variables: Groups<BlockId, VarId>,
    /// The first slot of each entry of `variables`, and then the number of slots.
    starts: Vec<u32>,
    /// The names that flow allows in each variable.
    names: Groups<VarId, VarId>,
}

impl Slots {
    /// Gives `None` if there would be more than `limit`.
    pub fn new(core: &Core, names: &Groups<VarId, VarId>, limit: usize) -> Option<Self> {
        let mut wanted: Vec<(VarId, BlockId)> = Vec::new();
        for (agent, details) in core.agents.iter() {
            wanted.extend(core.uses(agent).map(|var| (var, details.block)));
        }
        for (block, entry) in core.blocks.iter() {
            if let Entry::Arm(_, Some(guard)) = entry {
                wanted.extend([(guard.left, block), (guard.right, block)]);
            }
        }
        wanted.extend(core.binders.ids().map(|var| (var, core.scope(var))));
        wanted.retain(|&(var, _)| !core.is_constant(var));
        wanted.sort_unstable();

        // Taking one variable at a time lets a single mark on each block stop the walks that join.
        let mut last_marked = Table::filled(core.blocks.len(), VarId::INTRUDER);
        let (mut tracked, mut total) = (Vec::new(), 0);
        for (var, block) in wanted {
            let scope = core.scope(var);
            let path = std::iter::successors(Some(block), |&block| core.parent(block).filter(|_| block != scope));
            for block in path {
                if std::mem::replace(&mut last_marked[block], var) == var {
                    break;
                }
                tracked.push((block, var));
                total += names[var].len().max(1);
            }
            if total > limit {
                return None;
            }
        }
        let variables = Groups::from_pairs(core.blocks.len(), tracked.into_iter());
        let ends = variables.values().iter().scan(0, |end, &var: &VarId| {
            *end += names[var].len() as u32;
            Some(*end)
        });
        Some(Self { starts: std::iter::once(0).chain(ends).collect(), variables, names: names.clone() })
    }

    /// How many slots there are.
    pub fn count(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    /// How many slots `block` has.
    pub fn count_in(&self, block: BlockId) -> usize {
        let range = self.variables.range(block);
        (self.starts[range.end] - self.starts[range.start]) as usize
    }

    /// The variables of `block`, each with the slots of its names.
    pub fn of_block(&self, block: BlockId) -> impl Iterator<Item = (VarId, Range<usize>)> {
        self.variables.range(block).map(|at| (self.variables.values()[at], self.slots_at(at)))
    }

    /// The slots of the names of `var`, if `block` has them.
    pub fn of_variable(&self, block: BlockId, var: VarId) -> Option<Range<usize>> {
        let at = self.variables[block].binary_search(&var).ok()?;
        Some(self.slots_at(self.variables.range(block).start + at))
    }

    /// The slot of `name` in `var`.
    pub fn find(&self, block: BlockId, var: VarId, name: VarId) -> Option<usize> {
        Some(self.of_variable(block, var)?.start + self.names[var].binary_search(&name).ok()?)
    }

    /// The names that `var` has slots for, in the order of those slots.
    pub fn names(&self, var: VarId) -> &[VarId] {
        &self.names[var]
    }

    fn slots_at(&self, at: usize) -> Range<usize> {
        self.starts[at] as usize..self.starts[at + 1] as usize
    }
}
