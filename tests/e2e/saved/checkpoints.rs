//! Resuming from a checkpoint, on a tape that lacks the earlier days.

use super::*;

#[test]
fn a_run_resumed_after_every_session_on_the_new_day_alone_is_the_run_made_in_one_go() {
    let visit =
        trading(6).file("plan.kst", format!("{PLAN} PLAN b budget 1R WHEN spot > sma(2, 1d) DO buy 1 STOP -9%"));
    let (tape, whole) = (visit.read("tape.csv"), visit.run("run plan.kst tape.csv --out whole").exits(0).stdout);
    let printed = (0..6).map(|day| {
        visit.write("day.csv", days(&tape, day..day + 1));
        visit.run("run plan.kst day.csv --out saved --resume").exits(0).stdout
    });
    assert_eq!(printed.collect::<Vec<_>>()[5], whole);
    assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
    visit.run("verify saved tape.csv").exits(0);
}

#[test]
fn the_new_tape_may_overlap_the_old_and_finish_its_last_day() {
    let visit = trading(5);
    let tape = visit.read("tape.csv");
    visit.run("run plan.kst tape.csv --out whole").exits(0);
    let overlaps =
        [first_lines(&tape, 900), first_lines(&days(&tape, 2..4), 500), days(&tape, 1..5), days(&tape, 4..5)];
    for part in overlaps {
        visit.write("part.csv", part);
        visit.run("run plan.kst part.csv --out saved --resume").exits(0);
    }
    assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
}

#[test]
fn days_that_only_warmed_the_series_are_not_needed_again() {
    let visit = trading(4);
    visit.write("new.csv", days(&visit.read("tape.csv"), 1..4));
    visit.run("run plan.kst tape.csv --from 2024-03-05 --out whole").exits(0);
    visit.run("run plan.kst tape.csv --from 2024-03-05 --to 2024-03-05 --out saved").exits(0);
    visit.run("run plan.kst new.csv --from 2024-03-05 --out saved --resume").exits(0);
    assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
}

#[test]
fn what_a_checkpoint_cannot_give_is_refused_and_changes_nothing() {
    let visit = trading(4);
    let tape = visit.read("tape.csv");
    visit.run("run plan.kst tape.csv --to 2024-03-06 --out saved").exits(0);
    visit.write("new.csv", days(&tape, 3..4));
    visit.write("changed.csv", with_other_volume(&days(&tape, 2..4), 100));
    let before = files(&visit, "saved");
    for (arguments, words) in [
        ("changed.csv", "d2.jsonl: this day of the tape does not begin with the 390 events"),
        ("new.csv --to 2024-03-05", "it has reached 2024-03-06"),
        ("new.csv --why", "--why needs the whole tape"),
        ("new.csv --html page.html", "--html needs the whole tape"),
        ("new.csv --agent true", "made without an agent"),
    ] {
        visit.run(&format!("run plan.kst {arguments} --out saved --resume")).exits(3).says(words);
        assert_eq!(files(&visit, "saved"), before, "{arguments}");
    }
}

#[test]
fn without_a_sound_checkpoint_the_run_needs_the_whole_tape() {
    let visit = trading(3);
    visit.write("new.csv", days(&visit.read("tape.csv"), 2..3));
    visit.run("run plan.kst tape.csv --out whole").exits(0);
    visit.run("run plan.kst tape.csv --to 2024-03-05 --out saved").exits(0);
    visit.run("run plan.kst tape.csv --to 2024-03-05 --cash 5000 --out other").exits(0);
    let [sound, other] = ["saved", "other"].map(|run| fs::read(visit.path(run).join("checkpoint")).unwrap());
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    let before = files(&visit, "saved");
    let is_refused = |cause| {
        visit.run("run plan.kst new.csv --out saved --resume").exits(3).says("needs the whole tape").says(cause);
        assert_eq!(files(&visit, "saved"), before);
    };
    fs::remove_file(visit.path("saved/checkpoint")).unwrap();
    is_refused("it has no checkpoint");
    for (bytes, cause) in
        [(&other[..], "does not follow its Buses"), (&[], "damaged"), (&sound[..99], "damaged"), (&flipped, "damaged")]
    {
        visit.write("saved/checkpoint", bytes);
        is_refused(cause);
    }
    visit.run("show saved").exits(0);
    visit.run("verify saved tape.csv").exits(0);
    visit.run("run plan.kst tape.csv --out saved --resume").exits(0);
    assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
    visit.run("run plan.kst new.csv --out saved --resume").exits(0);
}

