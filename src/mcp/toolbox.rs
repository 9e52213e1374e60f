//! Answers each tool's call, and keeps the episodes between calls.

use std::collections::BTreeMap;

use rmcp::model::JsonObject;

use super::episode::Episode;
use super::play::{self, Run};
use super::tools::{self, Arguments, Name};
use super::{Launch, Reply, documents};
use crate::author::Answer;
use crate::check;
use crate::market::Calendar;
use crate::wording::number::dollars;

/// Each holds two threads and a market history.
const MAX_LIVE_EPISODES: usize = 8;

pub struct Toolbox {
    launch: Launch,
    /// By their tapes' aliases. Those that are over stay, so that no tape is played twice.
    episodes: BTreeMap<String, Episode>,
}

impl Toolbox {
    pub fn new(launch: Launch) -> Self {
        Self { launch, episodes: BTreeMap::new() }
    }

    pub fn call(&mut self, tool: &str, arguments: JsonObject) -> Reply {
        let tool = tools::find(&self.launch, tool)?;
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
            Name::Start => self.start(&arguments),
            Name::Step => self.step(&arguments),
        }
    }

    fn tapes(&self) -> String {
        let Launch { shelf, settings, envelope, .. } = &self.launch;
        let mut text = format!("cash {}, 1R {}\n{}", dollars(settings.cash), dollars(settings.r_usd), shelf.listing());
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
        let note = if skips_nights { "\nonly NYSE hours were traded, since USING does not say `crypto`" } else { "" };
        play::backtest(&self.launch, entry, document).map(|result| play::summary(&result) + note)
    }

    fn start(&mut self, arguments: &Arguments) -> Reply {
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
        let episode = Episode::start(Run::new(&self.launch, entry, starting)?)?;
        self.episodes.entry(alias.clone()).or_insert(episode).reply(alias)
    }

    fn step(&mut self, arguments: &Arguments) -> Reply {
        let alias = match (arguments.optional("episode"), self.live().as_slice()) {
            (Some(alias), _) => alias.trim().to_ascii_lowercase(),
            (None, [only]) => (*only).to_owned(),
            (None, []) => return Err("no episode is live; `start` begins one".into()),
            (None, live) => return Err(format!("say which `episode`: {}", live.join(", "))),
        };
        let unknown = || format!("there is no episode {}; `start` begins one", tools::quoted(&alias));
        let episode = self.episodes.get_mut(&alias).ok_or_else(unknown)?;
        // A document with errors goes on to the run, which counts it among the tries.
        let sound =
            arguments.optional("document").and_then(|text| documents::admit(text, Some(&episode.starting)).ok());
        if let Some(document) = sound.filter(|_| episode.is_live()) {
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
        episode.reply(&alias)
    }

    fn live(&self) -> Vec<&str> {
        self.episodes.iter().filter(|(_, episode)| episode.is_live()).map(|(alias, _)| alias.as_str()).collect()
    }
}
