//! The sentence of each receipt.

use super::Audience;
use crate::session::Note;

impl Audience {
    pub fn note(self, note: &Note) -> String {
        match note {
            Note::NoCosts => "fills carry no fees or slippage; set them with --fee-per-share, --fee-per-contract, --fee-bps or --slippage-bps".into(),
            Note::NoSwap => "currencies were held overnight and neither earned nor paid a swap; give the yearly rates with --swap".into(),
            Note::OptimisticFills => "market orders fill at the last price, which has passed by the time that it is known; nobody can trade so".into(),
            Note::CalendarUnknown => {
                "holidays and early closes are unknown this far back, so the day counts as a full session".into()
            }
            Note::EntryRefused { plan, why } => format!("{plan}: {}", self.refusal(why)),
            Note::SizeCut { plan, from, to, why } => {
                format!("{plan}: cut from {} to {}, since {}", self.figure(from), self.figure(to), self.refusal(why))
            }
            Note::NoChain { plan, symbol, why } => format!(
                "{plan}: its ticket was cancelled ({why}) while it waited for the session's first quote of an option on {symbol}"
            ),
            Note::ContractsSkipped { contracts, root, is_adjusted } => {
                let why = if *is_adjusted { "was adjusted" } else { "settles in the morning" };
                format!("the choice left out {contracts} of the contracts quoted, such as those of the root {root}, which {why}")
            }
            Note::NoPrice { symbol } => {
                format!("{symbol}: the tape has had no price for it so far; check the symbols of the new document")
            }
            Note::BudgetBreached { plan, loss, budget } => {
                let (loss, budget) = (loss.dollars(), budget.dollars());
                format!("{plan}: lost {loss} on a budget of {budget}, through a gap past its stop or through costs")
            }
            Note::Halted { loss, limit } => {
                let (loss, limit) = (loss.dollars(), limit.dollars());
                format!("the session lost {loss}, and RISK day-loss allows {limit}: all is closed, and nothing more opens")
            }
            Note::FilledInParts { plan, units, wanted } => {
                let mend = self.flag("; if the tape shows only part of the market, use --participation none");
                format!("{plan}: the market showed enough for {} of {}, and the rest went on working{mend}", self.figure(units), self.figure(wanted))
            }
            Note::SizeUnknown { plan } => format!("{plan}: the size to hold is unknown, so its position stays as it is"),
            Note::LateForClose { plan } => format!("{plan}: its `moc` order came less than ten minutes before the close, and went to the market"),
            Note::NextClose { plan } => {
                let mend = self.flag("; --fill last-price-v1 fills a market order at the signal's own close");
                format!("{plan}: a daily bar's signal is sent at the next open, so `moc` gets the next close{mend}")
            }
            Note::MarginCall { equity, needed } => {
                format!("the equity of {} is under half of the {} that the positions need: all are closed", equity.dollars(), needed.dollars())
            }
            Note::AmbiguousBar { plan, is_entry: true } => format!(
                "{plan}: one bar reached its entry and an opposite one, and the one nearer the open was taken first; finer data would tell which came first"
            ),
            Note::AmbiguousBar { plan, .. } => format!(
                "{plan}: one bar reached both the stop and a target, and the stop was taken; finer data would tell which came first"
            ),
            Note::OverDisplayedSize { plan, units, shown } => {
                format!("{plan}: {} filled whole where only {} were shown", self.figure(units), self.figure(shown))
            }
            Note::ExitUnpriced { plan } => format!(
                "{plan}: an exit waits because its price is unknown, and goes to the market at the next open; `bid`, `ask` and `mid` need a live quote"
            ),
            Note::FlattenFailed { plan } => {
                let see = self.flag("; see --stale-after");
                format!("{plan}: it is still held, since there was no fresh price to flatten at or the run stopped first{see}")
            }
            Note::StaleMark { plan, symbol, expired: false, .. } => {
                format!("{plan}: {symbol} had no two-sided quote this session, so its mark is older")
            }
            Note::StaleMark { plan, symbol, .. } => {
                format!("{plan}: {symbol} had no price in the last hour, so its options were closed at their own quotes")
            }
            Note::Delisted { plan, symbol, sessions } => {
                format!("{plan}: {symbol} has had no price for {sessions} sessions, so the position was closed at its last")
            }
            Note::AlsoResent { plan } => format!("{plan}: its ALSO had not filled by the close, and is sent again"),
            Note::SuspectedSplit { symbol, percent } => {
                format!("{symbol} opened {percent:+}% from its last close; if that is a split, list it with the tape")
            }
            Note::WakeDropped { wakes, spacing } => format!(
                "wakes were dropped: the band allows {wakes} a session, {spacing} apart, and a wake's BUDGET may allow fewer; see BAND"
            ),
            Note::BandLimited { wakes, backstop } => format!(
                "the new BAND applies only in part: it cannot pass the run's own, so a session has {} wakes and a backstop of {backstop}", self.figure(wakes)
            ),
            Note::StopNotLoosened { plan, stop } => {
                format!("{plan}: its stop stays at {}, since the stop of an open position can only tighten", self.figure(stop))
            }
            Note::EntriesPaused { cause } => format!("nothing opens while {cause}; exits go on working"),
            Note::BrokerRefused { plan, cause } => format!("{plan}: the broker refused its order: {cause}"),
            Note::StandDown { cause } => {
                format!("{cause}; nothing opens until a good document arrives, and exits go on working")
            }
        }
    }
}
