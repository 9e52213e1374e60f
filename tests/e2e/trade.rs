//! `trade --broker-cmd`, with brokers that are shell scripts.
#![cfg(unix)]

use crate::visit::{Outcome, Visit};

const START: &str =
    r#"{"now":"2024-03-04T14:00:00Z","cash":"100000","listings":[{"symbol":"X","options":true}],"new":1}"#;
const PLAN: &str = "USING X PLAN a budget 1R DO buy 1 STOP -1%";

fn trade(visit: &Visit, flags: &[&str]) -> Outcome {
    visit.run_with(&[&["trade", "plan.kst", "--broker-cmd", "sh broker.sh", "--out", "saved"], flags].concat(), "")
}

#[test]
fn a_broker_that_breaks_the_protocol_ends_the_run_with_the_cause() {
    for (script, cause) in [
        ("exit 7", "its command stopped (exit status: 7)"),
        ("read -r _; echo hello", "in its reply `hello`"),
        (r#"read -r _; echo '{"now":"2024-03-04T14:00:00Z","cash":5}'"#, "with numbers as text"),
        (r#"read -r _; echo '{"broken":"the keys are wrong"}'"#, "the keys are wrong"),
        (r#"read -r _; echo '{"now":"2024-03-04T14:00:00Z","cash":"5"}'"#, "X cannot be traded there"),
        (r#"read -r _; echo '{"now":"2204-03-04T14:00:00Z","cash":"5"}'"#, "the clock reads 2204-03-04T14:00:00Z"),
    ] {
        let visit = Visit::new().file("plan.kst", PLAN).file("broker.sh", script);
        trade(&visit, &[]).exits(3).says(cause);
        assert!(!visit.path("saved/run.json").exists());
    }
    let visit = Visit::new().file("plan.kst", PLAN).file("broker.sh", "");
    trade(&visit, &["--bar", "7m"]).exits(3).says("a length that divides 30m");
    trade(&visit, &["--flatten"]).exits(3).says("nothing to flatten");
    trade(&visit, &["--agent", "cat"]).exits(3).says("RISK per-symbol");
}

#[test]
fn a_clock_that_leaps_ends_the_run_and_closes_no_session() {
    let script = format!(
        r#"read -r _; echo '{START}'; while read -r _; do echo '{{"now":"2042-03-04T14:00:00Z","positions":[]}}'; done"#
    );
    let visit = Visit::new().file("plan.kst", PLAN).file("broker.sh", &script);
    trade(&visit, &[]).exits(3).says("leapt from 2024-03-04T14:00:00Z to 2042-03-04T14:00:00Z");
    let journal = std::fs::read_to_string(visit.path("saved/live.jsonl")).unwrap();
    assert_eq!(journal.lines().count(), 1, "{journal}");
}

#[test]
fn no_child_is_given_the_keys() {
    let visit = Visit::new().file("plan.kst", PLAN).file("broker.sh", "env > seen");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_kestrelc"));
    command.current_dir(visit.path("")).args(["trade", "plan.kst", "--broker-cmd", "sh broker.sh", "--out", "saved"]);
    command
        .envs([("APCA_API_KEY_ID", "hidden"), ("APCA_API_SECRET_KEY", "hidden"), ("OTHER", "shown")])
        .output()
        .unwrap();
    assert!(visit.read("seen").contains("shown") && !visit.read("seen").contains("hidden"));
}

/// Its clock does as it is told, it quotes a chain once at 09:31, and it fills each order at once.
const OPTIONS: &str = r#"
now=2024-03-04T14:00:00Z held= quoted=
while read -r line; do
  case $line in
  *'"start"'*) echo "$START";;
  *'"history"'*) echo '{}';;
  *'"positions"'*) echo "{\"positions\":[$held]}";;
  *'"news"'*)
    now=${line#*'"until":"'} events=; now=${now%%'"'*}
    case $quoted$now in 2024-03-04T14:31*)
      quoted=yes at='"time":"2024-03-04T14:31:00Z"'
      events="{$at,\"symbol\":\"X\",\"kind\":\"bar\",\"open\":\"100\",\"high\":\"100\",\"low\":\"100\",\"close\":\"100\"},
        {$at,\"symbol\":\"X240304C00100000\",\"kind\":\"quote\",\"bid\":\"1.9\",\"ask\":\"2\"},{$at,\"symbol\":\"X\",\"kind\":\"rumour\"},
        {$at,\"symbol\":\"X240304C00105000\",\"kind\":\"quote\",\"bid\":\"0.5\",\"ask\":\"0.6\"}";;
    esac
    echo {\"now\":\"$now\",\"events\":[$events]};;
  *'"submit"'*)
    echo "$line" >> sent
    id=${line#*'"id":'} legs=${line#*'"legs":['}
    if [ -z "$held" ]; then held=${legs%%]*} prices='"2","0.5"'; else held= prices='"3","1"'; fi
    echo "{\"id\":${id%%,*},\"status\":\"filled\",\"filled\":{\"qty\":\"2\",\"prices\":[$prices],\"fee\":\"1\"}}";;
  esac
done"#;

#[test]
fn a_spread_goes_as_one_order_and_is_closed_before_its_last_close() {
    let plan = "USING X 0dte PLAN a budget 1R DO buy 2 100 C, sell 2 105 C @ 1.5";
    let visit = Visit::new().file("plan.kst", plan).file("broker.sh", format!("START='{START}'{OPTIONS}"));
    let outcome = trade(&visit, &["--to", "2024-03-04", "--json"])
        .exits(0)
        .says("15:45:00  filled: sell 2 X240304C00100000 @ 3.00");
    assert_eq!(outcome.json()["pnl"], "98");
    let sent = visit.read("sent");
    let legs =
        r#""legs":[{"symbol":"X240304C00100000","qty":"2"},{"symbol":"X240304C00105000","qty":"-2"}],"limit":"1.5"}"#;
    assert!(sent.lines().count() == 2 && sent.lines().next().unwrap().ends_with(legs), "{sent}");

    visit.run("verify saved").exits(0);
    visit.run("run plan.kst - --out saved --resume").exits(3).says("holds another run");
    trade(&visit, &["--bar", "5m"]).exits(3).says("it began with --bar 1m");
    trade(&visit, &["--cash", "5000"]).exits(3).says("holds another run");
    visit.write("saved/live.jsonl", visit.read("saved/live.jsonl").replace(r#"["3","1"]"#, r#"["4","1"]"#));
    visit.run("verify saved").exits(3).says("does not come out as it did");
}
