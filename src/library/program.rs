//! Text to a program, or to diagnostics.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::Error;
use crate::author::dated_parts;
use crate::check::typed::Checked;
use crate::check::{self, Options};
use crate::diagnostic::{self, Sources};
use crate::session::Settings;

const NAME: &str = "document";

/// Checks a document. It may import only from `std/`.
pub fn compile(text: &str) -> Result<Program, CompileError> {
    compile_with(text, &[])
}

/// Checks a document with some of its `PARAM`s replaced, as in `[("fast", "12")]`.
pub fn compile_with(text: &str, params: &[(&str, &str)]) -> Result<Program, CompileError> {
    let set = params.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let analysis = check::check(NAME, text, &Options { set, ..Options::default() });
    match analysis.checked {
        Some(checked) => {
            Ok(Program { checked: Arc::new(checked), warnings: placed(&analysis.diagnostics, &analysis.sources) })
        }
        None => Err(CompileError::new(&analysis.diagnostics, &analysis.sources, analysis.usage_error)),
    }
}

/// Lays a document out in the standard way. It fails only on errors of syntax.
pub fn format(text: &str) -> Result<String, CompileError> {
    check::format(text).map_err(|diagnostics| {
        let mut sources = Sources::default();
        sources.add(NAME, text);
        CompileError::new(&diagnostics, &sources, None)
    })
}

/// A document whose risk is proved bounded, ready to run.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) checked: Arc<Checked>,
    warnings: Vec<Diagnostic>,
}

impl Program {
    /// What is doubtful in it.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Stable: an error's starts with `E`, and a warning's with `W`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
    /// From 1.
    pub line: usize,
    /// From 1.
    pub column: usize,
    /// The bytes at fault.
    pub span: Range<usize>,
}

impl Program {
    /// Frames show no date, so with an author a program whose names look like one is refused.
    pub(super) fn check_runnable(&self, settings: &Settings, has_author: bool) -> Result<(), Error> {
        self.require_symbols()?;
        let errors = if has_author { dated_parts(&self.checked) } else { Vec::new() };
        match settings.out_of_range() {
            Some(name) => Err(Error(format!("the setting `{name}` is out of range"))),
            None if errors.is_empty() => Ok(()),
            None => Err(Error::new(CompileError::new(&errors, &self.checked.sources, None))),
        }
    }
}

/// All that is wrong with a document. It displays as `kestrelc check` prints it.
#[derive(Clone, Debug)]
pub struct CompileError {
    diagnostics: Vec<Diagnostic>,
    text: String,
}

impl CompileError {
    pub(super) fn new(diagnostics: &[diagnostic::Diagnostic], sources: &Sources, usage_error: Option<String>) -> Self {
        let text = diagnostic::render_all(diagnostics, sources, false) + &usage_error.unwrap_or_default();
        Self { diagnostics: placed(diagnostics, sources), text }
    }

    /// In the order of their places. Empty if the fault is in the `PARAM`s that were given.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for CompileError {}

fn placed(diagnostics: &[diagnostic::Diagnostic], sources: &Sources) -> Vec<Diagnostic> {
    let placed = diagnostics.iter().map(|found| {
        let (span, at) = (found.span(), sources.position(found.span()));
        let (message, help) = (found.message.clone(), found.help.clone());
        Diagnostic { code: found.code, message, help, line: at.line, column: at.column, span: span.start..span.end }
    });
    placed.collect()
}
