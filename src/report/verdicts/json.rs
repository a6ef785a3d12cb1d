//! Verdicts as JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::Checked;
use crate::extension::OutputRelation;

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    verdicts: Vec<Verdict<'a>>,
    findings: Vec<Finding<'a>>,
    notes: Vec<Note<'a>>,
    relations: Vec<Relation<'a>>,
}

#[derive(Serialize)]
struct Verdict<'a> {
    property: &'a str,
    verdict: &'static str,
    reason: &'a str,
    file: &'a str,
    line: Option<u32>,
    column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<&'a serde_json::Value>,
}

#[derive(Serialize)]
struct Finding<'a> {
    code: Option<&'a str>,
    severity: &'static str,
    message: &'a str,
    file: &'a str,
    line: u32,
    column: u32,
}

#[derive(Serialize)]
struct Note<'a> {
    file: &'a str,
    text: &'a str,
}

#[derive(Serialize)]
pub(super) struct Relation<'a> {
    file: &'a str,
    #[serde(flatten)]
    relation: &'a OutputRelation,
}

pub(super) fn relations(files: &[Checked]) -> Vec<Relation<'_>> {
    let each = files.iter().flat_map(|file| file.relations.iter().map(move |relation| (file, relation)));
    each.map(|(file, relation)| Relation { file: file.source.name(), relation }).collect()
}

/// Writes one document, in which each entry names its file.
pub fn write_json(files: &[Checked], out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report {
        version: 1,
        verdicts: Vec::new(),
        findings: Vec::new(),
        notes: Vec::new(),
        relations: relations(files),
    };
    for Checked { source, verdicts, notes, findings, .. } in files {
        let file = source.name();
        report.verdicts.extend(verdicts.iter().map(|verdict| {
            let position = verdict.span.map(|span| source.position(span.start));
            Verdict {
                property: &verdict.property,
                verdict: verdict.status.as_str(),
                reason: &verdict.reason,
                file,
                line: position.map(|position| position.line),
                column: position.map(|position| position.column),
                trace: verdict.trace.as_ref().map(|trace| &trace.json).filter(|json| !json.is_null()),
            }
        }));
        report.findings.extend(findings.iter().map(|finding| {
            let position = source.position(finding.span.start);
            Finding {
                code: finding.code.as_deref(),
                severity: finding.severity.as_str(),
                message: &finding.message,
                file,
                line: position.line,
                column: position.column,
            }
        }));
        report.notes.extend(notes.iter().map(|text| Note { file, text }));
    }
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}
