//! The choice of contracts, and the size and risk of option tickets.

use super::{Case, document};

/// Calls and puts that expire on the first day, with the underlier at 100.2.
pub const CHAIN: &str = "100.2; 99C 1.4 1.5; 100C 0.7 0.8; 101C 0.2 0.3; 99P 0.2 0.3; 100P 0.5 0.6; 101P 1 1.1";

/// The plan `a`, with a budget of $1,000, on options that expire today unless a leg says otherwise.
pub fn option_plan(clauses: &str) -> Case {
    document(&format!("USING XYZ 0dte PLAN a budget 1R {clauses}"))
}

impl Case {
    /// The underlier's price at the end of the day, on which options settle.
    pub fn closing_at(self, spot: &str) -> Self {
        self.at(15, 59).chain(spot)
    }

    /// One tick to a row: `100.2; 100C 0.7 0.8; 95P@8 1 1.1; XYZ1:100C 0.5 0.6`. A bare price is the
    /// underlier's. A contract expires on the day of March after `@`, or else on the 4th.
    pub fn chain(mut self, rows: &str) -> Self {
        let mut text = "time,symbol,bid,ask\n".to_owned();
        for row in rows.split(',') {
            let time = format!("2024-03-{:02} {:02}:{:02}:00", self.day, self.second / 3600, self.second / 60 % 60);
            for quote in row.split(';') {
                text += &match quote.split_whitespace().collect::<Vec<_>>()[..] {
                    [contract, bid, ask] => format!("{time},{},{bid},{ask}\n", self.contract(contract)),
                    _ => format!("{time},{},{1},{1}\n", self.symbol, quote.trim()),
                };
            }
            self.second += self.step;
        }
        self.file("csv", text)
    }

    /// The same tick twice: one to send an order, and one to fill it.
    pub fn twice(self, row: &str) -> Self {
        self.chain(row).chain(row)
    }

    /// Moves to the close of that day of March.
    pub fn close_of(self, day: u32) -> Self {
        Self { day, ..self }.at(16, 0)
    }

    fn contract(&self, short: &str) -> String {
        let (root, short) = short.split_once(':').unwrap_or((self.symbol, short));
        let (short, day) = short.split_once('@').unwrap_or((short, "4"));
        let (strike, right) = short.split_at(short.len() - 1);
        format!("{root}2403{day:0>2}{right}{strike:0>5}000")
    }
}

#[track_caller]
fn chooses(leg: &str, row: &str, contract: &str) {
    option_plan(&format!("DO buy 1 {leg}")).twice(row).run("").has("sessions/0/fills/0/symbol", contract);
}

#[track_caller]
fn refuses(ticket: &str, row: &str, words: &str) {
    option_plan(&format!("DO {ticket}")).twice(row).fills("").receipt("entry_refused", words);
}

#[test]
fn strikes_are_chosen_by_offset_and_price() {
    chooses("ATM C", CHAIN, "XYZ240304C00100000");
    chooses("ATM C", "100.5; 100C 1 1.1; 101C 0.5 0.6", "XYZ240304C00100000");
    chooses("ATM C", "100.51; 100C 1 1.1; 101C 0.5 0.6", "XYZ240304C00101000");
    chooses("+1 P", CHAIN, "XYZ240304P00101000");
    chooses("-1 C", CHAIN, "XYZ240304C00099000");
    chooses("101C", CHAIN, "XYZ240304C00101000");
    chooses("(spot - 1%) P", CHAIN, "XYZ240304P00099000");
    option_plan("DO sell 1 +1 P, buy 1 (prev - 2) P")
        .twice(CHAIN)
        .run("")
        .has("sessions/0/fills/1/symbol", "XYZ240304P00099000");
}

/// The middles imply deltas of about 0.75, 0.55 and 0.29 for the calls, and -0.24, -0.45 and -0.71 for the puts.
#[test]
fn strikes_are_chosen_by_delta() {
    chooses("25delta C", CHAIN, "XYZ240304C00101000");
    chooses("50delta C", CHAIN, "XYZ240304C00100000");
    chooses("25delta P", CHAIN, "XYZ240304P00099000");
}

#[test]
fn the_expiry_is_the_first_far_enough_away() {
    let row = "100; 100C 1 1.1; 100C@8 2 2.1; 100C@15 3 3.1";
    chooses("ATM C", row, "XYZ240304C00100000");
    chooses("ATM C 1dte", row, "XYZ240308C00100000");
    chooses("ATM C 4dte", row, "XYZ240308C00100000");
    chooses("ATM C 5dte", row, "XYZ240315C00100000");
}

#[test]
fn morning_and_adjusted_contracts_are_left_out() {
    document("USING SPX 0dte PLAN a budget 1R DO buy 1 ATM C")
        .of("SPX")
        .twice("5000; SPX:5000C 4 5; SPXW:5005C 2 3")
        .closing_at("5010")
        .fills("d0 buy 1 3 entry, d0 sell 1 5 expiry")
        .receipt("contracts_skipped", "settles in the morning");
    option_plan("DO buy 1 ATM C")
        .twice("100; XYZ1:100C 4 5; 101C 0.2 0.3")
        .closing_at("100")
        .fills("d0 buy 1 0.3 entry, d0 sell 1 0 expiry")
        .receipt("contracts_skipped", "was adjusted");
}

