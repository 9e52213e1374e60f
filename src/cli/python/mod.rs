//! The native half of the Python package. Its calls are the command's own, with their flags as words.

mod frame;
mod ran;
mod worker;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use super::document::{DocumentIo, analyse_text};
use super::failure::Failure;
use super::flags::{self, SettingsFlags};
use super::run::CallerOptions;
use crate::diagnostic::render_all;
use crate::tape::Given;
use frame::Frame;
use ran::Run;

pyo3::create_exception!(kestrelc, Error, PyException, "Any failure of kestrelc.");
pyo3::create_exception!(kestrelc, DocumentError, Error, "The document has errors.");
pyo3::create_exception!(kestrelc, SettingError, Error, "The settings make no sense.");
pyo3::create_exception!(kestrelc, RefusedError, Error, "A tape or a file was refused, or the run could not go on.");

/// A document that is in no file, and the path that stands for it.
type Text = Option<(PathBuf, String)>;
type Frames = Vec<(String, Frame)>;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", py.get_type::<Error>())?;
    module.add("DocumentError", py.get_type::<DocumentError>())?;
    module.add("SettingError", py.get_type::<SettingError>())?;
    module.add("RefusedError", py.get_type::<RefusedError>())?;
    module.add_class::<Frame>()?;
    module.add_class::<Run>()?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(check, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(grade, module)?)
}

#[pyfunction]
fn main(py: Python, words: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| {
        let status = super::status_of(words);
        // Python will not flush it.
        let _ = std::io::Write::flush(&mut std::io::stdout());
        status
    })
}

/// The JSON of `kestrelc check`, and its text.
#[pyfunction]
fn check(
    py: Python,
    path: PathBuf,
    text: Text,
    set: Vec<(String, String)>,
    words: Vec<String>,
) -> PyResult<(String, String)> {
    let checked = worker::work(py, &Given::default(), None, move |_| {
        let account = flags::parse::<SettingsFlags>(&words)?.settings().account();
        let analyses = [analyse_text(&path, &DocumentIo { text, told: None }.read(&path)?, &set).for_account(account)];
        let [analysis] = &analyses;
        if let Some(message) = &analysis.usage_error {
            return Err(Failure::Usage(message.clone()));
        }
        let found = render_all(&analysis.diagnostics, &analysis.sources, false);
        let report = json(&super::check::json::report(&analyses, analysis.checked.is_some(), None));
        Ok((report, found + &super::check::verdict(analysis)))
    })?;
    checked.map_err(|failure| exception(&failure, ""))
}

#[pyfunction]
fn run(
    py: Python,
    words: Vec<String>,
    text: Text,
    frames: Frames,
    agent: Option<Bound<PyAny>>,
    draws_page: bool,
) -> PyResult<Run> {
    let (told, given) = (Arc::<Mutex<String>>::default(), given(frames));
    let (documents, lent) = (DocumentIo { text, told: Some(told.clone()) }, given.clone());
    let ran = worker::work(py, &given, agent.as_ref(), move |author| {
        let mut arguments: super::run::Arguments = flags::parse(&words)?;
        (arguments.documents, arguments.tape.given) = (documents, lent);
        let ran = super::run::trade(&arguments, CallerOptions { author, keeps_fills: true, draws_page })?;
        Run::new(ran, &arguments)
    })?;
    let warnings = taken(&told);
    ran.map_err(|failure| exception(&failure, &warnings)).map(|run| run.with(warnings))
}

/// The report as JSON, as text and as a page, the warnings, and the runs as CSV.
#[pyfunction]
fn grade(
    py: Python,
    words: Vec<String>,
    text: Text,
    frames: Frames,
) -> PyResult<(String, String, String, String, Vec<u8>)> {
    let (told, given) = (Arc::<Mutex<String>>::default(), given(frames));
    let (documents, lent) = (DocumentIo { text, told: Some(told.clone()) }, given.clone());
    let graded = worker::work(py, &given, None, move |_| {
        let mut arguments: super::grade::Arguments = flags::parse(&words)?;
        (arguments.documents, arguments.tape.given) = (documents, lent);
        let report = super::grade::report(&arguments)?;
        Ok((json(&report), report.text(), report.page(), report.runs_csv().map_err(std::io::Error::from)?))
    })?;
    let warnings = taken(&told);
    let (report, text, page, runs) = graded.map_err(|failure| exception(&failure, &warnings))?;
    Ok((report, text, page, warnings, runs))
}

fn given(frames: Frames) -> Given {
    Given { frames: Arc::new(frames.into_iter().map(|(name, frame)| (name, frame.0)).collect()), ..Given::default() }
}

fn taken(told: &Mutex<String>) -> String {
    told.lock().map(|mut told| std::mem::take(&mut *told)).unwrap_or_default()
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("results have only text for keys")
}

fn exception(failure: &Failure, diagnostics: &str) -> PyErr {
    let message = crate::diagnostic::printable(failure.message().unwrap_or(diagnostics));
    match failure {
        Failure::Reported => DocumentError::new_err(format!("the document has errors\n{message}")),
        Failure::Usage(_) => SettingError::new_err(message),
        _ => RefusedError::new_err(message),
    }
}
