//! The rows of the relations that `rules/facts.dl` and `rules/extension` declare.

use itertools::{Itertools, iproduct};
use smallvec::SmallVec;

use super::feed::{Feed, number};
use super::rule_set::RuleError;
use crate::analysis::{Analysis, Meeting};
use crate::datalog::Value;
use crate::facts::{self, Numbering};
use crate::system::{AgentId, Binder, Core, Form, FreeNames, System, VarId};

/// The most rows that `meets` may have.
const MAX_MEETINGS: usize = 10_000_000;

/// Feeds every relation that is wanted.
pub fn all(feed: &mut Feed, system: &System, analysis: &Analysis, numbers: &impl Numbering) -> Result<(), RuleError> {
    of_system(feed, system, analysis.options().free, numbers, |_| true);
    of_analysis(feed, &system.core, analysis, numbers);
    of_meetings(feed, system, analysis, numbers)
}

/// Feeds the base relations.
pub fn of_core(feed: &mut Feed, core: &Core, free: FreeNames, numbers: &impl Numbering) {
    let base = facts::RELATIONS.map(|name| feed.wanted(name));
    facts::each_row(core, free, &[], numbers, |relation, row| {
        if let Some(relation) = base[relation as usize] {
            feed.add(relation, &row.iter().map(|&value| number(value)).collect::<SmallVec<[Value; 4]>>());
        }
    });
}

/// Feeds the base relations, and how the system is written.
pub fn of_system(
    feed: &mut Feed,
    system: &System,
    free: FreeNames,
    numbers: &impl Numbering,
    is_spelled: impl Fn(VarId) -> bool,
) {
    of_core(feed, &system.core, free, numbers);
    let (core, written) = (&system.core, &system.written);
    let in_form = |form| written.agents.iter().filter(move |(_, agent)| agent.form == form).map(|(id, _)| id);
    let defined = in_form(Form::Definition).map(|agent| core.agents[agent].channel);
    let spelled = [VarId::INTRUDER].into_iter().chain(system.variables()).chain(defined).filter(|&id| is_spelled(id));
    feed.texts("spelling", spelled.map(|id| (numbers.variable(id), system.spelling(id))));
    feed.texts("written", system.agents().map(|id| (numbers.agent(id), system.agent_text(id))));
    feed.numbers("label", system.agents().map(|id| [numbers.agent(id), id.label()]));
    let agents = system.agents().map(|id| (numbers.agent(id), system.agent_position(id)));
    let variables = system.variables().map(|id| (numbers.variable(id), system.binder_position(id)));
    feed.numbers("position", agents.chain(variables).map(|(place, at)| [place, at.line, at.column]));
    feed.numbers("call", in_form(Form::Call).map(|id| [numbers.agent(id)]));
    feed.numbers("definition", in_form(Form::Definition).map(|id| [numbers.agent(id)]));
    let variables = written.binders.iter().skip(1).filter(|(_, binder)| binder.hidden);
    let hidden = variables.map(|(id, _)| numbers.variable(id)).chain(in_form(Form::Hidden).map(|id| numbers.agent(id)));
    feed.numbers("hidden", hidden.map(|place| [place]));
}

/// Feeds the results that are about one agent, block or variable.
pub fn of_analysis(feed: &mut Feed, core: &Core, analysis: &Analysis, numbers: &impl Numbering) {
    feed.numbers("reachable", core.agents.ids().filter(|&id| analysis.is_reachable(id)).map(|id| [numbers.agent(id)]));
    feed.numbers("starts", core.blocks.ids().filter(|&id| analysis.starts(id)).map(|id| [numbers.block(id)]));
    let held = |id: VarId| analysis.holds(id).iter().map(move |&name| [id, name].map(|id| numbers.variable(id)));
    feed.numbers("holds", core.binders.ids().flat_map(held));
    let parameters = core.binders.iter().filter(|(_, binder)| matches!(binder, Binder::Parameter(_)));
    feed.numbers("holds_only", parameters.filter_map(|(id, _)| held(id).exactly_one().ok()));
    feed.numbers("escaped", analysis.escaped().iter().map(|&name| [numbers.variable(name)]));
    // A bound that a rule's numbers cannot hold is weakened, and so stays true.
    let bounds = || core.agents.ids().map(|id| (numbers.agent(id), analysis.bounds(id)));
    feed.numbers("at_least", bounds().map(|(agent, copies)| [agent, copies.min.min(i32::MAX as u64) as u32]));
    feed.numbers(
        "at_most",
        bounds().filter_map(|(agent, copies)| Some([agent, i32::try_from(copies.max?).ok()? as u32])),
    );
}

fn of_meetings(
    feed: &mut Feed,
    system: &System,
    analysis: &Analysis,
    numbers: &impl Numbering,
) -> Result<(), RuleError> {
    if ["sends_on", "receives_on", "meets"].iter().all(|name| feed.wanted(name).is_none()) {
        return Ok(());
    }
    let meetings = analysis.meetings(&system.core);
    let side = |part: fn(&Meeting) -> &[Option<AgentId>]| {
        let rows = meetings.iter().flat_map(move |meeting| {
            part(meeting).iter().flatten().map(|&agent| [numbers.agent(agent), numbers.variable(meeting.name)])
        });
        rows.unique()
    };
    feed.numbers("sends_on", side(|meeting| &meeting.senders));
    feed.numbers("receives_on", side(|meeting| &meeting.receivers));

    let pairs: usize = meetings.iter().map(|meeting| meeting.senders.len() * meeting.receivers.len()).sum();
    if feed.wanted("meets").is_some() && pairs > MAX_MEETINGS {
        return Err(RuleError::Other(format!(
            "`meets` would have {pairs} rows, and the limit is {MAX_MEETINGS}: read `sends_on` and `receives_on` instead"
        )));
    }
    let agent = |agent: &Option<AgentId>| agent.map_or(0, |agent| numbers.agent(agent));
    let rows = meetings.iter().flat_map(|meeting| {
        let pairs = iproduct!(meeting.senders.iter().map(agent), meeting.receivers.iter().map(agent));
        pairs
            .filter(|&pair| pair != (0, 0))
            .map(|(sender, receiver)| [sender, receiver, numbers.variable(meeting.name)])
    });
    feed.numbers("meets", rows.unique());
    Ok(())
}
