//! A system as a net. A place counts the threads of an agent, or the pending instances of a fork.
//!
//! A meeting of m senders and n receivers takes m + n transitions, not m times n. A sender's half
//! moves a token from a place `taken` to a place `offered`, and a receiver's half moves it back.
//! Both are empty between real steps, so the state equation is that of all the pairs.

use rustc_hash::FxHashMap;

use crate::analysis::Meeting;
use crate::ids::{Groups, Id, Table};
use crate::net::{Invariant, Net, Place, Transition};
use crate::sparse;
use crate::system::{Action, AgentId, BlockId, Core, VarId};

/// What a place counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An agent or a fork outside every resource. It gets one token at most.
    Once,
    /// An agent or a fork inside a resource, or the times that the intruder learns a name.
    Many,
    /// Half-done meetings. With a twin, a weight on both is as good as their difference on one.
    Half { twin: Option<Place> },
}

/// The net of a system. The first places are those of its agents.
#[derive(Debug, PartialEq, Eq)]
pub struct Counters {
    pub(super) net: Net,
    pub(super) kinds: Table<Place, Kind>,
    /// How each transition changes each place that it does change.
    pub(super) changes: Groups<Transition, (Place, i64)>,
    /// The same, by place.
    pub(super) changed_by: Groups<Place, (Transition, i64)>,
    pub(super) agents: usize,
    lowered: Groups<Transition, Place>,
    producers: Groups<Place, Transition>,
    learned: FxHashMap<VarId, Place>,
}

impl Counters {
    /// The net of `meetings` and of the arms that have `started`.
    pub fn new(core: &Core, started: &Table<BlockId, bool>, meetings: &[Meeting]) -> Self {
        Self::with_knowledge(core, started, meetings, [], &Groups::default())
    }

    /// Also counts the times that the intruder learns each of `secrets`, from what variables may hold.
    pub(super) fn with_knowledge(
        core: &Core,
        started: &Table<BlockId, bool>,
        meetings: &[Meeting],
        secrets: impl IntoIterator<Item = VarId>,
        holds: &Groups<VarId, VarId>,
    ) -> Self {
        let blocks = core.agents.values().iter().map(|agent| agent.block).chain(core.forks.values().iter().copied());
        let kind = |block| if core.resource_around(block).is_none() { Kind::Once } else { Kind::Many };
        let initial = blocks.clone().map(|block| u32::from(block == BlockId::ROOT)).collect();
        let mut builder = Builder { core, net: Net { initial, ..Net::default() }, kinds: blocks.map(kind).collect() };
        let mut learned = FxHashMap::default();
        for secret in secrets {
            learned.entry(secret).or_insert_with(|| builder.place(Kind::Many));
        }

        for fork in core.forks.ids() {
            for &arm in core.arms(fork).iter().filter(|&&arm| started[arm]) {
                builder.net.add_transition([Place::at(core.agents.len() + fork.index())], contents(core, Some(arm)));
            }
        }
        let mut meets_intruder = Table::filled(core.agents.len(), false);
        for meeting in meetings {
            let (overheard, injected) = (meeting.receivers.contains(&None), meeting.senders.contains(&None));
            let exposed =
                meeting.senders.iter().filter(|_| overheard).chain(meeting.receivers.iter().filter(|_| injected));
            exposed.flatten().for_each(|&agent| meets_intruder[agent] = true);
            // With the intruder on both sides, each pair is already the sum of two one-sided steps.
            if !(overheard && injected) {
                builder.meeting(meeting);
            }
        }
        for agent in core.agents.ids().filter(|&agent| meets_intruder[agent]) {
            let sent = core.uses(agent).skip(1).filter(|_| !learned.is_empty());
            builder.step(
                &[agent],
                None,
                sent.flat_map(|var| &holds[var]).filter_map(|name| learned.get(name).copied()),
            );
        }

        let Builder { net, kinds, .. } = builder;
        let changes = changes(&net);
        let mut lowered = Groups::default();
        for (transition, changes) in changes.iter() {
            let is_lowered = |&place: &Place| sparse::entry(changes, place).is_some_and(|change| change < 0);
            lowered.push(net.consumes[transition].iter().copied().filter(is_lowered));
        }
        let by_place = changes.pairs().map(|(transition, &(place, change))| (place, (transition, change)));
        let changed_by = Groups::from_pairs(kinds.len(), by_place);
        Self {
            producers: net.producers(),
            net,
            kinds,
            changes,
            changed_by,
            lowered,
            agents: core.agents.len(),
            learned,
        }
    }

