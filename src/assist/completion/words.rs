//! The fixed words of each place.

/// A word, the snippet that follows it, and what it means.
pub type Word = (&'static str, &'static str, &'static str);

pub const STATEMENTS: &[Word] = &[
    (
        "PLAN",
        " ${1:name} budget ${2:0.25R}\n  WHEN ${3:spot > HOD}\n  DO buy ${4:0.25R}\n  STOP ${5:-0.5%}\n  TP ${6:+1%}",
        "a trade, and the most that it may lose",
    ),
    ("USING", " ${1:SPY}", "the instrument to read and trade"),
    ("LET", " ${1:name} = ${2:spot > VWAP}", "a name for an expression"),
    ("PARAM", " ${1:name} = ${2:10}", "a literal that a run or a sweep can replace"),
    ("INPUT", " ${1:score}", "a column of the tape, as a series"),
    ("IMPORT", " ${2:macd} FROM ${1:std/momentum}", "names from a module or another file"),
    ("WAKE", " ${1:name} WHEN ${2:spot > HOD}", "when to call the author"),
    ("VIEW", " ${1:name} tape ${2:5m} levels", "what the author sees on waking"),
    ("REGIME", " ${1:intraday} ${2:trend} WHEN ${3:spot > VWAP}", "a tag for the state of the market"),
    ("BAND", " ${1|scalp,day,swing,position|}", "how often the author is woken"),
    ("barsInterval", " ${1:5m}", "test triggers only as such a bar closes"),
    ("activeWindow", " ${1:mon-fri} ${2:09:30}-${3:15:55} ${4:ET} onClose ${5|flatten,hold|}", "the hours of trading"),
    ("RISK", " day-loss ${1:0.8R} -> halt", "a limit on all plans together"),
    ("GRADE", " ${1:all}", "how to judge the plans"),
];

pub const CLAUSES: &[Word] = &[
    ("budget", " ${1:0.25R}", "the most that the plan may lose"),
    ("WHEN", " ${1:spot > HOD}", "the trigger of the entry"),
    ("DO", " ${1|buy,sell,short,hold|} ${2:1}", "the entry's ticket"),
    ("STOP", " ${1:-0.5%}", "where to take the loss"),
    ("TP", " ${1:+1%}", "where to take profit"),
    ("EXIT", " ${1:T-10}", "close the position on a trigger"),
    ("ALSO", " ${1|buy,sell|} ${2:1}", "a ticket to send after the one before fills"),
    ("RELOAD", " WHEN ${1:spot > HOD} buy ${2:1}", "add to the open position"),
    ("WRITE", " ${1:1} ${2:30delta} C ${3:30dte}", "sell calls against the plan's shares"),
    ("ROLL", " WHEN ${1:dte <= 21} ${2|sell,buy|} ${3:1}", "swap the plan's options for others"),
    ("INVALIDATE", " ${1:spot < LOD}", "give up entering for the session"),
    ("CANCEL-IF", " ${1:spot < VWAP}", "withdraw entries that have not filled"),
    ("ARM", " $1", "a plan that waits for this one's entry"),
    ("ttl", " ${1:15:30}", "when the plan stops entering"),
    ("repeat", " ${1:2}", "let the plan enter again"),
    ("once", "", "end the plan for good after one position"),
    ("for", " ${1:3d}", "arm the plan in only so many sessions"),
    ("priority", " ${1:1}", "its rank among the plans"),
    ("regime", " {${1:intraday}: ${2:trend}}", "enter only under this tag"),
    ("USING", " ${1:SPY}", "this plan's own instrument"),
];

pub const AT: Word = ("@", " ${1:mid}", "the order's price");
pub const FRAC: Word = ("frac", " ${1:0.5}", "the share of the position to close");
pub const TRAIL: Word = ("trail", " ${1:1%}", "follow the price at this distance");
pub const STOP_WHEN: Word = ("WHEN", " ${1:fills.count > 1}", "move the stop here on a trigger");
pub const SIGNAL: Word = ("signal", " ${1:SPX} exec ${2:SPY}", "read one instrument and trade another");
pub const EXEC: Word = ("exec", "", "the instrument to trade");
pub const MARKETS: &[Word] = &[
    ("crypto", "", "UTC days, and fractions of a coin"),
    ("futures", "", "contracts on margin, from 18:00 to 17:00 ET"),
    ("forex", "", "pairs of currencies"),
    ("on", " ${1:XLON}", "another exchange's days and hours"),
];

pub const SIDES: &[Word] =
    &[("buy", "", "a long leg"), ("sell", "", "a short leg of options"), ("short", "", "borrowed shares")];
pub const HOLD: Word = ("hold", " ${1:50%}", "trade the difference to this size");
pub const SHORT: Word = SIDES[2];
pub const RIGHTS: &[Word] = &[("C", "", "a call"), ("P", "", "a put")];
pub const EXPIRIES: &[&str] = &["0dte", "1dte", "7dte", "30dte", "45dte"];
pub const STRIKES: &[Word] = &[
    ("ATM", " ${1|C,P|}", "the strike nearest the price"),
    ("+1", " ${1|C,P|}", "one strike above ATM"),
    ("-1", " ${1|C,P|}", "one strike below ATM"),
    ("25delta", " ${1|C,P|}", "the strike nearest this delta"),
];

pub const ANCHORS: &[&str] = &["bid", "ask", "mid", "last", "join", "improve", "fair", "intrinsic", "basis", "lean"];
pub const STOP_ENTRY: Word = ("stop", " ${1:HOD}", "enter when the price gets there");
pub const ON_THE_CLOSE: Word = ("moc", "", "at the session's closing price");
pub const PEGGING: &[Word] =
    &[("peg", "", "work the level out again at each evaluation"), ("fix", "", "keep its value at the entry")];
pub const RISKS: &[Word] = &[
    ("allowance", " ${1:100%}", "1R, as a share of equity or in dollars"),
    ("day-loss", " ${1:0.8R} -> halt", "the loss that ends the session's trading"),
    ("positions", " ${1:5}", "the most plans that may hold a position"),
    ("per-symbol", " ${1:20%}", "the most that may be put into one symbol"),
    ("symbols", " ${1:SPY}", "all that a later document may trade"),
    ("shorts", " ${1:50%}", "the most that all shorts may be worth"),
];
pub const PRICING: &[Word] = &[
    ("peg", "", "move the limit with its anchor"),
    ("fix", "", "leave the limit where it was sent"),
    ("cap", " ${1:ask}", "the highest limit"),
    ("floor", " ${1:bid}", "the lowest limit"),
    ("esc", " ${1:ask} ${2:30s}", "a new limit, after waiting this long"),
];

pub const PANES: &[Word] = &[
    ("tape", " ${1:5m}", "the latest bars"),
    ("levels", "", "the session's key prices"),
    ("chain", "", "the options near the price"),
    ("plans", "", "each plan's state"),
    ("fills", "", "what has traded"),
    ("journal", "", "the author's notes"),
    ("show", " ${1:spot}", "the value of an expression"),
];

pub const CAUSES: &[Word] = &[
    ("WHEN", " ${1:spot > HOD}", "on a trigger"),
    ("inMinutes", " ${1:30}", "after this many minutes"),
    ("atClockET", " ${1:15:30}", "at a time in New York"),
    ("atClockUTC", " ${1:00:05}", "at a time in UTC"),
    ("every", " ${1:30m}", "at a steady interval"),
];
pub const WAKE_OPTIONS: &[Word] = &[
    ("DELIVER", " $1", "the view to show"),
    ("PRIORITY", " ${1:1}", "its rank among the wakes"),
    ("BUDGET", " ${1:3} wakes/day", "how often it may wake the author"),
    ("urgent", "", "do not wait for the spacing"),
];

pub const BANDS: &[Word] = &[
    ("scalp", "", "for trades of minutes"),
    ("day", "", "for trades within a session"),
    ("swing", "", "for trades of days"),
    ("position", "", "for trades of weeks"),
];
pub const BAND_OPTIONS: &[Word] = &[
    ("spacing", " ${1:5m}", "the least time between wakes"),
    ("backstop", " ${1:20m}", "the longest that a position is held without a wake"),
    ("wakes", " ${1:40}", "the most wakes in a session"),
];

pub const DAYS: &[&str] = &["mon-fri", "daily", "sat-sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];
pub const ZONES: &[&str] =
    &["ET", "UTC", "America/Chicago", "America/Los_Angeles", "Europe/London", "Europe/Berlin", "Asia/Tokyo"];
pub const ON_CLOSE: &[Word] = &[("flatten", "", "close every position"), ("hold", "", "keep the positions")];

pub const GRADE_OPTIONS: &[Word] = &[
    ("OVER", " ${1:2024-01}..${2:2024-06}", "the dates to judge"),
    ("FILL", "", "the fill model"),
    ("VS", " ${1|ungated,null,hold|}", "a baseline to compare with"),
    ("BY", " ${1:weekday}", "how to split the results"),
    ("SWEEP", " ${1:name} ${2:5}..${3:20} step ${4:5}", "the values of a PARAM to try"),
];

pub const OPERATORS: &[Word] = &[
    ("AND", "", "both are true"),
    ("OR", "", "either is true"),
    ("crosses above", "", "has just risen past"),
    ("crosses below", "", "has just fallen past"),
    ("held", " ${1:5m}", "true for this long without a break"),
    ("within", " ${1:5m}", "true at some moment this recently"),
    ("of", "", "read it from another symbol"),
];
pub const CONDITIONS: &[Word] = &[
    ("NOT", "", "the opposite"),
    ("plan", "($1).${2|armed,fired,filled,done,position|}", "another plan's state"),
    ("phase", " ${1|open,mid,close|}", "true in that part of the session"),
    ("weekday", " ${1:mon-fri}", "true on those days"),
    ("T-10", "", "true for the last 10 minutes"),
    ("inMinutes", " ${1:30}", "true this many minutes after arming"),
    ("atClockET", " ${1:15:30}", "true from that time in New York"),
    ("atClockUTC", " ${1:00:05}", "true from that time in UTC"),
    ("true", "", "always"),
    ("false", "", "never"),
];
pub const PLAN_STATES: &[Word] = &[
    ("armed", "", "it is awake and not done"),
    ("fired", "", "it has sent an entry"),
    ("filled", "", "its entry has filled"),
    ("done", "", "it is flat and can enter no more"),
    ("position", "", "how much it holds"),
];
