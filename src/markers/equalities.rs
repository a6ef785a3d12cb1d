//! What must be equal in every thread of a block: names, their markers, and enclosing instances.
//!
//! Letter counts cannot tell apart markers that branch, and this domain can. An element is a
//! partition of a block's terms, and stands for the threads in which each class has one value. Top
//! has only singletons, bottom is a block with no partition, and join intersects classes. It knows
//! nothing of what differs.

use smallvec::SmallVec;

use crate::ids::{Groups, Table};
use crate::system::{Action, AgentId, BlockId, Core, Entry, Guard, VarId};
use crate::union_find::UnionFind;

/// Something that has a value in each thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Term {
    /// The empty marker.
    Empty,
    /// The marker of the enclosing instance of this resource.
    Instance(AgentId),
    /// The name in this variable. Its marker is the next term.
    Name(VarId),
    Marker,
}

/// For each term, the first one that it equals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition(Box<[u32]>);

impl Partition {
    /// Terms with the same label are equal.
    pub fn from_labels<L: Ord>(labels: impl Iterator<Item = L>) -> Self {
        let mut sorted: SmallVec<[(L, u32); 32]> = labels.zip(0..).collect();
        sorted.sort_unstable();
        let mut firsts = vec![0; sorted.len()];
        for class in sorted.chunk_by(|left, right| left.0 == right.0) {
            class.iter().for_each(|&(_, at)| firsts[at as usize] = class[0].1);
        }
        Self(firsts.into())
    }

    /// The equalities of both.
    pub fn join(&self, other: &Self) -> Self {
        Self::from_labels(self.0.iter().zip(&other.0))
    }

    /// The equalities of either.
    #[cfg(test)]
    pub fn meet(&self, other: &Self) -> Self {
        let mut classes = UnionFind::new(self.0.len());
        [self, other].iter().for_each(|partition| partition.add_to(&mut classes, 0));
        Self::from_labels((0..self.0.len() as u32).map(|at| classes.find(at)))
    }

    fn add_to(&self, classes: &mut UnionFind, offset: u32) {
        for (at, &class) in (0..).zip(&self.0) {
            classes.unite(offset + class, offset + at);
        }
    }
}

/// The partition of each block that has started.
#[derive(Clone, Debug)]
pub struct Equalities {
    /// A block's terms are those of its parent, then its instance, parameters and restrictions.
    terms: Groups<BlockId, Term>,
    /// Where the name of each variable is among the terms. A constant has no terms.
    places: Table<VarId, Option<u32>>,
    partitions: Table<BlockId, Option<Partition>>,
    /// How often each partition has changed, and what the sum of those was when each step was last taken.
    versions: Table<BlockId, u32>,
    picked: Table<BlockId, u32>,
    met: Vec<u32>,
}

/// The terms of one or two threads, side by side, and the equalities among them.
struct Threads {
    terms: Vec<Term>,
    /// Where the second thread's terms begin.
    second: u32,
    classes: UnionFind,
}

impl Equalities {
    /// Gives `None` if the blocks would have more than `limit` terms in all.
    pub fn new(core: &Core, meetings: usize, limit: usize) -> Option<Self> {
        let (mut terms, mut places) = (Groups::<BlockId, Term>::default(), Table::filled(core.binders.len(), None));
        for (block, &entry) in core.blocks.iter() {
            let mut list = core.parent(block).map_or(vec![Term::Empty], |parent| terms[parent].to_vec());
            let mut parameters: &[VarId] = &[];
            if let Entry::After(agent) = entry {
                let action = core.agents[agent].action;
                list.extend((action == Action::Resource).then_some(Term::Instance(agent)));
                parameters = if action == Action::Output { &[] } else { &core.names[agent] };
            }
            for &var in parameters.iter().chain(core.restrictions_in(block)).filter(|&&var| !core.is_constant(var)) {
                places[var] = Some(list.len() as u32);
                list.extend([Term::Name(var), Term::Marker]);
            }
            terms.push(list);
            if terms.values().len() > limit {
                return None;
            }
        }
        let mut partitions = Table::filled(core.blocks.len(), None);
        partitions[BlockId::ROOT] = Some(Partition(Box::new([0])));
        let (versions, picked) = (Table::filled(core.blocks.len(), 1), Table::filled(core.blocks.len(), 0));
        Some(Self { terms, places, partitions, versions, picked, met: vec![0; meetings] })
    }

    /// Whether the names in `left` and `right` have the same marker in each thread of `block`.
    pub fn same_marker(&self, block: BlockId, left: VarId, right: VarId) -> bool {
        let class = |var| self.partitions[block].as_ref()?.0.get(self.marker_place(var, 0) as usize);
        class(left).is_some() && class(left) == class(right)
    }

    /// Whether `left` and `right` hold the same name in each thread of `block`.
    pub fn same_name(&self, block: BlockId, left: VarId, right: VarId) -> bool {
        let class = |var| Some(self.partitions[block].as_ref()?.0[self.places[var]? as usize]);
        left == right || (class(left).is_some() && class(left) == class(right))
    }

    /// Starts `arm` from `parent`. Returns whether its partition changed.
    pub fn pick(&mut self, parent: BlockId, arm: BlockId, guard: Option<Guard>) -> bool {
        if std::mem::replace(&mut self.picked[arm], self.versions[parent]) == self.versions[parent] {
            return false;
        }
        let mut thread = self.threads([parent, BlockId::ROOT]);
        if let Some(guard) = guard.filter(|guard| guard.equal) {
            self.unite_names(&mut thread, (guard.left, 0), (guard.right, 0));
        }
        let labels = thread.labels(0..thread.second);
        self.start(arm, labels)
    }

