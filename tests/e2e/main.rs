//! Visits to the built binary, as a user would make them.

mod agent;
mod archives;
mod binary_tapes;
mod check;
mod docs;
mod eval;
mod examples;
mod explain;
mod fix;
mod fmt;
mod follow;
mod frames;
mod grade;
mod hostile_author;
mod html;
mod imports;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod lsp;
mod mcp;
mod naive;
mod no_lookahead;
mod option_risk;
mod revision;
mod saved;
mod shortcuts;
mod slips;
mod starters;
mod stdlib;
mod tape;
mod tape_info;
mod trading;
mod vendors;
mod visit;
mod why;
