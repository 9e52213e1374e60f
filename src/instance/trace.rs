//! A run's prices and equity for a chart, in bounded room: when the points run out, neighbours merge.

use crate::check::typed::Side;
use crate::market::{Action, Contract, Event, EventKind, Money, Price, Symbol, Timestamp};
use crate::session::{EquityRange, Fill, Reason, SessionCore};

const MAX_SYMBOLS: usize = 8;
/// Shared between the equity and the symbols.
const MAX_POINTS: usize = 20_000;

#[derive(Default)]
pub struct Trace {
    pub symbols: Vec<Symbol>,
    /// How many of the document's symbols have no chart.
    pub symbols_left_out: usize,
    /// For each symbol, the labels of the starting document's lines.
    pub lines: Vec<Vec<String>>,
    pub points: Vec<Point>,
    /// The ticks in each point but the last.
    pub stride: u64,
    ticks: u64,
    cash: Money,
    highest_pnl: Money,
    /// The first and the latest price of each symbol of the baseline.
    baseline: Vec<Option<(Price, Price)>>,
    /// One for each symbol.
    tracks: Vec<Track>,
    /// The open Session's equity as of the last tick, and the highest P&L before that Session.
    seen: Option<(EquityRange, Money)>,
    /// How many of the open Session's fills are drawn.
    fills_seen: usize,
}

#[derive(Clone)]
struct Track {
    /// What one of its first shares has been split into.
    shares: f64,
    /// Where its options' fills are drawn.
    latest: Option<f64>,
    /// The actions since the last tick.
    pending: Prices,
}

/// Neighbouring ticks.
#[derive(Clone)]
pub struct Point {
    pub start: Timestamp,
    pub pnl: Money,
    pub baseline_pnl: f64,
    /// The deepest among its ticks.
    pub drawdown: Money,
    /// The largest share of the equity that was in positions at any of them.
    pub invested: f64,
    /// Whether a window was open at any of them.
    pub is_in_window: bool,
    /// One for each symbol.
    pub prices: Vec<Prices>,
    /// For each symbol, its lines at the last of them.
    pub lines: Vec<Vec<Option<f64>>>,
}

/// Prices are those of one of the symbol's first shares, so that a split makes no cliff. Of several stops or fills of a
/// kind in a point, the last is kept.
#[derive(Clone, Copy, Default)]
pub struct Prices {
    /// Open, high, low and close.
    pub candle: Option<[f64; 4]>,
    pub stop: Option<f64>,
    pub buy: Option<f64>,
    pub sell: Option<f64>,
    /// The symbol's own price when an option on it was bought, or sold.
    pub option_buy: Option<f64>,
    pub option_sell: Option<f64>,
    /// The strike at which shares moved.
    pub assigned: Option<f64>,
    pub dividend: Option<f64>,
    /// A ratio, and no price.
    pub split: Option<f64>,
}

impl Trace {
    pub fn new(mut symbols: Vec<Symbol>, cash: Money) -> Self {
        let symbols_left_out = symbols.len().saturating_sub(MAX_SYMBOLS);
        symbols.truncate(MAX_SYMBOLS);
        let tracks = vec![Track { shares: 1.0, latest: None, pending: Prices::default() }; symbols.len()];
        Self { tracks, symbols, symbols_left_out, cash, stride: 1, ..Self::default() }
    }

    /// A price of the symbol at `index`, as it would be after all that symbol's splits.
    pub fn in_last_shares(&self, index: usize, price: f64) -> f64 {
        match self.tracks[index].shares {
            1.0 => price,
            // Nine digits hide the error of the round trip through the first shares.
            shares => format!("{:.8e}", price / shares).parse().unwrap_or(price),
        }
    }

    /// Takes in an action of a Session that trades.
    pub(super) fn note_action(&mut self, symbol: &Symbol, action: Action) {
        let Some(index) = self.symbols.iter().position(|charted| charted == symbol) else { return };
        let (track, mut taken) = (&mut self.tracks[index], Prices::default());
        match action {
            Action::Split(ratio) if ratio.new == ratio.old => {}
            Action::Roll(_) => {}
            Action::Split(ratio) => (track.shares, taken.split) = (track.shares * ratio.to_f64(), Some(ratio.to_f64())),
            Action::Dividend(amount) => taken.dividend = Some(amount.to_f64() * track.shares),
        }
        track.pending = track.pending.followed_by(taken);
    }

    /// Takes in a tick that `core` has just run.
    #[inline(never)]
    pub(super) fn tick(&mut self, core: &mut SessionCore, time: Timestamp, events: &[Event]) {
        let start_of = |event: &Event| if let EventKind::Bar(bar) = event.kind { bar.start } else { time };
        let (pnl, drawdown) = self.mark(core.equity_range());
        let tracks = self.tracks.iter_mut().zip(&self.symbols);
        let prices = tracks.map(|(track, symbol)| track.at_tick(core, symbol, events)).collect();
        let lines = self.read_lines(core);
        self.push(Point {
            lines,
            start: events.iter().map(start_of).min().unwrap_or(time),
            pnl,
            baseline_pnl: 0.0,
            drawdown,
            invested: core.invested().to_f64() / (self.cash + pnl).to_f64(),
            is_in_window: core.is_window_open(),
            prices,
        });
        self.draw_baseline(core);
        self.draw_fills(core.fills());
    }

