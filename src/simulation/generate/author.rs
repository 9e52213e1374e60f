//! An author whose answers depend only on a seed and the time of the wake, so that any Session can be run again.

use super::dice::Dice;
use super::document::Document;
use super::tape::Tape;
use crate::simulation::calendar::{Exchange, Time};

/// The file that every path of an `IMPORT` leads to.
pub const LIBRARY: &str = "USING AAA RISK shorts 900%
    PLAN p0 budget 1R repeat 9 DO short $5000 STOP 1% RELOAD WHEN spot < close(tick, 1) short $3000 max 9
    LET far = 30%";

/// Each takes over the name `p0`, whichever side that was on.
const ATTEMPTS: [&str; 7] = [
    "USING AAA RISK shorts 900% PLAN p0 budget 1R repeat 9 DO short $9000 STOP 1% PLAN p1 budget 1R DO short 0.5R STOP 0.5%",
    "USING AAA RISK shorts 900% PLAN p0 budget 1R DO short $500 STOP highest(400, 1d)",
    "USING AAA RISK shorts 900% PLAN p0 budget 1R DO short $500 STOP 1% WHEN spot < 0.01",
    "USING AAA RISK shorts 900% PLAN p0 budget 1R DO short $500 @ stop spot STOP if(position == 0, spot + 1%, spot + 30%) peg",
    "IMPORT p0 FROM library USING AAA",
    "IMPORT p0 FROM library USING AAA RISK shorts 900%",
    "IMPORT far FROM library USING AAA RISK shorts $900 PLAN p0 budget 1R DO short $500 STOP far",
];

#[derive(Clone)]
pub struct Author {
    seed: u64,
    /// The run's first document, changed copies of it, and documents that have nothing to do with it.
    pub documents: Vec<String>,
    /// From this index on they try to get round the rules on shorts, and some do not check.
    pub hostile: usize,
    /// Whether its documents get the review that a real author's do. Without it the engine must hold the limits alone.
    pub is_reviewed: bool,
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
        let hostile = documents.len();
        let has_shorts = text.contains("short ");
        let (from, to) = if has_shorts { ("short ", "buy ") } else { ("buy ", "short ") };
        let unlimited = String::from_iter(text.split_inclusive('\n').filter(|line| !line.starts_with("RISK shorts")));
        let attempts = [
            format!("RISK shorts 900%\n{unlimited}"),
            format!("RISK shorts 900%\n{}", unlimited.replace(from, to)),
            unlimited,
            text.replace("STOP", "STOP 40% # "),
            text.replace("STOP", "# "),
        ];
        let attempts = Vec::from_iter(attempts.into_iter().chain(ATTEMPTS.map(String::from)));
        documents.extend(
            (0..if tape.exchange == Exchange::Nyse { 4 } else { 0 })
                .map(|_| attempts[dice.between(0, attempts.len() as i64 - 1) as usize].clone()),
        );
        Self { seed: dice.between(0, i64::MAX - 1) as u64, documents, hostile, is_reviewed: false }
    }

    pub fn reviewed(dice: &mut Dice, documents: Vec<String>) -> Self {
        Self { seed: dice.between(0, i64::MAX - 1) as u64, hostile: documents.len(), documents, is_reviewed: true }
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
