//! How often an author may be woken, and must be.

use crate::check::typed::{Band, BandKind};
use crate::market::Duration;
use crate::session::Settings;

#[derive(Clone, Copy, Debug)]
pub struct WakeLimits {
    pub spacing: Duration,
    pub backstop: Duration,
    pub wakes: u32,
    /// How long before the end of trading a held position wakes the author.
    pub ramp: &'static [Duration],
}

impl WakeLimits {
    /// `kind` replaces the document's own, and leaves its overrides.
    pub fn new(band: Option<&Band>, kind: Option<BandKind>) -> Self {
        const RAMP: [Duration; 4] =
            [Duration::minutes(30), Duration::minutes(15), Duration::minutes(5), Duration::minutes(1)];
        let (seconds, minutes, wakes, ramp) = match kind.or(band.map(|band| band.kind)) {
            Some(BandKind::Scalp) => (10, 2, 400, &RAMP[1..]),
            Some(BandKind::Day) | None => (30 * 60, 45, 12, &RAMP[..3]),
            Some(BandKind::Swing) => (2 * 3600, 4 * 60, 4, &RAMP[2..3]),
            Some(BandKind::Position) => (6 * 3600, 24 * 60, 2, &RAMP[2..3]),
        };
        Self {
            spacing: band.and_then(|band| band.spacing).unwrap_or(Duration::seconds(seconds)),
            backstop: band.and_then(|band| band.backstop).unwrap_or(Duration::minutes(minutes)),
            wakes: band.and_then(|band| band.wakes).unwrap_or(wakes),
            ramp,
        }
    }

    /// What a later document's band makes of the run's limits. It grants no more wakes and no longer backstop.
    pub fn under(self, band: Option<&Band>, settings: &Settings) -> Self {
        match band.map(|band| Self::new(Some(band), None)) {
            Some(own) if settings.is_band_open => own,
            Some(own) => Self { backstop: own.backstop.min(self.backstop), wakes: own.wakes.min(self.wakes), ..own },
            None => self,
        }
    }
}
