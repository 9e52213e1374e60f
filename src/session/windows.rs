//! The stretches of one Session in which plans may act.

use crate::market::{OnClose, SessionHours, Timestamp, Window, WindowSpan};

/// Plans act only where the starting document's windows and the standing one's are both open.
#[derive(Clone, Debug)]
pub struct Windows {
    starting: Option<Lane>,
    authored: Option<Lane>,
    /// These follow from the lanes, and most ticks read them. The starts are those of each lane's current window.
    starts: [Timestamp; 2],
    next_end: Timestamp,
    end_of_trading: Timestamp,
}

/// One document's windows.
#[derive(Clone, Debug)]
struct Lane {
    /// In order; one may reach back before the open or on past the close.
    spans: Vec<WindowSpan>,
    /// How many of them have ended.
    ended: usize,
}

impl Windows {
    pub fn new(starting: &[Window], hours: &SessionHours) -> Self {
        Self::of(Lane::new(starting, hours.open, hours.close), None)
    }

    fn of(starting: Option<Lane>, authored: Option<Lane>) -> Self {
        let lanes = || starting.iter().chain(&authored);
        let start = |lane: &Lane| lane.current().map_or(Timestamp::NEVER, |span| span.start);
        let last_spans = lanes().filter_map(|lane| lane.current().or(lane.spans.last()));
        Self {
            starts: [&starting, &authored].map(|lane| lane.as_ref().map_or(Timestamp::EARLIEST, start)),
            next_end: first_to_end(lanes()).map_or(Timestamp::NEVER, |span| span.end),
            end_of_trading: last_spans.map(|span| span.end).min().unwrap_or(Timestamp::NEVER),
            starting,
            authored,
        }
    }

    /// Sets the standing document's windows, from `now` on.
    pub fn narrow(&mut self, windows: &[Window], now: Timestamp, close: Timestamp) {
        *self = Self::of(self.starting.take(), Lane::new(windows, now, close));
    }

    fn lanes(&self) -> impl Iterator<Item = &Lane> {
        self.starting.iter().chain(&self.authored)
    }

    /// Of the windows that are open now or come next, the one that ends first.
    pub fn current(&self) -> Option<&WindowSpan> {
        first_to_end(self.lanes())
    }

    #[inline]
    pub fn is_open(&self, now: Timestamp) -> bool {
        self.starts.iter().all(|start| *start <= now)
    }

    /// When a window next opens.
    pub fn next_start(&self, now: Timestamp) -> Timestamp {
        let [first, second] = self.starts.map(|start| if start > now { start } else { Timestamp::NEVER });
        first.min(second)
    }

    pub fn next_end(&self) -> Timestamp {
        self.next_end
    }

    /// The first end, among those still to take effect, of a window that flattens.
    pub fn next_flatten(&self) -> Timestamp {
        let spans = self.lanes().flat_map(|lane| &lane.spans[lane.ended..]);
        spans.filter(|span| span.on_close == OnClose::Flatten).map(|span| span.end).min().unwrap_or(Timestamp::NEVER)
    }

    /// The end of the last window that has flattened this Session.
    pub fn last_flatten(&self) -> Timestamp {
        let spans = self.lanes().flat_map(|lane| &lane.spans[..lane.ended]);
        spans.filter(|span| span.on_close == OnClose::Flatten).map(|span| span.end).max().unwrap_or(Timestamp::NEVER)
    }

    /// Passes the next window that has ended by `now`.
    pub fn pass(&mut self, now: Timestamp) -> Option<WindowSpan> {
        let span = self.current().copied().filter(|span| span.end <= now)?;
        self.starting.iter_mut().chain(&mut self.authored).find(|lane| lane.current() == Some(&span))?.ended += 1;
        *self = Self::of(self.starting.take(), self.authored.take());
        Some(span)
    }

    /// A window that goes on past the close; if there are two, the one that flattens.
    pub fn spanning(&self, close: Timestamp) -> Option<WindowSpan> {
        let spans = self.lanes().filter_map(Lane::current).filter(|span| span.start < close);
        spans.min_by_key(|span| (span.on_close == OnClose::Hold, span.end)).copied()
    }

    /// What `time_left` counts down to.
    pub fn end_of_trading(&self, close: Timestamp) -> Timestamp {
        self.end_of_trading.min(close)
    }

    /// The first time after `after` at which plans come to be free to act.
    pub fn next_opening(&self, after: Timestamp, hours: &SessionHours) -> Option<Timestamp> {
        let starts =
            self.lanes().flat_map(|lane| &lane.spans).map(|span| span.start.max(hours.open)).chain([hours.open]);
        let is_inside = |time: Timestamp| {
            self.lanes().all(|lane| lane.spans.iter().any(|span| (span.start..span.end).contains(&time)))
        };
        starts.filter(|start| *start > after && is_inside(*start)).min()
    }
}

fn first_to_end<'a>(lanes: impl Iterator<Item = &'a Lane>) -> Option<&'a WindowSpan> {
    lanes.filter_map(Lane::current).min_by_key(|span| span.end)
}

impl Lane {
    /// A document without windows restricts nothing.
    fn new(windows: &[Window], from: Timestamp, to: Timestamp) -> Option<Self> {
        let mut spans: Vec<_> = windows.iter().flat_map(|window| window.spans(from, to)).collect();
        spans.sort_by_key(|span| span.start);
        (!windows.is_empty()).then_some(Self { spans, ended: 0 })
    }

    fn current(&self) -> Option<&WindowSpan> {
        self.spans.get(self.ended)
    }
}
