//! Writes a tape as text, for the real readers to read.

use std::fs;
use std::path::Path;

use super::action::Action;
use super::tape::{Day, Event, Row, Tape};
use crate::simulation::amount::{self, Amount, ONE};
use crate::simulation::calendar::{self, DAY, HOUR, MINUTE, Time};

impl Tape {
    /// Makes a folder with a file for each kind of event that those days have.
    pub fn write(&self, days: &[Day], folder: &Path) {
        fs::create_dir(folder).unwrap();
        let actions = days.iter().flat_map(|day| day.actions.iter().map(|action| (day.hours.date, action)));
        let actions = String::from_iter(actions.map(|(date, (symbol, action))| {
            let cells = match *action {
                Action::Split { new, old } => amount::write(amount::divide(new * ONE, old)) + ",",
                Action::Dividend(cash) => format!(",{}", amount::write(cash)),
            };
            format!("{},{symbol},{cells}\n", calendar::write_date(date))
        }));
        if !actions.is_empty() {
            fs::write(folder.join("actions.csv"), format!("date,symbol,split,dividend\n{actions}")).unwrap();
        }
        for kind in ["bar", "quote", "trade"] {
            let mut text = String::new();
            for row in days.iter().flat_map(|day| &day.rows).filter(|row| row.event.kind() == kind) {
                let fields = self.fields(row);
                let join = |each: fn(&(&str, String)) -> String| fields.iter().map(each).collect::<Vec<_>>().join(",");
                if self.is_csv && text.is_empty() {
                    text += &(join(|(name, _)| name.to_string()) + "\n");
                }
                text += &match self.is_csv {
                    true => join(|(_, value)| value.clone()) + "\n",
                    false => format!("{{{}}}\n", join(|(name, value)| format!(r#""{name}":"{value}""#))),
                };
            }
            if !text.is_empty() {
                fs::write(folder.join(kind).with_extension(if self.is_csv { "csv" } else { "jsonl" }), text).unwrap();
            }
        }
    }

    fn fields(&self, row: &Row) -> Vec<(&'static str, String)> {
        let price = |name, price: Option<Amount>| (name, price.map(amount::write).unwrap_or_default());
        let mut fields = vec![("time", self.stamp(row.time)), ("symbol", row.symbol.clone())];
        let [to_buy, to_sell] = row.sizes.map(amount::write);
        match row.event {
            Event::Bar { start, open, high, low, close } => {
                let prices = [("open", open), ("high", high), ("low", low), ("close", close)];
                fields.extend(prices.map(|(name, at)| price(name, Some(at))));
                fields.push(("volume", to_buy));
                if self.bar == DAY {
                    fields[0].1 = calendar::write_date((row.time - 1) / DAY);
                    fields.push(("interval", "1d".into()));
                } else {
                    fields[0].1 = self.stamp(start);
                    fields.push(("interval", format!("{}m", self.bar / MINUTE)));
                }
            }
            Event::Quote { bid, ask } => {
                fields.extend([price("bid", bid), price("ask", ask)]);
                fields.extend([("bid_size", to_sell), ("ask_size", to_buy)]);
            }
            Event::Trade { price: at } => fields.extend([price("price", Some(at)), ("size", to_buy)]),
        }
        fields
    }

    fn stamp(&self, time: Time) -> String {
        match self.is_local {
            true => calendar::write_time(time + self.exchange.zone().offset(time / DAY, 12 * HOUR)),
            false => calendar::write_time(time) + "Z",
        }
    }
}

impl Event {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Bar { .. } => "bar",
            Self::Quote { .. } => "quote",
            Self::Trade { .. } => "trade",
        }
    }
}
