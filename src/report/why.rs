//! What `run --why` prints: how far each plan came, and what held it back.

use serde::Serialize;

use super::table::{counted, printable, table};
use crate::check::typed::Type;
use crate::instance::InstanceBlotter;
use crate::market::{TimeOfDay, Timestamp, Zone, grouped};
use crate::series::Value;
use crate::session::{Evidence, Refusals, Tally, Trigger, Why};

/// As JSON, an item of the field `why`.
#[derive(Serialize)]
pub struct Explanation {
    plan: String,
    verdict: Verdict,
    evaluations: u64,
    refused: u64,
    filled: u64,
    triggers: Vec<TriggerReport>,
    refusals: Vec<Refusals>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    NeverArmed,
    NeverTriggered,
    Refused,
    NeverFilled,
    Traded,
}

#[derive(Serialize)]
struct TriggerReport {
    evaluations: u64,
    all_true: u64,
    conditions: Vec<Tally>,
    blocker: Option<String>,
    nearest_miss: Option<NearestMiss>,
}

#[derive(Serialize)]
struct NearestMiss {
    time: Timestamp,
    condition: String,
    left: String,
    right: String,
    /// The conditions that were not true either.
    others_failing: usize,
}

pub fn explain(why: &Why, result: &InstanceBlotter) -> Vec<Explanation> {
    let unseen = Evidence::default();
    let names = why.0.keys().chain(result.activity.keys().filter(|name| !why.0.contains_key(*name)));
    let explanations = names.map(|name| {
        let evidence = why.0.get(name).unwrap_or(&unseen);
        let activity = result.activity.get(name).copied().unwrap_or_default();
        let verdict = match (activity.filled, evidence.refused, evidence.ready) {
            (1.., ..) => Verdict::Traded,
            (_, 1.., _) => Verdict::Refused,
            _ if evidence.has_sent || activity.sent > 0 => Verdict::NeverFilled,
            (.., 0) => Verdict::NeverArmed,
            _ => Verdict::NeverTriggered,
        };
        Explanation {
            plan: name.to_string(),
            verdict,
            evaluations: evidence.ready,
            refused: evidence.refused,
            filled: activity.filled,
            triggers: evidence.triggers.iter().filter(|it| it.evaluations > 0).map(TriggerReport::new).collect(),
            refusals: evidence.refusals.values().cloned().collect(),
        }
    });
    explanations.collect()
}

/// Times are shown in `zone`.
pub fn why_page(explanations: &[Explanation], zone: &Zone) -> String {
    printable(&explanations.iter().map(|explanation| explanation.section(zone)).collect::<String>())
}

impl Explanation {
    fn section(&self, zone: &Zone) -> String {
        let verdict = match self.verdict {
            Verdict::NeverArmed => "never armed and free to enter at an evaluation".into(),
            Verdict::NeverTriggered => "never triggered".into(),
            Verdict::Refused => format!("refused {}", counted(self.refused, "time")),
            Verdict::NeverFilled => "sent, but never filled".into(),
            Verdict::Traded => format!("traded, with {}", counted(self.filled, "entry fill")),
        };
        let mut text = format!("\nWhy {}: {verdict}\n", self.plan);
        text.extend(self.triggers.iter().map(|trigger| trigger.lines(zone)));
        let untold = self.evaluations - self.triggers.iter().map(|trigger| trigger.evaluations).sum::<u64>();
        if untold > 0 {
            text += &format!("  … {} under later wordings\n", counted(untold, "evaluation"));
        }
        for Refusals { count, first, message } in &self.refusals {
            text += &format!("  Refused {}, first at {}: {message}\n", counted(*count, "time"), civil(*first, zone));
        }
        let untold = self.refused - self.refusals.iter().map(|refusals| refusals.count).sum::<u64>();
        if untold > 0 {
            text += &format!("  … {} of other kinds\n", counted(untold, "refusal"));
        }
        text
    }
}

impl TriggerReport {
    fn new(trigger: &Trigger) -> Self {
        Self {
            evaluations: trigger.evaluations,
            all_true: trigger.all_true,
            conditions: trigger.conditions.clone(),
            blocker: trigger.blocker().map(|tally| tally.text.clone()),
            nearest_miss: trigger.nearest_miss.as_ref().map(|miss| {
                let [left, right] = miss.sides.map(|(value, ty)| shown(value, ty));
                let condition = trigger.conditions[miss.condition].text.clone();
                NearestMiss { time: miss.time, condition, left, right, others_failing: miss.distance.0 - 1 }
            }),
        }
    }

    fn lines(&self, zone: &Zone) -> String {
        let (free, all_true) = (counted(self.evaluations, "evaluation"), grouped(self.all_true.into()));
        let mut text = format!("  Free to enter at {free}; nothing blocked it at {all_true}.\n");
        if !self.conditions.is_empty() {
            let head = ["true", "false", "unknown", "blocked alone", "condition"].map(String::from).to_vec();
            text += &table("rrrrl", &std::iter::once(head).chain(self.conditions.iter().map(row)).collect::<Vec<_>>());
        }
        text.extend(self.blocker.iter().map(|blocker| format!("  Blocked most by: {blocker}\n")));
        if let Some(NearestMiss { time, condition, left, right, others_failing }) = &self.nearest_miss {
            text += &format!("  Nearest miss: at {}, `{condition}` had {left} against {right}", civil(*time, zone));
            if *others_failing > 0 {
                text += &format!(", and {} failed too", counted(*others_failing, "other condition"));
            }
            text.push('\n');
        }
        text
    }
}

fn row(tally: &Tally) -> Vec<String> {
    let [yes, no, unknown, alone] =
        [tally.r#true, tally.r#false, tally.unknown, tally.blocked_alone].map(|count| grouped(count.into()));
    let (alone, indent) = if tally.is_branch { (String::new(), "  or: ") } else { (alone, "") };
    vec![yes, no, unknown, alone, format!("{indent}{}", tally.text)]
}

fn shown(value: Value, ty: Type) -> String {
    let plain = |value: Value| value.to_number().map_or("unknown".into(), |number| number.to_string());
    match ty {
        Type::Clock => TimeOfDay { seconds: value.0 as u32 }.to_string(),
        Type::Percent => format!("{}%", plain(Value(value.0 * 100.0))),
        Type::Duration => format!("{}s", plain(value)),
        _ => plain(value),
    }
}

fn civil(time: Timestamp, zone: &Zone) -> String {
    zone.civil(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
