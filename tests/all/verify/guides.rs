//! Following a run of the counter system, without the search to fall back on.

use pidl::verify::{Meeting, follow};
use pidl::{FreeNames, Meter, Stop};

use super::Case;

/// The length of the run that follows `guide`, whose steps are the labels of a receiver and a sender.
fn followed(text: &str, property: &str, guide: &[(usize, usize)]) -> Option<usize> {
    let case = Case::new(text, FreeNames::Open);
    let core = &case.system.core;
    let meeting =
        |&(receiver, sender): &_| Meeting { receiver: core.labelled(receiver), sender: core.labelled(sender) };
    let guide: Vec<_> = guide.iter().map(meeting).collect();
    let run = follow(core, &case.context, &case.goal(property), &guide, &Meter::new(&Stop::default()))?;
    Some(run.script().steps.len())
}

#[test]
fn an_output_written_alike_stands_for_the_sender() {
    let text = "(# a, b, z)(b?[]a![] | (a![] + 0) | a?[]z![])";
    assert_eq!(followed(text, "unreachable(z![])", &[(4, 2)]), Some(1));
}

#[test]
fn threads_are_drawn_until_the_names_work_out() {
    let text = "(# new, c, z)(*new?[](# n)(c![n] | c![n]) | new![] | new![] | c?[x]c?[y][x=y]z![])";
    assert_eq!(followed(text, "unreachable(z![])", &[(1, 4), (1, 5), (6, 2), (7, 3)]), Some(4));
}

#[test]
fn a_guide_that_names_forbid_gives_no_run() {
    let text = "(# new, c, z)(*new?[](# n)c![n] | new![] | new![] | c?[x]c?[y][x=y]z![])";
    assert_eq!(followed(text, "unreachable(z![])", &[(1, 3), (1, 4), (5, 2), (6, 2)]), None);
}

#[test]
fn every_kind_of_breach_is_pointed_out() {
    let text = "*in?[x](# n)(out![n] | (x![n] + 0))";
    let guide = [(1, 0), (0, 2), (1, 0), (1, 0)];
    for property in ["secret(n)", "count(x![n]) <= 1 per x", "exclusive(x![n], out![n])", "same_instance(x, n) at @3"] {
        assert_eq!(followed(text, property, &guide), Some(4), "{property}");
    }
    assert!(followed(text, "never(n -> x)", &guide).is_some());
}
