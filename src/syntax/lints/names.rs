//! Names that are free by accident, and restrictions that bind nothing.
//!
//! A free name is open to the intruder, so such a slip changes what a system means without making it
//! ill-formed. Each free name and each restriction gets one warning at most: the one that explains most.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::definitions::ItemId;
use crate::diagnostic::Span;
use crate::ids::{Groups, Id, Table, id_type};
use crate::syntax::ast::ItemKind;
use crate::syntax::findings::Findings;
use crate::syntax::spelling::slips;
use crate::syntax::tokens::abridged;
use crate::system::{Binder, VarId, WrittenBinder};

/// The searches that could be quadratic each stop after this many steps.
const SEARCH_STEPS: usize = 200_000;
/// Shorter names are often one slip apart by chance.
const MIN_LONE_TYPO_BYTES: usize = 5;

id_type! {
    /// A position among the free names.
    FreeId
}

pub(super) fn check(subject: Subject, findings: &mut Findings) {
    let (shape, written) = (&subject.lowered.shape, &subject.lowered.written);
    let mut used = Table::filled(shape.binders.len(), false);
    written.occurrences.iter().for_each(|&(_, var)| used[var] = true);
    let is_restriction = |var| matches!(shape.binders[var], Binder::Restriction(_)) && !written.binders[var].hidden;
    let mut unused: Vec<VarId> = used.ids().filter(|&var| !used[var] && is_restriction(var)).collect();

    if let Some(mut names) = FreeNames::of(subject) {
        // An input that ignores what it receives is common, so it is suspect only beside a free namesake.
        let is_suspect =
            |var| is_restriction(var) || (!used[var] && matches!(shape.binders[var], Binder::Parameter(_)));
        let namesakes = names.namesakes(is_suspect);
        names.outside_scope(&namesakes, findings);
        names.not_passed(&namesakes, findings);
        names.typos_of_unused(&unused, findings);
        names.lone_typos(findings);
        unused.retain(|var| !names.explained.contains(var));
    }
    for var in unused {
        let span = written.binders[var].span;
        findings.warn("unused-restriction", span, |warning| {
            warning.saying(format!("`{}` is restricted but never used", subject.quote(span)))
        });
    }
}

/// The free names that the file does not declare global.
struct FreeNames<'a> {
    subject: Subject<'a>,
    variables: Table<FreeId, VarId>,
    /// In text order.
    uses: Groups<FreeId, Span>,
    /// The free names and the binders that a warning has spoken of.
    explained: FxHashSet<VarId>,
}

impl<'a> FreeNames<'a> {
    fn of(subject: Subject<'a>) -> Option<Self> {
        let (shape, written) = (&subject.lowered.shape, &subject.lowered.written);
        let globals: FxHashSet<&str> = match subject.file.items.first().map(|item| &item.kind) {
            Some(ItemKind::Globals(names)) => subject.file.names(names).iter().map(|&n| subject.slice(n)).collect(),
            _ => FxHashSet::default(),
        };
        let undeclared = shape.free_names().filter(|&var| !globals.contains(subject.slice(written.binders[var].span)));
        let variables: Table<FreeId, VarId> = undeclared.collect();
        if variables.is_empty() {
            return None;
        }
        let uses: Vec<(FreeId, Span)> = (written.occurrences.iter())
            .filter(|&&(_, var)| shape.binders[var] == Binder::Free)
            .filter_map(|&(span, var)| Some((position(&variables, var)?, span)))
            .collect();
        let uses = Groups::from_pairs(variables.len(), uses.iter().copied());
        Some(Self { subject, variables, uses, explained: FxHashSet::default() })
    }

    fn binder(&self, var: VarId) -> WrittenBinder {
        self.subject.lowered.written.binders[var]
    }

    fn is_restriction(&self, var: VarId) -> bool {
        matches!(self.subject.lowered.shape.binders[var], Binder::Restriction(_))
    }

