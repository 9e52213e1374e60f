//! Listed options, and the OCC symbols that name them.

use serde::{Deserialize, Serialize};

use super::{Date, Price, Symbol};

/// A call or a put.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    pub root: Symbol,
    #[serde(with = "super::as_text")]
    pub expiry: Date,
    pub right: Right,
    pub strike: Price,
}

impl Contract {
    /// The first strike that a symbol has no room for.
    pub const STRIKE_LIMIT: Price = Price::whole(100_000);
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

    /// The one spelling of an option's symbol, any other symbol as it is, or why what is meant as an option is none.
    pub fn normalize(symbol: Symbol) -> Result<Symbol, String> {
        let marked = symbol.as_str().strip_prefix("O:");
        let text = marked.unwrap_or(symbol.as_str());
        let is_digit = |c: char| c.is_ascii_digit();
        let through_right = text.trim_end_matches(|c| is_digit(c) || c == '.');
        let (strike, head) = (&text[through_right.len()..], through_right.strip_suffix(['C', 'P']));
        let root = head.unwrap_or("").trim_end_matches(is_digit);
        let date = &head.unwrap_or("")[root.len()..];
        let is_dated = date.len() >= 6 || (date.len() >= 4 && strike.len() == 8);
        if marked.is_none() && !(is_dated && !strike.is_empty() && !root.is_empty()) {
            return Ok(symbol);
        }
        // A seventh digit ends the root of an adjusted contract, but an eighth is a year written in full.
        let is_short_date = date.len() == 6 || (date.len() == 7 && !root.ends_with(' '));
        Err(match Self::parse(&symbol) {
            Some(contract) if is_short_date => return Ok(contract.symbol()),
            _ if head.is_none() => "it has no C or P before a strike".into(),
            _ if !is_short_date => format!("its date has {} digits, not the 6 of YYMMDD", date.len()),
            _ if strike.len() != 8 || strike.contains('.') => "its strike is not 8 digits, in thousandths".into(),
            _ if strike == "00000000" => "its strike is zero".into(),
            _ if Self::parse(&Symbol::new(&format!("X{}C{strike}", &date[date.len() - 6..]))).is_none() => {
                format!("{date} is no date as YYMMDD")
            }
            _ => "its root is not one word of 1 to 6 characters".into(),
        })
    }

    /// The root of the options on a symbol that plans may choose, if it can have any.
    pub fn root_on(underlier: &Symbol) -> Option<Symbol> {
        ["", "W", "P"].into_iter().find_map(|ending| {
            let contract = Self::parse(&Symbol::new(&format!("{underlier}{ending}240304C00001000")))?;
            (contract.can_be_chosen() && contract.underlier() == *underlier).then_some(contract.root)
        })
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

    /// Plans choose no contract that was adjusted, or that settles in the morning.
    pub fn can_be_chosen(&self) -> bool {
        !self.is_adjusted() && !matches!(self.root.as_str(), "SPX" | "NDX" | "RUT" | "DJX" | "VIX" | "VIXW")
    }

    /// A digit after the root says so.
    pub fn is_adjusted(&self) -> bool {
        self.root.as_str().ends_with(|c: char| c.is_ascii_digit())
    }

    /// Whether exercise really pays cash, rather than delivering shares.
    pub fn settles_in_cash(&self) -> bool {
        matches!(self.root.as_str(), "SPXW" | "NDXP" | "RUTW" | "XSP" | "XND" | "MRUT" | "OEX" | "XEO")
    }

    pub fn intrinsic(&self, spot: Price) -> Price {
        self.right.intrinsic(self.strike, spot)
    }
}
