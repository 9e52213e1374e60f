//! Why an entry was turned down, and the mend.

use super::Audience;
use crate::market::{Money, Right, Side};
use crate::session::Refusal;

impl Audience {
    pub fn refusal(self, refusal: &Refusal) -> String {
        match refusal {
            &Refusal::OverBudget { risk, used, budget, has_stop } => format!(
                "{}, over its budget of {}; {}trade less, or raise the budget{}",
                risks(risk, used),
                budget.dollars(),
                if has_stop { "" } else { "add a STOP, " },
                self.flag(" or --r-usd"),
            ),
            &Refusal::OverAllowance { risk, used, allowance } => {
                let (risks, mend) = (risks(risk, used), self.flag(", or raise --r-usd"));
                format!("{risks}, over the session's 1R of {}; trade less{mend}", allowance.dollars())
            }
            &Refusal::OverShareOfEquity { risk, used, allowance } => {
                format!("{}, and RISK allowance gives the session {}", risks(risk, used), allowance.dollars())
            }
            Refusal::ShortOfCash { needed, free } => {
                let mend = self.flag(", or raise --cash or --leverage (for futures, lower --margin)");
                format!("it needs {} of cash, and {} is free; trade less{mend}", needed.dollars(), free.dollars())
            }
            Refusal::ContractEnded => "the contract has reached its last day or first notice; trade a later one, or the root".into(),
            Refusal::ExitsUnfilled => "it needed what exits would free, and they had not filled by the close".into(),
            &Refusal::OverShorts { value, used, limit } => {
                format!("it shorts {}{}, over the {} that RISK shorts allows; trade less", value.dollars(), beside(used), limit.dollars())
            }
            &Refusal::OverPerSymbol { value, used, limit } => {
                format!("it puts in {}{}, over the {} that RISK per-symbol allows; trade less", value.dollars(), beside(used), limit.dollars())
            }
            Refusal::OverPositions { limit } => format!("every place that RISK positions allows is taken ({limit}); a higher priority goes first"),
            Refusal::ShortWithoutStop => "a short needs a stop, and its level is unknown; add the series that it reads to WHEN".into(),
            Refusal::Opposed { plan } => format!("{plan} holds the other side and has sent no exit; give that plan an EXIT on the same trigger"),
            Refusal::Uncovered => "it would leave a short call uncovered, whose loss has no limit as the price rises; cover it with 100 shares or a long call of the same or a later expiry".into(),
            Refusal::LegsCancelOut => {
                "its legs cancel out, and would leave nothing open; choose other strikes, or close with EXIT".into()
            }
            Refusal::StopNotBelow { stop, price } => {
                let side = Side::paying(*price);
                let (stop, price) = (self.figure(side.signed(*stop)), self.figure(price.abs()));
                let below = if side == Side::Buy { "below" } else { "above" };
                format!("its stop, {stop}, is not {below} its price, {price}; move the STOP or add the condition to WHEN")
            }
            Refusal::WrongSign { side, price } => format!(
                "a ticket that starts with `{}` must {}, but its net price is {}; check its limit and the order of its legs",
                side.name(),
                if *side == Side::Buy { "cost a debit" } else { "bring a credit" },
                self.figure(price),
            ),
            Refusal::UnknownSize => {
                "its size is unknown; add the series that it reads to WHEN, so that the plan waits for them".into()
            }
            Refusal::UnderOneLot { size, lot } => {
                format!("its size, {}, is less than the smallest lot, {}", self.figure(size), self.figure(lot))
            }
            Refusal::BuysNothing { money, each, is_risk } => {
                let (verb, flag) = if *is_risk { ("risks", self.flag(" or --r-usd")) } else { ("costs", "") };
                format!("{} buys nothing, since one {verb} {}; raise the size{flag}", money.dollars(), each.dollars())
            }
            Refusal::UnknownLimit => {
                "its price is unknown; an indicator must warm up, and `bid`, `ask` and `mid` need a live quote, so on bars write `@ spot`".into()
            }
            Refusal::NoPrice { symbol } => format!("{symbol} has no price yet; wait for one with `WHEN spot > 0`"),
            Refusal::NoQuote { contract, side } => {
                let (quote, see) = (if *side == Side::Buy { "ask" } else { "bid" }, self.flag("see --stale-after, or "));
                format!("{contract} has no live {quote}; {see}choose another strike")
            }
            Refusal::BothSides { contract } => format!("it both buys and sells {contract}; set the strikes further apart"),
            Refusal::NoSpotForStrike { symbol } => {
                format!("{symbol} has no price to choose a strike by; add its bars or quotes to the tape")
            }
            Refusal::UnknownStrike => "its strike is unknown; add the series that it reads to WHEN".into(),
            Refusal::NoStrikeAtOffset { offset, middle, lowest, highest } => format!(
                "no strike is listed at {offset:+} from the money, {middle}; those quoted run from {lowest} to {highest}"
            ),
            Refusal::NoDelta => "no strike of that expiry has a delta, which needs a two-sided quote and time left; choose by offset or price".into(),
            &Refusal::NoExpiry { wanted, quoted } => {
                let missing = if wanted == 0 { "today".to_owned() } else { format!("{wanted} or more days away") };
                let quoted = match quoted {
                    Some((first, last)) if first == last => format!("the only one is {first}dte"),
                    Some((first, last)) => format!("those quoted run from {first}dte to {last}dte"),
                    None => "no contract that can be chosen is quoted".to_owned(),
                };
                format!("no expiry is listed {missing}; {quoted}")
            }
            Refusal::NoStrike { right, days } => {
                let right = if *right == Right::Call { "call" } else { "put" };
                format!("no {right} strike of the {days}dte expiry has been quoted this session")
            }
            Refusal::Overflow => "an amount is too large to hold exactly".into(),
        }
    }
}

fn risks(risk: Money, used: Money) -> String {
    format!("it risks {}{}", risk.dollars(), beside(used))
}

fn beside(used: Money) -> String {
    if used > Money::ZERO { format!(" beside the {} in use", used.dollars()) } else { String::new() }
}
