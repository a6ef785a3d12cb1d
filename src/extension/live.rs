//! Users' rules kept up to date across edits, on one long-lived dataflow.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::feed::Feed;
use super::findings::cells;
use super::numbers::{Canonical, Stable, holds_ids};
use super::opaque::keeps_ids_opaque;
use super::results::{Cell, Extension};
use super::rule_set::RuleError;
use super::{Rules, rows};
use crate::analysis::Analysis;
use crate::datalog::{self, Changes, Failure, Program, RelationId, Session, Value};
use crate::facts::StableIds;
use crate::stop::Stop;
use crate::system::System;

/// A round costs far more in a dataflow that must stay current. Past this many, a single run answers.
const MAX_ROUNDS: u32 = 100_000;

/// Rules that are evaluated again and again, on versions of one system.
pub struct Live {
    rules: Rules,
    /// Absent at first, and after a failure has ended the dataflow.
    running: Option<Running>,
}

impl Live {
    /// Nothing runs until the first update.
    pub fn new(rules: Rules) -> Self {
        Self { rules, running: None }
    }

    /// The rules, for [`Rules::known`].
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// What [`Rules::evaluate`] gives for this version. Only the rows that changed since the last go to the dataflow.
    ///
    /// # Errors
    /// A rule failed, outgrew a limit, or was stopped. The next update starts afresh.
    pub fn update(
        &mut self,
        system: &System,
        analysis: &Analysis,
        ids: &StableIds,
        stop: &Stop,
    ) -> Result<Extension, RuleError> {
        let Some(set) = self.rules.users() else { return self.rules.evaluate(system, analysis, stop) };
        let mut running = self.running.take().unwrap_or_else(|| Running::new(&set.program));
        // Rules that order ids, or compute with them, must see the numbers that a fresh run would give them.
        let stable = running.takes_stable_ids.then_some(Stable(ids));
        let mut given = vec![Vec::new(); set.program.relations().len()];
        let mut keep =
            |relation: RelationId, row: &[Value]| given[relation.0].extend(row.iter().copied().map(Cell::from));
        let feed = &mut Feed::new(&set.program, &mut keep);
        match &stable {
            Some(numbers) => rows::all(feed, system, analysis, numbers)?,
            None => rows::all(feed, system, analysis, &Canonical(system))?,
        }
        match running.advance(&set.program, &given, stop) {
            Err(Failure::Limit(_)) => return self.rules.evaluate(system, analysis, stop),
            advanced => advanced.map_err(|failure| set.explain(failure))?,
        }

        let canonical = stable.map(|numbers| numbers.to_canonical(system));
        let renumbered = |relation: RelationId, row: &Vec<Cell>| {
            let cells = row.iter().zip(&set.program[relation].columns).map(|pair| match (pair, &canonical) {
                ((&Cell::Number(id), column), Some(table)) if holds_ids(column) => Cell::Number(table[id as usize]),
                ((cell, _), _) => cell.clone(),
            });
            cells.collect()
        };
        let rows =
            |relation: RelationId| running.results[relation.0].iter().map(|row| renumbered(relation, row)).collect();
        let extension = set.results(&Canonical(system), rows)?;
        self.running = Some(running);
        Ok(self.rules.with_lints(extension, system, analysis))
    }
}

/// A dataflow, and the rows that it has derived for each relation.
struct Running {
    session: Session,
    takes_stable_ids: bool,
    results: Vec<BTreeSet<Vec<Cell>>>,
}

impl Running {
    fn new(program: &Program) -> Self {
        Self {
            session: Session::new(program, &datalog::Options { max_rounds: MAX_ROUNDS, ..Default::default() }),
            takes_stable_ids: keeps_ids_opaque(program),
            results: vec![BTreeSet::new(); program.relations().len()],
        }
    }

    /// The rows of each `given` relation lie end to end.
    fn advance(&mut self, program: &Program, given: &[Vec<Cell>], stop: &Stop) -> Result<(), Failure> {
        for (index, (relation, cells)) in program.relations().iter().zip(given).enumerate() {
            let rows = cells.chunks(relation.columns.len().max(1));
            let values = rows.map(|row| row.iter().map(Cell::as_value).collect::<SmallVec<[Value; 4]>>());
            self.session.replace(RelationId(index), values);
        }
        let Changes { added, removed } = self.session.commit(stop)?;
        for (index, rows) in self.results.iter_mut().enumerate() {
            for row in cells(&removed, RelationId(index)) {
                rows.remove(&row);
            }
            rows.extend(cells(&added, RelationId(index)));
        }
        Ok(())
    }
}
