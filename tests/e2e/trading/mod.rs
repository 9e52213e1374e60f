//! Runs small documents over small synthetic tapes. Every expected figure is worked out from the rules.

mod account;
mod assignment;
mod command;
mod exits;
mod fills;
mod honesty;
mod options;
mod options_carry;
mod options_orders;
mod orders;
mod overnight;
mod plans;
mod risk;
mod shorts;
mod stats;
mod time;
mod wakes;

use serde_json::{Value, json};

use crate::visit::{Outcome, Visit};

/// A document, and a tape that starts at the open of Monday 2024-03-04.
///
/// Rows are written `"100, 100 102 99 101"`. Each row moves the clock on by one step.
pub struct Case {
    pub visit: Visit,
    symbol: &'static str,
    day: u32,
    second: u32,
    step: u32,
    files: u32,
}

pub struct Ran(pub Value);

pub fn document(text: &str) -> Case {
    let visit = Visit::new().file("plan.kst", text);
    Case { visit, symbol: "XYZ", day: 4, second: 34_200, step: 60, files: 0 }
}

/// The plan `a`, with a budget of $1,000, on shares.
pub fn plan(clauses: &str) -> Case {
    document(&format!("USING XYZ PLAN a budget 1R {clauses}"))
}

pub fn coin_plan(clauses: &str) -> Case {
    document(&format!("USING XYZ crypto PLAN a budget 1R {clauses}"))
}

impl Case {
    pub fn at(self, hour: u32, minute: u32) -> Self {
        Self { second: hour * 3600 + minute * 60, ..self }
    }

    /// Moves to 09:30 of the next day.
    pub fn next_day(self) -> Self {
        Self { day: self.day + 1, ..self }.at(9, 30)
    }

    pub fn of(self, symbol: &'static str) -> Self {
        Self { symbol, ..self }
    }

    /// Sets the step, which is also a bar's length. It starts at a minute.
    pub fn every(self, seconds: u32) -> Self {
        Self { step: seconds, ..self }
    }

    /// `open high low close`, or one price for all four.
    pub fn bars(self, rows: &str) -> Self {
        let interval = format!("{}s", self.step);
        self.rows(rows, |cells| {
            let [open, high, low, close] = [0, 1, 2, 3].map(|place| cells[place % cells.len()]);
            json!({"kind": "bar", "interval": interval, "open": open, "high": high, "low": low, "close": close})
        })
    }

    /// Daily bars, one a calendar day.
    pub fn days(mut self, rows: &str) -> Self {
        let mut text = "time,symbol,open,high,low,close\n".to_owned();
        for row in rows.split(',') {
            let prices: Vec<_> = row.split_whitespace().cycle().take(4).collect();
            text += &format!("2024-03-{:02},{},{}\n", self.day, self.symbol, prices.join(","));
            self.day += 1;
        }
        self.file("csv", text)
    }

    /// `bid ask`, and perhaps the size shown on both sides.
    pub fn quotes(self, rows: &str) -> Self {
        self.rows(rows, |cells| {
            let size = cells.get(2).unwrap_or(&"1000000");
            json!({"kind": "quote", "bid": cells[0], "ask": cells[1], "bid_size": size, "ask_size": size})
        })
    }

    pub fn trades(self, rows: &str) -> Self {
        self.rows(rows, |cells| json!({"kind": "trade", "price": cells[0], "size": "100"}))
    }

    /// `name value`
    pub fn regimes(self, rows: &str) -> Self {
        self.rows(rows, |cells| json!({"kind": "regime", "name": cells[0], "value": cells[1]}))
    }

    fn rows(mut self, rows: &str, event: impl Fn(&[&str]) -> Value) -> Self {
        let mut text = String::new();
        for row in rows.split(',') {
            let mut event = event(&row.split_whitespace().collect::<Vec<_>>());
            let (day, second) = (self.day + self.second / 86_400, self.second % 86_400);
            let clock = format!("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
            event["time"] = format!("2024-03-{day:02} {clock}").into();
            event["symbol"] = self.symbol.into();
            text += &format!("{event}\n");
            self.second += self.step;
        }
        self.file("jsonl", text)
    }

    fn file(self, extension: &str, text: String) -> Self {
        self.visit.write(&format!("tape/{:02}.{extension}", self.files), text);
        Self { files: self.files + 1, ..self }
    }

    pub fn command(&self, flags: &str) -> Outcome {
        self.visit.run(&format!("run plan.kst tape {flags}"))
    }

    #[track_caller]
    pub fn run(&self, flags: &str) -> Ran {
        Ran(self.command(&format!("--json {flags}")).exits(0).json())
    }

    #[track_caller]
    pub fn fills(&self, expected: &str) -> Ran {
        self.run("").fills(expected)
    }
}

impl Ran {
    /// Expects exactly these fills: `"d0 buy 10 100.5 entry, d1 sell 10 99 stop"`.
    #[track_caller]
    pub fn fills(self, expected: &str) -> Self {
        let fills = self.each("fills").map(|(ordinal, fill)| {
            format!("d{ordinal} {}", ["side", "qty", "price", "reason"].map(|field| text(&fill[field])).join(" "))
        });
        assert_eq!(fills.collect::<Vec<_>>().join(", "), expected, "receipts: {:?}", self.receipts());
        self
    }

    /// Expects a receipt of this kind whose message holds `words`.
    #[track_caller]
    pub fn receipt(self, kind: &str, words: &str) -> Self {
        let receipts = self.receipts();
        assert!(receipts.iter().any(|found| found.0 == kind && found.1.contains(words)), "{receipts:?}");
        self
    }

    #[track_caller]
    pub fn no_receipt(self, kind: &str) -> Self {
        assert_eq!(self.receipts().iter().find(|found| found.0 == kind), None);
        self
    }

    /// Expects a figure at a path such as `sessions/1/gap_pnl`.
    #[track_caller]
    pub fn has(self, path: &str, expected: &str) -> Self {
        assert_eq!(self.0.pointer(&format!("/{path}")).map(text).as_deref(), Some(expected), "{path}");
        self
    }

    fn receipts(&self) -> Vec<(String, String)> {
        let all = self.each("receipts").map(|(_, receipt)| receipt).chain(self.0["receipts"].as_array().unwrap());
        all.map(|receipt| (text(&receipt["kind"]), text(&receipt["message"]))).collect()
    }

    fn each(&self, list: &'static str) -> impl Iterator<Item = (usize, &Value)> {
        let sessions = self.0["sessions"].as_array().unwrap().iter().enumerate();
        sessions.flat_map(move |(ordinal, session)| {
            session[list].as_array().unwrap().iter().map(move |item| (ordinal, item))
        })
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
