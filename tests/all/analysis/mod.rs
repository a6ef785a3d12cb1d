mod cli;
mod manual;
mod precision;
mod scale;
mod soundness;

use pidl::analysis::{Analysis, Options};
use pidl::markers::{Letter, Markers};
use pidl::system::{AgentId, VarId};
use pidl::{FreeNames, System};

use crate::support;

/// A system with its analysis, asked by spellings.
pub struct Analysed {
    pub system: System,
    pub analysis: Analysis,
}

type Word = [(u32, u32)];

impl Analysed {
    pub fn new(system: System, options: &Options) -> Self {
        Self { analysis: Analysis::new(&system.core, options), system }
    }

    pub fn text(text: &str) -> Self {
        Self::new(support::system(text), &Options::default())
    }

    pub fn under(text: &str, free: FreeNames) -> Self {
        Self::new(support::system(text), &Options { free, ..Options::default() })
    }

    pub fn example(name: &str) -> Self {
        Self::new(support::example(name), &Options::default())
    }

    pub fn agent(&self, text: &str) -> AgentId {
        self.system.agents_written(text)[0]
    }

    pub fn variable(&self, spelling: &str) -> VarId {
        self.system.core.binders.ids().find(|&var| self.system.spelling(var) == spelling).unwrap()
    }

    pub fn max(&self, agent: &str) -> Option<u64> {
        self.analysis.bounds(self.agent(agent)).max
    }

    pub fn names(&self, names: &[VarId]) -> Vec<String> {
        let mut names: Vec<_> = names.iter().map(|&name| self.system.name(name).into_owned()).collect();
        names.sort();
        names
    }

    pub fn holds(&self, variable: &str) -> Vec<String> {
        self.names(self.analysis.holds(self.variable(variable)))
    }

    pub fn same_marker(&self, agent: &str, left: &str, right: &str) -> bool {
        self.analysis.same_marker(self.agent(agent), self.variable(left), self.variable(right))
    }

    /// The thread's expression, the name's, and then the relations of one use.
    pub fn describe(&self, agent: &str, variable: &str, name: &str) -> Vec<String> {
        let core = &self.system.core;
        let block = core.agents[self.agent(agent)].block;
        let markers = self.analysis.markers(core, block, self.variable(variable), self.variable(name));
        self.analysis.words(core, &markers, 1000).into_iter().map(|word| word.text).chain(markers.relations()).collect()
    }

    /// Whether the published automata and constraints of `markers` take this pair.
    pub fn admits(&self, markers: &Markers, limit: usize, pair: [&Word; 2]) -> bool {
        let is = |letter: Letter, (i, j): (u32, u32)| letter.to_string() == format!("({i},{j})");
        let words = self.analysis.words(&self.system.core, markers, limit);
        let accepted = words.iter().zip(pair).all(|(word, letters)| {
            let mut states = vec![0];
            for &letter in letters {
                let edges = word.automaton.edges.iter().filter(|edge| states.contains(&edge.0));
                states = edges.filter(|edge| edge.1.0.is_none_or(|on| is(on, letter))).map(|edge| edge.2).collect();
            }
            states.iter().any(|&state| word.automaton.accepts[state])
        });
        let total = |weights: &[(Letter, i64)], word: &Word| -> i64 {
            weights.iter().map(|&(on, weight)| weight * word.iter().filter(|&&at| is(on, at)).count() as i64).sum()
        };
        accepted
            && markers.constraints().iter().all(|at| total(&at.thread, pair[0]) + total(&at.name, pair[1]) == at.equals)
    }
}
