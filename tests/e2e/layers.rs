//! No import in `src/` points against the layers. Test code may reach anywhere.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Each folder may know only those before it.
const LAYERS: &str = "diagnostic market syntax check series bytecode tape venue session wording author instance \
                      report store live grade library assist lsp mcp cli simulation";

/// All other folders stay away from files, the environment, processes, sockets and the terminal.
const WORLDLY: &str = "tape store live grade library lsp mcp cli simulation";
const WORLD: &str = "std::fs std::env std::process std::net std::io::stdout std::io::stderr println eprintln";

/// What a module must not know besides.
const BANS: &[(&str, &str)] = &[
    ("market", "diagnostic"),
    ("series", "syntax check"),
    ("tape", "syntax check bytecode"),
    ("venue", "syntax check bytecode tape"),
    ("session", "tape"),
    ("session::plans", "session::core venue::simulator venue::Venue"),
    ("session::risk", "session::core session::state session::plans session::wakes bytecode check venue::simulator"),
    ("session::orders", "session::core session::state session::plans bytecode venue::simulator venue::Venue"),
    ("session::account", "session::core session::state session::plans session::orders session::wakes bytecode check"),
    ("session::log", "session::core session::state session::plans session::orders session::wakes bytecode"),
    ("session::wakes", "session::core venue::simulator venue::Venue"),
    ("store", "clap indicatif io::stdin io::stdout io::stderr std::io::stdout std::io::stderr println eprintln"),
];

#[test]
fn no_import_points_against_the_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(&root).min_depth(2).into_iter().map(Result::unwrap) {
        let Some(name) = entry.path().strip_prefix(&root).unwrap().to_str().unwrap().strip_suffix(".rs") else {
            continue;
        };
        let module = name.replace(std::path::MAIN_SEPARATOR, "::").trim_end_matches("::mod").to_owned();
        if !module.split("::").any(|part| part.ends_with("tests") || part == "testing") {
            sources.insert(module, fs::read_to_string(entry.path()).unwrap());
        }
    }
    assert!(sources.contains_key("session::core"));
    assert_eq!(faults(&sources), [""; 0]);
}

#[test]
fn an_import_is_found_however_it_is_written() {
    let faults_of = |module: &str, text: &str| {
        let session = ("session".to_owned(), "pub use plans::{Activity, Why as Evidence};".to_owned());
        faults(&BTreeMap::from([session, ("session::plans".into(), String::new()), (module.into(), text.into())]))
    };
    for (module, text, path) in [
        ("market::time", "use crate::session::Fill;", "session::Fill"),
        ("store", "fn f() { crate::cli::main() }", "cli::main"),
        ("store", "fn f() { println!() }", "println"),
        ("session::risk", "use crate::{market::Money, bytecode::{self, Op}};", "bytecode::Op"),
        ("session::account::marks", "use super::super::plans::Plan;", "session::plans::Plan"),
        ("session::account", "use super::{Evidence};", "session::plans::Why"),
        ("session::wakes", "use std::{fmt, process::Command};", "std::process::Command"),
    ] {
        assert!(faults_of(module, text).contains(&format!("{module} must not know {path}")), "{text}");
    }
    assert_eq!(faults_of("novel", ""), ["novel has no place among the layers"]);
    assert_eq!(faults_of("session::risk", "use crate::market::Money; // not crate::cli"), [""; 0]);
}

