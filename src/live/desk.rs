//! Makes the orders at the broker those that are wanted, one request at a time, and keeps looking at them.
//!
//! It starts from what is there, whatever happened before. So a race, a lost reply and a restart need no case of their own.

use indexmap::IndexMap;

use super::LiveError;
use super::book::{Ticket, Working};
use super::broker::{Fault, OrderState, Status};
use super::entry::{Entry, Sending};
use super::status::order_text;
use super::trader::Trader;
use super::wants::{Group, Moment, wants};
use crate::market::{Contract, Duration, Quantity, Symbol, Timestamp};

/// How soon an order that is about to change is looked at again, and the least time between looks at any other.
const SOON: Duration = Duration::seconds(1);
const POLL: Duration = Duration::seconds(15);
const POLL_WHILE_CLOSED: Duration = Duration::minutes(15);
/// A request that has not reached the broker in this time is taken never to.
const IN_THE_POST: Duration = Duration::seconds(15);
const LONGEST_WAIT: Duration = Duration::seconds(30);

/// What a restart forgets.
#[derive(Default)]
pub struct Desk {
    by_ticket: IndexMap<String, Watch>,
    /// By order, how many refusals it has had, and when it may be sent again.
    refused: IndexMap<u32, (usize, Timestamp)>,
    /// How many requests in a row have had no answer, and when the next may go.
    failures: u32,
    quiet_until: Timestamp,
    next_count: Timestamp,
    /// What the last count found otherwise than in the books, with the books' own; and whether the one before did too.
    differences: IndexMap<Symbol, (Quantity, Quantity)>,
    is_confirmed: bool,
}

#[derive(Clone, Copy)]
struct Watch {
    is_wanted: bool,
    sent: Timestamp,
    next_look: Timestamp,
    next_cancel: Timestamp,
    /// Whether this process has heard of it.
    is_known: bool,
}

enum Request {
    Look(String),
    Cancel(String),
    Send(Sending),
    Count,
}

impl Desk {
    /// The broker's and the books' quantity of each symbol in which they differ.
    pub fn differences(&self) -> impl Iterator<Item = (&Symbol, &(Quantity, Quantity))> {
        self.differences.iter().filter(|_| self.is_confirmed)
    }

    pub fn has_counted(&self) -> bool {
        self.next_count != Timestamp::default() && (self.differences.is_empty() || self.is_confirmed)
    }
}

