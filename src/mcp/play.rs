//! Plays a tape through an Instance, with errors that are fit for an agent.

use std::sync::Arc;

use super::shelf::{self, Entry};
use super::{Launch, log};
use crate::author::{self, WakeHandler, fence, told};
use crate::check::typed::Checked;
use crate::instance::{Instance, InstanceBlotter, Period, RunError};
use crate::market::{Batch, Duration};
use crate::report::idle_plans;
use crate::session::{Decision, Mode, SessionCore, Settings, Woken};
use crate::tape::Tape;
use crate::wording::number::{dollars, gain};
use crate::wording::{self, Audience};

const MAX_IDLE_PLANS: usize = 10;

/// A run that is ready, and may be sent to another thread.
pub struct Run {
    pub alias: String,
    pub tape: Tape,
    pub starting: Arc<Checked>,
    pub settings: Settings,
    pub period: Period,
}

/// Within an envelope, the document takes over at the first briefing, as an author's would.
pub fn backtest(launch: &Launch, entry: &Entry, document: Arc<Checked>) -> Result<InstanceBlotter, String> {
    let Some(envelope) = &launch.envelope else { return Run::new(launch, entry, document)?.play(None, || true) };
    launch.shelf.require_symbols(entry, &document, envelope)?;
    let mut run = Run::new(launch, entry, envelope.clone())?;
    run.settings.agent_latency = Duration::ZERO;
    run.play(Some(Box::new(Handover(Some(document)))), || true)
}

/// An episode's summary, with the measures of a whole run and the reasons for trades that were not made.
pub fn summary(result: &InstanceBlotter) -> String {
    let (drawdown, baseline, alpha) = (dollars(result.max_drawdown), gain(result.baseline_pnl), gain(result.alpha));
    let mut text = author::summary(&result.sessions);
    text += &format!("\nmax drawdown {drawdown}, buy and hold {baseline}, alpha {alpha}");
    for idle in idle_plans(result, Audience::Agent).iter().take(MAX_IDLE_PLANS) {
        text += &format!("\nno trade by {}: {}", idle.plan, fence::mask(&idle.cause));
    }
    for kind in ["entry_refused", "stand_down"] {
        let mut notes = result.sessions.iter().flat_map(|session| session.notes.iter());
        if let Some((first, _)) = notes.find(|(note, _)| wording::kind(note) == kind) {
            let message = told(first);
            let is_told = message.split_once(": ").is_some_and(|(_, why)| text.contains(why));
            text.extend((!is_told).then(|| format!("\nfirst {kind}: {message}")));
        }
    }
    text
}

impl Run {
    pub fn new(launch: &Launch, entry: &Entry, starting: Arc<Checked>) -> Result<Self, String> {
        let tape = launch.shelf.tape(entry, &starting)?;
        let (alias, survey) = (entry.alias.clone(), launch.shelf.survey(entry)?);
        let too_short = || format!("{alias} has no session after those that warm the series; choose another tape");
        let from = (launch.warm_up > 0).then(|| survey.day(launch.warm_up).ok_or_else(too_short)).transpose()?;
        Ok(Self { alias, tape, starting, settings: launch.settings.clone(), period: Period { from, to: None } })
    }

    pub fn play(
        self,
        handler: Option<Box<dyn WakeHandler>>,
        is_wanted: impl Fn() -> bool,
    ) -> Result<InstanceBlotter, String> {
        let Self { alias, mut tape, starting, settings, period } = self;
        let mut instance = Instance::new(starting, settings, period, Mode::Trade { is_read: false });
        if let Some(handler) = handler {
            instance.attach(handler);
        }
        let mut batch = Batch::default();
        while tape.next_batch(&mut batch).map_err(|error| shelf::refusal(&alias, &error))? {
            if !is_wanted() {
                return Err("the run was abandoned".into());
            }
            instance.push(&batch).map_err(|error| stopped(&alias, &error))?;
        }
        instance.finish().map_err(|error| stopped(&alias, &error))
    }
}

/// Keeps the cause and leaves out the time.
fn stopped(alias: &str, error: &RunError) -> String {
    let text = error.to_string();
    log(format_args!("{alias}: {text}"));
    let cause = text.strip_prefix("at ").and_then(|rest| rest.split_once(": ")).map_or(&*text, |(_, cause)| cause);
    format!("the run stopped: {cause}")
}

/// Answers the first wake with a document, and no later one with anything.
struct Handover(Option<Arc<Checked>>);

impl WakeHandler for Handover {
    fn handle(&mut self, _: &mut SessionCore, _: &Woken) -> Decision {
        Decision { document: self.0.take(), ..Decision::default() }
    }
}
