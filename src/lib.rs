//! Kestrel: a language of bounded trading plans, its checker and its tick simulator.

mod author;
mod bytecode;
mod check;
mod cli;
mod diagnostic;
mod instance;
mod library;
mod market;
mod report;
mod series;
mod session;
mod syntax;
mod tape;

#[doc(hidden)]
pub use cli::main;
pub use library::{CompileError, Program, compile};
