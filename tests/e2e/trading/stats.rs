//! The statistics of a run, worked out by hand.

use super::{coin_plan, plan};

/// Three days: +$100 held for two minutes, −$50 held for one, and nothing.
#[test]
fn trades_and_returns_give_the_usual_figures() {
    let case = plan("WHEN spot == 50 DO buy 10 STOP 45 TP 60").bars("50, 50, 55, 61").next_day();
    let case = case.bars("50, 50 61 44 50").next_day().bars("51, 51");
    let result =
        case.run("--cash 1000").fills("d0 buy 10 50 entry, d0 sell 10 60 tp, d1 buy 10 50 entry, d1 sell 10 45 stop");
    // The returns are 1/10, −1/22 and 0. Their mean is 1/55, their deviation 0.0744123, and the downside 1/(22√3).
    let expected = [
        ("win_rate", "0.5"),
        ("profit_factor", "2"),
        ("average_trade", "25"),
        ("expectancy_r", "0.025"),
        ("worst_trade", "-50"),
        ("exposure", "0.002564103"),
        ("sessions_per_year", "252"),
        ("sessions", "3"),
        ("ambiguous_fills", "1"),
    ];
    let result =
        expected.into_iter().fold(result, |result, (name, figure)| result.has(&format!("stats/{name}"), figure));
    let ratio = |name: &str| result.0["stats"][name].as_str().unwrap().parse::<f64>().unwrap();
    assert!((ratio("sharpe") - 252f64.sqrt() / 55.0 / 0.0744123).abs() < 1e-4, "{}", ratio("sharpe"));
    assert!((ratio("sortino") - 0.4 * (3.0 * 252f64).sqrt()).abs() < 1e-6, "{}", ratio("sortino"));
}

#[test]
fn figures_with_nothing_to_rest_on_are_null() {
    let result = coin_plan("WHEN spot > 99 DO buy 1").bars("50, 50").next_day().bars("50, 50").run("");
    let nulls = ["win_rate", "profit_factor", "expectancy_r", "average_trade", "worst_trade", "sharpe", "sortino"];
    let result = nulls.into_iter().fold(result, |result, name| result.has(&format!("stats/{name}"), "null"));
    result.has("stats/exposure", "0").has("stats/sessions_per_year", "365");
}

#[test]
fn a_carried_position_counts_as_exposure_from_the_open() {
    plan("DO buy 1").at(12, 44).bars("50, 50").next_day().bars("50, 50").run("").has("stats/exposure", "0.75");
}
