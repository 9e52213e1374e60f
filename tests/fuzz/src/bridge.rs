//! Any replies of a broker's bridge end a live run with a result or an error.

use std::sync::LazyLock;

use kestrelc::broker::{Bridge, Fault};
use kestrelc::{Program, Settings, Trading};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    kestrelc::compile("USING SPY PLAN a budget 1R repeat 9 WHEN spot > 0 DO buy 5 STOP -1% TP +1% frac 0.5")
        .expect("a sound plan")
});

/// Each line is a kind of request, a space and a reply. A request gets the next reply of its kind, so that a changed
/// line leaves the others in step. `ID` stands for the id of the latest request that had one.
pub fn trade(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut replies = Vec::from_iter(text.lines().filter_map(|line| line.split_once(' ')));
    // After these the run would wait in real time.
    replies.retain(|(kind, reply)| {
        !matches!(*kind, "start" | "history" | "news") || !(reply.contains("unsure") || reply.contains("refused"))
    });
    let mut id = String::new();
    let mut bridge = Bridge::new(|request: String| {
        let field = |name| request.split_once(name).and_then(|(_, rest)| rest.split('"').next());
        id = field(r#""id":""#).unwrap_or(&id).to_owned();
        let kind = field(r#""type":""#).expect("each request has a type");
        match replies.iter().position(|(own, _)| *own == kind) {
            Some(place) => Ok(replies.remove(place).1.replace("ID", &id).into_bytes()),
            None if kind == "history" => Ok(b"{}".into()),
            None => Err(Fault::Broken("no reply is left".into())),
        }
    });
    let folder = tempfile::tempdir().expect("a scratch folder");
    let _ = Trading::new(folder.path().join("run"), Settings::default()).run(&PROGRAM, &mut bridge, || false, |_| {});
}
