//! What each statement and clause takes next.

use super::words::*;
use super::{Completion, CompletionKind, Offers};
use crate::check::{self, stdlib};
use crate::syntax::ast::{ClauseWord, StatementKind};
use crate::syntax::keyword::Keyword::{self, *};
use crate::syntax::phrase::{Context, Head};
use crate::syntax::token::{Kind, Token, leading_name};

impl Offers<'_> {
    pub(super) fn place(&mut self) {
        let cursor = self.cursor;
        let Some(keyword) = cursor.head.keyword() else { return self.next_phrase() };
        match keyword {
            Plan | Wake | View if cursor.is_first() => {}
            Arm if cursor.is_first() => self.names(check::Kind::Plan),
            Wake | Deliver if cursor.follows(&[Deliver]) => self.names(check::Kind::View),
            Let | Param if cursor.count(Kind::Assign) == 0 => {}
            Param if cursor.follows_kind(Kind::Assign) => {}
            Priority if cursor.context == Context::Plan && !cursor.brackets().is_empty() => drop(self.expression()),
            Budget | Ttl | Repeat | For | Priority if cursor.is_first() || cursor.follows_kind(Kind::Plus) => {
                self.constants()
            }
            Budget if cursor.context == Context::Wake && cursor.before.len() == 2 => {
                self.literals(&["wakes/day"], "the unit of a wake's budget");
            }
            BarsInterval if cursor.is_first() => self.durations(),
            Import => self.import(),
            Using => self.using(),
            Regime => self.regime(),
            Band => self.band(),
            ActiveWindow => self.window(),
            Risk => self.risk(),
            View => self.view(),
            Wake => self.wake(),
            Grade => self.grade(),
            Do if cursor.before.get(1).is_some_and(|word| word.is(Hold)) => self.holding(),
            Do | Also | Reload | Write | Roll => self.ticket(),
            Tp | Exit if cursor.count(Kind::At) > 0 => self.price(),
            Tp => self.level_then(&[FRAC, AT]),
            Exit => self.expression_then(&[FRAC, AT]),
            Stop => {
                self.words(if cursor.is_first() { &[TRAIL] } else { &[] });
                self.level_then(&[STOP_WHEN]);
            }
            Let | When | Invalidate | CancelIf => self.expression_then(&[]),
            _ => self.next_phrase(),
        }
    }

    /// What may follow a phrase that is whole.
    fn next_phrase(&mut self) {
        let cursor = self.cursor;
        match cursor.context {
            Context::Plan => self.words_if(CLAUSES, |keyword| match keyword {
                Also | Reload | Roll | Tp | Stop | Exit | Invalidate | CancelIf | Arm => true,
                For if cursor.head.keyword().and_then(Keyword::clause) > Some(ClauseWord::Using) => false,
                _ => !cursor.statement_has(keyword),
            }),
            Context::Wake => self.words_if(WAKE_OPTIONS, |keyword| !cursor.statement_has(keyword)),
            Context::Document => {}
        }
        let gap = cursor.before.last().map(|last| &self.text[last.span.end..self.replaces.start]);
        if gap.is_none_or(|gap| gap.contains(['\n', '\r'])) {
            self.words_if(STATEMENTS, |keyword| keyword != Using || cursor.context != Context::Plan);
        }
    }

    fn expression_then(&mut self, words: &[Word]) {
        if self.expression() {
            self.new_words(words);
            self.next_phrase();
        }
    }

    fn level_then(&mut self, words: &[Word]) {
        let is_past_the_level = [Peg, Fix, Frac, When].iter().any(|word| self.cursor.has(*word));
        self.expression_then(&[if is_past_the_level { &[] } else { PEGGING }, words].concat());
    }

    fn import(&mut self) {
        let cursor = self.cursor;
        if cursor.is_first() || cursor.follows_kind(Kind::Comma) {
            self.importable();
        } else if cursor.follows(&[From]) {
            let home = cursor.before.get(1).and_then(|name| stdlib::find(name.text)).map(|entry| entry.module);
            for path in home.into_iter().chain(stdlib::MODULES.iter().map(|module| module.path)) {
                self.add(self.offer(path, CompletionKind::Module, "a built-in module"));
            }
        } else if cursor.has(From) {
            self.next_phrase();
        } else {
            self.literals(&["FROM"], "the file or module that defines it");
        }
    }

    fn importable(&mut self) {
        let cursor = self.cursor;
        let from = cursor.after.iter().take_while(|token| !token.starts_line).position(|token| token.is(From));
        if let Some((path, _)) = from.and_then(|from| leading_name(&cursor.after[from + 1..], None)) {
            for named in self.sight.offered_by(&path.text) {
                if !cursor.before.iter().any(|token| token.text == named.name) {
                    self.add(self.named(&named.name, &named.signature, &named.meaning));
                }
            }
            return;
        }
        for entry in stdlib::entries() {
            let text =
                if from.is_some() { entry.name.clone() } else { format!("{} FROM {}", entry.name, entry.module) };
            self.add(Completion { text, ..self.named(&entry.name, &entry.signature, entry.meaning) });
        }
    }

    fn using(&mut self) {
        let cursor = self.cursor;
        if cursor.is_first() {
            self.words(&[SIGNAL]);
        } else if cursor.follows(&[Signal, Exec]) || cursor.follows_kind(Kind::Comma) {
            self.symbols();
        } else if cursor.has(Signal) && !cursor.has(Exec) {
            self.words(&[EXEC]);
        } else {
            if ![Crypto, Futures, Forex, On].into_iter().any(|word| cursor.has(word)) {
                self.words(MARKETS);
            }
            self.next_phrase();
        }
    }

    fn regime(&mut self) {
        let cursor = self.cursor;
        if cursor.head == Head::Statement(Regime) {
            if cursor.has(When) {
                self.expression_then(&[]);
            } else if cursor.before.len() > 2 {
                self.literals(&["WHEN"], "while the regime has this tag");
            }
        } else if cursor.count(Kind::CloseBrace) > 0 {
            self.next_phrase();
        } else if let [.., regime, colon] = cursor.before
            && colon.kind == Kind::Colon
        {
            for statement in &self.sight.document.statements {
                if let StatementKind::Regime(line) = &statement.kind
                    && line.tag.regime.key() == regime.text.to_lowercase()
                {
                    self.literals(&[&line.tag.tag.text], "a tag of this regime");
                }
            }
        } else {
            self.names(check::Kind::Regime);
        }
    }

    fn band(&mut self) {
        if self.cursor.is_first() {
            self.words(BANDS);
        } else if self.cursor.follows(&[Spacing, Backstop]) {
            self.durations();
        } else if !self.cursor.follows(&[Wakes]) {
            self.new_words(BAND_OPTIONS);
            self.next_phrase();
        }
    }

    fn window(&mut self) {
        let cursor = self.cursor;
        match cursor.count(Kind::Clock) {
            _ if cursor.follows(&[OnClose]) => self.words(ON_CLOSE),
            _ if cursor.has(OnClose) => self.next_phrase(),
            0 if cursor.is_first() || cursor.follows_kind(Kind::Comma) => self.literals(DAYS, "days"),
            0 | 1 => {}
            _ if cursor.follows_kind(Kind::Clock) => self.literals(ZONES, "a time zone"),
            _ => self.words(&[("onClose", " ${1|flatten,hold|}", "what becomes of positions when the window ends")]),
        }
    }

    fn risk(&mut self) {
        if self.cursor.is_first() {
            self.words(RISKS);
        } else if self.cursor.follows_kind(Kind::Arrow) {
            self.literals(&["halt"], "trade no more this session");
        } else if self.cursor.has(Symbols) && (self.cursor.follows(&[Symbols]) || self.cursor.follows_kind(Kind::Comma))
        {
            self.symbols();
        } else if self.cursor.has(Halt) || self.has_its_limit() {
            self.next_phrase();
        }
    }

    /// Whether a `RISK` other than `day-loss` has its value.
    fn has_its_limit(&self) -> bool {
        let words = leading_name(&self.cursor.before[1..], None);
        words.is_some_and(|(name, length)| name.key() != DayLoss.spelling() && self.cursor.before.len() > 1 + length)
    }

    fn view(&mut self) {
        let cursor = self.cursor;
        let pane =
            cursor.before.iter().skip(2).rfind(|token| token.is_any(&[Tape, Levels, Chain, Plans, Journal, Show]));
        if cursor.before.len() == 2 {
            self.words(&[("budget", " ${1:300}", "the most tokens that the view may take")]);
        } else if cursor.follows(&[Tape]) {
            return self.timeframes();
        } else if cursor.follows(&[Budget]) {
            return self.constants();
        } else if pane.is_some_and(|pane| pane.is(Show)) && !self.expression() {
            return;
        }
        self.words(PANES);
        self.next_phrase();
    }

    fn wake(&mut self) {
        let cursor = self.cursor;
        let causes = [InMinutes, AtClockEt, AtClockUtc, Every];
        if cursor.has(When) {
            self.expression_then(&[]);
        } else if !causes.iter().any(|&cause| cursor.has(cause)) {
            self.words(CAUSES);
        } else if cursor.follows(&[Every]) {
            self.durations();
        } else if cursor.follows(&causes) {
            self.constants();
        } else {
            self.next_phrase();
        }
    }

    fn grade(&mut self) {
        let cursor = self.cursor;
        let option = cursor.before.iter().rfind(|token| token.is_any(&[Over, Fill, Vs, By, Sweep]));
        let is_due = cursor.follows(&[Over, Fill, Vs, By, Sweep, Step]) || cursor.follows_kind(Kind::Comma);
        match option.and_then(|token| token.keyword) {
            None if cursor.follows(&[Grade, Plan]) => {
                self.literals(if cursor.is_first() { &["all"] } else { &[] }, "every plan");
                self.names(check::Kind::Plan);
            }
            Some(Fill) if is_due => self.literals(&check::FILL_MODELS, "a fill model"),
            Some(Vs) if is_due => self.literals(&["ungated", "null", "hold"], "a baseline"),
            Some(By) if is_due => {
                self.literals(&["weekday", "month", "plan"], "a dimension");
                for regime in self.sight.of_kind(check::Kind::Regime) {
                    self.literals(&[&format!("regime.{}", regime.name)], "a dimension");
                }
            }
            Some(Sweep) if cursor.follows(&[Sweep]) => self.constants(),
            _ if is_due => {}
            _ => {
                self.words_if(GRADE_OPTIONS, |keyword| matches!(keyword, Vs | Sweep) || !cursor.has(keyword));
                self.next_phrase();
            }
        }
    }

    fn ticket(&mut self) {
        let cursor = self.cursor;
        let side =
            cursor.before.iter().rposition(Token::opens_leg).or((cursor.head == Head::Clause(Write)).then_some(0));
        match side {
            _ if cursor.count(Kind::At) > 0 => self.price(),
            _ if !cursor.brackets().is_empty() => drop(self.expression()),
            Some(side) if !cursor.follows_kind(Kind::Comma) => self.leg(side),
            None if matches!(cursor.head, Head::Clause(Reload | Roll)) && cursor.is_first() => {
                self.literals(&["WHEN"], "when to send its ticket");
            }
            None if matches!(cursor.head, Head::Clause(Reload | Roll)) && !self.expression() => {}
            _ if cursor.head == Head::Clause(Do) && cursor.is_first() => self.words(&[SIDES, &[HOLD]].concat()),
            _ => self.words(SIDES),
        }
    }

    fn holding(&mut self) {
        let cursor = self.cursor;
        if cursor.follows_kind(Kind::At) {
            self.words(&[ON_THE_CLOSE]);
        } else if cursor.count(Kind::At) > 0 {
            self.next_phrase();
        } else {
            self.words(if cursor.before.len() == 2 { &[SHORT] } else { &[] });
            self.expression_then(&[AT]);
        }
    }

    /// The size, strike, right and expiry that follow the `buy` or `sell` at `side`.
    fn leg(&mut self, side: usize) {
        let cursor = self.cursor;
        let (mut parts, mut depth) = (0, 0_usize);
        for token in &cursor.before[side + 1..] {
            depth = (depth + usize::from(token.kind == Kind::Open)).saturating_sub((token.kind == Kind::Close).into());
            parts += usize::from(depth == 0 && !matches!(token.kind, Kind::Plus | Kind::Minus));
        }
        match parts {
            _ if parts == 0 || cursor.follows(&[Max]) => return self.constants(),
            _ if cursor.has(Max) && matches!(cursor.head, Head::Clause(Reload | Roll)) => {}
            1 => {
                self.words(STRIKES);
                self.literals(if self.follows_option_leg() { &["prev"] } else { &[] }, "the strike of the leg before");
            }
            _ if cursor.before.last().is_some_and(Token::ends_with_right) => self.literals(EXPIRIES, "an expiry"),
            2 => return self.words_if(RIGHTS, |right| right == Call || cursor.head != Head::Clause(Write)),
            _ => {}
        }
        self.words(if cursor.head == Head::Clause(Roll) { &[] } else { &[AT] });
        self.after_ticket();
    }

    fn price(&mut self) {
        let cursor = self.cursor;
        if cursor.follows_kind(Kind::At) || cursor.follows(&[Esc]) {
            self.literals(&["mkt"], "at the market, with no limit");
        }
        let is_entry = matches!(cursor.head, Head::Clause(Do | Also | Reload));
        if cursor.follows_kind(Kind::At) && cursor.trades_no_options() {
            self.words(if is_entry { &[STOP_ENTRY] } else { &[] });
            self.words(if is_entry || cursor.head == Head::Clause(Exit) { &[ON_THE_CLOSE] } else { &[] });
        }
        let is_limit = !cursor.has(Stop) && !cursor.before.iter().any(|token| token.text.eq_ignore_ascii_case("moc"));
        if self.expression() {
            self.words_if(PRICING, |keyword| match keyword {
                _ if !is_limit => false,
                Peg | Fix => !cursor.has(Peg) && !cursor.has(Fix),
                _ => keyword == Esc || !cursor.has(keyword),
            });
            self.after_ticket();
        }
    }

    fn after_ticket(&mut self) {
        if matches!(self.cursor.head, Head::Clause(Reload | Roll)) {
            self.new_words(&[("max", " ${1:2}", "how many times it may be sent")]);
        }
        self.next_phrase();
    }
}
