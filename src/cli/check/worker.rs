//! Checks one file on a thread of its own, so that a deadline or Ctrl-C ends the wait in any phase.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use pidl::analysis::{Analysis, Options};
use pidl::extension::{Extension, RuleError, Rules};
use pidl::report::verdicts::{Checked, Status, Verdict, free_names_note};
use pidl::verify::{self, Answer, Property};
use pidl::{Diagnostic, Source, Span, Stop, System};

use super::{Arguments, Format};
use crate::cli::files;
use crate::cli::rules::explain;

/// How long Ctrl-C may go unnoticed.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// One margin is kept for writing the report, and another before it for wording the last verdict.
const MARGIN: Duration = Duration::from_millis(100);

enum Progress {
    Parsed { properties: Vec<Property>, notes: Vec<String>, warnings: Vec<Diagnostic> },
    Analysed,
    Extended(Extension),
    Decided(Verdict),
    Finished(Result<()>),
}

/// The verdicts on `source`. Those that are not reached in time are `unknown`.
pub fn check_file(arguments: &Arguments, rules: &Rules, source: Source, interrupt: &Stop) -> Result<Checked> {
    let start = Instant::now();
    // Until the file is parsed, any of these words may begin an assertion.
    let in_file = source.text().matches("assert").count();
    let mut deadline = start + time_for(arguments, in_file + arguments.assertions.len(), 1);
    let given = arguments.assertions.iter().map(String::as_str);
    let unread = (in_file > 0).then_some("the file's assertions").into_iter().chain(given);
    let mut properties: Vec<(String, Option<Span>)> = unread.map(|text| (text.to_owned(), None)).collect();
    let mut phase = "while the file was being read";

    let mut checked = Checked {
        source: source.clone(),
        verdicts: Vec::new(),
        notes: Vec::new(),
        findings: Vec::new(),
        relations: Vec::new(),
    };
    let mut awaits_rules = rules.users().is_some();
    let (sender, receiver) = mpsc::channel();
    let (copy, own_rules, stop) = (arguments.clone(), rules.clone(), interrupt.clone());
    std::thread::spawn(move || {
        let finished = work(&copy, &own_rules, source, start, &stop, &sender);
        // Nobody listens once the time is up.
        let _ = sender.send(Progress::Finished(finished));
    });
    loop {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(Progress::Parsed { properties: found, notes, warnings }) => {
                deadline = start + time_for(arguments, found.len(), 1);
                properties = found.into_iter().map(|property| (property.text, property.span)).collect();
                (checked.notes, checked.findings, phase) = (notes, warnings, "during the analysis");
            }
            Ok(Progress::Analysed) => phase = "before a proof or a run was found",
            Ok(Progress::Extended(extension)) => {
                arguments.rules.write(rules.users(), &extension)?;
                checked.findings.extend(extension.findings);
                (checked.relations, awaits_rules) = (extension.relations, false);
            }
            Ok(Progress::Decided(verdict)) => checked.verdicts.push(verdict),
            Ok(Progress::Finished(finished)) => break finished?,
            Err(RecvTimeoutError::Disconnected) => bail!("checking {} failed", checked.source.name()),
            Err(RecvTimeoutError::Timeout) if interrupt.child(Some(deadline)).is_due() => break,
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
    let cause = if interrupt.is_due() { "interrupted" } else { "time ran out" };
    let reason = format!("{cause} {phase}");
    for (property, span) in properties.into_iter().skip(checked.verdicts.len()) {
        checked.verdicts.push(Verdict { property, span, status: Status::Unknown, reason: reason.clone(), trace: None });
    }
    // Rules that have not finished may yet hold an error, so they must not pass in silence.
    if awaits_rules {
        let reason = format!("{cause} before the rules had finished");
        let property = "the rule files".to_owned();
        checked.verdicts.push(Verdict { property, span: None, status: Status::Unknown, reason, trace: None });
    }
    Ok(checked)
}

/// Rule files have the time of one more property.
fn time_for(arguments: &Arguments, properties: usize, margins: u32) -> Duration {
    let whole = arguments.timeout * (properties + usize::from(!arguments.rules.paths.is_empty())).max(1) as u32;
    whole - MARGIN.min(whole / 20) * margins
}

fn work(
    arguments: &Arguments,
    rules: &Rules,
    source: Source,
    start: Instant,
    stop: &Stop,
    out: &Sender<Progress>,
) -> Result<()> {
    let parsed = System::parse(source.clone(), arguments.system.notation.dialect);
    let system = parsed.map_err(|errors| files::rejected(&source, &errors))?;
    let mut properties = Property::asserted(&system).map_err(|errors| files::rejected(&system.source, &errors))?;
    for text in &arguments.assertions {
        let given = Source::new(format!("--assert for {}", system.source.name()), text);
        properties.push(Property::parse(&system, given.text()).map_err(|error| files::rejected(&given, &[*error]))?);
    }
    let free = arguments.system.free();
    let is_idle = properties.is_empty() && rules.users().is_none();
    let idle = is_idle.then(|| "There is nothing to check in this file.".to_owned());
    let notes = free_names_note(&system, free).into_iter().chain(idle).collect();
    out.send(Progress::Parsed { properties: properties.clone(), notes, warnings: system.warnings.clone() })?;
    if is_idle {
        return Ok(());
    }
    let known = match rules.known(&system, free, stop) {
        Err(RuleError::Stopped) => return Ok(()),
        known => known.map_err(explain)?,
    };
    let analysis = Analysis::new(&system.core, &Options { free, known, ..Options::default() });
    out.send(Progress::Analysed)?;
    match rules.evaluate(&system, &analysis, &stop.child(Some(Instant::now() + arguments.timeout))) {
        Err(RuleError::Stopped) => {}
        extension => out.send(Progress::Extended(extension.map_err(explain)?))?,
    }
    let in_time = stop.child(Some(start + time_for(arguments, properties.len(), 2)));
    for (property, answer) in verify::check(&system.core, &analysis, &properties, arguments.timeout, &in_time) {
        if stop.is_due() && matches!(answer, Answer::Unknown(_)) {
            break;
        }
        let verdict = Verdict::new(&system, &analysis, property, &answer);
        let is_json = arguments.format() == Format::Json;
        out.send(Progress::Decided(if is_json { verdict.with_json(&system, &answer) } else { verdict }))?;
    }
    Ok(())
}
