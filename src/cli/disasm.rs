//! `kestrelc disasm`: the bytecode that a document compiles to.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::failure::Failure;
use super::{document, flags};
use crate::bytecode::disassemble;
use crate::session::{SessionCarry, Settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// The document, or - for standard input. Amounts in R are shown at the default --r-usd
    file: PathBuf,
    /// Replace a PARAM
    #[arg(long, value_name = "NAME=VALUE", value_parser = flags::assignment)]
    set: Vec<(String, String)>,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut carry =
        SessionCarry::first(Arc::new(document::load(&arguments.file, &arguments.set)?), Settings::default());
    Ok(write!(io::stdout(), "{}", disassemble(&carry.program().clone(), carry.market()))?)
}
