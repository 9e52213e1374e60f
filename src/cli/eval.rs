//! `kestrelc eval`: an expression after each tick, as CSV.

use std::io;
use std::sync::Arc;

use super::failure::Failure;
use super::flags::{CalendarFlag, TapeFlags};
use super::play::play;
use super::{document, files, print};
use crate::check::check_expression;
use crate::check::typed::{Pane, Type};
use crate::instance::{Instance, Period};
use crate::market::{Batch, Contract, Duration, EventKind, Symbol, TimeOfDay};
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
    #[command(flatten)]
    calendar: CalendarFlag,
    /// The symbol that the series read [default: the tape's first]
    #[arg(long)]
    symbol: Option<String>,
    #[command(flatten)]
    tape: TapeFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let calendar = arguments.calendar.get();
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
    files::compose_stream(io::stdout().lock(), |rows| {
        writeln!(rows, "time,value")?;
        play(&mut tape, &mut instance, true, |instance| {
            let mut observed = instance.take_observed().into_iter();
            Ok(observed.try_for_each(|(time, value)| writeln!(rows, "{time},{}", text(value, ty)))?)
        })?;
        others.iter().find(|symbol| !instance.has_priced(symbol)).map_or(Ok(()), |missing| {
            let mend = format!("add a tape, or read a file as it with {missing}=FILE");
            Err(Failure::Refused(format!("the tapes have no prices for {missing}, which `of` names; {mend}")))
        })
    })?;
    print::receipts(&tape.receipts());
    Ok(())
}

/// The first instrument that is not an option, and if possible not one that `of` names.
fn first_symbol(batch: &Batch, named_by_of: &[Symbol]) -> Option<Symbol> {
    let prints = batch.events.iter().filter(|event| !matches!(event.kind, EventKind::Regime(_) | EventKind::Clock));
    let symbols = prints.map(|event| &batch.new_symbols[event.symbol.index()]);
    symbols.min_by_key(|symbol| (Contract::parse(symbol).is_some(), named_by_of.contains(symbol))).cloned()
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
