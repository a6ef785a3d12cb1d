//! Random stratified programs on small numbers, which use every kind of literal.

use fastrand::Rng;
use itertools::Itertools;

/// The first relations are inputs. Each later pair is a stratum.
pub const INPUTS: usize = 3;
const RELATIONS: usize = 9;
const DOMAIN: i32 = 4;

pub struct RandomProgram {
    rng: Rng,
    arities: Vec<usize>,
    variables: usize,
}

impl RandomProgram {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let arities = (0..RELATIONS).map(|_| rng.choice([0, 1, 1, 2, 2, 2, 3, 5]).unwrap()).collect();
        Self { rng, arities, variables: 0 }
    }

    pub fn text(&mut self) -> String {
        let mut lines = Vec::new();
        for relation in 0..RELATIONS {
            let columns = (0..self.arities[relation]).map(|column| format!("c{column}: number")).join(", ");
            lines.push(format!(".decl r{relation}({columns})"));
            if self.rng.u32(..4) > 0 {
                lines.push(format!(".output r{relation}"));
            }
            if self.rng.u32(..3) == 0 {
                lines.push(format!("r{relation}({}).", self.row(relation).iter().join(", ")));
            }
            let rules = if relation < INPUTS { 0 } else { self.rng.usize(1..4) };
            lines.extend((0..rules).map(|_| self.rule(relation)));
        }
        lines.join("\n")
    }

    pub fn row(&mut self, relation: usize) -> Vec<i32> {
        (0..self.arities[relation]).map(|_| self.rng.i32(0..DOMAIN)).collect()
    }

    fn rule(&mut self, head: usize) -> String {
        let lower = head - (head - INPUTS) % 2;
        let mut bound = Vec::new();
        let mut body = (0..self.rng.usize(1..4)).map(|_| self.atom(lower + 2, &mut bound, true)).collect_vec();
        for _ in 0..self.rng.usize(0..3) {
            let literal = match self.rng.u32(..6) {
                0 => format!("!{}", self.atom(lower, &mut bound, false)),
                1 => self.comparison(&bound),
                2 => format!("({} ; {})", self.comparison(&bound), self.atom(lower + 2, &mut bound, false)),
                3 => format!("{} = {}", self.term(&bound), self.fresh(&mut bound)),
                4 => format!("{} = {}", self.operand(&bound), self.aggregate(lower, &bound)),
                _ => format!("({}) % {DOMAIN} = {}", self.aggregate(lower, &bound), self.fresh(&mut bound)),
            };
            body.push(literal);
        }
        self.rng.shuffle(&mut body);
        format!("r{head}({}) :- {}.", (0..self.arities[head]).map(|_| self.term(&bound)).join(", "), body.join(", "))
    }

    fn aggregate(&mut self, below: usize, outer: &[String]) -> String {
        let mut bound = outer.to_vec();
        let mut body = (0..self.rng.usize(1..3)).map(|_| self.atom(below, &mut bound, true)).collect_vec();
        match self.rng.u32(..4) {
            0 => body.push(self.comparison(&bound)),
            1 => body.push(format!("!{}", self.atom(below, &mut bound, false))),
            _ => {}
        }
        let target = match self.rng.choice(["count", "sum", "min", "max"]).unwrap() {
            "count" => "count".to_owned(),
            name => format!("{name} 1 + {}", self.operand(&bound[outer.len()..])),
        };
        format!("{target} : {{ {} }}", body.join(", "))
    }

    fn atom(&mut self, below: usize, bound: &mut Vec<String>, may_bind: bool) -> String {
        let relation = self.rng.usize(..below);
        let mut columns = (0..self.arities[relation]).map(|_| match self.rng.u32(..10) {
            0..5 if may_bind => self.fresh(bound),
            0..7 => "_".to_owned(),
            _ => self.term(bound),
        });
        format!("r{relation}({})", columns.join(", "))
    }

    fn comparison(&mut self, bound: &[String]) -> String {
        let sign = self.rng.choice(["=", "!=", "!=", "<", "<=", ">", ">="]).unwrap();
        format!("{} {sign} {}", self.term(bound), self.term(bound))
    }

    fn term(&mut self, bound: &[String]) -> String {
        match self.rng.choice(["+", "-", "*", "", "", "", "", "", "", "", "", ""]).unwrap() {
            "" => self.operand(bound),
            sign => format!("({} {sign} {}) % {DOMAIN}", self.operand(bound), self.operand(bound)),
        }
    }

    fn operand(&mut self, bound: &[String]) -> String {
        let variable = self.rng.choice(bound).filter(|_| self.rng.u32(..6) > 0);
        variable.cloned().unwrap_or_else(|| self.rng.i32(0..DOMAIN).to_string())
    }

    fn fresh(&mut self, bound: &mut Vec<String>) -> String {
        self.variables += 1;
        bound.push(format!("v{}", self.variables));
        format!("v{}", self.variables)
    }
}
