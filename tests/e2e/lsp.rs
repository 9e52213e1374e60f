//! `kestrelc lsp`, as an editor meets it.

mod editor;

use std::fs;

use serde_json::{Value, json};

use crate::visit::Visit;
use editor::{Editor, uri};

const BUFFER: &str = "untitled:Untitled-1";
const PLAN: &str =
    "USING SPY\nLET cheap = spot < sma(20, 5m)\nPLAN dip budget 1R\n  WHEN cheap\n  DO buy 10\n  STOP -1%\n";
const LIBRARY: &str = "LET cheap = spot < 500\n";
const IMPORTER: &str = "IMPORT cheap FROM ./lib.kst\nUSING SPY\nPLAN dip budget 1R WHEN cheap DO buy 1 STOP -1%\n";

fn start(visit: &Visit) -> Editor {
    Editor::start(&visit.path(""), json!({}))
}

/// The result of one request about an unsaved buffer.
fn answer(text: &str, method: &str, params: Value) -> Value {
    let mut editor = start(&Visit::new());
    editor.open(BUFFER, text);
    editor.ask(method, BUFFER, params)["result"].clone()
}

fn at(line: usize, character: usize) -> Value {
    json!({ "position": { "line": line, "character": character } })
}

fn range([line, start]: [usize; 2], [last, end]: [usize; 2]) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": last, "character": end } })
}

fn edit(start: [usize; 2], end: [usize; 2], text: &str) -> Value {
    json!({ "range": range(start, end), "newText": text })
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn a_fault_is_shown_with_its_fixes_and_goes_when_mended() {
    let mut editor = start(&Visit::new());
    editor.open(BUFFER, &PLAN.replace("WHEN cheap", "WHEN chaep"));
    let found = editor.diagnostics(BUFFER);
    assert_eq!((&found[0]["range"], &found[0]["severity"]), (&range([3, 7], [3, 12]), &json!(1)), "{found}");
    let actions = editor.ask("codeAction", BUFFER, json!({ "range": range([3, 0], [3, 0]) }))["result"].clone();
    assert_eq!(each(&actions, "kind"), json!(["quickfix", "source.fixAll"]));
    assert_eq!(actions[0]["edit"]["changes"][BUFFER], json!([edit([3, 7], [3, 12], "cheap")]));
    assert_eq!(actions[1]["edit"]["changes"][BUFFER], json!([edit([3, 0], [4, 0], "  WHEN cheap\n")]));
    editor.change(BUFFER, json!({ "range": range([3, 7], [3, 999]), "text": "cheap" }));
    assert_eq!(editor.diagnostics(BUFFER), json!([]));
}

#[test]
fn positions_count_utf16_units_under_every_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        let mut editor = start(&Visit::new());
        editor.open(BUFFER, &format!("# 🦅 隼{end}USING SPY{end}LET a = 1 # 🦅隼x{end}LET b = a"));
        let tokens = editor.ask("semanticTokens/full", BUFFER, json!({}));
        assert_eq!(tokens["result"]["data"].as_array().unwrap()[..5], [0, 0, 6, 1, 0]);
        // Breaks the line between the 隼 and the x, and types past the end of the text.
        editor.change(BUFFER, json!({ "range": range([2, 15], [2, 15]), "text": format!("{end}LET ") }));
        editor.change(BUFFER, json!({ "range": range([3, 99], [3, 99]), "text": " = 2" }));
        editor.change(BUFFER, json!({ "range": range([99, 0], [99, 0]), "text": " + x" }));
        assert_eq!(editor.ask("definition", BUFFER, at(4, 12))["result"]["range"], range([3, 4], [3, 5]), "{end:?}");
    }
}

#[test]
fn an_importer_follows_the_unsaved_text_of_its_import() {
    let visit = Visit::new().file("my plans/lib.kst", LIBRARY);
    let [library, main] = ["lib", "main"].map(|name| uri(&visit.path(&format!("my plans/{name}.kst"))));
    let mut editor = start(&visit);
    editor.open(&library, LIBRARY);
    assert_eq!(editor.diagnostics(&library), json!([]));
    editor.open(&main, IMPORTER);
    assert_eq!(editor.diagnostics(&main), json!([]));
    editor.change(&library, json!({ "text": "LET cheap = spto < 500\n" }));
    let found = editor.diagnostics(&main);
    assert_eq!(each(&found, "range"), json!([range([0, 18], [0, 27])]));
    assert!(found[0]["message"].as_str().unwrap().starts_with("in lib.kst, line 1: "), "{found}");
    assert_eq!(
        found[0]["relatedInformation"][0]["location"],
        json!({ "uri": library, "range": range([0, 12], [0, 16]) })
    );
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": library } }));
    assert_eq!([editor.diagnostics(&main), editor.diagnostics(&library)], [json!([]), json!([])]);
}

