//! The settings that affect a run's results.

use serde::{Deserialize, Serialize};

use crate::check::Account;
use crate::check::typed::{BandKind, Ceiling, DEFAULT_CASH, DEFAULT_R, Document};
use crate::market::{Calendar, Duration, Margin, Money, Number, Price, Quantity, Root};
use crate::venue::{Costs, FillModel};

/// What a run assumes about money and fills. Every field enters the run's ids, unless it is at its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// The starting cash.
    pub cash: Money,
    /// The dollars in 1R, a Session's risk allowance. At its default, a document's `RISK allowance` takes its place.
    pub r_usd: Money,
    /// Whether `r_usd` counts even then.
    pub overrules_allowance: bool,
    /// The step between sizes of shares or coins; without one, the calendar's.
    pub lot: Option<Quantity>,
    /// When a resting limit order fills.
    pub fill: FillModel,
    /// How long an order takes to reach the market.
    pub latency: Duration,
    /// How long a quote stays live.
    pub stale_after: Duration,
    /// The step of limit and stop prices; without one, the calendar's.
    pub tick_size: Option<Price>,
    /// The fee for each share or coin.
    pub fee_per_share: Price,
    /// The fee for each option or futures contract.
    pub fee_per_contract: Price,
    /// The fee in basis points of what is traded.
    pub fee_bps: Number,
    /// How much worse market and stop orders fill, in basis points.
    pub slippage_bps: Number,
    /// The most of an event's size that orders may take, as a fraction of one. Without it they fill whole.
    pub participation: Option<Number>,
    /// How far from the middle to the far side an option fills, as a fraction of one.
    pub spread_paid: Number,
    /// The yearly fee on a short's value, as a fraction of one.
    pub borrow_rate: Number,
    /// The yearly interest on free cash.
    pub cash_rate: Number,
    /// The yearly interest on cash borrowed.
    pub margin_rate: Number,
    /// How many times the equity positions may be worth.
    pub leverage: Number,
    /// The money in a point of a root of futures that is not listed.
    pub multiplier: Option<u32>,
    /// What a futures contract sets aside.
    pub margin: Margin,
    /// What a long and a short in a currency earn a year, as fractions of one; negative if they pay.
    pub swap: Option<[Number; 2]>,
    /// How long an author's answer takes to come into force.
    pub agent_latency: Duration,
    /// Replaces the kind of the document's `BAND`.
    pub band: Option<BandKind>,
    /// Whether a later document's `BAND` may pass the starting one's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_band_open: bool,
    /// Whether a stop's fill waits for the spacing and a halt wakes nobody, as in format 1.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) spaces_stops: bool,
}

impl FillModel {
    pub(crate) const ALL: [Self; 3] = [Self::StrictCross, Self::Touch, Self::LastPrice];

    pub(crate) fn name(self) -> &'static str {
        crate::check::FILL_MODELS[self as usize]
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cash: DEFAULT_CASH,
            r_usd: DEFAULT_R,
            overrules_allowance: false,
            lot: None,
            fill: FillModel::StrictCross,
            latency: Duration::ZERO,
            stale_after: Duration::minutes(5),
            tick_size: None,
            fee_per_share: Price::ZERO,
            fee_per_contract: Price::ZERO,
            fee_bps: Number::ZERO,
            slippage_bps: Number::ZERO,
            participation: Some(Number::whole(1)),
            spread_paid: Number::whole(1),
            borrow_rate: Number(5_000_000),
            cash_rate: Number::ZERO,
            margin_rate: Number(80_000_000),
            leverage: Number::whole(1),
            multiplier: None,
            margin: Margin::USUAL,
            swap: None,
            agent_latency: Duration::ZERO,
            band: None,
            is_band_open: false,
            spaces_stops: false,
        }
    }
}

impl Settings {
    pub(crate) const MAX_RATE: i32 = 100;
    pub(crate) const MAX_LEVERAGE: i32 = 1_000;

