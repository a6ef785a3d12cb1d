//! Rule files that extend an analysis: the lints that are always on, and those of `--rules`.
//!
//! `rules/extension` declares what they may read and add to. This module reads no file and writes none.

mod feed;
mod findings;
mod live;
mod numbers;
mod opaque;
mod reference;
mod results;
mod rows;
mod rule_set;

pub(crate) use feed::Feed;
pub(crate) use findings::{Places, cells, findings};
pub use live::Live;
pub use reference::reference_page;
pub use results::{Cell, Extension, OutputRelation};
pub(crate) use rule_set::Given;
pub use rule_set::{RuleError, RuleSet};

use self::numbers::Canonical;
use crate::analysis::Analysis;
use crate::datalog::{Located, RelationId, Value, builtin};
use crate::diagnostic::{Diagnostic, Span};
use crate::facts;
use crate::source::Source;
use crate::stop::Stop;
use crate::system::{Binder, Core, FreeNames, System, VarId};

/// What users' rules may read, and then what they may add to.
const GIVEN: [Given; 4] = [
    ("rules/facts.dl", facts::DECLARATIONS),
    ("rules/extension/written.dl", include_str!("../../rules/extension/written.dl")),
    ("rules/extension/results.dl", include_str!("../../rules/extension/results.dl")),
    ("rules/extension/conclusions.dl", include_str!("../../rules/extension/conclusions.dl")),
];
/// The position in [`GIVEN`] of the relations that need an analysis.
const RESULTS: usize = 2;

/// The rules to run on systems. The default is the built-in lints alone.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    users: Option<RuleSet>,
}

impl Rules {
    /// The built-in lints, and `files` as one program.
    ///
    /// # Errors
    /// What is wrong in the files.
    pub fn compile(files: Vec<Source>) -> Result<Self, RuleError> {
        if files.is_empty() {
            return Ok(Self::default());
        }
        let set = RuleSet::compile(&GIVEN, files)?;
        set.refuse(circular_knowledge(&set))?;
        Ok(Self { users: Some(set) })
    }

    /// The users' files, if there are any.
    pub fn users(&self) -> Option<&RuleSet> {
        self.users.as_ref()
    }

    /// The restrictions that the rules declare known to the intruder, for [`crate::analysis::Options::known`].
    ///
    /// # Errors
    /// A rule failed, outgrew a limit, or was stopped.
    pub fn known(&self, system: &System, free: FreeNames, stop: &Stop) -> Result<Vec<VarId>, RuleError> {
        let Some(set) = self.users().filter(|set| declares_knowledge(set)) else { return Ok(Vec::new()) };
        let (mut program, known, numbers) = (set.program.clone(), set.relation("known"), Canonical(system));
        for (index, relation) in program.relations.iter_mut().enumerate() {
            (relation.prints_size, relation.outputs) = (index == known.0, Vec::new());
        }
        let database = set.run(&program, stop, |feed| {
            rows::of_system(feed, system, free, &numbers, |_| true);
            Ok(())
        })?;
        let named = database.rows(known).filter_map(|row| numbers.variable_at(row[0]));
        let is_restriction = |&name: &VarId| matches!(system.core.binders[name], Binder::Restriction(_));
        Ok(named.filter(is_restriction).filter(|&name| !system.written.binders[name].hidden).collect())
    }

    /// Runs the rules on the `analysis` of `system`.
    ///
    /// # Errors
    /// A rule failed, outgrew a limit, or was stopped.
    pub fn evaluate(&self, system: &System, analysis: &Analysis, stop: &Stop) -> Result<Extension, RuleError> {
        let Some(set) = self.users() else { return Ok(self.with_lints(Extension::default(), system, analysis)) };
        let numbers = Canonical(system);
        let database = set.run(&set.program, stop, |feed| rows::all(feed, system, analysis, &numbers))?;
        Ok(self.with_lints(set.results(&numbers, |relation| cells(&database, relation))?, system, analysis))
    }

    fn with_lints(&self, mut extension: Extension, system: &System, analysis: &Analysis) -> Extension {
        let options = analysis.options();
        if options.passes.refine_flow() {
            extension.findings.extend(lints(system, analysis));
        }
        if self.users().is_some_and(declares_knowledge) && (options.known.is_empty() || !options.free.has_intruder()) {
            let why = if options.free.has_intruder() { "it names no restriction" } else { "there is no intruder" };
            let message = format!("the relation `known` has no effect, because {why}");
            extension.findings.push(Diagnostic::warning("nothing-known", Span::default(), message));
        }
        extension.findings.sort();
        extension
    }
}

/// The findings of `rules/lints.dl`, whose opening comment explains the two runs.
fn lints(system: &System, analysis: &Analysis) -> Vec<Diagnostic> {
    let (program, numbers) = (builtin::LINTS.program(), Canonical(system));
    let relation = |name| program.relation(name).expect("the lints declare it");
    let run_on = |fill: &dyn Fn(&mut Feed)| {
        builtin::LINTS.run(Feed::collect(program, fill).0).expect("the lints apply no function that can fail")
    };
    // What the lints mention depends on one part alone, so one clean part vouches for all that are built alike.
    let is_clean = |(core, analysis): &(&Core, Analysis)| {
        let found = run_on(&|feed| {
            rows::of_core(feed, core, analysis.options().free, &facts::Labels);
            rows::of_analysis(feed, core, analysis, &facts::Labels);
        });
        found.rows(relation("mentioned")).next().is_none()
    };
    if analysis.few_parts(&system.core).is_some_and(|parts| parts.iter().all(is_clean)) {
        return Vec::new();
    }
    let run = |spelled: &[VarId]| {
        run_on(&|feed| {
            let is_spelled = |variable| spelled.binary_search(&variable).is_ok();
            rows::of_system(feed, system, analysis.options().free, &numbers, is_spelled);
            rows::of_analysis(feed, &system.core, analysis, &numbers);
        })
    };
    let variable = |row: Vec<Value>| numbers.variable_at(row[0]);
    let mentioned: Vec<_> = run(&[]).rows(relation("mentioned")).filter_map(variable).collect();
    if mentioned.is_empty() {
        return Vec::new();
    }
    findings(cells(&run(&mentioned), relation("finding")), &numbers).expect("the lints give valid findings")
}

fn declares_knowledge(set: &RuleSet) -> bool {
    let known = set.relation("known");
    let heads = set.users_rules().map(|rule| rule.head.relation);
    heads.chain(set.program.facts.iter().map(|&(relation, _)| relation)).any(|relation| relation == known)
}

/// The analysis needs `known`, so `known` must not need the analysis.
fn circular_knowledge(set: &RuleSet) -> Vec<Located> {
    let needed = set.program.needed_for([set.relation("known")]);
    let is_result = |relation: RelationId| set.program[relation].text == RESULTS;
    let mut errors = Vec::new();
    for rule in set.users_rules().filter(|rule| needed[rule.head.relation.0]) {
        let atoms = rule.body.iter().flat_map(|literal| literal.atoms());
        errors.extend(atoms.filter(|(atom, _)| is_result(atom.relation)).map(|(atom, _)| {
            let name = &set.program[atom.relation].name;
            let error = Diagnostic::error(atom.span, format!("`known` depends on `{name}`, a result of the analysis"));
            let help = "the analysis starts from `known`: derive it from base relations and spellings alone";
            Located { text: rule.text, diagnostic: error.with_help(help) }
        }));
    }
    errors
}
