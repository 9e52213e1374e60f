//! The result of a finished run: writing it, and reading it back with its ids checked.

use super::folder::{FILLS, MANIFEST, PACKED_RESULT, RESULT, TRADES};
use super::{Folder, SavedBus, StoreError, bus_name, files};
use crate::instance::{InstanceBlotter, run_id};
use crate::market::Money;
use crate::report;

/// A longer result is compressed. It lists every position of every day, and would outweigh all the Buses.
const MAX_PLAIN_RESULT_BYTES: usize = 32 << 20;

impl Folder {
    pub fn is_finished(&self) -> bool {
        self.has(RESULT) || self.has(PACKED_RESULT)
    }

    pub fn check_finished(&self) -> Result<(), StoreError> {
        if !self.has(MANIFEST) {
            let cause = if self.root.is_dir() { "it has no run.json" } else { "there is no such folder" };
            return Err(StoreError::NoRun { folder: self.root.clone(), cause });
        }
        if self.is_finished() { Ok(()) } else { Err(StoreError::Unfinished(self.root.clone())) }
    }

    pub fn result_name(&self) -> &'static str {
        if self.has(PACKED_RESULT) { PACKED_RESULT } else { RESULT }
    }

    pub fn result_json(&self) -> Result<Vec<u8>, StoreError> {
        match self.result_name() {
            RESULT => self.bytes(RESULT),
            name => zstd::decode_all(self.bytes(name)?.as_slice()).map_err(|error| self.damaged(name, error)),
        }
    }

    /// Reads `result_json`, holds it to the Buses, and gives it their round trips.
    pub fn checked_result(&self, json: &[u8]) -> Result<(InstanceBlotter, Vec<SavedBus>), StoreError> {
        let name = self.result_name();
        let mut result: InstanceBlotter = self.parse(name, json)?;
        let buses = self.buses(self.session_count().max(result.sessions.len()))?;
        if buses.len() > result.sessions.len() {
            return Err(self.damaged(name, format!("it does not list {}", bus_name(result.sessions.len()))));
        }
        for (ordinal, (session, bus)) in result.sessions.iter_mut().zip(&buses).enumerate() {
            if *session.sim_run_id != bus.id {
                return Err(self.damaged(&bus_name(ordinal), format!("its SHA-256 is not the id that {name} lists")));
            }
            let equity = &bus.settle.1.equity;
            if !session.fills.iter().eq(bus.fills.iter().map(|(_, fill)| fill))
                || session.pnl != equity.close - equity.open
            {
                return Err(self.damaged(name, format!("its fills or P&L are not those of {}", bus_name(ordinal))));
            }
            session.trades = bus.round_trips();
        }
        let pnl: Money = result.sessions.iter().map(|session| session.pnl).sum();
        if result.instance_run_id != run_id(&result.sessions) || result.pnl != pnl {
            return Err(self.damaged(name, "its id or P&L is not that of its sessions"));
        }
        Ok((result, buses))
    }

    pub(super) fn write_result(&self, result: &InstanceBlotter) -> Result<(), StoreError> {
        for (name, table) in [(FILLS, report::fills_csv(result)), (TRADES, report::trades_csv(result))] {
            let path = self.path(name);
            files::write(&path, &table.map_err(|error| files::unwritable(&path)(error.into()))?)?;
        }
        let [plain, packed] = [RESULT, PACKED_RESULT].map(|name| self.path(name));
        let json = files::json_line(result).map_err(files::unwritable(&plain))?;
        if json.len() <= MAX_PLAIN_RESULT_BYTES {
            return files::write(&plain, &json);
        }
        files::write(&packed, &zstd::encode_all(json.as_slice(), 0).map_err(files::unwritable(&packed))?)
    }
}
