//! The trait that an author implements, and the messages that pass through it.

use serde::{Deserialize, Serialize};

/// A person's or a model's side of a run. All that it is shown has passed the date-blind fence.
pub trait Author: Send {
    /// Answers a wake. Without an answer, the run stands down.
    fn wake(&mut self, frame: &Frame) -> Result<Answer, NoAnswer>;

    /// Answers again after a document with errors. After the third, the run stands down.
    fn rejected(&mut self, rejection: &Rejection) -> Result<Answer, NoAnswer> {
        let _ = rejection;
        Err(NoAnswer::new("the author's document has errors"))
    }

    /// Hears how the run ended.
    fn end(&mut self, summary: &str) {
        let _ = summary;
    }
}

/// What an author sees at a wake.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Frame {
    /// The Session's number, from 0.
    pub day: u32,
    /// Negative before the bell.
    pub since_open_ms: i64,
    /// The wakes that are due: the document's own, `open`, `fill`, `halt`, `close` or `backstop`.
    pub names: Vec<String>,
    /// The fixed block and the view's panes.
    #[serde(rename = "frame")]
    pub text: String,
    /// The standing document, in the first frame that an author is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<String>,
    /// The same in every frame, until the `Conversation` takes it out. It has not passed the fence.
    #[serde(skip)]
    pub(super) standing: String,
}

/// An author's reply. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Answer {
    /// Replaces the standing document.
    pub document: Option<String>,
    /// A note that later frames show again.
    pub journal: Option<String>,
    /// Closes every position at the market.
    pub flatten: bool,
}

/// Why a document was not taken.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rejection {
    /// As `kestrelc check --json` gives them.
    pub diagnostics: Vec<serde_json::Value>,
    /// The same, as a few lines for a prompt.
    pub text: String,
}

/// Why an author gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct NoAnswer(String);

impl NoAnswer {
    /// The reason goes into the `stand_down` receipt, and so into the run's ids.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}
