use super::*;
use crate::market::{Money, Price};
use crate::series::testing::{legs, market, minute};
use crate::session::account::{Account, Booking};
use crate::venue::Trade;

const PLAN: PlanId = PlanId(0);

struct Desk {
    orders: Orders,
    log: Log,
    market: Market,
}

impl Desk {
    fn new() -> Self {
        let mut log = Log::default();
        log.open(true, None);
        Self { orders: Orders::default(), log, market: market() }
    }

    fn with<T>(&mut self, act: impl FnOnce(&mut Orders, Recorder) -> T) -> T {
        act(&mut self.orders, Recorder { log: &mut self.log, market: &self.market, time: minute(0) })
    }

    fn send(&mut self, role: Role, qty: i32) -> OrderId {
        let legs = legs(&mut self.market, &[("XYZ", qty)]);
        let draft = Draft::new(PLAN, role, Reason::Exit, legs[0].side(), legs, Arrival::at(minute(0)));
        self.with(|orders, to| orders.send(draft, &"a".into(), to))
    }

    fn commands(&mut self) -> Vec<Command> {
        std::iter::from_fn(|| self.orders.next_command()).collect()
    }
}

#[test]
fn an_order_lasts_until_its_last_part() {
    let mut desk = Desk::new();
    let id = desk.send(Role::Entry, 10);
    let mut fill =
        |units| desk.orders.filled(id, Quantity::whole(units)).unwrap().map(|it| (it.is_first, it.is_complete));
    assert_eq!(
        [fill(4), fill(5), fill(1), fill(1)],
        [Some((true, false)), Some((false, false)), Some((false, true)), None]
    );
}

#[test]
fn a_cancelled_order_may_fill_until_the_venue_is_done_with_it() {
    let mut desk = Desk::new();
    let id = desk.send(Role::Entry, 10);
    for _ in 0..2 {
        desk.with(|orders, to| orders.cancel(id, "ttl", to));
    }
    desk.with(|orders, to| orders.amend(id, Change::Until(minute(5)), to));
    assert!(matches!(desk.commands()[..], [Command::Submit(_), Command::Cancel(_)]));
    assert_eq!(desk.orders.filled(id, Quantity::whole(3)).unwrap().map(|it| it.role), Some(Role::Entry));
    assert_eq!(desk.orders.ended(id), None);
    assert!(desk.orders.get(id).is_none());
}

#[test]
fn the_orders_that_close_a_position_are_cut_to_it_and_end_with_it() {
    let (mut desk, mut account) = (Desk::new(), Account::new(Money::ZERO));
    let (stop, entry) = (desk.send(Role::Stop, -10), desk.send(Role::Entry, 5));
    let trade = Trade::new(legs(&mut desk.market, &[("XYZ", 6)]), |_| Ok((Price::whole(1), Money::ZERO))).unwrap();
    let booking =
        Booking::Trade { trade: &trade, time: minute(0), is_entry: true, is_new_order: true, since: (minute(0), 0) };
    account.apply(PLAN, booking, &desk.market).unwrap();
    desk.commands();

    desk.with(|orders, to| orders.fit_to(PLAN, account.position(PLAN), to)).unwrap();
    let is_cut = |legs: &Legs| legs[0].qty == Quantity::whole(-6);
    assert!(matches!(&desk.commands()[..], [Command::Amend(id, Change::Size(legs))] if *id == stop && is_cut(legs)));
    desk.with(|orders, to| orders.fit_to(PLAN, None, to)).unwrap();
    assert!(matches!(desk.commands()[..], [Command::Cancel(id)] if id == stop));
    assert_eq!(desk.orders.ended(entry), Some((Role::Entry, Reason::Exit)));
}
