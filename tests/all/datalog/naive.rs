//! The reference evaluator: it applies every rule to all rows until nothing is new, and knows no plan.

use std::collections::BTreeSet;

use pidl::datalog::{Aggregate, Aggregator, Atom, Database, Function, Literal, Program, RelationId, Term, Value};

/// The rows of each relation. Only numbers occur.
pub type Model = Vec<BTreeSet<Vec<i32>>>;
type Binding = Vec<Option<i32>>;

pub fn model_of(program: &Program, database: &Database) -> Model {
    let number = |value: Value| if let Value::Number(number) = value { number } else { panic!("{value} is a symbol") };
    let rows =
        |relation| database.rows(RelationId(relation)).map(|row| row.into_iter().map(number).collect()).collect();
    (0..program.relations().len()).map(rows).collect()
}

/// The results of `program` on `model`. Other relations are left empty, as the engines leave them.
pub fn evaluate(program: &Program, mut model: Model) -> Model {
    let relations = || (0..program.relations().len()).map(RelationId);
    // A relation depends on more relations than any of a lower stratum does.
    let depth = |relation| relations().filter(|&other| program.depends_on(relation, other)).count();
    for stratum in relations().map(depth).collect::<BTreeSet<_>>() {
        let rules: Vec<_> = program.rules().iter().filter(|rule| depth(rule.head.relation) == stratum).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for rule in &rules {
                for binding in solve(&model, rule.body.iter().collect(), vec![None; rule.variables]) {
                    let row = rule.head.terms.iter().map(|term| value(term, &binding).unwrap()).collect();
                    has_grown |= model[rule.head.relation.0].insert(row);
                }
            }
        }
    }
    relations().filter(|&relation| !program[relation].is_result()).for_each(|relation| model[relation.0].clear());
    model
}

fn solve(model: &Model, mut body: Vec<&Literal>, binding: Binding) -> Vec<Binding> {
    if body.is_empty() {
        return vec![binding];
    }
    let (at, extended) =
        body.iter().enumerate().find_map(|(at, next)| Some((at, extend(model, next, &binding)?))).unwrap();
    body.remove(at);
    extended.into_iter().flat_map(|binding| solve(model, body.clone(), binding)).collect()
}

/// The ways to satisfy `literal`, or `None` if it needs a variable that has no value yet.
fn extend(model: &Model, literal: &Literal, binding: &Binding) -> Option<Vec<Binding>> {
    let kept_if = |holds: bool| Vec::from_iter(holds.then(|| binding.clone()));
    let matches = |atom: &Atom| -> Vec<Binding> {
        let fit = |row: &Vec<i32>| {
            atom.terms.iter().zip(row).try_fold(binding.clone(), |so_far, (term, &n)| unify(term, n, so_far))
        };
        model[atom.relation.0].iter().filter_map(fit).collect()
    };
    Some(match literal {
        Literal::Holds(atom) => matches(atom),
        Literal::Lacks(atom, blanks) => {
            let is_ready = |term: &Term| {
                value(term, binding).is_some() || blanks.iter().any(|&blank| *term == Term::Variable(blank))
            };
            atom.terms.iter().all(is_ready).then(|| kept_if(matches(atom).is_empty()))?
        }
        Literal::Test(term) => kept_if(value(term, binding)? != 0),
        Literal::Equal(left, right) => match ((left, value(left, binding)), (right, value(right, binding))) {
            ((_, Some(a)), (_, Some(b))) => kept_if(a == b),
            ((side @ Term::Variable(_), None), (_, Some(n))) | ((_, Some(n)), (side @ Term::Variable(_), None)) => {
                Vec::from_iter(unify(side, n, binding.clone()))
            }
            _ => return None,
        },
        Literal::Aggregate(Aggregate { result, aggregator, value, group, counted, body }) => {
            group.iter().try_for_each(|&variable| binding[variable].map(drop))?;
            let ways = solve(model, body.iter().collect(), binding.clone());
            let told_apart =
                |way: &Binding| (way[*value].unwrap(), counted.iter().map(|&v| way[v]).collect::<Vec<_>>());
            let values = ways.iter().map(told_apart).collect::<BTreeSet<_>>().into_iter().map(|(value, _)| value);
            let total = match aggregator {
                Aggregator::Sum => Some(values.fold(0, i32::wrapping_add)),
                Aggregator::Min => values.min(),
                Aggregator::Max => values.max(),
            };
            Vec::from_iter(total.and_then(|total| unify(&Term::Variable(*result), total, binding.clone())))
        }
    })
}

fn unify(term: &Term, number: i32, mut binding: Binding) -> Option<Binding> {
    if let Term::Variable(variable) = term {
        binding[*variable].get_or_insert(number);
    }
    (value(term, &binding) == Some(number)).then_some(binding)
}

fn value(term: &Term, binding: &Binding) -> Option<i32> {
    match term {
        Term::Variable(variable) => binding[*variable],
        Term::Constant(bits) => Some(*bits as i32),
        Term::Apply(function, operands) => {
            let operands: Vec<i32> = operands.iter().map(|operand| value(operand, binding)).collect::<Option<_>>()?;
            Some(match (function, &operands[..]) {
                (Function::Add, &[a, b]) => a.wrapping_add(b),
                (Function::Subtract, &[a, b]) => a.wrapping_sub(b),
                (Function::Multiply, &[a, b]) => a.wrapping_mul(b),
                (Function::Remainder, &[a, b]) => a % b,
                (Function::Equal, &[a, b]) => (a == b).into(),
                (Function::Less, &[a, b]) => (a < b).into(),
                (Function::Not, &[a]) => (a == 0).into(),
                _ => panic!("the reference lacks {function:?}"),
            })
        }
    }
}
