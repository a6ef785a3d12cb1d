//! The few operators that every plan is made of. They take boxed logic, so each is compiled once.

use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::operators::join::join_traces;
use differential_dataflow::trace::implementations::{ValBuilder, ValSpine};
use differential_dataflow::{AsCollection, Hashable, VecCollection};

use timely::container::{CapacityContainerBuilder, PushInto};
use timely::dataflow::channels::pact::{Exchange, ParallelizationContract, Pipeline};
use timely::dataflow::operators::Operator;
use timely::order::Product;

use crate::datalog::evaluate::StepEvaluator;
use crate::datalog::row::Row;

/// The number of a commit, and a round of the recursion.
pub type Time = Product<u32, u32>;
/// A row, when it changes, and by how many copies.
pub type Update = (Row, Time, i64);
pub type Rows<'s> = VecCollection<'s, Time, Row, i64>;
type Spine = ValSpine<Row, Row, Time, i64>;
pub type Index<'s> = Arranged<'s, TraceAgent<Spine>>;
pub type Edit = Box<dyn FnMut(&mut Vec<Update>)>;
/// Reads the values of one key with their counts, and adds the values that the key has in the result.
pub type Reducer = Box<dyn FnMut(&[(&Row, i64)], &mut Vec<(Row, i64)>)>;

/// Lets `logic` change each batch of updates in place.
pub fn edit(rows: Rows<'_>, logic: Edit) -> Rows<'_> {
    routed(rows, Pipeline, logic)
}

/// As [`edit`], once rows that differ only in their lowest bits have met on one of the first `workers`.
pub fn exchange(rows: Rows<'_>, arity: usize, workers: usize, logic: Edit) -> Rows<'_> {
    let worker = move |(row, ..): &Update| ((row.split_low_bits(arity).0.hashed() >> 32) * workers as u64) >> 32;
    routed(rows, Exchange::new(worker), logic)
}

fn routed(rows: Rows<'_>, route: impl ParallelizationContract<Time, Vec<Update>>, mut logic: Edit) -> Rows<'_> {
    let stream = rows.inner.unary::<CapacityContainerBuilder<Vec<Update>>, _, _, _>(route, "Edit", |_, _| {
        move |input, output| {
            input.for_each(|time, updates| {
                logic(updates);
                output.session(&time).give_container(updates);
            });
        }
    });
    stream.as_collection()
}

/// Indexes the columns `value` of each row by its columns `key`.
pub fn index<'s>(rows: Rows<'s>, key: Vec<usize>, value: Vec<usize>) -> Index<'s> {
    rows.map(move |row| (row.select(&key), row.select(&value))).arrange_by_key()
}

/// Each key of `index` followed by each of its values, once the changes of one time have cancelled out.
pub fn flatten(index: Index<'_>, key_len: usize, value_len: usize) -> Rows<'_> {
    index.as_collection(move |key: &Row, value: &Row| match value_len {
        0 => key.clone(),
        _ => Row::from_fn(key_len + value_len, |at| if at < key_len { key.get(at) } else { value.get(at - key_len) }),
    })
}

pub fn reduce(index: Index<'_>, mut logic: Reducer) -> Index<'_> {
    index.reduce_abelian::<_, ValBuilder<_, _, _, _>, Spine, _, _>(
        "Reduce",
        move |_, values, results| logic(values, results),
        |batch, key, updates| {
            batch.clear();
            batch.extend(updates.drain(..).map(|(value, time, copies)| ((key.clone(), value), time, copies)));
        },
    )
}

/// Gives `step` each key with a value of either side, in the variables that `variables` lists for these three.
pub fn join<'s>(left: Index<'s>, right: Index<'s>, variables: [Vec<usize>; 3], mut step: StepEvaluator) -> Rows<'s> {
    let joined = join_traces::<_, _, _, _, CapacityContainerBuilder<Vec<Update>>>(
        left,
        right,
        "Join",
        move |key: &Row, left: &Row, right: &Row, time, left_copies: &i64, right_copies: &i64, output| {
            for (row, variables) in [key, left, right].into_iter().zip(&variables) {
                step.bind(variables, |column| row.get(column));
            }
            let copies = left_copies * right_copies;
            if let Some(head) = step.finish(copies) {
                output.push_into((Row::new(head), time, copies));
            }
        },
    );
    joined.as_collection()
}

/// Gives `step` each row, in `variables`.
pub fn scan(rows: Rows<'_>, variables: Vec<usize>, mut step: StepEvaluator) -> Rows<'_> {
    let mut derive = move |(row, _, copies): &mut Update| {
        step.bind(&variables, |column| row.get(column));
        step.finish(*copies).map(|head| *row = Row::new(head)).is_some()
    };
    edit(rows, Box::new(move |updates| updates.retain_mut(&mut derive)))
}
