//! How a measure is spread over the runs of a cell.

use serde::Serialize;

use crate::market::Number;

#[derive(Clone, Debug, Serialize)]
pub struct Distribution {
    pub count: usize,
    pub mean: Number,
    pub min: Number,
    pub q1: Number,
    pub median: Number,
    pub q3: Number,
    pub max: Number,
}

impl Distribution {
    /// A quartile that falls between two values lies on the line between them.
    pub fn of(values: impl Iterator<Item = Number>) -> Option<Self> {
        let mut values: Vec<_> = values.map(Number::billionths).collect();
        values.sort_unstable();
        let last = values.len().checked_sub(1)?;
        let quartile = |quarters: usize| {
            let (index, beyond) = (last * quarters / 4, (last * quarters % 4) as i128);
            rounded(values[index] * (4 - beyond) + values[last.min(index + 1)] * beyond, 4)
        };
        let [min, q1, median, q3, max] = [0, 1, 2, 3, 4].map(quartile);
        let mean = rounded(values.iter().sum(), values.len() as i128);
        Some(Self { count: values.len(), mean, min, q1, median, q3, max })
    }
}

fn rounded(billionths: i128, divisor: i128) -> Number {
    Number((billionths + divisor / 2 * billionths.signum()) / divisor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_are_interpolated() {
        let spread = Distribution::of([10, -2, 1, 4].map(Number::whole).into_iter()).unwrap();
        let figures = [spread.mean, spread.min, spread.q1, spread.median, spread.q3, spread.max];
        assert_eq!(format!("{figures:?}"), "[3.25, -2, 0.25, 2.5, 5.5, 10]");
        assert!(Distribution::of(std::iter::empty()).is_none());
    }
}
