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
use crate::market::{Batch, Calendar, Contract, EventKind, Needs, Number, Symbol};
use crate::report::time_of_day;
use crate::series::Value;
use crate::session::{Mode, Settings};
use crate::tape::{Tape, TapeOptions};

/// How far into a tape its first symbol is sought.
const MAX_BATCHES_SEARCHED: usize = 256;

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
    let others = document::DocumentIo::default().accept(check(Symbol::new("")))?.symbols().split_off(1);
    let symbols = named.iter().flat_map(|named| [named].into_iter().chain(&others)).cloned().collect();
    let options = TapeOptions {
        unnamed: named.clone(),
        only_reports_splits: true,
        ..arguments.tape.options(Needs { symbols, ..calendar.into() })
    };
    let mut tape = Tape::open(&arguments.tapes, &options)?;
    let mut batches = Vec::new();
    let symbol = named.map_or_else(|| first_symbol(&mut tape, &others, &mut batches), Ok)?;
    let document = check(symbol.clone()).checked.ok_or(Failure::Reported)?;
    let Pane::Show { value, .. } = document.views[0].panes[0] else { return Err(Failure::Reported) };
    let ty = document.exprs[value].ty;

    let mut instance = Instance::new(Arc::new(document), Settings::default(), Period::default(), Mode::Observe);
    batches.into_iter().try_for_each(|batch| instance.push(&batch))?;
    let mut receipts = Vec::new();
    files::compose_stream(io::stdout().lock(), |rows| {
        writeln!(rows, "time,value")?;
        let result = play(&mut tape, &mut instance, true, |instance| {
            let mut observed = instance.take_observed().into_iter();
            Ok(observed.try_for_each(|(time, value)| writeln!(rows, "{time},{}", text(value, ty, calendar)))?)
        });
        receipts = result?.receipts;
        others.iter().chain([&symbol]).find(|symbol| !instance.has_priced(symbol)).map_or(Ok(()), |missing| {
            let mend =
                format!("add a tape, read a file as it with {missing}=FILE, or name its market, as with --crypto");
            Err(Failure::Refused(format!("the tapes have no prices for {missing} inside a Session; {mend}")))
        })
    })?;
    print::receipts(&receipts);
    Ok(())
}

/// The first instrument that `of` does not name, an option standing for its underlier. What is read on the way
/// goes into `batches`.
fn first_symbol(tape: &mut Tape, named_by_of: &[Symbol], batches: &mut Vec<Batch>) -> Result<Symbol, Failure> {
    let (mut names, mut batch) = (Vec::new(), Batch::default());
    while tape.next_batch(&mut batch)? {
        names.extend_from_slice(&batch.new_symbols);
        let prints = batch.events.iter().filter(|event| {
            !matches!(event.kind, EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock)
        });
        let found = (prints.map(|event| &names[event.symbol.index()]))
            .map(|name| Contract::parse(name).map_or(name.clone(), |contract| contract.underlier()))
            .find(|symbol| !named_by_of.contains(symbol));
        batches.push(std::mem::take(&mut batch));
        match found {
            Some(symbol) => return Ok(symbol),
            None if batches.len() < MAX_BATCHES_SEARCHED => {}
            None => {
                return Err(Failure::Usage("the tapes do not soon show which symbol to read; give --symbol".into()));
            }
        }
    }
    named_by_of.first().cloned().ok_or_else(|| Failure::Refused("the tapes hold no prices".into()))
}

/// A Percent is a fraction of one, and a Duration is in seconds, so that a spreadsheet can use them.
fn text(value: Value, ty: Type, calendar: Calendar) -> String {
    match (value.to_number(), ty) {
        (None, _) => String::new(),
        (_, Type::Bool) => value.is_true().to_string(),
        (_, Type::Clock) => time_of_day(value, calendar.opens_on_the_eve()),
        (Some(number), _) if number.abs().0 == Number::LIMIT => format!("{:.14e}", value.to_f64().unwrap_or_default()),
        (Some(number), _) => number.to_string(),
    }
}
