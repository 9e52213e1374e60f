//! Each limit of size or nesting: met, passed by one, and passed by far.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{PLAN, capped, visit};
use crate::visit::Visit;

const MIB: usize = 1 << 20;
const TIME: &str = "2024-03-04T15:00:00Z";

/// So many copies of `piece`, in which `{n}` counts from 1 and `{n-1}` from 0.
fn numbered(count: usize, piece: &str) -> String {
    (1..=count).map(|n| piece.replace("{n}", &n.to_string()).replace("{n-1}", &(n - 1).to_string())).collect()
}

fn exits_on(trigger: &str) -> String {
    format!("{PLAN}EXIT {trigger}\n")
}

/// A comment of so many bytes.
fn padding(bytes: usize) -> String {
    format!("#{}\n", "x".repeat(bytes - 2))
}

/// Writes an input of some size, the most that is taken, a size far past that, and words of the refusal.
type Limit = (fn(&Visit, usize), usize, usize, &'static str);

fn try_each(limits: &[Limit], line: &str, status: i32) {
    for &(write, most, far, refusal) in limits {
        let visit = visit();
        let run = |size| {
            println!("{refusal}: {size}");
            write(&visit, size);
            capped(&visit, line)
        };
        run(most).exits(0);
        run(most + 1).exits(status).says(refusal);
        run(far).exits(status).says(refusal);
    }
}

fn document(visit: &Visit, text: String) {
    visit.write("plan.kst", text);
}

#[test]
fn a_document_runs_at_each_limit_and_is_refused_past_it() {
    let limits: [Limit; 9] = [
        (|to, n| document(to, padding(n - PLAN.len()) + PLAN), MIB, 20 * MIB, "larger than 1 MiB"),
        (|to, n| document(to, numbered(n - 2, "LET a{n}=1\n") + PLAN), 10_000, 50_000, "more than 10,000 statements"),
        (|to, n| document(to, exits_on(&format!("{}true{}", "(".repeat(n), ")".repeat(n)))), 128, 200_000, "128 deep"),
        (|to, n| document(to, exits_on(&format!("spot{} > 1", " + 1c".repeat(n - 1)))), 128, 50_000, "128 deep"),
        (|to, n| document(to, exits_on(&format!("spot > stdev({n}, tick) + 1"))), 10_000, 1 << 50, "at most 10,000"),
        (
            |to, n| document(to, format!("LET f({}x) = x {PLAN}", numbered(n - 1, "x{n}, "))),
            64,
            20_000,
            "at most 64 parameters",
        ),
        (|to, n| document(to, format!("USING X {n}dte")), 3650, 1 << 50, "at most 3650"),
        (
            |to, n| document(to, format!("USING X PLAN p budget 1R DO buy 1 +{n} C 7dte")),
            10_000,
            1 << 50,
            "at most 10000",
        ),
        (|to, n| document(to, format!("{PLAN}repeat {n}")), i32::MAX as usize, 1 << 50, "at most 2147483647"),
    ];
    try_each(&limits, "kestrelc run plan.kst tape.csv", 1);
}

#[test]
fn imports_and_watchlists_are_taken_at_each_limit_and_refused_past_it() {
    fn side_by_side(to: &Visit, count: usize, bytes: impl Fn(usize) -> usize) {
        for n in 1..=count {
            let definition = format!("LET a{n} = 1\n");
            to.write(&format!("{n}.kst"), padding(bytes(n) - definition.len()) + &definition);
        }
        document(to, numbered(count, "IMPORT a{n} FROM ./{n}.kst\n") + PLAN);
    }
    fn chained(to: &Visit, depth: usize) {
        (1..depth).for_each(|n| to.write(&format!("{n}.kst"), format!("IMPORT a FROM ./{}.kst", n + 1)));
        to.write(&format!("{depth}.kst"), "LET a = 1");
        document(to, format!("IMPORT a FROM ./1.kst {PLAN}"));
    }
    fn watched(to: &Visit, wakes: usize) {
        document(to, format!("USING {}X\n{}", numbered(999, "S{n}, "), numbered(wakes, "WAKE w{n} WHEN spot > {n}\n")));
    }
    let limits: [Limit; 4] = [
        (|to, n| side_by_side(to, n, |_| 20), 256, 1000, "at most 256 files"),
        (|to, n| side_by_side(to, n, |_| MIB), 8, 20, "at most 8 MiB together"),
        (chained, 32, 300, "at most 32 deep"),
        (watched, 100, 9000, "more than 100,000 copies"),
    ];
    try_each(&limits, "kestrelc check plan.kst", 1);
}

#[test]
fn what_doubles_at_each_level_is_refused_before_it_is_written_out() {
    let doubled = |levels| format!("LET a0 = gap\n{}", numbered(levels, "LET a{n} = a{n-1} + a{n-1}\n"));
    let squared = format!("LET a0(x) = x + x\n{}", numbered(60, "LET a{n}(x) = a{n-1}(a{n-1}(x))\n"));
    let nested = format!("{}gap{} > 1%", "twice(".repeat(100), ")".repeat(100));
    let watchlist = format!("USING {}X PLAN p budget 1R DO buy 1 EXIT a11 > 1%\n", numbered(5000, "S{n}, "));
    let chained = format!("LET a0 = gap\n{}", numbered(9000, "LET a{n} = -a{n-1}\n"));
    let visit = visit().file("0.kst", "LET a0 = gap LET b0 = gap");
    for n in 1..=30 {
        let (a, b, below) = (format!("a{}", n - 1), format!("b{}", n - 1), format!("./{}.kst", n - 1));
        let text = format!("IMPORT {a} FROM {below} IMPORT {b} FROM {below} LET a{n} = {a} + {b} LET b{n} = {a} - {b}");
        visit.write(&format!("{n}.kst"), text);
    }
    for (text, refusal) in [
        (doubled(200) + &exits_on("a200 > 1%"), "more than 1,000,000 nodes"),
        (squared + &exits_on("a60(gap) > 1%"), "more than 1,000,000 nodes"),
        (format!("LET twice(x) = x + x {}", exits_on(&nested)), "more than 1,000,000 nodes"),
        (format!("IMPORT a30 FROM ./30.kst {}", exits_on("a30 > 1%")), "more than 1,000,000 nodes"),
        (watchlist + &doubled(11), "more than 3,000,000 nodes"),
        (chained + &exits_on("a9000 > 1%"), "more than 512 deep"),
    ] {
        document(&visit, text);
        capped(&visit, "kestrelc run plan.kst tape.csv").exits(1).says(refusal);
    }
}

#[test]
fn a_name_wider_than_any_table_is_printed_whole() {
    let name = "n".repeat(70_000);
    let visit = visit().file("plan.kst", format!("USING X PLAN {name} budget 1R DO buy 1 STOP -1%"));
    for line in ["kestrelc check plan.kst", "kestrelc run plan.kst tape.csv --why"] {
        assert!(capped(&visit, line).exits(0).stdout.contains(&name));
    }
}

#[test]
fn a_tape_is_read_at_each_limit_and_refused_past_it() {
    fn tape(to: &Visit, text: String) {
        to.write("tape.csv", text);
    }
    let limits: [Limit; 6] = [
        (
            |to, n| tape(to, format!("time,price,note\n{TIME},1,{}\n", "x".repeat(n - TIME.len() - 3))),
            MIB,
            20 * MIB,
            "line 2: this line is longer than 1 MiB",
        ),
        (
            |to, n| tape(to, format!("{}time,price\n{TIME},1\n", "A title\n".repeat(n))),
            100,
            100_000,
            "at most 100 lines may stand above a header",
        ),
        (|to, n| tape(to, format!("time,symbol,price\n{TIME},{},1\n", "S".repeat(n))), 128, 500_000, "limit is 128"),
        (|to, n| tape(to, format!("time,price\n{n}-12-31T15:00:00Z,1\n")), 2099, 9999, "2099"),
        (|to, n| tape(to, format!("time,price\n{TIME},{n}\n")), 1_000_000_000, usize::MAX, "limit is 1000000000"),
        (
            |to, n| tape(to, format!("time,open,high,low,close,interval\n2024-03-04,1,1,1,1,{n}h\n")),
            24,
            1_000_000,
            "longer than a day",
        ),
    ];
    try_each(&limits, "kestrelc tape info tape.csv", 3);
}

/// `start`, and then `piece` again and again up to 4 GiB. Packed streams may be joined end to end.
fn bomb(pack: fn(&[u8]) -> Vec<u8>, start: &str, piece: &str) -> Vec<u8> {
    [pack(start.as_bytes()), pack(piece.repeat(4 * MIB / piece.len()).as_bytes()).repeat(1024)].concat()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 0).unwrap()
}

