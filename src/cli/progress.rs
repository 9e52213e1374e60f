//! A progress bar on standard error, for runs that last long enough to want one.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(400);

pub struct Progress {
    bar: ProgressBar,
    is_wanted: bool,
    is_drawn: bool,
}

impl Progress {
    /// A command that prints to the terminal as it goes wants none: the bar would break its lines.
    pub fn new(is_wanted: bool) -> Self {
        Self { bar: ProgressBar::hidden().with_finish(ProgressFinish::AndClear), is_wanted, is_drawn: false }
    }

    /// Draws only on a terminal. A pipe has no known total.
    pub fn show(&mut self, (read, total): (u64, u64)) {
        if self.is_wanted && !self.is_drawn && self.bar.elapsed() > QUIET_START {
            let template = if total > 0 {
                "{wide_bar} {percent:>3}%  {bytes_per_sec}  {eta} left"
            } else {
                "{spinner} {bytes} read"
            };
            self.bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
            self.bar.set_length(total);
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.is_drawn = true;
        }
        if self.is_drawn {
            self.bar.set_position(read);
        }
    }
}
