//! Standard input, less the lines that are not JSON. The protocol's library would leave those unanswered.

use std::io::{self, Write};

use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

/// A longer line passes in pieces, and the library refuses it.
const LONGEST_LINE: usize = rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
const PARSE_ERROR: &str = "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32700,\"message\":\"Parse error\"}}\n";

pub fn sifted() -> impl AsyncRead + Send + Unpin + 'static {
    let (sifted, feed) = tokio::io::duplex(1 << 16);
    tokio::spawn(sift(feed));
    sifted
}

async fn sift(mut feed: DuplexStream) -> io::Result<()> {
    let (mut input, mut line, mut is_cut) = (BufReader::new(tokio::io::stdin()), Vec::new(), false);
    while (&mut input).take(LONGEST_LINE as u64).read_until(b'\n', &mut line).await? > 0 {
        let was_cut = std::mem::replace(&mut is_cut, line.len() == LONGEST_LINE && !line.ends_with(b"\n"));
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if was_cut || is_cut || text.is_empty() || serde_json::from_slice::<IgnoredAny>(text).is_ok() {
            feed.write_all(&line).await?;
        } else {
            // One write holds the lock, as each of the library's does, so the lines do not mix.
            io::stdout().write_all(PARSE_ERROR.as_bytes())?;
        }
        line.clear();
    }
    Ok(())
}
