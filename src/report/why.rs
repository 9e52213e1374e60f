//! What `run --why` prints: how far each plan came, and what held it back.

use serde::Serialize;

use super::table::{counted, table};
use super::time::{civil, time_of_day};
use crate::check::typed::Type;
use crate::diagnostic::printable;
use crate::instance::InstanceBlotter;
use crate::market::{Duration, Number, Timestamp, Zone, grouped};
use crate::series::Value;
use crate::session::{Evidence, Miss, NearFill, Refusals, Shortfall, Tally, Trigger, Why};
use crate::wording::Audience;

/// As JSON, an item of the field `why`.
#[derive(Serialize)]
pub struct Explanation {
    plan: String,
    verdict: Verdict,
    evaluations: u64,
    refused: u64,
    filled: u64,
    triggers: Vec<TriggerReport>,
    refusals: Vec<RefusalReport>,
    /// Only for a plan that never filled.
    nearest_fill: Option<NearFill>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    NeverArmed,
    NeverTriggered,
    NothingToHold,
    Refused,
    NeverFilled,
    Traded,
}

#[derive(Serialize)]
struct RefusalReport {
    count: u64,
    first: Timestamp,
    message: String,
}

#[derive(Serialize)]
struct TriggerReport {
    evaluations: u64,
    all_true: u64,
    conditions: Vec<Tally>,
    blocker: Option<String>,
    nearest_miss: Option<NearestMiss>,
    /// The nearest of each other condition.
    other_misses: Vec<NearestMiss>,
}

