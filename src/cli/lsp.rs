//! `kestrelc lsp`: serves an editor over the Language Server Protocol.

use std::io;
use std::sync::Arc;

use super::failure::Failure;
use super::imports::Disk;
use crate::lsp::{self, Ending};

#[derive(clap::Args)]
pub struct Arguments {
    /// Changes nothing; some editors always pass it
    #[arg(long)]
    stdio: bool,
}

pub fn run(_: &Arguments) -> Result<(), Failure> {
    let disk = Arc::new(Disk { document: String::new() });
    match lsp::serve(&mut io::stdin().lock(), &mut io::BufWriter::new(io::stdout().lock()), disk)? {
        Ending::AfterShutdown => Ok(()),
        Ending::Abrupt => Err(Failure::Reported),
    }
}
