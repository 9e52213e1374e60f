//! `IMPORT` of files on disk.

use crate::visit::Visit;

const TAPE: &str = "time,price\n2024-03-04T15:00:00Z,100\n2024-03-04T15:01:00Z,98\n2024-03-04T15:02:00Z,97\n";
const DIP: &str =
    "IMPORT size FROM ./sizes.kst LET level = 99 PLAN dip budget 1R WHEN spot < level DO buy size STOP -9%";

fn project() -> Visit {
    Visit::new()
        .file("tape.csv", TAPE)
        .file("plans/main.kst", "IMPORT dip, size FROM ../lib/dip.kst USING XYZ LET level = 1")
        .file("lib/dip.kst", DIP)
        .file("lib/sizes.kst", "\u{feff}PARAM size = 2\r\n")
}

#[test]
fn an_imported_plan_reads_its_own_files_names_and_takes_set() {
    for (flags, qty) in [("", "2"), ("--set size=5", "5")] {
        let result = project().run(&format!("run plans/main.kst tape.csv --json {flags}")).exits(0).json();
        let fill = &result["sessions"][0]["fills"][0];
        assert_eq!([&fill["plan"], &fill["qty"], &fill["price"]], ["dip", qty, "97"]);
    }
}

#[test]
fn ids_follow_the_content_of_imports_and_a_saved_run_holds_it() {
    let visit = project().file("lib/other name.kst", format!("# A copy.\n{}", DIP.replace(' ', "\n")));
    let id = |path: &str| {
        let document = format!("IMPORT dip FROM {path} USING XYZ");
        visit.run_with(&["run", "-", "tape.csv", "--json"], document).exits(0).json()["instance_run_id"].clone()
    };
    let first = id("./lib/dip.kst");
    assert_eq!(first, id("\"lib/other name.kst\""));
    visit.write("lib/dip.kst", DIP.replace("99", "99.5"));
    assert_ne!(first, id("./lib/dip.kst"));
    visit.run("run plans/main.kst tape.csv --out saved").exits(0);
    for file in ["saved/run.json", "saved/bus/d0.jsonl"] {
        assert!(visit.read(file).contains("\"PARAM size = 2\"]") && !visit.read(file).contains(".kst"), "{file}");
    }
}

#[test]
fn a_file_that_cannot_be_had_gives_one_error_in_the_file_that_asks_for_it() {
    let visit = project();
    for (path, code, file, words) in [
        ("./sizes", "E0205", "lib/dip.kst", "did you mean `./sizes.kst`?"),
        ("./nothing.kst", "E0205", "lib/dip.kst", "there is no file lib/nothing.kst"),
        ("../plans", "E0205", "lib/dip.kst", "not a file"),
        ("../lib/dip.kst", "E0211", "lib/dip.kst", "lib/dip.kst imports itself"),
        ("../plans/main.kst", "E0211", "lib/dip.kst", "plans/main.kst imports itself"),
    ] {
        visit.write("lib/dip.kst", DIP.replace("./sizes.kst", path));
        let report = visit.run("check ./plans/main.kst --json").exits(1).json();
        let [error] = &report["diagnostics"].as_array().unwrap()[..] else { panic!("{report:#}") };
        assert_eq!([&error["code"], &error["file"]], [code, file]);
        assert!(error.to_string().contains(words), "{error:#}");
    }
}

#[test]
fn fix_adds_imports_and_never_edits_for_a_fault_in_another_file() {
    let visit = project().file(
        "a.kst",
        "USING X\nVIEW v show macd(5m) show macd(1d) show roc(5, 1d) show pivot WAKE w every 1h DELIVER v\n",
    );
    visit.run("check a.kst --fix --deny-warnings").exits(0);
    let before = visit.read("plans/main.kst");
    visit.write("lib/dip.kst", DIP.replace("spot", "spto"));
    visit.run("check plans/main.kst --fix").exits(1).says("lib/dip.kst:1:");
    assert_eq!(visit.read("plans/main.kst"), before);
}

#[test]
fn a_warning_about_money_points_at_its_import_under_any_account() {
    let visit = Visit::new().file("lib.kst", "PLAN p budget 0.1R WHEN spot > 1 DO buy $50000");
    visit.write("m.kst", "IMPORT p FROM ./lib.kst USING XYZ");
    for flags in ["", "--cash 90000"] {
        let outcome = visit.run(&format!("check m.kst {flags}")).says("W0403");
        assert_eq!(outcome.stderr.matches("imported here").count(), outcome.stderr.matches("[W0").count());
    }
}
