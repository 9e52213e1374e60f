//! A run at a broker.

use std::path::PathBuf;

use super::{Error, Program};
use crate::author::Author;
use crate::instance::InstanceBlotter;
use crate::live::broker::Broker;
use crate::live::{LiveOptions, Told, trade};
use crate::market::Duration;
use crate::session::Settings;

/// What `kestrelc trade` does, at a broker of your own.
#[non_exhaustive]
pub struct Trading {
    /// The run's folder. If it holds the run already, that goes on.
    pub folder: PathBuf,
    /// The run's money and limits.
    pub settings: Settings,
    /// The length of the feed's bars: a day, or one that divides half an hour. A minute at first.
    pub bar: Duration,
    /// Whether the feed must have quotes too.
    pub quotes: bool,
    /// Whether it only closes the run's positions, and stops.
    pub flatten: bool,
    /// It thinks on another thread, while the market goes on.
    pub author: Option<Box<dyn Author>>,
}

impl Trading {
    /// With no author, on bars of a minute.
    pub fn new(folder: impl Into<PathBuf>, settings: Settings) -> Self {
        Self { folder: folder.into(), settings, bar: Duration::minutes(1), quotes: false, flatten: false, author: None }
    }

    /// Trades until `must_stop`, which is asked after each call of `Broker::news`. Then entries are cancelled and
    /// stops stay at the broker. `tell` hears each thing that happens, as a sentence.
    pub fn run(
        self,
        program: &Program,
        broker: &mut dyn Broker,
        must_stop: impl Fn() -> bool,
        mut tell: impl FnMut(&str),
    ) -> Result<InstanceBlotter, Error> {
        let Self { folder, settings, bar, quotes, flatten, author } = self;
        program.check_runnable(&settings, author.is_some())?;
        let tell = &mut |told| {
            if let Told::News(text) = told {
                tell(&text);
            }
        };
        let (document, folder, must_stop) = (program.checked.clone(), &folder, &must_stop);
        let options = LiveOptions {
            document,
            settings,
            folder,
            bar,
            quotes,
            last_day: None,
            flattens: flatten,
            author,
            must_stop,
            tell,
        };
        trade(options, broker).map_err(Error::new)
    }
}
