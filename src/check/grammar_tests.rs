//! The editors' grammars and the EBNF list the words of the lexer and the checker, and no others.

use std::collections::BTreeSet;

use regex::Regex;

use super::names::builtins::BUILTINS;
use crate::diagnostic::FileId;
use crate::syntax::keyword::Keyword;
use crate::syntax::{literal, parse};

const EBNF: &str = include_str!("../../grammar/kestrel.ebnf");
const TEXTMATE: &str = include_str!("../../grammar/kestrel.tmLanguage.json");
const TREE_SITTER: &str = include_str!("../../grammar/tree-sitter-kestrel/grammar.js");
const HIGHLIGHTS: &str = include_str!("../../grammar/tree-sitter-kestrel/queries/highlights.scm");
const REFUSED: &str = include_str!("../../grammar/refused.txt");

type Words = BTreeSet<String>;

#[test]
fn each_grammar_has_the_keywords_of_the_lexer() {
    let all = keywords(|_| true);
    assert_eq!(textmate(&["statement", "clause", "operator-word", "word", "right", "boolean", "countdown"]), all);
    assert_eq!(captured(TREE_SITTER, r#"(?:keyword|anyCase)\("([^"]+)"\)"#), all);
    // `T-10` is one node, so no query names its `T`.
    assert_eq!(captured(HIGHLIGHTS, r#"[\s\[]"([A-Za-z][A-Za-z/-]*)""#), keywords(|keyword| keyword != Keyword::T));
    assert_eq!(captured(EBNF, r#""([A-Za-z][A-Za-z/-]*)""#), all);
}

#[test]
fn statements_clauses_and_reserved_words_are_the_lexers() {
    assert_eq!(textmate(&["statement"]), keywords(|it| it.opens_statement() || it == Keyword::Input));
    assert_eq!(
        textmate(&["statement", "clause"]),
        keywords(|it| it.opens_phrase() || matches!(it, Keyword::Input | Keyword::Write | Keyword::Roll))
    );
    assert_eq!(captured(TREE_SITTER, r#"const RESERVED =\s+"([^"]+)""#), keywords(Keyword::is_reserved));
}

#[test]
fn each_grammar_has_the_units_of_the_lexer() {
    // Durations are read by a parser and have no table, so every short suffix is tried.
    let letters = || ('a'..='z').map(String::from);
    let short = letters().chain(letters().flat_map(|first| letters().map(move |second| format!("{first}{second}"))));
    let units: Words = short
        .chain(literal::UNITS.iter().map(|(_, spelling)| spelling.to_lowercase()))
        .chain(["pip".into()])
        .filter(|unit| !unit.is_empty() && literal::amount(&format!("5{unit}")).is_some())
        .collect();
    assert_eq!(textmate(&["amount"]), units);
    assert_eq!(captured(TREE_SITTER, r#"const UNITS = "([^"]+)""#), units);
    assert_eq!(captured(&EBNF.replace(['\'', ' '], "").replace("\n|", "|"), r"\nunit=([^;]+);"), units);
}

#[test]
fn the_highlighters_have_the_built_ins_of_the_checker() {
    for (rule, capture, is_function) in [("function", "function", true), ("series", "variable", false)] {
        let builtins = BUILTINS.iter().filter(|builtin| builtin.is_function() == is_function);
        let names: Words = builtins.map(|builtin| builtin.name().to_lowercase()).collect();
        assert_eq!(textmate(&[rule]), names);
        assert_eq!(captured(HIGHLIGHTS, &format!(r#"#match\? @{capture}\.builtin "\^\((.+)\)\$""#)), names);
    }
}

#[test]
fn the_parser_refuses_what_tree_sitter_must_refuse() {
    for text in REFUSED.lines() {
        assert_ne!(parse(text, FileId(0)).diagnostics, [], "{text}");
    }
}

fn keywords(wanted: fn(Keyword) -> bool) -> Words {
    Keyword::ALL.iter().filter(|&&keyword| wanted(keyword)).map(|keyword| keyword.spelling().to_lowercase()).collect()
}

/// The words in the `(?i:a|b)` groups of those rules.
fn textmate(rules: &[&str]) -> Words {
    let grammar: serde_json::Value = serde_json::from_str(TEXTMATE).unwrap();
    let pattern = |rule: &&str| grammar["repository"][*rule]["match"].as_str().unwrap();
    rules.iter().flat_map(|rule| captured(pattern(rule), r"\(\?i:([^)]+)\)")).collect()
}

/// The alternatives in each first group of the pattern, as plain words: `[hH][oO][dD]` gives `hod`.
fn captured(text: &str, pattern: &str) -> Words {
    let class = Regex::new(r"\[(.).?\]").unwrap();
    let plain = |word: &str| class.replace_all(word, "$1").replace('\\', "").to_lowercase();
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(text).flat_map(|found| found[1].split('|').map(plain).collect::<Vec<_>>()).collect()
}
