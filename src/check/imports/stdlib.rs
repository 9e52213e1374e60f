//! The modules under `std/`, which are written in Kestrel and built into the program.

use std::sync::LazyLock;

use super::{Kind, defined_by};
use crate::diagnostic::FileId;
use crate::syntax::ast::{Statement, StatementKind};
use crate::syntax::parse;

pub struct Module {
    /// As `IMPORT` writes it: `std/momentum`.
    pub path: &'static str,
    pub text: &'static str,
}

macro_rules! modules {
    ($($name:literal),*) => {
        [$(Module { path: concat!("std/", $name), text: include_str!(concat!("../../../stdlib/", $name, ".kst")) }),*]
    };
}

pub static MODULES: [Module; 7] = modules!["momentum", "bands", "volume", "session", "regimes", "views", "plans"];

/// Something that a module offers.
pub struct Entry {
    pub module: &'static str,
    pub kind: Kind,
    pub name: String,
    /// The name, with the parameters of a function: `macd(tf)`.
    pub signature: String,
    /// The comment above it.
    pub meaning: &'static str,
}

/// All that the modules offer, in the order written. No two have one name.
pub fn entries() -> &'static [Entry] {
    static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| MODULES.iter().flat_map(Module::entries).collect());
    &ENTRIES
}

/// The entry of that name, in any letter case.
pub fn find(name: &str) -> Option<&'static Entry> {
    entries().iter().find(|entry| entry.name.eq_ignore_ascii_case(name))
}

/// A regime may share its name with a function, as `volatility` does.
pub fn find_of(kind: Kind, name: &str) -> Option<&'static Entry> {
    entries().iter().find(|entry| entry.kind == kind && entry.name.eq_ignore_ascii_case(name))
}

impl Module {
    fn entries(&self) -> Vec<Entry> {
        let statements = parse(self.text, FileId::ROOT).tree.statements;
        let mut entries: Vec<_> = statements.iter().filter_map(|statement| self.entry(statement)).collect();
        // A regime has a line for each of its tags.
        entries.dedup_by(|later, earlier| later.name == earlier.name);
        entries
    }

    fn entry(&self, statement: &Statement) -> Option<Entry> {
        let (kind, name) = defined_by(statement)?;
        let signature = match &statement.kind {
            StatementKind::Let(definition) => definition.signature(),
            _ => name.text.clone(),
        };
        let line_above = self.text[..statement.span.start].lines().next_back();
        let meaning = line_above.and_then(|line| line.strip_prefix("# ")).unwrap_or_default();
        Some(Entry { module: self.path, kind, name: name.text.clone(), signature, meaning })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::builtins::Builtin;
    use crate::check::testing::analyse;

    #[test]
    fn every_entry_has_a_name_of_its_own_and_a_line_in_the_manual() {
        let manual = include_str!("../../../docs/stdlib.md");
        for entry @ Entry { name, signature, meaning, .. } in entries() {
            assert!(std::ptr::eq(find_of(entry.kind, name).unwrap(), entry), "{name}");
            assert!(Builtin::find(name, true).or(Builtin::find(name, false)).is_none(), "{name}");
            assert!(!meaning.is_empty() && manual.contains(&format!("| `{signature}` | {meaning} |")), "{name}");
        }
    }

    #[test]
    fn every_entry_can_be_imported_and_used_without_a_warning() {
        for Entry { module, kind, name, signature, .. } in entries() {
            let argument = |parameter: &str| match parameter.trim() {
                "tf" | "d" => "5m",
                "start" => "10:00",
                "end" => "11:00",
                _ => "12",
            };
            let parameters = signature.strip_suffix(')').and_then(|rest| rest.split_once('('));
            let arguments = parameters.map(|(_, list)| list.split(',').map(argument).collect::<Vec<_>>().join(", "));
            let call = arguments.map_or(name.clone(), |arguments| format!("{name}({arguments})"));
            let used = if *kind == Kind::Value {
                format!("VIEW v show {call} WAKE w every 1h DELIVER v")
            } else {
                String::new()
            };
            assert_eq!(analyse(&format!("IMPORT {name} FROM {module} USING XYZ {used}")).diagnostics, [], "{name}");
        }
    }
}
