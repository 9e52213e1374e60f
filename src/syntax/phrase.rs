//! Cuts tokens into phrases. A phrase is a statement, or one item of a plan or wake, from its keyword
//! to the next. Each is parsed alone, so a fault in one hides nothing in another.

use super::ast::ClauseWord;
use super::keyword::Keyword::{self, *};
use super::token::{Kind, Token};

/// The statement that the phrases so far have left open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Document,
    Plan,
    Wake,
}

/// What the first word of a phrase makes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Statement(Keyword),
    /// A header item or clause, whether or not a plan is open.
    Clause(Keyword),
    WakeItem(Keyword),
    /// Text that no keyword opens.
    Stray,
}

#[derive(Clone, Copy)]
pub struct Phrase<'t> {
    pub head: Head,
    /// At least one.
    pub tokens: &'t [Token<'t>],
}

impl<'t> Phrase<'t> {
    /// The phrase that these tokens begin with.
    pub fn first(tokens: &'t [Token<'t>], context: Context) -> Option<Self> {
        tokens.first()?;
        let head = head(tokens, context);
        let mut cutter = Cutter { tokens, head, context: head.leaves(context), has_when: false, has_leg: false };
        let end = (1..tokens.len()).find(|&at| cutter.cuts_before(at)).unwrap_or(tokens.len());
        Some(Self { head, tokens: &tokens[..end] })
    }
}

impl Head {
    pub fn keyword(self) -> Option<Keyword> {
        match self {
            Self::Statement(keyword) | Self::Clause(keyword) | Self::WakeItem(keyword) => Some(keyword),
            Self::Stray => None,
        }
    }

    /// The context of the phrase after this one.
    pub fn leaves(self, context: Context) -> Context {
        match self {
            Self::Statement(Plan) | Self::Clause(_) => Context::Plan,
            Self::Statement(Wake) => Context::Wake,
            Self::Statement(_) => Context::Document,
            Self::WakeItem(_) | Self::Stray => context,
        }
    }
}

fn head(tokens: &[Token], context: Context) -> Head {
    let kind = |at: usize| tokens.get(at).map(|token| token.kind);
    match (tokens[0].keyword, context) {
        (Some(Plan), _) if kind(1) == Some(Kind::Open) && reads_state(tokens) => Head::Stray,
        (Some(Regime), _) if kind(1) == Some(Kind::OpenBrace) => Head::Clause(Regime),
        (Some(Regime), Context::Plan) if is_gate_without_braces(tokens) => Head::Clause(Regime),
        (Some(keyword @ (Using | Budget | Ttl | Repeat | Priority)), Context::Plan) => Head::Clause(keyword),
        (Some(keyword @ (Once | For)), Context::Plan) if !tokens[0].declared => Head::Clause(keyword),
        (Some(keyword @ (Write | Roll)), Context::Plan) if !tokens[0].declared || has_clause_form(tokens) => {
            Head::Clause(keyword)
        }
        (Some(Input), _) if !tokens[0].declared && tokens.get(1).is_some_and(Token::is_identifier) => {
            Head::Statement(Input)
        }
        (Some(keyword @ (Deliver | Priority | Budget | Urgent)), Context::Wake) => Head::WakeItem(keyword),
        (Some(keyword), _) if keyword.opens_statement() => Head::Statement(keyword),
        (Some(keyword), _) if keyword.opens_phrase() => Head::Clause(keyword),
        _ => Head::Stray,
    }
}

/// Whether `plan` and a bracket are meant as `plan(x).filled`, and not as a plan with a bad name.
fn reads_state(tokens: &[Token]) -> bool {
    let mut rest =
        tokens[2..].iter().map(|token| token.kind).skip_while(|kind| !matches!(kind, Kind::Open | Kind::Close));
    let has_field = rest.next() == Some(Kind::Close) && rest.next() == Some(Kind::Dot);
    has_field || tokens[1].touches && !(tokens[0].starts_line && tokens[0].text == "PLAN")
}

/// Whether a word that the document has taken as a name goes on as only its clause could.
fn has_clause_form(tokens: &[Token]) -> bool {
    let [word, next, ..] = tokens else { return false };
    if word.is(Roll) {
        let trigger =
            tokens[1..].array_windows().take_while(|[_, token]| !token.keyword.is_some_and(Keyword::opens_phrase));
        let mut ends = trigger.filter(|[before, _]| !before.precedes_value() && !before.is_any(&[When, Of]));
        return next.is(When) && ends.any(|[_, token]| token.opens_leg());
    }
    !next.touches
        && (matches!(next.kind, Kind::Amount | Kind::Open)
            || next.declared && next.keyword.is_none_or(|it| it == Write))
}

