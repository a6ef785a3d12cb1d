//! Integer and Boolean expressions that share their parts, simplified as they are built.
//!
//! Each integer has an interval that holds whatever the inputs are. A comparison that the intervals settle becomes a
//! constant, which spares the solver the paths through a long run of `if`s.

use dashu_int::IBig;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::ids::{Id, id_type};
use crate::tinyscript::program::VariableId;
use crate::tinyscript::value::fits;

id_type! {
    /// An expression. Its operands have smaller ids.
    pub NodeId
}

impl NodeId {
    pub const FALSE: NodeId = NodeId(0);
    pub const TRUE: NodeId = NodeId(1);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Number(IBig),
    /// The first value of a variable.
    Input(VariableId),
    /// An integer of which nothing is known.
    AnyNumber(usize),
    /// `factor * base + offset`, where the base is neither a number nor itself of this form.
    Linear(IBig, NodeId, IBig),
    Sum(NodeId, NodeId),
    Product(NodeId, NodeId),
    /// If the first, then the second, else the third.
    Choice(NodeId, NodeId, NodeId),
    Truth(bool),
    /// A condition of which nothing is known.
    AnyTruth(usize),
    Less(NodeId, NodeId),
    Equal(NodeId, NodeId),
    Not(NodeId),
    And(NodeId, NodeId),
    Or(NodeId, NodeId),
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = NodeId> + use<> {
        let (operands, count) = match *self {
            Node::Linear(_, a, _) | Node::Not(a) => ([a; 3], 1),
            Node::Sum(a, b) | Node::Product(a, b) | Node::Less(a, b) | Node::Equal(a, b) => ([a, b, b], 2),
            Node::And(a, b) | Node::Or(a, b) => ([a, b, b], 2),
            Node::Choice(a, b, c) => ([a, b, c], 3),
            _ => ([NodeId::FALSE; 3], 0),
        };
        operands.into_iter().take(count)
    }
}

/// What is known of an expression without a solver. A bound of `None` is infinite, or does not fit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Known {
    pub low: Option<i64>,
    pub high: Option<i64>,
    /// Whether it multiplies two unknowns anywhere.
    pub nonlinear: bool,
}

pub struct Graph {
    nodes: IndexMap<Node, Known, FxBuildHasher>,
}

impl Graph {
    pub fn new() -> Self {
        Self { nodes: [false, true].map(|value| (Node::Truth(value), Known::default())).into_iter().collect() }
    }

    pub fn node(&self, id: NodeId) -> &Node {
        self.nodes.get_index(id.index()).expect("ids come from this graph").0
    }

    pub fn known(&self, id: NodeId) -> Known {
        self.nodes[id.index()]
    }

    pub fn number(&mut self, number: impl Into<IBig>) -> NodeId {
        self.linear(IBig::ZERO, None, number.into())
    }

    pub fn input(&mut self, variable: VariableId) -> NodeId {
        self.add(Node::Input(variable))
    }

    pub fn any_number(&mut self) -> NodeId {
        self.add(Node::AnyNumber(self.nodes.len()))
    }

    pub fn any_truth(&mut self) -> NodeId {
        self.add(Node::AnyTruth(self.nodes.len()))
    }

    pub fn sum(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let ((a_factor, a_base, a_offset), (b_factor, b_base, b_offset)) = (self.parts(a), self.parts(b));
        if a_base.is_none() || b_base.is_none() || a_base == b_base {
            return self.linear(a_factor + b_factor, a_base.or(b_base), a_offset + b_offset);
        }
        let (a, b) = (self.linear(a_factor, a_base, IBig::ZERO), self.linear(b_factor, b_base, IBig::ZERO));
        let base = self.add(Node::Sum(a.min(b), a.max(b)));
        self.linear(IBig::ONE, Some(base), a_offset + b_offset)
    }

    pub fn difference(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let negated = self.scaled(&IBig::NEG_ONE, b);
        self.sum(a, negated)
    }

    pub fn scaled(&mut self, by: &IBig, a: NodeId) -> NodeId {
        let (factor, base, offset) = self.parts(a);
        self.linear(by * factor, base, by * offset)
    }

    pub fn product(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (self.node(a).clone(), self.node(b).clone()) {
            (Node::Number(by), _) => self.scaled(&by, b),
            (_, Node::Number(by)) => self.scaled(&by, a),
            _ => self.add(Node::Product(a.min(b), a.max(b))),
        }
    }

    pub fn choice(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        match *self.node(condition) {
            _ if then == otherwise => return then,
            Node::Truth(holds) => return if holds { then } else { otherwise },
            Node::Not(opposite) => return self.choice(opposite, otherwise, then),
            _ => {}
        }
        let (then_parts, otherwise_parts) = (self.parts(then), self.parts(otherwise));
        if then_parts.1.is_none() || (&then_parts.0, then_parts.1) != (&otherwise_parts.0, otherwise_parts.1) {
            return self.add(Node::Choice(condition, then, otherwise));
        }
        // Only the offsets differ. A choice between numbers has bounds, which the whole may lack.
        let shared = self.linear(then_parts.0, then_parts.1, IBig::ZERO);
        let (then, otherwise) = (self.number(then_parts.2), self.number(otherwise_parts.2));
        let offset = self.choice(condition, then, otherwise);
        self.sum(shared, offset)
    }

