//! The life of a connection, and which function takes each message.

use std::sync::Arc;

use gen_lsp_types::{CodeActionKind, LogMessageParams, MessageType, TextDocumentSyncKind};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use super::lines::Lines;
use super::workspace::{Document, Workspace};
use super::{Answer, Ending, Refusal, diagnostics, edits, field, names, reading, typing, uri};
use crate::check::Importer;

pub struct Server {
    stage: Stage,
    workspace: Workspace,
    /// What the editor said that it can do.
    capabilities: Value,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Starting,
    Serving,
    ShutDown,
}

/// A request about an open document.
pub struct Question<'a> {
    pub workspace: &'a Workspace,
    pub document: &'a Document,
    pub lines: Lines<'a>,
    pub params: &'a Value,
    pub capabilities: &'a Value,
}

impl Question<'_> {
    /// The offset of the request's position.
    pub(super) fn at(&self) -> Result<usize, Refusal> {
        Ok(self.lines.offset(field(self.params, "/position")?))
    }
}

impl Server {
    pub fn new(disk: Arc<dyn Importer>) -> Self {
        Self { stage: Stage::Starting, workspace: Workspace::new(disk), capabilities: Value::Null }
    }

    pub fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let answer = match (self.stage, method.as_str()) {
            (Stage::Starting, "initialize") => Ok(self.initialize(&params)),
            (Stage::Starting, _) => Err(Refusal(ErrorCode::ServerNotInitialized, "send `initialize` first".into())),
            (Stage::Serving, "initialize") => Err(Refusal(ErrorCode::InvalidRequest, "already initialized".into())),
            (Stage::Serving, "shutdown") => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (Stage::Serving, _) => self.ask(&method, &params),
            (Stage::ShutDown, _) => Err(Refusal(ErrorCode::InvalidRequest, "only `exit` may follow `shutdown`".into())),
        };
        match answer {
            Ok(result) => Response::new_ok(id, result),
            Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    pub fn notice(&mut self, Notification { method, params }: Notification) -> Vec<Message> {
        if self.stage != Stage::Serving {
            return Vec::new();
        }
        match self.take_in(&method, &params) {
            Ok(mut replies) => {
                replies.extend(diagnostics::news(&mut self.workspace));
                replies
            }
            Err(Refusal(_, reason)) => vec![log(&format!("{method} was ignored: {reason}"))],
        }
    }

    pub fn ending(&self) -> Ending {
        if self.stage == Stage::ShutDown { Ending::AfterShutdown } else { Ending::Abrupt }
    }

    fn initialize(&mut self, params: &Value) -> Value {
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        self.workspace.roots = folders.chain([&params["rootUri"]]).filter_map(|uri| uri::path(uri.as_str()?)).collect();
        self.workspace.roots.dedup();
        (self.stage, self.capabilities) = (Stage::Serving, params["capabilities"].clone());
        json!({
            "serverInfo": { "name": "kestrelc", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::Incremental, "save": true },
                "codeActionProvider": { "codeActionKinds": [CodeActionKind::QuickFix, CodeActionKind::SourceFixAll] },
                "documentFormattingProvider": true,
                "completionProvider": { "triggerCharacters": ["@", ".", "/"] },
                "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "renameProvider": { "prepareProvider": true },
                "documentSymbolProvider": true,
                "foldingRangeProvider": true,
                "semanticTokensProvider": {
                    "legend": { "tokenTypes": reading::TOKEN_TYPES.map(|(_, name)| name), "tokenModifiers": [] },
                    "full": true,
                },
                "inlayHintProvider": true,
            },
        })
    }

    fn ask(&self, method: &str, params: &Value) -> Answer {
        let answer = match method.strip_prefix("textDocument/").unwrap_or_default() {
            "codeAction" => edits::actions,
            "formatting" => edits::format,
            "completion" => typing::complete,
            "signatureHelp" => typing::signature,
            "hover" => reading::hover,
            "documentSymbol" => reading::symbols,
            "foldingRange" => reading::folds,
            "semanticTokens/full" => reading::tokens,
            "inlayHint" => reading::hints,
            "definition" => names::definition,
            "references" => names::references,
            "prepareRename" => names::prepare_rename,
            "rename" => names::rename,
            _ => return Err(Refusal(ErrorCode::MethodNotFound, format!("there is no method {method}"))),
        };
        let Self { workspace, capabilities, .. } = self;
        let document = self.document(params)?;
        answer(&Question { workspace, document, lines: Lines::new(document.text()), params, capabilities })
    }

    fn take_in(&mut self, method: &str, params: &Value) -> Result<Vec<Message>, Refusal> {
        let (uri, version) = (field(params, "/textDocument/uri"), field(params, "/textDocument/version"));
        match method {
            "textDocument/didOpen" => self.workspace.write(uri?, version?, field(params, "/textDocument/text")?),
            "textDocument/didChange" => {
                let text = changed(self.document(params)?.text(), field(params, "/contentChanges")?);
                self.workspace.write(uri?, version?, &text);
            }
            "textDocument/didClose" => {
                let uri = uri?;
                self.workspace.close(uri);
                return Ok(vec![diagnostics::publish(uri, None, Vec::new())]);
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.workspace.reread_imports(),
            _ => {}
        }
        Ok(Vec::new())
    }

    fn document(&self, params: &Value) -> Result<&Document, Refusal> {
        let uri: &str = field(params, "/textDocument/uri")?;
        self.workspace.open.get(uri).ok_or_else(|| Refusal(ErrorCode::InvalidParams, format!("{uri} is not open")))
    }
}

#[derive(serde::Deserialize)]
struct Change {
    /// Without one, the text is the whole document.
    range: Option<gen_lsp_types::Range>,
    text: String,
}

fn changed(text: &str, changes: Vec<Change>) -> String {
    changes.into_iter().fold(text.to_owned(), |mut text, change| {
        let replaced = change.range.map_or(0..text.len(), |range| Lines::new(&text).offsets(range));
        text.replace_range(replaced, &change.text);
        text
    })
}

/// An error for the editor's log, about a message that can have no response.
pub fn log(message: &str) -> Message {
    Notification::new("window/logMessage".into(), LogMessageParams::new(MessageType::Error, message.into())).into()
}