impl Trader<'_> {
    /// Makes the next request that is due, and gives whether there was one.
    pub(super) fn work_desk(&mut self, may_send: bool) -> Result<bool, LiveError> {
        let Some(request) = self.next_request(may_send).filter(|_| self.now >= self.desk.quiet_until) else {
            return Ok(false);
        };
        let outcome = match request {
            Request::Look(id) => self.look(&id)?,
            Request::Cancel(id) => self.cancel(&id)?,
            Request::Send(sending) => self.send(sending)?,
            Request::Count => self.count(),
        };
        match outcome {
            Ok(()) => self.desk.failures = 0,
            Err(fault) => {
                self.bear(fault)?;
                self.desk.failures += 1;
                self.desk.quiet_until = self.now + doubled(self.desk.failures);
            }
        }
        Ok(true)
    }

    /// Whether every order that was open at a restart has been looked up since.
    pub(super) fn knows_its_orders(&self) -> bool {
        self.run.book.lock().open.iter().all(|id| self.desk.by_ticket.get(id).is_some_and(|watch| watch.is_known))
    }

    /// Whether what is at the broker is what is wanted, and nothing is about to fill.
    pub(super) fn is_settled(&mut self) -> bool {
        let wanted = self.wanted().into_values().flatten().count();
        let book = self.run.book.lock();
        let is_at_rest = |ticket: &Ticket| ticket.is_taken && !ticket.is_cancelling && !is_for_the_market(&ticket.sent);
        let is_waiting = |number| self.desk.refused.get(number).is_some_and(|(_, until)| self.now < *until);
        book.open.len() == wanted && book.open_tickets().all(is_at_rest) && !book.working.keys().any(is_waiting)
    }

    /// When the desk next has something to do, unless there is news.
    pub(super) fn desk_is_due(&self) -> Timestamp {
        let looks = self.desk.by_ticket.values().map(|watch| watch.next_look);
        let times = looks.chain(self.desk.refused.values().map(|(_, until)| *until)).chain([self.desk.next_count]);
        let next = times.filter(|time| *time > self.now).min().unwrap_or(Timestamp::NEVER);
        if self.desk.quiet_until > self.now { self.desk.quiet_until } else { next }
    }

    /// Journals a state if it is news.
    pub(super) fn hear(&mut self, state: OrderState) -> Result<(), LiveError> {
        let is_news = self.run.book.lock().is_news(&state).map_err(LiveError::Refused)?;
        if is_news {
            let why = state.reason.as_ref().filter(|_| state.status == Status::Rejected);
            why.into_iter().for_each(|why| self.say(format!("the broker refused {}: {why}", state.id)));
            let has_filled = state.filled.qty + state.stopped.qty > Quantity::ZERO;
            self.record(Entry::State(state))?;
            // A count that differed may have seen this fill first.
            if has_filled && !self.desk.differences.is_empty() {
                (self.desk.next_count, self.desk.is_confirmed) = (self.now, false);
            }
        }
        Ok(())
    }

    fn wanted(&mut self) -> IndexMap<Group, Vec<Sending>> {
        let (book, now, refused) = (self.run.book.lock(), self.now, &mut self.desk.refused);
        refused.retain(|number, _| book.working.contains_key(number));
        for (number, working) in book.working.iter().filter(|(_, working)| !working.refusals.is_empty()) {
            let (count, until) = refused.entry(*number).or_default();
            if std::mem::replace(count, working.refusals.len()) != *count {
                *until = now + doubled(*count as u32);
            }
        }
        let desk = &self.desk;
        let is_resting = |it: &Working| desk.refused.get(&it.order.id.number).is_some_and(|(_, until)| now < *until);
        let held = &desk.differences().map(|(symbol, (held, _))| (symbol.clone(), *held)).collect();
        wants(
            &book,
            &Moment { now, hours: self.run.open_hours(), listings: &self.listings, held, is_resting: &is_resting },
        )
    }

    /// Nothing is sent in a group until all that is there is wanted, so a cancel is final before its successor goes.
    fn next_request(&mut self, may_send: bool) -> Option<Request> {
        let (mut wanted, now, has_counted) = (self.wanted(), self.now, self.desk.has_counted());
        let (book, watches) = (self.run.book.lock(), &mut self.desk.by_ticket);
        watches.retain(|id, _| book.open.contains(id));
        let (mut look, mut cancel) = (None, None);
        for ticket in book.open_tickets() {
            let id = &ticket.sent.order.id;
            let fresh = Watch { is_wanted: false, sent: now, next_look: now, next_cancel: now, is_known: false };
            let watch = watches.entry(id.clone()).or_insert(fresh);
            let wants = wanted.entry(ticket.group.clone()).or_default();
            let place = wants.iter().position(|want| !ticket.is_cancelling && is_for(ticket, want));
            watch.is_wanted = place.map(|place| wants.remove(place)).is_some();
            if !watch.is_wanted && ticket.is_taken && watch.is_known && now >= watch.next_cancel {
                cancel.get_or_insert(id);
            } else if now >= watch.next_look {
                look.get_or_insert(id);
            }
        }
        for ticket in book.open_tickets().filter(|it| !it.is_taken || !watches[&it.sent.order.id].is_wanted) {
            wanted.swap_remove(&ticket.group);
        }
        // A fill that waits for the morning has yet to come off its order.
        let may_send = may_send && book.fills.is_empty();
        let opens = |want: &Sending| book.working[&want.number].order.role.may_open();
        let send = wanted.into_values().flatten().filter(|want| may_send && (has_counted || !opens(want)));
        let send = send.min_by_key(opens).map(Request::Send);
        let may_count = may_send && self.run.open_hours().is_some() && now >= self.desk.next_count;
        let is_first_count = may_count && !has_counted;
        (is_first_count.then_some(Request::Count).or(send))
            .or(cancel.filter(|_| may_send).cloned().map(Request::Cancel))
            .or(look.cloned().map(Request::Look))
            .or(may_count.then_some(Request::Count))
    }

    fn send(&mut self, mut sending: Sending) -> Result<Result<(), Fault>, LiveError> {
        sending.order.id = format!("{}-{}", self.run.beginning.name, self.run.book.lock().tickets.len() + 1);
        self.record(Entry::Send(sending.clone()))?;
        self.say(format!("sent {}: {}", sending.order.id, order_text(&sending.order)));
        self.submit(&sending)
    }

    fn submit(&mut self, sending: &Sending) -> Result<Result<(), Fault>, LiveError> {
        let (id, now) = (&sending.order.id, self.now);
        let watch = Watch { is_wanted: true, sent: now, next_look: now, next_cancel: now, is_known: true };
        self.desk.by_ticket.insert(id.clone(), watch);
        let state = match self.broker.submit(&sending.order) {
            // It may be refused only for being there already.
            Err(Fault::Refused(why)) => self.broker.order(id).map(|state| {
                state.unwrap_or(OrderState {
                    id: id.clone(),
                    status: Status::Rejected,
                    reason: Some(why),
                    ..OrderState::default()
                })
            }),
            state => state,
        };
        state.map_or_else(|fault| Ok(Err(fault)), |state| self.hear_of(id, state).map(Ok))
    }

    fn cancel(&mut self, id: &str) -> Result<Result<(), Fault>, LiveError> {
        if !self.run.book.lock().tickets[id].is_cancelling {
            self.record(Entry::Cancel(id.into()))?;
            self.say(format!("cancelling {id}"));
        }
        let watch = &mut self.desk.by_ticket[id];
        watch.next_look = self.now;
        Ok(match self.broker.cancel(id) {
            // One that has filled cannot be cancelled, and the look that follows will say so.
            Ok(()) | Err(Fault::Refused(_)) => {
                watch.next_cancel = self.now + POLL;
                Ok(())
            }
            fault => fault,
        })
    }

    fn look(&mut self, id: &str) -> Result<Result<(), Fault>, LiveError> {
        let state = match self.broker.order(id) {
            Ok(state) => state,
            Err(fault) => return Ok(Err(fault)),
        };
        let (sending, is_taken) =
            self.run.book.lock().tickets.get(id).map(|it| (it.sent.clone(), it.is_taken)).expect("it is open");
        let watch = &mut self.desk.by_ticket[id];
        let was_known = std::mem::replace(&mut watch.is_known, true);
        match state {
            Some(state) => self.hear_of(id, state)?,
            None if is_taken => {
                let mend = "use the account that the run began in, or give --out a new folder";
                return Err(LiveError::Refused(format!("the broker no longer knows order {id}; {mend}")));
            }
            // After a restart, whether it is still wanted is known only once the market has been caught up with.
            None if watch.is_wanted && was_known && self.is_caught_up => return self.submit(&sending),
            None if self.now >= watch.sent + IN_THE_POST => self.record(Entry::Lost(id.into()))?,
            None => watch.next_look = self.now + SOON,
        }
        Ok(Ok(()))
    }

    /// Takes the answer to a request about an order, and plans the next look at it.
    fn hear_of(&mut self, id: &str, state: OrderState) -> Result<(), LiveError> {
        self.hear(OrderState { id: id.into(), ..state })?;
        let book = self.run.book.lock();
        let (ticket, watch) = (&book.tickets[id], &mut self.desk.by_ticket[id]);
        let is_closing = self.run.open_hours().is_some_and(|hours| self.now >= hours.close);
        let wait = match () {
            _ if ticket.is_cancelling
                || is_for_the_market(&ticket.sent)
                || (is_closing && !ticket.sent.order.standing) =>
            {
                SOON
            }
            _ if self.run.open_hours().is_none() => POLL_WHILE_CLOSED,
            // All the looks together stay at one a second.
            _ => POLL.max(Duration::seconds(book.open.len() as i64)),
        };
        watch.next_look = self.now + wait;
        Ok(())
    }

    /// Sets the broker's positions beside the books. A difference counts once it has outlasted a look at every order.
    fn count(&mut self) -> Result<(), Fault> {
        let mut both = IndexMap::<Symbol, (Quantity, Quantity)>::new();
        let is_ours = |symbol: &Symbol| {
            self.traded.contains(symbol)
                || Contract::parse(symbol).is_some_and(|it| self.chains.contains(&it.underlier()))
        };
        for held in self.broker.positions()?.into_iter().filter(|held| is_ours(&held.symbol)) {
            both.entry(held.symbol).or_default().0 += held.qty;
        }
        for (symbol, qty) in self.run.instance.session().map(|core| core.holdings()).unwrap_or_default() {
            both.entry(symbol).or_default().1 += qty;
        }
        both.retain(|_, (held, booked)| held != booked);
        let (desk, now) = (&mut self.desk, self.now);
        desk.is_confirmed = !both.is_empty() && both == desk.differences;
        let is_in_doubt = !both.is_empty() && !desk.is_confirmed;
        desk.by_ticket.values_mut().filter(|_| is_in_doubt).for_each(|watch| watch.next_look = now);
        (desk.differences, desk.next_count) = (both, now + if is_in_doubt { SOON } else { POLL });
        Ok(())
    }
}

fn is_for_the_market(Sending { order, .. }: &Sending) -> bool {
    order.limit.is_none() && order.stop.is_none() && !order.on_close
}

fn is_for(ticket: &Ticket, want: &Sending) -> bool {
    let terms = |it: &Sending| (it.number, it.stop_number, it.order.limit, it.order.stop, it.order.on_close);
    let symbols = |it: &Sending| Vec::from_iter(it.order.legs.iter().map(|leg| leg.symbol.clone()));
    terms(&ticket.sent) == terms(want) && ticket.units_left() == want.units && symbols(&ticket.sent) == symbols(want)
}

/// The wait after so many failures in a row.
fn doubled(failures: u32) -> Duration {
    Duration(SOON.0 << failures.saturating_sub(1).min(8)).min(LONGEST_WAIT)
}
