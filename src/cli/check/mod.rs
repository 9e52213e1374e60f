//! `kestrelc check`.

pub mod json;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::failure::{self, Failure};
use super::files::write_whole;
use super::flags::SettingsFlags;
use super::{document, print};
use crate::check::{self, Analysis, Readings};
use crate::diagnostic::{Diagnostic, FileId, printable};
use crate::report::{counted, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// Documents or folders of them; `-` reads standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print the diagnostics and plans as JSON
    #[arg(long)]
    json: bool,
    /// Apply the fixes that are certain; mended standard input goes to standard output
    #[arg(long)]
    fix: bool,
    /// Exit with 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    settings: SettingsFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (mut analyses, mut mended_input) = (Vec::new(), None);
    for path in document::paths(&arguments.files)? {
        let analysis = if arguments.fix { fix(&path)? } else { document::analyse(&path, &[])? };
        if arguments.fix && path == *"-" {
            mended_input = Some(analysis.sources.text(FileId::ROOT).to_owned());
        }
        analyses.push(analysis.for_account(arguments.settings.settings().account()));
    }
    let passes = |analysis: &Analysis| {
        analysis.checked.is_some() && (!arguments.deny_warnings || analysis.diagnostics.is_empty())
    };
    let ok = analyses.iter().all(passes);
    let printed = match mended_input {
        text if arguments.json => super::print::json(&json::report(&analyses, ok, text)),
        Some(text) => {
            print_text(&analyses, &mut io::stderr()).and_then(|()| Ok(io::stdout().write_all(text.as_bytes())?))
        }
        None => print_text(&analyses, &mut io::stdout()),
    };
    failure::verdict(ok, printed)
}

fn fix(path: &Path) -> Result<Analysis, Failure> {
    let mended = check::mend(&document::read_to_rewrite(path)?, |text| document::analyse_text(path, text, &[]));
    if !mended.applied.is_empty() && path != "-" {
        write_whole(path, mended.text.as_bytes())?;
    }
    for (line, title) in &mended.applied {
        print::aside(format_args!("fixed {}:{line}: {title}", document::name_of(path)));
    }
    Ok(mended.analysis)
}

fn print_text(analyses: &[Analysis], out: &mut impl Write) -> Result<(), Failure> {
    for analysis in analyses {
        document::print_diagnostics(&analysis.diagnostics, &analysis.sources);
        out.write_all(printable(&verdict(analysis)).as_bytes())?;
    }
    Ok(())
}

/// A line that counts what was found, and the plans if they may run.
pub fn verdict(analysis: &Analysis) -> String {
    let errors = analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let (fixable, errors) = (errors.clone().filter_map(Diagnostic::sure_fix).count(), errors.count());
    let mut verdict = vec![match &analysis.checked {
        Some(checked) => format!("ok, {}", counted(checked.plans.len(), "plan")),
        None if fixable > 0 => format!("{} ({fixable} that --fix mends)", counted(errors, "error")),
        None => counted(errors, "error"),
    }];
    let warnings = analysis.diagnostics.len() - errors;
    verdict.extend((warnings > 0).then(|| counted(warnings, "warning")));
    format!("{}: {}\n{}", analysis.sources.name(FileId::ROOT), verdict.join(", "), plans(analysis))
}

fn plans(analysis: &Analysis) -> String {
    let Some(document) = &analysis.checked else { return String::new() };
    let rows = document.plans.iter().map(|plan| {
        let each = if plan.using.is_watchlist() { " a symbol" } else { "" };
        let reason = check::prove(plan, document, &analysis.sources).reason;
        vec![plan.name.clone(), format!("risks at most {}{each}", plan.budget), format!("bounded by {reason}")]
    });
    let rows = table("lll", &rows.collect::<Vec<_>>());
    let readings = Readings::new(document, &analysis.account);
    let plans = rows.lines().zip(&document.plans);
    plans.map(|(row, plan)| format!("{row}\n    {}\n", readings.of(plan).join("\n    "))).collect()
}
