/** @file Kestrel for tree-sitter. It follows ../kestrel.ebnf, but leaves clauses that come twice to the checker. */

const RESERVED =
  "IMPORT|USING|PARAM|LET|REGIME|BAND|barsInterval|activeWindow|RISK|VIEW|WAKE|PLAN|GRADE|WHEN|DO|ALSO|RELOAD|TP|STOP|EXIT|INVALIDATE|CANCEL-IF|ARM|AND|OR|NOT";
const UNITS = "%|bp|R|c|x|delta|dte|pips|pip|ns|us|ms|s|m|h|d|w|mo";
const NUMBER = /([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE]-[0-9]+)?/;
const WORD = /[\p{L}_][\p{L}0-9_]*/u;

module.exports = grammar({
  name: "kestrel",
  extras: ($) => [/[\s\uFEFF]/, $.comment],
  word: ($) => $.identifier,
  reserved: { global: () => RESERVED.split("|").filter((word) => !word.includes("-")).map(anyCase) },
  conflicts: ($) => [[$.plan], [$.using], [$.leg], [$.write], [$.pane]],

  rules: {
    document: ($) => repeat($._statement),
    _statement: ($) =>
      choice(
        $.import, $.using, $.param, $.let, $.input, $.regime, $.band, $.bars_interval, $.active_window,
        $.risk, $.view, $.wake, $.plan, $.grade,
      ),

    import: ($) => seq(keyword("IMPORT"), list($.name), keyword("FROM"), alias($.name, $.path)),
    using: ($) =>
      seq(
        keyword("USING"),
        choice(seq(keyword("signal"), $._symbol, keyword("exec"), $._symbol), "*", list($._symbol)),
        optional(choice(seq($._single, optional($._market)), seq($._market, optional($._single)))),
      ),
    _market: ($) => choice(keyword("crypto"), keyword("futures"), keyword("forex"), seq(keyword("on"), $.name)),
    input: ($) => seq(keyword("INPUT"), field("name", $.identifier)),
    param: ($) => seq(keyword("PARAM"), field("name", $.identifier), "=", field("value", $._expression)),
    let: ($) =>
      seq(keyword("LET"), field("name", $.identifier), optional($.parameters), "=", field("value", $._expression)),
    parameters: ($) => seq("(", list($.identifier), ")"),
    regime: ($) => seq(keyword("REGIME"), $.tag, $.tag, $.when),
    band: ($) =>
      seq(
        keyword("BAND"),
        choice(keyword("scalp"), keyword("day"), keyword("swing"), keyword("position")),
        repeat(seq(choice(keyword("spacing"), keyword("backstop"), keyword("wakes")), $._sum)),
      ),
    bars_interval: ($) => seq(keyword("barsInterval"), $._sum),
    active_window: ($) =>
      seq(
        keyword("activeWindow"), $.days, $.time, "-", $.time, alias($.name, $.zone),
        keyword("onClose"), choice(keyword("flatten"), keyword("hold")),
      ),
    risk: ($) =>
      seq(
        keyword("RISK"),
        choice(
          seq(keyword("day-loss"), $._sum, "->", keyword("halt")),
          seq(choice(keyword("allowance"), keyword("positions"), keyword("per-symbol"), keyword("shorts")), $._sum),
          seq(keyword("symbols"), list($._symbol)),
        ),
      ),

    view: ($) => seq(keyword("VIEW"), field("name", $.name), optional($.budget), repeat1($.pane)),
    pane: ($) =>
      choice(
        seq(keyword("tape"), $._single, optional($._single)),
        seq(keyword("chain"), optional($._single)),
        seq(keyword("show"), $._expression),
        keyword("levels"), keyword("plans"), keyword("fills"), keyword("journal"),
      ),

    wake: ($) =>
      seq(
        keyword("WAKE"), field("name", $.name), choice($.when, $.schedule),
        repeat(choice($.deliver, $.priority, seq($.budget, keyword("wakes/day")), keyword("urgent"))),
      ),
    schedule: ($) => seq(choice(moment(), keyword("every")), $._sum),
    deliver: ($) => seq(keyword("DELIVER"), $.name),

    grade: ($) =>
      seq(
        keyword("GRADE"),
        choice(keyword("all"), seq(optional(keyword("PLAN")), field("name", $.name))),
        repeat(choice($.over, $.fill, $.versus, $.by, $.sweep)),
      ),
    over: ($) => seq(keyword("OVER"), $.period, optional(seq("..", $.period))),
    fill: ($) => seq(keyword("FILL"), $.name),
    versus: () => seq(keyword("VS"), choice(keyword("ungated"), keyword("null"), keyword("hold"))),
    by: ($) => seq(keyword("BY"), list($.name)),
    sweep: ($) =>
      seq(
        keyword("SWEEP"), $.identifier,
        choice(seq($._single, "..", $._single, optional(seq(keyword("step"), $._single))), list($._single)),
      ),

    plan: ($) => seq(keyword("PLAN"), field("name", $.name), repeat($._clause)),
    _clause: ($) =>
      choice(
        $.budget, $.ttl, $.repeat, $.once, $.for, $.priority, $.gate, prec.dynamic(1, $.using), $.when, $.do, $.also,
        $.reload, $.write, $.roll, $.take_profit, $.stop, $.exit, $.invalidate, $.cancel_if, $.arm,
      ),
    budget: ($) => seq(keyword("budget"), $._sum),
    ttl: ($) => seq(keyword("ttl"), $._sum),
    repeat: ($) => seq(keyword("repeat"), $._sum),
    once: () => keyword("once"),
    for: ($) => seq(keyword("for"), $._sum),
    priority: ($) => seq(keyword("priority"), $._sum),
    gate: ($) => seq(keyword("REGIME"), "{", list(seq($.tag, ":", $.tag)), "}"),
    when: ($) => seq(keyword("WHEN"), $._expression),
    do: ($) => seq(keyword("DO"), choice($.ticket, $.holding)),
    also: ($) => seq(keyword("ALSO"), $.ticket),
    reload: ($) => seq(keyword("RELOAD"), $.when, $.ticket, optional(seq(keyword("max"), $._sum))),
    write: ($) =>
      seq(
        keyword("WRITE"), field("size", $._single), $._contract, optional(field("expiry", $._single)),
        optional($.pricing),
      ),
    roll: ($) => seq(keyword("ROLL"), $.when, $.ticket, optional(seq(keyword("max"), $._sum))),
    take_profit: ($) => seq(keyword("TP"), $._level, optional($._part)),
    _level: ($) => seq($._sum, optional(choice(keyword("peg"), keyword("fix")))),
    _part: ($) => choice(seq($.fraction, optional($.pricing)), seq($.pricing, optional($.fraction))),
    fraction: ($) => seq(keyword("frac"), $._sum),
    stop: ($) => prec.right(seq(keyword("STOP"), optional(keyword("trail")), $._level, optional($.when))),
    exit: ($) => seq(keyword("EXIT"), $._expression, optional($._part)),
    invalidate: ($) => seq(keyword("INVALIDATE"), $._expression),
    cancel_if: ($) => seq(keyword("CANCEL-IF"), $._expression),
    arm: ($) => seq(keyword("ARM"), $.name),

    ticket: ($) => seq(list($.leg), optional($.pricing)),
    holding: ($) => seq(keyword("hold"), optional(keyword("short")), field("size", $._sum), optional($.pricing)),
    leg: ($) =>
      seq(
        choice(keyword("buy"), keyword("sell"), keyword("short")), field("size", $._single),
        optional(seq($._contract, optional(field("expiry", $._single)))),
      ),
    // `520C` is one token, and looks like 520 cents: only its place tells them apart.
    _contract: ($) =>
      choice(
        seq(field("strike", $._single), choice(keyword("C"), keyword("P"))),
        seq(optional(choice("+", "-")), field("strike", $.strike)),
      ),
    pricing: ($) =>
      seq(
        "@", optional(keyword("STOP")), $._sum,
        repeat(
          choice(
            keyword("peg"), keyword("fix"),
            seq(choice(keyword("cap"), keyword("floor")), $._sum),
            seq(keyword("esc"), $._sum, $._atom),
          ),
        ),
      ),

    _expression: ($) => choice($.logic, $.not, $.lasting, $.comparison, $._sum),
    logic: ($) =>
      choice(
        prec.left(1, seq($._expression, keyword("OR"), $._expression)),
        prec.left(2, seq($._expression, keyword("AND"), $._expression)),
      ),
    not: ($) => prec(3, seq(keyword("NOT"), $._expression)),
    lasting: ($) => prec.left(4, seq($._expression, choice(keyword("held"), keyword("within")), $._sum)),
    comparison: ($) =>
      seq(
        $._sum,
        choice("<", "<=", ">", ">=", "==", "!=", seq(keyword("crosses"), choice(keyword("above"), keyword("below")))),
        $._sum,
      ),
    _sum: ($) => choice($.arithmetic, $.signed, $.of, $.weekday, $.phase, $.moment, $._atom, $._shadow),
    // A `LET` or `PARAM` may take these words as its name.
    _shadow: ($) => alias(choice(anyCase("phase"), anyCase("weekday")), $.identifier),
    arithmetic: ($) =>
      choice(prec.left(5, seq($._sum, choice("+", "-"), $._sum)), prec.left(6, seq($._sum, choice("*", "/"), $._sum))),
    signed: ($) => prec(7, seq(choice("+", "-"), $._sum)),
    of: ($) => prec(8, seq($._sum, keyword("of"), $._symbol)),
    weekday: ($) => seq(keyword("weekday"), $.days),
    phase: () => seq(keyword("phase"), choice(keyword("open"), keyword("mid"), keyword("close"))),
    moment: ($) => seq(moment(), $._atom),

    _single: ($) => choice($._atom, alias($._signed_single, $.signed)),
    _signed_single: ($) => seq(choice("+", "-"), $._single),
    _atom: ($) =>
      choice($.amount, $.clock, $.boolean, $.countdown, $.identifier, $.member, $.call, $.plan_state, $.group),
    clock: ($) => seq($.time, optional($.zone)),
    boolean: () => choice(keyword("true"), keyword("false")),
    member: ($) => seq($.identifier, token.immediate("."), $.identifier),
    call: ($) => seq(field("function", $.identifier), touchingBracket(), optional(list($._expression)), ")"),
    plan_state: ($) => seq(keyword("PLAN"), touchingBracket(), $.name, ")", ".", field("state", $.identifier)),
    group: ($) => seq("(", $._expression, ")"),
    days: ($) => choice(keyword("daily"), $.day_list),

    _symbol: ($) => alias($.name, $.symbol),
    day_list: () => /(mon|tue|wed|thu|fri|sat|sun)(\s*[-,]\s*(mon|tue|wed|thu|fri|sat|sun))*/i,
    strike: () => token(seq(NUMBER, /[CcPp]/)),
    amount: () => token(choice(seq("$", NUMBER), seq(NUMBER, optional(anyCase(UNITS))))),
    countdown: () => token(seq(anyCase("T"), "-", choice(seq(NUMBER, optional(anyCase(UNITS))), WORD))),
    time: () => /[0-9]{1,2}:[0-5][0-9](:[0-5][0-9])?/,
    zone: () =>
      /ET|UTC|(Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)(\/[a-z][a-z0-9_+-]*)+/i,
    period: () => /[0-9]{4}(-[0-9]{2}){0,2}/,
    tag: () => /"[^"\r\n]*"|[^\s,:(){}\[\]<>*;"#]+/,
    name: () => /"[^"\r\n]*"|([^\s,(){}\[\]<>*;"#=!]|[=!][^\s,(){}\[\]<>*;"#=])+!?/,
    // After `name`, since of two tokens that match the same text the earlier wins.
    identifier: () => token(WORD),
    comment: () => /#[^\r\n]*/,
  },
});

/**
 * A word in any letter case, which queries know by this spelling.
 * @param {string} spelling
 */
function keyword(spelling) {
  return alias(anyCase(spelling), spelling);
}

/** @param {string} pattern */
function anyCase(pattern) {
  return new RegExp(pattern.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`));
}

/** @param {Rule} item */
function list(item) {
  return seq(item, repeat(seq(",", item)));
}

function moment() {
  return choice(keyword("inMinutes"), keyword("atClockET"), keyword("atClockUTC"));
}

function touchingBracket() {
  return token.immediate("(");
}
