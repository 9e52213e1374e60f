use std::sync::Arc;

use super::{ImportFault, ImportedFile, Importer};
use crate::check::testing::{accepted, analyse, rules};
use crate::check::typed::{Ceiling, Checked};
use crate::check::{Analysis, Options, check, check_saved};
use crate::diagnostic::render;
use crate::market::Money;

/// Files by their paths as written.
#[derive(Debug)]
struct Memory(Vec<(String, String)>);

impl Importer for Memory {
    fn import(&self, _: &str, path: &str) -> Result<ImportedFile, ImportFault> {
        let file = self.0.iter().find(|(name, _)| name == path).cloned();
        let missing = || ImportFault { reason: "missing".into(), help: "write it".into(), neighbours: Vec::new() };
        file.map(|(name, text)| ImportedFile { name, text }).ok_or_else(missing)
    }
}

/// The text is the document `main`, then each other file after `|` and its name.
fn project(text: &str, set: &[(&str, &str)]) -> Analysis {
    let text = format!("main {}", text.replace('~', "USING XYZ PLAN a budget 0.5R"));
    let files = text.split('|').map(|file| file.trim().split_once(' ').unwrap());
    let files: Vec<(String, String)> = files.map(|(name, text)| (name.into(), text.into())).collect();
    let set = set.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let mut analysis = check("main", &files[0].1.clone(), &Options { set, importer: Some(Arc::new(Memory(files))) });
    // For brevity, these plans leave out their WHEN.
    analysis.diagnostics.retain(|found| found.code != "W0310");
    analysis
}

#[track_caller]
fn clean(text: &str) -> Checked {
    let analysis = project(text, &[]);
    assert_eq!(analysis.diagnostics, [], "{text}");
    analysis.checked.unwrap()
}

rules! {
    unavailable "E0205" [
        "IMPORT macd FROM std/momentun\n~ WHEN macd(5m) > 0 DO buy 1",
        "IMPORT macd FROM std/indicators\n~ WHEN macd(5m) > 0 DO buy 1",
        "IMPORT dip FROM ./shared.kst",
    ]
    not_offered "E0212" [
        "IMPORT stoch FROM std/volume\n~ WHEN stoch(5m) > 0 DO buy 1",
        "IMPORT zscore FROM std/momentum\n~ WHEN zscore(20, 5m) > 0 DO buy 1",
        "IMPORT range-braek FROM std/plans USING XYZ",
    ]
}

#[test]
fn each_fault_is_told_once_and_in_its_own_file() {
    let chain: String = (0..40).map(|n| format!("| f{n} IMPORT x FROM f{}", n + 1)).collect();
    let wide = (0..300).map(|n| (format!("IMPORT x{n} FROM f{n}\n"), format!("| f{n} LET x{n} = 1")));
    let (imports, files): (String, String) = wide.unzip();
    let mut snapshot = String::new();
    for (code, text) in [
        ("E0205", "IMPORT x FROM lib ~ DO buy x | lib IMPORT x FROM gone"),
        ("E0211", "IMPORT x FROM main ~ DO buy x"),
        ("E0211", "IMPORT x FROM b ~ DO buy x | b IMPORT y FROM c LET x = y | c IMPORT x FROM b LET y = x"),
        ("E0213", "IMPORT p FROM lib USING X | lib PLAN p budget 1R DO buy 1 ARM q\nPLAN q budget 1R DO buy 1"),
        ("E0213", "IMPORT w FROM lib USING X VIEW v fills | lib VIEW v levels\nWAKE w every 1h DELIVER v"),
        (
            "E0213",
            "IMPORT p FROM lib USING X | lib REGIME r up WHEN gap > 1%\nPLAN p budget 1R regime {r: up} DO buy 1",
        ),
        ("E0214", &format!("IMPORT x FROM f0 ~ DO buy x {chain}")),
        ("E0214", &format!("{imports} USING XYZ {files}")),
        ("E0101", "IMPORT x FROM lib ~ DO buy x | lib LET x = 1 +"),
        ("E0201", "IMPORT up FROM lib LET level = 1 ~ WHEN up DO buy level | lib LET up = spot > level"),
        ("E0201", "IMPORT x FROM lib ~ DO buy x TP hidden | lib LET x = hidden LET hidden = 1"),
        ("E0201", "IMPORT up FROM lib ~ WHEN up DO buy 1 | lib LET up = spto > 1"),
        ("E0201", "~ WHEN macd(5m) > 0 DO buy 1 EXIT macd(5m) < 0"),
        ("E0202", "IMPORT a FROM lib ~ DO buy 1 | lib PLAN a budget 0.1R DO buy 2"),
        ("E0202", "IMPORT x FROM lib LET x = 1% ~ DO buy x | lib LET x = 1"),
        ("E0204", "IMPORT p FROM lib | lib USING XYZ PLAN p budget 1R DO buy 1"),
        ("E0404", "IMPORT p FROM lib USING XYZ | lib PLAN p budget 1R DO sell 1"),
        ("E0601", &format!("IMPORT x FROM lib ~ DO buy x TP nonsense | lib #{}", "x".repeat(1 << 20))),
        ("W0201", "IMPORT x, y FROM lib ~ DO buy y STOP -1% | lib LET x = 1 LET y = x LET z = 2"),
    ] {
        let Analysis { mut diagnostics, sources, .. } = project(text, &[]);
        // For brevity, the documents leave out their STOP.
        diagnostics.retain(|found| found.code != "W0401");
        let shown: String = diagnostics.iter().map(|found| render(found, &sources, false)).collect();
        assert_eq!(diagnostics.iter().map(|found| found.code).collect::<Vec<_>>(), [code], "{text:.200}\n{shown}");
        assert!(diagnostics[0].fixes.iter().flat_map(|fix| &fix.edits).all(|edit| edit.span.file.0 == 0));
        snapshot += &format!("----- {text:.120}\n{shown}\n");
    }
    insta::assert_snapshot!(snapshot);
}

