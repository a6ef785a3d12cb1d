//! Bounds and what backs them, in words.

use itertools::Itertools;

use crate::analysis::{Analysis, Interval, PerInstance, Reason, Sum};
use crate::system::{AgentId, System};

/// A longer sum is cut, and says how many terms are left out.
const MAX_TERMS: usize = 12;
const MAX_LABELS: usize = 6;

/// An interval as tables show it: `1`, `0..3` or `0..∞`.
pub fn interval(Interval { min, max }: Interval) -> String {
    match max {
        Some(max) if max == min => max.to_string(),
        Some(max) => format!("{min}..{max}"),
        None => format!("{min}..∞"),
    }
}

/// `at most 2 per buffer`
pub fn per_instance(system: &System, bound: &PerInstance) -> String {
    format!("at most {} per {}", bound.max, system.spelling(bound.variable))
}

/// Why `agent` has its upper bound, or that it has none.
pub fn bound(system: &System, analysis: &Analysis, agent: AgentId) -> String {
    match analysis.reason(agent) {
        _ if !analysis.is_reachable(agent) => "it never runs".to_owned(),
        None => "no bound was found".to_owned(),
        Some(Reason::Once) => "it is outside every resource".to_owned(),
        Some(Reason::Supply(total)) => format!("at most {total} can ever start"),
        Some(Reason::Invariant(found)) => sum(system, &found, agent),
    }
}

/// `crit![] + next![] + left0![] ≤ 1`, with `about` first. Agents that are written alike and have one weight are one term.
///
/// Hidden agents are left out, which keeps it true.
pub fn sum(system: &System, sum: &Sum, about: AgentId) -> String {
    let visible = &sum.terms[..sum.terms.partition_point(|term| (term.0.0 as usize) < system.agents().len())];
    let own = visible.binary_search_by_key(&about, |term| term.0).ok().map(|at| &visible[at]);
    let ordered = own.into_iter().chain(visible.iter().filter(|term| term.0 != about));
    let (mut shown, mut taken) = (Vec::<(String, u64, Vec<AgentId>)>::new(), 0);
    for &(agent, weight) in ordered.take(8 * MAX_TERMS) {
        let text = system.agent_text(agent);
        match shown.iter().position(|term| (&term.0, term.1) == (&text, weight)) {
            Some(at) => shown[at].2.push(agent),
            None if shown.len() == MAX_TERMS => break,
            None => shown.push((text, weight, vec![agent])),
        }
        taken += 1;
    }
    let terms = shown.into_iter().map(|(text, weight, agents)| {
        let factor = if weight == 1 { String::new() } else { format!("{weight}·") };
        // A text alone means every agent written so, as it does in a property.
        let is_whole = system.count_written_alike(agents[0]) == agents.len();
        let mut labels = agents.iter().take(MAX_LABELS).map(|agent| agent.label()).join(",");
        labels.extend((agents.len() > MAX_LABELS).then_some(",…"));
        let labels = if is_whole { String::new() } else { format!("@{labels}") };
        format!("{factor}{text}{labels}")
    });
    let rest = (taken < visible.len()).then(|| format!("{} more", visible.len() - taken));
    format!("{} ≤ {}", terms.chain(rest).join(" + "), sum.limit)
}
