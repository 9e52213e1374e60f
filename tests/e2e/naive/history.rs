//! Synthetic tapes of a few sessions with gaps. Prices are quarters, so floats hold them exactly and ties are common.

use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// Seconds from the open to the close.
pub const CLOSE: u32 = 23_400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Bars,
    Trades,
    Quotes,
}

#[derive(Clone, Debug)]
pub struct History {
    pub kind: Kind,
    pub ticks: Vec<Tick>,
}

#[derive(Clone, Copy, Debug)]
pub struct Tick {
    pub session: u32,
    /// Seconds since the open; for a bar, to its end.
    pub time: u32,
    pub is_bar: bool,
    pub prices: Prices,
}

#[derive(Clone, Copy, Debug)]
pub struct Prices {
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    pub volume: f64,
}

/// The wait, the jump to the open, the move to the close, the two wicks and the volume.
type Step = (u32, i32, i32, u32, u32, u32);

pub fn any(ticks_a_session: Range<usize>) -> impl Strategy<Value = History> {
    let wait = prop_oneof![30 => Just(1), 12 => 2..8u32, 1 => Just(150), 1 => Just(2000)];
    let step = (wait, -1..=1, -2..=2, 0..3u32, 0..3u32, 1..9u32);
    (select(vec![Kind::Bars, Kind::Trades, Kind::Quotes]), vec(vec(step, ticks_a_session), 2..=5))
        .prop_map(|(kind, sessions)| History::walk(kind, &sessions))
}

impl History {
    fn walk(kind: Kind, sessions: &[Vec<Step>]) -> Self {
        let (mut ticks, mut close, is_bar) = (Vec::new(), 100.0, kind == Kind::Bars);
        for (session, steps) in (0..).zip(sessions) {
            let mut time = 0;
            for (place, &(wait, jump, change, above, below, volume)) in steps.iter().enumerate() {
                time = CLOSE.min(time + if is_bar { wait * 60 } else { (wait - u32::from(place == 0)) * 20 });
                let open = close + f64::from(jump) / 4.0;
                close = open + f64::from(change) / 4.0;
                let (high, low) = (open.max(close) + f64::from(above) / 4.0, open.min(close) - f64::from(below) / 4.0);
                let bar = Prices { open, high, low, close, volume: volume.into() };
                let prices = match kind {
                    Kind::Bars => bar,
                    Kind::Trades => Prices { volume: bar.volume + 1.0, ..bar.at_close() },
                    Kind::Quotes => Prices { volume: f64::NAN, ..bar.at_close() },
                };
                ticks.push(Tick { session, time, is_bar, prices });
                if time == CLOSE {
                    break;
                }
            }
        }
        Self { kind, ticks }
    }

    pub fn csv(&self) -> String {
        let header = match self.kind {
            Kind::Bars => "time,symbol,open,high,low,close,volume,interval\n",
            Kind::Trades => "time,symbol,price,size\n",
            Kind::Quotes => "time,symbol,bid,ask\n",
        };
        let rows = self.ticks.iter().map(|tick| {
            let Prices { open, high, low, close, volume } = tick.prices;
            let time = stamp(tick.session, tick.time - if tick.is_bar { 60 } else { 0 });
            match self.kind {
                Kind::Bars => format!("{time},SPY,{open},{high},{low},{close},{volume},1m\n"),
                Kind::Trades => format!("{time},SPY,{close},{volume}\n"),
                Kind::Quotes => format!("{time},SPY,{},{}\n", close - 0.25, close + 0.25),
            }
        });
        header.to_owned() + &rows.collect::<String>()
    }
}

impl Prices {
    pub fn at_close(self) -> Self {
        Self { open: self.close, high: self.close, low: self.close, ..self }
    }
}

/// A moment of the week that starts on Monday 4 March 2024.
pub fn stamp(session: u32, since_open: u32) -> String {
    let time = 14 * 3600 + 1800 + since_open;
    format!("2024-03-{:02}T{:02}:{:02}:{:02}Z", 4 + session, time / 3600, time / 60 % 60, time % 60)
}
