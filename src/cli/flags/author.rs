//! The flags that attach an author to a run, or show what one would see.

use std::io::{self, Write};

use crate::author::{Answer, Author, Frame, NoAnswer, Rejection};
use crate::cli::agent::{Agent, CommandLine, Loss};
use crate::diagnostic::printable;
use crate::market::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Agents")]
pub struct AuthorFlags {
    /// Start this command, and exchange one line of JSON with it at each wake
    #[arg(long, value_name = "CMD")]
    agent: Option<CommandLine>,
    /// How long to wait for each of the agent's answers, in real time
    #[arg(long, value_name = "DURATION", default_value = "120s", value_parser = timeout)]
    agent_timeout: Duration,
    /// Print what an agent sees at each wake; to standard error with --json or --follow
    #[arg(long)]
    pub frames: bool,
    #[arg(skip)]
    pub loss: Loss,
}

impl AuthorFlags {
    pub fn is_wanted(&self) -> bool {
        self.agent.is_some() || self.frames
    }

    pub fn has_agent(&self) -> bool {
        self.agent.is_some() && !self.loss.has_come()
    }

    /// Starts the agent, if there is one. Frames keep off a standard output that carries JSON.
    pub fn author(&self, stdout_is_json: bool) -> Option<Box<dyn Author>> {
        let agent = self.agent.as_ref().map(|it| Agent::start_or_lose(it, self.agent_timeout, self.loss.clone()));
        if !self.frames {
            return agent.map(|agent| Box::new(agent) as _);
        }
        let output: Box<dyn Write + Send> =
            if stdout_is_json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
        Some(Box::new(Onlooker { agent, output }))
    }
}

pub fn timeout(text: &str) -> Result<Duration, String> {
    Some(text.parse()?).filter(|length| *length > Duration::ZERO).ok_or_else(|| "it must be above zero".into())
}

/// Prints what the agent is shown. Without an agent, its answers change nothing.
struct Onlooker {
    agent: Option<Agent>,
    output: Box<dyn Write + Send>,
}

impl Onlooker {
    fn show(&mut self, text: &str) {
        // A failed write must not change the run; printing the result reports it.
        let _ = writeln!(self.output, "{}\n", printable(text.trim_end()));
    }
}

impl Author for Onlooker {
    fn wake(&mut self, frame: &Frame) -> Result<Answer, NoAnswer> {
        self.show(&frame.text);
        self.agent.as_mut().map_or(Ok(Answer::default()), |agent| agent.wake(frame))
    }

    fn rejected(&mut self, rejection: &Rejection) -> Result<Answer, NoAnswer> {
        self.show(&rejection.text);
        self.agent.as_mut().map_or(Ok(Answer::default()), |agent| agent.rejected(rejection))
    }

    fn end(&mut self, summary: &str) {
        if let Some(agent) = &mut self.agent {
            agent.end(summary);
        }
    }
}
