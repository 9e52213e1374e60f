//! Reads the editor's messages. The protocol's library would set aside whatever room a header asks for.

use std::io::{self, BufRead, ErrorKind, Read};

use lsp_server::Message;

const MAX_MIB: u64 = 16;
const MAX_HEADER_BYTES: u64 = 4096;

/// Nothing at the end of the input. A message that is too long is passed over, and gives `InvalidData`.
pub fn next(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let (mut header, mut length) = (String::new(), 0);
    let mut lines = input.by_ref().take(MAX_HEADER_BYTES);
    loop {
        let start = header.len();
        lines.read_line(&mut header)?;
        match header[start..].strip_suffix("\r\n").and_then(|line| line.split_once(": ")) {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => length = value.parse().unwrap_or(0),
            Some(_) => {}
            None => break,
        }
    }
    // Where the next message starts cannot be known.
    if lines.limit() == 0 {
        return Err(io::Error::other(format!("a message's header is longer than {MAX_HEADER_BYTES} bytes")));
    }
    if length > MAX_MIB << 20 {
        io::copy(&mut input.take(length), &mut io::sink())?;
        let cause = format!("a message was ignored, since it is longer than {MAX_MIB} MiB");
        return Err(io::Error::new(ErrorKind::InvalidData, cause));
    }
    Message::read(&mut header.as_bytes().chain(input))
}
