//! The one grammar that meetings give for free: an instance of resource i has the marker of a
//! sender j, and then `(i,j)`. It spells out the letters that a window left out.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::automaton::Automaton;
use super::language::{Language, OTHER, Symbol, each, only};
use super::windows::{Home, Letter, Window, symbol_of};
use crate::analysis::Meeting;
use crate::ids::Groups;
use crate::system::{AgentId, Core};

/// The letters of each resource.
#[derive(Clone, Copy)]
pub struct Grammar<'a> {
    pub core: &'a Core,
    pub meetings: &'a [Meeting],
    /// The places in `meetings` of those in which each agent receives.
    pub receiving: &'a Groups<AgentId, u32>,
}

/// The last symbol of a word and what it ends in, or `None` for the empty word.
type State = Option<(Symbol, Home)>;

impl Grammar<'_> {
    /// The words of `language` that end in one of `homes` and follow the grammar.
    ///
    /// Gives `None` past `limit` letters.
    pub(super) fn spell_out(
        &self,
        language: &Language,
        window: &Window,
        homes: &[Home],
        limit: usize,
    ) -> Option<Automaton<Letter>> {
        let fits = |symbol: Symbol, home: Home| match home {
            Home::Top => false,
            _ if symbol == OTHER => true,
            _ => window[usize::from(symbol) - 1].resource.map_or(Home::Intruder, Home::Resource) == home,
        };
        let ends = |symbols, home| each(symbols).filter(move |&symbol| fits(symbol, home)).map(move |at| (at, home));
        let mut states: IndexSet<_, FxBuildHasher> = homes.iter().flat_map(|&home| ends(language.last, home)).collect();
        let accepting = states.len();
        let mut edges: FxHashMap<State, Vec<(Letter, State)>> = FxHashMap::default();
        let (mut done, mut seen) = (0, IndexSet::<Letter, FxBuildHasher>::default());
        while let Some(&(symbol, home)) = states.get_index(done) {
            let leading = each(language.symbols()).filter(|&before| language.after(before) & only(symbol) != 0);
            let leading = leading.fold(0, |all, before| all | only(before));
            for letter in self.letters(home).filter(|&letter| symbol_of(window, letter) == symbol) {
                seen.insert(letter);
                if seen.len() > limit {
                    return None;
                }
                let before = Home::of_party(self.core, letter.sender);
                let may_start = !matches!(before, Home::Resource(_)) && language.first & only(symbol) != 0;
                for source in ends(leading, before).map(Some).chain(may_start.then_some(None)) {
                    states.extend(source);
                    edges.entry(source).or_default().push((letter, Some((symbol, home))));
                }
            }
            done += 1;
        }
        let accepts = |state: State| match state {
            None => language.may_be_empty && homes.iter().any(|home| !matches!(home, Home::Resource(_))),
            Some(state) => states.get_index_of(&state).is_some_and(|at| at < accepting),
        };
        let mut automaton = Automaton::explore(None, accepts, |state| edges.get(&state).into_iter().flatten().copied());
        // A pair that meets on several names gave its letter several times.
        automaton.edges.dedup();
        Some(automaton)
    }

    fn letters(&self, home: Home) -> impl Iterator<Item = Letter> {
        let resource = if let Home::Resource(resource) = home { Some(resource) } else { None };
        let meetings = resource.into_iter().flat_map(|resource| &self.receiving[resource]);
        let senders = meetings.flat_map(|&at| &self.meetings[at as usize].senders).copied();
        senders.chain((home == Home::Intruder).then_some(None)).map(move |sender| Letter { resource, sender })
    }
}