#[test]
fn a_refusal_names_what_is_missing() {
    refuses("buy 1 +5 C", CHAIN, "+5 from the money, 100C 0dte; those quoted run from 99 to 101");
    refuses("buy 1 ATM C 3dte", CHAIN, "3 or more days away; the only one is 0dte");
    refuses("buy 1 ATM C", "100; 100C@5 1 1.1", "no expiry is listed today");
    refuses("buy 1 ATM P", "100; 100C 1 1.1", "no put strike of the 0dte expiry");
    refuses("buy 1 ATM C", "100; 100C 1 0", "100C 0dte has no live ask");
    refuses("sell 1 ATM C, buy 1 +1 C", "100; 100C 0 1; 101C 0 1", "100C 0dte has no live bid");
    refuses("buy 1 25delta C", "100; 100C 0 1", "has a delta");
    refuses("sell 1 -1 P, buy 1 (prev - 5) P", CHAIN, "both buys and sells 99P 0dte");
    refuses("buy 1 +1 C, sell 1 -1 C", CHAIN, "must cost a debit");
}

#[test]
fn a_ticket_waits_for_its_chain_and_says_if_none_comes() {
    option_plan("DO buy 1 ATM C").chain("99, 99").chain(CHAIN).fills("d0 buy 1 0.8 entry");
    option_plan("ttl +1m DO buy 1 ATM C").chain("99, 99").chain(CHAIN).fills("").receipt("no_chain", "(ttl)");
    option_plan("DO buy 1 ATM C")
        .chain("99, 99")
        .next_day()
        .chain("99; 99C@5 1 1.1")
        .fills("")
        .receipt("no_chain", "option on XYZ");
}

#[test]
fn sizes_in_money_scale_the_whole_ticket() {
    option_plan("DO buy $250 ATM C").twice(CHAIN).fills("d0 buy 3 0.8 entry");
    // The butterfly costs 1.5 - 1.4 + 0.3, so $100 buys two.
    option_plan("DO buy 0.1R -1 C, sell 2 ATM C, buy 1 +1 C")
        .twice(CHAIN)
        .closing_at("100.2")
        .run("")
        .has("sessions/0/fills/1/qty", "4")
        .has("pnl", "80");
    // One spread risks 200 - 110.
    option_plan("DO sell 0.5R -1 C, buy 1 +1 C").twice(CHAIN).closing_at("120").run("").has("pnl", "-450");
}

#[test]
fn cash_covers_collateral_and_fees() {
    let spread = option_plan("DO sell 1 -1 C, buy 1 +1 C").twice(CHAIN).closing_at("120");
    spread.run("--cash 90").has("pnl", "-90");
    spread.run("--cash 89").fills("").receipt("entry_refused", "--cash");
    spread.run("--cash 91 --fee-per-contract 0.65").fills("");
    spread.run("--fee-per-contract 0.65").has("pnl", "-91.3");
    let put = option_plan("DO sell 1 ATM P").twice(CHAIN).closing_at("100.2");
    put.run("--r-usd 9950 --cash 9950").has("pnl", "50");
    put.run("--r-usd 9950 --cash 9949").fills("");
    put.run("--r-usd 9949").fills("").receipt("entry_refused", "$9,950");
}

#[test]
fn an_iron_condor_is_charged_one_side() {
    let condor = option_plan("DO sell 1 ATM P, buy 1 -1 P, sell 1 ATM C, buy 1 +1 C").twice(CHAIN).closing_at("50");
    condor.run("--r-usd 40").has("pnl", "-40");
    condor.run("--r-usd 39").fills("");
}

/// At 100, the straddles of one and of four days imply volatilities near 0.34 and 0.23.
#[test]
fn a_flat_plan_reads_the_chains_volatility() {
    let chain = "100; 100C@5 0.79 0.81; 100P@5 0.79 0.81; 110C@5 0.5 0.6; 100C@8 0.99 1.01; 100P@8 0.99 1.01";
    for (trigger, fills) in [
        ("iv(1dte) > 33% AND iv(1dte) < 35% AND iv(4dte) > 22% AND iv(4dte) < 24%", "d0 buy 1 100 entry"),
        ("iv(2dte) < iv(1dte) AND iv(2dte) > iv(3dte) AND iv(3dte) > iv(4dte)", "d0 buy 1 100 entry"),
        ("iv(0dte) == iv(1dte)", "d0 buy 1 100 entry"),
        ("iv(5dte) > 1% OR iv(5dte) < 1%", ""),
    ] {
        super::plan(&format!("WHEN {trigger} DO buy 1")).twice(chain).fills(fills);
    }
    let later = super::plan("WHEN weekday tue AND iv(3dte) > 22% DO buy 1");
    later.chain(chain).next_day().twice("100").fills("d1 buy 1 100 entry");
}
