//! What a Session leaves behind: its Bus, whose SHA-256 is its id, and the Blotter that is summed from it. It holds
//! facts, and no English.

mod backlog;
mod blotter;
mod digest;
mod header;
mod inbox;
mod line;
mod note;
mod record;

use sha2::{Digest, Sha256};

pub use backlog::Backlog;
use blotter::OpenBlotter;
pub use blotter::{Blotter, Fill, HeldPosition, RoundTrip, Wake};
pub use digest::EventDigest;
pub use header::Header;
pub use inbox::{Inbox, InboxEvent, Item};
use line::{Drafts, Text};
pub use note::Note;
pub use record::*;

use crate::market::Timestamp;

/// Hashes each record, and folds it into the Blotter. One serves Session after Session, so that it keeps its memory.
#[derive(Default)]
pub struct Log {
    hash: Sha256,
    drafts: Drafts,
    unread: Text,
    /// Whether the bytes are kept until someone takes them.
    is_read: bool,
    /// Where records that nobody reads are written and hashed, if not here, with those that have yet to go there.
    backlog: Option<(Backlog, Drafts)>,
    blotter: OpenBlotter,
    /// Kept only for an author.
    inbox: Option<Inbox>,
}

impl Log {
    /// Records go on in pieces of this size, which stay in the processor's nearest cache.
    const PIECE: usize = 2048;

    /// Its Blotters lack their ids, which the `backlog` gives.
    pub fn hashed_in(backlog: Backlog) -> Self {
        Self { backlog: Some((backlog, Drafts::default())), ..Self::default() }
    }

    pub fn open(&mut self, is_read: bool, inbox: Option<Inbox>) {
        (self.is_read, self.inbox) = (is_read, inbox);
    }

    #[inline(always)]
    pub fn write(&mut self, record: Record) {
        self.drafts.add(&record);
        if self.inbox.is_some() || self.drafts.size() > Self::PIECE {
            self.pass_on(&record);
        }
        self.blotter.absorb(record);
    }

    #[inline(never)]
    pub fn note(&mut self, time: Timestamp, note: Note) {
        self.write(Record::Receipt { time, count: 1, note });
    }

    #[inline(never)]
    fn pass_on(&mut self, latest: &Record) {
        if let Some(inbox) = &mut self.inbox {
            inbox.absorb(latest, self.blotter.ordinal);
        }
        match &mut self.backlog {
            Some((backlog, piece)) => backlog.add(piece, &mut self.drafts, false),
            None => self.drafts.write(&mut self.unread),
        }
        if !self.is_read {
            self.hash.update(self.unread.take());
        }
    }

    pub fn ordinal(&self) -> u32 {
        self.blotter.ordinal
    }

    pub fn fills(&self) -> &[Fill] {
        &self.blotter.fills
    }

    pub fn inbox(&self) -> Option<&Inbox> {
        self.inbox.as_ref()
    }

    pub fn inbox_mut(&mut self) -> Option<&mut Inbox> {
        self.inbox.as_mut()
    }

    /// The lines written since the last call.
    pub fn take_lines(&mut self) -> Vec<u8> {
        self.drafts.write(&mut self.unread);
        let lines = self.unread.take();
        self.hash.update(lines);
        if self.is_read { lines.to_vec() } else { Vec::new() }
    }

    pub fn take_inbox(&mut self) -> Inbox {
        self.inbox.take().unwrap_or_default()
    }

    /// Gives the Blotter, and the lines that had not been taken.
    pub fn finish(&mut self) -> (Blotter, Vec<u8>) {
        if let Some((backlog, piece)) = &mut self.backlog {
            backlog.add(piece, &mut self.drafts, true);
            return (self.blotter.close(String::new()), Vec::new());
        }
        let lines = self.take_lines();
        (self.blotter.close(hex(std::mem::take(&mut self.hash))), lines)
    }
}

/// Formatting would take longer than all that a quiet Session hashes.
fn hex(hash: Sha256) -> String {
    let digit = |half: u8| b"0123456789abcdef"[usize::from(half)];
    let text: [u8; 32] = hash.finalize().into();
    String::from_utf8(text.map(|byte| [digit(byte >> 4), digit(byte & 15)]).as_flattened().into()).unwrap_or_default()
}
