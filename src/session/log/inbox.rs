//! What an author has yet to hear of, gathered from the Bus. It is never an input of the engine.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Fill, Note, Record};
use crate::market::{Action, Money, Symbol, Timestamp};

const MAX_ITEMS: usize = 16;
const MAX_FILLS: usize = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inbox {
    /// From the wake before the latest to the latest.
    pub delivered: Bulletin,
    gathering: Bulletin,
    /// The run's latest fills, oldest first.
    pub fills: VecDeque<Item>,
    /// The latest receipts of these two kinds.
    pub stand_down: Option<Note>,
    pub halt: Option<Note>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bulletin {
    /// Oldest first.
    pub items: VecDeque<Item>,
    /// How many earlier ones there was no room for.
    pub left_out: u64,
    /// Whether the author gave the order to flatten.
    #[serde(default)]
    pub has_flatten: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub day: u32,
    pub time: Timestamp,
    pub event: InboxEvent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum InboxEvent {
    Fill(Fill),
    /// A round trip ended.
    Trade {
        plan: Arc<str>,
        pnl: Money,
    },
    Action(Symbol, Action),
    Receipt {
        note: Note,
        count: u64,
    },
}

impl Inbox {
    pub fn deliver(&mut self) {
        self.delivered = std::mem::take(&mut self.gathering);
    }

    /// Keeps the latest delivery for the next, since the author was too busy to be shown it.
    pub fn put_back(&mut self) {
        let later = std::mem::replace(&mut self.gathering, std::mem::take(&mut self.delivered));
        self.gathering.left_out += later.left_out;
        self.gathering.has_flatten |= later.has_flatten;
        later.items.into_iter().for_each(|item| self.gathering.add(item));
    }

    pub(super) fn absorb(&mut self, record: &Record, day: u32) {
        let (time, event) = match record {
            Record::Fill(fill) => (fill.time, InboxEvent::Fill(fill.into())),
            Record::Trade { time, plan, pnl, .. } => (*time, InboxEvent::Trade { plan: plan.text.clone(), pnl: *pnl }),
            Record::Action { time, symbol, action } => (*time, InboxEvent::Action(Symbol::clone(symbol), *action)),
            Record::Receipt { time, count, note } if note.is_told() => {
                match note {
                    Note::StandDown { .. } => self.stand_down = Some(note.clone()),
                    Note::Halted { .. } => self.halt = Some(note.clone()),
                    _ => {}
                }
                (*time, InboxEvent::Receipt { note: note.clone(), count: *count })
            }
            Record::Answer(answer) => return self.gathering.has_flatten |= answer.flatten,
            Record::Wake { .. } => return self.deliver(),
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
    /// A receipt's kind, and what it is about.
    fn topic(&self) -> Option<(std::mem::Discriminant<Note>, Option<&str>)> {
        let Self::Receipt { note, .. } = self else { return None };
        Some((std::mem::discriminant(note), note.subject()))
    }
}
