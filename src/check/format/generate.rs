//! Documents from the whole grammar, typed with any layout, letter case and comments.

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;

/// Each rule is a name and its alternatives. In one, `<x>` is a rule, `<x>?` perhaps one and `<x>*` a few;
/// `~` stands between tokens that must touch. A space is white space, which may hold comments.
const GRAMMAR: &str = r#"
document: <using>? <statement> <statement>* <statement>*
statement: IMPORT <label> <more-labels>* FROM <path> | PARAM <name> = <single> | LET <name> = <or>
statement: LET <name> ( n , Tf ) = <or> | REGIME <label> <label> WHEN <or> | barsInterval <sum>
statement: BAND <band> <spacing>? <wakes>? <backstop>? | RISK day-loss <sum> -> halt | RISK shorts <sum>
statement: RISK allowance <sum> | RISK positions <sum> | RISK per-symbol <sum> | RISK symbols SPY , QQQ
statement: activeWindow <days> <time> - <time> <zone> onClose <on-close> | VIEW <label> <budget>? <pane> <pane>*
statement: WAKE <label> <cause> <priority>? <deliver>? <urgent>? <per-day>? | <plan> | <plan> | <plan> | <plan>
statement: GRADE <subject> <over>? <grade-part>* <fill>?
using: USING <instruments> <expiry>? <crypto>?
instruments: <symbol> <more-symbols>* | signal <symbol> exec <symbol>
more-symbols: , <symbol>
more-labels: , <label>
symbol: SPY | BRK.B | BTC/USDT | 1INCHUSDT | "^GSPC" | ARM | ON | C
label: dip-2 | Desk | macd | "two\x20words" | "all" | stop-run | Über
path: ./Shared.kst | std/momentum | "../my\x20plans/a.kst"
crypto: crypto
expiry: 0dte | 45dte | ( <sum> )
band: scalp | day | swing | position
spacing: spacing <sum>
backstop: backstop <sum>
wakes: wakes <sum>
days: daily | mon - fri | sun - thu | mon , wed , sat - sun
time: 9:30 | 15:55 | 09:45:30
zone: ET | UTC | Europe/London
on-close: flatten | hold
pane: tape 5m | tape <single> 12 | levels | chain | chain 3 | plans | fills | journal | show <or>
cause: WHEN <or> | inMinutes <sum> | atClockET <time> | atClockUTC <time> | every <sum>
deliver: DELIVER <label>
urgent: urgent
per-day: BUDGET <amount> wakes/day
subject: all | plan <label> | <label>
over: OVER 2024 | OVER 2024-01 .. 2024-06-28
fill: FILL touch-v1
grade-part: VS null | VS hold | VS ungated | BY weekday , regime.Desk | SWEEP <name> <single> , <single>
grade-part: SWEEP <name> 1 .. 5 step <single> | SWEEP <name> 15:00 UTC\x20 .. 16:00
plan: PLAN <label> <budget>? <ttl>? <repeat>? <life>? <priority>? <gate>? <using>? <when>? <do> <clause>* <clause>*
plan: PLAN <label> <gate>? <clause>* <do> <ttl>? <when>? <clause>* <priority>? <using>? <budget>?
plan: PLAN <label> <do> STOP <sum> <budget> <when> <repeat>? <write>?
write: WRITE <single> <strike> <expiry>? <pricing>?
budget: budget <amount>
ttl: ttl <time> | ttl <time> <zone> | ttl + 45m
repeat: repeat <sum>
life: once | for <sum> | for 3d once
priority: priority <sum>
gate: regime { <label> : <label> } | regime { <label> : <label> , <label> : <label> }
when: WHEN <or>
do: DO <ticket>
clause: ALSO <ticket> | RELOAD WHEN ( <or> ) <ticket> <max>? | TP <sum> <peg>? <frac>? <pricing>? | STOP <sum> WHEN <or>
clause: STOP trail <sum> <when> | STOP <sum> <peg>? ARM <label> | EXIT <or> <frac>? <pricing>?
clause: INVALIDATE <or> | CANCEL-IF <or> | ROLL WHEN ( <or> ) <ticket> <max>?
max: max 2
frac: frac <sum>
ticket: <leg> <more-legs>* <pricing>?
more-legs: , <leg>
leg: buy <single> | sell <single> <strike> <expiry>? | buy 2 <strike> <expiry>? | short <single>
strike: ATM C | + 1 C | - 2 P | 25delta P | 520C | ( prev - 5 ) P
pricing: @ <sum> <peg>? <esc>* <floor>? <cap>? | @ mkt | @ stop <sum> | @ moc
peg: peg | fix
esc: esc <sum> 90s
cap: cap <sum>
floor: floor <sum>
or: <and> | <and> | <and> OR <or>
and: <not> | <not> | <not> AND <and>
not: <test> | <test> | NOT <not> | <test> held 30s | <test> within <amount> | <worded>
test: <sum> | <sum> <comparison> <sum> | <sum> > p95
comparison: < | <= | > | >= | == | != | crosses above | crosses below
worded: weekday <days> | phase open | phase close | inMinutes <amount> | atClockET <time> | T~-~10 | true
sum: <term> | <term> | <term> | <term> <operator> <sum>
operator: + | - | * | /
term: <single> | <single> | - <term> | + <single> | <name> of <symbol> | <time> | fills~.~count
term: <single> | <name>~( <or> <more-arguments>* ) | sma~( 20 , 5m ) | plan~( <label> ) . filled
more-arguments: , <sum>
single: <amount> | <amount> | <name> | <name> | ( <or> )
amount: 14 | .5 | $1.50 | 3c | 0.25R | 1.5% | 25bp | 500ms | 90s | 24h | 1d | 2x | 16delta
name: spot | VWAP | HOD | Fast | n | Tf | Größe | a_rather_long_name_for_a_series
"#;

