//! Shortest chains of messages, as the flow rules derive them from the meetings that an analysis allows.
//!
//! The rules pass a message through its channel, and so cannot tell which pairs were refined away.
//! Here each meeting is a channel of its own, and is given as rows of `sends` and `receives`. Then the
//! height of a derivation counts messages alone. The intruder is one more agent, which keeps all that
//! it knows in [`VarId::INTRUDER`].

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::Analysis;
use crate::datalog::builtin::FLOW;
use crate::datalog::provenance::{Provenance, Row, RowId};
use crate::datalog::{Database, RelationId, Value};
use crate::ids::Table;
use crate::system::{AgentId, Binder, Core, VarId};

/// One message of a chain. `None` is the intruder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// The output.
    pub sender: Option<AgentId>,
    /// The input or resource.
    pub receiver: Option<AgentId>,
    /// What made the channel.
    pub channel: VarId,
    /// The variable that is sent.
    pub from: VarId,
    /// The variable that is bound.
    pub into: VarId,
}

/// How some names get to each variable that may hold them.
pub struct Routes {
    provenance: Provenance,
    /// What each agent number of the rows stands for.
    ends: Vec<End>,
    relations: Relations,
}

/// One party's side of one meeting.
struct End {
    party: Option<AgentId>,
    channel: VarId,
    variables: SmallVec<[VarId; 4]>,
}

#[derive(Clone, Copy)]
struct Relations {
    holds: RelationId,
    sends: RelationId,
    receives: RelationId,
    argument: RelationId,
    parameter: RelationId,
    carries: RelationId,
}

/// The rows that the rules start from.
struct Given<'a> {
    core: &'a Core,
    analysis: &'a Analysis,
    relations: Relations,
    database: Database,
    ends: Vec<End>,
    /// The names that a parameter may hold at an output, where those are fewer than it may get.
    narrowed: FxHashMap<(AgentId, VarId), Option<Vec<VarId>>>,
    /// Twins of such parameters, which get only these names. They are numbered after the variables.
    twins: IndexSet<(VarId, Vec<VarId>), FxBuildHasher>,
}

impl Routes {
    /// Follows `names`. The chains of one name do not depend on which others are followed.
    pub fn new(core: &Core, analysis: &Analysis, names: &[VarId]) -> Self {
        let mut given = Given::new(core, analysis);
        given.add_meetings(names);
        for &name in names {
            given.add(given.relations.holds, &[name.0, name.0]);
            if analysis.options().free.has_intruder() && !analysis.options().may_be_secret(core, name) {
                given.add(given.relations.holds, &[VarId::INTRUDER.0, name.0]);
            }
        }
        let Given { relations, database, ends, twins, .. } = given;
        let allowed = |variable: u32| match (variable as usize).checked_sub(core.binders.len()) {
            Some(twin) => twins.get_index(twin).map_or(&[][..], |(_, names)| names),
            None => held(analysis, VarId(variable)),
        };
        let keep = |relation, row: &Row| {
            relation == relations.carries
                || relation == relations.holds && allowed(row.get(0)).binary_search(&VarId(row.get(1))).is_ok()
        };
        Self { provenance: Provenance::new(FLOW.program(), database, keep), ends, relations }
    }

    /// Whether a chain, which may be empty, takes a name of `name` to `variable`.
    pub fn reaches(&self, name: VarId, variable: VarId) -> bool {
        self.provenance.find(self.relations.holds, &[variable.0, name.0]).is_some()
    }

    /// The last message of that chain.
    pub fn last_hop(&self, name: VarId, variable: VarId) -> Option<Hop> {
        let holds = self.provenance.find(self.relations.holds, &[variable.0, name.0])?;
        let (carried, _) = self.premise(holds, self.relations.carries)?;
        let receiving = &self.ends[self.premise(holds, self.relations.parameter)?.1.get(0) as usize];
        let argument = self.premise(carried, self.relations.argument)?.1;
        let sending = &self.ends[argument.get(0) as usize];
        let from = sending.variables[argument.get(1) as usize];
        Some(Hop { sender: sending.party, receiver: receiving.party, channel: sending.channel, from, into: variable })
    }

    /// Every message of that chain, in order.
    pub fn chain(&self, name: VarId, variable: VarId) -> Vec<Hop> {
        let backwards = std::iter::successors(self.last_hop(name, variable), |hop| self.last_hop(name, hop.from));
        let mut hops = Vec::from_iter(backwards);
        hops.reverse();
        hops
    }

    fn premise(&self, row: RowId, relation: RelationId) -> Option<(RowId, &Row)> {
        let premises = self.provenance.inference(row)?.premises.into_iter().map(|id| (id, self.provenance.row(id)));
        premises.into_iter().find(|(_, (found, _))| *found == relation).map(|(id, (_, words))| (id, words))
    }
}

