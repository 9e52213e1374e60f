//! Kestrel: a language of bounded trading plans, its checker and its tick simulator.

mod check;
mod cli;
mod diagnostic;
mod market;
mod syntax;
mod tape;

#[doc(hidden)]
pub use cli::main;
