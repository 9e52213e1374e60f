//! `kestrelc mcp`, driven by the official client.

use std::process::Stdio;

use rmcp::model::{CallToolRequestParams, Tool};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::visit::Visit;

const HOLD: &str = "USING SPY\nPLAN hold budget 1R DO buy 1\n";
const ENVELOPE: &str = "USING SPY\nactiveWindow mon-fri 11:00-12:00 ET onClose flatten\n";

#[test]
fn an_episode_runs_over_several_days() {
    let visit = visit();
    let client = Client::start(&visit, "--episodes");
    let first = client.ok("start", json!({"tape": "t1"}));
    assert!(first.starts_with("episode t1\n") && first.contains("d0"), "{first}");
    let rejection = client.error("step", json!({"document": "USING SPY\nPLAN p budget 1R WHEN spto > 1 DO buy 1"}));
    assert!(rejection.contains("rejected") && rejection.contains("spto"), "{rejection}");

    let replies = client.play(json!({"episode": "t1", "document": HOLD, "journal": "bought on 2024-03-04"}), json!({}));
    for day in ["d0", "d1", "d2"] {
        assert!(replies[..replies.len() - 1].iter().any(|frame| frame.contains(day)), "no frame of {day}");
    }
    // One share, bought at the second bar's open of 101 and marked at 302 + 38.
    assert!(replies.last().unwrap().contains("pnl +$239,"), "{replies:?}");
    assert!(client.error("step", json!({})).contains("no episode is live"));
    assert!(client.error("start", json!({"tape": "t1"})).contains("started already"));
}

#[test]
fn sending_the_same_document_again_changes_nothing() {
    let visit = visit();
    let [once, always] = [json!({}), json!({"document": HOLD})].map(|later| {
        let client = Client::start(&visit, "--episodes");
        client.ok("start", json!({"tape": "t1"}));
        client.play(json!({"document": HOLD}), later)
    });
    assert_eq!(once, always);
}

#[test]
fn live_episodes_are_bounded() {
    let visit = visit();
    (1..=8).for_each(|copy| visit.write(&format!("tapes/copy-{copy}.csv"), bars("SPY")));
    let client = Client::start(&visit, "--episodes");
    (1..=8).for_each(|tape| drop(client.ok("start", json!({"tape": format!("t{tape}")}))));
    assert!(client.error("start", json!({"tape": "t9"})).contains("8 live episodes"));
    assert!(client.error("step", json!({})).contains("say which `episode`"));
    client.play(json!({"episode": "t3"}), json!({"episode": "t3"}));
    client.ok("start", json!({"tape": "t9"}));
}

#[test]
fn a_backtest_gives_the_result_of_run_within_the_envelope() {
    let visit = visit().file("hold.kst", HOLD).file("envelope.kst", ENVELOPE);
    assert_eq!(visit.run("run hold.kst tapes --json").exits(0).json()["pnl"], "239");
    let arguments = json!({"document": HOLD, "tape": "t1"});
    let free = Client::start(&visit, "").ok("backtest", arguments.clone());
    assert!(free.contains("pnl +$239,"), "{free}");

    let client = Client::start(&visit, "--document envelope.kst");
    assert!(client.ok("tapes", json!({})).contains("11:00-12:00"));
    // Each of three days buys at 11:00 and is flattened six bars later.
    let bound = client.ok("backtest", arguments);
    assert!(bound.contains("pnl +$18,"), "{bound}");
    let other = client.error("backtest", json!({"document": HOLD.replace("SPY", "QQQ"), "tape": "t1"}));
    assert!(other.contains("QQQ"), "{other}");
}

#[test]
fn the_two_modes_exclude_each_other_and_their_tools_are_short() {
    let visit = visit().file("envelope.kst", ENVELOPE);
    for (flags, runs, absent) in [
        ("", "backtest", "start"),
        ("--episodes", "start step", "backtest"),
        ("--episodes --document envelope.kst", "start step", "backtest"),
    ] {
        let client = Client::start(&visit, flags);
        let tools = client.tools();
        let names: Vec<_> = tools.iter().map(|tool| &*tool.name).collect();
        assert_eq!(names.join(" "), format!("card check format tapes {runs}"));
        let call = client.service.as_ref().unwrap().call_tool(CallToolRequestParams::new(absent));
        let refusal = client.runtime.block_on(call).unwrap_err().to_string();
        assert!(refusal.contains("-32602") && refusal.contains("has no tool"), "{refusal}");
        let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&json!({"tools": tools}).to_string()).len();
        assert!(tokens < 800, "{tokens} tokens");
    }
}

