//! Kestrel: a language of bounded trading plans, its checker and its tick simulator.
//!
//! [`compile`] proves a document's risk bounded and gives a [`Program`]. An [`Instance`] lowers it to
//! bytecode and trades it, over a [`Tape`] or one tick of [`Event`]s at a time. Each market day is a
//! fresh Session, which leaves a [`Blotter`]; together they make the [`InstanceBlotter`]. An [`Author`]
//! is woken along the way, and may rewrite the document.
//!
//! ```
//! use kestrelc::{Duration, Event, Instance, Money, Price, Quantity, Settings, Timestamp};
//!
//! let program = kestrelc::compile("USING SPY PLAN dip budget 0.5R WHEN spot < 500 DO buy 10 STOP -1%")?;
//! let mut instance = Instance::new(&program, Settings::default())?;
//!
//! let open: Timestamp = "2024-03-04T14:30:00Z".parse()?;
//! for (second, price) in [(0, 501), (1, 499), (2, 498), (3, 503)] {
//!     let trade = Event::trade("SPY", Price::whole(price), Quantity::whole(100));
//!     instance.tick(open + Duration::seconds(second), &[trade])?;
//! }
//! assert_eq!(instance.fills()[0].price, Price::whole(498));
//! assert_eq!(instance.finish()?.pnl, Money::whole(50));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod assist;
mod author;
mod bytecode;
mod check;
mod cli;
mod diagnostic;
mod grade;
mod instance;
mod library;
mod live;
mod lsp;
mod market;
mod mcp;
mod report;
mod series;
mod session;
#[cfg(test)]
mod simulation;
mod store;
mod syntax;
mod tape;
mod venue;
mod wording;

pub use author::{Answer, Author, Frame, NoAnswer, Rejection};
pub use check::typed::BandKind;
#[doc(hidden)]
pub use cli::main;
pub use instance::{Baseline, InstanceBlotter, Stats, Year};
pub use library::{
    CompileError, Diagnostic, Error, Event, Instance, LoadedTape, Program, Tape, TapeSettings, Trading, compile,
    compile_with, format,
};
pub use live::broker;
pub use market::{DecimalError, Duration, Margin, Money, Number, Price, Quantity, Receipt, Side, Symbol, Timestamp};
pub use session::{Blotter, Fill, HeldPosition, Reason, Settings, Wake};
pub use venue::FillModel;
