//! The flags that set a run's money, fills and costs.

use std::fmt::Display;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::check::typed::BandKind;
use crate::market::{Duration, Margin, Money, Number, Price, Quantity};
use crate::session::Settings;
use crate::venue::FillModel;

#[derive(clap::Args)]
#[command(next_help_heading = "Money and fills", allow_negative_numbers = true)]
pub struct SettingsFlags {
    #[command(flatten)]
    money: MoneyFlags,
    /// Whether a resting limit fills once the market trades through it, or once it touches it
    #[arg(long, value_name = "MODEL", default_value = "strict-cross-v1", value_parser = fill_model())]
    fill: FillModel,
    /// How often an agent is woken, in place of the document's BAND
    #[arg(long, value_parser = band())]
    band: Option<BandKind>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Money and fills", allow_negative_numbers = true)]
pub struct MoneyFlags {
    /// The starting cash
    #[arg(long, value_name = "DOLLARS", default_value_t = Settings::default().cash, value_parser = positive::<Money>)]
    cash: Money,
    /// The dollars in 1R, a session's risk allowance [default: the document's RISK allowance, or 1000]
    #[arg(long, value_name = "DOLLARS", value_parser = positive::<Money>)]
    r_usd: Option<Money>,
    /// The step between sizes of shares or coins, such as 0.001 [default: 1, 0.00000001 for crypto]
    #[arg(long, value_name = "QUANTITY", value_parser = positive::<Quantity>)]
    lot: Option<Quantity>,
    /// How long an order takes to reach the market, such as 250ms
    #[arg(long, value_name = "DURATION", default_value_t = Settings::default().latency)]
    latency: Duration,
    /// How long a quote stays live
    #[arg(long, value_name = "DURATION", default_value_t = Settings::default().stale_after)]
    stale_after: Duration,
    /// The step of limit and stop prices [default: 0.01, 0.0001 under $1, or the market's own]
    #[arg(long, value_name = "PRICE", value_parser = positive::<Price>)]
    tick_size: Option<Price>,
    /// The fee for each share or coin
    #[arg(long, value_name = "DOLLARS", default_value = "0", value_parser = not_negative::<Price>)]
    fee_per_share: Price,
    /// The fee for each option or futures contract
    #[arg(long, value_name = "DOLLARS", default_value = "0", value_parser = not_negative::<Price>)]
    fee_per_contract: Price,
    /// The fee in basis points of what is traded
    #[arg(long, value_name = "BPS", default_value = "0", value_parser = basis_points)]
    fee_bps: Number,
    /// How much worse market and stop orders fill, in basis points
    #[arg(long, value_name = "BPS", default_value = "0", value_parser = basis_points)]
    slippage_bps: Number,
    /// The most of a quote's size, a trade's or a bar's volume that orders take; `none` fills them whole
    #[arg(long, value_name = "PERCENT", default_value = "100%", value_parser = participation)]
    participation: std::option::Option<Number>,
    /// How far from the middle to the far side an option fills
    #[arg(long, value_name = "PERCENT", default_value = "100%", value_parser = percent::<1>)]
    spread_paid: Number,
    /// The yearly fee on a short's value
    #[arg(long, value_name = "PERCENT", default_value = "0.5%", value_parser = percent::<{ Settings::MAX_RATE }>)]
    borrow_rate: Number,
    /// The yearly interest on free cash
    #[arg(long, value_name = "PERCENT", default_value = "0%", value_parser = percent::<{ Settings::MAX_RATE }>)]
    cash_rate: Number,
    /// How many times the equity positions may be worth
    #[arg(long, value_name = "TIMES", default_value = "1", value_parser = leverage)]
    leverage: Number,
    /// The yearly interest on cash borrowed
    #[arg(long, value_name = "PERCENT", default_value = "8%", value_parser = percent::<{ Settings::MAX_RATE }>)]
    margin_rate: Number,
    /// The money in a point, for a root of futures whose terms are not known
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    multiplier: Option<u32>,
    /// What a futures contract sets aside: a percent of its value, or a sum
    #[arg(long, value_name = "AMOUNT", default_value = "10%", value_parser = margin)]
    margin: Margin,
    /// What a long and a short in a currency earn a year, such as -2%,0.5%
    #[arg(long, value_name = "LONG,SHORT", allow_hyphen_values = true, value_parser = swap)]
    swap: Option<[Number; 2]>,
    /// How long an agent's answer takes to come into force, in market time
    #[arg(long, value_name = "DURATION", default_value_t = Settings::default().agent_latency)]
    agent_latency: Duration,
}

impl SettingsFlags {
    pub fn settings(&self) -> Settings {
        Settings { fill: self.fill, band: self.band, ..self.money.settings() }
    }
}

impl MoneyFlags {
    pub fn settings(&self) -> Settings {
        let Self { cash, r_usd, latency, stale_after, tick_size, .. } = *self;
        let Self { fee_per_share, fee_per_contract, fee_bps, slippage_bps, agent_latency, .. } = *self;
        let Self { participation, spread_paid, borrow_rate, cash_rate, leverage, margin_rate, .. } = *self;
        Settings {
            participation,
            spread_paid,
            borrow_rate,
            cash_rate,
            leverage,
            margin_rate,
            cash,
            r_usd: r_usd.unwrap_or(Settings::default().r_usd),
            overrules_allowance: r_usd.is_some(),
            lot: self.lot,
            multiplier: self.multiplier,
            margin: self.margin,
            swap: self.swap,
            latency,
            stale_after,
            tick_size,
            fee_per_share,
            fee_per_contract,
            fee_bps,
            slippage_bps,
            agent_latency,
            ..Settings::default()
        }
    }
}

pub fn fill_model() -> impl TypedValueParser<Value = FillModel> {
    one_of(FillModel::ALL, FillModel::name)
}

pub fn band() -> impl TypedValueParser<Value = BandKind> {
    one_of(BandKind::ALL, BandKind::name)
}

fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name))
        .try_map(move |word| all.into_iter().find(|each| name(*each) == word).ok_or("no such value"))
}

