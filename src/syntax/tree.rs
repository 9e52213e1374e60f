//! Puts phrases together as a document, keeping of a broken one whatever spares a further error.

use super::ast::*;
use super::grammar::Item;
use super::keyword::Keyword;
use super::limits::{self, MAX_STATEMENTS};
use super::phrase::{Head, Phrase};
use super::token::{Kind, Token, leading_name, span_of};
use crate::diagnostic::{Diagnostic, Span};

type Limited = Result<(), Box<Diagnostic>>;

#[derive(Default)]
pub struct Tree {
    pub document: Document,
    /// The result, where the text is one expression.
    pub expression: Option<Expr>,
    pub diagnostics: Vec<Diagnostic>,
    /// The items of the open plan or wake that may not repeat.
    seen: Vec<(Keyword, Span)>,
    /// Whether the last statement is text that may have been meant to open a plan.
    is_adrift: bool,
    latest_plan: Option<usize>,
}

impl Tree {
    pub fn new(comments: Vec<Comment>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { document: Document { comments, ..Document::default() }, diagnostics, ..Self::default() }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn has_entry(&self) -> bool {
        self.seen.iter().any(|(keyword, _)| *keyword == Keyword::Do)
    }

    pub fn add(&mut self, phrase: Phrase, item: Item, repeats: Vec<Diagnostic>) -> Limited {
        self.diagnostics.extend(repeats);
        self.refuse_repeat(phrase);
        match (item, self.open_statement(phrase)) {
            (Item::Statement(kind), _) => return self.add_statement(phrase, *kind),
            (Item::Clause(kind), _) => return self.add_clause(phrase, *kind),
            (Item::Expression(expr), _) => self.expression = Some(expr),
            (Item::Deliver(view), Some(StatementKind::Wake(wake))) => wake.deliver = Some(view),
            (Item::WakePriority(priority), Some(StatementKind::Wake(wake))) => wake.priority = Some(priority),
            (Item::WakeBudget(budget), Some(StatementKind::Wake(wake))) => wake.budget = Some(budget),
            (Item::Urgent, Some(StatementKind::Wake(wake))) => wake.is_urgent = true,
            _ => {}
        }
        Ok(())
    }

    pub fn add_broken(&mut self, phrase: Phrase, error: Diagnostic) -> Limited {
        self.report(error);
        self.keep_words(phrase.tokens);
        match phrase.head {
            Head::Statement(keyword) => self.add_statement(phrase, remains(keyword, phrase.tokens)),
            Head::Clause(keyword) => {
                self.add_clause(phrase, ClauseKind::Invalid(keyword.clause()))?;
                let has_leg = phrase.tokens.iter().any(Token::opens_leg);
                if has_leg && !keyword.clause().is_some_and(ClauseWord::has_ticket) {
                    self.add_clause(phrase, ClauseKind::Invalid(None))?;
                }
                Ok(())
            }
            Head::WakeItem(_) => Ok(()),
            Head::Stray => self.add_stray(phrase),
        }
    }

    fn add_stray(&mut self, phrase: Phrase) -> Limited {
        match self.open_statement(phrase) {
            Some(StatementKind::Plan(_)) => {
                self.seen.clear();
                self.add_clause(phrase, ClauseKind::Invalid(None))
            }
            Some(StatementKind::Wake(_)) => Ok(()),
            _ => {
                self.add_statement(phrase, StatementKind::Invalid)?;
                self.is_adrift = true;
                Ok(())
            }
        }
    }

    /// The plan or wake that the phrase is an item of, which grows to hold it.
    fn open_statement(&mut self, phrase: Phrase) -> Option<&mut StatementKind> {
        let statement = self.document.statements.last_mut()?;
        let belongs = matches!(
            (phrase.head, &statement.kind),
            (Head::Clause(_) | Head::Stray, StatementKind::Plan(_))
                | (Head::WakeItem(_) | Head::Stray, StatementKind::Wake(_))
        );
        belongs.then(|| {
            statement.span = statement.span.to(span_of(phrase.tokens));
            &mut statement.kind
        })
    }

    fn add_statement(&mut self, phrase: Phrase, kind: StatementKind) -> Limited {
        let (statements, keyword) = (&mut self.document.statements, phrase.tokens[0].span);
        if statements.len() == MAX_STATEMENTS {
            return Err(limits::too_many_statements(keyword));
        }
        if let StatementKind::Plan(_) = kind {
            self.latest_plan = Some(statements.len());
        }
        statements.push(Statement { kind, keyword, span: span_of(phrase.tokens) });
        self.seen.clear();
        self.is_adrift = false;
        Ok(())
    }

    fn add_clause(&mut self, phrase: Phrase, kind: ClauseKind) -> Limited {
        let clause = Clause { kind, keyword: phrase.tokens[0].span, span: span_of(phrase.tokens) };
        if let Some(StatementKind::Plan(plan)) = self.open_statement(phrase) {
            plan.clauses.push(clause);
            return Ok(());
        }
        self.keep_words(phrase.tokens);
        if !self.is_adrift {
            self.refuse_orphan(phrase.tokens[0].text, clause);
            self.add_statement(phrase, StatementKind::Invalid)?;
            self.is_adrift = true;
        }
        Ok(())
    }

    fn refuse_orphan(&mut self, word: &str, clause: Clause) {
        let mut error = Diagnostic::error("E0103", clause.keyword, format!("`{word}` stands outside any plan"))
            .help("open a plan before it, as in `PLAN my-plan budget 0.5R`");
        if let Some([plan, next, ..]) = self.latest_plan.map(|at| &mut self.document.statements[at..]) {
            error = error.also(next.keyword, "this statement ended the plan before");
            error = error.help("keep a plan's clauses together, or open a new one with `PLAN`");
            if let StatementKind::Plan(plan) = &mut plan.kind {
                plan.clauses.push(Clause { kind: ClauseKind::Invalid(None), ..clause });
            }
        }
        self.report(error);
    }

    fn refuse_repeat(&mut self, phrase: Phrase) {
        use Keyword::*;
        let (owner, keyword) = match phrase.head {
            Head::Clause(
                keyword @ (Budget | Ttl | Repeat | Once | For | Priority | Regime | Using | When | Do | Write),
            ) => ("plan", keyword),
            Head::WakeItem(keyword) => ("wake", keyword),
            _ => return,
        };
        let Token { text, span, .. } = phrase.tokens[0];
        let Some(&(_, first)) = self.seen.iter().find(|(seen, _)| *seen == keyword && !self.is_adrift) else {
            return self.seen.push((keyword, span));
        };
        let error = Diagnostic::error("E0104", span, format!("a {owner} takes one `{text}`"));
        let error = error.label("this is the second").also(first, "this is the first");
        let follows_entry = self.has_entry();
        let previous = match self.document.statements.last().map(|statement| &statement.kind) {
            Some(StatementKind::Plan(plan)) => plan.clauses.last().and_then(|clause| clause.kind.word()),
            _ => None,
        };
        // A forgotten `PLAN` or `RELOAD` repeats the items after this one too, and is one fault.
        match keyword {
            Budget => self.seen.retain(|(seen, _)| *seen == Budget),
            When => self.seen.retain(|(seen, _)| *seen != Do),
            _ => {}
        }
        self.report(match keyword {
            Budget if follows_entry => error.help("keep one of the two, or open a new plan with `PLAN` and a name"),
            When if follows_entry => {
                error.help("join the triggers with `AND`, or add to the position with `RELOAD WHEN`")
            }
            When => error.help("join the two triggers with `AND` or `OR`"),
            // After other clauses it may be meant as a `RELOAD`, or as a plan of its own.
            Do if !matches!(previous, Some(ClauseWord::Do | ClauseWord::Also)) => error
                .help("write `ALSO` to follow the entry, `RELOAD WHEN` to add on a trigger, or open a new `PLAN`")
                .choice("write `ALSO`", span, "ALSO"),
            Do => error.help("`ALSO` sends a ticket once the one before it has filled").replace_with("ALSO"),
            Using => error.help("a `USING` after `PLAN` belongs to that plan; put it after the next plan's name"),
            _ => error.help("keep one of the two"),
        });
    }

    fn keep_words(&mut self, tokens: &[Token]) {
        let words = &mut self.document.unparsed_words;
        words.extend(tokens.iter().filter(|token| token.kind == Kind::Word).map(Token::name));
        let mut rest = tokens;
        while !rest.is_empty() {
            let (name, length) = leading_name(rest, None).unzip();
            words.extend(name.filter(|_| length > Some(1)));
            rest = &rest[length
                .unwrap_or_else(|| rest[1..].iter().take_while(|t| t.touches && t.kind != Kind::Word).count() + 1)..];
        }
    }
}

/// What the checker needs of a broken statement.
fn remains(keyword: Keyword, tokens: &[Token]) -> StatementKind {
    let (span, rest) = (span_of(tokens), &tokens[1..]);
    let missing = || Name { text: String::new(), span: tokens[0].span };
    let name_at = |tokens| leading_name(tokens, Some(Kind::Colon)).unwrap_or_else(|| (missing(), 0));
    let (name, length) = name_at(rest);
    let invalid = Expr::new(ExprKind::Invalid, span);
    let definition = |value| {
        let name = rest.first().filter(|token| token.kind == Kind::Word).map_or_else(missing, Token::name);
        Definition { name, parameters: Vec::new(), value }
    };
    match keyword {
        Keyword::Let | Keyword::Input => StatementKind::Let(definition(invalid)),
        Keyword::Param => StatementKind::Param(definition(invalid)),
        Keyword::Using => StatementKind::Using(Using { instruments: Instruments::Invalid, expiry: None, market: None }),
        Keyword::Import => StatementKind::Import(Import { names: imported_names(rest), path: None }),
        Keyword::Regime => StatementKind::Regime(Regime {
            tag: RegimeTag { regime: name, tag: name_at(&rest[length..]).0 },
            when: invalid,
        }),
        Keyword::View => StatementKind::View(View { name, budget: None, panes: Vec::new() }),
        Keyword::Wake => {
            let cause = Spanned { value: WakeCause::Invalid, span };
            StatementKind::Wake(Wake { name, cause, deliver: None, priority: None, budget: None, is_urgent: false })
        }
        Keyword::Plan => {
            let unknown = Clause { kind: ClauseKind::Invalid(None), keyword: tokens[0].span, span };
            StatementKind::Plan(Plan { name, clauses: vec![unknown] })
        }
        _ => StatementKind::Invalid,
    }
}

fn imported_names(tokens: &[Token]) -> Vec<Name> {
    let list = &tokens[..tokens.iter().position(|token| token.is(Keyword::From)).unwrap_or(tokens.len())];
    let items = list.split(|token| matches!(token.kind, Kind::Comma | Kind::OpenBrace));
    items.filter_map(|item| Some(leading_name(item, None)?.0)).collect()
}