    pub fn less(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match self.constant_gap(a, b) {
            Some(gap) => Self::truth(gap < IBig::ZERO),
            None if self.always_below(a, b) => NodeId::TRUE,
            None if self.known(b).high.zip(self.known(a).low).is_some_and(|(high, low)| high <= low) => NodeId::FALSE,
            None => self.add(Node::Less(a, b)),
        }
    }

    pub fn at_most(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let greater = self.less(b, a);
        self.not(greater)
    }

    pub fn equal(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match self.constant_gap(a, b) {
            Some(gap) => Self::truth(gap.is_zero()),
            None if self.always_below(a, b) || self.always_below(b, a) => NodeId::FALSE,
            None => self.add(Node::Equal(a.min(b), a.max(b))),
        }
    }

    /// `a - b`, if that is plainly a constant.
    pub fn constant_gap(&self, a: NodeId, b: NodeId) -> Option<IBig> {
        let ((a_factor, a_base, a_offset), (b_factor, b_base, b_offset)) = (self.parts(a), self.parts(b));
        (a_base == b_base && a_factor == b_factor).then(|| a_offset - b_offset)
    }

    pub fn truth(value: bool) -> NodeId {
        if value { NodeId::TRUE } else { NodeId::FALSE }
    }

    pub fn not(&mut self, a: NodeId) -> NodeId {
        match *self.node(a) {
            Node::Truth(value) => Self::truth(!value),
            Node::Not(opposite) => opposite,
            _ => self.add(Node::Not(a)),
        }
    }

    /// A path's condition goes on the left, so that a guard that it has just passed is recognised.
    pub fn and(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let latest = if let Node::And(_, latest) = *self.node(a) { latest } else { a };
        match (a, b) {
            (NodeId::FALSE, _) | (_, NodeId::FALSE) => NodeId::FALSE,
            (NodeId::TRUE, other) | (other, NodeId::TRUE) => other,
            _ if b == a || b == latest => a,
            _ if self.are_opposite(a, b) || self.are_opposite(latest, b) => NodeId::FALSE,
            _ => self.add(Node::And(a, b)),
        }
    }

    pub fn or(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (a, b) {
            (NodeId::TRUE, _) | (_, NodeId::TRUE) => NodeId::TRUE,
            (NodeId::FALSE, other) | (other, NodeId::FALSE) => other,
            _ if a == b => a,
            _ if self.are_opposite(a, b) => NodeId::TRUE,
            _ => self.add(Node::Or(a, b)),
        }
    }

    pub fn implies(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let not_a = self.not(a);
        self.or(not_a, b)
    }

    fn are_opposite(&self, a: NodeId, b: NodeId) -> bool {
        *self.node(a) == Node::Not(b) || *self.node(b) == Node::Not(a)
    }

    fn always_below(&self, a: NodeId, b: NodeId) -> bool {
        self.known(a).high.zip(self.known(b).low).is_some_and(|(high, low)| high < low)
    }

    /// The factor, base and offset of an integer. A number has no base, and a factor of 0.
    fn parts(&self, id: NodeId) -> (IBig, Option<NodeId>, IBig) {
        match self.node(id) {
            Node::Number(number) => (IBig::ZERO, None, number.clone()),
            Node::Linear(factor, base, offset) => (factor.clone(), Some(*base), offset.clone()),
            _ => (IBig::ONE, Some(id), IBig::ZERO),
        }
    }

    /// A number that is too large is forgotten. That only adds runs, and a run counts only once it is replayed.
    fn linear(&mut self, factor: IBig, base: Option<NodeId>, offset: IBig) -> NodeId {
        match base.filter(|_| !factor.is_zero()) {
            _ if !fits(&factor) || !fits(&offset) => self.any_number(),
            None => self.add(Node::Number(offset)),
            Some(base) if factor.is_one() && offset.is_zero() => base,
            Some(base) => self.add(Node::Linear(factor, base, offset)),
        }
    }

    fn add(&mut self, node: Node) -> NodeId {
        let (low, high) = self.bounds(&node);
        let nonlinear = matches!(node, Node::Product(..)) || node.operands().any(|id| self.known(id).nonlinear);
        NodeId::at(self.nodes.insert_full(node, Known { low, high, nonlinear }).0)
    }

    fn bounds(&self, node: &Node) -> (Option<i64>, Option<i64>) {
        let small = |number: &IBig| i64::try_from(number).ok();
        let both = |a: Option<i64>, b: Option<i64>, apply: fn(i64, i64) -> Option<i64>| apply(a?, b?);
        match node {
            Node::Number(number) => (small(number), small(number)),
            Node::Linear(factor, base, offset) => {
                let Known { low, high, .. } = self.known(*base);
                let image = |end| both(both(end, small(factor), i64::checked_mul), small(offset), i64::checked_add);
                if *factor > IBig::ZERO { (image(low), image(high)) } else { (image(high), image(low)) }
            }
            Node::Sum(a, b) => {
                let (a, b) = (self.known(*a), self.known(*b));
                (both(a.low, b.low, i64::checked_add), both(a.high, b.high, i64::checked_add))
            }
            Node::Product(a, b) if a == b => (Some(0), None),
            Node::Choice(_, a, b) => {
                let (a, b) = (self.known(*a), self.known(*b));
                (both(a.low, b.low, |a, b| Some(a.min(b))), both(a.high, b.high, |a, b| Some(a.max(b))))
            }
            _ => (None, None),
        }
    }
}
