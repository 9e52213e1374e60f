//! Saves an episode that is over, by playing it again with its answers. Until then a step may be taken back.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::vec;

use super::play::Run;
use crate::author::{Answer, Author, Conversation, Frame, NoAnswer, Rejection};
use crate::instance::Instance;
use crate::market::Batch;
use crate::session::Mode;
use crate::store::{Manifest, SavedRun, StoreError};

/// Gives the folder, which is named for the tape's alias and is never an earlier episode's.
pub fn save(run: Run, answers: Vec<Answer>, out: &Path, tape_flags: &[String]) -> Result<PathBuf, Box<dyn Error>> {
    let Run { alias, mut tape, starting, settings, period } = run;
    let (mut folder, mut number) = (out.join(&alias), 1);
    while folder.exists() {
        number += 1;
        folder = out.join(format!("{alias}-{number}"));
    }
    let manifest = Manifest { tape_flags: tape_flags.to_vec(), ..Manifest::new(&starting, settings.clone(), period) };
    let (mut saved, _) = SavedRun::begin(&folder, manifest, false)?;
    let mut instance = Instance::new(starting, settings, period, Mode::Trade { is_read: true });
    instance.attach(Box::new(Conversation::new(Box::new(Recital(answers.into_iter())))));
    saved.start(&mut tape, &mut instance)?;
    let mut batch = Batch::default();
    while tape.next_batch(&mut batch)? {
        instance.push(&batch)?;
        collect(&mut instance, &mut saved)?;
    }
    let mut result = instance.finish()?;
    collect(&mut instance, &mut saved)?;
    result.receipts.extend(tape.receipts());
    saved.finish(&result, &instance)?;
    Ok(folder)
}

fn collect(instance: &mut Instance, saved: &mut SavedRun) -> Result<(), StoreError> {
    instance.take_lines().into_iter().try_for_each(|lines| {
        saved.add(&lines.bytes);
        if lines.is_end { saved.close_session(instance.journal()) } else { Ok(()) }
    })
}

struct Recital(vec::IntoIter<Answer>);

impl Recital {
    fn answer(&mut self) -> Result<Answer, NoAnswer> {
        self.0.next().ok_or_else(|| NoAnswer::new("the tape has grown since the episode was played"))
    }
}

impl Author for Recital {
    fn wake(&mut self, _: &Frame) -> Result<Answer, NoAnswer> {
        self.answer()
    }

    fn rejected(&mut self, _: &Rejection) -> Result<Answer, NoAnswer> {
        self.answer()
    }
}
