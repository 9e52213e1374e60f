//! The VM agrees with an evaluator that works each value out afresh from the whole history.

mod evaluator;
pub mod expression;
pub mod history;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::visit::Visit;
use evaluator::Evaluator;

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_vm_agrees_with_a_naive_evaluator(expr in expression::any(), history in history::any(1..40)) {
        let visit = Visit::new().file("tape.csv", history.csv());
        let printed = visit.run_with(&["eval", &expr.to_string(), "tape.csv"], "").exits(0).stdout;
        let rows: Vec<_> = printed.lines().skip(1).map(|row| row.split_once(',').unwrap()).collect();
        prop_assert_eq!(rows.len(), history.ticks.len());
        for ((time, text), expected) in rows.into_iter().zip(Evaluator::run(&expr, &history.ticks)) {
            let agrees = match (number(text), expected) {
                (Some(found), Some(expected)) => (found - expected).abs() <= 1e-7 * expected.abs().max(1.0),
                (found, expected) => found == expected,
            };
            prop_assert!(agrees, "{expr} at {time} is {text:?}, not {expected:?}, on\n{}", history.csv());
        }
    }
}

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() }
}

fn number(text: &str) -> Option<f64> {
    match text {
        "" => None,
        "true" => Some(1.0),
        "false" => Some(0.0),
        _ => Some(text.parse().unwrap()),
    }
}
