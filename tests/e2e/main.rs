//! Visits to the built binary, as a user would make them.

mod check;
mod docs;
mod tape;
mod trading;
mod visit;
