//! `--broker-cmd`: a bridge in another process.

use crate::cli::agent::{self, CommandLine, LINE_LIMIT_MIB};
use crate::cli::failure::Failure;
use crate::diagnostic::excerpt;
use crate::live::broker::{Bridge, Broker, Fault};

const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(60);

pub fn start(command: &CommandLine) -> Result<impl Broker + use<>, Failure> {
    let mut process = command.start().map_err(|cause| {
        let mend = "--broker-cmd takes a program and its arguments, such as \"python3 bridge.py\"";
        Failure::Usage(format!("cannot start the broker {cause}; {mend}"))
    })?;
    Ok(Bridge::new(move |line| process.exchange(line, TIMEOUT).map_err(broken)))
}

fn broken(fault: agent::Fault) -> Fault {
    Fault::Broken(match fault {
        agent::Fault::Silent => "its command gave no reply in 60s; end each with a newline, and flush it".into(),
        agent::Fault::Stopped(status) => {
            format!("its command stopped ({})", status.map_or("it closed its output".into(), |it| it.to_string()))
        }
        agent::Fault::TooLong => format!("a reply is longer than {LINE_LIMIT_MIB} MiB, which is the limit"),
        agent::Fault::Stray(line) | agent::Fault::Nonsense { line, .. } => {
            format!("its command wrote {} unasked; log to standard error", excerpt(&line))
        }
    })
}