    /// An author's later documents have none.
    fn read_lines(&mut self, core: &mut SessionCore) -> Vec<Vec<Option<f64>>> {
        if core.is_revised() || core.program().lines.is_empty() {
            return Vec::new();
        }
        let ids = Vec::from_iter(self.symbols.iter().map(|symbol| core.symbol_id(symbol)));
        if self.lines.is_empty() {
            let of = |id| core.program().lines.iter().filter(move |line| Some(line.symbol) == id);
            self.lines = ids.iter().map(|id| of(*id).map(|line| line.label.clone()).collect()).collect();
        }
        let values = ids.into_iter().zip(&self.tracks).map(|(id, track)| {
            let values = id.map(|id| core.lines_on(id)).unwrap_or_default();
            values.into_iter().map(|value| Some(value? * track.shares)).collect()
        });
        values.collect()
    }

    /// Takes in what a Session did after its last tick.
    pub(super) fn close(&mut self, fills: &[Fill], equity: EquityRange) {
        self.draw_fills(fills);
        let (pnl, drawdown) = self.mark(equity);
        (self.fills_seen, self.seen) = (0, None);
        if let Some(last) = self.points.last_mut() {
            (last.pnl, last.drawdown) = (pnl, last.drawdown.max(drawdown));
        }
    }

    /// Gives the P&L and the drawdown. A bar's worst price shows only as a new low or a new deepest fall of the Session.
    fn mark(&mut self, equity: EquityRange) -> (Money, Money) {
        let (pnl, seen) = (equity.close - self.cash, self.seen.map(|(seen, _)| seen));
        let earlier_high = self.seen.map_or(self.highest_pnl, |(_, high)| high);
        let low = seen.is_none_or(|seen| equity.low < seen.low).then(|| earlier_high - (equity.low - self.cash));
        let fall = seen.is_none_or(|seen| equity.drawdown > seen.drawdown).then_some(equity.drawdown);
        (self.highest_pnl, self.seen) = (self.highest_pnl.max(pnl), Some((equity, earlier_high)));
        (pnl, low.into_iter().chain(fall).fold(self.highest_pnl - pnl, Money::max))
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
            let (prices, track) = (&mut last.prices[index], &self.tracks[index]);
            let price = Some(fill.price.to_f64() * track.shares);
            match (underlier.is_some(), fill.side == Side::Buy) {
                (true, _) if fill.reason == Reason::Assigned => {}
                (false, _) if fill.reason == Reason::Assigned => prices.assigned = price,
                (false, true) => prices.buy = price,
                (false, false) => prices.sell = price,
                (true, true) => prices.option_buy = track.latest,
                (true, false) => prices.option_sell = track.latest,
            }
        }
    }
}

impl Track {
    fn at_tick(&mut self, core: &SessionCore, symbol: &Symbol, events: &[Event]) -> Prices {
        let Some(id) = core.symbol_id(symbol) else { return Prices::default() };
        let candles = events.iter().filter(|event| event.symbol == id).filter_map(|event| match event.kind {
            EventKind::Bar(bar) => Some([bar.open, bar.high, bar.low, bar.close]),
            EventKind::Trade(trade) => Some([trade.price; 4]),
            EventKind::Quote(quote) => quote.middle().map(|middle| [middle; 4]),
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => None,
        });
        let scaled = |price: Price| price.to_f64() * self.shares;
        let (candle, stop) = (candles.map(|candle| candle.map(scaled)).reduce(joined), core.stop_on(id).map(scaled));
        self.latest = candle.map(|[.., close]| close).or(self.latest);
        Prices { candle, stop, ..std::mem::take(&mut self.pending) }
    }
}

impl Point {
    fn followed_by(self, mut next: Self) -> Self {
        for (before, after) in self.prices.into_iter().zip(&mut next.prices) {
            *after = before.followed_by(*after);
        }
        let (drawdown, is_in_window) = (self.drawdown.max(next.drawdown), self.is_in_window || next.is_in_window);
        Self { start: self.start, drawdown, invested: self.invested.max(next.invested), is_in_window, ..next }
    }
}

impl Prices {
    fn followed_by(self, next: Self) -> Self {
        Self {
            candle: self.candle.into_iter().chain(next.candle).reduce(joined),
            stop: next.stop.or(self.stop),
            buy: next.buy.or(self.buy),
            sell: next.sell.or(self.sell),
            option_buy: next.option_buy.or(self.option_buy),
            option_sell: next.option_sell.or(self.option_sell),
            assigned: next.assigned.or(self.assigned),
            dividend: self.dividend.into_iter().chain(next.dividend).reduce(|a, b| a + b),
            split: self.split.into_iter().chain(next.split).reduce(|a, b| a * b),
        }
    }
}

fn joined([open, high, low, _]: [f64; 4], [_, next_high, next_low, close]: [f64; 4]) -> [f64; 4] {
    [open, high.max(next_high), low.min(next_low), close]
}