#[test]
fn documents_are_checked_mended_and_formatted() {
    let visit = visit().file("mine.kst", "LET level = 1\n");
    let client = Client::start(&visit, "");
    assert_eq!(client.ok("card", json!({})), visit.run("card").stdout.trim_end());
    assert_eq!(client.ok("card", json!({"topic": "options"})), visit.run("card options").stdout.trim_end());
    assert!(client.error("card", json!({"topic": "bonds"})).contains("options, portfolios, markets"));
    let formatted = visit.run_with(&["fmt", "-"], HOLD).exits(0).stdout;
    assert_eq!(client.ok("format", json!({"document": HOLD})), formatted.trim_end());
    let replies = [
        HOLD,
        "USING SPY\nPLAN p budget 1R WHEN spot > 1 && spot < 900 DO buy 1 STOP -1%\n",
        "USING SPY\nIMPORT level FROM \"./mine.kst\"\n",
        "USING SPY # since 2024-03-04\nPLAN p budget 1R WHEN spot > 1 && spot < 900 DO buy 1\n",
    ]
    .map(|document| client.ok("check", json!({"document": document})));
    insta::assert_snapshot!(replies.join("\n\n"));
}

#[test]
fn check_knows_the_servers_account_and_envelope() {
    let visit = visit().file("narrow.kst", "USING SPY\n");
    let checked = |flags, allowance| {
        let document = format!("USING SPY {allowance} PLAN p budget 1R DO buy 100 @ 410 STOP 395");
        Client::start(&visit, flags).ok("check", json!({"document": document}))
    };
    assert!(checked("", "").contains("W0403"));
    let fitting = checked("--r-usd 2000", "");
    assert!(!fitting.contains("W0403") && fitting.contains("reading: ") && fitting.contains("$2,000"), "{fitting}");
    assert!(!checked("", "RISK allowance 5%").contains("W0403"));
    assert!(checked("--document narrow.kst", "RISK allowance 5%").contains("only the starting document"));
}

#[test]
fn bad_arguments_are_explained() {
    let visit = visit();
    let client = Client::start(&visit, "");
    let replies = [
        ("check", json!({})),
        ("check", json!({"text": HOLD})),
        ("check", json!({"document": 3})),
        ("format", json!({"document": "PLAN ("})),
        ("tapes", json!({"2024-03-04": 1})),
        ("backtest", json!({"document": HOLD, "tape": "t1", "cash": "9"})),
        ("backtest", json!({"document": HOLD, "tape": "spy-2024-03-04.csv"})),
        ("backtest", json!({"document": HOLD.replace("SPY", "QQQ"), "tape": "t1"})),
        ("backtest", json!({"document": "USING SPY PLAN p budget 1R WHEN spot > sma(3, 1m) DO buy 1", "tape": "t1"})),
    ]
    .map(|(tool, arguments)| client.error(tool, arguments));
    insta::assert_snapshot!(replies.join("\n"));
}

#[test]
fn no_file_name_or_row_reaches_the_agent() {
    let visit = Visit::new()
        .file("tapes/a-march-2024.csv", "date,open,high,low,close,volume\n2024-03-04,1,2,1,2,5\n")
        .file("tapes/b-2024-03/spy.csv", bars("SPY"))
        .file("tapes/b-2024-03/qqq.csv", bars("QQQ"))
        .file("tapes/c-march.csv", "time,symbol,price\n4th of March 2024,SPY,1\n")
        .file("tapes/d.csv", "time,symbol,price\n2024-03-09 01:00:00,BTC,1\n2024-03-10 01:00:00,BTC,2\n")
        .file("tapes/README.md", "March 2024")
        .file("outside.csv", bars("SECRET"));
    #[cfg(unix)]
    for link in ["tapes/link.csv", "tapes/b-2024-03/link.csv"] {
        std::os::unix::fs::symlink(visit.path("outside.csv"), visit.path(link)).unwrap();
    }
    let client = Client::start(&visit, "--cash 5000 --r-usd 50");
    let refusal = client.error("backtest", json!({"document": HOLD, "tape": "t3"}));
    insta::assert_snapshot!(format!("{}\n\n{refusal}", client.ok("tapes", json!({}))));
}

