//! Answers each tool's call, and keeps the episodes between calls.

use std::collections::BTreeMap;

use rmcp::model::JsonObject;

use super::episode::Episode;
use super::play::{self, Run};
use super::tools::{self, Arguments, Declaration, Name};
use super::{Launch, Reply, documents, log, saving};
use crate::author::Answer;
use crate::check;
use crate::market::Calendar;
use crate::wording::number::dollars;

/// Each holds two threads and a market history.
const MAX_LIVE_EPISODES: usize = 8;
const CANCELLED: &str = "the call was cancelled";

pub struct Toolbox {
    launch: Launch,
    /// By their tapes' aliases. Those that are over stay, so that no tape is played twice.
    episodes: BTreeMap<String, Episode>,
}

impl Toolbox {
    pub fn new(launch: Launch) -> Self {
        Self { launch, episodes: BTreeMap::new() }
    }

    pub fn find(&self, tool: &str) -> Result<&'static Declaration, String> {
        tools::find(&self.launch, tool)
    }

    /// The client never sees the reply to a call that it has cancelled, so such a call must leave no trace.
    pub fn call(&mut self, tool: &Declaration, arguments: JsonObject, is_cancelled: &dyn Fn() -> bool) -> Reply {
        if is_cancelled() {
            return Err(CANCELLED.into());
        }
        let arguments = tool.read(arguments)?;
        match tool.name {
            Name::Card => check::card_of(arguments.optional("topic")),
            Name::Check => {
                let Launch { envelope, settings, .. } = &self.launch;
                Ok(documents::check(arguments.required("document"), envelope.as_deref(), settings.account()))
            }
            Name::Format => documents::format(arguments.required("document")),
            Name::Tapes => Ok(self.tapes()),
            Name::Backtest => self.backtest(&arguments),
            Name::Start => self.start(&arguments, is_cancelled),
            Name::Step => self.step(&arguments, is_cancelled),
        }
    }

    fn tapes(&self) -> String {
        let Launch { shelf, settings, envelope, warm_up, .. } = &self.launch;
        let mut text = format!("cash {}, 1R {}\n{}", dollars(settings.cash), dollars(settings.r_usd), shelf.listing());
        if *warm_up > 0 {
            text += &format!("sessions that only warm the series, at the start of each tape: {warm_up}\n");
        }
        if !self.episodes.is_empty() {
            let state = |episode: &Episode| if episode.is_live() { "live" } else { "over" };
            let states = self.episodes.iter().map(|(alias, episode)| format!("{alias} {}", state(episode)));
            text += &format!("episodes: {}\n", states.collect::<Vec<_>>().join(", "));
        }
        if let Some(envelope) = envelope {
            text +=
                "Runs start from this document. Yours replaces it, but can only narrow its RISK and activeWindow:\n";
            text += &envelope.canonical;
        }
        text
    }

    fn backtest(&self, arguments: &Arguments) -> Reply {
        let entry = self.launch.shelf.find(arguments.required("tape"))?;
        let document = documents::admit(arguments.required("document"), self.launch.envelope.as_deref())?;
        let skips_nights = document.calendar == Calendar::Nyse && self.launch.shelf.survey(entry)?.is_crypto();
        let note = if skips_nights {
            "\nonly NYSE hours were traded, since USING names no market such as `crypto` or `futures`"
        } else {
            ""
        };
        play::backtest(&self.launch, entry, document).map(|result| play::summary(&result) + note)
    }

    fn start(&mut self, arguments: &Arguments, is_cancelled: &dyn Fn() -> bool) -> Reply {
        let entry = self.launch.shelf.find(arguments.required("tape"))?;
        let alias = &entry.alias;
        if let Some(episode) = self.episodes.get(alias) {
            let (Ok(shown) | Err(shown)) = episode.reply(alias);
            return Err(format!("{alias} has been started already, and a second start would know its future\n{shown}"));
        }
        let live = self.live();
        if live.len() >= MAX_LIVE_EPISODES {
            return Err(format!("{MAX_LIVE_EPISODES} live episodes are the limit; finish one of {}", live.join(", ")));
        }
        let starting = match (&self.launch.envelope, arguments.optional("document")) {
            (Some(envelope), _) => envelope.clone(),
            (None, Some(text)) => documents::admit(text, None)?,
            (None, None) => documents::admit(&self.launch.shelf.survey(entry)?.blank_document(), None)
                .map_err(|_| format!("give a `document` whose USING says what to trade on {alias}"))?,
        };
        let mut run = Run::new(&self.launch, entry, starting)?;
        // Nobody has chosen the band of a blank document.
        run.settings.is_band_open =
            self.launch.envelope.is_none() && arguments.optional("document").is_none() && run.settings.band.is_none();
        let episode = Episode::start(run)?;
        if is_cancelled() {
            return Err(CANCELLED.into());
        }
        self.episodes.entry(alias.clone()).or_insert(episode).reply(alias)
    }

    fn step(&mut self, arguments: &Arguments, is_cancelled: &dyn Fn() -> bool) -> Reply {
        let alias = match (arguments.optional("episode"), self.live().as_slice()) {
            (Some(alias), _) => alias.trim().to_ascii_lowercase(),
            (None, [only]) => (*only).to_owned(),
            (None, []) => return Err("no episode is live; `start` begins one".into()),
            (None, live) => return Err(format!("say which `episode`: {}", live.join(", "))),
        };
        let unknown = || format!("there is no episode {}; `start` begins one", tools::quoted(&alias));
        let episode = self.episodes.get_mut(&alias).ok_or_else(unknown)?;
        if !episode.is_live() {
            return episode.reply(&alias);
        }
        // A document with errors goes on to the run, which counts it among the tries.
        let sound =
            arguments.optional("document").and_then(|text| documents::admit(text, Some(&episode.starting)).ok());
        if let Some(document) = sound {
            let shelf = &self.launch.shelf;
            let priced = shelf.require_symbols(shelf.find(&alias)?, &document, &episode.starting);
            priced.map_err(|why| format!("episode {alias}: this step was not taken; step again\n{why}"))?;
        }
        let text = |name| arguments.optional(name).map(str::to_owned);
        episode.step(Answer {
            document: text("document"),
            journal: text("journal"),
            flatten: arguments.flag("flatten"),
        });
        let launch = &self.launch;
        let anew = |episode: &Episode| {
            let run = Run::new(launch, launch.shelf.find(&alias)?, episode.starting.clone())?;
            Ok::<_, String>(Run { settings: episode.settings.clone(), ..run })
        };
        if is_cancelled() {
            *episode = episode.before_last_step(anew(episode)?)?;
            return Err(CANCELLED.into());
        }
        if let Some(out) = launch.out.as_ref().filter(|_| episode.has_ended()) {
            let save = |run| saving::save(run, episode.given.clone(), out, &launch.tape_flags);
            match anew(episode).map_err(Into::into).and_then(save) {
                Ok(folder) => log(format_args!("{alias} is saved in {}", folder.display())),
                Err(error) => log(format_args!("{alias} could not be saved: {error}")),
            }
        }
        episode.reply(&alias)
    }

    fn live(&self) -> Vec<&str> {
        self.episodes.iter().filter(|(_, episode)| episode.is_live()).map(|(alias, _)| alias.as_str()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use serde_json::{Value, json};

    use super::*;
    use crate::mcp::Shelf;

    /// The call is cancelled once the toolbox has asked so many times.
    fn call(toolbox: &mut Toolbox, tool: &str, arguments: &Value, asked_before: u32) -> Reply {
        let asked = Cell::new(0);
        let is_cancelled = || asked.replace(asked.get() + 1) >= asked_before;
        toolbox.call(toolbox.find(tool)?, arguments.as_object().unwrap().clone(), &is_cancelled)
    }

    #[test]
    fn a_call_that_is_cancelled_before_or_while_it_runs_moves_no_episode() {
        let folder = tempfile::tempdir().unwrap();
        let rows = (10..16).map(|hour| format!("2024-03-04 {hour}:00:00,SPY,{hour}\n"));
        std::fs::write(folder.path().join("a.csv"), format!("time,symbol,price\n{}", String::from_iter(rows))).unwrap();
        let play = |cancels: &[u32]| {
            let mut toolbox = Toolbox::new(Launch {
                shelf: Shelf::open(folder.path(), Default::default(), None).unwrap(),
                settings: Default::default(),
                envelope: None,
                has_episodes: true,
                warm_up: 0,
                out: None,
                tape_flags: Vec::new(),
            });
            let document = json!({"document": "USING SPY WAKE w every 2h PLAN a budget 1R DO buy 1", "journal": "in"});
            let calls =
                [("start", json!({"tape": "t1"})), ("step", document), ("step", json!({})), ("step", json!({}))];
            calls.map(|(tool, arguments)| {
                let other = if tool == "step" { &json!({"flatten": true}) } else { &arguments };
                cancels.iter().for_each(|at| assert_eq!(call(&mut toolbox, tool, other, *at), Err(CANCELLED.into())));
                call(&mut toolbox, tool, &arguments, u32::MAX).unwrap()
            })
        };
        assert_eq!(play(&[0, 1]), play(&[]));
    }
}
