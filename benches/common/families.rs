//! Large systems of four shapes. Each takes about the number of agents that it should have.

use fastrand::Rng;

/// Writes a system of about so many agents.
pub type Family = fn(usize) -> String;

/// Many small clusters: a server with a pool of ports, and a factory of clients that call it for ever.
pub fn servers(agents: usize) -> String {
    let mut system = System::new();
    for n in 0..agents.div_ceil(16) {
        system.restrict([format!("spawn{n}"), format!("server{n}"), format!("slot{n}")]);
        let client = format!("*inbox{n}?[]server{n}![inbox{n},query{n}] | inbox{n}![]");
        let serve = format!("slot{n}?[](work{n}![data{n}] | work{n}?[result{n}](caller{n}![result{n}] | slot{n}![]))");
        system.start(format!("*spawn{n}?[](# inbox{n}, query{n})({client} | spawn{n}![])"), 1);
        system.start(format!("*server{n}?[caller{n},data{n}](# work{n})({serve} + caller{n}![])"), 1);
        let ports = system.rng.usize(1..=5);
        system.start(format!("slot{n}![]"), ports);
        system.start(format!("spawn{n}![]"), 1);
    }
    system.text()
}

/// One deep chain, written in no order: each stage hands a job on, and the last returns its credit.
pub fn pipeline(agents: usize) -> String {
    let (mut system, last) = (System::new(), agents.div_ceil(2));
    system.restrict((0..=last).map(|n| format!("stage{n}")).chain(["credit".to_owned()]));
    (0..last).for_each(|n| system.start(format!("*stage{n}?[item{n}]stage{}![item{n}]", n + 1), 1));
    system.start("*credit?[](# job)stage0![job]".to_owned(), 1);
    system.start(format!("*stage{last}?[finished]credit![]"), 1);
    system.start("credit![]".to_owned(), 4);
    system.rng.shuffle(&mut system.parts);
    system.text()
}

/// A call graph: under its lock, a service answers or calls one of two later ones. One in 500 is public.
pub fn services(agents: usize) -> String {
    let (mut system, count) = (System::new(), agents.div_ceil(13));
    for n in 0..count {
        system.restrict([format!("mutex{n}")].into_iter().chain((n % 500 > 0).then(|| format!("service{n}"))));
        let answer = format!("(reply{n}![input{n}] | mutex{n}![])");
        let callees = [("near", n + 1), ("far", n + system.rng.usize(2..=12))];
        let calls = callees.into_iter().filter(|&(_, callee)| callee < count).map(|(tag, callee)| {
            let (value, back) = (format!("{tag}_value{n}"), format!("{tag}_back{n}"));
            format!(" + (# {back}, {value})(service{callee}![{value},{back}] | {back}?[{tag}_result{n}]{answer})")
        });
        system.start(format!("*service{n}?[input{n},reply{n}]mutex{n}?[]({answer}{})", String::from_iter(calls)), 1);
        system.start(format!("mutex{n}![]"), 1);
    }
    system.text()
}

/// A dense hub: every publisher's messages reach every subscriber, which logs them.
pub fn broker(agents: usize) -> String {
    let (mut system, count) = (System::new(), agents.div_ceil(6));
    system.restrict(["hub".to_owned()]);
    for n in 0..count {
        system.restrict([format!("timer{n}"), format!("journal{n}")]);
        system.start(format!("*timer{n}?[](# news{n})hub![news{n}]timer{n}![]"), 1);
        system.start(format!("timer{n}![]"), 1);
        let journal = system.rng.usize(..count);
        system.start(format!("*hub?[heard{n}]journal{journal}![heard{n}]"), 1);
    }
    system.text()
}

/// Parallel parts under one list of restrictions.
pub struct System {
    pub rng: Rng,
    names: Vec<String>,
    parts: Vec<String>,
}

impl System {
    pub fn new() -> Self {
        Self { rng: Rng::with_seed(1), names: Vec::new(), parts: Vec::new() }
    }

    pub fn restrict(&mut self, names: impl IntoIterator<Item = String>) {
        self.names.extend(names);
    }

    pub fn start(&mut self, part: String, copies: usize) {
        self.parts.extend(std::iter::repeat_n(part, copies));
    }

    pub fn text(&self) -> String {
        format!("(# {})\n( {}\n)\n", self.names.join(", "), self.parts.join("\n| "))
    }
}