    /// The first use of `name` between two offsets.
    fn use_within(&self, name: FreeId, start: u32, end: u32) -> Option<Span> {
        let uses = &self.uses[name];
        uses.get(uses.partition_point(|span| span.start < start)).copied().filter(|span| span.start < end)
    }

    /// The suspect binders that are spelled like each free name.
    fn namesakes(&self, is_suspect: impl Fn(VarId) -> bool) -> Groups<FreeId, VarId> {
        let suspects = self.subject.lowered.namesakes.iter().filter(|&&(_, var)| is_suspect(var));
        let pairs: Vec<_> = suspects.filter_map(|&(free, var)| Some((position(&self.variables, free)?, var))).collect();
        Groups::from_pairs(self.variables.len(), pairs.iter().copied())
    }

    /// `(# x) P | Q`, with `x` in `Q`.
    fn outside_scope(&mut self, namesakes: &Groups<FreeId, VarId>, findings: &mut Findings) {
        let subject = self.subject;
        for (name, binders) in namesakes.iter() {
            let item = |var| subject.file.items[subject.item_at(self.binder(var).span)].span;
            let after = |&var: &VarId| Some((var, self.use_within(name, self.binder(var).scope.end, item(var).end)?));
            let before =
                |&var: &VarId| Some((var, self.use_within(name, item(var).start, self.binder(var).span.start)?));
            // The binder that is closest to the first stray use is the one that was meant.
            let closest = binders.iter().filter_map(after).min_by_key(|&(var, span)| (span, std::cmp::Reverse(var)));
            let later = || binders.iter().filter(|&&var| self.is_restriction(var)).find_map(before);
            let Some((var, span)) = closest.or_else(later) else { continue };
            let (binder, is_restriction) = (self.binder(var), self.is_restriction(var));
            findings.warn("outside-scope", span, |warning| {
                let (name, kind) = (subject.quote(span), if is_restriction { "restriction" } else { "input" });
                let covered = subject.slice(binder.scope).trim_start_matches(|c: char| c == '.' || c.is_whitespace());
                let label = match covered {
                    "" => format!("this {kind} covers nothing"),
                    _ => format!("this {kind} covers only `{}`", abridged(covered)),
                };
                let help = format!("put brackets around all that the {kind} should cover, or rename one of the two");
                let message = format!("`{name}` is free here, outside the {kind} that binds `{name}`");
                warning.saying(message).with_related(binder.span, label).with_help(help)
            });
            self.explained.extend([self.variables[name], var]);
        }
    }

    /// `(# x) A[]`, with `x` free in `A` or in a definition that `A` calls.
    fn not_passed(&mut self, namesakes: &Groups<FreeId, VarId>, findings: &mut Findings) {
        let (subject, calls) = (self.subject, &self.subject.lowered.calls);
        let backwards = calls.iter().map(|call| (ItemId(call.callee), ItemId(call.caller)));
        let callers = Groups::from_pairs(subject.file.items.len(), backwards);
        let mut steps = 0..SEARCH_STEPS + 4 * calls.len();
        for (name, binders) in namesakes.iter().filter(|(_, binders)| !binders.is_empty()) {
            // For each item, a use of the name that running it leads to.
            let mut leads_to = FxHashMap::default();
            let mut pending: Vec<_> =
                self.uses[name].iter().rev().map(|&span| (ItemId(subject.item_at(span) as u32), span)).collect();
            while let Some((item, span)) = pending.pop().filter(|_| steps.next().is_some()) {
                leads_to.entry(item).or_insert_with(|| {
                    pending.extend(callers[item].iter().map(|&caller| (caller, span)));
                    span
                });
            }
            let found = binders.iter().filter(|&&var| self.is_restriction(var)).find_map(|&var| {
                let scope = self.binder(var).scope;
                let later = &calls[calls.partition_point(|call| call.span.start < scope.start)..];
                let mut inside = later.iter().take_while(|call| call.span.start < scope.end && steps.next().is_some());
                inside.find_map(|call| Some((var, call.span, *leads_to.get(&ItemId(call.callee))?)))
            });
            let Some((var, call, span)) = found else { continue };
            if self.explained.insert(self.variables[name]) {
                findings.warn("free-in-definition", span, |warning| {
                    let definition = subject.defined(subject.item_at(span)).map(|name| subject.quote(name));
                    let (name, definition) = (subject.quote(span), definition.unwrap_or_default());
                    warning
                        .saying(format!("`{name}` is free in `{definition}`, so it is not the `{name}` of its caller"))
                        .with_related(self.binder(var).span, "the caller restricts it here")
                        .with_related(call, "this call leads there")
                        .with_help(format!("make `{name}` a parameter of `{definition}`"))
                });
                self.explained.insert(var);
            }
        }
    }