#[test]
fn only_what_is_named_takes_effect() {
    let document = clean(
        "IMPORT own, plain, mood, w, v FROM lib USING XYZ
        | lib USING ABC RISK day-loss 0.5R -> halt barsInterval 5m IMPORT range-break FROM std/plans
          LET unused = plan(other).filled
          REGIME mood up WHEN gap > 1% REGIME mood down WHEN gap < -1% REGIME spare up WHEN gap > 1%
          VIEW spare levels VIEW v levels WAKE w every 1h DELIVER v
          PLAN other budget 0.1R DO buy 1
          PLAN plain budget 0.1R regime {mood: up} DO buy 1 STOP -1%
          PLAN own budget 0.1R USING QQQ DO buy 1 STOP -1% ARM plain",
    );
    let plans = document.plans.iter().map(|plan| (&plan.name[..], plan.using.pairs[0].exec.as_str(), &plan.arms[..]));
    assert_eq!(plans.collect::<Vec<_>>(), [("own", "QQQ", &[1][..]), ("plain", "XYZ", &[])]);
    assert_eq!((document.regimes.len(), document.views.len(), document.wakes[0].view), (2, 1, Some(0)));
    assert!(document.day_loss.is_none() && document.bars_interval.is_none());
}

#[test]
fn an_imported_short_needs_the_documents_own_limit() {
    let library = "lib USING ABC RISK shorts 100% PLAN fade budget 1R DO short 1 STOP 1%";
    let analysis = project(&format!("IMPORT fade FROM lib USING XYZ | {library}"), &[]);
    assert_eq!(analysis.diagnostics.iter().map(|found| found.code).collect::<Vec<_>>(), ["E0417"]);
    let document = clean(&format!("IMPORT fade FROM lib USING XYZ RISK shorts $5 | {library}"));
    assert_eq!(document.shorts, Some(Ceiling::Dollars(Money::whole(5))));
}

#[test]
fn the_fix_for_a_name_from_std_imports_it() {
    for (text, mended) in [
        ("# A note.\nUSING X VIEW v show MACD(5m)", "# A note.\nIMPORT macd FROM std/momentum\nUSING X"),
        ("IMPORT roc FROM std/momentum USING X VIEW v show macd(5m)", "IMPORT roc, macd FROM"),
        ("USING X WAKE w every 1h DELIVER glance", "IMPORT glance FROM std/views\n"),
    ] {
        let (mut text, edit) = (text.to_owned(), analyse(text).diagnostics[0].sure_fix().unwrap().edits[0].clone());
        text.replace_range(edit.span.range(), &edit.text);
        assert!(text.starts_with(mended), "{text}");
        accepted(&text);
    }
}

const DIAMOND: &str = "IMPORT n, p FROM left IMPORT up FROM right ~ WHEN up DO buy 1 STOP -1%
    | left IMPORT n FROM base PLAN p budget 0.1R DO buy n STOP -1%
    | right IMPORT n, secret FROM base IMPORT macd FROM std/momentum LET up = macd(5m) > n + secret
    | base PARAM n = 3 PARAM secret = 4";

fn texts(document: &Checked) -> (String, Vec<String>) {
    (document.canonical.clone(), document.imports.clone())
}

#[test]
fn the_canonical_texts_follow_content_and_not_names_or_layout() {
    let first = texts(&clean(DIAMOND));
    assert_eq!(first.1.len(), 4);
    assert_eq!(first, texts(&clean(&DIAMOND.replace("base", "./b.kst").replace("n = 3", "N=3 # three\n"))));
    assert_ne!(first, texts(&clean(&DIAMOND.replace("secret = 4", "secret = 5"))));
}

#[test]
fn set_reaches_only_a_param_that_is_imported_by_name() {
    let set = project(DIAMOND, &[("n", "7")]).checked.unwrap();
    assert_eq!(texts(&set), texts(&clean(&DIAMOND.replace("n = 3", "n = 7"))));
    assert!(project(DIAMOND, &[("secret", "7")]).usage_error.unwrap().ends_with("PARAMs are n = 3"));
}

#[test]
fn saved_texts_check_to_themselves_without_the_files() {
    let (canonical, imports) = texts(&project(DIAMOND, &[("n", "7")]).checked.unwrap());
    let again = check_saved(&canonical, &imports).checked.unwrap();
    assert_eq!((texts(&again), again.plans.len()), ((canonical.clone(), imports.clone()), 2));
    assert_eq!(check_saved(&canonical, &imports[..3]).diagnostics[0].code, "E0205");
}