#[test]
fn the_server_ends_with_its_input_and_refuses_a_bad_launch() {
    let visit = visit().file("empty/README.md", "").file("bad.kst", "PLAN");
    assert_eq!(visit.run("mcp --tapes tapes").exits(0).says("t1 is ").stdout, "");
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "", "version": ""}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "start", "arguments": {"tape": "t1"}}}),
    ];
    let input = lines.map(|line| format!("{line}\n")).concat();
    let output = visit.run_with(&["mcp", "--tapes", "tapes", "--episodes"], input.clone()).exits(0).stdout;
    let ids: Vec<_> = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].clone()).collect();
    assert_eq!(ids, [1, 2]);
    assert!(output.contains("episode t1"), "{output}");
    let output = visit.run_with(&["mcp", "--tapes", "tapes"], format!("{{\"id\": 1,\n\n{input}")).exits(0).stdout;
    let replies: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&replies[0]["error"]["code"], replies.len()), (&json!(-32700), 3), "{output}");

    visit.run("mcp --tapes missing").exits(3).says("cannot read the folder missing");
    visit.run("mcp --tapes empty").exits(3).says("holds no tapes");
    visit.run("mcp --tapes tapes --document bad.kst").exits(1);
    visit.run("mcp --tapes tapes --document -").exits(2);
    visit.write("dated.kst", HOLD.replace("hold", "hold-2024-03-04"));
    visit.run("mcp --tapes tapes --document dated.kst").exits(1).says("E0215");
}

#[test]
fn a_later_document_must_name_symbols_that_the_run_has() {
    let unnamed = bars("").replace(",symbol", "").replace(",,", ",");
    let visit = visit().file("tapes/unnamed.csv", unnamed).file("envelope.kst", ENVELOPE);
    let (client, other) = (Client::start(&visit, "--episodes"), HOLD.replace("SPY", "QQQ"));
    for (tape, name, mend) in [("t1", "SPY", "it holds SPY"), ("t2", "UNNAMED", "calls its symbol UNNAMED")] {
        client.ok("start", json!({"tape": tape}));
        let refusal = client.error("step", json!({"document": other}));
        assert!(refusal.contains("no prices for QQQ") && refusal.contains(mend), "{refusal}");
        let replies = client.play(json!({"document": HOLD.replace("SPY", name)}), json!({}));
        assert!(replies.last().unwrap().contains("pnl +$239,"), "{replies:?}");
    }
    let bound = Client::start(&visit, "--document envelope.kst");
    assert!(bound.error("backtest", json!({"document": other, "tape": "t2"})).contains("calls its symbol SPY"));
}

#[test]
fn a_backtest_says_why_nothing_was_traded() {
    let visit = visit().file("tapes/weekend.csv", bars("SPY").replace("03-06", "03-09"));
    let client = Client::start(&visit, "");
    let document = "USING SPY PLAN never budget 0.5R WHEN spot > 900 DO buy 1 PLAN large budget 0.01R DO buy 50";
    let replies = ["t1", "t2"].map(|tape| client.ok("backtest", json!({"document": document, "tape": tape})));
    insta::assert_snapshot!(replies.join("\n\n"));
}

