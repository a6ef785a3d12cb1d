//! The numbers that stand for agents, variables and blocks in users' rules.
//!
//! The three kinds never share a number, so one column can hold a place of either kind. The intruder is 0.

use super::findings::Places;
use super::results::Cell;
use crate::datalog::{Column, Value};
use crate::diagnostic::Span;
use crate::facts::{Numbering, StableIds};
use crate::ids::Id;
use crate::system::{AgentId, Binder, BlockId, System, VarId};

/// Whether a column is declared to hold such numbers.
pub fn holds_ids(column: &Column) -> bool {
    matches!(column.type_name.as_str(), "Agent" | "Variable" | "Block" | "Place")
}

/// Whether a column may hold variables, which reports show as text.
pub fn holds_names(column: &Column) -> bool {
    matches!(column.type_name.as_str(), "Variable" | "Place")
}

/// Agents have their labels, variables come next, and blocks last.
pub struct Canonical<'a>(pub &'a System);

impl Canonical<'_> {
    pub fn variable_at(&self, value: Value) -> Option<VarId> {
        let Value::Number(number) = value else { return None };
        let index = usize::try_from(number).ok()?.checked_sub(self.0.core.agents.len())?;
        (1..self.0.core.binders.len()).contains(&index).then(|| VarId::at(index))
    }

    fn agent_at(&self, number: i32) -> Option<AgentId> {
        self.0.core.labelled(usize::try_from(number).ok()?)
    }
}

impl Numbering for Canonical<'_> {
    fn agent(&self, agent: AgentId) -> u32 {
        agent.label()
    }

    fn variable(&self, variable: VarId) -> u32 {
        if variable == VarId::INTRUDER { 0 } else { self.0.core.agents.len() as u32 + variable.0 }
    }

    fn block(&self, block: BlockId) -> u32 {
        (self.0.core.agents.len() + self.0.core.binders.len()) as u32 + block.0
    }
}

impl Places for Canonical<'_> {
    fn span(&self, id: i32) -> Option<Span> {
        let written = &self.0.written;
        let of_variable = || self.variable_at(Value::Number(id)).map(|variable| written.binders[variable].span);
        self.agent_at(id).map(|agent| written.agents[agent].span).or_else(of_variable)
    }

    /// An agent is shown as its label, a name as reports call it, and a parameter with the label of its binder.
    fn show(&self, column: &Column, value: i32) -> Cell {
        let system = self.0;
        let variable = self.variable_at(Value::Number(value)).or((value == 0).then_some(VarId::INTRUDER));
        let Some(variable) = variable.filter(|_| holds_names(column)) else {
            return Cell::Number(value);
        };
        Cell::Text(match system.core.binders[variable] {
            Binder::Parameter(agent) => format!("{}@{}", system.spelling(variable), agent.label()),
            _ => system.name(variable).into_owned(),
        })
    }
}

/// Numbers that survive an edit, with the three kinds interleaved.
pub struct Stable<'a>(pub &'a StableIds);

impl Stable<'_> {
    /// For each stable number, the canonical one.
    pub fn to_canonical(&self, system: &System) -> Vec<i32> {
        let (core, canonical) = (&system.core, Canonical(system));
        let agents = core.agents.ids().map(|id| (self.agent(id), canonical.agent(id)));
        let variables = core.binders.ids().map(|id| (self.variable(id), canonical.variable(id)));
        let blocks = core.blocks.ids().map(|id| (self.block(id), canonical.block(id)));
        let mut table = Vec::new();
        for (stable, canonical) in agents.chain(variables).chain(blocks) {
            table.resize(table.len().max(stable as usize + 1), 0);
            table[stable as usize] = canonical as i32;
        }
        table
    }
}

impl Numbering for Stable<'_> {
    fn agent(&self, agent: AgentId) -> u32 {
        3 * self.0.agent(agent) + 1
    }

    fn variable(&self, variable: VarId) -> u32 {
        3 * self.0.variable(variable)
    }

    fn block(&self, block: BlockId) -> u32 {
        3 * self.0.block(block) + 2
    }
}
