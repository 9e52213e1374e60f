//! The time from an edit to its diagnostics through the binary, beside a plain check of the same text.

use std::hint::black_box;
use std::io::BufReader;
use std::process::{Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::json;

pub fn run() {
    let text = crate::check::document(1_000);
    let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelc"));
    let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("kestrelc starts");
    let (mut input, output) = server.stdin.take().zip(server.stdout.take()).expect("both are piped");
    let mut output = BufReader::new(output);
    let mut exchange = |message: Message| {
        message.write(&mut input).expect("the server listens");
        Message::read(&mut output).ok().flatten().expect("the server replies")
    };
    exchange(Request::new(1.into(), "initialize".into(), json!({ "capabilities": {} })).into());
    let opened = json!({ "textDocument": { "uri": "untitled:long", "version": 0, "text": text } });
    exchange(Notification::new("textDocument/didOpen".into(), opened).into());

    let mut version = 0;
    let mut edit = || {
        version += 1;
        let cursor = json!({ "line": 503, "character": 0 });
        let params = json!({
            "textDocument": { "uri": "untitled:long", "version": version },
            "contentChanges": [{ "range": { "start": cursor, "end": cursor }, "text": " " }],
        });
        let reply = exchange(Notification::new("textDocument/didChange".into(), params).into());
        assert!(matches!(reply, Message::Notification(published) if published.params["version"] == version));
    };
    let mut check = || drop(black_box(kestrelc::compile(&text).expect("the document checks")));
    let [checked, edited] = crate::best_times(50, [&mut check, &mut edit]);
    println!("  a check of 1,000 lines      {checked:.2?}");
    println!("  an edit to its diagnostics  {edited:.2?}  {:.1}x", edited.div_duration_f64(checked));
    drop(input);
    server.wait().expect("the server ends with its input");
}
