use super::*;
use crate::series::testing::{legs, market};

fn projected(ticket: &[(&str, i32, i32)], stop: Option<i32>) -> Verdict<Projection> {
    let (mut market, mut prices) = (market(), ticket.iter().map(|leg| Price::whole(leg.2)));
    let legs = legs(&mut market, &Vec::from_iter(ticket.iter().map(|leg| (leg.0, leg.1))));
    let trade = Trade::new(legs, |_| Ok((prices.next().unwrap(), Money::ZERO))).unwrap();
    project(None, None, &trade, &market, Some(|_, _| stop.map(Price::whole)))
}

fn risk_and_cash(ticket: &[(&str, i32, i32)], stop: Option<i32>) -> [Money; 2] {
    projected(ticket, stop).map(|it| [it.added_risk, it.cash_needed]).unwrap()
}

#[test]
fn shares_risk_their_cost_or_the_way_to_their_stop() {
    assert_eq!(risk_and_cash(&[("XYZ", 10, 100)], None), [1_000, 1_000].map(Money::whole));
    assert_eq!(risk_and_cash(&[("XYZ", 10, 100)], Some(98)), [20, 1_000].map(Money::whole));
    assert_eq!(risk_and_cash(&[("XYZ", 10, 100)], Some(100)), [1, 1_000].map(Money::whole));
}

#[test]
fn a_spread_risks_its_worst_payoff_whatever_its_stop() {
    let spread = [("XYZ240315P00100000", -1, 3), ("XYZ240315P00095000", 1, 1)];
    assert_eq!(risk_and_cash(&spread, Some(-3)), [300, 300].map(Money::whole));
}

#[test]
fn a_short_call_must_be_covered() {
    assert_eq!(*projected(&[("XYZ240315C00100000", -1, 3)], None).unwrap_err(), Refusal::Uncovered);
    assert!(projected(&[("XYZ", 100, 99), ("XYZ240315C00100000", -1, 3)], None).is_ok());
}

#[test]
fn the_budget_is_tested_first_then_the_allowance_and_then_the_cash() {
    let entry = projected(&[("XYZ", 10, 100)], Some(90)).unwrap();
    let taken = |risk| Commitment { risk: Money::whole(risk), collateral: Money::whole(500), positions: 1 };
    let judge = |budget, allowance, cash| {
        let [budget, allowance, cash] = [budget, allowance, cash].map(Money::whole);
        Limits {
            budget,
            allowance,
            cash,
            shorts: Default::default(),
            is_share_of_equity: false,
            in_symbol: None,
            positions: None,
            own: taken(20),
            others: taken(30),
        }
        .judge(&entry)
        .map_err(|why| *why)
    };
    assert!(matches!(judge(119, 0, 0), Err(Refusal::OverBudget { .. })));
    assert!(matches!(judge(120, 149, 0), Err(Refusal::OverAllowance { .. })));
    assert_eq!(
        judge(120, 150, 1_499),
        Err(Refusal::ShortOfCash { needed: Money::whole(1_000), free: Money::whole(999) })
    );
    assert_eq!(judge(120, 150, 1_500), Ok(()));
}

#[test]
fn a_cut_size_is_the_most_whole_lots_that_fit() {
    let largest = |most| {
        let with =
            |guess| largest_size(Quantity::whole(100), Quantity::whole(5), guess, |it| it <= Quantity::whole(most));
        (-10..120).for_each(|guess| assert_eq!(with(Some(Quantity::whole(guess))), with(None)));
        with(None)
    };
    assert_eq!([4, 37, 100].map(largest), [0, 35, 95].map(Quantity::whole));
}

#[test]
fn a_short_needs_a_stop_and_as_much_cash_as_a_purchase() {
    assert_eq!(*projected(&[("XYZ", -10, 100)], None).unwrap_err(), Refusal::ShortWithoutStop);
    assert_eq!(risk_and_cash(&[("XYZ", -10, 100)], Some(-102)), [20, 1_000].map(Money::whole));
}
