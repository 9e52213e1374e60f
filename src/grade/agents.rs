//! Sets agents beside one another: what each made and used over the same tapes, and how far apart each is from the first.

use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;

use super::FORMAT;
use crate::author::{Answer, Author, Frame, NoAnswer, Rejection, review, tokens};
use crate::check::typed::Checked;
use crate::diagnostic::printable;
use crate::instance::InstanceBlotter;
use crate::market::{BILLION, Money, grouped};
use crate::report::{counted, gain, table};

/// With fewer tapes than this, Sessions are paired.
const ENOUGH_TAPES: usize = 5;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    pub wakes: u64,
    /// What it was sent, and what it answered.
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub documents: u64,
    pub rejected: u64,
}

/// An author whose usage is counted.
pub struct Metered<A> {
    pub author: A,
    pub starting: Arc<Checked>,
    pub usage: Arc<Mutex<Usage>>,
}

impl<A> Metered<A> {
    fn count(
        &self,
        is_wake: bool,
        sent: &impl Serialize,
        answer: Result<Answer, NoAnswer>,
    ) -> Result<Answer, NoAnswer> {
        let mut usage = self.usage.lock().unwrap_or_else(PoisonError::into_inner);
        let sent = serde_json::json!(sent);
        let texts = sent.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
        usage.wakes += u64::from(is_wake);
        usage.tokens_in += texts.map(tokens::count).sum::<usize>() as u64;
        if let Ok(Answer { document, journal, .. }) = &answer {
            usage.tokens_out += document.iter().chain(journal).map(|text| tokens::count(text)).sum::<usize>() as u64;
            usage.documents += u64::from(document.is_some());
            usage.rejected +=
                u64::from(document.as_ref().is_some_and(|text| review(text, &self.starting).checked.is_none()));
        }
        answer
    }
}

impl<A: Author> Author for Metered<A> {
    fn wake(&mut self, frame: &Frame) -> Result<Answer, NoAnswer> {
        let answer = self.author.wake(frame);
        self.count(true, frame, answer)
    }

    fn rejected(&mut self, rejection: &Rejection) -> Result<Answer, NoAnswer> {
        let answer = self.author.rejected(rejection);
        self.count(false, rejection, answer)
    }

    fn end(&mut self, summary: &str) {
        self.author.end(summary);
    }
}

/// One agent over one tape.
#[derive(Serialize)]
pub struct Episode {
    tape: Arc<str>,
    instance_run_id: String,
    pnl: Money,
    max_drawdown: Money,
    trades: u64,
    #[serde(flatten)]
    usage: Usage,
    stand_downs: u64,
    /// Where it is saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    #[serde(skip)]
    sessions: Vec<Money>,
}

impl Episode {
    pub fn new(tape: Arc<str>, result: &InstanceBlotter, usage: Usage, folder: Option<String>) -> Self {
        let receipts = result.sessions.iter().flat_map(|session| session.receipts.iter());
        Self {
            instance_run_id: result.instance_run_id.clone(),
            pnl: result.pnl,
            max_drawdown: result.max_drawdown,
            trades: result.trades,
            stand_downs: receipts.filter(|receipt| receipt.kind == "stand_down").map(|receipt| receipt.count).sum(),
            sessions: result.sessions.iter().map(|session| session.pnl).collect(),
            tape,
            usage,
            folder,
        }
    }
}

#[derive(Serialize)]
pub struct Comparison {
    format: u32,
    agents: Vec<Entrant>,
}

#[derive(Serialize)]
struct Entrant {
    agent: String,
    runs: Vec<Episode>,
    /// Its P&L less the first agent's.
    difference: Option<Difference>,
}

#[derive(Debug, PartialEq, Serialize)]
struct Difference {
    /// What is paired.
    per: &'static str,
    pairs: usize,
    mean: Money,
    /// That of 95%, if there are two pairs.
    interval: Option<[Money; 2]>,
}

impl Comparison {
    /// Each agent has an episode of each tape, in one order.
    pub fn new(agents: Vec<(String, Vec<Episode>)>) -> Self {
        let by_tape = agents[0].1.len() >= ENOUGH_TAPES;
        let pnls = |runs: &[Episode]| match by_tape {
            true => Vec::from_iter(runs.iter().map(|run| run.pnl)),
            false => runs.iter().flat_map(|run| run.sessions.clone()).collect(),
        };
        let (first, per) = (pnls(&agents[0].1), if by_tape { "tape" } else { "session" });
        let entrant = |(place, (agent, runs)): (usize, (String, Vec<Episode>))| {
            let differences = Vec::from_iter(pnls(&runs).iter().zip(&first).map(|(own, first)| *own - *first));
            Entrant { agent, runs, difference: Difference::of(&differences, per).filter(|_| place > 0) }
        };
        Self { format: FORMAT, agents: agents.into_iter().enumerate().map(entrant).collect() }
    }

