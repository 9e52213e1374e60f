//! The words that the grammar knows, each in its one spelling.

use std::fmt;

use super::ast::ClauseWord;

macro_rules! keywords {
    ($($name:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Keyword { $($name),* }

        impl Keyword {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The keyword written so, in any letter case.
            pub fn find(word: &str) -> Option<Self> {
                $(if word.len() == $spelling.len() && word.eq_ignore_ascii_case($spelling) {
                    return Some(Self::$name);
                })*
                None
            }

            pub fn spelling(self) -> &'static str {
                match self { $(Self::$name => $spelling),* }
            }
        }
    };
}

// The order counts: statements, then clauses, then the other reserved words, then the rest.
keywords! {
    Import "IMPORT" Using "USING" Param "PARAM" Let "LET" Regime "REGIME" Band "BAND" BarsInterval "barsInterval"
    ActiveWindow "activeWindow" Risk "RISK" View "VIEW" Wake "WAKE" Plan "PLAN" Grade "GRADE"

    When "WHEN" Do "DO" Also "ALSO" Reload "RELOAD" Tp "TP" Stop "STOP" Exit "EXIT" Invalidate "INVALIDATE"
    CancelIf "CANCEL-IF" Arm "ARM"

    And "AND" Or "OR" Not "NOT"

    Input "INPUT" Write "WRITE" Roll "ROLL" Budget "budget" Ttl "ttl" Repeat "repeat" Once "once" For "for" Priority "priority"
    From "FROM" Signal "signal" Exec "exec" Crypto "crypto" Futures "futures" Forex "forex" On "on"
    Scalp "scalp" Day "day" Swing "swing" Position "position" Spacing "spacing" Backstop "backstop" Wakes "wakes"
    Daily "daily" OnClose "onClose" Flatten "flatten" Hold "hold" DayLoss "day-loss" Halt "halt" Shorts "shorts"
    Allowance "allowance" Positions "positions" PerSymbol "per-symbol" Symbols "symbols"
    Tape "tape" Levels "levels" Chain "chain" Plans "plans" Fills "fills" Journal "journal" Show "show"
    InMinutes "inMinutes" AtClockEt "atClockET" AtClockUtc "atClockUTC" Every "every" Deliver "DELIVER"
    WakesPerDay "wakes/day" Urgent "urgent"
    All "all" Over "OVER" Fill "FILL" Vs "VS" Ungated "ungated" Null "null" By "BY" Sweep "SWEEP" Step "step"
    Buy "buy" Sell "sell" Short "short" Call "C" Put "P" Max "max" Frac "frac" Trail "trail"
    Peg "peg" Fix "fix" Cap "cap" Floor "floor" Esc "esc"
    Held "held" Within "within" Crosses "crosses" Above "above" Below "below" Of "of" True "true" False "false"
    Weekday "weekday" Phase "phase" Open "open" Mid "mid" Close "close" T "T"
}

impl Keyword {
    pub fn opens_statement(self) -> bool {
        self <= Self::Grade
    }

    /// Whether it opens a statement or a clause wherever no name is due.
    pub fn opens_phrase(self) -> bool {
        self <= Self::Arm
    }

    /// Whether no `LET` or `PARAM` may take it as a name.
    pub fn is_reserved(self) -> bool {
        self <= Self::Not
    }

    /// Whether a value comes next.
    pub fn precedes_value(self) -> bool {
        use Keyword::*;
        matches!(self, And | Or | Not | Held | Within | Above | Below | InMinutes | AtClockEt | AtClockUtc | Every)
            || matches!(self, Buy | Sell | Short | Max | Frac | Trail | Cap | Floor | Esc | Show)
    }

    /// The item that it opens in a plan.
    pub fn clause(self) -> Option<ClauseWord> {
        Some(match self {
            Self::Budget => ClauseWord::Budget,
            Self::Ttl => ClauseWord::Ttl,
            Self::Repeat => ClauseWord::Repeat,
            Self::Once => ClauseWord::Once,
            Self::For => ClauseWord::For,
            Self::Priority => ClauseWord::Priority,
            Self::Regime => ClauseWord::Regime,
            Self::Using => ClauseWord::Using,
            Self::When => ClauseWord::When,
            Self::Do => ClauseWord::Do,
            Self::Also => ClauseWord::Also,
            Self::Reload => ClauseWord::Reload,
            Self::Write => ClauseWord::Write,
            Self::Roll => ClauseWord::Roll,
            Self::Tp => ClauseWord::Tp,
            Self::Stop => ClauseWord::Stop,
            Self::Exit => ClauseWord::Exit,
            Self::Invalidate => ClauseWord::Invalidate,
            Self::CancelIf => ClauseWord::CancelIf,
            Self::Arm => ClauseWord::Arm,
            _ => return None,
        })
    }
}

impl fmt::Display for Keyword {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.spelling())
    }
}
