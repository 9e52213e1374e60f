//! Names, types and the fail-closed rules. Gives the typed AST, and knows nothing of tapes.

pub mod typed;
