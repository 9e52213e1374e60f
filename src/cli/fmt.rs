//! `kestrelc fmt`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::failure::{self, Failure};
use super::{document, files};
use crate::check;
use crate::diagnostic::{Sources, printable};

#[derive(clap::Args)]
pub struct Arguments {
    /// The documents, or folders of them; `-` formats standard input to standard output
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write nothing; name the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let paths = document::paths(&arguments.files)?;
    // A file that cannot be read stops the command before it has changed any.
    let texts = paths.iter().map(|path| document::read_to_rewrite(path)).collect::<Result<Vec<_>, _>>()?;
    // A failed print must not leave the other files undone.
    let (mut ok, mut printed) = (true, Ok(()));
    for (path, text) in paths.iter().zip(&texts) {
        match formatted(path, text) {
            None => ok = false,
            Some(formatted) if path == "-" && !arguments.check => {
                printed = printed.and(io::stdout().write_all(formatted.as_bytes()))
            }
            Some(formatted) if formatted == *text => {}
            Some(_) if arguments.check => {
                ok = false;
                printed = printed.and(tell(path, "not formatted"));
            }
            Some(formatted) => {
                files::write_whole(path, formatted.as_bytes())?;
                printed = printed.and(tell(path, "formatted"));
            }
        }
    }
    failure::verdict(ok, printed.map_err(Failure::from))
}

/// Prints the errors of a text that does not parse.
fn formatted(path: &Path, text: &str) -> Option<String> {
    let report = |diagnostics: Vec<_>| {
        let mut sources = Sources::default();
        sources.add(document::name_of(path), text);
        document::print_diagnostics(&diagnostics, &sources);
    };
    check::format(text).map_err(report).ok()
}

fn tell(path: &Path, verdict: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}: {verdict}", printable(&document::name_of(path)).replace('\n', "\u{fffd}"))
}
