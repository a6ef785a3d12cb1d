//! Builds the counter system of a view, from the start outwards, so that only places that may fill exist.

use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::counters::{Counter, Counters, Event, Line, Places, Rule, Values};
use super::layout::{ChannelId, Layout, is_public};
use super::view::{Focus, Held, Scope, Site, View};
use crate::ids::Id;
use crate::net::{Budget, Place, Spent};
use crate::system::{Action, AgentId, BlockId, Entry, ForkId, VarId};

/// The most work that one net may take, which also caps its memory.
pub(super) const MAX_WORK: u64 = 300_000_000;

/// What raises [`Counter::Alarm`].
pub(super) enum Alarm<'a> {
    Never,
    /// The intruder hears one of these names.
    Heard(&'a dyn Fn(Held) -> bool),
    /// One of these parameters receives one of these names.
    Received(&'a [VarId], &'a dyn Fn(Held) -> bool),
}

/// One side of a meeting.
#[derive(Clone, Default)]
struct Party {
    /// `None` is the intruder, or a message on offer.
    agent: Option<AgentId>,
    scope: Scope,
    takes: Places,
    reads: Places,
    /// What it sends, unless it is the intruder.
    values: Values,
    is_offer: bool,
}

#[derive(Default)]
struct Parties {
    senders: Vec<Rc<Party>>,
    receivers: Vec<Rc<Party>>,
}

struct Explorer<'a, 'm> {
    layout: &'a Layout<'a>,
    view: &'a View,
    alarm: Alarm<'a>,
    budget: &'a mut Budget<'m>,
    places: IndexSet<Counter, FxBuildHasher>,
    rules: Vec<Rule>,
    lines: FxHashMap<Line, Parties>,
}

/// The counter system of `view`. Every run of the system is a run of it.
pub(super) fn explore(layout: &Layout, view: &View, alarm: Alarm, budget: &mut Budget) -> Result<Counters, Spent> {
    let (places, rules, lines) = Default::default();
    let mut explorer = Explorer { layout, view, alarm, budget, places, rules, lines };
    let mut initial = explorer.begin()?;
    let mut next = 0;
    while let Some(counter) = explorer.places.get_index(next).cloned() {
        let place = Place::at(next);
        match counter {
            Counter::Thread(Site::Agent(agent), scope) => explorer.enlist(agent, scope, Some(place))?,
            Counter::Thread(Site::Fork(fork), scope) => explorer.pick_arms(fork, &scope, place)?,
            Counter::Offer(line, values) => {
                let offer = Party { takes: smallvec![place], values, is_offer: true, ..Party::default() };
                explorer.add_sender(line, Rc::new(offer))?;
            }
            Counter::Unpicked | Counter::Idle => initial.push(place),
            Counter::Knows(_) | Counter::Alarm => {}
        }
        next += 1;
    }
    Ok(Counters { places: explorer.places.into_iter().collect(), initial, rules: explorer.rules })
}

impl Explorer<'_, '_> {
    /// Starts the root block, and returns its tokens.
    fn begin(&mut self) -> Result<Vec<Place>, Spent> {
        let (layout, core) = (self.layout, self.layout.core);
        if self.view.local {
            let focus_escapes = match self.view.focus {
                Some(Focus::Instance(resource)) => {
                    layout.channels_of[resource]
                        .iter()
                        .try_for_each(|&channel| self.open(self.line(channel, Held::Other)))?;
                    self.budget.spend(4 * layout.analysis.escaped().len())?;
                    layout.analysis.escaped().iter().any(|&name| self.view.focuses(core, name))
                }
                _ => true,
            };
            if focus_escapes {
                self.budget.spend(layout.channels.len())?;
                let mut public = layout.channels.iter().filter(|(_, channel)| channel.intruder_sends);
                public.try_for_each(|(channel, _)| self.open(self.line(channel, Held::Other)))?;
            }
            return Ok(Vec::new());
        }
        let mut initial = Vec::new();
        for site in layout.sites_in(BlockId::ROOT) {
            match site {
                // A resource that is there from the start needs no place.
                Site::Agent(agent) if core.agents[agent].action == Action::Resource && !layout.has_role(agent) => {
                    self.enlist(agent, Scope::default(), None)?;
                }
                _ => initial.extend(self.thread(site, &Scope::default())),
            }
        }
        Ok(initial)
    }

