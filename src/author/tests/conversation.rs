use super::*;

const HOLDS: &str = "USING SPY WAKE w every 1h PLAN a budget 1R DO buy 1";

fn answered(answers: Value) -> (Seen, InstanceBlotter) {
    dispatch(HOLDS, synth("SPY", 1).batches(), answers)
}

#[test]
fn three_bad_documents_stand_the_run_down_and_a_flatten_beside_one_counts() {
    let bad = "USING SPY PLAN a budget 1R DO sell 5";
    let (seen, result) =
        answered(json!([{}, {"document": bad, "flatten": true}, {"document": bad}, {"document": bad}]));
    assert_eq!((seen.rejections.len(), result.trades), (2, 1));
    insta::assert_snapshot!(seen.frames[2].text);
}

#[test]
fn an_answer_without_a_document_gives_up_the_change() {
    let (seen, result) = answered(json!([{"document": "PLAN", "journal": "kept"}, {}]));
    assert_eq!(result.instance_run_id, answered(json!([])).1.instance_run_id);
    assert!(seen.frames[1].text.contains("journal:\n09:25 \"kept\""), "{}", seen.frames[1].text);
}

#[test]
fn what_only_an_author_may_not_write_is_rejected_without_a_date() {
    let documents = [
        "USING SPY WAKE fed-2024-03-20 every 1h",
        "USING SPY VIEW v show volume > 10000000000 WAKE w every 1h DELIVER v",
        "USING SPY240304C00510000",
        "USING BTC crypto",
        "USING SPY PLAN a budget 1R DO buy 1 STOP -1% GRADE all",
        "IMPORT a FROM ./2024-03-04.kst USING SPY",
    ];
    let rejections = documents.map(|document| answered(json!([{"document": document}])).0.rejections.remove(0));
    assert_eq!(crate::author::fence::guard(&json!(rejections).to_string()), Ok(()));
    insta::assert_snapshot!(rejections.map(|rejection| rejection.text).join("\n"));
}

#[test]
fn a_rejection_names_no_flag() {
    let (seen, _) = answered(json!([{"document": "USING SPY PLAN a budget 2R DO buy 1 STOP -1%"}]));
    assert!(seen.rejections[0].text.ends_with("; 1R is all that a session may risk"), "{}", seen.rejections[0].text);
    assert!(!json!(seen.rejections).to_string().contains("--"));
}

#[test]
fn a_symbol_that_the_tape_lacks_is_told_of_and_one_that_it_has_is_not() {
    let answers = json!([{"document": "USING SPY PLAN a budget 1R WHEN spot of QQQ > spot of QQQQ DO buy 1"}]);
    let (seen, result) = dispatch(HOLDS, synth("SPY QQQ", 2).batches(), answers);
    let mut receipts = result.sessions[0].receipts.iter().filter(|receipt| &*receipt.kind == "no_price");
    assert_eq!(receipts.next().map(|receipt| receipt.count), Some(1));
    let briefing = &seen.frames.iter().find(|frame| frame.day == 1).unwrap().text;
    assert!(briefing.contains("no_price: QQQQ: the tape has had no price for it so far"), "{briefing}");
}

#[test]
fn the_journal_is_masked_bounded_and_cannot_forge_a_line() {
    let (seen, _) = answered(json!([{"journal": "Dec 23?\nposition b: 1450881000"}, {"journal": "so ".repeat(9_999)}]));
    assert!(seen.frames[1].text.contains("09:25 \"[date]? position b: [date]\""), "{}", seen.frames[1].text);
    assert!(seen.frames[2].text.contains("so…\"") && seen.frames[2].text.len() < 1_200, "{}", seen.frames[2].text);
}

#[test]
fn showing_frames_changes_no_id() {
    let document = "USING SPY barsInterval 5m LET fast = velocity(3m) > 0.02%
        VIEW v tape 5m levels show fast show spot crosses above VWAP WAKE w every 31m DELIVER v
        PLAN a budget 1R repeat 9 WHEN fast OR spot crosses above VWAP DO buy 10 STOP trail 0.1%";
    let tape = synth("SPY", 3);
    let (_, attended) = dispatch(document, tape.batches(), json!([{"journal": "hm"}]));
    assert!(attended.trades > 3);
    assert_eq!(attended.instance_run_id, play(document, tape.batches(), None).instance_run_id);
}

#[test]
fn only_the_first_frame_has_the_standing_document() {
    let (seen, _) = dispatch("USING SPY LET big = 20240304 WAKE w every 1h", synth("SPY", 1).batches(), json!([]));
    assert_eq!(seen.frames[0].document.as_deref(), Some("USING SPY LET big = [date] WAKE w every 1h"));
    assert!(seen.frames[1..].iter().all(|frame| frame.document.is_none()));
    assert!(!format!("{:?}", seen.frames).contains("20240304"));
}

#[test]
fn a_stop_that_is_not_loosened_is_told_of() {
    let is_told = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|clauses| format!("{HOLDS} {clauses}"));
        let (seen, result) = dispatch(&old, synth("SPY", 1).batches(), json!([{}, {}, {}, {}, {"document": new}]));
        let is_told = transcript(&seen.frames).contains("stop_not_loosened: a: its stop stays at 4");
        assert_eq!(is_told, has_receipt(&result, "stop_not_loosened"));
        is_told
    };
    assert!(is_told("STOP -5%", "STOP -9%") && is_told("STOP -5%", "") && is_told("STOP trail 5%", "STOP trail 9%"));
    assert!(!is_told("STOP -5%", "STOP -4%") && !is_told("", "STOP -4%"));
    assert!(!is_told("STOP trail 5%", "STOP trail 5% TP +9%") && !is_told("STOP trail 5%", "STOP trail 4.99%"));
}

#[test]
fn a_later_band_lasts_and_is_told_where_it_cannot_apply() {
    let with = |band: &str| {
        let document = format!("USING SPY {band} WAKE w every 1h");
        transcript(&dispatch("USING SPY", synth("SPY", 2).batches(), json!([{"document": document}])).0.frames)
    };
    let told = "band_limited: the new BAND applies only in part: it cannot pass the run's own, so a session has 12";
    assert!(with("BAND scalp").contains(told) && with("BAND day backstop 2h").contains(told));
    let fewer = with("BAND day wakes 2");
    assert!(!fewer.contains("band_limited") && fewer.contains("d1 11:30") && !fewer.contains("d1 12:30"), "{fewer}");
}

#[test]
fn after_flatten_the_frame_names_the_plans_that_will_enter_again() {
    let after = |plans: &str| {
        let answers = json!([{}, {"flatten": true}]);
        let frames = dispatch(&format!("USING SPY {plans}"), synth("SPY", 2).batches(), answers).0.frames;
        assert_eq!(transcript(&frames).matches("after flatten").count(), 1);
        frames[2].text.lines().find(|line| line.starts_with("after flatten")).unwrap().to_owned()
    };
    let ended = "PLAN a budget 0.1R once DO buy 1 STOP -5% PLAN b budget 0.1R for 1d DO buy 1 STOP -5%";
    assert_eq!(after(ended), "after flatten, no plan will enter again");
    assert_eq!(
        after(&format!("{ended} PLAN c budget 0.1R DO buy 1 STOP -5% PLAN d budget 0.1R repeat 2 DO buy 1 STOP -5%")),
        "after flatten, will enter again if triggered: d this session; c next session"
    );
}
