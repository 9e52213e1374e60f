//! `kestrelc new`, `card` and `completions`.

use crate::visit::Visit;

#[test]
fn every_starter_checks_clean_with_a_window_that_suits_its_band() {
    let visit = Visit::new();
    for (band, on_close) in [("scalp", "flatten"), ("day", "flatten"), ("swing", "hold"), ("position", "hold")] {
        for kind in ["", "--crypto", "--options", "--symbol ^gspc"] {
            let starter = visit.run(&format!("new --band {band} {kind}")).exits(0).stdout;
            assert!(starter.contains(&format!("onClose {on_close}")), "{starter}");
            visit.write("plan.kst", starter);
            visit.run("check plan.kst --deny-warnings").exits(0);
        }
    }
    visit.run("new --symbol SPY,QQQ").exits(2).says("must be one symbol");
}

#[test]
fn the_portfolio_starter_checks_clean() {
    for flags in ["--portfolio", "--portfolio --crypto"] {
        let starter = Visit::new().run(&format!("new {flags}")).exits(0).stdout;
        let visit = Visit::new().file("plan.kst", &starter);
        visit.run("check plan.kst --deny-warnings").exits(0);
        visit.run("fmt plan.kst --check").exits(0);
    }
}

#[test]
fn a_symbol_that_would_change_the_document_is_wrong_usage() {
    Visit::new().run_with(&["new", "--symbol", "A\" PLAN"], "").exits(2).says("--symbol");
}

#[test]
fn the_card_has_topics() {
    let card = Visit::new().run("card").exits(0).stdout;
    assert!(card.contains("\nstd/momentum: macd(tf)"), "{card}");
    for topic in ["options", "portfolios"] {
        assert!(card.contains(&format!("card {topic}")));
        assert!(Visit::new().run(&format!("card {topic}")).exits(0).stdout.starts_with(&format!("# Kestrel: {topic}")));
    }
    Visit::new().run("card bonds").exits(2).says("portfolios");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Visit::new().run(&format!("completions {shell}")).exits(0).stdout.contains("deny-warnings"));
    }
}
