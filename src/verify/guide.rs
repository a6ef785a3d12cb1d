//! Turns a run of the counter system, which forgets names, into a run of the machine.
//!
//! A guide says which agents meet, but not which of their threads, nor what the intruder sends.
//! These are drawn at random, with fixed seeds, and a dead end starts a new attempt.

use std::collections::HashMap;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::machine::{Context, Machine, Marker, Name, Step, Thread};
use super::run::{Run, Script, key, replay};
use super::{Goal, Meeting};
use crate::Meter;
use crate::system::{Action, Agent, AgentId, Core, Entry, VarId};

/// A guide that fails this often is taken to rely on something that names forbid.
const ATTEMPTS: u64 = 40;

/// A run that takes the steps of `guide` and breaks `goal`, if one is found.
pub fn follow(core: &Core, context: &Context, goal: &Goal, guide: &[Meeting], meter: &Meter) -> Option<Run> {
    let start = Machine::start(core, context, &[])?;
    let start_units = 10 * start.threads().len() as u64;
    let in_arms = core.agents.iter().filter(|(_, agent)| matches!(core.blocks[agent.block], Entry::Arm(..)));
    let in_arms = in_arms.map(|(agent, _)| agent).into_group_map_by(|&agent| role(core, agent));
    (0..ATTEMPTS).take_while(|_| meter.spend(start_units)).find_map(|seed| {
        let (machine, rng) = (start.clone(), Rng::with_seed(seed));
        let mut follower = Follower { machine, rng, meter, in_arms: &in_arms, waiting: FxHashMap::default() };
        let steps = guide.iter().map(|&meeting| follower.take(meeting)).collect::<Option<_>>()?;
        replay(core, context, goal, &follower.point_out(goal, steps))
    })
}

/// Threads that can stand for each other in a guide.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role<'a> {
    Agent(AgentId),
    /// An output with no continuation: its channel, and what it sends.
    Message(VarId, &'a [VarId]),
}

fn role(core: &Core, agent: AgentId) -> Role<'_> {
    match core.agents[agent] {
        Agent { action: Action::Output, body: None, channel, .. } => Role::Message(channel, &core.names[agent]),
        _ => Role::Agent(agent),
    }
}

struct Follower<'a> {
    machine: Machine<'a>,
    rng: Rng,
    meter: &'a Meter,
    /// The agents that a choice may start.
    in_arms: &'a HashMap<Role<'a>, Vec<AgentId>>,
    /// The threads that have started. Some may have ended since.
    waiting: FxHashMap<Role<'a>, Vec<Thread>>,
}

impl Follower<'_> {
    fn take(&mut self, meeting: Meeting) -> Option<Step> {
        let receivers = meeting.receiver.map(|agent| self.candidates(agent));
        let senders = meeting.sender.map(|agent| self.candidates(agent));
        self.meter.spend(100).then_some(())?;
        let machine = &mut self.machine;
        match (receivers, senders) {
            (Some(receivers), Some(senders)) => {
                let on_channel = senders.into_iter().into_group_map_by(|&sender| machine.channel(sender));
                let partners = |receiver| Some((receiver, on_channel.get(&machine.channel(receiver))?[0]));
                let (receiver, sender) = receivers.into_iter().find_map(partners)?;
                machine.communicate(receiver, sender)
            }
            (None, senders) => machine.intercept(senders?.into_iter().find(|&it| machine.knows(machine.channel(it)))?),
            (Some(receivers), None) => {
                let receiver = receivers.into_iter().find(|&it| machine.knows(machine.channel(it)))?;
                let parameters = &machine.core().names[receiver.agent];
                let names = parameters.iter().map(|_| machine.random_known_name(&mut self.rng)).collect();
                machine.inject(receiver, names)
            }
        }
    }

    /// The threads that may play `agent`, in a random order but its own first. Their choices may be open.
    fn candidates(&mut self, agent: AgentId) -> Vec<Thread> {
        let core = self.machine.core();
        for thread in self.machine.take_started() {
            self.waiting.entry(role(core, thread.agent)).or_default().push(thread);
        }
        let alike = self.in_arms.get(&role(core, agent)).into_iter().flatten();
        let mut found = alike.flat_map(|&other| self.unchosen(other)).collect_vec();
        let waiting = self.waiting.entry(role(core, agent)).or_default();
        waiting.retain(|&thread| self.machine.runs(thread));
        found.extend(waiting.iter());
        self.meter.spend(5 * found.len() as u64);
        self.rng.shuffle(&mut found);
        found.sort_by_key(|thread| thread.agent != agent);
        found
    }

    /// The threads of `agent` that choices which are still open might start.
    fn unchosen(&self, agent: AgentId) -> Vec<Thread> {
        let core = self.machine.core();
        let fork_of = |block| if let Entry::Arm(fork, _) = core.blocks[block] { Some(fork) } else { None };
        let forks = std::iter::successors(fork_of(core.agents[agent].block), |&fork| fork_of(core.forks[fork]));
        self.meter.spend(self.machine.open_choices().len() as u64);
        let markers = forks.flat_map(|fork| self.machine.open_choices().filter(move |open| open.0 == fork));
        markers.map(|(_, marker)| Thread { agent, marker }).collect()
    }

    /// Claims that the state after `steps` breaks `goal`. The replayer is the judge of that.
    fn point_out(&mut self, goal: &Goal, mut steps: Vec<Step>) -> Script {
        let mut watched = goal.agents();
        self.rng.shuffle(&mut watched);
        for thread in watched.iter().flat_map(|&agent| self.unchosen(agent)).collect_vec() {
            self.machine.claim(thread);
        }
        let machine = &self.machine;
        let members = |group| machine.threads().filter_map(move |it| Some((key(machine, group, it)?, it))).sorted();
        let is_named = |name: &Name| goal.names().contains(&name.origin);
        let (mut threads, mut name) = (Vec::new(), None);
        match goal {
            Goal::Count { group, limit } => {
                let by_key = members(group).chunk_by(|&(key, _)| key);
                let most = by_key.into_iter().map(|(_, same)| same.collect_vec()).max_by_key(Vec::len);
                threads.extend(most.into_iter().flatten().map(|(_, thread)| thread).take(*limit as usize + 1));
            }
            Goal::Exclusive(first, second) => {
                let mut pairs = members(first).cartesian_product(members(second));
                let pair = pairs.find(|(one, other)| one.0 == other.0 && one.1 != other.1);
                threads.extend(pair.into_iter().flat_map(|(one, other)| [one.1, other.1]));
            }
            Goal::SameInstance(pairs) => {
                let marker = |thread, var| -> Marker { machine.value(thread, var).marker };
                let is_crossed =
                    |&it: &Thread| pairs.iter().any(|&(at, u, v)| it.agent == at && marker(it, u) != marker(it, v));
                threads.extend(machine.threads().find(is_crossed));
            }
            Goal::Secret(_) => name = machine.knowledge().find(is_named),
            Goal::Never { variables, .. } => {
                let received = steps.iter().enumerate().find_map(|(index, step)| {
                    let mut received = machine.core().names[step.receiver?.agent].iter().zip(&step.names);
                    received
                        .find(|(var, name)| variables.contains(var) && is_named(name))
                        .map(|(_, &name)| (index, name))
                });
                name = received.map(|(_, name)| name);
                steps.truncate(received.map_or(0, |(index, _)| index + 1));
            }
            Goal::Bounded(_) => {}
        }
        Script { steps, threads, name, ..Script::default() }
    }
}
