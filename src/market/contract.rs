//! Listed options, and the OCC symbols that name them.

use super::{Date, Price, Symbol};

/// A call or a put.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Right {
    Call,
    Put,
}

impl Right {
    pub fn intrinsic(self, strike: Price, spot: Price) -> Price {
        Price::ZERO.max(if self == Self::Call { spot - strike } else { strike - spot })
    }

    pub fn letter(self) -> char {
        match self {
            Self::Call => 'C',
            Self::Put => 'P',
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contract {
    pub root: Symbol,
    pub expiry: Date,
    pub right: Right,
    pub strike: Price,
}

impl Contract {
    /// The shares in one contract.
    pub const MULTIPLIER: i128 = 100;
    /// The date, the right and the strike.
    const TAIL: usize = 15;

    /// Reads an OCC symbol, padded or not, with or without `O:`.
    pub fn parse(symbol: &Symbol) -> Option<Self> {
        let text = symbol.as_str().strip_prefix("O:").unwrap_or(symbol.as_str());
        let (root, tail) = text.split_at_checked(text.len().checked_sub(Self::TAIL)?)?;
        let number = |range: std::ops::Range<usize>| {
            tail.get(range).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?.parse::<i64>().ok()
        };
        let right = match tail.as_bytes()[6] {
            b'C' => Right::Call,
            b'P' => Right::Put,
            _ => return None,
        };
        let expiry = Date::new(2000 + number(0..2)? as i16, number(2..4)? as i8, number(4..6)? as i8).ok()?;
        let (root, strike) = (root.trim_end(), Price(number(7..15)? * 1_000_000));
        let is_root = (1..=6).contains(&root.len()) && !root.contains(' ');
        (is_root && strike > Price::ZERO).then(|| Self { root: Symbol::new(root), expiry, right, strike })
    }

    /// OCC's symbol without padding.
    pub fn symbol(&self) -> Symbol {
        let (date, thousandths) = (self.expiry.strftime("%y%m%d"), self.strike.0 / 1_000_000);
        Symbol::new(&format!("{}{date}{}{thousandths:08}", self.root, self.right.letter()))
    }

    pub fn underlier(&self) -> Symbol {
        Symbol::new(match self.root.as_str() {
            "SPXW" => "SPX",
            "NDXP" => "NDX",
            "RUTW" => "RUT",
            "VIXW" => "VIX",
            root => root.trim_end_matches(|c: char| c.is_ascii_digit()),
        })
    }

    /// Why no plan may choose it, if so. A digit after the root marks an adjusted contract.
    pub fn exclusion(&self) -> Option<&'static str> {
        match self.root.as_str() {
            "SPX" | "NDX" | "RUT" | "VIX" | "VIXW" => Some("settles in the morning"),
            root if root.ends_with(|c: char| c.is_ascii_digit()) => Some("was adjusted"),
            _ => None,
        }
    }

    /// Whether exercise really pays cash, rather than delivering shares.
    pub fn settles_in_cash(&self) -> bool {
        matches!(self.root.as_str(), "SPXW" | "NDXP" | "RUTW" | "XSP" | "XND" | "MRUT" | "OEX" | "XEO" | "DJX")
    }

    pub fn intrinsic(&self, spot: Price) -> Price {
        self.right.intrinsic(self.strike, spot)
    }
}
