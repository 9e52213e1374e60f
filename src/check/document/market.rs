//! The document's one market and one currency, and what only some markets have.

use crate::check::checker::{Checker, every};
use crate::check::names::spelling::{did_you_mean, nearest};
use crate::check::typed::Document;
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{CURRENCIES, Calendar, Future, Pair, ROOTS, Root, Symbol};
use crate::syntax::ast::{self, Name};

/// What people call each exchange.
const NICKNAMES: [(&str, &str); 13] = [
    ("XNYS", "NYSE NASDAQ XNAS AMEX ARCA"),
    ("XLON", "LSE LONDON"),
    ("XETR", "XETRA FRANKFURT XFRA"),
    ("XPAR", "PARIS"),
    ("XAMS", "AMSTERDAM"),
    ("XMAD", "BME MADRID"),
    ("XSWX", "SIX ZURICH"),
    ("XTSE", "TSX TORONTO"),
    ("XTKS", "JPX TOKYO"),
    ("XHKG", "HKEX HONGKONG"),
    ("XASX", "ASX SYDNEY"),
    ("XBOM", "BSE NSE XNSE MUMBAI"),
    ("BVMF", "B3 BOVESPA"),
];

impl Checker<'_> {
    pub(super) fn one_market(&mut self, all: &[(&ast::Using, Span)]) -> Option<Calendar> {
        let sound =
            Vec::from_iter(all.iter().filter(|(using, _)| !matches!(using.instruments, ast::Instruments::Invalid)));
        let calendars = every(sound.iter().map(|(using, _)| self.calendar_of(using)))?;
        let (first, first_span) = (*calendars.first()?, sound[0].1);
        let mut calendar = Some(first);
        for (other, (_, span)) in calendars.into_iter().zip(&sound).filter(|(other, _)| *other != first) {
            let kind = |calendar: Calendar| match calendar {
                Calendar::Nyse => "the NYSE's calendar",
                _ => calendar.row().name,
            };
            let word = if first == Calendar::Nyse { other } else { first }.as_written();
            let error = Diagnostic::error("E0208", *span, "a document has one calendar")
                .label(kind(other))
                .also(first_span, kind(first))
                .help(format!(
                    "write `{}` after every USING or after none; two markets need a document each",
                    word.trim_start()
                ));
            calendar = self.refuse(error);
        }
        let traded = Vec::from_iter(sound.iter().flat_map(|(using, _)| traded(using)));
        match calendar? {
            Calendar::Nyse => sound.iter().for_each(|(using, span)| self.doubt_ending(using, *span)),
            Calendar::Futures => traded.iter().for_each(|name| self.future(name)),
            Calendar::Forex => self.pairs(&traded),
            _ => {}
        }
        calendar
    }

    fn calendar_of(&mut self, using: &ast::Using) -> Option<Calendar> {
        let name = match using.market.as_ref().map(|market| &market.value) {
            None => return Some(Calendar::Nyse),
            Some(ast::Market::Of(calendar)) => return Some(*calendar),
            Some(ast::Market::On(name)) => name,
        };
        Calendar::exchange(&name.text).or_else(|| {
            let codes = NICKNAMES.map(|(code, _)| code);
            let error =
                Diagnostic::error("E0220", name.span, format!("no exchange is called {}", self.quote(name.span)))
                    .label("unknown");
            let nicknamed =
                NICKNAMES.iter().find(|(_, names)| names.split(' ').any(|it| it.eq_ignore_ascii_case(&name.text)));
            self.refuse(match nicknamed {
                Some((code, _)) => error.help(format!("its days and hours are those of `{code}`")).replace_with(*code),
                None => did_you_mean(&error, &name.text, &codes)
                    .unwrap_or_else(|| error.help(format!("the exchanges are {}", codes.join(", ")))),
            })
        })
    }

    /// `USING VOD.L`, which would sleep through New York's holidays.
    fn doubt_ending(&mut self, using: &ast::Using, span: Span) {
        let market_of = |name: &Name| match Symbol::new(&name.text) {
            symbol if symbol.as_str().ends_with("=F") => Some(Calendar::Futures),
            symbol if symbol.as_str().ends_with("=X") => Some(Calendar::Forex),
            symbol => Calendar::by_ending(&symbol),
        };
        let found = traded(using).iter().find_map(|name| Some((name, market_of(name)?)));
        let Some((name, calendar)) = found.filter(|_| using.market.is_none()) else { return };
        let (words, symbol) = (calendar.as_written(), self.quote(name.span));
        let warning = Diagnostic::warning("W0507", name.span, format!("{symbol} would be traded in New York's hours"))
            .label(format!("Yahoo's name for a symbol of {}", calendar.row().name))
            .help(format!("write `{}` after it; if it does trade in New York, write `on XNYS`", words.trim_start()));
        self.report(warning.fix(format!("add `{}`", words.trim_start()), span.after(), words));
    }

    fn future(&mut self, name: &Name) {
        let symbol = Symbol::new(&name.text);
        let (root, roots) = (Root::name_in(&symbol), ROOTS.map(|root| root.name));
        if Future::is_named(&symbol) && Future::named(&symbol).is_none() {
            let error = Diagnostic::error("E0221", name.span, format!("`{symbol}` does not tell its year"))
                .label("one in every ten years");
            self.report(
                error.help(format!("write two digits of it, as in `{root}Z24`, or `{root}` for the front contract")),
            );
        } else if Root::of(&symbol).is_none() {
            let near = nearest(root, &roots);
            let known = match near[..] {
                [] => format!("the known roots are {}", roots.join(", ")),
                _ => format!("did you mean `{}`?", near.join("` or `")),
            };
            let warning = Diagnostic::warning("W0508", name.span, format!("the terms of {root} futures are not known"));
            self.report(warning.label(known).help("to trade it, run with `--multiplier` and `--tick-size`"));
        }
    }

    fn pairs(&mut self, traded: &[&Name]) {
        let mut first = None;
        for name in traded {
            let Some(pair) = Pair::of(&Symbol::new(&name.text)) else {
                let error = Diagnostic::error(
                    "E0221",
                    name.span,
                    format!("{} is no pair of currencies", self.quote(name.span)),
                )
                .label("unknown");
                let pairs = Vec::from_iter(CURRENCIES.iter().flat_map(|a| CURRENCIES.map(|b| format!("{a}{b}"))));
                let near = did_you_mean(&error, &name.text, &Vec::from_iter(pairs.iter().map(String::as_str)));
                self.report(
                    near.unwrap_or_else(|| {
                        error.help(format!("write two of {}, as in `EURUSD`", CURRENCIES.join(", ")))
                    }),
                );
                continue;
            };
            let (currency, span) = *first.get_or_insert((pair.account_currency(), name.span));
            if currency != pair.account_currency() {
                let error = Diagnostic::error("E0208", name.span, "a document has one currency")
                    .label(format!("this needs an account in {}", pair.account_currency()))
                    .also(span, format!("and this one in {currency}"));
                self.report(
                    error
                        .help("trade pairs that all have USD, or all end in one currency; others need a document each"),
                );
            }
        }
    }

    /// A pip of the yen is a hundred of the euro's.
    pub(super) fn foreign_pips(&mut self, document: &Document) {
        let pip = |symbol: &Symbol| Pair::of(symbol).map(Pair::pip);
        let own = || document.plans.iter().flat_map(|plan| &plan.using.pairs).map(|pair| pip(&pair.signal));
        let mut found = self.exprs.pips_beside_others().into_iter();
        let Some((span, symbol)) = found.find(|(_, symbol)| own().any(|own| own != pip(symbol))) else { return };
        let error = Diagnostic::error("E0222", span, format!("a pip of {symbol} is not one of the plan's own pair"));
        let help = format!("write it as a distance in the price of {symbol}, where `50c` is 0.50");
        self.report(error.label("in the plan's own pips").help(help));
    }

    /// Refuses what the document's market lacks.
    pub fn only_in(&mut self, has_it: fn(Calendar) -> bool, span: Span, message: &str, help: &str) -> Option<()> {
        let Some(calendar) = self.calendar.filter(|calendar| !has_it(*calendar)) else { return Some(()) };
        let label = format!("the document's market is {}", calendar.row().name);
        self.refuse(Diagnostic::error("E0222", span, message).label(label).help(help))
    }

    pub fn may_have_options(&mut self, span: Span) -> Option<()> {
        let Some(calendar) = self.calendar.filter(|calendar| *calendar != Calendar::Nyse) else { return Some(()) };
        let error = Diagnostic::error("E0410", span, format!("options are not traded on {}", calendar.row().name));
        self.refuse(error.label("this is for options").help(match calendar {
            Calendar::Crypto => "trade the coin itself, as in `buy 0.25` or `buy $500`",
            _ => "only US shares and indexes have them here; trade the symbol itself",
        }))
    }
}

fn traded(using: &ast::Using) -> &[Name] {
    match &using.instruments {
        ast::Instruments::Symbols(symbols) => symbols,
        ast::Instruments::Pair { exec, .. } => std::slice::from_ref(exec),
        ast::Instruments::All(_) | ast::Instruments::Invalid => &[],
    }
}