#[test]
fn an_episode_is_warmed_up_and_saved() {
    let visit = visit();
    let document = "USING SPY PLAN hold budget 1R WHEN close(1d) == 138 DO buy 1";
    for folder in ["t1", "t1-2"] {
        let client = Client::start(&visit, "--episodes --warm-up 1 --out saved");
        assert!(client.ok("start", json!({"tape": "t1"})).contains("prior_close 138"));
        client.error("step", json!({"document": "PLAN"}));
        let replies = client.play(json!({"document": document, "journal": "in"}), json!({}));
        assert!(replies.last().unwrap().contains("sessions 2, pnl +$140,"), "{replies:?}");
        assert_eq!(visit.run(&format!("show saved/{folder} --json")).exits(0).json()["pnl"], "140");
        assert!(visit.read(&format!("saved/{folder}/journal.json")).contains("\"in\""));
        visit.run(&format!("verify saved/{folder} tapes")).exits(0);
    }
    let refusal = Client::start(&visit, "--episodes --warm-up 3").error("start", json!({"tape": "t1"}));
    assert!(refusal.contains("no session after"), "{refusal}");
}

#[test]
fn only_a_bare_start_leaves_the_band_open() {
    let (visit, bare) = (visit(), json!({"tape": "t1"}));
    for (flags, start, left) in [
        ("--episodes --out saved", &bare, 399),
        ("--episodes --band day", &bare, 11),
        ("--episodes", &json!({"tape": "t1", "document": "USING SPY"}), 11),
    ] {
        let client = Client::start(&visit, flags);
        client.ok("start", start.clone());
        let replies = client.play(json!({"document": "USING SPY BAND scalp WAKE w atClockET 12:00"}), json!({}));
        assert_eq!(replies.concat().matches(&format!("wakes left {left}\n")).count(), 3, "{replies:?}");
        assert_eq!(replies[0].contains("band_limited"), left == 11);
    }
    visit.run("verify saved/t1 tapes").exits(0);
}

fn visit() -> Visit {
    Visit::new().file("tapes/spy-2024-03-04.csv", bars("SPY"))
}

/// Three days of synthetic ten-minute bars, from 100, 200 and 302, each a dollar above the last.
fn bars(symbol: &str) -> String {
    let mut text = "time,symbol,open,high,low,close,volume\n".to_owned();
    for (day, open) in [(4, 100), (5, 200), (6, 302)] {
        for bar in 0..39 {
            let (hour, minute, price) = ((570 + 10 * bar) / 60, (570 + 10 * bar) % 60, open + bar);
            text +=
                &format!("2024-03-0{day}T{hour:02}:{minute:02}:00-05:00,{symbol},{price},{price},{price},{price},9\n");
        }
    }
    text
}

struct Client {
    service: Option<RunningService<RoleClient, ()>>,
    runtime: Runtime,
}

impl Client {
    fn start(visit: &Visit, flags: &str) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_kestrelc"));
        command.current_dir(visit.path("")).args(["mcp", "--tapes", "tapes"]).args(flags.split_whitespace());
        let service = runtime.block_on(async {
            let (transport, _) = TokioChildProcess::builder(command).stderr(Stdio::null()).spawn().unwrap();
            ().serve(transport).await.unwrap()
        });
        Self { service: Some(service), runtime }
    }

    fn tools(&self) -> Vec<Tool> {
        self.runtime.block_on(self.service.as_ref().unwrap().list_all_tools()).unwrap()
    }

    /// Steps to the end of an episode, and gives every reply.
    fn play(&self, first: Value, later: Value) -> Vec<String> {
        let mut replies = vec![self.ok("step", first)];
        while !replies.last().unwrap().contains(" is over") {
            assert!(replies.len() < 100, "the episode does not end");
            replies.push(self.ok("step", later.clone()));
        }
        replies
    }

    #[track_caller]
    fn ok(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments, false)
    }

    #[track_caller]
    fn error(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments, true)
    }

    #[track_caller]
    fn call(&self, tool: &str, arguments: Value, is_error: bool) -> String {
        let request =
            CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.runtime.block_on(self.service.as_ref().unwrap().call_tool(request)).unwrap();
        let text = result.content[0].as_text().unwrap().text.clone();
        assert_eq!(result.is_error, Some(is_error), "{text}");
        assert!(!text.contains("2024"), "{text}");
        text
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(service) = self.service.take() {
            self.runtime.block_on(service.cancel()).unwrap();
        }
    }
}
