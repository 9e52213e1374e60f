//! `--agent`: an author in another process, with one line of JSON each way.
//!
//! Only their order ties answers to wakes. An agent that once breaks the protocol is therefore ended,
//! so that a late or stray line is never taken for the answer to a later wake.

mod process;

use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde_json::{Map, Value};

use super::failure::Failure;
use super::print;
use crate::author::{Answer, Author, Frame, NoAnswer, Rejection};
use crate::diagnostic::{excerpt, shortened};
use crate::market::Duration;
pub use process::{Fault, LINE_LIMIT_MIB, Process};

pub struct Agent {
    /// The process, or why it was ended.
    process: Result<Process, NoAnswer>,
    timeout: Duration,
    loss: Loss,
}

/// Why an agent is gone, once it is. It outlives the agent, which a run takes for its own.
#[derive(Clone, Default)]
pub struct Loss(Arc<OnceLock<&'static str>>);

impl Loss {
    pub fn has_come(&self) -> bool {
        self.0.get().is_some()
    }

    /// How a command ends that has tried to give its result. A closed pipe must not turn the loss into success.
    pub fn verdict(&self, printed: Result<(), Failure>) -> Result<(), Failure> {
        match (printed, self.0.get()) {
            (Ok(()) | Err(Failure::ClosedPipe), Some(reason)) => {
                Err(Failure::AgentLost(format!("{reason}, and the run went on without it")))
            }
            (printed, _) => printed,
        }
    }

    /// Whether that is the cause of a stand-down. No other cause speaks of an agent.
    pub fn is_cause(cause: &str) -> bool {
        cause.starts_with("the agent")
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Message<'a> {
    Wake(&'a Frame),
    Rejected(&'a Rejection),
    End { summary: &'a str },
}

impl Agent {
    pub fn start(command: &CommandLine, timeout: Duration, loss: Loss) -> Result<Self, Failure> {
        let process = command.start().map_err(|cause| {
            Failure::AgentLost(format!(
                "cannot start the agent {cause}; --agent takes a program and its arguments, \
                 such as \"python3 agent.py\", or \"sh -c '…'\" for a line that needs a shell"
            ))
        })?;
        Ok(Self { process: Ok(process), timeout, loss })
    }

    /// One that cannot start is lost from the beginning, and stands the run down at its first wake.
    pub fn start_or_lose(command: &CommandLine, timeout: Duration, loss: Loss) -> Self {
        Self::start(command, timeout, loss.clone()).unwrap_or_else(|failure| {
            let process = Err(lose(&loss, "the agent did not start", failure.message().unwrap_or_default()));
            Self { process, timeout, loss }
        })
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
            Fault::Nonsense { line, why } => (NONSENSE, format!("{} in {}; {MEND}", shortened(&why), excerpt(&line))),
        };
        let why = lose(&self.loss, reason, &detail);
        self.process = Err(why.clone());
        why
    }
}

fn lose(loss: &Loss, reason: &'static str, detail: &str) -> NoAnswer {
    loss.0.get_or_init(|| reason);
    print::aside(format_args!("warning: {reason}, so the run stands down\n  {detail}"));
    NoAnswer::new(reason)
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
        let text = keeping_backslashes(text, cfg!(windows));
        let mut words = shlex::split(&text).ok_or("a quote is not closed, or a backslash ends it")?.into_iter();
        let program = words.next().ok_or("name a program, such as \"python3 agent.py\"")?;
        Ok(Self { program, arguments: words.collect() })
    }
}

/// Doubles the backslashes that belong to a Windows path: `all` of them, or those that could escape nothing.
fn keeping_backslashes(text: &str, all: bool) -> String {
    let (mut kept, mut quote, mut letters) = (String::new(), None, text.chars().peekable());
    while let Some(letter) = letters.next() {
        kept.push(letter);
        let opens_name = letters.peek().is_some_and(|next| next.is_alphanumeric() || matches!(next, '.' | '_'));
        match (letter, quote) {
            ('\\', Some('\'')) => {}
            ('\\', _) if all || opens_name => kept.push('\\'),
            ('\\', _) => kept.extend(letters.next()),
            ('\'' | '"', None) => quote = Some(letter),
            _ => quote = quote.filter(|quote| *quote != letter),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let words = |text, all| shlex::split(&keeping_backslashes(text, all)).unwrap();
        for all in [false, true] {
            assert_eq!(
                words(r#"C:\py\python.exe ..\.a\_b.py "C:\my files\a.py" 'D:\it"s\b'"#, all),
                [r"C:\py\python.exe", r"..\.a\_b.py", r"C:\my files\a.py", r#"D:\it"s\b"#]
            );
        }
        assert_eq!(words(r#"\\host\$a "C:\b\" c"#, true), [r"\\host\$a", r"C:\b\", "c"]);
        assert_eq!(words(r#"my\ agent "a\"b" \\n \' c\d"#, false), ["my agent", "a\"b", r"\n", "'", r"c\d"]);
    }
}
