//! Results that must never move: the examples' ids, and runs that earlier versions saved.

use std::fs;
use std::process::Command;

use serde_json::Value;
use walkdir::WalkDir;

use crate::visit::{Visit, chosen_binary};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ELSEWHERE: [(&str, &str); 3] = [("TZ", "Asia/Kathmandu"), ("LANG", "tr_TR.UTF-8"), ("LC_ALL", "de_DE.UTF-8")];

fn printed(visit: &Visit, line: &str, environment: &[(&str, &str)]) -> String {
    let mut command = Command::new(chosen_binary());
    command.current_dir(visit.path("")).args(shlex::split(line).unwrap()).envs(environment.iter().copied());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// A scratch copy of a folder of the project.
fn copy_of(folder: &str, name: &str) -> Visit {
    let (visit, root) = (Visit::new(), format!("{ROOT}/{folder}"));
    for file in WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let inside = file.path().strip_prefix(&root).unwrap().display();
        visit.write(&format!("{name}/{inside}"), fs::read(file.path()).unwrap());
    }
    visit
}

#[test]
fn the_examples_have_their_ids_in_any_place_and_on_any_threads() {
    let (visit, mut ids) = (copy_of("examples", "examples"), String::new());
    for file in WalkDir::new(visit.path("examples")).max_depth(1).sort_by_file_name().into_iter().map(Result::unwrap) {
        let Some(name) = file.file_name().to_str().unwrap().strip_suffix(".kst") else { continue };
        let text = fs::read_to_string(file.path()).unwrap();
        let commands: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("#   kestrelc ")).collect();
        let (run, before) = match commands.split_last() {
            Some((run, before)) => (format!("{run} --json"), before),
            None => (format!("run examples/{name}.kst examples/synthetic-week.csv --json"), &[][..]),
        };
        let [here, there] = [&[][..], &ELSEWHERE].map(|environment| {
            before.iter().for_each(|line| drop(printed(&visit, line, environment)));
            printed(&visit, &run, environment)
        });
        assert_eq!(here, there, "{name}");
        let id = json(&here)["instance_run_id"].as_str().unwrap().to_owned();

        // Two fill models make two runs, which a second thread can share.
        let grade = run.replacen("run ", "grade ", 1).replacen(
            ".kst ",
            ".kst --fill strict-cross-v1 --fill touch-v1 --tape ",
            1,
        );
        let [one, two] = [1, 2].map(|jobs| printed(&visit, &format!("{grade} --jobs {jobs}"), &[]));
        assert!(one == two && one.contains(&id), "{name}: {one}");
        ids += &format!("{id}  {name}\n");
    }
    insta::assert_snapshot!(ids);
}

/// The run had an agent, imports, costs, options and positions overnight. Its files are never to be made anew.
#[test]
fn a_run_saved_in_format_1_verifies_and_resumes() {
    let visit = copy_of("tests/saved/format-1", ".");
    let saved = json(&visit.read("run/result.json"));
    let (id, sessions) = (saved["instance_run_id"].as_str().unwrap(), saved["sessions"].as_array().unwrap());
    assert_eq!(saved["format"], 1);
    let verdict = printed(&visit, "verify run synthetic-first-days.jsonl", &ELSEWHERE);
    assert_eq!(
        verdict,
        format!("run: ok, 3 sessions replayed to the same fills, trades and closing equity\nRun {id}\n")
    );
    if cfg!(unix) {
        let resumed = json(&printed(&visit, visit.read("resume").trim_end(), &[]));
        let (old, new) = resumed["sessions"].as_array().unwrap().split_at(sessions.len());
        assert_eq!((without_ids(old), new.len()), (without_ids(sessions), 2));
    }
}

/// The run of format 1, over that folder's files. It is never to be made anew either.
#[test]
fn a_run_saved_in_format_2_verifies_and_resumes() {
    let visit = copy_of("tests/saved/format-1", ".");
    fs::remove_dir_all(visit.path("run")).unwrap();
    let sample = copy_of("tests/saved/format-2", "run");
    fs::rename(sample.path("run"), visit.path("run")).unwrap();
    let saved = json(&visit.read("run/result.json"));
    assert_eq!((&saved["format"], &json(&printed(&visit, "show run --json", &[]))), (&2.into(), &saved));
    let verdict = printed(&visit, "verify run synthetic-first-days.jsonl", &ELSEWHERE);
    assert!(verdict.starts_with("run: ok, 3 sessions replayed to the same bytes"), "{verdict}");
    if cfg!(unix) {
        let resumed = json(&printed(&visit, visit.read("resume").trim_end(), &[]));
        let (old, new) = resumed["sessions"].as_array().unwrap().split_at(3);
        let ids = |sessions: &[Value]| Vec::from_iter(sessions.iter().map(|session| session["sim_run_id"].clone()));
        assert_eq!((ids(old), new.len()), (ids(saved["sessions"].as_array().unwrap()), 2));
    }
}

/// Without the ids and the fields that depend on the format.
fn without_ids(sessions: &[Value]) -> Vec<Value> {
    let mut sessions = sessions.to_vec();
    for session in &mut sessions {
        for field in ["sim_run_id", "dividends", "financing", "receipts"] {
            session[field] = Value::Null;
        }
        session["fills"].as_array_mut().unwrap().iter_mut().for_each(|fill| fill["order"] = Value::Null);
    }
    sessions
}
