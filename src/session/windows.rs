//! The stretches of one Session in which plans may act.

use crate::market::{OnClose, SessionHours, Timestamp, Window, WindowSpan};

#[derive(Clone, Debug)]
pub struct Windows {
    /// In order; one may reach back before the open or on past the close.
    spans: Vec<WindowSpan>,
    /// How many of them have ended.
    ended: usize,
    is_unrestricted: bool,
}

impl Windows {
    pub fn new(windows: &[Window], hours: &SessionHours) -> Self {
        let mut spans: Vec<_> = windows.iter().flat_map(|window| window.spans(hours.open, hours.close)).collect();
        spans.sort_by_key(|span| span.start);
        Self { spans, ended: 0, is_unrestricted: windows.is_empty() }
    }

    /// The window that is open now, or else the next.
    pub fn current(&self) -> Option<&WindowSpan> {
        self.spans.get(self.ended)
    }

    pub fn is_open(&self, now: Timestamp) -> bool {
        self.is_unrestricted || self.current().is_some_and(|span| span.start <= now)
    }

    pub fn next_end(&self) -> Timestamp {
        self.current().map_or(Timestamp::NEVER, |span| span.end)
    }

    /// Passes the next window that has ended by `now`.
    pub fn pass(&mut self, now: Timestamp) -> Option<WindowSpan> {
        let span = self.current().copied().filter(|span| span.end <= now)?;
        self.ended += 1;
        Some(span)
    }

    /// The end of the last window that has flattened this Session.
    pub fn last_flatten(&self) -> Timestamp {
        let flattened = self.spans[..self.ended].iter().rfind(|span| span.on_close == OnClose::Flatten);
        flattened.map_or(Timestamp::NEVER, |span| span.end)
    }

    /// What `time_left` counts down to.
    pub fn end_of_trading(&self, close: Timestamp) -> Timestamp {
        self.current().or(self.spans.last()).map_or(close, |span| span.end.min(close))
    }
}
