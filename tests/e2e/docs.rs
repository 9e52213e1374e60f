//! Holds the manual to the binary: its documents check, its commands work, and its output is real.
//!
//! `UPDATE_DOCS=1` rewrites the output shown after a command instead of comparing it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::visit::Visit;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The ways in which a page starts the program. The binary that is already built stands in for each.
const THE_PROGRAM: [&str; 2] = ["kestrelc", "cargo run --release --"];

/// The commands that a page may show without their being run, each with the reason.
const NOT_RUN: [(&str, &str); 5] = [
    ("kestrelc trade examples/", "it needs Python, and `tests/agents/test_bridge.py` runs it"),
    ("tests/", "`.ci/run` runs it, as another test here makes sure"),
    ("cargo test", "it is what runs this test"),
    ("cargo install", "it writes outside the scratch folder"),
    ("cargo bench", "it takes minutes, and its figures vary"),
];

fn pages() -> impl Iterator<Item = PathBuf> {
    let pages = files_in("docs").into_iter().filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.chain([Path::new(ROOT).join("README.md")])
}

#[test]
fn ci_runs_each_script_that_a_page_shows() {
    let ci = fs::read_to_string(Path::new(ROOT).join(".ci/run")).unwrap();
    let manual: String = pages().map(|path| fs::read_to_string(path).unwrap()).collect();
    let scripts: Vec<_> = manual.lines().filter(|line| line.starts_with("tests/")).collect();
    assert!(!scripts.is_empty());
    for line in scripts {
        // CI gives smaller numbers.
        let words: Vec<_> = line.split(' ').take_while(|word| word.starts_with(char::is_alphabetic)).collect();
        assert!(ci.contains(&words.join(" ")), "{line}");
    }
}

#[test]
fn every_page_is_true() {
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let stale = follow(&page).unwrap_or_else(|fault| panic!("{}:{fault}", path.display()));
        if env::var_os("UPDATE_DOCS").is_some_and(|value| value == "1") {
            fs::write(&path, refreshed(&page, &stale)).unwrap();
        } else if let Some(Stale { line, printed, .. }) = stale.first() {
            panic!("{}:{line}: UPDATE_DOCS=1 would rewrite this output as\n{printed}", path.display());
        }
    }
}

#[test]
fn the_example_tape_is_what_its_command_makes() {
    let made = Visit::new().run("tape synth --seed 7 --symbol SPY --sessions 5").exits(0).stdout;
    assert!(made == example("synthetic-week.csv"), "examples/synthetic-week.csv is not what `tape synth` makes");
}

#[test]
fn the_readme_shows_the_example_document() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    assert!(readme.contains(&example("opening-range.kst")));
}

#[test]
fn a_false_page_is_caught() {
    for (page, fault) in [
        ("```kestrel\nPLAN\n```\n", "1: the document does not check cleanly"),
        ("```kestrel\nUSING X PLAN p budget 1R DO buy 1\n```\n", "1: the document does not check cleanly"),
        ("```kestrel,error\nUSING X PLAN p budget 1R DO buy 1\n```\n", "1: the document has no error"),
        ("\n```sh\nkestrelc check missing.kst\n```\n", "2: `kestrelc check missing.kst` failed"),
        ("```sh\ncargo run --release -- check missing.kst\n```\n", "1: `kestrelc check missing.kst` failed"),
        ("```sh\nls\n```\n", "1: `ls` is neither run nor excused"),
        ("```sh\nkestrelc --version\n", "1: the block is not closed"),
    ] {
        let found = follow(page).err().unwrap_or_default();
        assert!(found.starts_with(fault), "{page}gave {found:?}");
    }
    let page = "```sh\nkestrelc --version | cut -c 1-8\n```\n\n```text\nold\n```\n";
    assert_eq!(refreshed(page, &follow(page).unwrap()), page.replace("old", "kestrelc"));
}

/// A fenced block.
struct Block<'a> {
    tag: &'a str,
    line: usize,
    body: Range<usize>,
    /// Whether only blank lines part it from the block before.
    is_adjacent: bool,
}

/// Shown output that differs from what the commands printed.
struct Stale {
    line: usize,
    body: Range<usize>,
    printed: String,
}

