//! The command line: the only place that knows arguments, the terminal and exit statuses.

mod agent;
mod check;
mod disasm;
mod document;
mod eval;
mod explain;
mod failure;
mod files;
mod flags;
mod fmt;
mod grade;
mod imports;
mod interrupt;
mod lsp;
mod mcp;
mod new;
mod play;
mod print;
#[cfg(feature = "python")]
mod python;
mod run;
mod show;
mod tape;
mod trade;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use failure::Failure;

/// Check, compile and run Kestrel trading plans over market tapes.
#[derive(Parser)]
#[command(name = "kestrelc", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find every error in documents, and say what their plans will do
    Check(Box<check::Arguments>),
    /// Lay documents out in the one standard way
    Fmt(fmt::Arguments),
    /// Say why a diagnostic's rule exists, with a wrong and a right example
    Explain(explain::Arguments),
    /// Trade a document over market data
    Run(Box<run::Arguments>),
    /// Trade a document at a broker, as the market moves
    Trade(Box<trade::Arguments>),
    /// Compare documents and their variants over many tapes
    Grade(Box<grade::Arguments>),
    /// Print the result of a saved run, without its tapes
    Show(show::Arguments),
    /// Replay a saved run, and name the first record that differs
    Verify(verify::Arguments),
    /// Print an expression's value after each tick, as CSV
    Eval(Box<eval::Arguments>),
    /// Print the bytecode that a document compiles to
    Disasm(disasm::Arguments),
    /// Describe or convert tapes, or make one up
    #[command(subcommand)]
    Tape(tape::Command),
    /// Print a commented document to start from
    New(new::Arguments),
    /// Print the whole language, short enough for an agent's prompt
    Card {
        /// Print more about this instead
        #[arg(value_parser = crate::check::card_topics())]
        topic: Option<String>,
    },
    /// Serve an editor over the Language Server Protocol, on standard input and output
    Lsp(lsp::Arguments),
    /// Serve an agent over the Model Context Protocol, on standard input and output
    Mcp(Box<mcp::Arguments>),
    /// Print a shell's script for completing these commands
    Completions {
        /// The shell that will load it
        shell: clap_complete::Shell,
    },
}

/// Runs the `kestrelc` command with this process's arguments.
pub fn main() -> ExitCode {
    status_of(std::env::args_os().collect()).into()
}

/// The first word is the program's name.
fn status_of(words: Vec<std::ffi::OsString>) -> u8 {
    let outcome = match Arguments::try_parse_from(&words) {
        Ok(arguments) => {
            dispatch(arguments.command, &Vec::from_iter(words.iter().skip(2).map(|word| word.to_string_lossy().into())))
        }
        Err(fault) if fault.use_stderr() => fault.exit(),
        Err(help) => help.print().map_err(Failure::from),
    };
    match outcome {
        Ok(()) => 0,
        Err(failure) => {
            if let Some(message) = failure.message() {
                print::aside(format_args!("error: {message}"));
            }
            failure.status()
        }
    }
}

fn dispatch(command: Command, words: &[String]) -> Result<(), Failure> {
    match command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Fmt(arguments) => fmt::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Trade(arguments) => trade::run(&arguments),
        Command::Grade(arguments) => grade::run(&arguments, words),
        Command::Show(arguments) => show::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Disasm(arguments) => disasm::run(&arguments),
        Command::Tape(command) => tape::run(&command),
        Command::New(arguments) => new::run(&arguments),
        Command::Lsp(arguments) => lsp::run(&arguments),
        Command::Mcp(arguments) => mcp::run(&arguments),
        Command::Card { topic } => {
            let card = crate::check::card_of(topic.as_deref()).map_err(Failure::Usage)?;
            Ok(std::io::stdout().write_all(card.as_bytes())?)
        }
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "kestrelc", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}
