//! `run --frames`, and the fence as a user meets it.

use crate::visit::Visit;

fn visit(document: &str) -> Visit {
    let tape = Visit::new().run("tape synth --seed 7 --symbol SPY --sessions 1").exits(0).stdout;
    Visit::new().file("plan.kst", document).file("spy.csv", tape)
}

#[test]
fn a_dated_name_is_refused_only_where_an_author_would_see_it() {
    let visit = visit("USING SPY PLAN fed-2024-03-20 budget 1R DO buy 1 STOP -1%");
    visit.run("run plan.kst spy.csv").exits(0);
    visit.run("run plan.kst spy.csv --frames").exits(1).says("E0215");
}

#[test]
fn a_frame_gives_the_prices_that_the_result_does() {
    let visit = visit("USING SPY PLAN a budget 1R DO buy 3 STOP -1%");
    let outcome = visit.run("run plan.kst spy.csv --frames --json").exits(0);
    let price = outcome.json()["sessions"][0]["fills"][0]["price"].as_str().unwrap().to_owned();
    outcome.says(&format!("09:31 fill a: SPY buy 3 @ {price} (entry)")).says(&format!("SPY long 3; basis {price} "));
}

#[test]
fn a_tiny_price_can_be_copied_from_a_frame_into_a_document() {
    let visit = Visit::new().file("tape.csv", "time,price\n2024-03-04T00:00:00Z,0.000012346\n");
    let printed =
        visit.run_with(&["eval", "spot == 1.2346e-5 AND spot < $2E-5", "tape.csv", "--crypto"], "").exits(0).stdout;
    assert!(printed.ends_with(",true\n"), "{printed}");
}