/// The names that `variable` may hold, in order. [`VarId::INTRUDER`] holds all that the intruder may know.
pub(super) fn held(analysis: &Analysis, variable: VarId) -> &[VarId] {
    if variable == VarId::INTRUDER { analysis.escaped() } else { analysis.holds(variable) }
}

impl<'a> Given<'a> {
    fn new(core: &'a Core, analysis: &'a Analysis) -> Self {
        let [holds, sends, receives, argument, parameter, carries] =
            ["holds", "sends", "receives", "argument", "parameter", "carries"]
                .map(|name| FLOW.program().relation(name).expect("the flow rules declare this relation"));
        let relations = Relations { holds, sends, receives, argument, parameter, carries };
        let (ends, narrowed, twins) = Default::default();
        Self { core, analysis, relations, database: Database::new(FLOW.program()), ends, narrowed, twins }
    }

    /// Adds the parties that may send or get one of `names`, so that following few names takes little work.
    fn add_meetings(&mut self, names: &[VarId]) {
        let (core, analysis) = (self.core, self.analysis);
        let followed = FxHashSet::from_iter(names);
        let may_hold = |variable| held(analysis, variable).iter().any(|name| followed.contains(name));
        let may_hold: Table<VarId, bool> = core.binders.ids().map(may_hold).collect();
        // The rules carry nothing on channel 0.
        for (meeting, channel) in analysis.meetings(core).iter().zip(1..) {
            let intruder = vec![VarId::INTRUDER; meeting.agents().next().map_or(0, |agent| core.names[agent].len())];
            let variables_of = |party: Option<AgentId>| party.map_or(&intruder[..], |agent| &core.names[agent]);
            let takes_part =
                |party: &&Option<AgentId>| variables_of(**party).iter().any(|&variable| may_hold[variable]);
            let mut senders = meeting.senders.iter().filter(takes_part).map(|&party| (party, true)).peekable();
            let has_sender = senders.peek().is_some();
            let receivers = meeting.receivers.iter().take_while(|_| has_sender).filter(takes_part);
            for (party, sends) in senders.chain(receivers.map(|&party| (party, false))) {
                let Relations { argument, parameter, receives, .. } = self.relations;
                let (end, variables) = (self.ends.len() as u32, variables_of(party));
                self.add(if sends { self.relations.sends } else { receives }, &[end, channel, variables.len() as u32]);
                for (&variable, position) in variables.iter().zip(0..) {
                    let narrowed =
                        party.filter(|_| sends).and_then(|agent| self.narrowed(agent, variable, meeting.name));
                    let number = match narrowed {
                        None => variable.0,
                        Some(fewer) if !fewer.iter().any(|name| followed.contains(name)) => continue,
                        Some(fewer) => (core.binders.len() + self.twins.insert_full((variable, fewer)).0) as u32,
                    };
                    self.add(if sends { argument } else { parameter }, &[end, position, number]);
                }
                self.ends.push(End { party, channel: meeting.name, variables: variables.into() });
            }
        }
        self.bind_twins();
    }

    /// What `variable` may hold when `agent` sends it on a name of `channel`, if that is less than it may get.
    fn narrowed(&mut self, agent: AgentId, variable: VarId, channel: VarId) -> Option<Vec<VarId>> {
        let (analysis, passes) = (self.analysis, self.analysis.options().passes);
        // Flow alone narrows nothing, not even a channel that is sent on itself.
        if !matches!(self.core.binders[variable], Binder::Parameter(_)) || !(passes.markers || passes.counting) {
            return None;
        }
        let fewer = || Some(analysis.holds_at(agent, variable)).filter(|at| at.len() < analysis.holds(variable).len());
        match self.core.agents[agent].channel == variable {
            true => Some(vec![channel]),
            false => self.narrowed.entry((agent, variable)).or_insert_with(fewer).clone(),
        }
    }

    /// Binds each twin wherever its parameter is bound.
    fn bind_twins(&mut self) {
        let mut twins_of = FxHashMap::<VarId, Vec<u32>>::default();
        for ((variable, _), twin) in self.twins.iter().zip(self.core.binders.len() as u32..) {
            twins_of.entry(*variable).or_default().push(twin);
        }
        let mut rows = Vec::new();
        for (End { party, variables, .. }, end) in self.ends.iter().zip(0..) {
            for (variable, position) in variables.iter().zip(0..) {
                if party.map(Binder::Parameter) == Some(self.core.binders[*variable]) {
                    rows.extend(twins_of.get(variable).into_iter().flatten().map(|&twin| [end, position, twin]));
                }
            }
        }
        rows.iter().for_each(|row| self.add(self.relations.parameter, row));
    }

    fn add<const N: usize>(&mut self, relation: RelationId, row: &[u32; N]) {
        self.database.insert(relation, &row.map(|word| Value::Number(word as i32)));
    }
}
