//! The language server: `check` and `assist`, in the words of the Language Server Protocol.
//!
//! One thread answers each message before it reads the next, so no answer is about stale text.

mod diagnostics;
mod edits;
mod inbox;
mod lines;
mod names;
mod reading;
mod server;
mod typing;
mod uri;
mod workspace;

pub use workspace::{is_document_path, visible_files};

use std::io::{self, BufRead, Write};
use std::sync::Arc;

use gen_lsp_types::{TextEdit, WorkspaceEdit};
use lsp_server::{ErrorCode, Message};

use crate::check::Importer;
use server::Server;

pub enum Ending {
    AfterShutdown,
    Abrupt,
}

/// Serves one editor until it says `exit` or closes `input`. `disk` reads the files that are not open.
pub fn serve(input: &mut impl BufRead, output: &mut impl Write, disk: Arc<dyn Importer>) -> io::Result<Ending> {
    let mut server = Server::new(disk);
    loop {
        let replies = match inbox::next(input) {
            Ok(Some(Message::Notification(notification))) if notification.method == "exit" => break,
            Ok(Some(Message::Notification(notification))) => server.notice(notification),
            Ok(Some(Message::Request(request))) => vec![server.answer(request).into()],
            Ok(Some(Message::Response(_))) => Vec::new(),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => vec![server::log(&error.to_string())],
            Ok(None) => break,
            Err(error) => {
                // The editor may be gone already.
                let _ = server::log(&error.to_string()).write(output);
                break;
            }
        };
        replies.into_iter().try_for_each(|reply| reply.write(output))?;
    }
    Ok(server.ending())
}

/// Why a request gets no result.
struct Refusal(ErrorCode, String);

type Answer = Result<serde_json::Value, Refusal>;

impl Refusal {
    /// The request was sound, and the user should be told why it cannot be met.
    fn failed(reason: impl Into<String>) -> Self {
        Self(ErrorCode::RequestFailed, reason.into())
    }
}

/// The part of a message's parameters at a JSON pointer.
fn field<'a, T: serde::Deserialize<'a>>(params: &'a serde_json::Value, pointer: &str) -> Result<T, Refusal> {
    T::deserialize(params.pointer(pointer).unwrap_or(&serde_json::Value::Null))
        .map_err(|error| Refusal(ErrorCode::InvalidParams, format!("the parameter {pointer}: {error}")))
}

fn workspace_edit(by_uri: impl IntoIterator<Item = (String, Vec<TextEdit>)>) -> WorkspaceEdit {
    let changes = by_uri.into_iter().map(|(uri, edits)| (uri.into(), edits)).collect();
    WorkspaceEdit { changes: Some(changes), ..Default::default() }
}
