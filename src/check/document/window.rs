//! Active windows: each must meet the market's hours, and none may meet another.

use crate::check::checker::Checker;
use crate::check::expression::time::sample_sessions;
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Calendar, Weekdays, Window};
use crate::syntax::ast;

const DAY_SECONDS: u32 = 86_400;

impl Checker<'_> {
    /// Checks a window against the market's hours and the sound windows before it, which it then joins.
    pub fn window(&mut self, written: &ast::ActiveWindow, earlier: &mut Vec<(Window, Span)>) -> Option<()> {
        let (start, end, zone) = (written.start.value, written.end.value, written.zone.value.clone());
        let window = Window { days: written.days.value, start, end, zone, on_close: written.on_close.value };
        let span = written.days.span.to(written.zone.span);
        if start == end || start.seconds == end.seconds + DAY_SECONDS {
            let error = Diagnostic::error("E0504", written.start.span.to(written.end.span), "this window is empty");
            return self.refuse(error.label("it ends as it starts").help("for the whole day, write `00:00-24:00`"));
        }
        if let Some((first, first_span)) = earlier.first().filter(|(first, _)| first.zone != window.zone) {
            let error = Diagnostic::error("E0510", written.zone.span, "the windows of a document must share a zone")
                .label(format!("in {}", window.zone))
                .also(*first_span, format!("in {}", first.zone));
            return self.refuse(error.help("zones shift against each other in summer; write all windows in one"));
        }
        if let Some((_, other)) = earlier.iter().find(|(other, _)| overlap(other, &window)) {
            let error = Diagnostic::error("E0505", span, "this window overlaps another").label("this one");
            return self
                .refuse(error.also(*other, "and this one").help("join them, or end one where the other starts"));
        }
        if let Some(calendar) = self.calendar
            && !sample_sessions(calendar).any(|day| window.spans(day.open, day.close).next().is_some())
        {
            let error =
                Diagnostic::error("E0506", span, "the market is never open in this window").label("always closed");
            return self.refuse(error.help(match calendar {
                Calendar::Nyse => "stocks trade mon-fri 09:30-16:00 ET; for coins, add `crypto` to USING".into(),
                _ => format!("it trades {}", calendar.describe_hours()),
            }));
        }
        earlier.push((window, span));
        Some(())
    }
}

fn overlap(a: &Window, b: &Window) -> bool {
    let [of_a, of_b] = [a, b].map(stretches);
    of_a.iter().any(|(days, from, to)| {
        of_b.iter().any(|other| days.0 & other.0.0 != 0 && *from.max(&other.1) < *to.min(&other.2))
    })
}

/// The seconds that a window covers on its own days, and on the days after them.
fn stretches(window: &Window) -> [(Weekdays, u32, u32); 2] {
    let (days, start, end) = (window.days, window.start.seconds, window.end.seconds);
    let next_days = Weekdays((days.0 << 1 | days.0 >> 6) & 0x7f);
    if start < end {
        [(days, start, end), (next_days, 0, 0)]
    } else {
        [(days, start, DAY_SECONDS), (next_days, 0, end)]
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};

    rules! {
        empty_window "E0504" ["USING XYZ activeWindow daily 10:00-10:00 ET onClose hold"]
        overlapping_windows "E0505" [
            "USING BTC crypto\nactiveWindow sun 23:00-02:00 UTC onClose hold\nactiveWindow mon 01:00-03:00 UTC onClose hold",
        ]
        closed_window "E0506" [
            "USING XYZ activeWindow sat 10:00-11:00 ET onClose hold",
            "USING XYZ activeWindow mon-fri 09:30-13:30 UTC onClose hold",
        ]
        two_zones "E0510" [
            "USING XYZ\nactiveWindow mon 10:00-11:00 ET onClose hold\nactiveWindow tue 15:00-16:00 UTC onClose hold",
        ]
    }

    #[test]
    fn windows_at_the_edges_are_accepted() {
        for text in [
            "USING XYZ activeWindow mon 10:00-11:00 ET onClose hold activeWindow mon 11:00-12:00 ET onClose flatten",
            "USING XYZ activeWindow sun 22:00-10:00 ET onClose hold",
            "USING XYZ activeWindow mon 13:30-14:00 UTC onClose hold",
        ] {
            accepted(text);
        }
    }
}
