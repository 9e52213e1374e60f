//! `kestrelc show`: prints the result of a saved run from its folder alone.

use std::io::{self, Write};
use std::path::PathBuf;

use super::failure::Failure;
use super::print;
use crate::diagnostic::printable;
use crate::live::{self, Shadow};
use crate::report;
use crate::store::{Folder, MANIFEST};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `run --out` or `trade` saved
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Set each fill of a run at a broker beside the simulator's for the same order
    #[arg(long, conflicts_with = "json")]
    against_simulator: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let folder = Folder::open(&arguments.folder)?;
    if arguments.against_simulator || (!folder.is_finished() && live::is_traded(&folder)) {
        return from_journal(arguments, &folder);
    }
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

/// A run at a broker can be shown while it runs, and after a kill.
fn from_journal(arguments: &Arguments, folder: &Folder) -> Result<(), Failure> {
    let name = arguments.folder.display().to_string();
    if !live::is_traded(folder) {
        return Err(Failure::Refused(format!("{name} has no fills of a broker's; name a folder that `trade` made")));
    }
    let manifest = folder.manifest()?;
    let zone = folder.document(MANIFEST, &manifest.document, &manifest.imports)?.calendar.zone();
    let shadow = arguments.against_simulator.then(|| Shadow::new(manifest.settings));
    let page = match live::replay::<Failure>(folder, shadow, |instance| {
        instance.take_lines();
        Ok(())
    })? {
        (result, _) if arguments.json => return print::json(&result),
        (result, Some(shadow)) => printable(&shadow.page(&result, &zone)),
        (result, None) => report::summary(&name, &result, &zone),
    };
    Ok(io::stdout().write_all(page.as_bytes())?)
}
