//! The communication graph in Graphviz's DOT language.

use std::io::{self, Write};

use itertools::Itertools;

use super::analysis::Report;
use super::graph::{Edge, Graph, Node};
use super::grid::printable;
use super::reasons;
use crate::system::{Action, AgentId};

const INTRUDER_INK: &str = r##"color="#c62828", fontcolor="#c62828", style=bold"##;

/// Writes one node for each agent, and an edge for each meeting and each continuation.
pub fn write_dot(report: Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let graph = Graph::new(report);
    let edges = graph.edges();
    writeln!(out, "digraph pidl {{\n  label={};", quoted(&[report.system.source.name()]))?;
    writeln!(out, "  node [shape=box, fontname=monospace];\n  edge [fontname=monospace, fontsize=10];")?;
    report.system.agents().try_for_each(|agent| write_agent(report, agent, out))?;
    for node in edges.iter().flat_map(|edge| [edge.from, edge.to]).unique() {
        match node {
            Node::Agent(_) => {}
            Node::Intruder => writeln!(out, "  intruder [label=\"(Intruder)\", shape=octagon, {INTRUDER_INK}];")?,
            Node::Hub(group) => {
                let label = quoted(&[&graph.label(&graph.groups()[group].channels)]);
                writeln!(out, "  {} [label={label}, shape=ellipse];", id(node))?;
            }
        }
    }
    for Edge { from, to, channels } in &edges {
        let label = format!("label={}", quoted(&[&graph.label(channels)]));
        let attributes = match (from, to) {
            _ if channels.is_empty() => " [style=dashed, color=gray50, arrowhead=empty]".to_owned(),
            (Node::Hub(_), _) | (_, Node::Hub(_)) => String::new(),
            (Node::Intruder, _) | (_, Node::Intruder) => format!(" [{label}, {INTRUDER_INK}, arrowhead=diamond]"),
            _ => format!(" [{label}]"),
        };
        writeln!(out, "  {} -> {}{attributes};", id(*from), id(*to))?;
    }
    writeln!(out, "}}")
}

fn write_agent(Report { system, analysis, .. }: Report<'_>, agent: AgentId, out: &mut dyn Write) -> io::Result<()> {
    let bounds = analysis.bounds(agent);
    let ink = match bounds.max {
        Some(0) => ", style=dotted, color=gray50, fontcolor=gray50",
        None if analysis.options().passes.counting => r##", style=filled, fillcolor="#ffd9a8""##,
        _ => "",
    };
    let border = if system.core.agents[agent].action == Action::Resource { ", peripheries=2" } else { "" };
    let label = quoted(&[&system.agent_text(agent), &format!("@{}  {}", agent.label(), reasons::interval(bounds))]);
    writeln!(out, "  {} [label={label}{border}{ink}];", id(Node::Agent(agent)))
}

fn id(node: Node) -> String {
    match node {
        Node::Agent(agent) => format!("a{}", agent.label()),
        Node::Intruder => "intruder".to_owned(),
        Node::Hub(group) => format!("channel{group}"),
    }
}

/// A label of these lines. Graphviz reads both backslash escapes and HTML entities in a quoted string.
fn quoted(lines: &[&str]) -> String {
    let escaped = |line: &&str| printable(line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.iter().map(escaped).join(r"\n"))
}
