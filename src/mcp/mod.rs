//! An agent's tools, served over the Model Context Protocol on standard input and output.
//!
//! The `server` knows the protocol and holds the one exit through the fence. The `toolbox` answers the calls
//! that `tools` declares, with tapes from the `shelf`.

mod documents;
mod episode;
mod input;
mod play;
mod saving;
mod server;
mod shelf;
mod survey;
mod toolbox;
mod tools;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

pub use server::serve;
pub use shelf::Shelf;

use crate::check::typed::Checked;
use crate::session::Settings;

/// The same as the main thread's, so that a document which `run` takes is taken here.
const STACK_BYTES: usize = 8 << 20;

/// All that is fixed at launch.
pub struct Launch {
    pub shelf: Shelf,
    pub settings: Settings,
    /// The starting document of every run.
    pub envelope: Option<Arc<Checked>>,
    pub has_episodes: bool,
    /// How many of a tape's first Sessions only warm the series.
    pub warm_up: usize,
    /// Where episodes are saved, and the flags that their tapes are read with.
    pub out: Option<PathBuf>,
    pub tape_flags: Vec<String>,
}

/// A tool's text, or that of its error. Neither has passed the fence yet.
type Reply = Result<String, String>;

/// Tells the operator what the agent must not see.
fn log(message: impl Display) {
    // With standard error closed there is nowhere left to say it.
    let _ = writeln!(io::stderr(), "{}", crate::diagnostic::printable(&message.to_string()));
}