#[test]
fn a_small_file_that_unpacks_or_claims_to_be_huge_is_refused() {
    let visit = visit();
    for (bytes, refusal) in [
        (bomb(gzip, "time,price\n", "9"), "line 2: this line is longer than 1 MiB"),
        (bomb(zstd, "{\"time\":", "["), "line 1: this line is longer than 1 MiB"),
        (bomb(zstd, "time,price\n\"", "never closed\n"), "line 2: a quotation mark opens here"),
        (bomb(zstd, "time,price\n1709564399,1\n", "1709564400,1\n"), "more than 5,000,000 events share this time"),
        (b"DBN\x02\xff\xff\xff\xff".to_vec(), "the limit of 512 MiB"),
        (b"PAR1 a footer of 4 GiB: \xff\xff\xff\xffPAR1".to_vec(), "the Parquet file is cut short or damaged"),
    ] {
        visit.write("bomb", bytes);
        capped(&visit, "kestrelc run plan.kst bomb").exits(3).says(refusal);
    }
}

#[test]
fn an_endless_input_is_refused() {
    let visit = visit().file("comment", padding(60_000));
    for (line, status, refusal) in [
        ("kestrelc check /dev/zero", 1, "larger than 1 MiB"),
        ("yes | kestrelc fmt -", 1, "larger than 1 MiB"),
        ("tr '\\0' 9 < /dev/zero | kestrelc run plan.kst - --follow", 3, "longer than 1 MiB"),
        ("yes \"$(cat comment)\" | kestrelc run plan.kst - --follow", 3, "first 64 MiB"),
        ("kestrelc grade merge /dev/zero", 3, "not a whole shard"),
        ("kestrelc lsp < /dev/zero >&2", 1, "header is longer than 4096 bytes"),
        ("printf 'Content-Length: 99999999999999\\r\\n\\r\\n' | kestrelc lsp >&2", 1, "longer than 16 MiB"),
    ] {
        capped(&visit, line).exits(status).says(refusal);
    }
}