    fn place(&mut self, counter: Counter) -> Place {
        Place::at(self.places.insert_full(counter).0)
    }

    /// The place of a thread that starts at `site` under `scope`, if it is counted.
    fn thread(&mut self, site: Site, scope: &Scope) -> Option<Place> {
        let variables = scope.variables.iter().copied().filter(|&(var, _)| self.layout.is_live(site, var)).collect();
        let scope = Scope { inside: scope.inside, variables };
        let site = if let Site::Agent(agent) = site { Site::Agent(self.layout.delegate[agent]) } else { site };
        (!self.view.local || scope != Scope::default()).then(|| self.place(Counter::Thread(site, scope)))
    }

    /// Adds the threads of `block` to `gives`. Returns false if the block never starts.
    fn start(&mut self, block: Option<BlockId>, scope: &Scope, gives: &mut Places) -> bool {
        let Some(block) = block else { return true };
        let starts = self.layout.analysis.starts(block);
        if starts {
            gives.extend(self.layout.sites_in(block).filter_map(|site| self.thread(site, scope)));
        }
        starts
    }

    fn add_rule(&mut self, rule: Rule) -> Result<(), Spent> {
        self.budget.spend(300 + 60 * rule.gives.len())?;
        // A rule that gives nothing helps to cover nothing.
        if !rule.gives.is_empty() {
            self.rules.push(rule);
        }
        Ok(())
    }

    fn pick_arms(&mut self, fork: ForkId, scope: &Scope, place: Place) -> Result<(), Spent> {
        let (core, free) = (self.layout.core, self.layout.analysis.options().free);
        for &arm in core.arms(fork) {
            let is_barred =
                matches!(core.blocks[arm], Entry::Arm(_, Some(guard)) if !self.view.may_pass(core, free, scope, guard));
            let mut rule = Rule { takes: smallvec![place], ..Rule::default() };
            if !is_barred && self.start(Some(arm), scope, &mut rule.gives) {
                self.add_rule(rule)?;
            }
        }
        Ok(())
    }

    fn party(&self, agent: AgentId, scope: Scope, place: Option<Place>) -> Rc<Party> {
        let core = self.layout.core;
        let sent = core.uses(agent).skip(1).map(|var| self.view.received(self.view.value(core, &scope, var)));
        let mut party = Party { agent: Some(agent), values: sent.collect(), scope, ..Party::default() };
        let stays = core.agents[agent].action == Action::Resource;
        if stays { &mut party.reads } else { &mut party.takes }.extend(place);
        Rc::new(party)
    }

    /// Lets the threads of a place meet on each line that their channel may be.
    fn enlist(&mut self, agent: AgentId, scope: Scope, place: Option<Place>) -> Result<(), Spent> {
        let (layout, core) = (self.layout, self.layout.core);
        let held = self.view.value(core, &scope, core.agents[agent].channel);
        let party = self.party(agent, scope, place);
        self.budget.spend(200 + 10 * layout.channels_of[agent].len())?;
        for &channel in &layout.channels_of[agent] {
            if self.view.may_be(held, layout.channels[channel].name) {
                let line = self.line(channel, held);
                self.open(line)?;
                self.join(line, agent, party.clone())?;
            }
        }
        Ok(())
    }

    fn line(&self, channel: ChannelId, held: Held) -> Line {
        (channel, if held == Held::Other { Held::Made(self.layout.channels[channel].name) } else { held })
    }

