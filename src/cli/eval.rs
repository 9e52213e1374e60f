//! `kestrelc eval`: an expression after each tick, as CSV.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Arc;

use super::failure::Failure;
use super::tape_flags::TapeFlags;
use super::{document, run};
use crate::check::check_expression;
use crate::check::typed::{Pane, Type};
use crate::instance::{Instance, Period};
use crate::market::{Batch, Calendar, Duration, EventKind, Symbol, TimeOfDay};
use crate::series::Value;
use crate::session::{Mode, Settings};
use crate::tape::Tape;

#[derive(clap::Args)]
pub struct Arguments {
    /// The expression, such as 'rsi(14, 5m)'
    #[arg(allow_hyphen_values = true)]
    expr: String,
    /// Market data: files, folders, - or SYMBOL=path
    #[arg(required = true, value_name = "TAPE")]
    tapes: Vec<String>,
    /// Use the calendar of UTC days, rather than the NYSE's
    #[arg(long)]
    crypto: bool,
    /// The symbol that the series read [default: the tape's first]
    #[arg(long)]
    symbol: Option<String>,
    #[command(flatten)]
    tape: TapeFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let calendar = if arguments.crypto { Calendar::Crypto } else { Calendar::Nyse };
    let check = |symbol| check_expression(&arguments.expr, calendar, symbol);
    let named = arguments.symbol.as_deref().map(Symbol::new);
    // The expression is checked before any tape is opened, and bound to its symbol afterwards.
    let others = document::accept(check(Symbol::new("")))?.symbols().split_off(1);
    let mut tape = Tape::open(&arguments.tapes, &arguments.tape.options(calendar, named.iter().cloned().collect()))?;
    let mut batch = Batch::default();
    tape.next_batch(&mut batch)?;
    let symbol = named.or_else(|| first_symbol(&batch, &others)).unwrap_or_else(|| Symbol::new(""));
    let document = check(symbol).checked.ok_or(Failure::Reported)?;
    let Pane::Show { value, .. } = document.views[0].panes[0] else { return Err(Failure::Reported) };
    let ty = document.exprs[value].ty;

    let mut instance = Instance::new(Arc::new(document), Settings::default(), Period::default(), Mode::Observe);
    instance.push(&batch)?;
    // Rows wait in a file, so that a tape which is refused at its end leaves no partial result.
    let mut rows = BufWriter::new(tempfile::spooled_tempfile(1 << 24));
    writeln!(rows, "time,value")?;
    run::play(&mut tape, &mut instance, !io::stdout().is_terminal(), |instance| {
        Ok(instance
            .take_observed()
            .into_iter()
            .try_for_each(|(time, value)| writeln!(rows, "{time},{}", text(value, ty)))?)
    })?;
    if let Some(missing) = others.iter().find(|symbol| !instance.has_priced(symbol)) {
        return Err(Failure::Refused(format!(
            "the tapes have no prices for {missing}, which `of` names; add a tape, or read a file as it with {missing}=FILE"
        )));
    }
    let mut rows = rows.into_inner().map_err(io::Error::from)?;
    io::Seek::rewind(&mut rows)?;
    io::copy(&mut rows, &mut io::stdout().lock())?;
    Ok(())
}

/// The first instrument that is not an option, and if possible not one that `of` names.
fn first_symbol(batch: &Batch, named_by_of: &[Symbol]) -> Option<Symbol> {
    let prints = batch.events.iter().filter(|event| !matches!(event.kind, EventKind::Regime(_) | EventKind::Clock));
    let symbols = prints.map(|event| &batch.new_symbols[event.symbol.index()]);
    symbols
        .min_by_key(|symbol| (crate::market::Contract::parse(symbol).is_some(), named_by_of.contains(symbol)))
        .cloned()
}

/// A Percent is a fraction of one, and a Duration is in seconds, so that a spreadsheet can use them.
fn text(value: Value, ty: Type) -> String {
    match (value.to_number(), ty) {
        (None, _) => String::new(),
        (_, Type::Bool) => value.is_true().to_string(),
        (Some(seconds), Type::Clock) => {
            TimeOfDay { seconds: (seconds.0 / i128::from(Duration::seconds(1).0)) as u32 }.to_string()
        }
        (Some(number), _) => number.to_string(),
    }
}
