//! How a Session's first record names the settings and the standing document.

use serde::Serialize;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// Only the first Session spells them out. A later document stands in the answer that brought it.
#[derive(Clone, Debug, Serialize)]
pub struct Header {
    settings_sha256: String,
    document_sha256: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    settings: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    document: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    imports: Vec<String>,
}

impl Header {
    pub fn new(settings: Map<String, Value>, document: &str, imports: &[String]) -> Self {
        let texts = imports
            .iter()
            .fold(Sha256::new_with_prefix(document), |hash, text| hash.chain_update("\n").chain_update(text));
        Self {
            settings_sha256: format!("{:x}", Sha256::digest(Value::from(settings.clone()).to_string())),
            document_sha256: format!("{:x}", texts.finalize()),
            settings: Some(settings),
            document: Some(document.into()),
            imports: imports.to_vec(),
        }
    }

    /// Those of the settings and the document, if it holds nothing else.
    pub(super) fn only_hashes(&self) -> Option<[&str; 2]> {
        self.document.is_none().then_some([&self.settings_sha256, &self.document_sha256])
    }

    pub fn keep_only_hashes(&mut self) {
        (self.settings, self.document, self.imports) = (None, None, Vec::new());
    }
}
