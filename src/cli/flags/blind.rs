//! `--blind-prices`.

use crate::check::typed::Checked;
use crate::cli::failure::Failure;
use crate::market::Symbol;
use crate::tape::alias;

#[derive(clap::Args)]
#[command(next_help_heading = "Agents")]
pub struct BlindFlag {
    /// Rename the symbols and start each one's prices at 100, so that a model cannot recognise the period
    #[arg(long)]
    pub blind_prices: bool,
}

impl BlindFlag {
    /// The document as the run has it, with the tapes' own names for its symbols if they differ.
    pub fn apply(&self, document: Checked) -> Result<(Checked, Vec<Symbol>), Failure> {
        if !self.blind_prices {
            return Ok((document, Vec::new()));
        } else if let Some(price) = document.first_price() {
            let mend = "write it in percent, or from a series such as `atr`";
            return Err(Failure::Usage(format!(
                "--blind-prices rescales prices, so `{price}` would mean something else; {mend}"
            )));
        }
        if document.calendar.opens_on_the_eve() || !document.exprs.inputs().is_empty() {
            let why = "--blind-prices cannot rename futures or currencies, or rescale an INPUT; leave the flag out";
            return Err(Failure::Usage(why.into()));
        }
        let real = document.named_symbols();
        let names = real.iter().cloned().zip((0..).map(alias)).collect();
        Ok((document.renamed(&names).map_err(Failure::Refused)?, real))
    }
}
