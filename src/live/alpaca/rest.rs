//! Requests over HTTP: their keys, their budget, and what each kind of failure means.

use std::str::FromStr;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use ureq::http::{Method, Request};

use super::clock::{Budget, Clock, Urgency};
use super::hosts::{Host, Loopback};
use super::keys::{KEY_VARIABLES, Keys};
use crate::live::broker::Fault;
use crate::market::Timestamp;

pub const TIMEOUT: Duration = Duration::from_secs(10);
/// A page of bars may be a megabyte.
const DATA_TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(125);
/// Pauses double, so these come to 8 seconds, and to the minute that a rate limit may last.
const RETRIES: u32 = 6;
const RETRIES_WHEN_LIMITED: u32 = 9;
const TOO_MANY: u16 = 429;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub struct Rest {
    pub keys: Keys,
    pub stand_in: Option<Loopback>,
    pub clock: Clock,
    /// Whether a request that may yet succeed is repeated here, and not left to the caller.
    pub is_patient: bool,
    pub agent: ureq::Agent,
    trading: Budget,
    data: Budget,
}

/// A request that did not succeed. Its text holds no key.
#[derive(Debug)]
pub struct Failed {
    /// That of the reply, if there was one that made sense.
    pub status: Option<u16>,
    pub text: String,
}

/// A decimal that comes as a number or as a string, read without passing through a float.
#[derive(Clone, Copy, Default)]
pub struct Figure<T>(pub T);

impl Rest {
    pub fn new(keys: Keys, stand_in: Option<Loopback>) -> Self {
        // Both clients take it from here. It fails only if the program that embeds us has chosen already.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(ureq::Proxy::try_from_env().filter(|_| stand_in.is_none()))
            .user_agent(concat!("kestrelc/", env!("CARGO_PKG_VERSION")));
        let (agent, trading, data) = (config.build().new_agent(), Budget::default(), Budget::default());
        Self { keys, stand_in, clock: Clock::new(), is_patient: false, agent, trading, data }
    }

    pub fn read_clock(&mut self) -> Result<Timestamp, Failed> {
        #[derive(Deserialize)]
        struct Reading {
            timestamp: Timestamp,
        }
        self.clock.note_asking();
        let Reading { timestamp } = self.get(Host::Trading, "/v2/clock", &[])?;
        self.clock.set(timestamp);
        Ok(self.clock.now())
    }

    /// The first request, whose refusal can only be of the keys.
    pub fn greet(&mut self) -> Result<Timestamp, Failed> {
        self.read_clock()
            .map_err(|failed| Failed { status: failed.status.map(|it| if it == 403 { 401 } else { it }), ..failed })
    }

    pub fn get<T: DeserializeOwned>(&mut self, host: Host, path: &str, query: &[(&str, &str)]) -> Result<T, Failed> {
        let query = Vec::from_iter(query.iter().map(|(name, value)| format!("{name}={}", escaped(value)))).join("&");
        let path = if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") };
        let mut retries = 0;
        loop {
            match self.send(Method::GET, host, &path, None).and_then(|body| self.parse(&body)) {
                Err(failed) if self.is_patient && retries < failed.retries() => {
                    std::thread::sleep(FIRST_PAUSE * (1 << retries))
                }
                outcome => return outcome,
            }
            retries += 1;
        }
    }

    pub fn post<T: DeserializeOwned>(&mut self, path: &str, body: &Value) -> Result<T, Failed> {
        self.send(Method::POST, Host::Trading, path, Some(body)).and_then(|body| self.parse(&body))
    }

    pub fn delete(&mut self, path: &str) -> Result<(), Failed> {
        self.send(Method::DELETE, Host::Trading, path, None).map(drop)
    }

    fn send(&mut self, method: Method, host: Host, path: &str, body: Option<&Value>) -> Result<String, Failed> {
        let urgency = if method == Method::GET { Urgency::Poll } else { Urgency::Order };
        let (budget, timeout) =
            if let Host::Data = host { (&mut self.data, DATA_TIMEOUT) } else { (&mut self.trading, TIMEOUT) };
        if !budget.admits(urgency, self.clock.now()) {
            return Err(Failed {
                status: Some(TOO_MANY),
                text: "Alpaca allows 200 requests a minute, so this one waits".into(),
            });
        }
        let request = Request::builder().method(method).uri(host.url(self.stand_in, path));
        let request = request.header("APCA-API-KEY-ID", &self.keys.id).header("APCA-API-SECRET-KEY", &self.keys.secret);
        let reply = match body {
            Some(body) => {
                self.exchange(request.header("Content-Type", "application/json").body(body.to_string()), timeout)
            }
            None => self.exchange(request.body(()), timeout),
        };
        let host = host.url(self.stand_in, "");
        let (status, body) = reply.map_err(|error| self.unanswered(&format!("{host} did not answer: {error}")))?;
        if (200..300).contains(&status) {
            return Ok(body);
        }
        let said = serde_json::from_str::<Value>(&body).ok();
        let said = said.as_ref().and_then(|said| said["message"].as_str()).unwrap_or(match status {
            300..400 => "a redirect, which is never followed",
            _ => "no reason",
        });
        Err(Failed { status: Some(status), text: format!("Alpaca answered {status}: {}", self.keys.hide(said)) })
    }

    fn exchange(
        &self,
        request: ureq::http::Result<Request<impl ureq::AsSendBody>>,
        timeout: Duration,
    ) -> Result<(u16, String), ureq::Error> {
        let mut reply = self.agent.run(self.agent.configure_request(request?).timeout_global(Some(timeout)).build())?;
        Ok((reply.status().as_u16(), reply.body_mut().read_to_string()?))
    }

    fn parse<T: DeserializeOwned>(&self, body: &str) -> Result<T, Failed> {
        serde_json::from_str(body).map_err(|error| self.unanswered(&format!("Alpaca's reply made no sense: {error}")))
    }

    pub fn unanswered(&self, text: &str) -> Failed {
        Failed { status: None, text: self.keys.hide(text) }
    }
}

impl Failed {
    fn is_refusal(&self) -> bool {
        self.status.is_some_and(|status| (400..500).contains(&status) && ![408, TOO_MANY].contains(&status))
    }

    fn retries(&self) -> u32 {
        match self.status {
            Some(TOO_MANY) => RETRIES_WHEN_LIMITED,
            Some(300..400) => 0,
            _ if self.is_refusal() => 0,
            _ => RETRIES,
        }
    }
}

impl From<Failed> for Fault {
    fn from(failed: Failed) -> Self {
        match failed.status {
            Some(401) => Self::Broken(format!(
                "{}; check that {} are those of a paper account",
                failed.text,
                KEY_VARIABLES.join(" and ")
            )),
            _ if failed.is_refusal() => Self::Refused(failed.text),
            _ => Self::Unsure(failed.text),
        }
    }
}

/// Takes a 404 to mean that there is no such thing.
pub fn found<T>(outcome: Result<T, Failed>) -> Result<Option<T>, Failed> {
    match outcome {
        Err(Failed { status: Some(404), .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// As part of a URL.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for Figure<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(from)?.get().trim_matches('"').parse().map(Self).map_err(D::Error::custom)
    }
}
