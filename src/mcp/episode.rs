//! An Instance on a thread of its own, which waits at each wake for the client's next call.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::play::Run;
use super::{Reply, STACK_BYTES};
use crate::author::{Answer, Author, Conversation, Frame, NoAnswer, Rejection};
use crate::check::typed::Checked;
use crate::session::Settings;

/// Dropping it ends its thread.
pub struct Episode {
    answers: Sender<Answer>,
    turns: Receiver<Turn>,
    /// What the agent was last shown.
    turn: Turn,
    pub starting: Arc<Checked>,
    pub settings: Settings,
    /// Its answers so far, from which it can be played again.
    pub given: Vec<Answer>,
    /// The thread plays on only while this lives.
    _interest: Arc<()>,
}

enum Turn {
    Frame(String),
    Rejected(String),
    Ended(String),
    Stopped(String),
}

impl Episode {
    /// Runs to the first wake.
    pub fn start(run: Run) -> Result<Self, String> {
        let ((answers, answered), (show, turns), interest) = (mpsc::channel(), mpsc::channel(), Arc::new(()));
        let (wanted, starting, settings) = (Arc::downgrade(&interest), run.starting.clone(), run.settings.clone());
        let play = move || {
            let author = Client { show: show.clone(), answered };
            let handler = Box::new(Conversation::new(Box::new(author)));
            if let Err(why) = run.play(Some(handler), || wanted.strong_count() > 0) {
                // Nobody listens to an episode that was dropped.
                let _ = show.send(Turn::Stopped(why));
            }
        };
        let started = thread::Builder::new().name("episode".into()).stack_size(STACK_BYTES).spawn(play);
        started.map_err(|error| format!("cannot start the episode: {error}"))?;
        match next(&turns) {
            Turn::Stopped(why) => Err(why),
            turn => Ok(Self { answers, turns, turn, starting, settings, given: Vec::new(), _interest: interest }),
        }
    }

    /// Runs to the next wake. An episode that is over stays as it ended.
    pub fn step(&mut self, answer: Answer) {
        if self.is_live() {
            self.given.push(answer.clone());
            // A thread that has gone is found out by waiting for it.
            let _ = self.answers.send(answer);
            self.turn = next(&self.turns);
        }
    }

    /// The episode as it stood before its last step, given its `run` anew.
    pub fn before_last_step(&self, run: Run) -> Result<Self, String> {
        let mut earlier = Self::start(run)?;
        self.given[..self.given.len().saturating_sub(1)].iter().for_each(|answer| earlier.step(answer.clone()));
        Ok(earlier)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.turn, Turn::Ended(_))
    }

    pub fn is_live(&self) -> bool {
        matches!(self.turn, Turn::Frame(_) | Turn::Rejected(_))
    }

    pub fn reply(&self, alias: &str) -> Reply {
        match &self.turn {
            Turn::Frame(frame) => Ok(format!("episode {alias}\n{frame}")),
            Turn::Rejected(why) => Err(format!("episode {alias}: rejected, and no time has passed; step again\n{why}")),
            Turn::Ended(summary) => Ok(format!("episode {alias} is over\n{summary}")),
            Turn::Stopped(why) => Err(format!("episode {alias} is over: {why}")),
        }
    }
}

fn next(turns: &Receiver<Turn>) -> Turn {
    turns.recv().unwrap_or_else(|_| Turn::Stopped("the run failed; the server's log says why".into()))
}

/// The client, as the Instance sees it.
struct Client {
    show: Sender<Turn>,
    answered: Receiver<Answer>,
}

impl Client {
    fn ask(&self, turn: Turn) -> Result<Answer, NoAnswer> {
        let answer = self.show.send(turn).ok().and_then(|()| self.answered.recv().ok());
        answer.ok_or_else(|| NoAnswer::new("the client has gone"))
    }
}

impl Author for Client {
    fn wake(&mut self, frame: &Frame) -> Result<Answer, NoAnswer> {
        self.ask(Turn::Frame(frame.text.clone()))
    }

    fn rejected(&mut self, rejection: &Rejection) -> Result<Answer, NoAnswer> {
        self.ask(Turn::Rejected(rejection.text.clone()))
    }

    fn end(&mut self, summary: &str) {
        // Nobody listens to an episode that was dropped.
        let _ = self.show.send(Turn::Ended(summary.into()));
    }
}