/// Past this depth a rule takes its first alternative, which ends the recursion.
const DEEPEST: usize = 12;

pub fn document(random: TestRng) -> String {
    let mut typist = Typist { random, text: String::new(), comments: 0, comment_rate: 0 };
    typist.comment_rate = typist.pick(&[0, 2, 10, 40]);
    typist.type_one_of(&["", "", "\u{feff}"]);
    typist.rule("document", 0);
    typist.space();
    let line_end = typist.pick(&["\n", "\n", "\r\n"]);
    typist.text.replace('\n', line_end)
}

struct Typist {
    random: TestRng,
    text: String,
    comments: usize,
    /// In how many of a hundred gaps a comment stands.
    comment_rate: usize,
}

impl Typist {
    fn rule(&mut self, name: &str, depth: usize) {
        let lines = GRAMMAR.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        let alternatives: Vec<_> = lines.flat_map(|line| line.split(" | ")).collect();
        let chosen = if depth > DEEPEST { alternatives[0] } else { self.pick(&alternatives) };
        for part in chosen.split(' ') {
            self.part(part, depth);
        }
    }

    fn part(&mut self, part: &str, depth: usize) {
        let Some((rule, rest)) = part.strip_prefix('<').and_then(|part| part.split_once('>')) else {
            self.space_before(part);
            return self.token(part);
        };
        let count = match rest {
            "?" => self.pick(&[0, 1]),
            "*" => self.pick(&[0, 0, 1, 2]),
            _ => 1,
        };
        (0..count).for_each(|_| self.rule(rule, depth + 1));
        self.token(rest.trim_start_matches(['?', '*']));
    }

    fn token(&mut self, token: &str) {
        let token = token.replace('~', "").replace(r"\x20", " ");
        let cases = [token.to_ascii_lowercase(), token.to_ascii_uppercase(), token];
        self.text += &cases[self.random.random_range(0..3)];
    }

    fn space_before(&mut self, token: &str) {
        let may_touch = matches!(token, ")" | "," | "}" | "<" | ">=") || self.text.ends_with(['(', '{']);
        if !may_touch || self.pick(&[true, false]) {
            self.space();
        }
    }

    fn space(&mut self) {
        self.type_one_of(&[" ", " ", " ", " ", "  ", "\t", "\n", "\n  ", "\n\n\n"]);
        while self.random.random_range(0..100) < self.comment_rate {
            self.comments += 1;
            let after = self.pick(&["\n", " \n  ", "\n\n"]);
            self.text += &format!("# Note {} (AND) #{after}", self.comments);
        }
    }

    fn type_one_of(&mut self, texts: &[&str]) {
        let text = self.pick(texts);
        self.text += text;
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }
}
