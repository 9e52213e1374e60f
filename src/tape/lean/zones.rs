//! The zone in which each of Lean's markets writes its times, as its market-hours database has it.

use super::path::Class;

const NEW_YORK: &str = "America/New_York";
/// The other indexes of the market `usa` are in Chicago's time.
const NEW_YORK_INDEXES: &str = "AEX BKX BRR BRTI BXD BXM BXN BXR CEX CLL COMP COR1M COR1Y COR30D COR3M COR6M COR9M \
    DJCIAGC DJCICC DJCIGC DJCIGR DJCIIK DJCIKC DJCISB DJCISI DJI DJINET DJR DJX DRG DTX DUX DVS DWCF DWCPF DXL DXY EVZ \
    FTW5000 FVX GVZ HGX MID MIDG MIDV MRUT NYA NYFANG NYXBT OEX OSX OVX PUT RLS RUA RUI RUT RVX SET SGX SKEW SMLG SP600 \
    SPGSCI SPSIBI SPSV SVX TNX TYX UKX UTIL UTY VAF VIF VIN VIX1D VIX1Y VIX3M VIX6M VIX9D VOLI VPD VPN VRO VVIX VWA VWB \
    VXD VXN VXO VXSLV VXTH VXTLT XAU XDA XDB XEO XMI XNDX XSP";

/// Whether a file away from its folders is an index's, by its name alone.
pub fn is_known_index(ticker: &str) -> bool {
    ["SPX", "NDX", "VIX", "RUT", "DJX", "XSP", "OEX"].contains(&ticker)
}

/// `market` is the folder's name, if the file lies in one.
pub fn of(class: Class, market: Option<&str>, ticker: &str) -> Option<&'static str> {
    Some(match (class, market.unwrap_or("usa")) {
        (Class::Equity | Class::Option, "usa") | (Class::Index, "cboe") => NEW_YORK,
        (Class::Index, "usa") if NEW_YORK_INDEXES.split(' ').any(|index| index == ticker) => NEW_YORK,
        (Class::Index, "usa") => "America/Chicago",
        (Class::Equity | Class::Index, "india") => "Asia/Kolkata",
        (Class::Index, "eurex") => "Europe/Berlin",
        (Class::Index, "hkfe") => "Asia/Hong_Kong",
        (Class::Index, "ose") => "Asia/Tokyo",
        (Class::Index, "krx") => "Asia/Seoul",
        (Class::Crypto, _) | (Class::Future, "usa" | "cme" | "cbot" | "nymex" | "comex") | (Class::Forex, "oanda") => {
            "UTC"
        }
        // Five hours behind UTC all year.
        (Class::Forex, "fxcm") => "Etc/GMT+5",
        _ => return None,
    })
}
