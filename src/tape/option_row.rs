//! The rows of an option chain, which may spell a contract in parts and carry its underlier's price.

use std::borrow::Cow;

use crate::market::{Contract, Price, Right, Symbol, Timestamp, Zone};
use crate::tape::builder::Builder;
use crate::tape::columns::Field;
use crate::tape::error::quoted;
use crate::tape::record::Record;
use crate::tape::stamp::Stamp;

/// The unit in which an option's symbol holds its strike.
const THOUSANDTH: i64 = 1_000_000;

/// The symbol that a row is about, after handing over its underlier's price if it has one.
pub fn symbol_of<'a>(record: &'a Record, stamp: Stamp, builder: &mut Builder) -> Result<Cow<'a, str>, String> {
    if !Field::OF_CHAINS.iter().any(|field| record.has(*field)) {
        return Ok(record.text(Field::Symbol).into());
    }
    let Some(contract) = contract(record, builder)? else {
        return match first_text(record, &[Field::Symbol, Field::Contract]) {
            None if record.has(Field::UnderlierPrice) => Err(
                "this row has an underlier's price but no option; name its column, as in --columns contract=HEADING"
                    .into(),
            ),
            name => Ok(name.unwrap_or("").into()),
        };
    };
    // An adjusted contract's row may price what it delivers rather than the share.
    let is_adjusted = contract.root.as_str().ends_with(|c: char| c.is_ascii_digit());
    if let Some(price) =
        record.amount::<Price>(Field::UnderlierPrice)?.filter(|price| *price != Price::ZERO && !is_adjusted)
    {
        builder.underlier_price(stamp, &contract.underlier(), price)?;
    }
    Ok(contract.symbol().as_str().to_owned().into())
}

fn contract(record: &Record, builder: &mut Builder) -> Result<Option<Contract>, String> {
    // Read even where it is not needed, since it may be the one date that shows the order of day and month.
    let expiry = first_text(record, &[Field::Expiry]).map(|text| builder.stamps.read(text, builder.place.line));
    let spelled = |field| Contract::parse(&Contract::normalize(Symbol::new(record.text(field))).ok()?);
    if let Some(contract) = spelled(Field::Contract).or_else(|| spelled(Field::Symbol)) {
        return Ok(Some(contract));
    }
    let Some(strike) = record.amount::<Price>(Field::Strike)? else { return Ok(None) };
    let lacks =
        |name: &str| format!("this row has a strike but no {name}; name its column, as in --columns {name}=HEADING");
    let expiry = Zone::UTC.date(Timestamp(expiry.ok_or_else(|| lacks("expiry"))??.wall));
    let right = match record.text(Field::Right).to_ascii_lowercase().as_str() {
        "c" | "call" | "calls" => Right::Call,
        "p" | "put" | "puts" => Right::Put,
        "" => return Err(lacks("right")),
        other => return Err(format!("{} is neither call nor put", quoted(other))),
    };
    if strike <= Price::ZERO || strike >= Contract::STRIKE_LIMIT || strike.0 % THOUSANDTH != 0 {
        return Err(format!("the strike, {strike}, is not from 0.001 to 99999.999 in whole thousandths"));
    }
    let root = match first_text(record, &[Field::Root, Field::Symbol]) {
        Some(root) => Symbol::new(root.trim_start_matches(['^', '$'])),
        None => builder.implied_symbol()?,
    };
    Ok(Some(Contract { root, expiry, right, strike }))
}

fn first_text<'a>(record: &'a Record, fields: &[Field]) -> Option<&'a str> {
    fields.iter().map(|field| record.text(*field)).find(|text| !text.is_empty())
}