#[derive(Serialize)]
struct NearestMiss {
    time: Timestamp,
    condition: String,
    kind: MissKind,
    /// Whether a `NOT` wanted it false.
    negated: bool,
    left: String,
    right: String,
    /// The conditions that were not true either.
    others_failing: usize,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum MissKind {
    Comparison,
    Held,
    Within,
}

pub fn explain(why: &Why, result: &InstanceBlotter) -> Vec<Explanation> {
    let unseen = Evidence::default();
    let activities = result.activity.clone().unwrap_or_default();
    let names = why.0.keys().chain(activities.keys().filter(|name| !why.0.contains_key(*name)));
    let explanations = names.map(|name| {
        let evidence = why.0.get(name).unwrap_or(&unseen);
        let activity = activities.get(name).copied().unwrap_or_default();
        let refused = evidence.refusals.iter().map(|refusals| refusals.count).sum();
        let worded = |&Refusals { count, first, ref why }| RefusalReport {
            count,
            first,
            message: Audience::Person.refusal(why),
        };
        let verdict = match (activity.filled, refused, evidence.ready) {
            (1.., ..) => Verdict::Traded,
            (_, 1.., _) => Verdict::Refused,
            _ if evidence.has_sent || activity.sent > 0 => Verdict::NeverFilled,
            _ if activity.triggered > activity.wrong_regime + activity.stop_unknown => Verdict::NothingToHold,
            (.., 0) => Verdict::NeverArmed,
            _ => Verdict::NeverTriggered,
        };
        Explanation {
            plan: name.to_string(),
            verdict,
            evaluations: evidence.ready,
            refused,
            filled: activity.filled,
            triggers: evidence.triggers.iter().filter(|it| it.evaluations > 0).map(TriggerReport::new).collect(),
            refusals: evidence.refusals.iter().map(worded).collect(),
            nearest_fill: evidence.nearest_fill.filter(|_| activity.filled == 0),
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
            Verdict::NothingToHold => "triggered, but the size to hold was always unknown or under one lot".into(),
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
        for RefusalReport { count, first, message } in &self.refusals {
            text += &format!("  Refused {}, first at {}: {message}\n", counted(*count, "time"), civil(*first, zone));
        }
        if let Some(NearFill { time, limit, offered }) = self.nearest_fill {
            let hint = if limit == offered { "; a touch fills only under --fill touch-v1" } else { "" };
            let time = civil(time, zone);
            text +=
                &format!("  Nearest fill: at {time}, the market reached {offered} against a limit of {limit}{hint}\n");
        } else if matches!(self.verdict, Verdict::NeverFilled) {
            text += "  No price came while its order worked; see its ttl, its window and --latency.\n";
        }
        text
    }
}

impl TriggerReport {
    fn new(trigger: &Trigger) -> Self {
        let mut misses = trigger.misses().into_iter().map(NearestMiss::new);
        Self {
            evaluations: trigger.evaluations,
            all_true: trigger.all_true,
            conditions: trigger.conditions.clone(),
            blocker: trigger.blocker().map(|tally| tally.text.clone()),
            nearest_miss: misses.next(),
            other_misses: misses.collect(),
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
        text.extend(self.nearest_miss.iter().map(|miss| format!("  Nearest miss: {}\n", miss.words(zone))));
        text.extend(self.other_misses.iter().map(|miss| format!("  Also missed:  {}\n", miss.words(zone))));
        text
    }
}

impl NearestMiss {
    fn new(miss: &Miss) -> Self {
        let (kind, [left, right]) = match miss.shortfall {
            Shortfall::Sides(sides) => (MissKind::Comparison, legible(sides)),
            Shortfall::Held { lasted, wanted } => (MissKind::Held, [lasted, wanted].map(length)),
            Shortfall::Within { ago, wanted } => (MissKind::Within, [ago, wanted].map(length)),
        };
        let (time, condition) = (miss.time, miss.text.clone());
        Self { time, condition, kind, negated: miss.is_negated, left, right, others_failing: miss.failing - 1 }
    }

    fn words(&self, zone: &Zone) -> String {
        let Self { condition, left, right, .. } = self;
        let shortfall = match self.kind {
            MissKind::Comparison => format!("had {left} against {right}"),
            MissKind::Held => format!("had lasted {left} of {right}"),
            MissKind::Within => format!("had last happened {left} before"),
        };
        let negation = if self.negated { "had to be false, but " } else { "" };
        let others = match self.others_failing {
            0 => String::new(),
            count => format!(", and {} failed too", counted(count, "other condition")),
        };
        format!("at {}, `{condition}` {negation}{shortfall}{others}", civil(self.time, zone))
    }
}

/// Ticks fall at odd times, so a length that is not whole minutes is given in seconds.
fn length(length: Duration) -> String {
    if length.0 % Duration::minutes(1).0 == 0 { length.to_string() } else { format!("{}s", Number(length.0.into())) }
}

fn row(tally: &Tally) -> Vec<String> {
    let [yes, no, unknown, alone] =
        [tally.r#true, tally.r#false, tally.unknown, tally.blocked_alone].map(|count| grouped(count.into()));
    let (alone, indent) = if tally.is_branch { (String::new(), "  or: ") } else { (alone, "") };
    vec![yes, no, unknown, alone, format!("{indent}{}", tally.text)]
}

/// To seven digits, unless the rest are what tells the sides apart.
fn legible(sides: [(Value, Type); 2]) -> [String; 2] {
    let written = |digits| sides.map(|(value, ty)| shown(value, ty, digits));
    Some(written(7)).filter(|[left, right]| left != right).unwrap_or_else(|| written(u32::MAX))
}

/// Rounds to that many digits, but never past hundredths.
fn shown(value: Value, ty: Type, digits: u32) -> String {
    let rounded = |Number(billionths): Number| {
        let surplus = (billionths.unsigned_abs().max(1).ilog10() + 1).saturating_sub(digits);
        let unit = 10_i128.pow(surplus.min(7));
        Number((billionths + unit / 2 * billionths.signum()) / unit * unit)
    };
    let plain = |value: Value| value.to_number().map_or("unknown".into(), |number| rounded(number).to_string());
    match ty {
        Type::Clock => time_of_day(value, true),
        Type::Percent => format!("{}%", plain(Value(value.0 * 100.0))),
        Type::Duration => length(Duration(value.0 as i64)),
        _ => plain(value),
    }
}
