//! A run's prices and equity for a chart, in bounded room: when the points run out, neighbours merge.

use crate::check::typed::Side;
use crate::market::{Contract, Event, EventKind, Money, Price, Symbol, Timestamp};
use crate::session::{Fill, SessionCore};

const MAX_SYMBOLS: usize = 8;
/// Shared between the equity and the symbols.
const MAX_POINTS: usize = 20_000;

#[derive(Default)]
pub struct Trace {
    pub symbols: Vec<Symbol>,
    /// How many of the document's symbols have no chart.
    pub symbols_left_out: usize,
    pub points: Vec<Point>,
    /// The ticks in each point but the last.
    pub stride: u64,
    ticks: u64,
    cash: Money,
    highest_pnl: Money,
    /// The first and the latest price of each symbol of the baseline.
    baseline: Vec<Option<(Price, Price)>>,
    /// The latest price of each symbol, at which its options' fills are drawn.
    latest: Vec<Option<Price>>,
    /// How many of the open Session's fills are drawn.
    fills_seen: usize,
}

/// Neighbouring ticks.
#[derive(Clone)]
pub struct Point {
    pub start: Timestamp,
    pub pnl: Money,
    pub baseline_pnl: f64,
    /// The deepest among its ticks.
    pub drawdown: Money,
    /// Whether a window was open at any of them.
    pub is_in_window: bool,
    /// One for each symbol.
    pub prices: Vec<Prices>,
}

/// Of several stops, buys or sells in a point, the last is kept.
#[derive(Clone, Copy, Default)]
pub struct Prices {
    /// Open, high, low and close.
    pub candle: Option<[Price; 4]>,
    pub stop: Option<Price>,
    pub buy: Option<Price>,
    pub sell: Option<Price>,
    /// The symbol's own price when an option on it was bought, or sold.
    pub option_buy: Option<Price>,
    pub option_sell: Option<Price>,
}

impl Trace {
    pub fn new(mut symbols: Vec<Symbol>, cash: Money) -> Self {
        let symbols_left_out = symbols.len().saturating_sub(MAX_SYMBOLS);
        symbols.truncate(MAX_SYMBOLS);
        Self { latest: vec![None; symbols.len()], symbols, symbols_left_out, cash, stride: 1, ..Self::default() }
    }

    /// Takes in a tick that `core` has just run.
    #[inline(never)]
    pub(super) fn tick(&mut self, core: &SessionCore, time: Timestamp, events: &[Event]) {
        let start_of = |event: &Event| if let EventKind::Bar(bar) = event.kind { bar.start } else { time };
        let (pnl, drawdown) = self.mark(core.marked_equity());
        let prices: Vec<_> = self.symbols.iter().map(|symbol| Prices::at_tick(core, symbol, events)).collect();
        for (latest, prices) in self.latest.iter_mut().zip(&prices) {
            *latest = prices.candle.map(|[.., close]| close).or(*latest);
        }
        self.push(Point {
            start: events.iter().map(start_of).min().unwrap_or(time),
            pnl,
            baseline_pnl: 0.0,
            drawdown,
            is_in_window: core.is_window_open(),
            prices,
        });
        self.draw_baseline(core);
        self.draw_fills(core.fills());
    }

    /// Takes in what a Session did after its last tick.
    pub(super) fn close(&mut self, fills: &[Fill], equity: Money) {
        self.draw_fills(fills);
        self.fills_seen = 0;
        let (pnl, drawdown) = self.mark(equity);
        if let Some(last) = self.points.last_mut() {
            (last.pnl, last.drawdown) = (pnl, last.drawdown.max(drawdown));
        }
    }

    /// Gives the P&L and the drawdown.
    fn mark(&mut self, equity: Money) -> (Money, Money) {
        let pnl = equity - self.cash;
        self.highest_pnl = self.highest_pnl.max(pnl);
        (pnl, self.highest_pnl - pnl)
    }

    fn push(&mut self, point: Point) {
        if self.ticks.is_multiple_of(self.stride) && self.points.len() >= MAX_POINTS / (1 + self.symbols.len()) {
            let merged = |pair: &[Point]| pair.iter().cloned().reduce(Point::followed_by);
            self.points = self.points.chunks(2).filter_map(merged).collect();
            self.stride *= 2;
        }
        let unfinished = self.points.pop_if(|_| !self.ticks.is_multiple_of(self.stride));
        self.points.extend(unfinished.into_iter().chain([point]).reduce(Point::followed_by));
        self.ticks += 1;
    }

    fn draw_baseline(&mut self, core: &SessionCore) {
        self.baseline.resize(core.baseline_prices().len(), None);
        for (known, today) in self.baseline.iter_mut().zip(core.baseline_prices()) {
            if let Some((open, latest)) = today {
                known.get_or_insert((open, latest)).1 = latest;
            }
        }
        let stake = self.cash.to_f64() / self.baseline.len() as f64;
        let gains = self.baseline.iter().flatten().map(|(first, last)| stake * (last.to_f64() / first.to_f64() - 1.0));
        if let Some(last) = self.points.last_mut() {
            last.baseline_pnl = gains.sum();
        }
    }

    fn draw_fills(&mut self, fills: &[Fill]) {
        let Some(last) = self.points.last_mut() else { return };
        for fill in fills.iter().skip(std::mem::replace(&mut self.fills_seen, fills.len())) {
            let underlier = Contract::parse(&fill.symbol).map(|contract| contract.underlier());
            let charted = underlier.as_ref().unwrap_or(&fill.symbol);
            let Some(index) = self.symbols.iter().position(|symbol| symbol == charted) else { continue };
            let prices = &mut last.prices[index];
            match (underlier.is_some(), fill.side == Side::Buy) {
                (false, true) => prices.buy = Some(fill.price),
                (false, false) => prices.sell = Some(fill.price),
                (true, true) => prices.option_buy = self.latest[index],
                (true, false) => prices.option_sell = self.latest[index],
            }
        }
    }
}

impl Point {
    fn followed_by(self, mut next: Self) -> Self {
        for (before, after) in self.prices.into_iter().zip(&mut next.prices) {
            *after = Prices {
                candle: before.candle.into_iter().chain(after.candle).reduce(joined),
                stop: after.stop.or(before.stop),
                buy: after.buy.or(before.buy),
                sell: after.sell.or(before.sell),
                option_buy: after.option_buy.or(before.option_buy),
                option_sell: after.option_sell.or(before.option_sell),
            };
        }
        let (drawdown, is_in_window) = (self.drawdown.max(next.drawdown), self.is_in_window || next.is_in_window);
        Self { start: self.start, drawdown, is_in_window, ..next }
    }
}

impl Prices {
    fn at_tick(core: &SessionCore, symbol: &Symbol, events: &[Event]) -> Self {
        let Some(id) = core.symbol_id(symbol) else { return Self::default() };
        let candles = events.iter().filter(|event| event.symbol == id).filter_map(|event| match event.kind {
            EventKind::Bar(bar) => Some([bar.open, bar.high, bar.low, bar.close]),
            EventKind::Trade(trade) => Some([trade.price; 4]),
            EventKind::Quote(quote) => quote.middle().map(|middle| [middle; 4]),
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Clock => None,
        });
        Self { candle: candles.reduce(joined), stop: core.stop_on(id), ..Self::default() }
    }
}

fn joined([open, high, low, _]: [Price; 4], [_, next_high, next_low, close]: [Price; 4]) -> [Price; 4] {
    [open, high.max(next_high), low.min(next_low), close]
}
