//! When plans enter, add, and wait for each other.

use super::{document, plan};

#[test]
fn a_repeat_needs_its_trigger_to_have_been_false() {
    let case = |repeat: &str| {
        plan(&format!("{repeat} WHEN spot > 99 DO buy 1 TP +1%")).bars("100, 100, 102, 102, 98, 100, 100")
    };
    case("").fills("d0 buy 1 100 entry, d0 sell 1 101 tp");
    case("repeat 2").fills("d0 buy 1 100 entry, d0 sell 1 101 tp, d0 buy 1 100 entry");
}

#[test]
fn a_refused_or_cancelled_attempt_does_not_count() {
    plan("WHEN spot > 50 DO buy 10").bars("200, 40, 60, 61").fills("d0 buy 10 61 entry");
    plan("WHEN spot < 101 DO buy 1 @ spot - 1 CANCEL-IF spot > 102")
        .bars("100, 103, 98, 96")
        .fills("d0 buy 1 96 entry");
}

#[test]
fn also_follows_the_fill_before_it_unless_an_exit_came_first() {
    plan("DO buy 1 ALSO buy 2").bars("100, 101, 102").fills("d0 buy 1 101 entry, d0 buy 2 102 entry");
    plan("DO buy 2 ALSO buy 2 @ 95 TP 101 frac 0.5")
        .bars("100, 100, 102, 90")
        .fills("d0 buy 2 100 entry, d0 sell 1 101 tp");
}

#[test]
fn a_reload_acts_as_its_trigger_turns_true_up_to_its_max() {
    plan("DO buy 1 RELOAD WHEN spot < 99 buy 1 max 2")
        .bars("100, 100, 98, 97, 96, 100, 95, 94, 100, 93, 92")
        .fills("d0 buy 1 100 entry, d0 buy 1 97 reload, d0 buy 1 94 reload");
}

#[test]
fn a_reload_moves_the_target_with_the_basis_but_does_not_loosen_the_stop() {
    let reloaded = || plan("DO buy 1 RELOAD WHEN spot < 97 buy 1 TP +2% STOP -10%").bars("100, 100, 96, 96");
    reloaded().bars("101").fills("d0 buy 1 100 entry, d0 buy 1 96 reload, d0 sell 2 99.96 tp");
    reloaded().bars("96 96 80 80").fills("d0 buy 1 100 entry, d0 buy 1 96 reload, d0 sell 2 90 stop");
}

#[test]
fn a_reload_is_tried_again_at_each_first_evaluation() {
    plan("DO buy 1 RELOAD WHEN spot < 99 buy 1 max 2")
        .days("100, 100 100 98 98, 97, 96, 95")
        .fills("d1 buy 1 100 entry, d2 buy 1 97 reload, d3 buy 1 96 reload");
}

#[test]
fn arm_wakes_a_plan_for_one_session() {
    let pair = || {
        document(
            "USING XYZ PLAN a budget 0.5R WHEN spot > 101 DO buy 1 ARM b PLAN b budget 0.5R WHEN spot < 101 DO buy 2",
        )
        .bars("100, 102, 103")
    };
    pair().bars("100, 99").fills("d0 buy 1 103 entry, d0 buy 2 99 entry");
    pair().next_day().bars("100, 99").fills("d0 buy 1 103 entry");
}

#[test]
fn a_plan_reads_the_state_of_another() {
    let after = |state: &str| {
        document(&format!(
            "USING XYZ PLAN a budget 0.5R DO buy 1 @ 99 TP 103 PLAN b budget 0.5R WHEN plan(a).{state} DO buy 2"
        ))
        .bars("100, 100, 98, 101, 104, 105")
    };
    after("filled").fills("d0 buy 1 99 entry, d0 buy 2 101 entry, d0 sell 1 103 tp");
    after("done").fills("d0 buy 1 99 entry, d0 sell 1 103 tp, d0 buy 2 105 entry");
}

#[test]
fn invalidate_lasts_one_session() {
    plan("WHEN spot > 101 DO buy 1 INVALIDATE spot < 99")
        .bars("98, 102, 103")
        .next_day()
        .bars("102, 104")
        .fills("d1 buy 1 104 entry");
}

#[test]
fn a_true_exit_does_not_bar_an_entry() {
    plan("DO buy 1 EXIT spot > 0 CANCEL-IF spot > 0")
        .bars("100, 101, 102")
        .fills("d0 buy 1 101 entry, d0 sell 1 102 exit");
}

#[test]
fn priority_takes_the_allowance_first() {
    document("USING XYZ PLAN a budget 1R DO buy 6 PLAN b budget 1R priority 2 DO buy 7")
        .bars("100, 100")
        .fills("d0 buy 7 100 entry")
        .receipt("entry_refused", "1R");
}

#[test]
fn the_first_true_regime_line_names_the_tag() {
    document("USING XYZ REGIME day wild WHEN spot > 110 REGIME day trend WHEN spot > 100 PLAN a budget 1R regime {day: trend} DO buy 1").bars("99, 111, 105, 106").fills("d0 buy 1 106 entry");
}

#[test]
fn a_tag_from_the_tape_lasts_one_session() {
    plan("regime {day: trend} DO buy 1 TP 103")
        .trades("100, 101")
        .regimes("day trend")
        .trades("102, 104")
        .next_day()
        .trades("100, 100")
        .fills("d0 buy 1 102 entry, d0 sell 1 103 tp");
}

#[test]
fn triggers_read_the_signal_and_levels_the_exec_symbol() {
    document("USING signal IDX exec XYZ PLAN a budget 1R WHEN spot > 5000 DO buy 1 STOP spot - 2")
        .bars("100, 100, 100, 100 100 90 90")
        .at(9, 30)
        .of("IDX")
        .bars("4999, 5001, 5001, 5001")
        .fills("d0 buy 1 100 entry, d0 sell 1 98 stop")
        .has("sessions/0/fills/0/time", "2024-03-04T14:32:00Z");
}