#[test]
fn a_plan_that_nothing_imports_needs_its_using() {
    let mut editor = start(&Visit::new());
    editor.open(BUFFER, "PLAN a budget 1R DO buy 1 STOP -1%");
    assert_eq!(each(&editor.diagnostics(BUFFER), "code"), json!(["E0204"]));
}

#[test]
fn names_are_followed_into_files_that_are_not_open() {
    let visit = Visit::new().file("lib.kst", LIBRARY).file("other one.kst", IMPORTER);
    let [library, main, other] = ["lib.kst", "main.kst", "other one.kst"].map(|name| uri(&visit.path(name)));
    let mut editor = start(&visit);
    editor.open(&main, IMPORTER);
    assert_eq!(
        editor.ask("definition", &main, at(2, 25))["result"],
        json!({ "uri": library, "range": range([0, 4], [0, 9]) })
    );
    assert_eq!(
        each(&editor.ask("references", &main, at(2, 25))["result"], "uri"),
        json!([library, main, main, other, other])
    );
    assert_eq!(editor.ask("prepareRename", &main, at(2, 25))["result"], range([2, 24], [2, 29]));
    let mut rename = |name| editor.ask("rename", &main, json!({ "position": at(2, 25)["position"], "newName": name }));
    let uses = [edit([0, 7], [0, 12], "bargain"), edit([2, 24], [2, 29], "bargain")];
    let changes = json!({ &library: [edit([0, 4], [0, 9], "bargain")], &main: uses, &other: uses });
    assert_eq!(rename("bargain")["result"]["changes"], changes);
    assert_eq!(rename("WHEN")["error"]["code"], -32803);
}

#[test]
fn a_definition_in_std_is_a_read_only_file() {
    let visit = Visit::new();
    let mut editor = start(&visit);
    editor.open(BUFFER, "IMPORT macd FROM std/momentum\n");
    let location = editor.ask("definition", BUFFER, at(0, 8))["result"].clone();
    let path = visit.path(concat!(".cache/kestrelc-", env!("CARGO_PKG_VERSION"), "/std/momentum.kst"));
    assert_eq!(location["uri"], uri(&path));
    assert!(path.metadata().unwrap().permissions().readonly());
    let line = location["range"]["start"]["line"].as_u64().unwrap() as usize;
    assert!(fs::read_to_string(path).unwrap().lines().nth(line).unwrap().starts_with("LET macd("));
}

#[test]
fn formatting_edits_only_what_differs() {
    assert_eq!(answer("USING SPY\nlet a=1\n", "formatting", json!({}))[0]["range"], range([1, 0], [2, 0]));
    assert_eq!(answer("using spy\n", "formatting", json!({})), json!([edit([0, 0], [1, 0], "USING SPY\n")]));
    assert_eq!(answer("USING SPY\n", "formatting", json!({})), json!([]));
    assert_eq!(answer("LET = (", "formatting", json!({})), Value::Null);
}

#[test]
fn snippets_go_only_to_an_editor_that_takes_them() {
    for (snippets, format) in [(false, 1), (true, 2)] {
        let capabilities =
            json!({ "textDocument": { "completion": { "completionItem": { "snippetSupport": snippets } } } });
        let mut editor = Editor::start(&Visit::new().path(""), capabilities);
        editor.open(BUFFER, "USING SPY\nLET a = sm");
        let items = editor.ask("completion", BUFFER, at(1, 10));
        let sma = items["result"].as_array().unwrap().iter().find(|item| item["label"] == "sma").unwrap();
        assert_eq!((&sma["insertTextFormat"], &sma["textEdit"]["range"]), (&json!(format), &range([1, 8], [1, 10])));
        assert_eq!(sma["textEdit"]["newText"].as_str().unwrap().contains('$'), snippets);
    }
}

