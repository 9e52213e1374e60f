//! Makes up tapes, and documents and settings to suit them.

mod action;
mod author;
mod chain;
mod clauses;
mod dice;
mod document;
mod files;
mod tape;
mod walk;
mod window;

pub use action::Action;
pub use author::{Author, LIBRARY};
pub use chain::Contract;
pub use dice::{Dice, sided};
pub use document::Document;
pub use tape::{Day, Event, Row, Tape};

use serde_json::{Value, json};

use super::amount::{self, Amount, CENT, ONE};
use super::calendar::{Exchange, MINUTE, SECOND, Time};

pub struct Scenario<'a> {
    pub tape: &'a Tape,
    pub document: Document,
    pub settings: Settings,
    pub author: Option<Author>,
}

impl<'a> Scenario<'a> {
    pub fn new(dice: &mut Dice, tape: &'a Tape) -> Self {
        Self { tape, document: Document::new(dice, tape), settings: Settings::new(dice, tape), author: None }
    }

    /// Its plans hold for days, and have the means to, so that they meet what happens overnight.
    pub fn patient(dice: &mut Dice, tape: &'a Tape) -> Self {
        let (document, mut settings) = (Document::patient(dice, tape), Settings::new(dice, tape));
        settings.r_usd = 25_000 * ONE;
        if !tape.contracts.is_empty() {
            settings.cash = 100_000 * ONE;
        }
        Self { tape, document, settings, author: None }
    }

    /// Whether an order may have to wait for size.
    pub fn is_capped(&self) -> bool {
        self.tape.is_thin && self.settings.participation.is_some()
    }

    pub fn with_author(mut self, dice: &mut Dice) -> Self {
        self.author = Some(Author::new(dice, self.tape, &self.document));
        self.settings.agent_latency = dice.pick(&[0, 0, 2 * SECOND, 20 * MINUTE]);
        self.settings.fills_at_last_price = dice.one_in(6);
        self
    }
}

pub struct Settings {
    pub cash: Amount,
    /// Zero leaves 1R to the document.
    pub r_usd: Amount,
    pub fills_on_touch: bool,
    pub latency: Time,
    agent_latency: Time,
    pub stale_after: Time,
    tick_size: Option<Amount>,
    pub fee_per_share: Amount,
    pub fee_per_contract: Amount,
    pub fee_bps: Amount,
    pub slippage_bps: Amount,
    /// Only for a run with an author, whose prices no checker reads.
    pub fills_at_last_price: bool,
    pub participation: Option<Amount>,
    pub spread_paid: Amount,
    pub leverage: Amount,
    pub borrow_rate: Amount,
    pub cash_rate: Amount,
    pub margin_rate: Amount,
    is_future: bool,
}

impl Settings {
    fn new(dice: &mut Dice, tape: &Tape) -> Self {
        let has_options = !tape.contracts.is_empty();
        // So little cash is called in after a small move.
        let accounts = [(100_000, 1), (100_000, 1), (100_000, 1), (12_000, 1), (3_000, 2), (20, 200), (20, 200)];
        let (cash, leverage) = dice.pick(if has_options { &accounts[..4] } else { &accounts });
        let settings = Self {
            cash: cash * ONE,
            r_usd: dice.pick(if has_options { &[1_000, 25_000, 25_000] } else { &[1_000, 1_000, 150] }) * ONE,
            fills_on_touch: dice.one_in(3),
            latency: dice.pick(&[0, 0, 0, SECOND / 4, MINUTE, 90 * SECOND]),
            agent_latency: 0,
            stale_after: dice.pick(if has_options { &[5, 45, 120, 120] } else { &[1, 5, 45] }) * MINUTE,
            tick_size: (dice.one_in(5) && tape.price > ONE).then_some(5 * CENT),
            fee_per_share: dice.pick(&[0, 0, 35 * CENT / 100]),
            fee_per_contract: dice.pick(&[0, 65 * CENT]),
            fee_bps: dice.pick(&[0, 0, ONE / 3]),
            slippage_bps: dice.pick(&[0, 0, ONE / 7, 5 * ONE]),
            fills_at_last_price: false,
            participation: dice.pick(&[Some(ONE), Some(ONE), Some(ONE), Some(ONE / 2), None]),
            spread_paid: dice.pick(&[ONE, ONE, ONE / 2, 0]),
            leverage: leverage * ONE,
            borrow_rate: dice.pick(&[CENT / 2, 30 * CENT]),
            cash_rate: dice.pick(&[0, 0, 4 * CENT]),
            margin_rate: dice.pick(&[8 * CENT, 0]),
            is_future: tape.exchange == Exchange::Futures,
        };
        // At a dollar a point and full margin, a contract has the books of a share that is never financed.
        let (fee_per_share, fee_per_contract, borrow_rate, cash_rate, margin_rate) = Default::default();
        let plain = Self { fee_per_share, fee_per_contract, borrow_rate, cash_rate, margin_rate, ..settings };
        if settings.is_future { Self { tick_size: Some(CENT), leverage: ONE, ..plain } } else { settings }
    }

    /// As a Bus's `session` record has them.
    pub fn json(&self) -> Value {
        let duration = |length: Time| format!("{}ms", length * 1000 / SECOND);
        let resting = if self.fills_on_touch { "touch-v1" } else { "strict-cross-v1" };
        let mut json = json!({
            "cash": amount::write(self.cash),
            "fill": if self.fills_at_last_price { "last-price-v1" } else { resting },
            "latency": duration(self.latency),
            "stale_after": duration(self.stale_after),
            "tick_size": self.tick_size.map(amount::write),
            "fee_per_share": amount::write(self.fee_per_share),
            "fee_per_contract": amount::write(self.fee_per_contract),
            "fee_bps": amount::write(self.fee_bps),
            "slippage_bps": amount::write(self.slippage_bps),
            "participation": self.participation.map(amount::write),
            "spread_paid": amount::write(self.spread_paid),
            "leverage": amount::write(self.leverage),
            "borrow_rate": amount::write(self.borrow_rate),
            "cash_rate": amount::write(self.cash_rate),
            "margin_rate": amount::write(self.margin_rate),
            "agent_latency": duration(self.agent_latency),
        });
        if self.r_usd > 0 {
            json["r_usd"] = amount::write(self.r_usd).into();
        }
        if self.is_future {
            (json["multiplier"], json["margin"]) = (1.into(), json!({"share": "1"}));
        }
        json
    }
}
