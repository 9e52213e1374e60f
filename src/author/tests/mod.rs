//! Runs Instances over synthetic tapes with a scripted author.

mod conversation;
mod fence;
mod frames;
mod size;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Answer, Author, Conversation, Frame, NoAnswer, Rejection, WakeHandler};
use crate::check::{Options, check};
use crate::instance::{Instance, InstanceBlotter, Period};
use crate::market::{Batch, Calendar, Date, Duration, Price, Symbol};
use crate::session::{Mode, Settings};
use crate::tape::{Synth, SynthKind};

#[derive(Default)]
struct Seen {
    frames: Vec<Frame>,
    rejections: Vec<Rejection>,
    summary: String,
}

/// Gives its answers in turn, and then changes nothing.
struct Scripted(VecDeque<Answer>, Arc<Mutex<Seen>>);

impl Author for Scripted {
    fn wake(&mut self, frame: &Frame) -> Result<Answer, NoAnswer> {
        self.1.lock().unwrap().frames.push(frame.clone());
        Ok(self.0.pop_front().unwrap_or_default())
    }

    fn rejected(&mut self, rejection: &Rejection) -> Result<Answer, NoAnswer> {
        self.1.lock().unwrap().rejections.push(rejection.clone());
        Ok(self.0.pop_front().unwrap_or_default())
    }

    fn end(&mut self, summary: &str) {
        self.1.lock().unwrap().summary = summary.into();
    }
}

fn synth(symbols: &str, sessions: usize) -> Synth {
    Synth {
        seed: 7,
        symbols: symbols.split(' ').map(Symbol::new).collect(),
        calendar: Calendar::Nyse,
        from: Date::constant(2024, 3, 4),
        sessions,
        kind: SynthKind::Bars(Duration::minutes(1)),
        price: Price::whole(500),
        listing: None,
        schedule: Default::default(),
    }
}

fn play(
    document: &str,
    batches: impl Iterator<Item = Batch>,
    handler: Option<Box<dyn WakeHandler>>,
) -> InstanceBlotter {
    let analysis = check("plan.kst", document, &Options::default());
    let checked = analysis.checked.unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    let mode = Mode::Trade { is_read: false };
    let mut instance = Instance::new(Arc::new(checked), Settings::default(), Period::default(), mode);
    handler.into_iter().for_each(|handler| instance.attach(handler));
    batches.for_each(|batch| instance.push(&batch).unwrap());
    instance.finish().unwrap()
}

fn dispatch(document: &str, batches: impl Iterator<Item = Batch>, answers: Value) -> (Seen, InstanceBlotter) {
    let seen = Arc::<Mutex<Seen>>::default();
    let author = Scripted(serde_json::from_value(answers).unwrap(), seen.clone());
    let result = play(document, batches, Some(Box::new(Conversation::new(Box::new(author)))));
    (std::mem::take(&mut seen.lock().unwrap()), result)
}

fn frames(document: &str, tape: &Synth) -> Vec<Frame> {
    dispatch(document, tape.batches(), json!([])).0.frames
}

fn has_receipt(result: &InstanceBlotter, kind: &str) -> bool {
    result.sessions.iter().flat_map(|session| session.receipts.iter()).any(|receipt| receipt.kind == kind)
}

fn transcript<'a>(frames: impl IntoIterator<Item = &'a Frame>) -> String {
    frames.into_iter().map(|frame| frame.text.as_str()).collect::<Vec<_>>().join("\n\n")
}
