//! After any edits, the long-lived rules equal a fresh evaluation.

use fastrand::Rng;
use pidl::extension::Live;
use pidl::facts::StableIds;
use pidl::ids::{Id, Table};
use pidl::{Stop, System};

use super::{analyse, compile};
use crate::support::{project_path, random_system, system};

/// Any different numbers will do, and fresh ones at each version are the hardest case.
fn shuffled<K: Id>(rng: &mut Rng, len: usize, fixed: usize) -> Table<K, u32> {
    let mut numbers: Vec<u32> = (0..len as u32 + 3).collect();
    rng.shuffle(&mut numbers[fixed..]);
    numbers[..len].to_vec().into()
}

fn ids(rng: &mut Rng, system: &System) -> StableIds {
    let core = &system.core;
    let (agents, blocks) = (shuffled(rng, core.agents.len(), 0), shuffled(rng, core.blocks.len(), 0));
    StableIds { agents, variables: shuffled(rng, core.binders.len(), 1), blocks }
}

#[test]
fn updates_equal_fresh_evaluations() {
    let files = project_path("rules/checks").read_dir().unwrap();
    let shipped: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let programs = [
        &format!(r#"{shipped} forbidden_flow("c1", "v2"). .output meets, position, sender, finding .printsize holds"#),
        r#"known(name) :- spelling(name, "c0"). .output escaped"#,
        // Each of these can tell how agents are numbered.
        ".decl r(a: Agent) .output r r(a) :- reachable(a), reachable(b), a < b.",
        ".decl r(a: Agent) .output r r(a) :- a = min b : { reachable(b) }.",
        ".decl r(a: Agent) .output r r(a) :- reachable(a), reachable(a + 1).",
        ".decl r(a: Agent) .output r r(a) :- reachable(a), a != 2.",
        ".decl r(a: Agent) .output r r(2).",
        ".decl r(a: number) .output r r(a) :- reachable(a).",
        ".decl r(a: symbol) .output r r(to_string(a)) :- reachable(a).",
        ".decl r(a: Agent) .output r r(a) :- at_most(_, a).",
    ];
    let mut rng = Rng::with_seed(1);
    for program in programs {
        let rules = compile(&[program]);
        let mut live = Live::new(rules.clone());
        for _ in 0..10 {
            let system = system(&random_system(rng.u64(..500)));
            let (analysis, stop) = (analyse(&system, &rules), Stop::default());
            let updated = live.update(&system, &analysis, &ids(&mut rng, &system), &stop).unwrap();
            assert_eq!(updated, rules.evaluate(&system, &analysis, &stop).unwrap(), "{program}");
        }
    }
}

#[test]
fn an_update_after_a_failure_is_right() {
    let rules = compile(&[".decl r(n: number) .output r r(6 / (n - 1)) :- n = count : { reachable(_) }."]);
    let (mut live, mut rng) = (Live::new(rules.clone()), Rng::with_seed(2));
    let mut update = |text| {
        let system = system(text);
        let updated = live.update(&system, &analyse(&system, &rules), &ids(&mut rng, &system), &Stop::default());
        updated.map(|extension| extension.relations[0].rows.concat().iter().map(ToString::to_string).collect()).ok()
    };
    let results: [Option<String>; 3] = ["a![] | a![]", "a![]", "a![] | a![] | a![]"].map(&mut update);
    assert_eq!(results, [Some("6".into()), None, Some("3".into())]);
}
