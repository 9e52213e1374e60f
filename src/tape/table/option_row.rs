//! The rows of an option chain, which may spell a contract in parts and carry its underlier's price.

use jiff::civil::Weekday;

use super::{Field, Record};
use crate::market::{Contract, Price, Right, Symbol, SymbolId, Timestamp, Zone};
use crate::tape::builder::Builder;
use crate::tape::error::{Fault, quoted};
use crate::tape::stamp::Stamp;

/// The unit in which an option's symbol holds its strike.
const THOUSANDTH: i64 = 1_000_000;

/// The option that a chain's row is about, after handing over its underlier's price if it has one.
pub fn contract_of(record: &Record, stamp: Stamp, builder: &mut Builder) -> Result<Option<SymbolId>, Fault> {
    if !Field::OF_CHAINS.iter().any(|field| record.has(*field)) {
        return Ok(None);
    }
    let Some(contract) = contract(record, builder)? else {
        if record.has(Field::UnderlierPrice) && record.first_text(&[Field::Symbol, Field::Contract]).is_none() {
            let cause =
                "this row has an underlier's price but no option; name its column, as in --columns contract=HEADING";
            return Err(Fault::OfFile(cause.into()));
        }
        return Ok(None);
    };
    // An adjusted contract's row may price what it delivers rather than the share.
    let is_adjusted = contract.root.as_str().ends_with(|c: char| c.is_ascii_digit());
    if let Some(price) =
        record.amount::<Price>(Field::UnderlierPrice)?.filter(|price| *price != Price::ZERO && !is_adjusted)
    {
        builder.underlier_price(stamp, &contract.underlier(), price)?;
    }
    builder.names.contract_id(&contract).map(Some)
}

fn contract(record: &Record, builder: &mut Builder) -> Result<Option<Contract>, Fault> {
    // Read even where it is not needed, since it may be the one date that shows the order of day and month.
    let expiry = record.first_text(&[Field::Expiry]).map(|text| builder.stamps.read(text, builder.place.line));
    let spelled = |field| Contract::parse(&Contract::normalize(Symbol::new(record.text(field))).ok()?);
    if let Some(contract) = spelled(Field::Contract).or_else(|| spelled(Field::Symbol)) {
        return builder.names.renamed(contract).map(Some);
    }
    let Some(strike) = record.amount::<Price>(Field::Strike)? else { return Ok(None) };
    let lacks = |field: Field| match (record.has(field), field.name()) {
        (true, name) => Fault::OfRow(format!("this row has a strike but no {name}")),
        (false, name) => Fault::OfFile(format!(
            "this row has a strike but no {name}; name its column, as in --columns {name}=HEADING"
        )),
    };
    let expiry = Zone::UTC.date(Timestamp(expiry.ok_or_else(|| lacks(Field::Expiry))??.wall));
    let right = match record.text(Field::Right).to_ascii_lowercase().as_str() {
        "c" | "call" | "calls" => Right::Call,
        "p" | "put" | "puts" => Right::Put,
        "" => return Err(lacks(Field::Right)),
        other => return Err(format!("{} is neither call nor put", quoted(other)).into()),
    };
    if strike <= Price::ZERO || strike >= Contract::STRIKE_LIMIT || strike.0 % THOUSANDTH != 0 {
        return Err(format!("the strike, {strike}, is not from 0.001 to 99999.999 in whole thousandths").into());
    }
    // OptionMetrics has the root at the start of a longer name.
    if let Some(root) = record.first_text(&[Field::Root, Field::Symbol]).and_then(|name| name.split(' ').next()) {
        let root = Symbol::new(root.trim_start_matches(['^', '$']));
        return builder.names.renamed(Contract { root, expiry, right, strike }).map(Some);
    }
    // Of an index's options, only those of a third Friday are sure to have the root that settles in the morning.
    let underlier = builder.names.resolve("")?;
    let is_monthly = expiry.nth_weekday_of_month(3, Weekday::Friday).is_ok_and(|third| third == expiry);
    let root = Contract::root_on(&underlier).filter(|_| !is_monthly).unwrap_or(underlier);
    Ok(Some(Contract { root, expiry, right, strike }))
}
