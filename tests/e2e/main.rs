//! Visits to the built binary, as a user would make them.

mod tape;
mod visit;
