//! The checkpoint's file: a SHA-256 of the rest, and then the crate's version, the last closes and the
//! checkpoint, as CBOR under zstd.

use std::io::{self, BufReader, BufWriter};

use sha2::{Digest, Sha256};

use super::folder::CHECKPOINT;
use super::{Folder, StoreError, files};
use crate::instance::{Checkpoint, InstanceBlotter};
use crate::tape::LastClose;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DAMAGED: &str = "its checkpoint is damaged";
const FOREIGN: &str = "its checkpoint is from another version of kestrelc";

impl Folder {
    pub(super) fn write_checkpoint(&self, checkpoint: &Checkpoint) -> Result<(), StoreError> {
        let path = self.path(CHECKPOINT);
        files::write(&path, &encode(checkpoint).map_err(files::unwritable(&path))?)
    }

    /// A checkpoint is only a cache, so whatever is wrong with it is a cause to do without it.
    pub(super) fn checkpoint(&self) -> Result<Checkpoint<'static>, String> {
        if self.is_old() || !self.has(CHECKPOINT) {
            return Err("it has no checkpoint".into());
        }
        let bytes = self.bytes(CHECKPOINT).map_err(|error| error.to_string())?;
        Ok(Checkpoint::read(decode_head(&bytes)?.1).ok_or(FOREIGN)?)
    }

    /// What a tape of only the new days goes on from. There are none without a sound checkpoint.
    pub fn last_closes(&self) -> Vec<LastClose> {
        let bytes = self.bytes(CHECKPOINT).unwrap_or_default();
        decode_head(&bytes).map(|(closes, _)| closes).unwrap_or_default()
    }

    /// Gives a result that was read back what only the checkpoint knows: how far each plan came, and what refused it.
    pub fn complete(&self, result: &mut InstanceBlotter) {
        if let Ok(checkpoint) = self.checkpoint() {
            checkpoint.complete(result);
        }
    }
}

fn encode(checkpoint: &Checkpoint) -> io::Result<Vec<u8>> {
    let mut out = BufWriter::new(zstd::Encoder::new(Vec::new(), 0)?);
    ciborium::into_writer(VERSION, &mut out).map_err(io::Error::other)?;
    ciborium::into_writer(&checkpoint.last_closes(), &mut out).map_err(io::Error::other)?;
    checkpoint.write(&mut out)?;
    let packed = out.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
    Ok([&Sha256::digest(&packed)[..], &packed].concat())
}

/// Gives the last closes, and the rest to read.
fn decode_head(bytes: &[u8]) -> Result<(Vec<LastClose>, impl io::Read), &'static str> {
    let parts = bytes.split_at_checked(Sha256::output_size());
    let (_, packed) = parts.filter(|(digest, packed)| Sha256::digest(packed)[..] == **digest).ok_or(DAMAGED)?;
    let mut input = BufReader::new(zstd::Decoder::with_buffer(packed).map_err(|_| DAMAGED)?);
    match ciborium::from_reader::<String, _>(&mut input) {
        Ok(version) if version == VERSION => Ok((ciborium::from_reader(&mut input).map_err(|_| FOREIGN)?, input)),
        _ => Err(FOREIGN),
    }
}