    /// `(# server) sever![]`
    fn typos_of_unused(&mut self, unused: &[VarId], findings: &mut Findings) {
        let subject = self.subject;
        let mut steps = 0..SEARCH_STEPS.max(unused.len());
        for &var in unused {
            if self.explained.contains(&var) {
                continue;
            }
            let WrittenBinder { span: meant, scope, .. } = self.binder(var);
            let candidates =
                self.variables.iter().take_while(|_| steps.next().is_some()).filter_map(|(name, &free)| {
                    let span = self.use_within(name, scope.start, scope.end)?;
                    let slips = slips(subject.slice(span), subject.slice(meant))?;
                    (!self.explained.contains(&free)).then_some((slips, span, free))
                });
            let Some((_, span, free)) = candidates.min() else { continue };
            findings.warn("likely-typo", span, |warning| {
                let (written, restricted) = (subject.quote(span), subject.quote(meant));
                warning
                    .saying(format!("`{written}` is free, while `{restricted}` is restricted but never used"))
                    .with_related(meant, "restricted here")
                    .with_help(format!("did you mean `{restricted}`?"))
            });
            self.explained.extend([free, var]);
        }
    }

    /// `(# server)(server?[] | sevrer![])`. The evidence is weaker here, so more is asked of the spellings.
    fn lone_typos(&self, findings: &mut Findings) {
        let (subject, binders) = (self.subject, &self.subject.lowered.written.binders);
        let mut steps = 0..SEARCH_STEPS.max(binders.len());
        for (name, uses) in self.uses.iter().filter(|&(name, _)| !self.explained.contains(&self.variables[name])) {
            let &[span] = uses else { continue };
            let written = subject.slice(span);
            // Names that are numbered, primed or differ in their last letter come in families.
            if written.len() < MIN_LONE_TYPO_BYTES || !written.chars().all(|c| c.is_alphabetic() || c == '_') {
                continue;
            }
            let stem = &written[..written.floor_char_boundary(written.len() - 1)];
            let is_slip_for = |meant: &str| {
                !meant.starts_with(stem) && meant.len() >= MIN_LONE_TYPO_BYTES && slips(written, meant) == Some(1)
            };
            // Binders are numbered in text order, so those around the use come before the name.
            let earlier = (1..self.variables[name].index()).rev().map(VarId::at).take_while(|_| steps.next().is_some());
            let meant =
                earlier.filter(|&var| subject.lowered.shape.binders[var] != Binder::Free).map(|var| binders[var]).find(
                    |binder| !binder.hidden && span.start < binder.scope.end && is_slip_for(subject.slice(binder.span)),
                );
            if let Some(meant) = meant {
                findings.warn("likely-typo", span, |warning| {
                    warning
                        .saying(format!("`{written}` is free, and is used only here"))
                        .with_related(meant.span, "a name with almost the same spelling is bound here")
                        .with_help(format!("did you mean `{}`?", subject.quote(meant.span)))
                });
            }
        }
    }
}

fn position(variables: &Table<FreeId, VarId>, free: VarId) -> Option<FreeId> {
    variables.values().binary_search(&free).ok().map(FreeId::at)
}
