//! The words of the grammar, each in one line.

use crate::check::Word;
use crate::syntax::Keyword;

pub fn keyword(keyword: Keyword) -> &'static str {
    use Keyword::*;
    match keyword {
        Import => "brings in the named definitions of another file, or of a module of `std/`",
        From => "the file or module that an `IMPORT` reads",
        Using => "the symbols to watch and trade; inside a plan, that plan's own",
        Param => "a named constant, which `--set` and `SWEEP` can change",
        Input => "makes the tape's column of this name a series; each value stands until the next",
        Let => "a name for a formula, with or without parameters",
        Regime => "tags the market while a trigger holds; in a plan's header, the tags that it needs to enter",
        Band => "how often the author is woken",
        BarsInterval => "triggers are evaluated only as bars of this length close",
        ActiveWindow => "the days and hours in which plans may trade",
        Risk => {
            "a limit on all plans together: `allowance`, `day-loss`, `positions`, `per-symbol`, `symbols` or `shorts`"
        }
        Allowance => "`RISK allowance 100%` sets 1R, as a share of each session's opening equity or in dollars",
        Positions => "`RISK positions 5` allows no entry while five plans hold or are entering a position",
        PerSymbol => "`RISK per-symbol 20%` is the most that all plans may put into one symbol",
        Symbols => "`RISK symbols SPY, QQQ` names the only symbols that a later document may trade",
        Shorts => "`RISK shorts 50%` allows shorts, up to that share of equity or so many dollars together",
        DayLoss | Halt => "`RISK day-loss 0.8R -> halt` stops trading once the day has lost that much",
        View => "the panes that an author is shown on waking",
        Wake => "when to call the author, who may then rewrite the document",
        Plan => "one trade with a bounded risk: when to enter, what to order and how to leave",
        Grade => "asks how a plan, or all of them, did over past sessions",
        When => "the trigger that must be true for this to happen",
        Do => "the order that enters the trade",
        Also => "a further order, sent once the entry has filled",
        Reload => "adds to the open position when its trigger fires",
        Write => "sells calls whenever the plan holds 100 shares for each that no call covers",
        Roll => "closes the plan's options and opens others in one order when its trigger fires",
        Tp => "takes profit at a level",
        Stop => "closes the position at a level, to limit the loss; after `@`, enters when the price gets there",
        Exit => "closes the position, or a `frac` of it, when its trigger fires",
        Invalidate => "ends the plan's entries for the day when its trigger fires",
        CancelIf => "pulls unfilled entries when its trigger fires",
        Arm => "keeps another plan dormant until this one fills",
        And => "true while both sides are",
        Or => "true while either side is",
        Not => "true while what follows is false",
        Budget => {
            "the most that a plan may risk, in R or as a share of equity; for a view, its tokens; for a wake, its wakes a day"
        }
        Ttl => "when the plan stops entering; its exits go on",
        Repeat => "how many times a day the plan may enter",
        Once => "the plan is done for good after one position",
        For => "the plan is armed in only so many sessions",
        Priority => "the higher goes first when several fire together",
        Signal => "the symbol that triggers read",
        Exec => "the symbol that orders trade",
        Crypto => "the market never closes, and its clock is UTC",
        Futures => "whole contracts on margin, from 18:00 to 17:00 ET; a root rolls by itself",
        Forex => "pairs of currencies, in days that end at 17:00 ET",
        On => "the exchange whose days, hours and clock the document keeps",
        Scalp | Day | Swing | Position => "a band, which sets the pace of wakes: scalp, day, swing or position",
        Spacing => "the least time between two wakes",
        Backstop => "the longest that a position is held without a wake",
        Wakes | WakesPerDay => "the most wakes in a day",
        Daily => "every day of the week",
        OnClose => "what becomes of open positions when the window ends",
        Flatten => "closes every position when the window ends",
        Hold => {
            "after `DO`, trades the difference to that size; after `onClose`, keeps positions; after `VS`, buys and holds"
        }
        Tape => "a pane of recent bars",
        Levels => "a pane of the session's key prices",
        Chain => "a pane of the options nearest the money",
        Plans => "a pane of each plan's state",
        Fills => "a pane of the fills",
        Journal => "a pane of the author's notes",
        Show => "a pane with the value of an expression",
        InMinutes => "true once so many minutes have passed",
        AtClockEt => "true from this time of day in New York",
        AtClockUtc => "true from this time of day in UTC",
        Every => "wakes at this interval",
        Deliver => "the view that this wake shows",
        Urgent => "the wake does not wait for the band's spacing, and still counts",
        All => "every plan of the document",
        Over => "the dates to grade",
        Fill => "the fill model to grade under",
        Vs => "the baselines to compare with",
        Ungated => "a baseline: the plan without its regime gate",
        Null => "a baseline: the plan without its `WHEN`",
        By => "splits the results into groups",
        Sweep => "grades again with each of these values of a `PARAM`",
        Step => "the distance between the values of a sweep",
        Buy => "a leg that buys: a quantity, an amount of dollars, a share of equity, or a risk in R",
        Sell => "a leg that sells options",
        Short => "a leg that sells borrowed shares; it needs a `STOP` and `RISK shorts`",
        Call => "a call option",
        Put => "a put option",
        Max => "the most times that a `RELOAD` may add, or a `ROLL` open new legs",
        Frac => "the share of the position that this target or exit closes",
        Trail => "the stop follows the best price at this distance",
        Peg => "the limit or level follows its price as the market moves",
        Fix => "the limit or level stays where it was first set",
        Cap => "the highest that the limit may go",
        Floor => "the lowest that the limit may go",
        Esc => "moves an unfilled order to this price after this long",
        Held => "true once the condition has lasted this long",
        Within => "true if the condition was true at any time this recently",
        Crosses | Above | Below => "`crosses above` and `crosses below` are true as one value passes the other",
        Of => "reads the value from another symbol",
        True => "the condition that always holds",
        False => "the condition that never holds",
        Weekday => "true on these days of the week",
        Phase | Open | Mid | Close => "`phase open`, `phase mid` and `phase close` are the three parts of a session",
        T => "`T-10` is true in the last 10 minutes",
    }
}

/// A name that is no value, and has a meaning in one place only.
pub fn word(word: Word) -> &'static str {
    match word {
        Word::Tick => "the timeframe in which each tick counts as a bar",
        Word::Cycle(_) => "a timeframe of calendar weeks or months",
        Word::Market => "a market order, with no limit",
        Word::OnClose => "market on close: an order that fills at the session's closing price",
        Word::AtTheMoney => "the strike nearest the underlier's price",
        Word::Percentile(_) => "that percentile of the recent values of the other side of the comparison",
    }
}
