//! What a Session leaves behind: its Bus, whose SHA-256 is its id, and the Blotter that is summed from it. It holds
//! facts, and no English.

mod backlog;
mod blotter;
mod digest;
mod header;
mod inbox;
mod line;
mod lists;
mod note;
mod record;

use sha2::{Digest, Sha256};

pub use backlog::Backlog;
use blotter::OpenBlotter;
pub use blotter::{Blotter, Fill, HeldPosition, RoundTrip, Wake};
pub use digest::EventDigest;
pub use header::Header;
pub use inbox::{Inbox, InboxEvent, Item};
use line::{Drafts, Writer};
pub use lists::LAST_FILLS;
use lists::Lister;
pub use note::Note;
pub use record::*;

use crate::market::{Timestamp, rarely};

/// Hashes each record, and folds it into the Blotter. One serves Session after Session, so that it keeps its memory.
#[derive(Default)]
pub struct Log {
    hash: Sha256,
    drafts: Drafts,
    writer: Writer,
    /// Whether the bytes are kept until someone takes them.
    is_read: bool,
    /// Where records that nobody reads are written, hashed and listed, if not here.
    backlog: Option<Backlog>,
    blotter: OpenBlotter,
    lister: Lister,
    /// Kept only for an author.
    inbox: Option<Inbox>,
}

impl Log {
    /// Records go on in pieces of this size, which stay in the cache and are quick to copy.
    const PIECE: usize = 16 << 10;

    /// Its Blotters lack their ids and long lists, which the `backlog` gives.
    pub fn written_in(backlog: Backlog) -> Self {
        Self { backlog: Some(backlog), ..Self::default() }
    }

    /// Its Blotters list their round trips, but no fills or wakes.
    pub fn of_trades() -> Self {
        Self { lister: Lister::of_trades(), ..Self::default() }
    }

    pub fn open(&mut self, is_read: bool, inbox: Option<Inbox>) {
        (self.is_read, self.inbox) = (is_read, inbox);
    }

    #[inline(always)]
    pub fn write(&mut self, record: Record) {
        let is_drafted = self.drafts.add_brief(&record);
        // A call that borrowed the record would force it out of the registers.
        if self.inbox.is_some() || !is_drafted {
            return rarely(move || self.write_rest(record, is_drafted));
        }
        self.absorb(record);
    }

    #[inline(never)]
    fn write_rest(&mut self, record: Record, is_drafted: bool) {
        if !is_drafted {
            self.drafts.add_line(&record);
        }
        if let Some(inbox) = &mut self.inbox {
            inbox.absorb(&record, self.blotter.ordinal);
        }
        self.absorb(record);
    }

    #[inline(always)]
    fn absorb(&mut self, record: Record) {
        if self.backlog.is_none() {
            self.lister.absorb(&record);
        }
        self.blotter.absorb(record);
        if self.drafts.size() > Self::PIECE {
            self.pass_on();
        }
    }

    #[inline(never)]
    pub fn note(&mut self, time: Timestamp, note: Note) {
        self.write(Record::Receipt { time, count: 1, note });
    }

    #[inline(never)]
    fn pass_on(&mut self) {
        match &self.backlog {
            Some(backlog) => backlog.add(&mut self.drafts, false),
            None => self.writer.write(&mut self.drafts, |_| {}),
        }
        if !self.is_read {
            self.hash.update(self.writer.lines.take());
        }
    }

    /// It must follow any change in the text that a `Name`'s number stands for.
    pub fn forget_names(&mut self) {
        self.drafts.forget_names();
    }

    pub fn ordinal(&self) -> u32 {
        self.blotter.ordinal
    }

    pub fn fills(&self) -> &[Fill] {
        &self.lister.fills
    }

    pub fn inbox(&self) -> Option<&Inbox> {
        self.inbox.as_ref()
    }

    pub fn inbox_mut(&mut self) -> Option<&mut Inbox> {
        self.inbox.as_mut()
    }

    /// The lines written since the last call.
    pub fn take_lines(&mut self) -> Vec<u8> {
        self.writer.write(&mut self.drafts, |_| {});
        let lines = self.writer.lines.take();
        self.hash.update(lines);
        if self.is_read { lines.to_vec() } else { Vec::new() }
    }

    pub fn take_inbox(&mut self) -> Inbox {
        self.inbox.take().unwrap_or_default()
    }

    /// Gives the Blotter, and the lines that had not been taken.
    pub fn finish(&mut self) -> (Blotter, Vec<u8>) {
        let mut blotter = self.blotter.close();
        if let Some(backlog) = &self.backlog {
            backlog.add(&mut self.drafts, true);
            return (blotter, Vec::new());
        }
        let lines = self.take_lines();
        blotter.sim_run_id = hex(std::mem::take(&mut self.hash)).into();
        self.lister.close().give_to(&mut blotter);
        (blotter, lines)
    }
}

/// Formatting would take longer than all that a quiet Session hashes.
fn hex(hash: Sha256) -> String {
    let digit = |half: u8| b"0123456789abcdef"[usize::from(half)];
    let text: [u8; 32] = hash.finalize().into();
    String::from_utf8(text.map(|byte| [digit(byte >> 4), digit(byte & 15)]).as_flattened().into()).unwrap_or_default()
}
