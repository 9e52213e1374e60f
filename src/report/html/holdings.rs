//! What was held at the Sessions' closes, as a strip for each symbol.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::instance::InstanceBlotter;
use crate::market::{Contract, Money, Symbol, Terms};

/// The symbols that were held least share the last strip.
const MAX_STRIPS: usize = 30;
const MAX_CELLS: usize = 400;

/// A symbol, and whether it stands for the options on it.
type Key = (Symbol, bool);

/// Each cell is the mean share of the equity over its Sessions, and is negative for a short.
pub fn holdings(result: &InstanceBlotter) -> Value {
    let mut totals = IndexMap::<Key, f64>::new();
    shares(result).for_each(|(_, key, share)| *totals.entry(key).or_default() += share.abs());
    totals.sort_by(|_, a, _, b| b.total_cmp(a));
    let (count, strips) = (result.sessions.len(), totals.len().min(MAX_STRIPS));
    let stride = count.div_ceil(MAX_CELLS).max(1);
    let mut cells = vec![vec![0.0; count.div_ceil(stride)]; strips];
    for (session, key, share) in shares(result) {
        let (strip, cell) = (totals.get_index_of(&key).unwrap_or_default().min(strips - 1), session / stride);
        cells[strip][cell] += share / stride.min(count - cell * stride) as f64;
    }
    let rounded = |share: f64| (share * 1e4).round() / 1e4;
    let strip = |(index, cells): (usize, Vec<f64>)| {
        let members = &totals[index..if index + 1 == strips { totals.len() } else { index + 1 }];
        let name = match members.first() {
            Some(((symbol, false), _)) if members.len() == 1 => symbol.to_string(),
            Some(((symbol, true), _)) if members.len() == 1 => format!("{symbol} options"),
            _ => format!("{} others", members.len()),
        };
        let mean = members.values().sum::<f64>() / count as f64;
        json!({"name": name, "mean": rounded(mean), "cells": Vec::from_iter(cells.into_iter().map(rounded))})
    };
    json!({
        "dates": result.sessions.iter().step_by(stride).map(|session| &*session.date).collect::<Value>(),
        "strips": cells.into_iter().enumerate().map(strip).collect::<Value>(),
    })
}

/// For each Session, by its index, the net share of the equity that each symbol had.
fn shares(result: &InstanceBlotter) -> impl Iterator<Item = (usize, Key, f64)> {
    let sessions = result.sessions.iter().zip(&result.closings).enumerate();
    sessions.filter(|(_, (_, closing))| closing.equity > Money::ZERO).flat_map(|(index, (session, closing))| {
        let mut worths = IndexMap::<Key, f64>::new();
        for held in &session.positions {
            let key = Contract::parse(&held.symbol).map_or((held.symbol.clone(), false), |it| (it.underlier(), true));
            let each = Terms::of(&held.symbol, result.calendar, result.multiplier).value_of_one(held.mark);
            *worths.entry(key).or_default() += held.qty.to_f64() * each.to_f64();
        }
        worths.into_iter().map(move |(key, worth)| (index, key, worth / closing.equity.to_f64()))
    })
}
