//! A run's result, whose tables are made only when Python asks for them.

use pyo3::prelude::*;

use super::json;
use crate::cli::failure::Failure;
use crate::cli::run::{Arguments, Explained, Ran};
use crate::instance::InstanceBlotter;
use crate::report::{self, Explanation};

const MANY_TRADES: u64 = 2000;

#[pyclass(frozen, module = "kestrelc._native")]
pub struct Run {
    #[pyo3(get)]
    pnl: f64,
    #[pyo3(get)]
    instance_run_id: String,
    #[pyo3(get)]
    currency: String,
    #[pyo3(get)]
    warnings: String,
    #[pyo3(get)]
    page: Option<String>,
    name: String,
    result: InstanceBlotter,
    why: Option<Vec<Explanation>>,
}

impl Run {
    pub fn new(Ran { result, why, page, ending }: Ran, arguments: &Arguments) -> Result<Self, Failure> {
        ending.and(arguments.verdict(Ok(())))?;
        let (instance_run_id, currency) = (result.instance_run_id.clone(), result.currency.clone());
        let (pnl, name) = (exactly(result.pnl), arguments.name());
        Ok(Self { pnl, instance_run_id, currency, warnings: String::new(), page, name, result, why })
    }

    pub fn with(mut self, warnings: String) -> Self {
        self.warnings = warnings;
        self
    }
}

/// Python holds the GIL while it frees a result, and a long run's fills take milliseconds.
impl Drop for Run {
    fn drop(&mut self) {
        if self.result.trades > MANY_TRADES {
            let sessions = std::mem::take(&mut self.result.sessions);
            let _ = std::thread::Builder::new().spawn(move || drop(sessions));
        }
    }
}

/// The float that its digits would be read as.
fn exactly(amount: crate::market::Money) -> f64 {
    amount.to_string().parse().unwrap_or(f64::NAN)
}

#[pymethods]
impl Run {
    fn summary(&self) -> String {
        Explained { result: &self.result, why: self.why.as_deref() }.text(&self.name)
    }

    fn json(&self) -> String {
        json(&Explained { result: &self.result, why: self.why.as_deref() })
    }

    fn stats(&self) -> String {
        json(&self.result.stats)
    }

    fn fills(&self) -> std::io::Result<Vec<u8>> {
        Ok(report::fills_csv(&self.result)?)
    }

    fn trades(&self) -> std::io::Result<Vec<u8>> {
        Ok(report::trades_csv(&self.result)?)
    }

    /// Each Session's date, closing equity and P&L, and what buying and holding had come to.
    fn equity(&self) -> Vec<(String, f64, f64, f64)> {
        let days = || self.result.sessions.iter().zip(&self.result.closings);
        let cash = days().next().map_or(0.0, |(session, closing)| exactly(closing.equity - session.pnl));
        days()
            .map(|(day, end)| (day.date.to_string(), exactly(end.equity), exactly(day.pnl), cash * end.baseline))
            .collect()
    }
}
