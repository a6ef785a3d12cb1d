//! What all counter nets of one system and one goal share.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::view::Site;
use crate::analysis::{Analysis, Meeting};
use crate::ids::{Groups, Table, id_type};
use crate::system::{Action, AgentId, Binder, BlockId, Core, Entry, VarId};

id_type! {
    /// A position in [`Analysis::meetings`].
    pub ChannelId
}

/// A name at one arity, with all that may meet on it.
pub(super) struct Channel {
    pub name: VarId,
    /// The agents that stand for its senders, and its receivers.
    pub agents: Vec<AgentId>,
    pub intruder_sends: bool,
    pub intruder_receives: bool,
    /// Whether it has too many pairs of a sender and a receiver to give each a transition.
    pub is_crowded: bool,
}

impl Channel {
    fn new(meeting: &Meeting, delegate: &Table<AgentId, AgentId>) -> Self {
        let senders = meeting.senders.iter().flatten().map(|&agent| delegate[agent]);
        let mut agents = senders.sorted_unstable().dedup().collect_vec();
        let (senders, receivers) = (agents.len(), meeting.receivers.len());
        agents.extend(meeting.receivers.iter().flatten());
        Self {
            name: meeting.name,
            agents,
            intruder_sends: meeting.senders.contains(&None),
            intruder_receives: meeting.receivers.contains(&None),
            is_crowded: senders * receivers > 8 * (senders + receivers),
        }
    }
}

/// A part that an agent plays in a goal: which of its groups it is in, and a variable that the goal reads there.
pub(super) type Role = (usize, Option<VarId>);

pub(super) struct Layout<'a> {
    pub core: &'a Core,
    pub analysis: &'a Analysis,
    pub channels: Table<ChannelId, Channel>,
    pub channels_of: Groups<AgentId, ChannelId>,
    /// The agent whose places count each agent's threads. Outputs that nothing tells apart share them.
    pub delegate: Table<AgentId, AgentId>,
    /// The agents of which each is the delegate.
    pub delegated: Groups<AgentId, AgentId>,
    roles: Groups<AgentId, Role>,
    /// The restrictions of each resource whose names never reach the intruder.
    pub private_names: Groups<AgentId, VarId>,
    /// The variables that each site, or what follows it, reads, without those that hold one fixed name.
    live: FxHashSet<(Site, VarId)>,
}

impl<'a> Layout<'a> {
    pub fn new(core: &'a Core, analysis: &'a Analysis, roles: &[(AgentId, Role)]) -> Self {
        let (meetings, agents) = (analysis.meetings(core), core.agents.len());
        let roles = Groups::from_pairs(agents, roles.iter().copied());
        let members =
            (0..).zip(meetings).flat_map(|(at, meeting)| meeting.agents().map(move |agent| (agent, ChannelId(at))));
        let meetings_of = Groups::from_pairs(agents, members);
        let mut alike = FxHashMap::default();
        let delegate: Table<AgentId, AgentId> = (core.agents.iter())
            .map(|(id, agent)| match agent.action {
                Action::Output if agent.body.is_none() && analysis.is_reachable(id) => {
                    // Only counting can keep two agents on one fixed name from meeting, and the net finds that itself.
                    let partners = bound_at(core, agent.channel).map(|_| &meetings_of[id]);
                    *alike.entry((agent.channel, &core.names[id], partners, &roles[id])).or_insert(id)
                }
                _ => id,
            })
            .collect();
        let channels: Table<ChannelId, Channel> =
            meetings.iter().map(|meeting| Channel::new(meeting, &delegate)).collect();
        let members = channels.iter().flat_map(|(id, channel)| channel.agents.iter().map(move |&agent| (agent, id)));
        let channels_of = Groups::from_pairs(agents, members);
        let live = live_variables(core, &roles);
        let delegated = Groups::from_pairs(agents, delegate.iter().map(|(agent, &delegate)| (delegate, agent)));
        let private = core.binders.ids().filter(|name| analysis.escaped().binary_search(name).is_err());
        let private_names =
            Groups::from_pairs(agents, private.filter_map(|name| Some((core.resource_making(name)?, name))));
        Self { core, analysis, channels, channels_of, delegate, delegated, roles, private_names, live }
    }

    /// About the work of building one net that forgets all names.
    pub fn size(&self) -> usize {
        self.core.agents.len() + self.channels_of.values().len() + self.live.len()
    }

    pub fn has_role(&self, agent: AgentId) -> bool {
        !self.roles[agent].is_empty()
    }

    pub fn is_live(&self, site: Site, var: VarId) -> bool {
        self.live.contains(&(site, var))
    }

    /// What `block` starts.
    pub fn sites_in(&self, block: BlockId) -> impl Iterator<Item = Site> + use<'a> {
        let agents = self.core.agents_in(block).iter().map(|&agent| Site::Agent(agent));
        agents.chain(self.core.forks_in(block).iter().map(|&fork| Site::Fork(fork)))
    }
}

/// Whether the intruder knows the names of `name` without being sent them.
pub(super) fn is_public(core: &Core, analysis: &Analysis, name: VarId) -> bool {
    let options = analysis.options();
    options.free.has_intruder()
        && (matches!(core.binders[name], Binder::Free | Binder::Intruder) || options.known.contains(&name))
}

fn live_variables(core: &Core, roles: &Groups<AgentId, Role>) -> FxHashSet<(Site, VarId)> {
    let used = core.agents.ids().flat_map(|agent| core.uses(agent).map(move |var| (Site::Agent(agent), var)));
    let keys = roles.pairs().filter_map(|(agent, role)| Some((Site::Agent(agent), role.1?)));
    let compared = core.blocks.values().iter().filter_map(|entry| match *entry {
        Entry::Arm(fork, Some(guard)) => Some([guard.left, guard.right].map(|var| (Site::Fork(fork), var))),
        _ => None,
    });
    let mut live = FxHashSet::default();
    for (site, var) in used.chain(keys).chain(compared.flatten()) {
        if let Some(binder) = bound_at(core, var) {
            let around = std::iter::successors(Some(site), |&site| enclosing(core, site));
            around.take_while(|&site| site != Site::Agent(binder)).all(|site| live.insert((site, var)));
        }
    }
    live
}

/// The agent whose meetings give `var` its name, unless it holds one fixed name.
fn bound_at(core: &Core, var: VarId) -> Option<AgentId> {
    if let Binder::Parameter(agent) = core.binders[var] { Some(agent) } else { core.resource_making(var) }
}

/// The agent or fork that starts `site`.
pub(super) fn enclosing(core: &Core, site: Site) -> Option<Site> {
    let block = match site {
        Site::Agent(agent) => core.agents[agent].block,
        Site::Fork(fork) => core.forks[fork],
    };
    match core.blocks[block] {
        Entry::Start => None,
        Entry::After(agent) => Some(Site::Agent(agent)),
        Entry::Arm(fork, _) => Some(Site::Fork(fork)),
    }
}
