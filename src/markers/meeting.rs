//! One meeting, on the markers r of the receiver, s of the sender and k of the channel.

use super::pass::Pass;
use super::plan::Candidate;
use super::store::{Meet, Spawn, Value};
use super::windows::Home;
use crate::analysis::Gate;
use crate::system::{AgentId, Binder, BlockId, VarId};

/// One party to a meeting.
#[derive(Clone, Copy)]
struct Side {
    /// `None` is the intruder.
    agent: Option<AgentId>,
    /// What made the channel.
    name: VarId,
    /// The pairs of its marker and k with which it can meet the other party.
    channel: Value,
    /// Its markers among those.
    thread: Value,
}

impl Pass<'_> {
    /// Starts both continuations. Gives `None` if the meeting cannot happen yet.
    pub(super) fn meet(&mut self, id: usize) -> Option<()> {
        let candidate = self.plan.candidates[id];
        let Candidate { name, receiver, sender, spawn } = candidate;
        let [receiving, sending] = self.sides(candidate)?;
        let gate = match (receiver, sender) {
            (Some(receiver), Some(sender)) => Gate::Together(receiver, sender),
            _ => Gate::Knows(receiver.or(sender)?, name),
        };
        self.passes(gate).then_some(())?;

        let core = self.core;
        let body = |party: Option<AgentId>| party.and_then(|agent| core.agents[agent].body);
        if let (Some(sender), Some(body)) = (sender, body(sender))
            && !self.has_gone_on(sender, false)
        {
            self.start(body, sending.thread, |pass, var, held| pass.seen_by(sending, var, held));
        }
        if let (Some(receiver), Some(body)) = (receiver, body(receiver))
            && !self.has_gone_on(receiver, spawn.is_some() || !core.names[receiver].is_empty())
        {
            self.start_receiver(receiver, body, [receiving, sending], spawn);
        }
        if let (None, Some(sender)) = (receiver, sender) {
            for &var in &core.names[sender] {
                for &sent in self.plan.slots.names(var) {
                    let value = self.seen_by(sending, var, sent);
                    self.leak(sent, Home::of_party(core, Some(sender)), value);
                }
            }
        }
        let changed = self.equalities.as_mut().map(|equalities| equalities.meet(core, id, [receiver, sender], name));
        changed.into_iter().flatten().flatten().for_each(|block| self.touch(block));
        Some(())
    }

    /// Narrows each party to the channels that the other may hold. This is how markers refine flow.
    fn sides(&mut self, Candidate { name, receiver, sender, .. }: Candidate) -> Option<[Side; 2]> {
        let [mut receiving, mut sending] = [receiver, sender].map(|party| match party {
            Some(agent) => self.value(self.core.agents[agent].block, self.core.agents[agent].channel, name),
            None => self.knowledge[name],
        });
        if !self.core.is_constant(name) {
            receiving = self.store.meet(Meet::SameSecond, receiving, sending);
            sending = self.store.meet(Meet::SameSecond, sending, receiving);
        }
        let sides = [(receiver, receiving), (sender, sending)];
        (receiving.is_some() && sending.is_some())
            .then(|| sides.map(|(agent, channel)| Side { agent, name, channel, thread: self.store.first(channel) }))
    }

    fn start_receiver(
        &mut self,
        receiver: AgentId,
        body: BlockId,
        [receiving, sending]: [Side; 2],
        spawn: Option<Spawn>,
    ) {
        let core = self.core;
        // The continuation of a resource takes the sender's marker, and that of an input keeps its own.
        let (own, other) = if spawn.is_some() { (sending, receiving) } else { (receiving, sending) };
        let link = self.store.meet(Meet::Firsts, own.channel, other.channel);
        let finish = |pass: &mut Self, value| spawn.map_or(value, |spawn| pass.store.spawn(value, spawn));
        let thread = finish(self, own.thread);
        self.start(body, thread, |pass, var, name| {
            let is_received = core.binders[var] == Binder::Parameter(receiver);
            let (side, source) = match sending.agent {
                _ if !is_received => (receiving, Some(var)),
                None => (sending, None),
                Some(sender) => (sending, Some(core.names[sender][pass.plan.positions[var] as usize])),
            };
            let value = match source {
                Some(var) if side.agent.is_some_and(|agent| core.agents[agent].channel == var) => {
                    let value = if name == own.name { own.channel } else { Value::BOTTOM };
                    return finish(pass, value);
                }
                Some(var) => pass.seen_by(side, var, name),
                None if pass.knowledge[name].is_some() && pass.passes(Gate::Knows(receiver, name)) => {
                    pass.knowledge[name]
                }
                None => Value::BOTTOM,
            };
            let value = if is_received == spawn.is_some() { value } else { pass.store.meet(Meet::Chain, link, value) };
            finish(pass, value)
        });
    }

    /// The value of `name` in `var`, in those threads of an agent that can take part.
    fn seen_by(&mut self, side: Side, var: VarId, name: VarId) -> Value {
        let agent = self.core.agents[side.agent.expect("the intruder has no variables")];
        if var == agent.channel {
            return if name == side.name { side.channel } else { Value::BOTTOM };
        }
        self.narrowed(agent.block, var, name, side.thread)
    }

    /// The value of `name` in `var`, in those threads of `block` whose markers are in `thread`.
    pub(super) fn narrowed(&mut self, block: BlockId, var: VarId, name: VarId, thread: Value) -> Value {
        let value = self.value(block, var, name);
        if thread == self.threads[block] { value } else { self.store.meet(Meet::SameFirst, value, thread) }
    }
}
