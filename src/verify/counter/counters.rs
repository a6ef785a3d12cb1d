//! A counter system: places that say what they count, and rules that say which meetings they stand for.

use itertools::Itertools;
use smallvec::SmallVec;

use super::layout::{ChannelId, Layout};
use super::view::{Held, Scope, Site};
use crate::ids::{Groups, Id, Table};
use crate::net::{Budget, Net, Place, Spent, Transition};
use crate::system::{Action, AgentId};
use crate::verify::Meeting;

/// How many more rules than before fusing one input may leave.
const FUSION_SLACK: usize = 16;

pub(super) type Places = SmallVec<[Place; 4]>;
pub(super) type Values = SmallVec<[Held; 2]>;

/// A channel, and which of its names: one that is in focus, related to it, or neither.
pub(super) type Line = (ChannelId, Held);

/// What a place counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Counter {
    /// Threads.
    Thread(Site, Scope),
    /// How often the intruder has heard such a name.
    Knows(Held),
    /// A message on a crowded channel, between the two halves of its meeting.
    Offer(Line, Values),
    /// One token, while no message is on offer.
    Idle,
    /// One token, until an instance is picked as the focus.
    Unpicked,
    /// How often a name has gone where the goal forbids.
    Alarm,
}

/// A meeting, or half of one.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Meet { receiver: Option<AgentId>, sender: Option<AgentId> },
    Offer(AgentId),
    Take(AgentId),
}

/// A transition. It only reads places that no rule takes from.
#[derive(Clone, Debug, Default)]
pub(super) struct Rule {
    pub takes: Places,
    pub reads: Places,
    pub gives: Places,
    pub events: SmallVec<[Event; 2]>,
    /// Whether it is made of inputs alone, each from a sender with no continuation.
    pub is_link: bool,
}

pub(super) struct Counters {
    pub places: Table<Place, Counter>,
    /// A place for each token at the start.
    pub initial: Vec<Place>,
    pub rules: Vec<Rule>,
}

/// A counter system as a net, with further places that each hold the sum of some counters.
pub(super) struct Tallied {
    pub net: Net,
    /// For each sum that was asked for, the place that holds it, and its counters.
    pub sums: Vec<(Place, Vec<Place>)>,
}

impl Counters {
    /// Fuses chains of inputs into single rules.
    ///
    /// An input that starts nothing but the next input, and whose partner has no continuation, can be
    /// put off until that next one happens. No count falls by this, but that of the next input.
    pub fn fuse_chains(&mut self, layout: &Layout, budget: &mut Budget) -> Result<(), Spent> {
        let mut givers: Table<Place, Vec<usize>> = Table::filled(self.places.len(), Vec::new());
        let mut takers = givers.clone();
        let mut is_candidate: Table<Place, bool> = (self.places.values().iter())
            .map(|counter| {
                matches!(*counter, Counter::Thread(Site::Agent(agent), _)
                    if layout.core.agents[agent].action == Action::Input && !layout.has_role(agent))
            })
            .collect();
        self.initial.iter().for_each(|&place| is_candidate[place] = false);
        let mut rules: Vec<Option<Rule>> = std::mem::take(&mut self.rules).into_iter().map(Some).collect();
        let mut indexed = 0;
        for place in self.places.ids().filter(|&place| is_candidate[place]) {
            for (at, rule) in (indexed..).zip(&rules[indexed..]).filter_map(|(at, rule)| Some((at, rule.as_ref()?))) {
                rule.gives.iter().filter(|&&given| is_candidate[given]).for_each(|&given| givers[given].push(at));
                rule.takes.iter().filter(|&&taken| is_candidate[taken]).for_each(|&taken| takers[taken].push(at));
            }
            indexed = rules.len();
            let current = |list: &[usize]| list.iter().filter_map(|&at| rules[at].as_ref()).collect_vec();
            let (firsts, seconds) = (current(&givers[place]), current(&takers[place]));
            if firsts.len() * seconds.len() <= firsts.len() + seconds.len() + FUSION_SLACK
                && firsts.iter().all(|first| first.is_link && first.gives[..] == [place])
                && seconds.iter().all(|second| second.is_link)
            {
                let pairs = firsts.iter().cartesian_product(&seconds);
                let fused = pairs.map(|(first, second)| Some(first.then(second, place))).collect_vec();
                budget.spend(fused.iter().flatten().map(|rule| 200 + 4 * rule.takes.len()).sum())?;
                givers[place].iter().chain(&takers[place]).for_each(|&at| rules[at] = None);
                rules.extend(fused);
            }
        }
        self.rules = rules.into_iter().flatten().collect();
        Ok(())
    }

    /// The net, whose transitions are the rules in order, with a place for the sum of each list of counters.
    pub fn tally(&self, sums: Vec<Vec<Place>>) -> Tallied {
        let mut net = Net { initial: Table::filled(self.places.len(), 0), ..Net::default() };
        let sums = (sums.into_iter())
            .map(|parts| (if let [only] = parts[..] { only } else { net.initial.push(0) }, parts))
            .collect_vec();
        let shadows = sums.iter().flat_map(|(sum, parts)| parts.iter().map(|&part| (part, *sum)));
        let shadows = Groups::from_pairs(self.places.len(), shadows.filter(|(part, sum)| part != sum));
        let with_sums = |&place: &Place| std::iter::once(place).chain(shadows[place].iter().copied());
        self.initial.iter().flat_map(with_sums).for_each(|place| net.initial[place] += 1);
        for rule in &self.rules {
            let reads = rule.reads.iter().copied().sorted_unstable().dedup().collect::<Places>();
            let arcs =
                |places: &Places| places.iter().flat_map(with_sums).chain(reads.iter().copied()).collect::<Places>();
            net.add_transition(arcs(&rule.takes), arcs(&rule.gives));
        }
        Tallied { net, sums }
    }

    /// The places whose counters pass `test`.
    pub fn select(&self, test: impl Fn(&Counter) -> bool) -> Vec<Place> {
        self.places.iter().filter(|(_, counter)| test(counter)).map(|(place, _)| place).collect()
    }

    /// The meetings of a run of the net.
    pub fn meetings(&self, run: &[Transition]) -> Vec<Meeting> {
        let mut offering = None;
        let events = run.iter().flat_map(|step| &self.rules[step.index()].events);
        let meetings = events.filter_map(|&event| match event {
            Event::Meet { receiver, sender } => Some(Meeting { receiver, sender }),
            Event::Take(receiver) => Some(Meeting { receiver: Some(receiver), sender: offering }),
            Event::Offer(sender) => {
                offering = Some(sender);
                None
            }
        });
        meetings.collect()
    }
}

impl Rule {
    /// This rule, which gives only `between`, and at once `second`, which takes it.
    fn then(&self, second: &Rule, between: Place) -> Rule {
        Rule {
            takes: self.takes.iter().chain(second.takes.iter().filter(|&&place| place != between)).copied().collect(),
            reads: self.reads.iter().chain(&second.reads).copied().collect(),
            gives: second.gives.clone(),
            events: self.events.iter().chain(&second.events).copied().collect(),
            is_link: true,
        }
    }
}
