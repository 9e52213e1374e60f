//! `--agent`: an author in another process, with one line of JSON each way.
//!
//! Only their order ties answers to wakes. An agent that once breaks the protocol is therefore ended,
//! so that a late or stray line is never taken for the answer to a later wake.

mod process;

use std::str::FromStr;

use serde::Serialize;
use serde_json::{Map, Value};

use super::failure::Failure;
use super::print;
use crate::author::{Answer, Author, Frame, NoAnswer, Rejection};
use crate::market::Duration;
pub use process::{Fault, LINE_LIMIT_MIB, Process};

const EXCERPT_CHARS: usize = 200;

pub struct Agent {
    /// The process, or why it was ended.
    process: Result<Process, NoAnswer>,
    timeout: Duration,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Message<'a> {
    Wake(&'a Frame),
    Rejected(&'a Rejection),
    End { summary: &'a str },
}

impl Agent {
    pub fn start(command: &CommandLine, timeout: Duration) -> Result<Self, Failure> {
        let process = command.start().map_err(|cause| {
            Failure::Usage(format!(
                "cannot start the agent {cause}; --agent takes a program and its arguments, \
                 such as \"python3 agent.py\", or \"sh -c '…'\" for a line that needs a shell"
            ))
        })?;
        Ok(Self { process: Ok(process), timeout })
    }

    fn ask(&mut self, message: &Message) -> Result<Answer, NoAnswer> {
        let process = self.process.as_mut().map_err(|why| why.clone())?;
        let timeout = std::time::Duration::from_nanos(self.timeout.0.unsigned_abs());
        process.exchange(message.line(), timeout).and_then(|line| answer(&line)).map_err(|fault| self.dismiss(fault))
    }

    /// The reason enters the run's ids, so all that varies goes to standard error alone.
    fn dismiss(&mut self, fault: Fault) -> NoAnswer {
        let (reason, detail) = match fault {
            Fault::Silent => {
                let mend = "end each answer with a newline and flush it, or raise --agent-timeout";
                ("the agent did not answer in time", format!("nothing came in {}; {mend}", self.timeout))
            }
            Fault::Stopped(status) => {
                let how = status.map_or("it closed its standard output".into(), |status| status.to_string());
                ("the agent stopped", format!("{how}; it must answer every message until `end`"))
            }
            Fault::TooLong => ("the agent's answer is too long", format!("the limit is {LINE_LIMIT_MIB} MiB a line")),
            Fault::Stray(lines) => (NONSENSE, format!("more than one line for a message: {}; {MEND}", excerpt(&lines))),
            Fault::Nonsense { line, why } => (NONSENSE, format!("{} in {}; {MEND}", cut(&why), excerpt(&line))),
        };
        self.process = Err(NoAnswer::new(reason));
        print::aside(format_args!("warning: {reason}, so the run stands down\n  {detail}"));
        NoAnswer::new(reason)
    }
}

const NONSENSE: &str = "the agent wrote something that is not an answer";
const MEND: &str = "answer with one JSON object on one line, such as {}, and log to standard error";

impl Author for Agent {
    fn wake(&mut self, frame: &Frame) -> Result<Answer, NoAnswer> {
        self.ask(&Message::Wake(frame))
    }

    fn rejected(&mut self, rejection: &Rejection) -> Result<Answer, NoAnswer> {
        self.ask(&Message::Rejected(rejection))
    }

    fn end(&mut self, summary: &str) {
        if let Ok(process) = std::mem::replace(&mut self.process, Err(NoAnswer::new("the run is over"))) {
            process.finish(Message::End { summary }.line());
        }
    }
}

impl Message<'_> {
    fn line(&self) -> String {
        serde_json::to_string(self).expect("a message holds only text and numbers") + "\n"
    }
}

/// A field that is null counts as left out.
fn answer(line: &[u8]) -> Result<Answer, Fault> {
    let answer = serde_json::from_slice(line).and_then(|mut fields: Map<String, Value>| {
        fields.retain(|_, value| !value.is_null());
        serde_json::from_value(fields.into())
    });
    answer.map_err(|error| Fault::Nonsense { line: line.to_vec(), why: error.to_string() })
}

pub fn excerpt(bytes: &[u8]) -> String {
    format!("`{}`", cut(&String::from_utf8_lossy(bytes.trim_ascii())))
}

fn cut(text: &str) -> String {
    let (end, mark) = text.char_indices().nth(EXCERPT_CHARS).map_or((text.len(), ""), |(end, _)| (end, "…"));
    text[..end].replace('\n', "\\n") + mark
}

/// A command, split into words as a shell would split it. Nothing is expanded.
#[derive(Clone)]
pub struct CommandLine {
    program: String,
    arguments: Vec<String>,
}

impl CommandLine {
    /// An error names the program and the cause.
    pub fn start(&self) -> Result<Process, String> {
        Process::start(&self.program, &self.arguments).map_err(|error| format!("`{}`: {error}", self.program))
    }
}

impl std::fmt::Display for CommandLine {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&[std::slice::from_ref(&self.program), &self.arguments].concat().join(" "))
    }
}

impl FromStr for CommandLine {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut words = shlex::split(text).ok_or("a quote is not closed, or a backslash ends it")?.into_iter();
        let program = words.next().ok_or("name a program, such as \"python3 agent.py\"")?;
        Ok(Self { program, arguments: words.collect() })
    }
}
