//! Where requests go: to Alpaca's paper and data hosts, or to a stand-in on this machine.

use std::net::SocketAddr;
use std::str::FromStr;

/// An address of this machine, which takes the place of every host.
#[derive(Clone, Copy, Debug)]
pub struct Loopback(SocketAddr);

#[derive(Clone, Copy)]
pub enum Host {
    Trading,
    Data,
    TradingStream,
    DataStream,
}

impl FromStr for Loopback {
    type Err = &'static str;

    /// No name is looked up, so none can lead elsewhere.
    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let address = url.strip_prefix("http://").map(|rest| rest.strip_suffix('/').unwrap_or(rest));
        let address = address.and_then(|address| match address.strip_prefix("localhost:") {
            Some(port) => format!("127.0.0.1:{port}").parse().ok(),
            None => address.parse::<SocketAddr>().ok(),
        });
        let address = address.filter(|address| address.ip().is_loopback());
        address.map(Self).ok_or("it takes only a loopback address with its port, such as http://127.0.0.1:8080")
    }
}

impl Host {
    pub fn url(self, stand_in: Option<Loopback>, path: &str) -> String {
        match (stand_in, self) {
            (Some(Loopback(address)), Self::Trading | Self::Data) => format!("http://{address}{path}"),
            (Some(Loopback(address)), _) => format!("ws://{address}{path}"),
            (None, Self::Trading) => format!("https://paper-api.alpaca.markets{path}"),
            (None, Self::Data) => format!("https://data.alpaca.markets{path}"),
            (None, Self::TradingStream) => format!("wss://paper-api.alpaca.markets{path}"),
            (None, Self::DataStream) => format!("wss://stream.data.alpaca.markets{path}"),
        }
    }
}