    /// The place of a secret that was given to [`Counters::with_knowledge`].
    pub(super) fn learned(&self, secret: VarId) -> Place {
        self.learned[&secret]
    }

    /// How many places and arcs there are.
    pub(super) fn size(&self) -> usize {
        self.kinds.len() + self.changes.values().len()
    }

    /// The transitions that leave more tokens in `place`.
    pub(super) fn raising(&self, place: Place) -> impl Iterator<Item = Transition> + Clone {
        self.changed_by[place].iter().filter(|(_, change)| *change > 0).map(|&(transition, _)| transition)
    }

    /// The transitions that leave fewer tokens in `place`.
    pub(super) fn lowering(&self, place: Place) -> impl Iterator<Item = Transition> + Clone {
        self.changed_by[place].iter().filter(|(_, change)| *change < 0).map(|&(transition, _)| transition)
    }

    /// The places in which `transition` leaves fewer tokens.
    pub(super) fn lowered_by(&self, transition: Transition) -> impl Iterator<Item = Place> + Clone {
        self.lowered[transition].iter().copied()
    }

    /// The places in which `transition` leaves more tokens, with how many more.
    pub(super) fn raised_by(&self, transition: Transition) -> impl Iterator<Item = (Place, u64)> + Clone {
        self.changes[transition].iter().filter(|(_, change)| *change > 0).map(|&(place, change)| (place, change as u64))
    }

    /// See [`Invariant::check`].
    pub(super) fn check(&self, weights: Vec<(Place, u64)>) -> Option<Invariant> {
        Invariant::check(&self.net, &self.producers, weights)
    }
}

/// The place of `agent`.
pub(super) fn place_of(agent: AgentId) -> Place {
    Place::at(agent.index())
}

struct Builder<'a> {
    core: &'a Core,
    net: Net,
    kinds: Table<Place, Kind>,
}

impl Builder<'_> {
    fn meeting(&mut self, meeting: &Meeting) {
        let (senders, receivers) = (meeting.senders.iter().flatten(), meeting.receivers.iter().flatten());
        match (senders.clone().count(), receivers.clone().count()) {
            (0, _) | (_, 0) => return,
            (1, 1) => return self.step(&senders.chain(receivers).copied().collect::<Vec<_>>(), None, []),
            _ => {}
        }
        // A resource is always ready, so then a sender's half need not wait for a receiver's.
        let may_wait = receivers.clone().all(|&receiver| self.core.agents[receiver].action == Action::Input);
        let offered = self.place(Kind::Half { twin: may_wait.then(|| Place::at(self.kinds.len() + 1)) });
        let taken = may_wait.then(|| self.place(Kind::Half { twin: Some(offered) }));
        senders.for_each(|&sender| self.step(&[sender], taken, [offered]));
        receivers.for_each(|&receiver| self.step(&[receiver], Some(offered), taken));
    }

    /// A transition in which `agents` go on to their continuations.
    fn step(&mut self, agents: &[AgentId], takes: Option<Place>, gives: impl IntoIterator<Item = Place>) {
        let core = self.core;
        let used_up = agents.iter().filter(|&&agent| core.agents[agent].action != Action::Resource);
        let started = agents.iter().flat_map(|&agent| contents(core, core.agents[agent].body));
        self.net.add_transition(used_up.map(|&agent| place_of(agent)).chain(takes), started.chain(gives));
    }

    fn place(&mut self, kind: Kind) -> Place {
        self.net.initial.push(0);
        self.kinds.push(kind)
    }
}

fn contents(core: &Core, block: Option<BlockId>) -> impl Iterator<Item = Place> {
    block.into_iter().flat_map(|block| {
        let forks = core.forks_in(block).iter().map(|fork| Place::at(core.agents.len() + fork.index()));
        core.agents_in(block).iter().map(|&agent| place_of(agent)).chain(forks)
    })
}

fn changes(net: &Net) -> Groups<Transition, (Place, i64)> {
    let (mut changes, mut arcs) = (Groups::default(), Vec::new());
    for transition in net.transitions() {
        arcs.clear();
        arcs.extend(net.consumes[transition].iter().map(|&place| (place, -1)));
        arcs.extend(net.produces[transition].iter().map(|&place| (place, 1)));
        arcs.sort_unstable();
        let sums =
            arcs.chunk_by(|left, right| left.0 == right.0).map(|run| (run[0].0, run.iter().map(|arc| arc.1).sum()));
        changes.push(sums.filter(|&(_, change)| change != 0));
    }
    changes
}
