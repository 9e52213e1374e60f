//! What `kestrelc check --json` prints.

use serde::Serialize;

use crate::check::typed::Ceiling;
use crate::check::{Analysis, Proof, Readings, prove};
use crate::diagnostic::DiagnosticJson;
use crate::market::Number;

pub fn report(analyses: &[Analysis], ok: bool, mended: Option<String>) -> impl Serialize {
    let mut report = Report { format: 1, ok, diagnostics: Vec::new(), plans: Vec::new(), mended };
    for Analysis { sources, diagnostics, checked, account, .. } in analyses {
        report.diagnostics.extend(diagnostics.iter().map(|diagnostic| DiagnosticJson::new(diagnostic, sources)));
        let Some(document) = checked else { continue };
        let readings = Readings::new(document, account);
        report.plans.extend(document.plans.iter().map(|plan| {
            let Proof { bounded_by, reason } = prove(plan, document, sources);
            let (budget_r, budget_of_equity) = match plan.budget {
                Ceiling::InR(count) => (count, None),
                Ceiling::OfEquity(share) => (Number::whole(1), Some(share)),
                Ceiling::Dollars(_) => (Number::whole(1), None),
            };
            Plan {
                name: &plan.name,
                budget_r,
                budget_of_equity,
                bounded_by,
                reason,
                reading: readings.of(plan).join(" "),
                file: sources.name(plan.span.file),
            }
        }));
    }
    report
}

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    ok: bool,
    diagnostics: Vec<DiagnosticJson<'a>>,
    plans: Vec<Plan<'a>>,
    /// Standard input after `--fix`.
    #[serde(skip_serializing_if = "Option::is_none")]
    mended: Option<String>,
}

#[derive(Serialize)]
struct Plan<'a> {
    name: &'a str,
    budget_r: Number,
    /// A fraction of one. Such a budget is held to 1R too.
    #[serde(skip_serializing_if = "Option::is_none")]
    budget_of_equity: Option<Number>,
    bounded_by: &'static str,
    reason: String,
    reading: String,
    file: &'a str,
}
