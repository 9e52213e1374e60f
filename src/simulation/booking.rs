//! What the Buses say of orders, fills and stops.

use super::amount::Amount;
use super::calendar::Time;
use super::generate::Action;

/// Something that happens to an account, in the order of the Bus.
pub enum Booking {
    /// A Session opens.
    Open,
    /// Legs that filled together, with their order as it stood before them.
    Fills {
        session: usize,
        time: Time,
        order: Order,
        fills: Vec<Fill>,
    },
    /// A stop is placed or moved. It `follows_fill` if no other order was sent, priced or cancelled since one.
    Stop {
        plan: String,
        stop: Stop,
        follows_fill: bool,
        is_halt: bool,
    },
    /// All of a position is on its way to the market.
    Leaving {
        plan: String,
        time: Time,
    },
    /// A split or a dividend reaches a plan, which is paid so much.
    Action {
        session: usize,
        plan: String,
        symbol: String,
        action: Action,
        cash: Amount,
    },
    Financing(Amount),
}

#[derive(Clone)]
pub struct Order {
    pub plan: String,
    pub reason: String,
    /// 1 to buy, or -1 to sell.
    pub sign: Amount,
    /// What has yet to fill. A sale is negative.
    pub legs: Vec<(String, Amount)>,
    /// Whether it is a stop or a target that stays overnight.
    pub is_standing: bool,
    /// Whether it stands for an exit that the last Session left unfilled.
    pub is_owed: bool,
    /// Whether it was sent to close less than its plan held.
    pub is_part: bool,
    /// Whether its plan held anything then.
    pub is_holding: bool,
    /// As it was sent, and then each amendment.
    pub terms: Vec<(Time, Terms)>,
    /// The tick at which its stop was reached and could not fill whole.
    pub triggered: Option<Time>,
    /// The time of an exit's fill that it may have waited for.
    pub released: Option<Time>,
}

/// Each price is what the order would pay, so a sale's is negative.
#[derive(Clone, Copy, PartialEq)]
pub enum Terms {
    Market,
    Limit(Amount),
    Stop(Amount),
    OnClose,
    /// It waits for a level or a price, and cannot fill.
    Waiting,
}

pub struct Fill {
    pub symbol: String,
    /// Negative for a sale.
    pub qty: Amount,
    pub price: Amount,
    pub fee: Amount,
}

#[derive(Clone, Copy)]
pub struct Stop {
    /// What closing at it pays, so that lower is tighter on either side.
    pub pays: Amount,
    pub since: Time,
    /// For what comes of a bar's open, that bar's end.
    pub logged: Time,
    /// What a split or a dividend made of the stop before, if that is why it moved.
    pub restated: Option<Amount>,
}

impl Order {
    /// Whether the limits on entries bind it.
    pub fn may_open(&self) -> bool {
        matches!(&*self.reason, "entry" | "reload" | "write" | "roll")
    }

    /// Whether it is booked without a market.
    pub fn is_settlement(&self) -> bool {
        matches!(&*self.reason, "expiry" | "assigned" | "split" | "delisted")
    }

    pub fn last_terms(&self) -> Terms {
        self.terms[self.terms.len() - 1].1
    }

    pub fn is_at_the_market(&self) -> bool {
        self.triggered.is_some() || self.last_terms() == Terms::Market
    }
}
