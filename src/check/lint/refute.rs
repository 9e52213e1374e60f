//! Proves that a claim cannot hold, by narrowing an interval for each subject until one is empty.

use indexmap::IndexMap;

use super::claim::{Claim, Subject};
use super::schedule::Stretch;
use super::terms::Interval;
use crate::diagnostic::Span;

/// Trying the cases of `OR`s gives up after so many steps for each part of the claim.
const STEPS_PER_PART: usize = 64;
const DEEPEST_SPLIT: usize = 32;

/// What sets a bound.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause {
    Part(Span),
    /// The series never leaves this range.
    Nature(Span, Interval),
    /// The same series as the one that it is compared with.
    Twin(Span),
    /// A series of the open trade, read while there is none.
    Flat(Span),
    Hours,
    Window,
    Ttl,
}

/// The causes of the contradiction, if it finds one.
pub fn refute(claim: &Claim, during: Option<&Stretch>) -> Option<Vec<Cause>> {
    let mut known = Known { bounds: IndexMap::new(), days: 0x7f, day_causes: Vec::new() };
    if let Some(stretch) = during {
        known.bounds.insert(Subject::Clock, [stretch.first, stretch.last]);
        known.bounds.insert(Subject::SinceArming, [(0, Cause::Hours), (stretch.longest_armed, Cause::Ttl)]);
        (known.days, known.day_causes) = (stretch.days.0, vec![stretch.days.1]);
    }
    let mut search = Search { during, steps: STEPS_PER_PART * claim.size(), causes: Vec::new() };
    search.fails(known, claim, &[], 0).then_some(search.causes)
}

#[derive(Clone)]
struct Known {
    /// The lowest and the highest value left.
    bounds: IndexMap<Subject, [(i128, Cause); 2]>,
    days: u8,
    day_causes: Vec<Cause>,
}

struct Search<'a> {
    during: Option<&'a Stretch>,
    steps: usize,
    causes: Vec<Cause>,
}

impl Search<'_> {
    /// Whether `claim` cannot hold together with one case of each of `choices`.
    fn fails<'c>(&mut self, mut known: Known, claim: &'c Claim, choices: &[&'c [Claim]], depth: usize) -> bool {
        let mut choices = choices.to_vec();
        if let Err(causes) = self.assume(claim, &mut known, &mut choices) {
            self.causes.extend(causes);
            return true;
        }
        let Some(cases) = choices.pop() else { return false };
        cases.iter().all(|case| {
            self.steps = self.steps.saturating_sub(1 + known.bounds.len() + choices.len());
            self.steps > 0 && depth < DEEPEST_SPLIT && self.fails(known.clone(), case, &choices, depth + 1)
        })
    }

    fn assume<'c>(
        &mut self,
        claim: &'c Claim,
        known: &mut Known,
        choices: &mut Vec<&'c [Claim]>,
    ) -> Result<(), Vec<Cause>> {
        self.steps = self.steps.saturating_sub(1);
        match claim {
            Claim::All(parts) => return parts.iter().try_for_each(|part| self.assume(part, known, choices)),
            Claim::Any(cases) => choices.push(cases),
            Claim::Impossible(causes) => return Err(causes.clone()),
            Claim::Falls(days, span) if known.days & days != known.days => {
                known.days &= days;
                known.day_causes.push(Cause::Part(*span));
                if known.days == 0 {
                    return Err(known.day_causes.clone());
                }
            }
            Claim::Falls(..) => {}
            Claim::Lies(subject, range, cause) => {
                let counts_down_to = self.during.and_then(|stretch| match subject {
                    Subject::TimeLeft => stretch.end,
                    Subject::UntilClose => Some(stretch.close),
                    _ => None,
                });
                return match counts_down_to.filter(|_| matches!(cause, Cause::Part(_))) {
                    Some(end) => known.narrow(&Subject::Clock, range.taken_from(end), *cause),
                    None => known.narrow(subject, *range, *cause),
                };
            }
        }
        Ok(())
    }
}

impl Known {
    fn narrow(&mut self, subject: &Subject, range: Interval, cause: Cause) -> Result<(), Vec<Cause>> {
        let [low, high] = self.bounds.entry(subject.clone()).or_insert([(range.low, cause), (range.high, cause)]);
        if range.low > low.0 {
            *low = (range.low, cause);
        }
        if range.high < high.0 {
            *high = (range.high, cause);
        }
        if low.0 <= high.0 { Ok(()) } else { Err(vec![low.1, high.1]) }
    }
}