fn not_negative<T: FromStr<Err: Display> + Default + Ord>(text: &str) -> Result<T, String> {
    let amount: T = text.strip_prefix('$').unwrap_or(text).parse().map_err(|error: T::Err| error.to_string())?;
    if amount < T::default() { Err("it cannot be negative".into()) } else { Ok(amount) }
}

fn positive<T: FromStr<Err: Display> + Default + Ord>(text: &str) -> Result<T, String> {
    Some(not_negative(text)?).filter(|amount| *amount > T::default()).ok_or_else(|| "it must be above zero".into())
}

fn basis_points(text: &str) -> Result<Number, String> {
    let points = Some(not_negative(text)?).filter(|points| *points < Number::whole(10_000));
    points.ok_or_else(|| "it must be below 10000, which is the whole price".into())
}

/// As a fraction of one, of which it may be `MOST`. A bare number could mean either, unless it is zero.
fn percent<const MOST: i32>(text: &str) -> Result<Number, String> {
    let digits = text.strip_suffix('%').or(Some(text).filter(|text| *text == "0"));
    let percent: Number = not_negative(digits.ok_or("write it with a percent sign, such as 5%")?)?;
    let share = Some(Number(percent.0 / 100)).filter(|share| *share <= Number::whole(MOST));
    share.ok_or_else(|| format!("it must be at most {}%", MOST * 100))
}

fn participation(text: &str) -> Result<Option<Number>, String> {
    match text {
        "none" => Ok(None),
        _ => match percent::<1>(text)? {
            Number::ZERO => Err("nothing would fill; to fill orders whole, write `none`".into()),
            share => Ok(Some(share)),
        },
    }
}

fn margin(text: &str) -> Result<Margin, String> {
    match text.ends_with('%') {
        true if percent::<1>(text)? == Number::ZERO => Err("it must be above zero".into()),
        true => percent::<1>(text).map(Margin::Share),
        false if positive::<Money>(text)? <= Money::whole(1) => {
            Err("write a share with a percent sign, such as 5%".into())
        }
        false => positive(text).map(Margin::Each),
    }
}

fn swap(text: &str) -> Result<[Number; 2], String> {
    let rate = |text: &str| match text.trim().strip_prefix('-') {
        Some(paid) => percent::<{ Settings::MAX_RATE }>(paid).map(|rate| -rate),
        None => percent::<{ Settings::MAX_RATE }>(text.trim().trim_start_matches('+')),
    };
    let (long, short) = text.split_once(',').ok_or("write a long's rate and a short's, such as -2%,0.5%")?;
    Ok([rate(long)?, rate(short)?])
}

fn leverage(text: &str) -> Result<Number, String> {
    let times = Some(not_negative(text)?)
        .filter(|times| (Number::whole(1)..=Number::whole(Settings::MAX_LEVERAGE)).contains(times));
    times.ok_or_else(|| format!("it must be from 1 to {}", Settings::MAX_LEVERAGE))
}