    /// Takes the meeting `id`, of two parties on a name of `name`. Returns the continuations whose partition changed.
    pub fn meet(&mut self, core: &Core, id: usize, parties: [Option<AgentId>; 2], name: VarId) -> [Option<BlockId>; 2] {
        let [receiver, sender] = parties;
        // Like a thread at the root, the intruder has no terms but the empty marker.
        let blocks = parties.map(|party| party.map_or(BlockId::ROOT, |agent| core.agents[agent].block));
        let version = self.versions[blocks[0]] + self.versions[blocks[1]];
        if std::mem::replace(&mut self.met[id], version) == version {
            return [None, None];
        }
        let mut both = self.threads(blocks);
        let (second, end) = (both.second, both.terms.len() as u32);
        both.classes.unite(0, second);
        let channels = [(receiver, 0), (sender, second)].map(|(party, at)| Some((core.agents[party?].channel, at)));
        for channel in channels.into_iter().flatten().filter(|_| core.is_constant(name)) {
            self.unite_names(&mut both, channel, (name, 0));
        }
        if let [Some(left), Some(right)] = channels {
            self.unite_names(&mut both, left, right);
        }

        let after_input = receiver.and_then(|receiver| core.agents[receiver].body.map(|body| (receiver, body)));
        let after_input = after_input.filter(|&(receiver, body)| {
            let mut labels = both.labels(0..second);
            labels.extend((core.agents[receiver].action == Action::Resource).then_some(Label::Fresh(labels.len())));
            for position in 0..core.names[receiver].len() {
                labels.extend(match sender.map(|sender| core.names[sender][position]) {
                    None => [Label::Fresh(labels.len()), Label::Fresh(labels.len() + 1)],
                    Some(sent) => match self.places[sent] {
                        Some(at) => [both.label(second + at), both.label(second + at + 1)],
                        None => [Label::Constant(sent), both.label(0)],
                    },
                });
            }
            self.start(body, labels)
        });
        let after_output = sender.and_then(|sender| core.agents[sender].body);
        [after_input.map(|(_, body)| body), after_output.filter(|&body| self.start(body, both.labels(second..end)))]
    }

    /// Adds the restrictions of `block` to the `labels` of its other terms, and joins the result in.
    fn start(&mut self, block: BlockId, mut labels: Vec<Label>) -> bool {
        let terms = &self.terms[block];
        let instance = labels[terms.iter().rposition(|term| matches!(term, Term::Instance(_))).unwrap_or(0)];
        while labels.len() < terms.len() {
            labels.extend([Label::Fresh(labels.len()), instance]);
        }
        let fresh = Partition::from_labels(labels.into_iter());
        let joined = match &self.partitions[block] {
            Some(old) if *old == fresh => return false,
            Some(old) => old.join(&fresh),
            None => fresh,
        };
        let changed = self.partitions[block].replace(joined) != self.partitions[block];
        self.versions[block] += u32::from(changed);
        changed
    }

    fn threads(&self, [first, second]: [BlockId; 2]) -> Threads {
        let terms = [&self.terms[first], &self.terms[second]].concat();
        let mut threads =
            Threads { second: self.terms[first].len() as u32, classes: UnionFind::new(terms.len()), terms };
        for (block, offset) in [(first, 0), (second, threads.second)] {
            let partition = self.partitions[block].as_ref().expect("only a block that has started takes a step");
            partition.add_to(&mut threads.classes, offset);
        }
        threads
    }

    /// Takes two variables, each with the offset of its thread, for one name.
    fn unite_names(&self, threads: &mut Threads, left: (VarId, u32), right: (VarId, u32)) {
        if let (Some(left_at), Some(right_at)) = (self.places[left.0], self.places[right.0]) {
            threads.classes.unite(left.1 + left_at, right.1 + right_at);
        }
        threads.classes.unite(self.marker_place(left.0, left.1), self.marker_place(right.0, right.1));
        threads.close();
    }

    fn marker_place(&self, var: VarId, offset: u32) -> u32 {
        self.places[var].map_or(0, |at| offset + at + 1)
    }
}

/// The value of a term, while a partition is being built.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Class(u32),
    Constant(VarId),
    Fresh(usize),
}

impl Threads {
    fn label(&mut self, at: u32) -> Label {
        Label::Class(self.classes.find(at))
    }

    fn labels(&mut self, range: std::ops::Range<u32>) -> Vec<Label> {
        range.map(|at| self.label(at)).collect()
    }

    /// Applies both laws until they add nothing. Each round but the last merges two classes.
    fn close(&mut self) {
        while self.unite_markers_of_equal_names() | self.unite_terms_of_one_instance() {}
    }

    fn unite_markers_of_equal_names(&mut self) -> bool {
        let mut changed = false;
        for (at, term) in (0..).zip(&self.terms) {
            if matches!(term, Term::Name(_)) {
                // A name is only ever united with names, so the term after its root is a marker too.
                let root = self.classes.find(at);
                changed |= self.classes.unite(root + 1, at + 1);
            }
        }
        changed
    }

    /// A binder runs once under one marker. So two threads of one instance agree on every term
    /// that they both have from that instance, and from all that enclose it.
    fn unite_terms_of_one_instance(&mut self) -> bool {
        let (first, second) = self.terms.split_at(self.second as usize);
        let common = first.iter().zip(second).take_while(|(left, right)| left == right).count();
        let (mut agreed, mut in_same_instance) = (0, true);
        for (at, term) in (0..).zip(&first[..common]) {
            if matches!(term, Term::Instance(_)) {
                in_same_instance = self.classes.find(at) == self.classes.find(self.second + at);
            }
            if in_same_instance {
                agreed = at + 1;
            }
        }
        (0..agreed).fold(false, |changed, at| self.classes.unite(at, self.second + at) | changed)
    }
}