#[test]
fn the_servers_pass_over_a_message_that_is_too_long_and_answer_the_next() {
    let request = |id: u8, method: &str, bytes: usize| {
        let client = r#""protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}"#;
        format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{client}}}}}{}"#, " ".repeat(bytes))
    };
    let requests = [request(1, "ping", 16 * MIB), request(2, "initialize", 0)];
    let framed = requests.each_ref().map(|text| format!("Content-Length: {}\r\n\r\n{text}", text.len()));
    let visit = visit().file("editor.txt", framed.concat()).file("client.txt", requests.join("\n") + "\n");
    for (line, refusal) in [("lsp < editor.txt", "longer than 16 MiB"), ("mcp --tapes . < client.txt", "-32600")] {
        let replies = capped(&visit, &format!("kestrelc {line}")).stdout;
        assert!(replies.contains(refusal) && replies.contains(r#""id":2,"result""#), "{replies:.2000}");
    }
}

#[test]
fn an_agent_that_says_too_much_is_refused_and_the_run_ends_well() {
    let visit = visit();
    let spaced = |bytes: usize| format!("{{}}{}", " ".repeat(bytes - "{}\n".len()));
    for (answer, refusal) in [
        (spaced(4 * MIB), None),
        (spaced(4 * MIB + 1), Some("the agent's answer is too long")),
        (format!(r#"{{"journal":"{}"}}"#, "note ".repeat(MIB / 2)), None),
        (format!(r#"{{"journal":{}}}"#, "[".repeat(MIB)), Some("stand_down")),
        (format!(r#"{{"document":"{}"}}"#, "#".repeat(2 * MIB)), Some("stand_down")),
    ] {
        let status = if refusal.is_none() || answer.starts_with(r#"{"document""#) { 0 } else { 4 };
        visit.write("answer", answer + "\n");
        visit.write("agent.sh", "for _ in 1 2 3; do read -r _; cat answer; grep -q '^{\"doc' answer || break; done\nwhile read -r _; do echo {}; done");
        let printed = capped(&visit, "kestrelc run plan.kst tape.csv --json --agent 'sh agent.sh'");
        let printed = printed.exits(status).stdout;
        assert!(printed.contains(refusal.unwrap_or("\"fills\":[{")), "{printed:.2000}");
        assert_eq!(printed.contains("stand_down"), refusal.is_some());
    }
}

#[test]
fn a_huge_count_is_refused_with_its_limit() {
    let sweeps = numbered(20, "PARAM a{n} = 1 ") + PLAN + "GRADE all " + &numbered(20, "SWEEP a{n} 1..1000000000 ");
    let visit = visit().file("sweeps.kst", sweeps);
    for (line, status, refusal) in [
        ("grade sweeps.kst --tape tape.csv", 3, "the limit is 1,000,000"),
        ("grade plan.kst --tape tape.csv --jobs 65536", 2, "1..=65535"),
        ("tape synth --seed 1 --sessions 65535", 2, "1900 to 2099"),
        ("tape synth --seed 1 --sessions 65536", 2, "1..=65535"),
        ("tape synth --seed 1 --price 1000001", 2, "to 1000000"),
        ("tape synth --seed 1 --options --strikes 501", 2, "0..=500"),
        ("tape synth --seed 1 --options --dte 731", 2, "0..=730"),
    ] {
        capped(&visit, &format!("kestrelc {line}")).exits(status).says(refusal);
    }
    capped(&visit, "kestrelc grade plan.kst --tape tape.csv --jobs 65535").exits(0);
    let last = "kestrelc grade plan.kst --tape tape.csv --shard 4294967295/4294967295 > last.json";
    capped(&visit, &format!("{last} && kestrelc grade merge last.json")).exits(3).says("1/4294967295 is missing");
}

#[test]
#[ignore = "it takes minutes without optimisation, so `.ci/run` gives it a release build"]
fn the_largest_counts_are_met_too() {
    let symbols: Limit = (
        |to, n| to.write("tape.csv", format!("time,symbol,price\n{}", numbered(n, "1709564400,S{n},1\n"))),
        2_000_000,
        3_000_000,
        "more than 2,000,000 symbols",
    );
    try_each(&[symbols], "kestrelc tape convert tape.csv -o copy.csv", 3);
    let tick: Limit = (
        |to, n| to.write("tape.csv", format!("time,price\n{}", "1709564400,1\n".repeat(n))),
        5_000_000,
        6_000_000,
        "more than 5,000,000 events",
    );
    try_each(&[tick], "kestrelc run plan.kst tape.csv", 3);
    let grid: Limit = (
        |to, n| document(to, format!("PARAM n = 1 {}GRADE all SWEEP n 1..{n}", exits_on("spot > n"))),
        1_000_000,
        1 << 29,
        "the limit is 1,000,000",
    );
    try_each(&[grid], "kestrelc grade plan.kst --tape tape.csv --shard 1/100000", 3);
}
