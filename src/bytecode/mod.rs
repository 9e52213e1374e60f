//! The typed AST lowered to register code, and the machine that runs it. Knows nothing of orders.

mod ahead;
mod builder;
mod columns;
mod conditions;
mod dated;
mod dirty;
mod disassemble;
mod effects;
mod evaluation;
mod groups;
mod likeness;
mod lines;
mod lower;
mod lower_expr;
mod lower_group;
mod lower_indicator;
mod machine;
mod maps;
mod op;
mod program;
mod registers;
mod restate;
mod succession;
mod sweep;
#[cfg(test)]
mod tests;

pub use conditions::{Probe, ProbeKind};
pub use disassemble::disassemble;
pub use likeness::Likeness;
pub use lower::lower;
pub use machine::{Context, Machine, SavedMachine};
pub use op::{Fact, Register};
pub use program::*;