/// `sources` has the text of each module.
fn faults(sources: &BTreeMap<String, String>) -> Vec<String> {
    let rank = |path: &str| LAYERS.split(' ').position(|layer| is_within(path, layer));
    let reader = Reader::new();
    let paths: BTreeMap<_, _> = sources.iter().map(|(module, text)| (module, reader.paths(text))).collect();
    let absolute = |module: &str, path: &str| {
        let is_child = sources.contains_key(&format!("{module}::{}", path.split("::").next().unwrap()));
        resolve(module, &if is_child { format!("self::{path}") } else { path.to_owned() })
    };
    // A folder's root passes on the names of its rooms, and a ban must see through that.
    let mut origins = BTreeMap::new();
    for (module, paths) in paths.iter().filter(|(module, _)| !module.contains("::")) {
        for (path, name) in paths.iter().filter(|(_, name)| !name.is_empty()) {
            if let (origin, true) = absolute(module, path) {
                origins.insert(format!("{module}::{name}"), origin);
            }
        }
    }
    let mut faults = Vec::new();
    for (module, paths) in &paths {
        if rank(module).is_none() {
            faults.push(format!("{module} has no place among the layers"));
            continue;
        }
        let bans = BANS.iter().filter(|(room, _)| is_within(module, room)).flat_map(|(_, bans)| bans.split(' '));
        let is_worldly = WORLDLY.split(' ').any(|folder| is_within(module, folder));
        let bans = bans.chain(WORLD.split(' ').filter(|_| !is_worldly));
        for (path, is_ours) in paths.iter().map(|(path, _)| absolute(module, path)) {
            let path = origins.get(&path).filter(|_| is_ours).unwrap_or(&path);
            let is_banned = bans.clone().any(|ban| is_within(path, ban) && is_ours == rank(ban).is_some());
            // What the crate's root exports has no rank, and would lead round the layers.
            if is_banned || (is_ours && rank(path).is_none_or(|rank_of_path| Some(rank_of_path) > rank(module))) {
                faults.push(format!("{module} must not know {path}"));
            }
        }
    }
    faults
}

fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// The path from the crate's root, and whether it is the crate's at all.
fn resolve(module: &str, path: &str) -> (String, bool) {
    match path.split_once("::") {
        Some(("crate", rest)) => (rest.to_owned(), true),
        Some(("self", rest)) => (format!("{module}::{rest}"), true),
        Some(("super", rest)) => {
            let rest = if rest.starts_with("super::") { rest.to_owned() } else { format!("self::{rest}") };
            match module.rsplit_once("::") {
                Some((parent, _)) => resolve(parent, &rest),
                None => (rest.trim_start_matches("self::").to_owned(), true),
            }
        }
        _ => (path.to_owned(), false),
    }
}

struct Reader {
    /// Comments, the tests that end a file, and single lines that are only for tests.
    skipped: Regex,
    import: Regex,
    /// Braces that hold no others, after their path.
    group: Regex,
    path_or_macro: Regex,
}

impl Reader {
    fn new() -> Self {
        let regex = |pattern| Regex::new(pattern).unwrap();
        Self {
            skipped: regex(r"//.*|#\[cfg\(test\)\]\s*(mod \w+ \{(?s:.*)|.*)"),
            import: regex(r"(?m)^\s*(?:pub\S* )?use ([^;]+);"),
            group: regex(r"((?:\w+::)+)\{([^{}]*)\}"),
            path_or_macro: regex(r"\w+(?:::\w+)+|\w+!"),
        }
    }

    /// Every path in the text, with the name under which it is imported, if it is.
    fn paths(&self, text: &str) -> Vec<(String, String)> {
        let (text, mut paths) = (self.skipped.replace_all(text, ""), Vec::new());
        for import in self.import.captures_iter(&text) {
            let mut list = import[1].to_owned();
            while let Some(group) = self.group.captures(&list) {
                let items = group[2].split(',').map(str::trim).filter(|item| !item.is_empty());
                let items: Vec<_> = items.map(|item| format!("{}{item}", &group[1])).collect();
                list = list.replacen(&group[0], &items.join(","), 1);
            }
            for item in list.split(',').map(|item| item.trim().trim_end_matches("::self")) {
                let (path, name) = item.split_once(" as ").unwrap_or((item, item.rsplit("::").next().unwrap()));
                paths.push((path.to_owned(), name.to_owned()));
            }
        }
        let rest = self.import.replace_all(&text, "");
        let others = self.path_or_macro.find_iter(&rest).map(|found| found.as_str().trim_end_matches('!'));
        paths.extend(others.map(|path| (path.to_owned(), String::new())));
        paths
    }
}
