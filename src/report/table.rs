//! Text for tables: lined up in columns, counted, or safe in a spreadsheet.

/// A longer cell sticks out, so that one long name does not pad every row.
const WIDEST: usize = 200;

/// `layout` has a letter for each column: `l` to align it left, `r` right.
pub fn table(layout: &str, rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..layout.len()).map(|column| width(column).unwrap_or(0).min(WIDEST)).collect();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).zip(layout.chars()).map(|((cell, &width), align)| match align {
            'r' => format!("{cell:>width$}"),
            _ => format!("{cell:<width$}"),
        });
        format!("  {}", cells.collect::<Vec<_>>().join("  ")).trim_end().to_owned() + "\n"
    });
    lines.collect()
}

/// `1 session`, `2,340 events`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", crate::market::grouped(count.into()), if count == 1 { "" } else { "s" })
}
