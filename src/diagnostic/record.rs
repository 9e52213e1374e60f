//! A diagnostic, and the builder with which a rule words one.

use super::Span;

/// One thing that is wrong with a document, or doubtful.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Stable, such as `E0101` or `W0201`.
    pub code: &'static str,
    /// Whether it stops the document from running.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// The place at fault. Its message may be empty.
    pub primary: Label,
    /// Other places that explain it.
    pub labels: Vec<Label>,
    /// How to mend it.
    pub help: Option<String>,
    /// Mends that a program can apply, the likeliest first.
    pub fixes: Vec<Fix>,
}

/// Whether a diagnostic stops a document from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The document never runs.
    Error,
    /// The document runs, but perhaps not as meant.
    Warning,
}

/// A few words about a place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// The words.
    pub message: String,
}

/// Edits that mend a fault when all are applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// What it does, as an order.
    pub title: String,
    /// They do not overlap.
    pub edits: Vec<Edit>,
    /// Whether it is one of several that only the author can choose between: an editor offers it,
    /// but nothing applies it unasked.
    pub needs_choice: bool,
}

/// Puts text in place of a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// What goes; empty for an insertion.
    pub span: Span,
    /// What comes; empty for a deletion.
    pub text: String,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        let primary = Label { span, message: String::new() };
        let (severity, message) = (Severity::Error, message.into());
        Self { code, severity, message, primary, labels: Vec::new(), help: None, fixes: Vec::new() }
    }

    /// A warning at `span`.
    pub fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    /// Words the primary label.
    pub fn label(mut self, message: impl Into<String>) -> Self {
        self.primary.message = message.into();
        self
    }

    /// Points at a further place.
    pub fn also(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    /// Says how to mend it.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Offers a fix of one edit.
    pub fn fix(self, title: impl Into<String>, span: Span, text: impl Into<String>) -> Self {
        self.fix_with(title, vec![Edit { span, text: text.into() }])
    }

    /// Offers a fix of several edits.
    pub fn fix_with(mut self, title: impl Into<String>, edits: Vec<Edit>) -> Self {
        self.fixes.push(Fix { title: title.into(), edits, needs_choice: false });
        self
    }

    /// Offers one of several fixes that only the author can choose between.
    pub fn choice(mut self, title: impl Into<String>, span: Span, text: impl Into<String>) -> Self {
        let edits = vec![Edit { span, text: text.into() }];
        self.fixes.push(Fix { title: title.into(), edits, needs_choice: true });
        self
    }

    /// The fix that a program may apply unasked.
    pub fn sure_fix(&self) -> Option<&Fix> {
        self.fixes.iter().find(|fix| !fix.needs_choice)
    }

    /// Offers to put `text` in place of the primary span.
    pub fn replace_with(self, text: impl Into<String>) -> Self {
        let (span, text) = (self.span(), text.into());
        self.fix(if text.is_empty() { "remove it".into() } else { format!("write `{}`", text.trim()) }, span, text)
    }

    /// The place at fault.
    pub fn span(&self) -> Span {
        self.primary.span
    }

    /// Whether it stops the document from running.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether it is a stated limit, which ends the check and is reported alone.
    pub fn is_limit(&self) -> bool {
        self.code.starts_with("E06")
    }
}
