//! Inputs of many shapes. Each takes about the number of agents, or statements, that it should have.

use fastrand::Rng;
use itertools::Itertools;

use crate::common::families::{self, System};

/// A binary tree of resources, each of which starts its two children and reports to its parent.
pub fn tree(agents: usize) -> String {
    let (mut system, inner) = (System::new(), agents.div_ceil(6));
    system.restrict((0..=2 * inner).map(|n| format!("node{n}")).chain(["top".to_owned()]));
    for n in 0..inner {
        let children = format!("node{}![own{n}] | node{}![own{n}]", 2 * n + 1, 2 * n + 2);
        system.start(format!("*node{n}?[parent{n}](# own{n})({children} | own{n}?[]own{n}?[]parent{n}![])"), 1);
    }
    system.start(format!("node0![top] | *node{}?[leaf]leaf![]", 2 * inner), 1);
    system.text()
}

/// A torus, on which a few named tokens go right or down.
pub fn mesh(agents: usize) -> String {
    let (mut system, side) = (System::new(), (agents / 3).isqrt());
    let cell = |x: usize, y: usize| format!("cell{}_{}", x % side, y % side);
    for (x, y) in (0..side).cartesian_product(0..side) {
        system.restrict([cell(x, y)]);
        system.start(format!("*{}?[token]({}![token] + {}![token])", cell(x, y), cell(x + 1, y), cell(x, y + 1)), 1);
    }
    system.start(format!("(# made){}![made]", cell(0, 0)), 3);
    system.text()
}

/// A ring of resources, each of which swaps the token for a new one.
pub fn ring(agents: usize) -> String {
    let (mut system, count) = (System::new(), agents.div_ceil(2));
    system.restrict((0..count).map(|n| format!("link{n}")));
    (0..count).for_each(|n| system.start(format!("*link{n}?[old](# new)link{}![new]", (n + 1) % count), 1));
    system.start("link0![link0]".to_owned(), 1);
    system.text()
}

/// As many senders as receivers on one channel, so that the result is quadratic.
pub fn crowd(agents: usize) -> String {
    let mut system = System::new();
    system.restrict(["line".to_owned()]);
    (0..agents / 2).for_each(|n| system.start(format!("(# word{n})line![word{n}] | line?[heard{n}]"), 1));
    system.text()
}

/// Chains of ten relays, which turn their 50 names round by one.
pub fn wide(agents: usize) -> String {
    let mut system = System::new();
    let names = |first: usize| (first..first + 50).map(|k| format!("x{}", k % 50)).join(",");
    for n in 0..agents.div_ceil(2) {
        system.restrict([format!("relay{n}")]);
        let from =
            if n % 10 == 0 { format!("*relay{n}?[](# {})", names(0)) } else { format!("*relay{n}?[{}]", names(0)) };
        let to = if n % 10 == 9 { format!("relay{}![]", n - 9) } else { format!("relay{}![{}]", n + 1, names(1)) };
        system.start(from + &to, 1);
        system.start(format!("relay{n}![]"), usize::from(n % 10 == 0));
    }
    system.text()
}

/// A chain of resources, each with 30 choices side by side.
pub fn choices(agents: usize) -> String {
    let (mut system, count) = (System::new(), agents.div_ceil(92));
    system.restrict((0..=count).map(|n| format!("round{n}")));
    let votes = (0..30).map(|k| format!("(# v{k})((v{k}![] + no![]) | v{k}?[])")).join(" | ");
    (0..count).for_each(|n| system.start(format!("*round{n}?[](# no)({votes} | no?[]round{}![])", n + 1), 1));
    system.start("round0![]".to_owned(), 1);
    system.text()
}

/// The call graph with no name restricted at the top, so that the intruder reaches all of it.
pub fn open(agents: usize) -> String {
    families::services(agents).split_once('\n').map(|(_, parts)| parts.to_owned()).unwrap_or_default()
}

/// Small parts that all differ, so that no result can be shared.
pub fn varied(agents: usize) -> String {
    let mut system = System::new();
    for n in 0..agents.div_ceil(20) {
        let channels = (0..3).map(|k| format!("c{n}_{k}")).collect_vec();
        system.restrict(channels.clone());
        for resource in &channels {
            let scope = [&channels[..], &["got".to_owned(), "made".to_owned()]].concat();
            let body = (0..4).map(|_| random_prefix(&scope, &mut system.rng)).join(" | ");
            system.start(format!("*{resource}?[got](# made)({body})"), 1);
        }
        system.start(format!("c{n}_0![c{n}_1]"), 2);
    }
    system.text()
}

fn random_prefix(scope: &[String], rng: &mut Rng) -> String {
    let [channel, name, other] = [(); 3].map(|()| &scope[rng.usize(..scope.len())]);
    if rng.u8(..3) == 0 { format!("{channel}?[next]{other}![next]") } else { format!("{channel}![{name}]") }
}

/// Pairs of users who share a lock, in the notation of Stargazer.
pub fn stargazer(agents: usize) -> String {
    let pairs = 0..agents.div_ceil(9);
    let main = pairs.clone().map(|n| format!("new lock.(lock<> | User{n}[lock] | User{n}[lock])")).join("\n| ");
    let user = |n| format!("\nUser{n}[lock] := lock().new job.(job<> | job().(lock<> | User{n}[lock]))");
    main + &pairs.map(user).join("")
}

/// The same in the notation of pifra.
pub fn pifra(agents: usize) -> String {
    let pairs = 0..agents.div_ceil(9);
    let user =
        |n| format!("User{n}(lock) = lock(key).$job.(job'<key>.0 | job(back).(lock'<back>.0 | User{n}(lock)))\n");
    let main = pairs.clone().map(|n| format!("$lock.$key.(lock'<key>.0 | User{n}(lock) | User{n}(lock))")).join("\n| ");
    pairs.map(user).join("") + &main
}

/// A Tinyscript program of branches, on which a secret reaches the output only by a path that no run takes.
pub fn branches(statements: usize) -> String {
    let branch = |n| format!("if in{n} > 0 then total := total + {n} else total := total - 1 endif;\n");
    let guarded = "if debug > 0 then total := sec_key endif;\nif debug <= 0 then output total endif";
    format!("total := 0;\n{}{guarded}", (0..statements / 3).map(branch).join(""))
}

/// A Datalog program with its facts: the nodes that one node reaches in a random graph.
pub fn reachability(edges: usize) -> String {
    let mut rng = Rng::with_seed(1);
    let facts = (0..edges).map(|_| format!("edge({}, {}).\n", rng.usize(..edges / 3), rng.usize(..edges / 3))).join("");
    let rules = "reached(0).\nreached(to) :- reached(from), edge(from, to).\n.printsize reached";
    format!(".decl edge(from: number, to: number)\n.decl reached(node: number)\n{facts}{rules}")
}
