//! The starting document, whose limits hold whatever follows it, and the answers that are on their way.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::bytecode::Program;
use crate::check::typed::Checked;
use crate::market::Timestamp;
use crate::session::Settings;
use crate::session::log::{AnswerRecord, Header};

/// What a wake comes to. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub document: Option<Arc<Checked>>,
    pub flatten: bool,
    /// Why no good answer came.
    pub stand_down: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Documents {
    starting: Arc<Program>,
    header: Box<Header>,
    /// Each with the time until which `--agent-latency` delays it.
    delayed: VecDeque<(Timestamp, Decision)>,
}

impl Decision {
    pub(in crate::session) fn record(&self, time: Timestamp) -> AnswerRecord<'_> {
        AnswerRecord {
            time,
            document: self.document.as_ref().map(|document| document.canonical.as_str()),
            imports: self.document.as_ref().map_or(&[], |document| &document.imports),
            flatten: self.flatten,
            stand_down: self.stand_down.as_deref(),
            late: false,
        }
    }
}

impl Documents {
    pub fn new(starting: Arc<Program>, settings: &Settings) -> Self {
        let header =
            Box::new(Header::new(settings.changed(), &starting.document.canonical, &starting.document.imports));
        Self { starting, header, delayed: VecDeque::new() }
    }

    pub fn starting(&self) -> &Arc<Program> {
        &self.starting
    }

    pub fn is_revision(&self, standing: &Arc<Program>) -> bool {
        !Arc::ptr_eq(standing, &self.starting)
    }

    /// Whether a document would only replace itself.
    pub fn is_repeat(&self, new: &Checked, standing: &Program) -> bool {
        let latest = self.delayed.iter().rev().find_map(|(_, decision)| decision.document.as_ref());
        let latest = latest.unwrap_or(&standing.document);
        (&new.canonical, &new.imports) == (&latest.canonical, &latest.imports)
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn keep_only_hashes(&mut self) {
        self.header.keep_only_hashes();
    }

    pub fn name_in_header(&mut self, document: &Checked, settings: &Settings) {
        *self.header = Header::new(settings.changed(), &document.canonical, &document.imports);
        self.keep_only_hashes();
    }

    pub fn delay(&mut self, decision: Decision, due: Timestamp) {
        self.delayed.push_back((due, decision));
    }

    pub fn delayed(&self) -> impl DoubleEndedIterator<Item = &(Timestamp, Decision)> {
        self.delayed.iter()
    }

    /// An order to flatten stays.
    pub fn drop_delayed(&mut self) {
        self.delayed.iter_mut().for_each(|(_, decision)| decision.document = None);
    }

    #[inline(always)]
    pub fn next_due(&self) -> Timestamp {
        self.delayed.front().map_or(Timestamp::NEVER, |(due, _)| *due)
    }

    pub fn take_due(&mut self, now: Timestamp) -> Option<(Timestamp, Decision)> {
        self.delayed.pop_front_if(|(due, _)| *due <= now)
    }
}
