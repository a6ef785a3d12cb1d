//! The tables of what many answers have in common: the words of sentences, and lists.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::report::explain::{Mention, Part, Sentence};

/// How many items all lists hold in full. A result can be quadratic without any two lists being alike.
const MAX_ITEMS: usize = 400_000;
/// What is kept of a list after that.
const ITEMS_OF_A_CUT_LIST: usize = 12;

/// An agent's label, or a variable's id negated. The intruder is 0.
pub type Thing = i32;

pub fn thing(mention: impl Into<Mention>) -> Thing {
    match mention.into() {
        Mention::Agent(agent) => agent.label() as Thing,
        Mention::Variable(variable) => -(variable.0 as Thing),
    }
}

#[derive(Default)]
pub struct Shared {
    pub templates: IndexSet<&'static str, FxBuildHasher>,
    pub lists: IndexSet<List, FxBuildHasher>,
    items: usize,
}

/// The first items of a list, and how many it has.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct List(Vec<Thing>, usize);

/// The place of a template, and what fills its gaps.
#[derive(Serialize)]
pub struct SentenceEntry(usize, Vec<PartEntry>);

#[derive(Serialize)]
#[serde(untagged)]
enum PartEntry {
    One(Thing),
    Many([usize; 1]),
    Text(String),
}

impl Shared {
    /// The place of this list.
    pub fn list<M: Into<Mention>>(&mut self, items: impl IntoIterator<Item = M>) -> usize {
        let items = Vec::from_iter(items.into_iter().map(thing));
        let total = items.len();
        let mut list = List(items, total);
        if let Some(known) = self.lists.get_index_of(&list) {
            return known;
        }
        if self.items + total > MAX_ITEMS {
            list.0.truncate(ITEMS_OF_A_CUT_LIST);
            list.0.shrink_to_fit();
        }
        self.items += list.0.len();
        self.lists.insert_full(list).0
    }

    pub fn sentence(&mut self, Sentence { template, parts }: Sentence) -> SentenceEntry {
        let parts = parts.into_iter().map(|part| match part {
            Part::One(mention) => PartEntry::One(thing(mention)),
            Part::Many(mentions) => PartEntry::Many([self.list(mentions)]),
            Part::Text(text) => PartEntry::Text(text),
        });
        let parts = parts.collect();
        SentenceEntry(self.templates.insert_full(template).0, parts)
    }

    pub fn sentences(&mut self, sentences: impl IntoIterator<Item = Sentence>) -> Vec<SentenceEntry> {
        sentences.into_iter().map(|sentence| self.sentence(sentence)).collect()
    }
}