#[test]
fn an_interrupted_resumption_needs_the_days_since_its_checkpoint() {
    let visit = trading(4);
    let tape = visit.read("tape.csv");
    visit.run("run plan.kst tape.csv --out whole").exits(0);
    visit.run("run plan.kst tape.csv --to 2024-03-05 --out saved").exits(0);
    visit.write("saved/bus/d2.jsonl", visit.read("whole/bus/d2.jsonl"));
    fs::remove_file(visit.path("saved/result.json")).unwrap();
    visit.write("new.csv", days(&tape, 3..4));
    visit.run("run plan.kst new.csv --out saved --resume").exits(3).says("needs the tape from 2024-03-06");
    visit.write("new.csv", days(&tape, 2..4));
    visit.run("run plan.kst new.csv --out saved --resume").exits(0);
    assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
}

#[test]
fn show_says_why_a_plan_did_not_trade() {
    let plans = "USING SPY PLAN a budget 1R WHEN spot < 1 DO buy 1 PLAN b budget 0.01R DO buy 100";
    let visit = trading(2).file("plan.kst", plans);
    visit.write("new.csv", days(&visit.read("tape.csv"), 1..2));
    let summary = visit.run("run plan.kst tape.csv").exits(0).stdout;
    assert!(summary.contains("WHEN was never true") && summary.contains("refused 2 times: "), "{summary}");
    visit.run("run plan.kst tape.csv --to 2024-03-04 --out saved").exits(0);
    assert_eq!(visit.run("run plan.kst new.csv --out saved --resume").exits(0).stdout, summary);
    assert_eq!(visit.run("show saved").exits(0).stdout, summary.replacen("plan.kst", "saved", 1));
    fs::remove_file(visit.path("saved/checkpoint")).unwrap();
    assert!(!visit.run("show saved").exits(0).stdout.contains("No trade"));
}

/// Daily bars of A on days of March 2024.
fn march(prices: &[(u8, &str)]) -> String {
    let row = |(day, price): &(u8, &str)| format!("2024-03-{day:02},A,{price},{price},{price},{price}\n");
    format!("date,symbol,open,high,low,close\n{}", String::from_iter(prices.iter().map(row)))
}

const HOLD: &str = "USING A PLAN a budget 1R DO buy 3";

#[test]
fn a_split_that_nothing_announces_is_refused_on_the_first_new_day() {
    let visit = Visit::new().file("a.kst", HOLD).file("new.csv", march(&[(7, "50")]));
    visit.write("old.csv", march(&[(4, "100"), (5, "100"), (6, "100")]));
    visit.run("run a.kst old.csv --out saved").exits(0);
    let refusal = visit.run("run a.kst old.csv new.csv").exits(3).says("as after a split of 2 for 1").stderr;
    assert_eq!(visit.run("run a.kst new.csv --out saved --resume").exits(3).stderr, refusal);

    visit.write("adjusted.csv", march(&[(4, "100.125"), (5, "100")]));
    visit.write("next.csv", march(&[(6, "100")]));
    for part in ["adjusted.csv", "next.csv", "new.csv"] {
        visit.run(&format!("run a.kst {part} --out adjusted --resume")).exits(0);
    }
}

#[test]
fn a_run_resumed_on_an_ex_date_is_the_run_made_in_one_go() {
    let prices = [(6, "100"), (7, "100"), (8, "66"), (11, "65"), (12, "66")];
    let visit = Visit::new().file("a.kst", HOLD).file("all.csv", march(&prices));
    // The dividend is dated on a Saturday, between two tapes.
    visit.write("actions.csv", "date,symbol,split,dividend\n2024-03-08,A,1.5,\n2024-03-09,A,,1\n");
    assert_eq!(visit.run("run a.kst all.csv actions.csv --out whole --json").exits(0).json()["dividends"], "4");
    for days in [0..2, 2..3, 2..3, 3..4, 3..5] {
        visit.write("part.csv", march(&prices[days]));
        visit.run("run a.kst part.csv actions.csv --out saved --resume").exits(0);
    }
    assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
}
