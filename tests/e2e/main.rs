//! Visits to the built binary, as a user would make them.

mod agent;
mod check;
mod docs;
mod eval;
mod examples;
mod explain;
mod fix;
mod fmt;
mod follow;
mod frames;
mod hostile_author;
mod imports;
mod library;
mod mcp;
mod naive;
mod no_lookahead;
mod option_risk;
mod revision;
mod saved;
mod slips;
mod starters;
mod stdlib;
mod tape;
mod trading;
mod vendors;
mod visit;
