//! The account's keys. They have no `Debug`, and are blotted out of whatever a server says.

use crate::diagnostic::printable;

/// The variables that hold them.
pub const KEY_VARIABLES: [&str; 2] = ["APCA_API_KEY_ID", "APCA_API_SECRET_KEY"];
const MOST_CHARS: usize = 300;

pub struct Keys {
    pub id: String,
    pub secret: String,
}

impl Keys {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let keys = KEY_VARIABLES.map(|name| variable(name).unwrap_or_default().trim().to_owned());
        let named = |is_faulty: fn(&str) -> bool| {
            let faulty = KEY_VARIABLES.into_iter().zip(&keys).filter(|(_, key)| is_faulty(key));
            Some(Vec::from_iter(faulty.map(|(name, _)| name)).join(" and ")).filter(|names| !names.is_empty())
        };
        // A message might escape such a character, and `hide` would then miss the key.
        let is_odd = |key: &str| key.contains(|it: char| !it.is_ascii_graphic() || "\"'\\".contains(it));
        if let Some(names) = named(str::is_empty) {
            return Err(format!("Alpaca's keys are missing; set {names} from your paper account"));
        } else if let Some(names) = named(is_odd) {
            return Err(format!("a key has no spaces, quote marks or accents; set {names} again"));
        }
        let [id, secret] = keys;
        Ok(Self { id, secret })
    }

    /// Text that a server had a part in, made fit to show.
    pub fn hide(&self, text: &str) -> String {
        let mut keys = [&self.id, &self.secret];
        keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
        let text = keys.into_iter().fold(text.to_owned(), |text, key| text.replace(key, "[key]"));
        printable(&String::from_iter(text.chars().take(MOST_CHARS)))
    }
}
