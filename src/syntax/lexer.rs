//! Text to tokens. What surrounds them is dealt with here: comments, odd spaces and Markdown fences.

use logos::Logos;

use super::ast::Comment;
use super::keyword::Keyword;
use super::token::{Kind, Token};
use crate::diagnostic::{Diagnostic, Edit, FileId, Span};

#[derive(Default)]
pub struct Lexed<'t> {
    pub tokens: Vec<Token<'t>>,
    pub comments: Vec<Comment>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn lex(text: &str, file: FileId) -> Lexed<'_> {
    let mut lexed = Lexed::default();
    let (mut fences, mut odd_spaces) = (Vec::new(), Vec::new());
    let mut lexer = Kind::lexer(text);
    if text.starts_with('\u{feff}') {
        lexer.bump('\u{feff}'.len_utf8());
    }
    let mut starts_line = true;
    while let Some(kind) = lexer.next() {
        let kind = kind.unwrap_or(Kind::Other);
        if kind == Kind::Fence {
            lexer.bump(fence_tail(lexer.remainder()));
        }
        let (text, span) = (lexer.slice(), Span { file, start: lexer.span().start, end: lexer.span().end });
        match kind {
            Kind::LineBreak => starts_line = true,
            Kind::Comment => lexed.comments.push(Comment { text: text.trim_end().into(), span }),
            Kind::SlashComment | Kind::BlockComment => lexed.diagnostics.push(foreign_comment(text, span)),
            Kind::Fence => fences.push(span),
            Kind::OddSpace => odd_spaces.push((text, span)),
            _ => {
                let keyword = if kind == Kind::Word { Keyword::find(text) } else { None };
                let touches = lexed.tokens.last().is_some_and(|before| before.span.end == span.start);
                lexed.tokens.push(Token { kind, text, span, keyword, touches, starts_line, declared: false });
                starts_line = false;
            }
        }
    }
    lexed.diagnostics.extend(odd_space(&odd_spaces));
    lexed.diagnostics.extend(fence(&fences, &mut lexed.tokens));
    lexed
}

fn foreign_comment(text: &str, span: Span) -> Diagnostic {
    let opening = Span { end: span.start + 2, ..span };
    let error = Diagnostic::error("E0110", opening, format!("a comment starts with `#`, not `{}`", &text[..2]));
    if text.starts_with("//") {
        return error.replace_with("#");
    }
    let error = error.help("start each line of the comment with `#`");
    match text[2..].strip_suffix("*/") {
        Some(body) => {
            let lines: String = body.lines().map(|line| format!("# {}\n", line.trim())).collect();
            error.fix("write it with `#`", span, lines)
        }
        None => error.label("this is never closed"),
    }
}

/// One error for them all, since they come from one paste.
fn odd_space(spaces: &[(&str, Span)]) -> Option<Diagnostic> {
    let &(text, span) = spaces.first()?;
    let plain = |text: &str| if text.contains(char::is_whitespace) { " " } else { "" };
    let edits = spaces.iter().map(|&(text, span)| Edit { span, text: plain(text).into() }).collect();
    let code = u32::from(text.chars().next()?);
    let what = if plain(text).is_empty() { "an invisible character" } else { "a no-break or typographic space" };
    let more = if spaces.len() > 1 { format!(", and {} more after it", spaces.len() - 1) } else { String::new() };
    let error = Diagnostic::error("E0111", span, format!("the text holds {what} (U+{code:04X})"));
    Some(error.label(format!("here{more}")).fix_with("use plain spaces", edits))
}

/// The length of the language's name and the line break that follow a fence, if nothing else does.
fn fence_tail(rest: &str) -> usize {
    let after = rest.trim_start_matches(' ').trim_start_matches(char::is_alphanumeric).trim_start_matches(' ');
    let next_line = ["\r\n", "\n", "\r"].iter().find_map(|ending| after.strip_prefix(ending));
    next_line.or(after.is_empty().then_some("")).map_or(0, |next| rest.len() - next.len())
}

/// Reports the fences, and drops the prose that a chat answer has before and after them.
fn fence(fences: &[Span], tokens: &mut Vec<Token>) -> Option<Diagnostic> {
    let (&first, &last) = (fences.first()?, fences.last()?);
    let mut edits: Vec<_> = fences.iter().map(|&span| Edit { span, text: String::new() }).collect();
    if fences.len() > 1 {
        let inside = tokens.partition_point(|token| token.span.start < first.start);
        let after = tokens.partition_point(|token| token.span.start < last.start);
        for outside in [after..tokens.len(), 0..inside] {
            if tokens[outside.clone()].first().is_some_and(|token| token.starts_line && token.keyword.is_none()) {
                let lines = tokens.drain(outside).filter(|token| token.starts_line);
                edits.extend(lines.map(|token| Edit { span: token.span.before(), text: "# ".into() }));
            }
        }
    }
    edits.sort_by_key(|edit| edit.span);
    let has_prose = edits.len() > fences.len();
    let title = if has_prose { "remove the fence and make comments of the text round it" } else { "remove the fence" };
    let error =
        Diagnostic::error("E0109", Span { end: first.start + 3, ..first }, "the document is in a Markdown fence");
    Some(error.label("a document is plain text").fix_with(title, edits))
}
