//! Sentences that keep what they mention apart from their words, so that a page can link it.

use crate::system::{AgentId, VarId};

/// Something that the user wrote, or the intruder, which is [`VarId::INTRUDER`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mention {
    /// An agent.
    Agent(AgentId),
    /// A variable, or the names that it makes.
    Variable(VarId),
}

/// What fills one gap of a [`Sentence`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// One thing.
    One(Mention),
    /// A list that is not empty.
    Many(Vec<Mention>),
    /// A number, a position or a formula.
    Text(String),
}

/// One statement about a system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sentence {
    /// The words, with `{}` for each part. A formula's gap stands between backticks.
    pub template: &'static str,
    /// What fills the gaps.
    pub parts: Vec<Part>,
}

/// The last step of a chain. Chains share their beginnings, which keeps all of them together linear in size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link<K> {
    /// What happens.
    pub sentence: Sentence,
    /// Whose chain comes before it.
    pub before: Option<K>,
}

macro_rules! say {
    ($template:expr $(, $part:expr)* $(,)?) => {
        $crate::report::explain::Sentence { template: $template, parts: vec![$($part.into()),*] }
    };
}
pub(super) use say;

impl Part {
    pub(crate) fn list<M: Into<Mention>>(items: impl IntoIterator<Item = M>) -> Self {
        Part::Many(items.into_iter().map(Into::into).collect())
    }
}

impl From<AgentId> for Mention {
    fn from(agent: AgentId) -> Self {
        Mention::Agent(agent)
    }
}

impl From<VarId> for Mention {
    fn from(variable: VarId) -> Self {
        Mention::Variable(variable)
    }
}

impl From<Option<AgentId>> for Mention {
    fn from(party: Option<AgentId>) -> Self {
        party.map_or(Mention::Variable(VarId::INTRUDER), Mention::Agent)
    }
}

impl<M: Into<Mention>> From<M> for Part {
    fn from(mention: M) -> Self {
        Part::One(mention.into())
    }
}

impl From<String> for Part {
    fn from(text: String) -> Self {
        Part::Text(text)
    }
}
