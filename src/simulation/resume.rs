//! A run that is stopped after every Session, and resumed from the bytes of its checkpoint, is the run made in one go.

use serde_json::Value;

use super::checkers::{Run, Verdict};
use crate::instance::{Checkpoint, Instance};
use crate::market::Batch;

/// Gives the last result. Each day has a fresh Instance. Every second day is played twice, as is one that was cut short.
pub fn run(fresh: impl Fn() -> Instance, days: &[Vec<Batch>]) -> Result<Value, String> {
    let (mut saved, mut last) = (Vec::new(), None);
    for (ordinal, day) in days.iter().enumerate() {
        for is_repeat in [false, true].into_iter().take(1 + ordinal % 2) {
            let mut instance = fresh();
            instance.keep_checkpoint();
            if ordinal > 0 {
                let checkpoint = Checkpoint::read(saved.as_slice()).ok_or("a checkpoint cannot be read back")?;
                instance.restore(checkpoint, is_repeat).map_err(|unfit| unfit.to_string())?;
            }
            let pushed = day.iter().try_for_each(|batch| instance.push(batch));
            let result = pushed.and_then(|()| instance.finish()).map_err(|error| error.to_string())?;
            saved.clear();
            instance.checkpoint(&result).ok_or("a run leaves no checkpoint")?.write(&mut saved).unwrap();
            last = Some(result);
        }
    }
    Ok(serde_json::to_value(last).unwrap())
}

/// The outer receipts count skipped events, which a day that is played twice brings twice.
pub fn check(run: &Run) -> Verdict {
    let (whole, resumed) = (&run.outcome.result, run.outcome.resumed.as_ref()?);
    let sessions = whole["sessions"].as_array().unwrap().iter().enumerate();
    let sessions = sessions.map(|(ordinal, session)| (format!("d{ordinal}"), session, &resumed["sessions"][ordinal]));
    let fields = whole.as_object().unwrap().iter().filter(|(name, _)| *name != "receipts");
    let mut parts = sessions.chain(fields.map(|(name, value)| (name.clone(), value, &resumed[name])));
    match parts.find(|(_, whole, resumed)| whole != resumed) {
        Some((name, whole, resumed)) => Err(format!("{name} differs after resuming:\n  {whole}\n  {resumed}")),
        None => Ok(()),
    }
}
