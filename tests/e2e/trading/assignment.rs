//! Short options that are assigned, `WRITE`, `ROLL`, and options across a split.

use super::{Case, plan};

impl Case {
    /// A day on which the shares and each contract, as `0305P00095`, have one quote at 10:00, 10:01 and 15:59.
    fn chain_day(mut self, spot: u32, contracts: &[(&str, &str)]) -> Self {
        let contracts = contracts.iter().map(|(name, quote)| (&*format!("XYZ24{name}000").leak(), quote.to_string()));
        for (symbol, quote) in contracts.chain([("XYZ", format!("{spot} {spot}"))]) {
            self = self.of(symbol).at(10, 0).quotes(&format!("{quote}, {quote}")).at(15, 59).quotes(&quote);
        }
        self.next_day()
    }
}

fn at_100(clauses: &str) -> super::Ran {
    let (put, call) = ("0305P00095", "0307C00100");
    plan(&format!("WHEN spot == 100 {clauses}"))
        .chain_day(100, &[(put, "1 1.1"), ("0305P00092", "0.4 0.5")])
        .chain_day(90, &[(put, "5 5.1")])
        .chain_day(92, &[(call, "0.5 0.6")])
        .chain_day(103, &[(call, "3 3.1")])
        .run("--r-usd 10000")
}

const PUT_TO_SHARES: &str = "d0 sell 1 1 entry, d1 buy 1 0 assigned, d1 buy 100 95 assigned";

#[test]
fn an_assigned_put_leaves_shares_with_the_premium_in_their_basis_and_no_levels() {
    at_100("DO sell 1 95 P 1dte TP 0.2 EXIT spot > basis + 8 AND position == 100")
        .fills(&format!("{PUT_TO_SHARES}, d3 sell 100 103 exit"))
        .has("realized_pnl", "900");
}

#[test]
fn the_wheel_is_one_trade() {
    at_100("DO sell 1 95 P 1dte WRITE 1 100 C 1dte")
        .fills(&format!("{PUT_TO_SHARES}, d2 sell 1 0.5 write, d3 buy 1 0 assigned, d3 sell 100 100 assigned"))
        .has("pnl", "650")
        .has("trades", "1");
}

#[test]
fn a_put_that_another_leg_covers_settles_in_cash() {
    at_100("DO sell 1 95 P 1dte, buy 1 92 P 1dte").has("pnl", "-250").has("sessions/1/fills/0/reason", "expiry");
}

#[test]
fn an_assignment_takes_no_cover_from_the_legs_that_stay() {
    let at_expiry = |ticket: &str, contracts: &[&str], spot| {
        let contracts = Vec::from_iter(contracts.iter().map(|name| (*name, "1 1")));
        plan(&format!("DO {ticket}")).chain_day(100, &contracts).chain_day(spot, &contracts).run("--r-usd 20000")
    };
    // The long call ends before the last short one, which needs the shares.
    let calls = ["0305C00100", "0306C00100", "0307C00100"];
    at_expiry("buy 100, sell 1 100 C 1dte, buy 1 100 C 2dte, sell 1 100 C 3dte", &calls, 105)
        .has("sessions/1/fills/0/reason", "expiry")
        .has("sessions/1/positions/0/qty", "100");
    // The long put ends with the first short one, and can cover no other.
    let puts = ["0305P00100", "0305P00098", "0307P00090"];
    at_expiry("sell 1 100 P 1dte, buy 1 98 P 1dte, sell 1 90 P 3dte", &puts, 95)
        .has("sessions/1/fills/0/reason", "expiry");
}

#[test]
fn a_call_is_assigned_early_only_if_the_dividend_passes_its_time_value() {
    let call = "0315C00105";
    let paying = |dividend: &str| {
        plan("WHEN spot == 100 DO buy 100 ALSO sell 1 105 C 11dte")
            .chain_day(100, &[(call, "1 1.1")])
            .chain_day(110, &[(call, "5.4 5.6")])
            .chain_day(109, &[(call, "4.9 5.1")])
            .actions(&format!("06,XYZ,,{dividend}"))
            .run("--r-usd 10000")
    };
    paying("0.51").has("realized_pnl", "600").has("dividends", "0");
    paying("0.5").has("trades", "0").has("dividends", "50");
}

#[test]
fn a_whole_split_multiplies_the_contracts_and_another_closes_them() {
    let split = |ratio: &str, spot| {
        plan("WHEN spot == 120 DO buy 1 120 C 11dte")
            .chain_day(120, &[("0315C00120", "4 4")])
            .chain_day(spot, &[("0315C00060", "2.5 2.5")])
            .actions(&format!("05,XYZ,{ratio},"))
    };
    split("2", 60)
        .fills("d0 buy 1 4 entry")
        .has("sessions/1/positions/0/symbol", "XYZ240315C00060000")
        .has("pnl", "100");
    split("1.5", 80).fills("d0 buy 1 4 entry, d1 sell 1 4 split");
}

#[test]
fn a_roll_goes_on_with_the_trade_and_only_closes_when_it_is_refused() {
    let rolling = |clauses: &str| {
        plan(&format!("WHEN spot == 100 DO sell 1 95 P 1dte ROLL WHEN spot < 97 {clauses}"))
            .chain_day(100, &[("0305P00095", "1 1.1")])
            .chain_day(96, &[("0305P00095", "2 2.1"), ("0312P00090", "1.5 1.6")])
            .run("--r-usd 10000")
    };
    rolling("sell 1 90 P 7dte").fills("d0 sell 1 1 entry, d1 buy 1 2.1 roll, d1 sell 1 1.5 roll").has("trades", "0");
    rolling("sell 2 90 P 7dte").fills("d0 sell 1 1 entry, d1 buy 1 2.1 roll").receipt("entry_refused", "budget");
}

#[test]
fn an_option_with_no_price_in_its_last_hour_is_held_or_ends_the_run() {
    let early = || {
        plan("DO buy 1 100 C 0dte").quotes("100 100, 100 100").at(9, 30).of("XYZ240304C00100000").quotes("1 1.1, 1 1.1")
    };
    early().fills("d0 buy 1 1.1 entry");
    early()
        .at(15, 0)
        .quotes("0.3 0.4")
        .fills("d0 buy 1 1.1 entry, d0 sell 1 0.3 expiry")
        .receipt("stale_mark", "last hour");
    early().next_day().of("XYZ").quotes("100 100").command("").exits(3).says("last hour");
}
