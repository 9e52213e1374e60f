use super::*;
use crate::market::{Price, Quantity};
use crate::series::testing::{XYZ, bar, legs, market, minute};

const PLAN: PlanId = PlanId(1);

fn trade(account: &mut Account, market: &mut Market, qty: i32, price: i32, fee: i32) -> Booked {
    let trade = Trade::new(legs(market, &[("XYZ", qty)]), |_| Ok((Price::whole(price), Money::whole(fee)))).unwrap();
    let booking =
        Booking::Trade { trade: &trade, time: minute(0), is_entry: qty > 0, is_new_order: true, since: (minute(0), 0) };
    account.apply(PLAN, booking, market).unwrap()
}

fn print(account: &mut Account, market: &mut Market, price: i32) {
    let event = bar(1, [price; 4]);
    market.apply(&event);
    account.mark(&[event], market).unwrap();
}

#[test]
fn a_sale_takes_its_share_of_the_cost_and_of_the_entrys_fees() {
    let (mut account, mut market) = (Account::new(Money::whole(10_000)), market());
    trade(&mut account, &mut market, 10, 100, 4);
    trade(&mut account, &mut market, 30, 104, 4);
    assert_eq!(account.position(PLAN).unwrap().basis(), Price::whole(103));

    let part = trade(&mut account, &mut market, -10, 110, 1);
    assert_eq!((part.realized, part.round_trip), (Money::whole(70 - 2 - 1), None));
    let rest = trade(&mut account, &mut market, -30, 100, 1);
    assert_eq!(rest.round_trip, Some(Money::whole(70 - 90 - 10)));
    assert_eq!((account.cash(), account.realized()), (Money::whole(9_970), Money::whole(-30)));
    assert!(!account.is_holding() && account.holders(XYZ).is_empty());
}

#[test]
fn equity_follows_the_marks_and_keeps_its_deepest_fall() {
    let (mut account, mut market) = (Account::new(Money::whole(1_000)), market());
    account.open_session(&market);
    trade(&mut account, &mut market, 10, 100, 0);
    [103, 96, 99].into_iter().for_each(|price| print(&mut account, &mut market, price));
    let EquityRange { open, high, low, close, drawdown } = account.range();
    assert_eq!([open, high, low, close, drawdown], [1_000, 1_030, 960, 990, 70].map(Money::whole));
}

#[test]
fn the_gap_runs_from_the_carry_mark_to_the_first_print() {
    let (mut account, mut market) = (Account::new(Money::whole(1_000)), market());
    trade(&mut account, &mut market, 10, 100, 0);
    print(&mut account, &mut market, 101);
    market.open_session(market.calendar.hours(jiff::civil::date(2024, 3, 5)));
    account.open_session(&market);
    [95, 99].into_iter().for_each(|price| print(&mut account, &mut market, price));
    assert_eq!((account.gap_pnl(), account.pnl()), (Money::whole(-60), Money::whole(-20)));
}

#[test]
fn a_sale_of_more_than_is_held_is_booked_whole() {
    let (mut account, mut market) = (Account::new(Money::whole(1_000)), market());
    trade(&mut account, &mut market, 10, 100, 0);
    assert!(trade(&mut account, &mut market, -15, 100, 0).has_added);
    assert_eq!(account.position(PLAN).unwrap().legs()[0].qty, Quantity::whole(-5));
    assert_eq!(account.cash(), Money::whole(1_500));
}
