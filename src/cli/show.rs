//! `kestrelc show`: prints the result of a saved run from its folder alone.

use std::io::{self, Write};
use std::path::PathBuf;

use super::failure::Failure;
use crate::report;
use crate::store::{Folder, MANIFEST};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `run --out` saved
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let folder = Folder::open(&arguments.folder)?;
    folder.check_finished()?;
    let (manifest, json) = (folder.manifest()?, folder.result_json()?);
    let (mut result, _) = folder.checked_result(&json)?;
    if arguments.json {
        return Ok(io::stdout().write_all(&json)?);
    }
    folder.complete(&mut result);
    let zone = folder.document(MANIFEST, &manifest.document, &manifest.imports)?.calendar.zone();
    let summary = report::summary(&arguments.folder.display().to_string(), &result, &zone);
    Ok(io::stdout().write_all(summary.as_bytes())?)
}
