//! Documents as newcomers write them must come clean with `--fix` and one edit that a help dictates.

use std::fs;
use std::path::Path;

use crate::visit::Visit;

#[test]
fn nine_in_ten_are_clean_after_fix_and_one_dictated_edit() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/slips");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "kst"));
    paths.sort();
    let (mut texts, mut unmended) = (String::new(), Vec::new());
    for path in &paths {
        let name = path.file_stem().unwrap().to_string_lossy();
        let (text, is_clean) = mended(path);
        texts += &format!("----- {name}\n{text}");
        unmended.extend((!is_clean).then_some(name));
    }
    assert_eq!(paths.len(), 30);
    assert!(paths.len() - unmended.len() >= 27, "still wrong: {unmended:?}");
    insta::assert_snapshot!(format!("still wrong: {unmended:?}\n{texts}"));
}

/// The document after its fixes and its edit, and whether it then has no errors.
fn mended(path: &Path) -> (String, bool) {
    let visit = Visit::new().file("plan.kst", fs::read(path).unwrap());
    let report = visit.run("check plan.kst --fix --json").json();
    if let Ok(edit) = fs::read_to_string(path.with_extension("edit")) {
        let [old, new, key] = edit.lines().collect::<Vec<_>>()[..] else { panic!("{path:?}: not three lines") };
        let mut helps = report["diagnostics"].as_array().unwrap().iter().filter_map(|found| found["help"].as_str());
        assert!(new.contains(key) && helps.any(|help| help.contains(key)), "{path:?}: no help has {key}: {report}");
        let text = visit.read("plan.kst");
        assert_eq!(text.matches(old).count(), 1, "{path:?}: {text}");
        visit.write("plan.kst", text.replace(old, new));
    }
    (visit.read("plan.kst"), visit.run("check plan.kst").status == 0)
}
