//! What tells a cell from the others, and its name in a table.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::check::typed::BandKind;
use crate::venue::FillModel;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub document: String,
    /// The place of its `GRADE` in the document, from 0.
    pub grade: usize,
    pub plan: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub params: IndexMap<String, String>,
    pub band: Option<BandKind>,
    pub fill: FillModel,
    pub versus: Option<String>,
    pub vs_hold: bool,
    pub dimensions: Vec<String>,
    /// Empty for US dollars.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
}

impl Label {
    pub fn is_of_grade(&self, other: &Self) -> bool {
        (&self.document, self.grade) == (&other.document, other.grade)
    }

    pub fn currency(&self) -> &str {
        self.currency.as_deref().unwrap_or("USD")
    }

    /// What its `GRADE` covers.
    pub fn scope(&self) -> String {
        let subject = self.plan.as_ref().map_or("all plans".into(), |plan| format!("plan {plan}"));
        let ends = [("from", &self.from), ("to", &self.to)];
        ends.into_iter().fold(subject, |text, (word, day)| match day {
            Some(day) => format!("{text} {word} {day}"),
            None => text,
        })
    }

    /// What tells it from the other cells of its `GRADE`.
    pub fn variant(&self, with_fill: bool) -> String {
        let mut words: Vec<_> = self.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        words.extend(self.band.map(|band| band.name().into()));
        words.extend(with_fill.then(|| self.fill.name().into()));
        words.extend(self.versus.iter().map(|versus| format!("vs {versus}")));
        words.join(" ")
    }

    /// The regimes that `BY` names.
    pub fn regimes(&self) -> impl Iterator<Item = &str> {
        self.dimensions.iter().filter_map(|dimension| dimension.strip_prefix("regime."))
    }
}

/// Stands in for a name that nothing sets apart.
pub fn or_as_written(name: String) -> String {
    if name.is_empty() { "as written".into() } else { name }
}
