//! An author whose answers depend only on a seed and the time of the wake, so that any Session can be run again.

use super::dice::Dice;
use super::document::Document;
use super::tape::Tape;
use crate::simulation::calendar::Time;

#[derive(Clone)]
pub struct Author {
    seed: u64,
    /// The run's first document, changed copies of it, and documents that have nothing to do with it.
    pub documents: Vec<String>,
}

#[derive(Default)]
pub struct Answer {
    /// An index into the author's documents.
    pub document: Option<usize>,
    pub flatten: bool,
    pub stands_down: bool,
}

impl Author {
    pub(super) fn new(dice: &mut Dice, tape: &Tape, first: &Document) -> Self {
        let text = &first.text;
        let mut documents = vec![
            text.clone(),
            // The last plan alone changes.
            text.clone() + "EXIT time_held > 200m\n",
            text.replace("STOP -1%", "STOP -0.1%").replace("STOP -0.2%", "STOP -2%").replace("TP +0.2%", "TP +0.4%"),
            text.replace("PLAN p0", "PLAN q0"),
        ];
        documents.extend((0..2).map(|_| Document::new(dice, tape).text));
        Self { seed: dice.between(0, i64::MAX - 1) as u64, documents }
    }

    pub fn answer(&self, time: Time) -> Answer {
        let dice = &mut Dice(self.seed ^ time as u64);
        let document = Some(dice.between(0, self.documents.len() as i64 - 1) as usize);
        match dice.between(1, 24) {
            1..=8 => Answer { document, ..Answer::default() },
            9 => Answer { document, flatten: true, ..Answer::default() },
            10 | 11 => Answer { flatten: true, ..Answer::default() },
            12 => Answer { stands_down: true, ..Answer::default() },
            _ => Answer::default(),
        }
    }
}