    /// The name of a setting that no run could have.
    pub(crate) fn out_of_range(&self) -> Option<&'static str> {
        let is_share = |points: Number| (Number::ZERO..Number::whole(10_000)).contains(&points);
        let is_within = |number: Number, most| (Number::ZERO..=Number::whole(most)).contains(&number);
        let checks = [
            ("cash", self.cash > Money::ZERO),
            ("r_usd", self.r_usd > Money::ZERO),
            ("lot", self.lot.is_none_or(|lot| lot > Quantity::ZERO)),
            ("tick_size", self.tick_size.is_none_or(|tick| tick > Price::ZERO)),
            ("fee_per_share", self.fee_per_share >= Price::ZERO),
            ("fee_per_contract", self.fee_per_contract >= Price::ZERO),
            ("fee_bps", is_share(self.fee_bps)),
            ("slippage_bps", is_share(self.slippage_bps)),
            ("participation", self.participation.is_none_or(|share| share > Number::ZERO && is_within(share, 1))),
            ("spread_paid", is_within(self.spread_paid, 1)),
            ("borrow_rate", is_within(self.borrow_rate, Self::MAX_RATE)),
            ("cash_rate", is_within(self.cash_rate, Self::MAX_RATE)),
            ("margin_rate", is_within(self.margin_rate, Self::MAX_RATE)),
            ("leverage", self.leverage >= Number::whole(1) && is_within(self.leverage, Self::MAX_LEVERAGE)),
            ("multiplier", self.multiplier != Some(0)),
            (
                "margin",
                match self.margin {
                    Margin::Share(share) => share > Number::ZERO && is_within(share, 1),
                    Margin::Each(sum) => sum > Money::ZERO,
                },
            ),
            ("swap", self.swap.iter().flatten().all(|rate| is_within(rate.abs(), Self::MAX_RATE))),
            ("latency", self.latency >= Duration::ZERO),
            ("agent_latency", self.agent_latency >= Duration::ZERO),
            ("stale_after", self.stale_after >= Duration::ZERO),
        ];
        checks.into_iter().find(|(_, is_sound)| !is_sound).map(|(name, _)| name)
    }

    /// Why these do not tell the terms of what a document trades.
    pub(crate) fn fault_for(&self, document: &Document) -> Option<String> {
        let is_futures = document.calendar == Calendar::Futures;
        let traded = if is_futures { document.needs().traded } else { Vec::new() };
        let unlisted = traded.iter().find(|symbol| Root::of(symbol).is_none()).map(Root::name_in);
        Some(match unlisted {
            Some(root) if self.multiplier.is_none() || self.tick_size.is_none() => {
                format!("the terms of {root} futures are not known; give them with --multiplier and --tick-size")
            }
            Some(root) if traded.iter().any(|other| Root::name_in(other) != root) => {
                format!("--multiplier and --tick-size tell of one root; give {root} a document of its own")
            }
            None if self.multiplier.is_some() => {
                "--multiplier is for a root of futures whose terms are not known; leave it out".into()
            }
            _ if !is_futures && self.margin != Margin::USUAL => {
                "--margin is for futures; to borrow for anything else, give --leverage".into()
            }
            _ if is_futures && self.leverage != Number::whole(1) => {
                "futures borrow nothing, so --leverage does not apply; give --margin".into()
            }
            _ if document.calendar != Calendar::Forex && self.swap.is_some() => {
                "--swap is for currencies; write `forex` after the symbols of USING".into()
            }
            _ => return None,
        })
    }

    /// A setting that changes nothing for this starting document enters no id.
    pub(crate) fn for_document(self, starting: &Document) -> Self {
        let overrules_allowance = starting.allowance.is_some() && (self.overrules_allowance || self.r_usd != DEFAULT_R);
        Self { overrules_allowance, ..self }
    }

    /// What a check needs to know of these.
    pub(crate) fn account(&self) -> Account {
        let r_usd = (self.overrules_allowance || self.r_usd != DEFAULT_R).then_some(self.r_usd);
        Account {
            cash: self.cash,
            r_usd,
            leverage: self.leverage,
            lot: self.lot,
            multiplier: self.multiplier,
            starting: None,
        }
    }

    /// 1R is the least of these: the run's, and that of a later document which stands.
    pub(crate) fn allowances(&self, starting: &Document, revision: Option<&Document>) -> [Ceiling; 2] {
        let run = starting.allowance.filter(|_| !self.overrules_allowance).unwrap_or(Ceiling::Dollars(self.r_usd));
        [run, revision.and_then(|revision| revision.allowance).unwrap_or(run)]
    }

    /// 1R, if it is the same in every Session.
    pub(crate) fn fixed_r(&self, starting: &Document, revision: Option<&Document>) -> Option<Money> {
        match self.allowances(starting, revision) {
            [Ceiling::Dollars(run), Ceiling::Dollars(own)] => Some(run.min(own)),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn costs(&self) -> Costs {
        let Self { fee_per_share, fee_per_contract, fee_bps, slippage_bps, spread_paid, .. } = *self;
        Costs { fee_per_share, fee_per_contract, fee_bps, slippage_bps, spread_paid }
    }

    /// As JSON, by name. Those at their defaults are left out, so that a new setting moves no id.
    pub(crate) fn changed(&self) -> serde_json::Map<String, serde_json::Value> {
        let [own, usual] = [self, &Self::default()].map(|settings| serde_json::json!(settings));
        let mut changed = own.as_object().cloned().unwrap_or_default();
        changed.retain(|name, value| usual[name] != *value);
        changed.sort_keys();
        changed
    }
}
