//! Calls without a definition, and definitions without a call.

use super::Subject;
use crate::ids::{Groups, Table, id_type};
use crate::syntax::findings::Findings;
use crate::syntax::spelling::slips;

id_type! {
    /// A position among the items of a file.
    pub ItemId
}

pub(super) fn check(subject: Subject, findings: &mut Findings) {
    undefined(subject, findings);
    // With no main process, or two definitions of a name, it is unclear what should run.
    if !findings.has_errors() {
        unused(subject, findings);
    }
}

fn undefined(subject: Subject, findings: &mut Findings) {
    for &name in &subject.lowered.undefined {
        findings.warn("undefined-definition", name, |warning| {
            let warning =
                warning.saying(format!("`{}` is not defined, so calling it does nothing", subject.quote(name)));
            // Short names are often left undefined on purpose, to stand for data.
            let defined = (0..subject.file.items.len()).filter_map(|item| subject.defined(item));
            let candidates = defined.map(|meant| subject.slice(meant)).filter(|meant| meant.len() > 2);
            match candidates.filter_map(|meant| Some((slips(subject.slice(name), meant)?, meant))).min() {
                Some((_, meant)) => warning.with_help(format!("did you mean `{meant}`?")),
                None => warning,
            }
        });
    }
}

fn unused(subject: Subject, findings: &mut Findings) {
    let (items, calls) = (subject.file.items.len(), &subject.lowered.calls);
    let callees = Groups::from_pairs(items, calls.iter().map(|call| (ItemId(call.caller), ItemId(call.callee))));
    let mut pending: Vec<ItemId> = subject.main_processes().map(|item| ItemId(item as u32)).collect();
    let mut reached = Table::filled(items, false);
    while let Some(item) = pending.pop() {
        if !std::mem::replace(&mut reached[item], true) {
            pending.extend(&callees[item]);
        }
    }
    for (item, _) in reached.iter().filter(|(_, reached)| !**reached) {
        if let Some(name) = subject.defined(item.0 as usize) {
            findings.warn("unused-definition", name, |warning| {
                let message = format!("`{}` is never used: no chain of calls leads to it", subject.quote(name));
                warning.saying(message)
            });
        }
    }
}
