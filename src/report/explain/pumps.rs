//! What may start an agent again and again: the intruder, a replication, or a cycle of meetings.
//!
//! An agent *repeats* if it may meet others infinitely often. That is a greatest fixpoint: it must be
//! a resource or be started by an agent that repeats, and so must one of its partners.

use std::collections::VecDeque;

use super::Explainer;
use super::sentence::{Link, say};
use crate::ids::Table;
use crate::report::graph::Graph;
use crate::system::{Action, AgentId, Form, System, VarId};

/// What keeps each agent that repeats going.
pub struct Pumps(Table<AgentId, Option<Feed>>);

#[derive(Clone, Copy)]
enum Feed {
    Intruder,
    /// It is the hidden resource of a `*P`.
    Replication,
    /// It is a resource, and this output is started again and again.
    Sender(AgentId),
    /// It is started again and again itself.
    Restarted,
}

impl Explainer<'_> {
    /// The last step of what may start `agent` without end. Following the links ends at a source or in a cycle.
    pub fn pump_link(&self, agent: AgentId) -> Option<Link<AgentId>> {
        let system = self.report.system;
        let starter = self.graph().starter(agent)?;
        let (sentence, before) = match self.pumps.get_or_init(|| Pumps::new(system, self.graph())).0[starter]? {
            Feed::Intruder => (
                say!("The {} sends to {} as often as it likes, which starts {}.", VarId::INTRUDER, starter, agent),
                None,
            ),
            Feed::Replication => {
                let place = system.agent_position(starter).to_string();
                (say!("The replication at {} starts any number of copies of {}.", place, agent), None)
            }
            Feed::Sender(call) if system.written.agents[call].form == Form::Call => {
                (say!("{} calls {}, which starts {}.", call, starter, agent), Some(call))
            }
            Feed::Sender(sender) => (say!("{} meets {}, which starts {}.", sender, starter, agent), Some(sender)),
            Feed::Restarted => (say!("{} takes its step, which starts {}.", starter, agent), Some(starter)),
        };
        Some(Link { sentence, before })
    }
}

impl Pumps {
    fn new(system: &System, graph: &Graph<'_>) -> Self {
        let repeats = repeating(system, graph);
        let repeating = || system.core.agents.ids().filter(|&agent| repeats[agent]);
        let fresh = || Spread {
            system,
            graph,
            repeats: &repeats,
            feeds: Table::filled(repeats.len(), None),
            used: vec![false; graph.groups().len()],
        };

        // Nothing leads from one root to a later one, so the cycles that feed the others are among the last.
        let mut trial = fresh();
        let roots = Vec::from_iter(repeating().filter(|&agent| trial.start_unless_fed(agent)));

        let mut spread = fresh();
        let resources = repeating().filter(|&agent| system.core.agents[agent].action == Action::Resource);
        let sources = resources.filter_map(|resource| match system.written.agents[resource].form {
            Form::Hidden => Some((resource, Feed::Replication)),
            _ => {
                graph.groups_of(resource).any(|group| group.senders[0].is_none()).then_some((resource, Feed::Intruder))
            }
        });
        let sources = sources.map(|(resource, feed)| {
            spread.feeds[resource] = Some(feed);
            resource
        });
        let sources = sources.collect();
        spread.run(sources);
        roots.into_iter().rev().for_each(|root| _ = spread.start_unless_fed(root));
        Self(spread.feeds)
    }
}

/// A breadth-first search from agents to those that they keep going.
struct Spread<'a> {
    system: &'a System,
    graph: &'a Graph<'a>,
    repeats: &'a Table<AgentId, bool>,
    feeds: Table<AgentId, Option<Feed>>,
    /// The groups whose receivers have been fed.
    used: Vec<bool>,
}

impl Spread<'_> {
    /// The root itself gets a feed when the search comes back to it, which closes a shortest cycle.
    fn start_unless_fed(&mut self, root: AgentId) -> bool {
        let is_new = self.feeds[root].is_none();
        self.run(is_new.then_some(root).into_iter().collect());
        is_new
    }

    fn run(&mut self, mut queue: VecDeque<AgentId>) {
        let (graph, agents) = (self.graph, &self.system.core.agents);
        while let Some(starter) = queue.pop_front() {
            for &agent in graph.started_by(starter).iter().filter(|&&agent| agents[agent].action != Action::Resource) {
                let mut fed = vec![(agent, Feed::Restarted)];
                for &group in graph.group_ids_of(agent).iter().filter(|_| agents[agent].action == Action::Output) {
                    if !std::mem::replace(&mut self.used[group], true) {
                        let receivers = graph.groups()[group].receivers.iter().flatten();
                        let resources = receivers.filter(|&&receiver| agents[receiver].action == Action::Resource);
                        fed.extend(resources.map(|&resource| (resource, Feed::Sender(agent))));
                    }
                }
                for (next, feed) in fed {
                    if self.repeats[next] && self.feeds[next].is_none() {
                        self.feeds[next] = Some(feed);
                        queue.push_back(next);
                    }
                }
            }
        }
    }
}

/// Whether each agent repeats.
fn repeating(system: &System, graph: &Graph<'_>) -> Table<AgentId, bool> {
    let agents = &system.core.agents;
    // How many senders and receivers of each group never run out, and how many groups give each agent such a partner.
    let mut lasting = Vec::from_iter(graph.groups().iter().map(|group| [group.senders.len(), group.receivers.len()]));
    let mut partners: Table<AgentId, usize> = agents.ids().map(|agent| graph.group_ids_of(agent).len()).collect();
    let mut repeats = Table::filled(agents.len(), true);
    let mut stopped = Vec::from_iter(agents.ids().filter(|&agent| partners[agent] == 0));
    let mut finite = Vec::from_iter(agents.ids().filter(|&agent| graph.starter(agent).is_none()));
    loop {
        while let Some(agent) = stopped.pop() {
            if std::mem::replace(&mut repeats[agent], false) {
                finite.extend(graph.started_by(agent));
            }
        }
        let Some(agent) = finite.pop() else { return repeats };
        if agents[agent].action == Action::Resource {
            continue;
        }
        stopped.push(agent);
        let sends = agents[agent].action == Action::Output;
        for &group in graph.group_ids_of(agent) {
            let left = &mut lasting[group][usize::from(!sends)];
            *left -= 1;
            let others = if sends { graph.groups()[group].receivers } else { graph.groups()[group].senders };
            for &other in others.iter().take_while(|_| *left == 0).flatten() {
                partners[other] -= 1;
                stopped.extend((partners[other] == 0).then_some(other));
            }
        }
    }
}
