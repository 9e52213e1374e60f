//! Every fill of a run, as CSV.

use crate::instance::InstanceBlotter;

pub fn fills_csv(result: &InstanceBlotter) -> Result<Vec<u8>, csv::Error> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.write_record(["session", "time", "plan", "symbol", "side", "qty", "price", "fee", "reason"])?;
    for session in &result.sessions {
        for fill in &session.fills {
            let (plan, symbol) = (as_text(&fill.plan), as_text(fill.symbol.as_str()));
            writer.serialize((
                session.ordinal,
                fill.time,
                plan,
                symbol,
                fill.side,
                fill.qty,
                fill.price,
                fill.fee,
                fill.reason,
            ))?;
        }
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

/// Keeps a spreadsheet from reading a name as a formula.
fn as_text(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name.to_owned() }
}
