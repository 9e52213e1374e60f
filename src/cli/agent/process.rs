//! A child that trades lines with us, and can neither block us nor outlive us.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;

pub const LINE_LIMIT_MIB: u64 = 4;
/// How long a child has to exit after its last message.
const GRACE: Duration = Duration::from_secs(2);
/// How long a child's exit and the last of its output may lie apart.
const MOMENT: Duration = Duration::from_millis(200);

pub struct Process {
    child: Child,
    /// Threads serve both pipes, since either can block for ever.
    input: Option<Sender<String>>,
    output: Receiver<Result<Vec<u8>, Fault>>,
    has_answered: bool,
    _warden: Option<Warden>,
}

/// How a child broke the protocol.
pub enum Fault {
    Silent,
    Stopped(Option<ExitStatus>),
    TooLong,
    /// Output that nothing asked for.
    Stray(Vec<u8>),
    Nonsense {
        line: Vec<u8>,
        why: String,
    },
}

impl Process {
    pub fn start(program: &str, arguments: &[String]) -> io::Result<Self> {
        let mut command = without_keys(program);
        let warden = Warden::over(&mut command)?;
        let mut child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((input, messages), (lines, output)) = (mpsc::channel::<String>(), mpsc::sync_channel(1));
        thread::spawn(move || messages.iter().try_for_each(|message| stdin.write_all(message.as_bytes())));
        thread::spawn(move || forward(stdout, &lines));
        Ok(Self { child, input: Some(input), output, has_answered: false, _warden: warden })
    }

    /// Sends a line, and gives the one that comes back.
    pub fn exchange(&mut self, message: String, timeout: Duration) -> Result<Vec<u8>, Fault> {
        // The first line answers the first message, whichever is written sooner.
        let early = if self.has_answered { self.output.try_recv().ok() } else { None };
        self.has_answered = true;
        if let Some(early) = early {
            return Err(early.map_or_else(|fault| fault, Fault::Stray));
        }
        self.send(message);
        self.receive(timeout)
    }

    /// Sends the last line, closes the child's input and lets it exit by itself.
    pub fn finish(mut self, message: String) {
        self.send(message);
        self.input = None;
        self.exit_within(GRACE);
    }

    fn send(&self, message: String) {
        // A child that has closed its input shows itself by not answering.
        let _ = self.input.as_ref().map(|input| input.send(message));
    }

    fn receive(&mut self, mut time_left: Duration) -> Result<Vec<u8>, Fault> {
        while !time_left.is_zero() {
            // Its own children may hold the pipe open after it has gone.
            let (status, wait) = (self.exit_within(Duration::ZERO), time_left.min(MOMENT));
            match self.output.recv_timeout(wait) {
                Ok(line) => return line,
                Err(RecvTimeoutError::Timeout) if status.is_none() => time_left -= wait,
                Err(_) => return Err(Fault::Stopped(self.exit_within(MOMENT))),
            }
        }
        Err(Fault::Silent)
    }

    fn exit_within(&mut self, limit: Duration) -> Option<ExitStatus> {
        const STEP: Duration = Duration::from_millis(2);
        for _ in 0..limit.as_millis() / STEP.as_millis() {
            if !matches!(self.child.try_wait(), Ok(None)) {
                break;
            }
            thread::sleep(STEP);
        }
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A broker's keys reach no child.
fn without_keys(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_remove("APCA_API_KEY_ID").env_remove("APCA_API_SECRET_KEY");
    command
}

/// Hands over each line that is not blank, until the output ends or nobody listens.
fn forward(stdout: ChildStdout, lines: &SyncSender<Result<Vec<u8>, Fault>>) {
    let mut reader = BufReader::new(stdout);
    while let Some(line) = next_line(&mut reader).transpose() {
        if lines.send(line).is_err() {
            return;
        }
    }
}

fn next_line(reader: &mut BufReader<ChildStdout>) -> Result<Option<Vec<u8>>, Fault> {
    // Blank lines count towards the limit, so a flood of them ends too.
    let (mut line, mut limited) = (Vec::new(), reader.take((LINE_LIMIT_MIB << 20) + 1));
    loop {
        let start = line.len();
        let count = limited.read_until(b'\n', &mut line).unwrap_or(0);
        if limited.limit() == 0 {
            return Err(Fault::TooLong);
        } else if count == 0 {
            return Ok(None);
        } else if !line[start..].trim_ascii().is_empty() {
            let rest = reader.buffer().trim_ascii();
            return if rest.is_empty() { Ok(Some(line)) } else { Err(Fault::Stray([&line, rest].concat())) };
        }
    }
}

/// A shell that leads a new process group, and kills that group when its input closes. The system closes
/// it however we end, so even a run that is killed leaves neither the child nor the child's children.
struct Warden(Child);

impl Warden {
    #[cfg(unix)]
    fn over(command: &mut Command) -> io::Result<Option<Self>> {
        use std::os::unix::process::CommandExt;

        let mut shell = without_keys("/bin/sh");
        shell.args(["-c", "trap '' HUP INT TERM TSTP TTIN TTOU; read -r _; kill -s KILL 0"]).process_group(0);
        let warden = Self(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        command.process_group(warden.0.id().cast_signed());
        Ok(Some(warden))
    }

    #[cfg(not(unix))]
    fn over(_: &mut Command) -> io::Result<Option<Self>> {
        Ok(None)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}
