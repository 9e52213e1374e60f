//! `kestrelc explain`: why a rule exists, with a wrong and a right example.

use std::io::{self, Write};

use super::failure::Failure;
use crate::check::explain;

#[derive(clap::Args)]
pub struct Arguments {
    /// A diagnostic's code, such as E0301; without one, every code is listed
    code: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    let Some(code) = &arguments.code else {
        return Ok(explain::pages().try_for_each(|page| writeln!(out, "{}  {}", page.code, page.title))?);
    };
    let page = explain::find(code).map_err(|nearest| {
        let nearest = nearest.map(|page| format!("; the nearest is {} ({})", page.code, page.title));
        Failure::Usage(format!(
            "there is no code `{code}`{}\n`kestrelc explain` lists them all",
            nearest.unwrap_or_default()
        ))
    })?;
    Ok(write!(out, "{page}")?)
}