    /// Puts on a new line those that are always on it: the intruder, and all that a local view does not count.
    fn open(&mut self, line: Line) -> Result<(), Spent> {
        if self.lines.contains_key(&line) {
            return Ok(());
        }
        self.lines.insert(line, Parties::default());
        let channel = &self.layout.channels[line.0];
        if channel.intruder_sends {
            let intruder = Party { reads: self.knowledge(line.1).into_iter().collect(), ..Party::default() };
            self.add_sender(line, Rc::new(intruder))?;
        }
        if self.view.local && matches!(line.1, Held::Made(_)) {
            for &agent in &channel.agents {
                self.join(line, agent, self.party(agent, Scope::default(), None))?;
            }
        }
        Ok(())
    }

    fn join(&mut self, line: Line, agent: AgentId, party: Rc<Party>) -> Result<(), Spent> {
        self.budget.spend(100)?;
        if self.layout.core.agents[agent].action != Action::Output {
            let parties = self.lines.entry(line).or_default();
            parties.receivers.push(party.clone());
            return parties.senders.clone().iter().try_for_each(|sender| self.meet(sender, &party));
        }
        let channel = &self.layout.channels[line.0];
        if channel.intruder_receives {
            self.overhear(line, agent, &party)?;
        }
        if !channel.is_crowded {
            return self.add_sender(line, party);
        }
        // A meeting in two halves. Nothing else can be offered in between, so the state equation loses nothing.
        let offer = self.place(Counter::Offer(line, party.values.clone()));
        let mut rule = Rule { takes: party.takes.clone(), gives: smallvec![offer], ..Rule::default() };
        rule.takes.push(self.place(Counter::Idle));
        rule.events.push(Event::Offer(agent));
        if self.start(self.layout.core.agents[agent].body, &party.scope, &mut rule.gives) {
            self.add_rule(rule)
        } else {
            Ok(())
        }
    }

    fn add_sender(&mut self, line: Line, party: Rc<Party>) -> Result<(), Spent> {
        let parties = self.lines.entry(line).or_default();
        parties.senders.push(party.clone());
        parties.receivers.clone().iter().try_for_each(|receiver| self.meet(&party, receiver))
    }

    /// The place that says that the intruder knows `held`, unless it may always be taken to.
    fn knowledge(&mut self, held: Held) -> Option<Place> {
        let is_counted = match held {
            Held::Other => false,
            Held::Made(name) => !self.view.local && !is_public(self.layout.core, self.layout.analysis, name),
            Held::Focused(name) | Held::Related(name) => !is_public(self.layout.core, self.layout.analysis, name),
        };
        is_counted.then(|| self.place(Counter::Knows(held)))
    }

    fn overhear(&mut self, line: Line, agent: AgentId, sender: &Party) -> Result<(), Spent> {
        let (core, analysis, view) = (self.layout.core, self.layout.analysis, self.view);
        let mut rule = Rule { takes: sender.takes.clone(), ..Rule::default() };
        rule.reads.extend(self.knowledge(line.1));
        rule.events.push(Event::Meet { receiver: None, sender: Some(agent) });
        for (&var, &held) in core.names[agent].iter().zip(&sender.values) {
            if held != Held::Other {
                rule.gives.extend(self.knowledge(held));
                if matches!(self.alarm, Alarm::Heard(is_watched) if is_watched(held)) {
                    rule.gives.push(self.place(Counter::Alarm));
                }
            } else if !view.local {
                // Learning every name that it may be covers learning the one that it is.
                let names = analysis.holds(var).iter().filter(|&&name| !view.tells_apart(name));
                rule.gives.extend(names.filter_map(|&name| self.knowledge(Held::Made(name))));
            }
        }
        if self.start(core.agents[agent].body, &sender.scope, &mut rule.gives) { self.add_rule(rule) } else { Ok(()) }
    }

