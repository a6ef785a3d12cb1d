//! The lints and the rule files that come with pidl.

use std::fs::read_to_string;

use pidl::extension::Rules;

use super::{compile, findings};
use crate::support::{example, project_path, system};

fn check(name: &str, extra: &str) -> Rules {
    compile(&[&read_to_string(project_path(&format!("rules/checks/{name}.dl"))).unwrap(), extra])
}

/// What one rule file finds, apart from the lints.
fn found(name: &str, extra: &str, system: &pidl::System) -> Vec<String> {
    let all = findings(system, &check(name, extra));
    all.iter().filter_map(|finding| Some(finding.strip_prefix(name)?.trim().to_owned())).collect()
}

#[test]
fn each_rule_file_finds_its_fault_in_the_shop() {
    let shop = example("rules/shop");
    assert_eq!(found("unreceived-message", "", &shop), ["card![]"]);
    assert_eq!(found("unserved-input", "", &shop), ["*refund?[amount]", "ack?[]"]);
    assert_eq!(found("possible-arity-clash", "", &shop), ["reply![item]"]);
    assert_eq!(found("forbidden-flow", r#"forbidden_flow("card", "entry")."#, &shop), ["entry"]);
    assert_eq!(found("needless-restriction", "", &shop), ["spare", "catalogue"]);
}

#[test]
fn a_forbidden_flow_is_silent_only_if_it_names_something() {
    let shop = example("rules/shop");
    assert!(found("forbidden-flow", r#"forbidden_flow("card", "receipt")."#, &shop).is_empty());
    assert_eq!(found("forbidden-flow", r#"forbidden_flow("crad", "entyr")."#, &shop).len(), 2);
}

#[test]
fn the_intruder_receives_and_serves() {
    let open = system("out![] | in?[x]0");
    assert!(found("unreceived-message", "", &open).is_empty() && found("unserved-input", "", &open).is_empty());
    assert_eq!(found("unserved-input", "", &system("def P[] = 0; tau.0")).len(), 1);
}

#[test]
fn a_channel_at_two_arities_is_always_reported() {
    for (text, expected) in [
        ("(# a)(a![a] | a?[]0 | a?[]0 | a![a,a])", &["a?[]", "a![a,a]"][..]),
        ("(# a, b)(a![b] | a?[x]x![x] | b?[]0)", &["b?[]"]),
        ("in?[x](x?[]0 | x![x])", &["x![x]"]),
        ("out![] | out![out]", &["out![out]"]),
        ("(# a, b)(a![b] | a?[reply](reply![] + reply![a]) | b?[]0)", &[]),
        ("(# a)a![] | (# a)a![a]", &[]),
        ("in?[x]x![] | in?[y]y![y]", &[]),
        // One server passes on channels of both arities, and nothing says that they are mixed up.
        ("(# id, a, b, r, s)(*id?[x,k]k![x] | id![a,r] | id![b,s] | r?[u]u![] | s?[v]v![v] | a?[]0 | b?[w]0)", &[]),
    ] {
        let expected: Vec<_> = expected.iter().map(|agent| format!("arity-clash {agent}")).collect();
        assert_eq!(findings(&system(text), &Rules::default()), expected, "{text}");
    }
}

#[test]
fn the_lints_are_silent_on_the_correct_examples() {
    for name in ["ftp", "ring", "token-ring"] {
        assert_eq!(findings(&example(name), &Rules::default()), [""; 0], "{name}");
    }
}
