//! What must hold of the answers on any system.

use pidl::analysis::{Analysis, Options, Passes};
use pidl::extension::Extension;
use pidl::report::analysis::{Interaction, Report};
use pidl::report::explain::{Answer, Explainer, Mention, Part, Subject};
use pidl::report::html::write_html;
use pidl::system::{Form, VarId};
use pidl::{FreeNames, System};

use crate::support::{random_system, system};

fn for_each_system(count: u64, check: impl Fn(&Explainer<'_>, &str)) {
    for seed in 0..count {
        let text = random_system(seed);
        let system = &system(&text);
        let free = [FreeNames::Open, FreeNames::Closed, FreeNames::Distinct][seed as usize % 3];
        let passes = Passes { markers: seed % 7 != 0, counting: seed % 11 != 0 };
        let analysis = &Analysis::new(&system.core, &Options { free, passes, known: Vec::new() });
        let report = Report { system, analysis, extension: &Extension::default(), verdicts: &[] };
        check(&Explainer::new(report), &format!("seed {seed}:\n{text}"));
    }
}

fn pairs(table: &pidl::ids::Groups<VarId, VarId>) -> impl Iterator<Item = Interaction> {
    table.pairs().map(|(name, &variable)| Interaction { name, variable })
}

#[test]
fn every_flow_has_a_chain_of_steps_that_the_analysis_allows() {
    for_each_system(400, |explainer, context| {
        let Report { system: System { core, .. }, analysis, .. } = explainer.report();
        let together = explainer.routes(&Vec::from_iter(core.binders.ids().filter(|&at| analysis.holds(at) == [at])));
        for Interaction { name, variable } in pairs(&explainer.flows().variables) {
            let routes = explainer.routes(&[name]);
            assert!(routes.reaches(name, variable), "{name:?} -> {variable:?} in {context}");
            let chain = routes.chain(name, variable);
            assert_eq!(chain, together.chain(name, variable), "{context}");
            for hop in chain {
                let mut meetings = analysis.meetings(core).iter().filter(|meeting| meeting.name == hop.channel);
                assert!(meetings.any(|meeting| meeting.pairs().any(|pair| pair == (hop.receiver, hop.sender))));
                let held = hop.sender.map_or(analysis.escaped().to_vec(), |agent| analysis.holds_at(agent, hop.from));
                assert!(held.contains(&name), "{hop:?} in {context}");
            }
        }
    });
}

#[test]
fn a_refuted_flow_ends_in_an_objection_and_an_unbounded_agent_has_a_pump() {
    for_each_system(400, |explainer, context| {
        for flow in pairs(&explainer.ruled_out().variables) {
            let last = explainer.answer(Subject::Flow(flow)).steps.pop().expect(context).template;
            assert!(["That cannot", "Markers", "Counting"].iter().any(|word| last.starts_with(word)), "{context}");
        }
        for agent in explainer.report().system.agents().filter(|&agent| explainer.is_unbounded(agent)) {
            let Answer { steps, cycle, .. } = explainer.answer(Subject::Agent(agent));
            assert!(cycle > 0 || steps.first().expect(context).template.starts_with("The "), "{context}");
        }
    });
}

#[test]
fn no_answer_mentions_what_lowering_added() {
    for_each_system(400, |explainer, context| {
        let system = explainer.report().system;
        let flows = pairs(&explainer.flows().variables).chain(pairs(&explainer.ruled_out().variables));
        let subjects = system.agents().map(Subject::Agent).chain(system.variables().map(Subject::Variable));
        for Answer { facts, steps, .. } in subjects.chain(flows.map(Subject::Flow)).map(|at| explainer.answer(at)) {
            for sentence in facts.iter().chain(&steps) {
                assert_eq!(sentence.template.matches("{}").count(), sentence.parts.len(), "{sentence:?}");
                let mut mentions = sentence.parts.iter().flat_map(|part| match part {
                    Part::One(mention) => std::slice::from_ref(mention),
                    Part::Many(mentions) => mentions,
                    Part::Text(_) => &[],
                });
                let is_hidden = |mention: &Mention| match *mention {
                    Mention::Agent(agent) => system.written.agents[agent].form == Form::Hidden,
                    Mention::Variable(var) => var != VarId::INTRUDER && system.written.binders[var].hidden,
                };
                assert!(!mentions.any(is_hidden), "{sentence:?} in {context}");
            }
        }
    });
}

#[test]
fn a_page_is_the_same_every_time() {
    for_each_system(60, |explainer, context| {
        let [mut first, mut second] = [Vec::new(), Vec::new()];
        write_html(explainer.report(), &mut first).unwrap();
        write_html(explainer.report(), &mut second).unwrap();
        assert!(first == second, "{context}");
    });
}
