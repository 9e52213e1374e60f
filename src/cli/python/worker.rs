//! Does a call's work on a thread of its own. The caller's thread waits without the GIL, hears Ctrl-C, and runs the agent.

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use pyo3::prelude::*;
use serde_json::{Value, json};

use super::{Error, SettingError};
use crate::author::{Answer, Author, Frame, NoAnswer, Rejection};
use crate::cli::failure::Failure;
use crate::tape::Given;

/// Room to check the deepest document.
const STACK_BYTES: usize = 16 << 20;
const BETWEEN_SIGNALS: Duration = Duration::from_millis(50);

enum News<T> {
    Asked(String, Sender<Answer>),
    Done(T),
}

/// The outer error is Python's own: an interrupt, or what the agent raised. It stops the work at its next batch.
pub fn work<T: Send + 'static>(
    py: Python,
    given: &Given,
    agent: Option<&Bound<PyAny>>,
    job: impl FnOnce(Option<Box<dyn Author>>) -> Result<T, Failure> + Send + 'static,
) -> PyResult<Result<T, Failure>> {
    let (tell, news) = mpsc::channel();
    let (author, news) = (agent.map(|_| Box::new(Caller(tell.clone())) as _), Mutex::new(news));
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || drop(tell.send(News::Done(job(author)))))?;
    let wait = || loop {
        match py.detach(|| {
            news.lock().map_or(Err(RecvTimeoutError::Disconnected), |news| news.recv_timeout(BETWEEN_SIGNALS))
        }) {
            Ok(News::Done(outcome)) => return Ok(outcome),
            Ok(News::Asked(message, reply)) => {
                let text: String = agent.map_or(Ok("{}".into()), |agent| agent.call1((message,))?.extract())?;
                let answer = serde_json::from_str(&text).map_err(|error| {
                    SettingError::new_err(format!(
                        "the agent's answer may have `document`, `journal` and `flatten`: {error}"
                    ))
                })?;
                let _ = reply.send(answer);
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::new_err("kestrelc has stopped on a bug of its own"));
            }
        }
    };
    wait().inspect_err(|_| given.is_stopped.store(true, Ordering::Relaxed))
}

struct Caller<T>(Sender<News<T>>);

impl<T: Send> Caller<T> {
    fn ask(&self, kind: &str, mut message: Value) -> Result<Answer, NoAnswer> {
        message["type"] = kind.into();
        let (reply, answer) = mpsc::channel();
        let _ = self.0.send(News::Asked(message.to_string(), reply));
        answer.recv().map_err(|_| NoAnswer::new("the agent raised an exception"))
    }
}

impl<T: Send> Author for Caller<T> {
    fn wake(&mut self, frame: &Frame) -> Result<Answer, NoAnswer> {
        self.ask("wake", json!(frame))
    }

    fn rejected(&mut self, rejection: &Rejection) -> Result<Answer, NoAnswer> {
        self.ask("rejected", json!(rejection))
    }
}
