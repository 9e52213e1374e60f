//! Checks a document statement by statement.

mod author;
mod market;
mod rename;
pub(super) mod risk;
pub(super) mod using;
pub(super) mod watchlist;
mod window;

use indexmap::IndexMap;

use crate::check::checker::Checker;
use crate::check::cycles::Link;
use crate::check::expression::value::Place;
use crate::check::imports::{Kind, Linked, defined_by};
use crate::check::typed::{BandKind, Document, Instruments, Pane, RegimeLine, RegimeTag, Timeframe, Using, View};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Calendar, Duration, Symbol};
use crate::syntax::ast::{self, Expr, RiskKind, Statement, StatementKind};
use crate::syntax::canonical_expression;
use watchlist::Copies;

impl<'a> Checker<'a> {
    /// What it gives is whole only if nothing was reported.
    pub fn document(&mut self, linked: &'a Linked) -> Option<Document> {
        let written = &linked.document;
        self.declare(linked);
        self.definitions();
        let market = self.document_using(written);
        let mut document = empty(self.calendar.unwrap_or(Calendar::Nyse), Using::of(Vec::new()));
        let (mut windows, mut arms) = (Vec::new(), Vec::<Vec<Link>>::new());
        let (mut band, mut bars_interval, mut symbols, mut risks) = (None, None, None, IndexMap::new());
        let mut copies = Copies::default();
        for statement in &written.statements {
            let span = statement.span;
            match &statement.kind {
                StatementKind::Plan(plan) => {
                    let mut links = Vec::new();
                    let plan = self.plan(plan, span, market.as_ref(), &mut links);
                    document.plans.extend(plan.inspect(|plan| copies.add(&plan.using)));
                    arms.push(links);
                }
                StatementKind::Regime(regime) => {
                    let when = self.condition(&regime.when, Place::DOCUMENT, "a regime's trigger");
                    document.regimes.extend(when.map(|when| RegimeLine { tag: tag(&regime.tag), when: when.id }));
                }
                StatementKind::Band(written) if self.is_first(statement, &mut band) => {
                    document.band = self.band(written, span);
                }
                StatementKind::BarsInterval(interval) if self.is_first(statement, &mut bars_interval) => {
                    document.bars_interval = self.timeframe_up_to_days(interval, Place::DOCUMENT);
                }
                StatementKind::Risk(kind, amount) if self.is_first(statement, risks.entry(*kind).or_default()) => {
                    self.risk(*kind, amount, &mut document);
                }
                StatementKind::Symbols(listed) if self.is_first(statement, &mut symbols) => {
                    document.tradable = Some(self.symbols(listed).collect());
                }
                StatementKind::ActiveWindow(window) => _ = self.window(window, &mut windows),
                StatementKind::View(view) => document.views.extend(self.view(view, span)),
                StatementKind::Wake(wake) => {
                    document
                        .wakes
                        .extend(self.wake(wake, span, market.as_ref()).inspect(|wake| copies.add(&wake.using)));
                }
                StatementKind::Grade(grade) => document.grades.push(self.grade(grade, span)),
                _ => {}
            }
            self.bound_copies(&copies, statement.keyword)?;
        }
        // A broken statement may have been meant as the limit.
        let is_broken = written.statements.iter().any(|statement| matches!(statement.kind, StatementKind::Invalid));
        if !risks.contains_key(&RiskKind::Shorts) && !is_broken {
            self.unasked_shorts(&document);
        }
        self.foreign_pips(&document);
        self.arm_cycles(&arms);
        self.scalp_interval(&document, bars_interval);
        self.unused_definitions();
        let named = written.statements.iter().filter_map(defined_by);
        self.unused_imports(named.filter(|(kind, _)| *kind != Kind::Value).map(|(_, name)| name));
        document.windows = windows.into_iter().map(|(window, _)| window).collect();
        self.lint(written, &document);
        document.using = market.map(|market| market.using).or_else(|| Some(document.plans.first()?.using.clone()))?;
        let (canonical, imports) = linked.canonical.split_first()?;
        Some(Document {
            canonical: canonical.clone(),
            imports: imports.to_vec(),
            sources: self.sources.clone().into(),
            exprs: std::mem::take(&mut self.exprs),
            ..document
        })
    }

