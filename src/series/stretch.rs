//! A run of ticks that are all alike, so that a loop over them asks nothing about each one's kind.

use std::ops::ControlFlow::{self, Continue};

use super::Print;
use crate::market::{Event, EventKind, Price, Quantity, Quote, Timestamp};

/// Events that are each a whole tick, and all of one symbol: its bars of one length, its trades, or its
/// two-sided quotes.
#[derive(Clone, Copy)]
pub struct Stretch<'a>(&'a [Event]);

impl<'a> Stretch<'a> {
    pub const LONGEST: usize = 511;

    /// The stretch before `end` with which `events` begin. Their last may have company to come, and is left out.
    pub fn first_of(events: &'a [Event], end: Timestamp) -> Self {
        let events = &events[..events.len().min(Self::LONGEST + 1)];
        let Some(first) = events.first() else { return Self(&[]) };
        let count = match &first.kind {
            EventKind::Bar(bar) => {
                let length = first.time.0 - bar.start.0;
                count_alike(
                    events,
                    |event| matches!(&event.kind, EventKind::Bar(bar) if event.time.0 - bar.start.0 == length && !bar.daily),
                )
            }
            EventKind::Quote(_) => count_alike(
                events,
                |event| matches!(event.kind, EventKind::Quote(Quote { bid, ask, .. }) if Price::ZERO < bid && bid <= ask),
            ),
            EventKind::Trade(_) => count_alike(events, |event| matches!(event.kind, EventKind::Trade(_))),
            EventKind::Regime(_) | EventKind::Clock => 0,
        };
        Self(&events[..count]).before(end)
    }

    pub fn events(self) -> &'a [Event] {
        self.0
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn split_at(self, count: usize) -> (Self, Self) {
        (Self(&self.0[..count]), Self(&self.0[count..]))
    }

    #[inline]
    pub fn before(self, end: Timestamp) -> Self {
        if self.0.last().is_some_and(|last| last.time < end) {
            return self;
        }
        self.split_at(self.0.partition_point(|event| event.time < end)).0
    }

    /// Gives `take` each event with its place, and the update of `spot` that it stands for.
    #[inline(always)]
    pub fn each_print(self, mut take: impl FnMut(usize, &Event, Print)) {
        self.prints_until(
            #[inline(always)]
            |place, event, print| {
                take(place, event, print);
                Continue(())
            },
        );
    }

    /// The same until `take` breaks. Gives how many it took.
    #[inline(always)]
    pub fn prints_until(self, mut take: impl FnMut(usize, &Event, Print) -> ControlFlow<()>) -> usize {
        let mut events = self.0.iter().enumerate();
        let stopped = match self.0.first().map(|event| &event.kind) {
            Some(EventKind::Bar(_)) => events.position(|(place, event)| match &event.kind {
                EventKind::Bar(bar) => take(place, event, Print::from(bar)).is_break(),
                _ => true,
            }),
            Some(EventKind::Quote(_)) => events.position(|(place, event)| match &event.kind {
                EventKind::Quote(quote) => {
                    take(place, event, Print::at(quote.bid.middle(quote.ask), Quantity::ZERO)).is_break()
                }
                _ => true,
            }),
            _ => events.position(|(place, event)| match &event.kind {
                EventKind::Trade(trade) => take(place, event, Print::at(trade.price, trade.size)).is_break(),
                _ => true,
            }),
        };
        stopped.unwrap_or(self.0.len())
    }
}

#[inline(always)]
fn count_alike(events: &[Event], is_alike: impl Fn(&Event) -> bool) -> usize {
    let symbol = events[0].symbol;
    let belongs = |[event, next]: &[Event; 2]| event.time < next.time && event.symbol == symbol && is_alike(event);
    events.array_windows().position(|pair| !belongs(pair)).unwrap_or(events.len() - 1)
}
