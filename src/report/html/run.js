// The page of one run.
/* global DATA, DASH, Charts, begin, end, element, section, figures, facts, table */
/* global stamp, decimal, dollars, gain, percent, counted, showSideBySide, showMonths, showHoldings */
"use strict";

/**
 * @typedef {{name: string, text: string, set: string[][], tapes: string[], zone: string, id: string,
 *   currency: string, events: number,
 *   pnl: string, ev_r: string, baseline_pnl: string, alpha: string, max_drawdown: string, dividends: string, trades: number,
 *   settings: Record<string, Amount>, stats: Record<string, Amount>, first_date: string | null,
 *   receipts: {kind: string, count: number, message: string}[],
 *   held: {plan: string, symbol: string, qty: string, mark: string}[],
 *   session_count: number, sessions: [number, string, string, string, string, number, string][],
 *   fill_count: number, fills: [number, string, string, string, string, string, string, string, Amount][],
 *   idle: string[][], chart: Trace} & Returns} Run
 */

const FEW_SESSIONS = 30;
const STATISTICS = [
  ...["wins", "losses", "win_rate", "profit_factor", "average_trade", "worst_trade", "expectancy_r", "exposure"],
  ...["sharpe", "sortino", "sessions", "sessions_per_year", "fees", "break_even_bps", "ambiguous_fills"],
];

showRun(/** @type {Run} */ (DATA.report));

/** @param {Run} run */
function showRun(run) {
  showHeadline(run);
  if (run.idle.length) section("No trade", table("lw", ["Plan", "Why"], run.idle));
  showSideBySide(run);
  const charts = run.chart.time.length ? new Charts(run.chart, run.zone) : null;
  showMonths(run);
  showHoldings(run);
  section("Statistics", facts(STATISTICS.map((name) => [name, statistic(name, run.stats[name])])));
  showTrades(run, charts);
  showSessions(run, charts);
  const receipts = run.receipts.map(({ kind, count, message }) => [element("code", "", kind), decimal(count), message]);
  if (receipts.length)
    section("Receipts", table("lrw", ["Kind", "Count", "What was assumed, skipped or refused"], receipts));
  const replaced = run.set.map((pair) => `--set ${pair.join("=")}`).join(" ");
  const parts = run.text.split(/(#.*)/).map((part, place) => element("span", place % 2 ? "faint" : "", part));
  const text = element("pre", "");
  parts.forEach((part) => text.append(part));
  section("Document", replaced && element("p", "", `Run with ${replaced}`), text);
  section("Settings", facts(Object.entries(run.settings).map(([name, value]) => [name, String(value ?? DASH)])));
  section("Run id", element("p", "", element("code", "", run.id)));
  end();
}

/** @param {Run} run */
function showHeadline(run) {
  const { stats } = run;
  const days = run.first_date
    ? [...new Set([run.first_date, run.sessions.at(-1)?.[1]])].join(" to ")
    : "no event of the tape falls in a session";
  const tapes = run.tapes.length > 3 ? counted(run.tapes.length, "tape") : run.tapes.join(", ");
  const symbols =
    run.chart.symbols.map((symbol) => symbol.name).join(", ") +
    (run.chart.symbols_left_out ? ` and ${decimal(run.chart.symbols_left_out)} more` : "");
  begin(
    run.name,
    [
      `${symbols} from ${tapes}`,
      days,
      counted(run.session_count, "session"),
      counted(run.events, "event"),
      ...(run.currency === "USD" ? [] : [`amounts in ${run.currency}`]),
    ].join(" · "),
  );
  const fees = Number(stats.fees) ? `after ${dollars(stats.fees)} in fees` : "with no fees";
  const dividends = Number(run.dividends) ? `; ${dollars(run.dividends)} of it is dividends` : "";
  // A large amount would not fit its card.
  const cents = (/** @type {string} */ amount) => (Math.abs(Number(amount)) < 10_000 ? 2 : 0);
  figures([
    ["P&L", gain(run.pnl, cents(run.pnl)), `${decimal(run.ev_r, 2)}R, ${fees}${dividends}`],
    ["Buy and hold", gain(run.baseline_pnl, cents(run.baseline_pnl)), `alpha ${dollars(run.alpha)}`],
    ["Max drawdown", dollars(run.max_drawdown, cents(run.max_drawdown)), "marked at every tick"],
    ["Win rate", percent(stats.win_rate), `of ${counted(run.trades, "closed trade")}`],
    ["Profit factor", decimal(stats.profit_factor, 2), `average trade ${dollars(stats.average_trade)}`],
    [
      "Sharpe",
      decimal(stats.sharpe, 2),
      `${run.session_count < FEW_SESSIONS ? "from only" : "from"} ${counted(run.session_count, "session")}`,
    ],
  ]);
}

/** @param {string} name @param {Amount} value */
function statistic(name, value) {
  if (["win_rate", "exposure"].includes(name)) return percent(value);
  if (name.endsWith("_trade")) return gain(value);
  return name === "fees" ? dollars(value) : decimal(value);
}

/** @param {Run} run @param {Charts | null} charts */
function showTrades(run, charts) {
  const rows = run.fills.map(([time, plan, side, quantity, symbol, price, fee, reason, pnl]) => [
    link(stamp(time), () => charts?.show(time, time, 60)),
    ...[plan, side, quantity, symbol, price, dollars(fee), reason, pnl == null ? "" : gain(pnl)],
  ]);
  const heads = [`Time (${run.zone})`, "Plan", "Side", "Quantity", "Symbol", "Price", "Fee", "Reason", "Round trip"];
  const none = element("p", "", "Nothing was filled.");
  section(
    "Trades",
    shortened(rows.length, run.fill_count, "fill"),
    rows.length ? table("lllrlrrlr", heads, rows) : none,
  );
  const held = run.held.map(({ plan, symbol, qty, mark }) => [plan, symbol, qty, mark]);
  if (held.length) section("Still held", table("llrr", ["Plan", "Symbol", "Quantity", "Mark"], held));
}

/** @param {Run} run @param {Charts | null} charts */
function showSessions(run, charts) {
  const rows = run.sessions.map(([ordinal, date, pnl, overnight, total, fills, id]) => {
    const midnight = Date.parse(date) / 1000;
    const day = link(date, () => charts?.show(midnight, midnight + 86399, 3));
    return [`d${ordinal}`, day, gain(pnl), gain(overnight), gain(total), decimal(fills), element("code", "faint", id)];
  });
  const heads = ["", "Date", "P&L", "Overnight", "Total", "Fills", "Session id"];
  if (rows.length)
    section("Sessions", shortened(rows.length, run.session_count, "session"), table("llrrrrl", heads, rows));
}

/** @param {number} shown @param {number} count @param {string} noun */
function shortened(shown, count, noun) {
  return shown < count
    ? element("p", "", `The last ${decimal(shown)} of ${counted(count, noun)}; --json gives them all.`)
    : "";
}

/** @param {string} text @param {() => void} follow */
function link(text, follow) {
  return Object.assign(element("button", "", text), { onclick: follow, title: "Show on the charts" });
}
