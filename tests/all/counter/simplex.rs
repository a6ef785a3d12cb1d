//! The simplex's answers carry their own evidence, which these tests check.

use fastrand::Rng;
use pidl::net::simplex::{Simplex, Solved, whole_proportions};

use super::nets::unlimited;

fn program(costs: &[f64], rows: &[Vec<f64>]) -> Simplex {
    let mut simplex = Simplex::new(costs.to_vec());
    rows.iter().for_each(|row| simplex.add_row(row.iter().copied().enumerate().filter(|entry| entry.1 != 0.0)));
    simplex
}

#[test]
fn warm_starts_agree_with_cold_ones_and_give_evidence() {
    let mut infeasible = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let costs: Vec<f64> = (0..rng.usize(2..50)).map(|_| rng.u32(1..4).into()).collect();
        let mut entry = || if rng.u32(..5) == 0 { rng.i32(-2..3).into() } else { 0.0 };
        let rows: Vec<Vec<f64>> = (0..2 + seed / 2).map(|_| costs.iter().map(|_| entry()).collect()).collect();
        let mut warm = program(&costs, &rows);
        for _ in 0..30 {
            let demands: Vec<f64> = rows.iter().map(|_| rng.i32(-4..2).into()).collect();
            let cold = unlimited(|budget| program(&costs, &rows).solve(&demands, budget)).unwrap();
            match (unlimited(|budget| warm.solve(&demands, budget)).unwrap(), cold) {
                (Solved::Optimal(cost), Solved::Optimal(expected)) => {
                    assert!((cost - expected).abs() < 1e-5 * (1.0 + expected), "seed {seed}");
                    for (row, demand) in rows.iter().zip(&demands) {
                        assert!(warm.solution().map(|(var, value)| row[var] * value).sum::<f64>() > demand - 1e-5);
                    }
                }
                (Solved::Infeasible(weights), Solved::Infeasible(_)) => {
                    let weigh = |value: &dyn Fn(usize) -> f64| {
                        weights.iter().map(|&(row, weight)| weight * value(row)).sum::<f64>()
                    };
                    assert!(weigh(&|row| demands[row]) > 0.0, "seed {seed}");
                    assert!((0..costs.len()).all(|var| weigh(&|row| rows[row][var]) < 1e-5), "seed {seed}");
                    infeasible += 1;
                }
                differing => panic!("seed {seed}: {differing:?}"),
            }
        }
    }
    assert!((200..1600).contains(&infeasible), "{infeasible}");
}

#[test]
fn noisy_weights_round_to_small_whole_numbers() {
    assert_eq!(whole_proportions(&[0.5, 1.0 / 3.0 + 1e-10, 2.0, 0.7]), Some(vec![15, 10, 60, 21]));
    assert_eq!(whole_proportions(&[1.0, 1e12]), None);
}
