//! Text to a program, or to diagnostics.

use std::fmt;
use std::sync::Arc;

use crate::check::typed::Checked;
use crate::check::{self, Options};
use crate::diagnostic::render;

/// Checks a document. It may import only from `std/`.
pub fn compile(text: &str) -> Result<Program, CompileError> {
    let analysis = check::check("document", text, &Options::default());
    let rendered =
        || analysis.diagnostics.iter().map(|diagnostic| render(diagnostic, &analysis.sources, false)).collect();
    analysis.checked.map(|checked| Program(Arc::new(checked))).ok_or_else(|| CompileError(rendered()))
}

/// A document whose risk is proved bounded, ready to run.
#[derive(Clone, Debug)]
pub struct Program(Arc<Checked>);

impl Program {
    /// The document without comments or layout, as its runs' ids hash it.
    pub fn canonical(&self) -> &str {
        &self.0.canonical
    }
}

/// All that is wrong with a document.
#[derive(Clone, Debug)]
pub struct CompileError(String);

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CompileError {}
