//! How near a condition that was not true came to being so.

use indexmap::IndexMap;

use crate::bytecode::{Machine, Probe, ProbeKind};
use crate::check::typed::Type;
use crate::market::{Duration, Timestamp};
use crate::series::Value;

#[derive(Clone, Copy, Debug)]
pub enum Shortfall {
    /// The two sides of a comparison or a cross.
    Sides([(Value, Type); 2]),
    /// What was to be `held` had been true only this long.
    Held { lasted: Duration, wanted: Duration },
    /// What `within` looks for was last true this long before.
    Within { ago: Duration, wanted: Duration },
}

/// When the operand of each `held` and `within` turned true and was last true, by its register.
#[derive(Clone, Debug, Default)]
pub struct Streaks(IndexMap<usize, Streak>);

#[derive(Clone, Copy, Debug, Default)]
struct Streak {
    since: Option<Timestamp>,
    last: Option<Timestamp>,
}

impl Streaks {
    /// Must see every evaluation.
    pub fn follow(&mut self, probes: &[Probe], machine: &Machine, now: Timestamp) {
        for probe in probes {
            if let ProbeKind::Held(operand, _) | ProbeKind::Within(operand, _) = probe.kind {
                let (streak, is_true) = (self.0.entry(operand.index()).or_default(), machine.value(operand).is_true());
                streak.since = is_true.then(|| streak.since.unwrap_or(now));
                streak.last = is_true.then_some(now).or(streak.last);
            }
        }
    }

    /// The nearest of the parts that stand in a condition's way.
    pub fn nearest<'p>(
        &self,
        probes: &'p [Probe],
        machine: &Machine,
        now: Timestamp,
    ) -> Option<(&'p Probe, Shortfall)> {
        let (mut index, mut nearest) = (0, None::<(&Probe, Shortfall)>);
        while let Some(probe) = probes.get(index) {
            let truth = machine.value(probe.truth);
            if truth.is_known() && truth.is_true() == probe.wanted {
                index = probe.end;
                continue;
            }
            let shortfall = self.shortfall(probe, machine, now);
            if let Some(shortfall) = shortfall.filter(|it| nearest.is_none_or(|(_, best)| it.rank() < best.rank())) {
                nearest = Some((probe, shortfall));
            }
            index += 1;
        }
        nearest
    }

    fn shortfall(&self, probe: &Probe, machine: &Machine, now: Timestamp) -> Option<Shortfall> {
        match probe.kind {
            ProbeKind::Sides(sides) => {
                let sides = sides.map(|(register, ty)| (machine.value(register), ty));
                sides.iter().all(|(value, _)| value.is_known()).then_some(Shortfall::Sides(sides))
            }
            ProbeKind::Held(operand, wanted) => {
                let lasted = now - self.0.get(&operand.index())?.since?;
                (probe.wanted && lasted < wanted).then_some(Shortfall::Held { lasted, wanted })
            }
            ProbeKind::Within(operand, wanted) => {
                let ago = now - self.0.get(&operand.index())?.last?;
                (ago > Duration::ZERO && (ago > wanted) == probe.wanted).then_some(Shortfall::Within { ago, wanted })
            }
            ProbeKind::Other => None,
        }
    }
}

impl Shortfall {
    /// Within one condition, a miss by time is the nearer: its comparison had already come right.
    pub(super) fn rank(self) -> (bool, f64) {
        (matches!(self, Self::Sides(_)), self.share())
    }

    /// How far apart its two figures are, as a share of the larger.
    pub(super) fn share(self) -> f64 {
        let apart = |a: f64, b: f64| (a - b).abs() / a.abs().max(b.abs());
        match self {
            // Against zero every share would be the whole, so the plain difference ranks those.
            Self::Sides([(a, _), (b, _)]) if a.0 == 0.0 || b.0 == 0.0 => (a.0 - b.0).abs(),
            Self::Sides([(a, _), (b, _)]) => apart(a.0, b.0),
            Self::Held { lasted: length, wanted } | Self::Within { ago: length, wanted } => {
                apart(length.0 as f64, wanted.0 as f64)
            }
        }
    }
}
