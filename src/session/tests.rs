//! Whole Sessions, at a venue that fills as a script says: late, in parts, or after a cancel.

use std::sync::{Arc, Mutex};

use super::*;
use crate::market::{Calendar, Event, Money, Price, Quantity, Side};
use crate::series::testing::bar;
use crate::venue::{Change, Client, Command, Destination, Filled, Order, Report, Role, Stage, Trade, Venue};

/// At a minute's bar, fills so many units of the latest order with a role, at a price, whatever has become of it.
type Step = (i64, Role, i32, i32);

#[derive(Default)]
struct Book {
    /// Each with whether it has been cancelled.
    orders: Vec<(Order, bool)>,
}

struct Scripted {
    script: Vec<Step>,
    book: Arc<Mutex<Book>>,
}

impl Venue for Scripted {
    /// It never confirms a cancel, so every order may yet fill.
    fn take_commands(&mut self, client: &mut dyn Client) -> Result<(), Overflow> {
        let orders = &mut self.book.lock().unwrap().orders;
        while let Some(command) = client.next_command() {
            match command {
                Command::Submit(order) => orders.push((order, false)),
                Command::Cancel(id) => orders[id.number as usize - 1].1 = true,
                Command::Amend(id, Change::Size(legs)) => orders[id.number as usize - 1].0.legs = legs,
                _ => {}
            }
        }
        Ok(())
    }

    fn work(&mut self, _: Stage, tick: &[Event], client: &mut dyn Client) -> Result<(), Overflow> {
        for (_, role, units, price) in self
            .script
            .clone()
            .into_iter()
            .filter(|step| tick.first().is_some_and(|it| it.time == bar(step.0, [0; 4]).time))
        {
            let order =
                self.book.lock().unwrap().orders.iter().rfind(|(order, _)| order.role == role).unwrap().0.clone();
            let trade = Trade::new(order.legs.with_units(Quantity::whole(units))?, |_| {
                Ok((Price::whole(price), Money::whole(1)))
            })?;
            let fill = Filled {
                order: order.id,
                trade,
                time: client.now(),
                shown: crate::venue::DisplayedSize::Unknown,
                is_ambiguous: false,
                is_at_last_price: false,
            };
            client.report(Report::Filled(fill))?;
            self.take_commands(client)?;
        }
        Ok(())
    }
}

/// Runs a plan on ten bars at 100. Gives the Blotter, and the role and quantity of each order that was never cancelled.
fn run(plan: &str, script: &[Step]) -> (Blotter, Vec<(Role, i64)>) {
    let document =
        crate::check::check("test", &format!("USING XYZ PLAN a budget 1R {plan}"), &Default::default()).checked;
    let (carry, book) = (SessionCarry::first(Arc::new(document.unwrap()), Settings::default()), Arc::default());
    let venue = Destination::Other(Box::new(Scripted { script: script.to_vec(), book: Arc::clone(&book) }));
    let opening = Opening::new(Calendar::Nyse.hours(jiff::civil::date(2024, 3, 4)), Mode::Trade { is_read: false });
    let mut core = SessionCore::open(Box::new(carry), Opening { venue: Some(venue), ..opening }).unwrap();
    core.start(&[]).unwrap();
    for event in (0..10).map(|start| bar(start, [100; 4])) {
        core.tick(event.time, &[event], 1).unwrap();
    }
    let working = |(order, is_cancelled): &(Order, bool)| {
        Some((order.role, order.legs[0].qty.as_whole()?)).filter(|_| !is_cancelled)
    };
    let orders = book.lock().unwrap().orders.iter().filter_map(working).collect();
    let closed = core.close(None, &[]).unwrap();
    let (blotter, _) = closed.blotter.unwrap();

    let sold = |fill: &Fill| if fill.side == Side::Sell { fill.qty } else { -fill.qty };
    let takings: Money = blotter.fills.iter().map(|fill| fill.price.times(sold(fill)).unwrap() - fill.fee).sum();
    let held: Quantity = closed.carry.positions().iter().map(|position| position.qty).sum();
    assert_eq!(held, -blotter.fills.iter().map(sold).sum::<Quantity>());
    assert_eq!(blotter.pnl, takings + Price::whole(100).times(held).unwrap());
    (blotter, orders)
}

#[test]
fn an_entry_that_fills_late_and_in_parts_has_a_stop_for_all_that_has_filled() {
    let (blotter, orders) = run("DO buy 10 STOP -2%", &[(4, Role::Entry, 3, 101), (7, Role::Entry, 4, 102)]);
    assert_eq!(orders, [(Role::Entry, 10), (Role::Stop, -7)]);
    assert_eq!(blotter.pnl, Money::whole(-3 - 8 - 2));
}

#[test]
fn a_fill_after_its_cancel_is_booked_and_gets_its_stop() {
    let (blotter, orders) = run("ttl +2m DO buy 10 STOP -2%", &[(6, Role::Entry, 10, 99)]);
    assert_eq!(orders, [(Role::Stop, -10)]);
    assert_eq!(blotter.pnl, Money::whole(9));
}

#[test]
fn a_target_that_fills_in_part_cuts_the_stop() {
    let (blotter, orders) = run("DO buy 10 STOP -2% TP +1%", &[(1, Role::Entry, 10, 100), (3, Role::Target, 6, 101)]);
    assert_eq!(orders[1], (Role::Stop, -4));
    assert_eq!(blotter.pnl, Money::whole(4));
}

#[test]
fn a_stop_that_fills_after_the_target_leaves_a_short_which_is_bought_back() {
    let script =
        [(1, Role::Entry, 10, 100), (3, Role::Target, 10, 101), (4, Role::Stop, 10, 98), (5, Role::Exit, 10, 99)];
    let (blotter, _) = run("DO buy 10 STOP -2% TP +1%", &script);
    assert_eq!(Vec::from_iter(blotter.trades.iter().map(|trade| trade.pnl)), [8, -12].map(Money::whole));
    assert_eq!((blotter.fills[3].side, blotter.fills[3].reason), (Side::Buy, Reason::Flatten));
}