    pub fn text(&self) -> String {
        let headings =
            ["", "agent", "P&L", "drawdown", "trades", "wakes", "tokens in", "tokens out", "rejected", "stand-downs"];
        let mut rows = vec![headings.map(String::from).to_vec()];
        let mut verdicts = String::new();
        for (Entrant { agent, runs, difference }, number) in self.agents.iter().zip(1..) {
            let sum = |of: fn(&Episode) -> u64| grouped(runs.iter().map(of).sum::<u64>().into());
            rows.push(vec![
                format!("{number}"),
                agent.clone(),
                gain(runs.iter().map(|run| run.pnl).sum()),
                runs.iter().map(|run| run.max_drawdown).max().unwrap_or_default().dollars(),
                sum(|run| run.trades),
                sum(|run| run.usage.wakes),
                sum(|run| run.usage.tokens_in),
                sum(|run| run.usage.tokens_out),
                format!("{} of {}", sum(|run| run.usage.rejected), sum(|run| run.usage.documents)),
                sum(|run| run.stand_downs),
            ]);
            verdicts.extend(difference.iter().map(|difference| difference.text(number)));
        }
        let (agents, tapes) = (counted(self.agents.len(), "agent"), counted(self.agents[0].runs.len(), "tape"));
        printable(&format!(
            "{agents} over {tapes}; sums, and the worst drawdown\n\n{}{verdicts}",
            table("llrrrrrrrr", &rows)
        ))
    }
}

impl Difference {
    fn of(differences: &[Money], per: &'static str) -> Option<Self> {
        let pairs = differences.len();
        let mean = Money(differences.iter().map(|it| it.0).sum::<i128>().checked_div(pairs as i128)?);
        let squares: f64 = differences.iter().map(|it| (*it - mean).to_f64() * (*it - mean).to_f64()).sum();
        let interval = (pairs > 1).then(|| {
            let half = students_t(pairs - 1) * libm::sqrt(squares / (pairs - 1) as f64 / pairs as f64);
            let half = Money(libm::rint(half * 100.0) as i128 * i128::from(BILLION / 100));
            [mean - half, mean + half]
        });
        Some(Self { per, pairs, mean, interval })
    }

    fn text(&self, number: usize) -> String {
        let verdict = match self.interval {
            None => "One pair says nothing of luck.".into(),
            Some([low, high]) => {
                let what =
                    if low > Money::ZERO || high < Money::ZERO { "is unlikely to be luck" } else { "could be luck" };
                format!("Its 95% interval is {} to {}, so it {what}.", gain(low), gain(high))
            }
        };
        let (mean, pairs) = (gain(self.mean), counted(self.pairs, self.per));
        format!("\nAgent {number} less agent 1 is {mean} a {}, paired over {pairs}.\n{verdict}\n", self.per)
    }
}

/// The point that 2.5% of Student's distribution lies above. From five degrees on, its series is within 0.2%.
fn students_t(degrees: usize) -> f64 {
    let series = |v: f64| 1.959_964 + 2.372_27 / v + 2.822_5 / (v * v) + 2.555_8 / (v * v * v);
    [12.706, 4.303, 3.182, 2.776].get(degrees - 1).copied().unwrap_or_else(|| series(degrees as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students() {
        for (degrees, tabled) in [(5, 2.571), (9, 2.262), (30, 2.042), (1_000, 1.962)] {
            assert!((students_t(degrees) - tabled).abs() < 0.004, "{degrees}");
        }
        // Student's own ten differences in hours of sleep, whose interval is 0.70 to 2.46.
        let hours = ["1.2", "2.4", "1.3", "1.3", "0", "1", "1.8", "0.8", "4.6", "1.4"].map(|it| it.parse().unwrap());
        let difference = Difference::of(&hours, "tape").unwrap();
        assert_eq!(
            (difference.mean.dollars(), difference.interval.unwrap().map(Money::dollars)),
            ("$1.58".into(), ["$0.70", "$2.46"].map(String::from))
        );
        assert_eq!((Difference::of(&[], "tape"), Difference::of(&hours[..1], "tape").unwrap().interval), (None, None));
    }
}