    pub fn lone_expression(&mut self, expr: &Expr, calendar: Calendar, symbol: Symbol) -> Option<Document> {
        self.calendar = Some(calendar);
        let value = self.expr(expr, Place::DOCUMENT)?.id;
        let canonical = canonical_expression(expr);
        let panes = vec![Pane::Show { label: canonical.clone(), value }];
        let views = vec![View { name: "expression".into(), span: expr.span, budget_tokens: None, panes }];
        let using = Using::of(vec![Instruments::of(symbol)]);
        let (exprs, sources) = (std::mem::take(&mut self.exprs), self.sources.clone().into());
        Some(Document { canonical, views, exprs, sources, ..empty(calendar, using) })
    }

    /// Whether no statement of this kind came before; `first` remembers the one that did.
    fn is_first(&mut self, statement: &Statement, first: &mut Option<Span>) -> bool {
        let first = *first.get_or_insert(statement.span);
        if first != statement.span {
            self.repeated(statement, first);
        }
        first == statement.span
    }

    pub fn repeated(&mut self, statement: &Statement, first: Span) {
        let message = match statement.kind {
            StatementKind::Risk(..) | StatementKind::Symbols(_) => "a document sets each RISK limit only once".into(),
            _ => format!("a document has only one {}", self.quote(statement.keyword)),
        };
        let help = match statement.kind {
            StatementKind::Using(_) => {
                "for a watchlist write `USING AAPL, MSFT`; a USING inside a plan is that plan's own"
            }
            _ => "keep one of them",
        };
        let error = Diagnostic::error("E0209", statement.keyword, message).label("the second");
        self.report(error.also(first, "the first").help(help));
    }

    fn scalp_interval(&mut self, document: &Document, interval: Option<Span>) {
        let is_slow = match document.bars_interval {
            Some(Timeframe::Intraday(length)) => length >= Duration::minutes(5),
            other => matches!(other, Some(Timeframe::Sessions(_))),
        };
        let band = document.band.as_ref().filter(|band| band.kind == BandKind::Scalp && is_slow);
        if let Some((band, interval)) = band.zip(interval) {
            let error = Diagnostic::error("E0508", interval, "a scalper cannot wait 5m or more between evaluations")
                .label("this slow")
                .also(band.span, "woken seconds apart");
            self.report(error.help("shorten `barsInterval` to under 5m, or choose `BAND day`"));
        }
    }
}

pub fn tag(written: &ast::RegimeTag) -> RegimeTag {
    RegimeTag { regime: written.regime.key(), tag: written.tag.key() }
}

fn empty(calendar: Calendar, using: Using) -> Document {
    Document {
        canonical: String::new(),
        imports: Vec::new(),
        sources: Default::default(),
        calendar,
        using,
        exprs: Default::default(),
        plans: Vec::new(),
        regimes: Vec::new(),
        windows: Vec::new(),
        bars_interval: None,
        allowance: None,
        day_loss: None,
        positions: None,
        per_symbol: None,
        tradable: None,
        shorts: None,
        band: None,
        views: Vec::new(),
        wakes: Vec::new(),
        grades: Vec::new(),
        watched_regimes: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    crate::check::testing::rules! {
        repeated_statement "E0209" ["USING SPY\nUSING QQQ", "USING SPY\nBAND day\nBAND swing", "USING SPY\nRISK shorts 5%\nRISK shorts 9%"]
        slow_scalper "E0508" ["USING XYZ\nBAND scalp\nbarsInterval 5m"]
    }
}
