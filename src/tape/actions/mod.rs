//! Splits, dividends and changes of symbol.
//!
//! A file may list an action anywhere, so its survey reads it whole and enters them in the `book`. Yahoo's come from
//! the `steps` in its adjusted closes. Once the files are merged, `aliases` gives a company the document's name for it,
//! and `delivery` puts each action at the open of a Session, and holds each night's move against the `closes` before.

mod aliases;
mod book;
mod closes;
mod delivery;
mod steps;

pub use aliases::Aliases;
pub use book::{Announced, Book, MAX_ACTIONS, Origin, SymbolChange};
pub use closes::LastClose;
pub use delivery::Delivery;
pub use steps::{AdjustedRow, Steps};
