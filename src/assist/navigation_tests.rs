use std::sync::Arc;

use super::*;
use crate::check::{Analysis, ImportFault, ImportedFile, Importer, Options, check};
use crate::market::Date;

const DOCUMENT: &str = "# Dips 📉
# and 反発
IMPORT macd FROM std/momentum
IMPORT edge FROM lib.kestrel
USING SPY
activeWindow mon-fri 14:30-20:00 UTC onClose flatten
# How many bars.
PARAM n = 20
LET upper(k, tf) = sma(N, tf) + k * stdev(n, tf)
REGIME intraday trend WHEN spot > VWAP
REGIME intraday chop WHEN spot < VWAP
VIEW desk tape 5m show edge
WAKE hourly every 1h DELIVER Desk
PLAN first-leg budget 0.5R regime {intraday: trend}
  WHEN spot > upper(2, 5m)
  DO buy 10 @ mid
  STOP -1%
  ARM second
PLAN second budget 0.2R WHEN plan(first-leg).filled DO buy $100 EXIT fills.count > 1
GRADE second BY regime.intraday SWEEP n 10, 20
";

#[derive(Debug)]
struct Library;

impl Importer for Library {
    fn import(&self, _: &str, _: &str) -> Result<ImportedFile, ImportFault> {
        let text = "LET edge = HOD\nPLAN spare budget 0.1R WHEN spot > edge DO buy 1".into();
        Ok(ImportedFile { name: "lib.kestrel".into(), text })
    }
}

fn analyse(text: &str) -> Analysis {
    check("main.kestrel", text, &Options { importer: Some(Arc::new(Library)), ..Options::default() })
}

/// The document, and the place of the `‸` in an excerpt of it.
fn cursor(excerpt: &str) -> (Analysis, usize) {
    (analyse(DOCUMENT), DOCUMENT.find(&excerpt.replace('‸', "")).expect(excerpt) + excerpt.find('‸').unwrap())
}

fn today() -> Date {
    Date::constant(2024, 1, 15)
}

#[test]
fn hover_explains_each_kind_of_word() {
    let excerpts =
        ["s‸ma(", "sma(N‸", "+ ‸k", "show e‸dge", "ST‸OP", "ARM s‸econd", "P‸LAN first", "fills.c‸ount", "m‸acd"];
    let hovers = excerpts.map(|excerpt| {
        let (analysis, at) = cursor(excerpt);
        format!("--- {excerpt}\n{}\n", hover(&analysis, at).expect(excerpt).1)
    });
    insta::assert_snapshot!(hovers.concat());
}

#[test]
fn every_kind_of_name_has_its_definition_and_uses() {
    let names = [
        ("SWEEP ‸n", "n", 3),
        ("+ ‸k", "k", 1),
        ("DELIVER ‸Desk", "desk", 1),
        ("GRADE ‸second", "second", 2),
        ("plan(first‸-leg", "first-leg", 1),
        ("{‸intraday", "intraday", 3),
        ("show ‸edge", "edge", 3),
        ("‸hourly", "hourly", 0),
    ];
    for (excerpt, name, count) in names {
        let (analysis, at) = cursor(excerpt);
        let span = definition(&analysis, at).expect(excerpt);
        assert_eq!((analysis.sources.slice(span), uses(&analysis, span).len()), (name, count), "{excerpt}");
    }
    let (analysis, at) = cursor("std/‸momentum");
    assert_eq!(analysis.sources.name(definition(&analysis, at).unwrap().file), "std/momentum");
    assert_eq!(name_at(&analysis, at), None);
}

#[test]
fn a_rename_may_change_no_meaning() {
    let rename = |excerpt, name| {
        let (analysis, at) = cursor(excerpt);
        check_rename(&analysis, definition(&analysis, at).unwrap(), name).err().unwrap_or_default()
    };
    for (excerpt, name) in [("PARAM ‸n", "N"), ("PARAM ‸n", "sma"), ("ARM ‸second", "leg-2"), ("show ‸edge", "top")]
    {
        assert_eq!(rename(excerpt, name), "", "{name}");
    }
    for name in ["tf", "Upper", "spot", "edge"] {
        assert!(rename("PARAM ‸n", name).contains("is taken"), "{name}");
    }
    for name in ["", "2x", "a b", "a-b", "a#"] {
        assert!(rename("PARAM ‸n", name).contains("would not be read"), "{name}");
    }
    assert!(rename("show ‸edge", "spare").contains("is taken"));
    assert!(rename("PARAM ‸n", "stop").contains("reserved"));
    assert!(rename("‸macd", "other").contains("std/momentum"));
}

#[test]
fn hints_outlast_a_fault_in_another_statement() {
    let notes = |text: &str| hints(&analyse(text), today()).into_iter().map(|(_, note)| note).collect::<Vec<_>>();
    let all = ["09:30-15:00 ET", "risk bounded by its stop", "risk bounded by its whole cost"];
    assert_eq!(notes(DOCUMENT), all);
    assert_eq!(notes(&format!("{DOCUMENT}LET half =")), all);
    assert_eq!(notes(&format!("{}LET half =", DOCUMENT.replace("-1%", "half"))), [all[0], all[2]]);
}

#[test]
fn the_outline_folds_and_colours_follow_the_statements() {
    let analysis = analyse(DOCUMENT);
    let plan = outline(&analysis).into_iter().find(|item| item.kind == ItemKind::Plan).unwrap();
    let clauses: Vec<_> = plan.children.iter().map(|clause| clause.name.as_str()).collect();
    assert_eq!(clauses, ["budget", "regime", "WHEN", "DO", "STOP", "ARM"]);
    assert_eq!(folds(&analysis), [(0..DOCUMENT.find("\nIMPORT").unwrap(), true), (plan.span, false)]);
    let tokens = tokens(&analysis);
    let kind = |word: &str| tokens.iter().find(|(range, _)| DOCUMENT[range.clone()] == *word).unwrap().1;
    use TokenKind::*;
    let words = ["SPY", "upper", "tf", "N", "mid", "first-leg", "0.5R", "DO"];
    assert_eq!(words.map(kind), [Symbol, Function, Parameter, Variable, Series, Name, Number, Keyword]);
}

#[test]
fn every_prefix_is_answered() {
    for (end, _) in DOCUMENT.char_indices() {
        let analysis = analyse(&DOCUMENT[..end]);
        assert!(hover(&analysis, end).is_none_or(|(range, _)| range.end <= end));
        if let Some(span) = definition(&analysis, end).filter(|span| span.start < span.end) {
            assert!(check_rename(&analysis, span, "").is_err());
        }
        assert!(tokens(&analysis).windows(2).all(|pair| pair[0].0.end <= pair[1].0.start));
        assert!(outline(&analysis).iter().all(|item| item.name_span.end <= item.span.end));
        assert!(folds(&analysis).iter().all(|(range, _)| range.end <= end));
        assert!(hints(&analysis, today()).iter().all(|(at, _)| *at <= end));
    }
}
