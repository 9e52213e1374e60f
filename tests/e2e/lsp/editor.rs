//! The editor's end of a connection to `kestrelc lsp`.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

pub struct Editor {
    pub server: Child,
    output: BufReader<ChildStdout>,
    pub capabilities: Value,
    published: BTreeMap<String, Value>,
}

impl Editor {
    /// `folder` is the workspace, and holds the cache too.
    pub fn start(folder: &Path, capabilities: Value) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelc"));
        command.args(["lsp", "--stdio"]).env("XDG_CACHE_HOME", folder.join(".cache"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { server, output, capabilities: Value::Null, published: BTreeMap::new() };
        let started = editor.request("initialize", json!({ "rootUri": uri(folder), "capabilities": capabilities }));
        editor.capabilities = started["result"]["capabilities"].clone();
        editor
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "version": 1, "text": text } }));
    }

    pub fn change(&mut self, uri: &str, change: Value) {
        let params = json!({ "textDocument": { "uri": uri, "version": 2 }, "contentChanges": [change] });
        self.notify("textDocument/didChange", params);
    }

    /// The whole response.
    pub fn ask(&mut self, method: &str, uri: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": uri });
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The latest, once the server has dealt with all that was sent.
    pub fn diagnostics(&mut self, uri: &str) -> Value {
        self.request("$/nothing", Value::Null);
        self.published[uri].clone()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params).into());
        loop {
            match self.receive().expect("the server ended") {
                Message::Notification(Notification { params, .. }) => {
                    let uri = params["uri"].as_str().unwrap_or_default();
                    self.published.insert(uri.into(), params["diagnostics"].clone());
                }
                response => return serde_json::to_value(response).unwrap(),
            }
        }
    }

    /// Fails on any output that is not protocol.
    pub fn receive(&mut self) -> Option<Message> {
        Message::read(&mut self.output).unwrap()
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Waiting closes the server's input first.
        let _ = self.server.wait();
    }
}

pub fn uri(path: &Path) -> String {
    format!("file://{}", path.display()).replace(' ', "%20")
}