fn is_gate_without_braces(tokens: &[Token]) -> bool {
    tokens.iter().skip(1).take(2).any(|token| matches!(token.kind, Kind::Colon | Kind::Assign))
        && !tokens.get(4).is_some_and(|token| token.is(When) && !token.starts_line)
}

struct Cutter<'t> {
    tokens: &'t [Token<'t>],
    head: Head,
    context: Context,
    has_when: bool,
    has_leg: bool,
}

impl Cutter<'_> {
    fn cuts_before(&mut self, at: usize) -> bool {
        let (before, token) = (&self.tokens[at - 1], &self.tokens[at]);
        let Some(keyword) = token.keyword else { return false };
        self.has_leg |= token.opens_leg();
        if head(&self.tokens[at..], self.context) == Head::Stray || self.name_is_due(at) {
            return false;
        }
        let is_inside_name = matches!(before.kind, Kind::Minus | Kind::Dot | Kind::Slash | Kind::Other);
        let opens_path = self.tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Slash && next.touches);
        let is_size = at == 2 && self.head == Head::Clause(Do) && before.is(Hold);
        let follows_all = self.head.keyword() == Some(Using) && before.kind == Kind::Star;
        let is_value =
            token.declared && !follows_all && (at == 1 || is_size || before.precedes_value() || before.is(When));
        if token.touches && is_inside_name || opens_path || is_value {
            return false;
        }
        match (self.head, keyword) {
            (Head::Statement(Regime | Wake) | Head::Clause(Reload | Roll | Stop), When) => {
                std::mem::replace(&mut self.has_when, true)
            }
            (_, Stop) => before.kind != Kind::At,
            // After a trigger or a ticket, `for 3d` would read as `held` or as a time to hold.
            (Head::Clause(item), For) => item.clause().is_some_and(|item| item <= ClauseWord::Using),
            (Head::Statement(Wake), Deliver | Priority | Budget | Urgent) => self.tokens[2..at]
                .iter()
                .take(32)
                .any(|token| token.is_any(&[When, InMinutes, AtClockEt, AtClockUtc, Every])),
            // Neither `EXIT WHEN x` nor `RELOAD WHEN x DO buy 1` is right, but each is one fault.
            (Head::Clause(Exit | Invalidate | CancelIf), When) => at > 1 || token.starts_line,
            (Head::Clause(Reload | Roll), Do) => self.has_leg,
            (Head::Clause(Also), Do) => at > 1,
            // Nor is `PLAN my plan budget 1R`.
            (Head::Statement(Plan), Plan) => {
                token.starts_line || self.tokens.get(at + 1).is_some_and(|next| !next.is_any(&[Budget, Ttl, When]))
            }
            _ => true,
        }
    }

    /// Whether a symbol, path or name stands at this place, where any word can be one.
    fn name_is_due(&self, at: usize) -> bool {
        let (tokens, before) = (self.tokens, &self.tokens[at - 1]);
        let has_values = !matches!(self.head.keyword(), Some(Using | Import | Grade | Arm | Plan | Deliver));
        let follows_value = has_values && at > 2 && !tokens[at - 2].precedes_value();
        if before.is(Of) && follows_value || at > 1 && before.kind == Kind::Open && tokens[at - 2].is(Plan) {
            return true;
        }
        let in_list = at == 1 || before.kind == Kind::Comma;
        match self.head {
            Head::Statement(Plan | Wake | View) | Head::Clause(Arm) | Head::WakeItem(Deliver) => at == 1,
            Head::Statement(Using) | Head::Clause(Using) => {
                let follows_exec =
                    || tokens.iter().skip(3).take(16).position(|token| token.is(Exec)).map(|exec| exec + 4) == Some(at);
                let exec_follows = || tokens[at + 1..].iter().take(8).any(|token| token.is(Exec));
                in_list || tokens[1].is(Signal) && (follows_exec() || at == 2 && exec_follows())
            }
            Head::Statement(Risk) => tokens[1].is(Symbols) && (at == 2 || in_list),
            Head::Statement(Import) => in_list || before.is(From) && !before.touches,
            Head::Statement(Regime) => {
                at < 32 && !tokens[at].is(When) && tokens[1..at].iter().skip(1).all(|token| token.touches)
            }
            Head::Statement(Grade) => {
                let subject = if tokens[1].is(Plan) { 2 } else { 1 };
                in_list || at == subject || at > subject + 1 && before.is_any(&[By, Fill]) && !before.touches
            }
            Head::Clause(Regime) => {
                matches!(before.kind, Kind::OpenBrace | Kind::Colon) || in_list && self.in_braces(at)
            }
            _ => false,
        }
    }

    fn in_braces(&self, at: usize) -> bool {
        at > 1 && self.tokens[at - 2].kind != Kind::CloseBrace
    }
}
