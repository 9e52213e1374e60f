use std::collections::VecDeque;

use super::*;
use crate::market::Quantity;
use crate::series::testing::{XYZ, bar, legs, market, minute};
use crate::venue::{Arrival, Change, Execution, Order, Role};

/// A client that only notes its fills, as an order's number, the units and the price.
struct Trader {
    market: Market,
    now: Timestamp,
    commands: VecDeque<Command>,
    most_units: i32,
    fills: Vec<(u32, i64, f64)>,
}

impl Client for Trader {
    fn market(&self) -> &Market {
        &self.market
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    fn next_command(&mut self) -> Option<Command> {
        self.commands.pop_front()
    }

    fn report(&mut self, report: Report) -> Result<(), Overflow> {
        if let Report::Filled(fill) = report {
            self.fills.push((
                fill.order.number,
                fill.trade.legs[0].qty.as_whole().unwrap(),
                fill.trade.prices[0].0.to_f64(),
            ));
        }
        Ok(())
    }

    fn place_in_line(&self, owner: Owner, _: bool) -> (i64, u32) {
        (0, owner.0)
    }

    fn most_units(&mut self, _: OrderId, _: Execution) -> Result<Quantity, Overflow> {
        Ok(Quantity::whole(self.most_units))
    }
}

fn costs() -> Costs {
    let (fee_per_share, fee_per_contract, fee_bps, slippage_bps, spread_paid) = Default::default();
    Costs { fee_per_share, fee_per_contract, fee_bps, slippage_bps, spread_paid }
}

fn id(number: u32) -> OrderId {
    OrderId { owner: Owner(0), number }
}

fn submit(number: u32, role: Role, kind: Kind) -> Command {
    let legs = legs(&mut market(), &[("XYZ", if role == Role::Entry { 10 } else { -10 })]);
    let (arrival, until, is_standing) = (Arrival::at(minute(0)), Timestamp::NEVER, role != Role::Entry);
    Command::Submit(Order { id: id(number), role, legs, kind, arrival, until, is_fresh: true, is_standing })
}

/// The fills over a bar for each minute, which must be the same with bands and without.
fn fills(model: FillModel, most_units: i32, commands: &[Command], bars: &[[i32; 4]]) -> Vec<(u32, i64, f64)> {
    let [with, without] = [true, false].map(|uses_bands| {
        let mut venue = Simulator::new(model, costs(), Some(Number::whole(1)), uses_bands);
        let commands = commands.iter().cloned().collect();
        let mut trader = Trader { market: market(), now: minute(0), commands, most_units, fills: Vec::new() };
        for event in (0..).zip(bars).map(|(start, prices)| bar(start, *prices)) {
            trader.now = event.time;
            venue.work(Stage::BeforeSeries, &[event], &mut trader).unwrap();
            trader.market.apply(&event);
        }
        trader.fills
    });
    assert_eq!(with, without);
    with
}

fn strict(commands: &[Command], bars: &[[i32; 4]]) -> Vec<(u32, i64, f64)> {
    fills(FillModel::StrictCross, 10, commands, bars)
}

#[test]
fn a_limit_takes_a_better_price_only_on_arrival() {
    let order = [submit(1, Role::Entry, Kind::Limit(Price::whole(100)))];
    assert_eq!(strict(&order, &[[98, 99, 97, 98]]), [(1, 10, 98.0)]);
    assert_eq!(strict(&order, &[[101; 4], [98, 99, 97, 98]]), [(1, 10, 100.0)]);
}

#[test]
fn a_touch_fills_only_under_that_model() {
    let (order, bars) = ([submit(1, Role::Entry, Kind::Limit(Price::whole(100)))], [[101, 102, 100, 101]]);
    assert_eq!(strict(&order, &bars), []);
    assert_eq!(fills(FillModel::Touch, 10, &order, &bars), [(1, 10, 100.0)]);
}

#[test]
fn a_stop_fills_at_its_price_or_at_a_worse_open_and_before_a_target() {
    let orders = [
        submit(1, Role::Target, Kind::Limit(Price::whole(-105))),
        submit(2, Role::Stop, Kind::Stop(Price::whole(-95))),
    ];
    assert_eq!(strict(&orders[1..], &[[100; 4], [90, 91, 89, 90]]), [(2, -10, 90.0)]);
    assert_eq!(strict(&orders, &[[100, 106, 94, 100]]), [(2, -10, 95.0)]);
}

#[test]
fn an_old_price_stands_until_the_new_one_arrives() {
    let amend = Command::Amend(id(1), Change::Price(Kind::Limit(Price::whole(90)), Arrival::at(minute(2))));
    let orders = [submit(1, Role::Entry, Kind::Limit(Price::whole(100))), amend];
    assert_eq!(strict(&orders, &[[101; 4], [101, 101, 99, 99]]), [(1, 10, 100.0)]);
    assert_eq!(strict(&orders, &[[101; 4], [101; 4], [101, 101, 99, 99]]), []);
}

#[test]
fn a_new_price_that_met_no_event_still_gains_from_the_mornings_gap() {
    let commands = [submit(1, Role::Target, Kind::Limit(Price::whole(-110)))].into();
    let mut trader = Trader { market: market(), now: minute(1), commands, most_units: 0, fills: Vec::new() };
    let mut venue = Simulator::new(FillModel::StrictCross, costs(), None, true);
    venue.work(Stage::BeforeSeries, &[bar(0, [100; 4])], &mut trader).unwrap();
    let lower = Change::Price(Kind::Limit(Price::whole(-105)), Arrival::at(minute(1)));
    trader.commands.push_back(Command::Amend(id(1), lower));
    venue.take_commands(&mut trader).unwrap();
    venue.open_session();
    trader.now = minute(2);
    venue.work(Stage::BeforeSeries, &[bar(1, [108; 4])], &mut trader).unwrap();
    assert_eq!(trader.fills, [(1, -10, 108.0)]);
}

#[test]
fn an_entry_takes_no_more_than_its_client_allows() {
    let order = [submit(1, Role::Entry, Kind::Market)];
    assert_eq!(fills(FillModel::StrictCross, 7, &order, &[[100; 4]; 2]), [(1, 7, 100.0)]);
    assert_eq!(fills(FillModel::StrictCross, 0, &order, &[[100; 4]; 2]), []);
}

#[test]
fn it_is_idle_only_between_the_prices_of_its_orders() {
    let commands = [
        submit(1, Role::Stop, Kind::Stop(Price::whole(-95))),
        submit(2, Role::Target, Kind::Touch(Price::whole(-105))),
    ];
    let mut trader =
        Trader { market: market(), now: minute(0), commands: commands.into(), most_units: 0, fills: Vec::new() };
    let mut venue = Simulator::new(FillModel::StrictCross, costs(), None, true);
    assert_eq!(venue.band(XYZ), PriceBand::OPEN);
    venue.take_commands(&mut trader).unwrap();
    let is_idle = |low, high| venue.is_idle(&[bar(0, [100, high, low, 100])], &trader.market);
    assert_eq!([is_idle(96, 104), is_idle(95, 104), is_idle(96, 105)], [true, false, false]);
}
