//! Crosses documents, their `GRADE`s and sweeps, bands and fill models into cells.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::label::Label;
use super::rank::Choosing;
use crate::check::Variant;
use crate::check::typed::{BandKind, Checked, Grade};
use crate::instance::Period;
use crate::market::{Needs, grouped};
use crate::session::Settings;
use crate::syntax::ast::Versus;
use crate::venue::FillModel;

const MAX_RUNS: u128 = 1_000_000;

/// What a grid is given apart from its documents. Each replaces what a `GRADE` says of the same thing.
pub struct Axes {
    pub tapes: usize,
    pub bands: Vec<BandKind>,
    pub fills: Vec<FillModel>,
    pub period: Period,
    /// The `PARAM`s that were set, and so are not swept.
    pub fixed: Vec<String>,
    pub settings: Settings,
    pub choosing: Choosing,
}

pub struct Grid {
    pub axes: Axes,
    pub cells: Vec<Cell>,
}

/// One variant under one band and fill model.
pub struct Cell {
    pub label: Arc<Label>,
    pub subject: Arc<Subject>,
}

/// What the cells of a sweep share.
pub struct Subject {
    pub variant: Variant,
    pub needs: Needs,
    pub period: Period,
}

impl Grid {
    /// Takes each document with its name, and refuses a grid that is too large before it makes a cell.
    pub fn new(documents: &[(String, Checked)], axes: Axes) -> Result<Self, String> {
        let mut graded = Vec::new();
        for (name, document) in documents {
            let grades = if document.grades.is_empty() { vec![Grade::default()] } else { document.grades.clone() };
            for (index, mut grade) in grades.into_iter().enumerate() {
                grade.sweeps.retain(|sweep| !axes.fixed.iter().any(|name| name.eq_ignore_ascii_case(&sweep.param)));
                graded.push((name, document, index, grade));
            }
        }
        let runs = graded.iter().map(|(.., grade)| axes.runs_of(grade)).fold(0, u128::saturating_add);
        if runs > MAX_RUNS {
            let (size, limit) = (grouped(runs), grouped(MAX_RUNS));
            let more = if runs == u128::MAX { "more than " } else { "" };
            return Err(format!(
                "this grid has {more}{size} runs, and the limit is {limit}; take larger steps in a SWEEP, or fewer tapes"
            ));
        }
        let mut grid = Self { axes, cells: Vec::new() };
        for (name, document, index, grade) in &graded {
            grid.add(name, document, *index, grade);
        }
        Ok(grid)
    }

    fn add(&mut self, name: &str, document: &Checked, index: usize, grade: &Grade) {
        let (first, last) = grade.over.unzip();
        let period = Period { from: self.axes.period.from.or(first), to: self.axes.period.to.or(last) };
        let subject = |versus| {
            let variant = Variant::new(document, grade.plan.as_deref(), versus);
            let needs = variant.check(Vec::new()).map_or_else(|_| document.needs(), |checked| checked.needs());
            let word = versus.map(|versus| if versus == Versus::Null { "null" } else { "ungated" });
            (word, Arc::new(Subject { variant, needs, period }))
        };
        let subjects: Vec<_> = rivals(grade).map(subject).collect();
        let settings = self.axes.bands_and_fills(grade);
        for params in (0..swept(grade) as usize).map(|point| params_at(grade, point)) {
            for (&(band, fill), (versus, subject)) in
                settings.iter().flat_map(|setting| subjects.iter().map(move |subject| (setting, subject)))
            {
                let label = Label {
                    document: name.into(),
                    grade: index,
                    plan: grade.plan.clone(),
                    from: period.from.map(|day| day.to_string()),
                    to: period.to.map(|day| day.to_string()),
                    params: params.clone(),
                    band,
                    fill,
                    versus: versus.map(String::from),
                    currency: Some(document.currency()).filter(|code| *code != "USD").map(String::from),
                    vs_hold: grade.versus.contains(&Versus::Hold),
                    dimensions: IndexSet::<_>::from_iter(grade.by.clone()).into_iter().collect(),
                };
                self.cells.push(Cell { label: Arc::new(label), subject: subject.clone() });
            }
        }
    }
}

impl Axes {
    fn runs_of(&self, grade: &Grade) -> u128 {
        let factors = [self.tapes, self.bands_and_fills(grade).len(), rivals(grade).count()];
        factors.into_iter().fold(swept(grade), |runs, factor| runs.saturating_mul(factor as u128))
    }

    fn bands_and_fills(&self, grade: &Grade) -> Vec<(Option<BandKind>, FillModel)> {
        let written = FillModel::ALL.into_iter().find(|model| Some(model.name()) == grade.fill.as_deref());
        let written = written.unwrap_or(FillModel::StrictCross);
        let fills = if self.fills.is_empty() { &[written][..] } else { &self.fills };
        let bands = self.bands.iter().copied().map(Some).chain(self.bands.is_empty().then_some(None));
        let mut pairs = Vec::new();
        for pair in bands.flat_map(|band| fills.iter().map(move |fill| (band, *fill))) {
            if !pairs.contains(&pair) {
                pairs.push(pair);
            }
        }
        pairs
    }
}

/// The document itself, then each edit of it that it is compared with.
fn rivals(grade: &Grade) -> impl Iterator<Item = Option<Versus>> {
    let edits = [Versus::Ungated, Versus::Null].into_iter().filter(|versus| grade.versus.contains(versus));
    [None].into_iter().chain(edits.map(Some))
}

fn swept(grade: &Grade) -> u128 {
    grade.sweeps.iter().map(|sweep| sweep.count()).fold(1, u128::saturating_mul)
}

/// The last sweep turns fastest.
fn params_at(grade: &Grade, mut point: usize) -> IndexMap<String, String> {
    let mut params = IndexMap::new();
    for sweep in grade.sweeps.iter().rev() {
        params.insert(sweep.param.clone(), sweep.value(point % sweep.count() as usize));
        point /= sweep.count() as usize;
    }
    params.reverse();
    params
}
