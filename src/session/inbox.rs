//! What an author has yet to hear of, gathered from the Bus. It is never an input of the engine.

use std::collections::VecDeque;
use std::sync::Arc;

use super::blotter::Fill;
use super::bus::Record;
use crate::market::{Money, Timestamp};

const MAX_ITEMS: usize = 16;
const MAX_FILLS: usize = 20;
/// These say nothing of the author's trading, and the last would tell the era.
const UNTOLD: [&str; 3] = ["no_costs", "financing_not_modelled", "calendar_unknown"];

#[derive(Clone, Debug, Default)]
pub struct News {
    /// From the wake before the latest to the latest.
    pub delivered: Bulletin,
    gathering: Bulletin,
    /// The run's latest fills, oldest first.
    pub fills: VecDeque<Item>,
    /// The messages of the latest receipts of these two kinds.
    pub stand_down: String,
    pub halt: String,
}

#[derive(Clone, Debug, Default)]
pub struct Bulletin {
    /// Oldest first.
    pub items: VecDeque<Item>,
    /// How many earlier ones there was no room for.
    pub left_out: u64,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub day: u32,
    pub time: Timestamp,
    pub event: InboxEvent,
}

#[derive(Clone, Debug)]
pub enum InboxEvent {
    Fill(Fill),
    /// A round trip ended.
    Trade {
        plan: Arc<str>,
        pnl: Money,
    },
    Receipt {
        kind: String,
        count: u64,
        message: String,
    },
}

impl News {
    pub(super) fn absorb(&mut self, record: &Record, day: u32) {
        let (time, event) = match record {
            Record::Fill(fill) => (fill.time, InboxEvent::Fill(fill.clone())),
            Record::Trade { time, plan, pnl } => (*time, InboxEvent::Trade { plan: Arc::clone(plan), pnl: *pnl }),
            Record::Receipt { time, kind, count, message } if is_told(kind) => {
                match *kind {
                    "stand_down" => self.stand_down = (*message).into(),
                    "halted" => self.halt = (*message).into(),
                    _ => {}
                }
                (*time, InboxEvent::Receipt { kind: (*kind).into(), count: *count, message: (*message).into() })
            }
            Record::Wake(_) => return self.delivered = std::mem::take(&mut self.gathering),
            _ => return,
        };
        let item = Item { day, time, event };
        if matches!(item.event, InboxEvent::Fill(_)) {
            self.fills.drain(..self.fills.len().saturating_sub(MAX_FILLS - 1));
            self.fills.push_back(item.clone());
        }
        self.gathering.add(item);
    }
}

impl Bulletin {
    /// A plan that is refused over and over takes one line, so that it crowds out no fill.
    fn add(&mut self, mut item: Item) {
        let topic = item.event.topic();
        let repeated = self.items.iter().position(|earlier| topic.is_some() && earlier.event.topic() == topic);
        if let Some(Item { event: InboxEvent::Receipt { count: earlier, .. }, .. }) =
            repeated.and_then(|place| self.items.remove(place))
            && let InboxEvent::Receipt { count, .. } = &mut item.event
        {
            *count += earlier;
        }
        if self.items.len() == MAX_ITEMS {
            self.items.pop_front();
            self.left_out += 1;
        }
        self.items.push_back(item);
    }
}

impl InboxEvent {
    /// A receipt's kind, and the plan that its message opens with.
    fn topic(&self) -> Option<(&str, &str)> {
        let Self::Receipt { kind, message, .. } = self else { return None };
        Some((kind, message.split_once(": ").map_or(message, |(plan, _)| plan)))
    }
}

/// Whether an author hears of receipts of this kind.
pub fn is_told(kind: &str) -> bool {
    !UNTOLD.contains(&kind)
}
