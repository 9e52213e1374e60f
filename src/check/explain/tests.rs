use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use super::{Page, find, pages};
use crate::check::testing::accepted;
use crate::check::{ImportFault, ImportedFile, Importer, Options, check};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Writes out each `[[3 times: text]]`, in which `{n}` counts from 1 and `{n-1}` from 0.
fn expanded(text: &str) -> String {
    let Some((before, rest)) = text.split_once("[[") else { return text.into() };
    let (repeated, after) = rest.split_once("]]").unwrap();
    let (count, piece) = repeated.split_once(" times: ").unwrap();
    let ending = if (before.is_empty() || before.ends_with('\n')) && after.starts_with('\n') { "\n" } else { "" };
    let copy = |n: u32| piece.replace("{n}", &n.to_string()).replace("{n-1}", &(n - 1).to_string()) + ending;
    before.to_owned() + &(1..=count.parse().unwrap()).map(copy).collect::<String>() + &expanded(after)
}

/// Serves a page's imported file under any path, with the path's digits for `{n}`.
#[derive(Debug)]
struct Served(Page);

impl Importer for Served {
    fn import(&self, _: &str, path: &str) -> Result<ImportedFile, ImportFault> {
        let digits: String = path.matches(char::is_numeric).collect();
        Ok(ImportedFile { name: path.into(), text: self.0.imported().replace("{n}", &digits) })
    }
}

fn codes_of(text: &str, page: Page) -> Vec<&'static str> {
    let options = Options { importer: Some(Arc::new(Served(page))), ..Options::default() };
    let analysis = match page.code {
        "E0215" | "E0216" | "E0217" | "E0218" | "E0219" => crate::author::review(text, &accepted("USING SPY")),
        _ => check("./plan.kst", text, &options),
    };
    analysis.diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

#[test]
fn the_wrong_example_gets_its_code_alone_and_the_right_one_none() {
    let mut faults = Vec::new();
    for page in pages() {
        let (wrong, right) = (codes_of(&expanded(&page.wrong()), page), codes_of(&page.right(), page));
        if wrong != [page.code] || !right.is_empty() {
            faults.push(format!("{}: the wrong one gets {wrong:?}, the right one {right:?}", page.code));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn collect_codes(path: &Path, codes: &mut BTreeSet<String>) {
    if path.is_dir() && !path.ends_with("explain") {
        fs::read_dir(path).unwrap().for_each(|entry| collect_codes(&entry.unwrap().path(), codes));
    } else if path.extension().is_some_and(|ending| ending == "rs") {
        let is_code = |text: &&str| matches!(text.as_bytes(), [b'E' | b'W', b'0', _, _, b'0'..=b'9']);
        codes.extend(fs::read_to_string(path).unwrap().split('"').filter(is_code).map(String::from));
    }
}

#[test]
fn every_code_has_one_page_in_order() {
    let mut codes = BTreeSet::new();
    collect_codes(&Path::new(ROOT).join("src"), &mut codes);
    let missing: Vec<_> = codes.iter().filter(|code| find(code).is_err()).collect();
    assert!(missing.is_empty(), "{missing:?} have no page in src/check/explain");
    assert_eq!(pages().map(|page| page.code).collect::<Vec<_>>(), Vec::from_iter(codes));
}

#[test]
fn the_manual_lists_every_page() {
    const HEAD: &str = "| Code | Meaning |\n| --- | --- |\n";
    let path = Path::new(ROOT).join("docs/diagnostics.md");
    let manual = fs::read_to_string(&path).unwrap();
    let (prose, shown) = manual.split_once(HEAD).unwrap();
    let rows: String = pages().map(|page| format!("| {} | {} |\n", page.code, page.title)).collect();
    if env::var_os("UPDATE_DOCS").is_some_and(|value| value == "1") {
        fs::write(path, format!("{prose}{HEAD}{rows}")).unwrap();
    } else {
        assert_eq!(shown, rows, "UPDATE_DOCS=1 would rewrite the table");
    }
}

#[test]
fn a_mistyped_code_leads_to_the_nearest() {
    assert_eq!(find("e0301").unwrap().code, "E0301");
    for (typed, meant) in [("E301", "E0301"), ("404", "E0404"), ("w201", "W0201"), ("E0512", "E0511")] {
        assert_eq!(find(typed).unwrap_err().unwrap().code, meant);
    }
}
