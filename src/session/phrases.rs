//! What Session after Session says in the same words, spelt once for the run.

use std::sync::Arc;

use serde_json::value::{RawValue, to_raw_value};

use super::settings::Settings;
use crate::check::typed::Checked;

/// The most lists of wakes that are kept for sharing.
const MAX_LISTS: usize = 32;

#[derive(Clone, Debug)]
pub struct Phrases {
    /// As JSON.
    pub settings: Box<RawValue>,
    pub document: Box<RawValue>,
    wake_names: Vec<Arc<[Arc<str>]>>,
}

impl Phrases {
    pub fn new(settings: &Settings, document: &Checked) -> Self {
        let [settings, document] = [to_raw_value(settings), to_raw_value(&document.canonical)]
            .map(|json| json.expect("both hold only text and numbers"));
        Self { settings, document, wake_names: Vec::new() }
    }

    /// A run keeps the names of every wake, so equal lists are one.
    pub fn wake_names(&mut self, names: &[&str]) -> Arc<[Arc<str>]> {
        if let Some(known) =
            self.wake_names.iter().find(|known| known.iter().map(|name| &**name).eq(names.iter().copied()))
        {
            return known.clone();
        }
        let list: Arc<[Arc<str>]> = names.iter().map(|name| Arc::from(*name)).collect();
        if self.wake_names.len() < MAX_LISTS {
            self.wake_names.push(list.clone());
        }
        list
    }
}