    fn meet(&mut self, sender: &Party, receiver: &Party) -> Result<(), Spent> {
        let input = receiver.agent.expect("the intruder is never listed as a receiver");
        if sender.agent.is_some() || sender.is_offer {
            return self.deliver(sender, input, receiver);
        }
        let parameters = &self.layout.core.names[input];
        let choices: Vec<Vec<Held>> = parameters.iter().map(|&var| self.forgeries(input, var)).try_collect()?;
        for values in choices.into_iter().multi_cartesian_product() {
            let mut forger = Party { values: values.iter().copied().collect(), ..sender.clone() };
            forger.reads.extend(values.into_iter().filter_map(|held| self.knowledge(held)));
            self.deliver(&forger, input, receiver)?;
        }
        Ok(())
    }

    /// What the intruder may send into the parameter `var` of `input`.
    fn forgeries(&mut self, input: AgentId, var: VarId) -> Result<Vec<Held>, Spent> {
        let (layout, core, view) = (self.layout, self.layout.core, self.view);
        let names = layout.analysis.holds(var);
        self.budget.spend(20 * names.len())?;
        let known = names.iter().filter(|name| layout.analysis.escaped().binary_search(name).is_ok());
        let values = known.flat_map(|&name| {
            let focused = view.focuses(core, name).then_some(Held::Focused(name));
            std::iter::once(view.received(Held::Made(name))).chain(focused)
        });
        let is_watched = matches!(self.alarm, Alarm::Received(watched, _) if watched.contains(&var));
        let mut after = core.agents[input].body.into_iter().flat_map(|body| layout.sites_in(body));
        let matters = is_watched || after.any(|site| layout.is_live(site, var));
        if !matters && names.contains(&VarId::INTRUDER) {
            return Ok(vec![view.received(Held::Made(VarId::INTRUDER))]);
        }
        Ok(values.sorted_unstable().dedup().collect())
    }

    fn deliver(&mut self, sender: &Party, input: AgentId, receiver: &Party) -> Result<(), Spent> {
        let (core, analysis, view) = (self.layout.core, self.layout.analysis, self.view);
        self.budget.spend(60)?;
        let after_sender = sender.agent.and_then(|agent| core.agents[agent].body);
        let mut rule = Rule {
            takes: sender.takes.iter().chain(&receiver.takes).copied().collect(),
            reads: sender.reads.iter().chain(&receiver.reads).copied().collect(),
            gives: SmallVec::new(),
            events: smallvec![if sender.is_offer {
                Event::Take(input)
            } else {
                Event::Meet { receiver: Some(input), sender: sender.agent }
            }],
            is_link: after_sender.is_none() && !sender.is_offer,
        };
        let mut scope = receiver.scope.clone();
        for (&var, &held) in core.names[input].iter().zip(&sender.values) {
            let may_arrive = match held {
                Held::Other => analysis.holds(var).iter().any(|&name| !view.tells_apart(name)),
                Held::Made(name) | Held::Focused(name) | Held::Related(name) => {
                    analysis.holds(var).binary_search(&name).is_ok()
                }
            };
            if !may_arrive {
                return Ok(());
            }
            scope.variables.extend((held != Held::Other).then_some((var, held)));
            if matches!(self.alarm, Alarm::Received(watched, is_watched) if is_watched(held) && watched.contains(&var))
            {
                rule.gives.push(self.place(Counter::Alarm));
            }
        }
        rule.gives.extend(sender.is_offer.then(|| self.place(Counter::Idle)));
        if !self.start(after_sender, &sender.scope, &mut rule.gives) {
            return Ok(());
        }
        let body = core.agents[input].body;
        if view.focus == Some(Focus::Instance(input)) {
            let mut picking = rule.clone();
            picking.takes.push(self.place(Counter::Unpicked));
            if self.start(body, &Scope { inside: true, ..scope.clone() }, &mut picking.gives) {
                self.add_rule(picking)?;
            }
        }
        if scope.touches_focus() {
            scope.variables.extend(self.layout.private_names[input].iter().map(|&name| (name, Held::Related(name))));
        }
        if self.start(body, &scope, &mut rule.gives) { self.add_rule(rule) } else { Ok(()) }
    }
}
