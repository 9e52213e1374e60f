//! One websocket, read without waiting.

use std::io::ErrorKind;
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use serde_json::Value;
use tungstenite::http::Uri;
use tungstenite::stream::MaybeTlsStream;
use tungstenite::{Error, Message, WebSocket};

use super::clock::real_time;
use super::rest::TIMEOUT;

/// After so long without a word it is pinged, and after as long again it is taken for dead.
const SILENCE: Duration = Duration::from_secs(20);
/// So that a flood of quotes does not keep the run from its orders.
const MOST_AT_ONCE: usize = 10_000;

pub struct Socket {
    socket: WebSocket<MaybeTlsStream<TcpStream>>,
    /// The connection under it.
    tcp: TcpStream,
    heard: Instant,
    pinged: Option<Instant>,
}

#[derive(Default)]
pub struct Arrivals {
    pub messages: Vec<String>,
    pub has_ping: bool,
    pub has_dropped: bool,
}

impl Socket {
    /// It follows no redirect, and uses no proxy.
    pub fn open(url: &str) -> Result<Self, String> {
        let connect = || -> Result<Self, Box<dyn std::error::Error>> {
            let uri: Uri = url.parse()?;
            let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
            let mut tcp = Err(ErrorKind::AddrNotAvailable.into());
            for address in (host, uri.port_u16().unwrap_or(443)).to_socket_addrs()? {
                tcp = tcp.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
            }
            let tcp = tcp?;
            tcp.set_nodelay(true)?;
            tcp.set_read_timeout(Some(TIMEOUT))?;
            tcp.set_write_timeout(Some(TIMEOUT))?;
            let (socket, _) = tungstenite::client_tls(url, tcp.try_clone()?)?;
            Ok(Self { socket, tcp, heard: real_time(), pinged: None })
        };
        connect().map_err(|error| error.to_string())
    }

    pub fn send(&mut self, message: &Value) -> Result<(), String> {
        self.socket.send(Message::text(message.to_string())).map_err(|error| error.to_string())
    }

    /// Waits for the next message. It serves only until the first `take`.
    pub fn reply(&mut self) -> Result<Value, String> {
        loop {
            if let Some(text) = text_of(self.socket.read().map_err(|error| error.to_string())?) {
                return Ok(serde_json::from_str(&text).unwrap_or_default());
            }
        }
    }

    /// All that has come.
    pub fn take(&mut self) -> Arrivals {
        let mut arrivals = Arrivals { has_dropped: self.tcp.set_nonblocking(true).is_err(), ..Arrivals::default() };
        while !arrivals.has_dropped && arrivals.messages.len() < MOST_AT_ONCE {
            match self.socket.read() {
                Ok(message) => {
                    (self.heard, self.pinged) = (real_time(), None);
                    arrivals.has_ping |= message.is_ping();
                    arrivals.has_dropped = message.is_close();
                    arrivals.messages.extend(text_of(message));
                }
                Err(Error::Io(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    break;
                }
                Err(_) => arrivals.has_dropped = true,
            }
        }
        match self.pinged {
            Some(pinged) => arrivals.has_dropped |= pinged.elapsed() >= SILENCE,
            None if self.heard.elapsed() >= SILENCE => {
                // If this fails, no answer comes.
                _ = self.socket.send(Message::Ping(Default::default()));
                self.pinged = Some(real_time());
            }
            None => {}
        }
        arrivals
    }

    /// Sleeps until there is something to take, or for so long. A failure shows at the next `take`.
    pub fn wait(&self, longest: Duration) {
        let tcp = &self.tcp;
        _ = tcp
            .set_nonblocking(false)
            .and_then(|()| tcp.set_read_timeout(Some(longest)))
            .and_then(|()| tcp.peek(&mut [0]));
    }
}

/// The paper account sends its JSON in binary frames.
fn text_of(message: Message) -> Option<String> {
    (message.is_text() || message.is_binary()).then(|| String::from_utf8_lossy(&message.into_data()).into_owned())
}
