//! Reads a plan back in plain sentences, for its author to compare with what was meant.

mod entry;
mod exits;
mod risk;

use indexmap::IndexMap;

use super::account::Account;
use super::typed::{Document, ExprId, Exprs, Plan};
use crate::diagnostic::Span;
use crate::syntax::ast::ClauseWord;

/// Reads the plans of one document.
pub struct Readings<'a> {
    document: &'a Document,
    account: &'a Account,
    /// For each plan that sleeps, those that arm it.
    armed_by: IndexMap<Span, Vec<&'a str>>,
}

impl<'a> Readings<'a> {
    pub fn new(document: &'a Document, account: &'a Account) -> Self {
        let mut armed_by = IndexMap::<_, Vec<_>>::new();
        for plan in &document.plans {
            for armed in plan.arms.iter().filter_map(|place| document.plans.get(*place)) {
                armed_by.entry(armed.span).or_default().push(plan.name.as_str());
            }
        }
        Self { document, account, armed_by }
    }

    /// A line each for when it enters, what it risks, how it leaves and what happens overnight.
    pub fn of(&self, plan: &Plan) -> [String; 4] {
        let Self { document, account, .. } = *self;
        let armed_by = self.armed_by.get(&plan.span).map_or(&[][..], Vec::as_slice);
        let reader = Reader { plan, armed_by, document, account, exprs: &document.exprs };
        [reader.entry(), reader.risk(), reader.exits(), reader.overnight()]
    }
}

struct Reader<'a> {
    plan: &'a Plan,
    armed_by: &'a [&'a str],
    document: &'a Document,
    account: &'a Account,
    exprs: &'a Exprs,
}

impl Reader<'_> {
    /// The text on one line, without comments, and cut short if long.
    fn text(&self, span: Span) -> String {
        const LONGEST: usize = 200;
        let lines = self.document.sources.slice(span).lines().filter_map(|line| line.split('#').next());
        let words = lines.flat_map(str::split_whitespace).flat_map(|word| " ".chars().chain(word.chars()));
        let mut characters = words.skip(1);
        let kept: String = characters.by_ref().take(LONGEST).collect();
        kept + if characters.next().is_some() { "…" } else { "" }
    }

    fn quote(&self, span: Span) -> String {
        format!("`{}`", self.text(span))
    }

    fn quoted(&self, id: ExprId) -> String {
        self.quote(self.exprs[id].span)
    }

    /// The triggers of the clauses of one kind, as they are written.
    fn triggers(&self, word: ClauseWord) -> impl Iterator<Item = String> {
        self.plan.trigger_spans.iter().filter(move |(of, _)| *of == word).map(|(_, span)| self.quote(*span))
    }

    fn has_options(&self) -> bool {
        self.plan.entries().flatten().flat_map(|ticket| &ticket.legs).any(|leg| leg.option.is_some())
    }
}

fn times(count: u32) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::accepted;

    #[test]
    fn each_kind_of_plan_is_read_back() {
        let documents = [
            "~ DO buy 1 STOP -1% TP VWAP",
            "~ once DO buy 1 STOP -1% TP VWAP peg",
            "~ ttl +10m DO buy 100 @ 410 STOP 395 TP 420",
            "~ DO buy 100",
            "~ repeat 3 ttl 11:00 WHEN up(5) # why\n AND gap > 0 DO buy 0.2R STOP or_low(15m) EXIT T-5 LET up(n) = spot > sma(n, 1d)",
            "~ for 3d DO buy 300 @ stop HOD STOP 2 * atr(14, 5m) TP 2% frac 1/3 STOP basis WHEN fills.count > 1 STOP trail 2% WHEN pnl > $50",
            "~ WHEN month_start DO buy $100 @ moc RELOAD WHEN month_start buy $100 max 4",
            "~ WHEN gap > 1% DO short $5000 STOP HOD peg TP 2 * stop_distance EXIT clock > 15:00 RISK shorts 50%",
            "~ DO buy 10 @ join peg esc mkt 30s STOP 50c CANCEL-IF gap > 1% INVALIDATE gap < 0 EXIT spot > HOD frac 0.5 @ mid",
            "~ regime {day: up} DO buy 25% STOP -5% activeWindow mon-fri 10:00-15:55 ET onClose flatten barsInterval 5m",
            "~ DO buy 0.1R PLAN b budget 0.5R DO buy 1 ARM a",
            "USING A, B RISK allowance 100% PLAN a budget 1R WHEN month_start DO hold if(rank(gap) == 1, 100%, 0%)",
            "USING BTC-USD crypto PLAN a budget 1% DO buy 0.25 EXIT gap < 0",
            "~ DO buy 2 ATM C 0dte STOP -50% TP 2x",
            "~ DO sell 1 16delta P 45dte, buy 1 (prev - 5) P @ 0.80 TP +50% STOP 2x EXIT dte <= 21",
            "~ DO sell 1 30delta P 7dte WRITE 1 30delta C 7dte ROLL WHEN abs(delta) > 0.5 sell 1 30delta P 14dte max 2",
            "~ DO buy 100 ALSO sell 1 +2 C 30dte @ mid",
        ];
        let readings = documents.map(|text| {
            let document = accepted(text);
            format!("{text}\n  {}\n", Readings::new(&document, &Account::default()).of(&document.plans[0]).join("\n  "))
        });
        insta::assert_snapshot!(readings.join("\n"));
    }
}