/// Does what a page says, from top to bottom, in a folder of its own.
fn follow(page: &str) -> Result<Vec<Stale>, String> {
    let visit = Visit::new();
    for path in files_in("examples") {
        visit.write(path.strip_prefix(ROOT).unwrap().to_str().unwrap(), fs::read(&path).unwrap());
    }
    let (mut stale, mut last_output) = (Vec::new(), None);
    for Block { tag, line, body, is_adjacent } in blocks(page)? {
        let (text, placed) = (&page[body.clone()], |fault| format!("{line}: {fault}"));
        match (tag, last_output.take()) {
            ("kestrel", _) => check(&visit, text, false).map_err(placed)?,
            ("kestrel,error", _) => check(&visit, text, true).map_err(placed)?,
            ("sh", _) => last_output = Some(run_commands(&visit, text).map_err(placed)?),
            ("text", Some(printed)) if is_adjacent && printed != text => stale.push(Stale { line, body, printed }),
            _ => {}
        }
    }
    Ok(stale)
}

fn blocks(page: &str) -> Result<Vec<Block<'_>>, String> {
    let (mut blocks, mut open, mut end, mut is_adjacent) = (Vec::new(), None::<Block>, 0, false);
    for (index, line) in page.split_inclusive('\n').enumerate() {
        let start = end;
        end += line.len();
        match (line.trim().strip_prefix("```"), open.take()) {
            (Some(tag), None) => open = Some(Block { tag, line: index + 1, body: end..end, is_adjacent }),
            (Some(""), Some(block)) => {
                blocks.push(Block { body: block.body.start..start, ..block });
                is_adjacent = true;
            }
            (_, block) => {
                open = block;
                is_adjacent &= line.trim().is_empty();
            }
        }
    }
    open.map_or(Ok(blocks), |block| Err(format!("{}: the block is not closed", block.line)))
}

/// Saves a document, under the name in its first line if it has one, and checks it.
fn check(visit: &Visit, text: &str, must_fail: bool) -> Result<(), String> {
    let comment = text.lines().next().and_then(|line| line.strip_prefix("# "));
    let name = comment.filter(|name| name.ends_with(".kst") && !name.contains(' ')).unwrap_or("unnamed-block.kst");
    visit.write(name, text);
    let outcome = visit.run(&format!("check {name} --json"));
    let diagnostics = &outcome.json()["diagnostics"];
    match (must_fail, outcome.status) {
        (false, 0) if diagnostics.as_array().unwrap().is_empty() => Ok(()),
        (true, 1) => Ok(()),
        (false, _) => Err(format!("the document does not check cleanly\n{diagnostics:#}")),
        (true, _) => Err("the document has no error".into()),
    }
}

/// Runs each line, and gives all that they printed.
fn run_commands(visit: &Visit, text: &str) -> Result<String, String> {
    let mut printed = String::new();
    for line in text.replace("\\\n", " ").lines().map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(arguments) = THE_PROGRAM.iter().find_map(|command| line.strip_prefix(command)) {
            printed += &shell(visit, &format!("kestrelc{arguments}"))?;
        } else if !line.starts_with('#') && !NOT_RUN.iter().any(|(command, _)| line.starts_with(command)) {
            return Err(format!("`{line}` is neither run nor excused; the excuses are {NOT_RUN:?}"));
        }
    }
    Ok(printed)
}

fn shell(visit: &Visit, line: &str) -> Result<String, String> {
    let binary_folder = Path::new(env!("CARGO_BIN_EXE_kestrelc")).parent().unwrap().to_owned();
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([binary_folder].into_iter().chain(env::split_paths(&inherited))).unwrap();
    // A pipe hides the status of all but its last command, and not every `sh` has `pipefail`.
    let script = format!("kestrelc() {{ command kestrelc \"$@\" || : > \"$FAILED\"; }}\n{line}");
    let failed = visit.path(".failed");
    let mut command = Command::new("sh");
    command.args(["-c", &script]).current_dir(visit.path("")).env("PATH", path).env("FAILED", &failed);
    let output = command.output().unwrap();
    if !output.status.success() || failed.exists() {
        return Err(format!("`{line}` failed\n{}", String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8(output.stdout).unwrap())
}

fn refreshed(page: &str, stale: &[Stale]) -> String {
    let mut page = page.to_owned();
    stale.iter().rev().for_each(|output| page.replace_range(output.body.clone(), &output.printed));
    page
}

/// Every file at or below a folder of the project, in order of name.
fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries.flat_map(|path| if path.is_dir() { files_in(path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn example(name: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join("examples").join(name)).unwrap()
}