#[test]
fn a_document_explains_itself() {
    assert_eq!(answer(PLAN, "hover", at(1, 20))["range"], range([1, 19], [1, 22]));
    assert_eq!(answer(PLAN, "signatureHelp", at(1, 27))["activeParameter"], 1);
    let symbols = answer(PLAN, "documentSymbol", json!({}));
    assert_eq!((&symbols[2]["name"], &symbols[2]["selectionRange"]), (&json!("dip"), &range([2, 5], [2, 8])));
    assert_eq!(answer(PLAN, "foldingRange", json!({})), json!([{ "startLine": 2, "endLine": 5, "kind": "region" }]));
    let hints = answer(PLAN, "inlayHint", json!({ "range": range([0, 0], [99, 0]) }));
    assert_eq!(each(&hints, "position"), json!([at(2, 18)["position"]]));
    assert_eq!(hints[0]["label"], "risk bounded by its stop");
}

#[test]
fn tokens_are_named_by_the_legend() {
    let mut editor = start(&Visit::new());
    editor.open(BUFFER, "USING SPY");
    assert_eq!(
        editor.ask("semanticTokens/full", BUFFER, json!({}))["result"]["data"],
        json!([0, 0, 5, 0, 0, 0, 6, 3, 3, 0])
    );
    let legend = &editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    assert_eq!([&legend[0], &legend[3]], ["keyword", "type"]);
}

#[test]
fn a_bad_message_is_refused_and_the_server_goes_on() {
    let mut editor = start(&Visit::new());
    editor.notify("textDocument/didOpen", json!({ "textDocument": 7 }));
    assert_eq!(editor.ask("hover", BUFFER, at(0, 0))["error"]["code"], -32602);
    editor.open(BUFFER, PLAN);
    assert_eq!(editor.ask("hover", BUFFER, json!({ "position": "here" }))["error"]["code"], -32602);
    assert_eq!(editor.ask("levitate", BUFFER, json!({}))["error"]["code"], -32601);
    assert_eq!(editor.diagnostics(BUFFER), json!([]));
}

#[test]
fn it_ends_on_exit_and_when_its_input_closes() {
    for (shuts_down, exits, status) in [(true, true, 0), (false, true, 1), (true, false, 0), (false, false, 1)] {
        let mut editor = start(&Visit::new());
        if shuts_down {
            assert_eq!(editor.request("shutdown", Value::Null), json!({ "id": 1, "result": null }));
        }
        if exits {
            editor.notify("exit", Value::Null)
        } else {
            editor.server.stdin = None
        }
        assert!(editor.receive().is_none());
        assert_eq!(editor.server.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn requests_are_answered_on_every_prefix_of_every_example() {
    let entries = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).into_iter().flatten();
    let documents = entries.filter(|entry| entry.path().extension().is_some_and(|ending| ending == "kst"));
    let texts: Vec<_> = documents.map(|entry| fs::read_to_string(entry.path()).unwrap()).collect();
    assert!(texts.len() > 10);
    std::thread::scope(|scope| {
        for share in texts.chunks(texts.len().div_ceil(4)) {
            scope.spawn(move || share.iter().for_each(|text| type_out(text)));
        }
    });
}

/// Asks at the cursor and at an earlier place by turns. The requests take turns too, unless
/// `KESTREL_THOROUGH` is set, which makes every request on every prefix.
fn type_out(text: &str) {
    const METHODS: &str = "codeAction formatting completion signatureHelp hover documentSymbol foldingRange \
        semanticTokens/full inlayHint definition references prepareRename rename";
    let stride = if std::env::var_os("KESTREL_THOROUGH").is_some() { 1 } else { 7 };
    let visit = Visit::new();
    let mut editor = start(&visit);
    editor.open(BUFFER, "");
    for end in (0..=text.len()).filter(|&end| text.is_char_boundary(end)) {
        let prefix = &text[..end];
        editor.change(BUFFER, json!({ "text": prefix }));
        let mut params = if end % 3 == 0 { at(end % (prefix.lines().count() + 1), end % 41) } else { at(9999, 0) };
        (params["range"], params["newName"]) = (range([0, 0], [9999, 0]), json!("renamed"));
        for method in METHODS.split(' ').skip(end % stride).step_by(stride) {
            let response = editor.ask(method, BUFFER, params.clone());
            let is_refused_rename = method == "rename" && response["error"]["code"] == -32803;
            assert!(response.get("result").is_some() || is_refused_rename, "{method} on {prefix:?}: {response}");
        }
    }
}
