//! Verdicts as SARIF 2.1.0. A run is a code flow.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Checked, Event, Status, Trace, Verdict};
use crate::diagnostic::{Diagnostic, Span};
use crate::source::Source;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Writes one log with one run. Each property is a result, whatever its verdict.
pub fn write_sarif(files: &[Checked], out: &mut dyn Write) -> io::Result<()> {
    let mut results = Vec::new();
    for file in files {
        results.extend(file.verdicts.iter().map(|verdict| verdict_result(&file.source, verdict)));
        results.extend(file.findings.iter().map(|finding| finding_result(&file.source, finding)));
    }
    let rule_ids = results.iter().filter_map(|result| result["ruleId"].as_str()).unique();
    let rules: Vec<Value> = rule_ids.map(|id| json!({ "id": id })).collect();
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "pidl", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": { "relations": super::json::relations(files) },
        }],
    });
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

fn verdict_result(source: &Source, verdict: &Verdict) -> Value {
    // SARIF allows a level other than `none` only on a result of the kind `fail`.
    let (kind, level) = match verdict.status {
        Status::Proved => ("pass", "none"),
        Status::Unknown => ("open", "none"),
        Status::Violated => ("fail", "error"),
    };
    let events = verdict.trace.iter().flat_map(|trace| trace.steps.iter().chain(&trace.outcome));
    let place = verdict.span.or(events.filter_map(|event| event.spans.first().copied()).next_back());
    let mut result = json!({
        "ruleId": verdict.property.split(|c: char| !c.is_alphanumeric() && c != '_').next(),
        "kind": kind,
        "level": level,
        "message": message(&format!("{} is {}: {}", verdict.property, verdict.status.as_str(), verdict.reason)),
        "locations": [location(source, place.unwrap_or_default())],
    });
    if let Some(flow) = verdict.trace.as_ref().and_then(|trace| code_flow(source, trace)) {
        result["codeFlows"] = json!([flow]);
    }
    result
}

/// `None` for a run with nothing in it, since a flow must have a location.
fn code_flow(source: &Source, trace: &Trace) -> Option<Value> {
    let visit = |(order, event): (usize, &Event)| {
        let mut location = event.spans.last().map_or(json!({}), |&span| location(source, span));
        location["message"] = message(&event.text);
        json!({ "location": location, "executionOrder": order + 1 })
    };
    let visits: Vec<Value> = trace.steps.iter().chain(&trace.outcome).enumerate().map(visit).collect();
    let repeats = trace.loop_from.map(|index| format!("The steps from step {} on can repeat for ever.", index + 1));
    let remarks = trace.given.iter().cloned().chain(repeats);
    let title = std::iter::once("A run that breaks the property.".to_owned()).chain(remarks).join("\n");
    (!visits.is_empty()).then(|| json!({ "message": message(&title), "threadFlows": [{ "locations": visits }] }))
}

fn finding_result(source: &Source, finding: &Diagnostic) -> Value {
    json!({
        "ruleId": finding.code.as_deref().unwrap_or("input"),
        "level": finding.severity.as_str(),
        "message": message(&std::iter::once(&finding.message).chain(&finding.help).join("; ")),
        "locations": [location(source, finding.span)],
    })
}

/// In a SARIF message, braces make a placeholder and `[text](target)` makes a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn location(source: &Source, span: Span) -> Value {
    let (start, end) = (source.position(span.start), source.position(span.end));
    json!({ "physicalLocation": {
        "artifactLocation": { "uri": uri(source.name()) },
        "region": { "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column },
    }})
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    std::iter::once(scheme.to_owned()).chain(path.bytes().map(encode)).collect()
}
