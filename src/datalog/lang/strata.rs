//! The order in which relations are computed, and the check that no negation is circular.

use std::collections::VecDeque;

use itertools::Itertools;

use super::program::{Literal, Located, Program, RelationId};
use crate::diagnostic::Diagnostic;

/// Relations that depend on each other.
#[derive(Clone, Debug)]
pub struct Stratum {
    /// The relations. Each comes after its premises, except where that would close a cycle.
    pub relations: Vec<RelationId>,
    /// Whether a relation depends on itself.
    pub is_recursive: bool,
    /// Strata of one level can run together: none negates or aggregates another, or waits for another's recursion.
    pub level: usize,
}

/// The strata, each after those that it reads.
pub(super) fn stratify(program: &Program) -> Result<Vec<Stratum>, Box<Located>> {
    let components = components(program);
    let mut component_of = vec![0; program.relations.len()];
    for (index, component) in components.iter().enumerate() {
        component.iter().for_each(|relation| component_of[relation.0] = index);
    }
    let mut reads = vec![Vec::new(); components.len()];
    for rule in &program.rules {
        let own = component_of[rule.head.relation.0];
        for (atom, must_be_complete) in rule.body.iter().flat_map(Literal::atoms) {
            if must_be_complete && component_of[atom.relation.0] == own {
                let (head, premise) = (&program[rule.head.relation].name, &program[atom.relation].name);
                let message = format!("`{premise}` is negated or aggregated within its own recursion");
                let cycle = chain(program, atom.relation, rule.head.relation);
                let help = format!("the cycle, in which each relation reads the next: {head} -> {cycle}");
                let diagnostic = Diagnostic::error(atom.span, message).with_help(help);
                return Err(Box::new(Located { text: rule.text, diagnostic }));
            }
            reads[own].push((component_of[atom.relation.0], must_be_complete));
        }
    }
    let mut strata: Vec<Stratum> = Vec::new();
    for (own, (relations, reads)) in components.into_iter().zip(reads).enumerate() {
        let level_after = |&(other, must_be_complete): &(usize, bool)| {
            strata.get(other).map(|other| other.level + usize::from(must_be_complete || other.is_recursive))
        };
        let level = reads.iter().filter_map(level_after).max().unwrap_or(0);
        strata.push(Stratum { relations, is_recursive: reads.iter().any(|&(other, _)| other == own), level });
    }
    Ok(strata)
}

/// The strongly connected components, by Kosaraju's two searches.
fn components(program: &Program) -> Vec<Vec<RelationId>> {
    let all = (0..program.relations.len()).map(RelationId);
    let mut readers = vec![Vec::new(); program.relations.len()];
    for relation in all.clone() {
        program[relation].premises.iter().for_each(|premise| readers[premise.0].push(relation));
    }
    let mut seen = vec![false; readers.len()];
    let finished: Vec<_> = all.flat_map(|start| postorder(start, |from| &readers[from.0], &mut seen)).collect();
    seen.fill(false);
    let searches = finished.into_iter().rev().map(|start| postorder(start, |from| &program[from].premises, &mut seen));
    searches.filter(|component| !component.is_empty()).collect()
}

fn postorder<'a>(
    start: RelationId,
    successors: impl Fn(RelationId) -> &'a [RelationId],
    seen: &mut [bool],
) -> Vec<RelationId> {
    let mut enter =
        |node: RelationId| (!std::mem::replace(&mut seen[node.0], true)).then(|| (node, successors(node).iter()));
    let (mut path, mut finished) = (Vec::from_iter(enter(start)), Vec::new());
    while let Some((node, unvisited)) = path.last_mut() {
        match unvisited.next() {
            Some(&next) => path.extend(enter(next)),
            None => {
                finished.push(*node);
                path.pop();
            }
        }
    }
    finished
}

/// The names on a shortest chain of premises from `first` to `last`.
fn chain(program: &Program, first: RelationId, last: RelationId) -> String {
    let mut reader = vec![None; program.relations.len()];
    let mut queue = VecDeque::from([first]);
    while let Some(relation) = queue.pop_front() {
        for &premise in &program[relation].premises {
            if premise != first && reader[premise.0].is_none() {
                reader[premise.0] = Some(relation);
                queue.push_back(premise);
            }
        }
    }
    let backwards: Vec<_> = std::iter::successors(Some(last), |relation| reader[relation.0]).collect();
    backwards.into_iter().rev().map(|relation| &program[relation].name).join(" -> ")
}
