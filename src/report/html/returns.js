// A run in percent: beside buying and holding, month by month, and by what it held.
/* global element, section, table, decimal, percent */
/* exported showSideBySide, showMonths, showHoldings */
"use strict";

/**
 * @typedef {object} Returns
 * @property {Record<string, Amount>} stats
 * @property {Record<string, Amount>} baseline
 * @property {{year: number, total_return: Amount, baseline_return: Amount}[]} years
 * @property {[year: number, month: number, run: Amount, baseline: Amount][]} months
 * @property {{dates: string[], strips: {name: string, mean: number, cells: number[]}[]}} holdings
 */

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** @param {Returns} run */
function showSideBySide({ stats, baseline }) {
  /** @type {[field: string, name: string, show: (amount: Amount) => Content][]} */
  const all = [
    ["total_return", "Return", (share) => change(share, 2)],
    ["cagr", "A year", (share) => change(share, 2)],
    ["max_drawdown_pct", "Deepest fall", (share) => percent(share, 2)],
    ["volatility", "Volatility", (share) => percent(share, 2)],
    ["sharpe", "Sharpe", (ratio) => decimal(ratio, 2)],
    ["invested", "Invested", (share) => percent(share, 2)],
  ];
  const known = all.filter(([field]) => (stats[field] ?? baseline[field]) != null);
  if (!known.length) return;
  /** @param {string} name @param {Record<string, Amount>} figures */
  const row = (name, figures) => [name, ...known.map(([field, , show]) => show(figures[field]))];
  const rows = [row("This run", stats), row("Buy and hold", { ...baseline, invested: 1 })];
  const note =
    "From the Sessions' closes. Invested is the mean share of the equity in positions there; " +
    `something was held for ${percent(stats.exposure)} of market hours.`;
  section("", table("lrrrrrr", ["", ...known.map(([, name]) => name)], rows), element("p", "", note));
}

/** @param {Returns} run */
function showMonths({ years, months }) {
  if (months.length < 2) return;
  const sizes = months.map(([, , share]) => Math.abs(Number(share))).sort((a, b) => a - b);
  // One wild month must not bleach the rest.
  const deepest = sizes[Math.floor(0.95 * sizes.length)] || sizes[sizes.length - 1] || 1;
  const rows = years.map(({ year, total_return, baseline_return }) => {
    const tiles = MONTHS.map((_, index) => {
      const found = months.find((month) => month[0] === year && month[1] === index + 1);
      if (!found) return "";
      const tile = element("div", "month", percent(found[2], 1));
      tile.style.background = tint(Number(found[2]) < 0 ? "loss" : "gain", 0.5, Number(found[2]) / deepest);
      tile.title = `Buy and hold: ${percent(found[3], 1)}`;
      return tile;
    });
    return [String(year), ...tiles, change(total_return, 1), change(baseline_return, 1)];
  });
  const grid = table(`l${"r".repeat(14)}`, ["", ...MONTHS, "Year", "Buy and hold"], rows);
  grid.classList.add("months");
  section("Monthly returns", grid);
}

/** @param {Returns} run */
function showHoldings({ holdings: { dates, strips } }) {
  if (!strips.length) return;
  const largest = Math.max(...strips.flatMap(({ cells }) => cells.map(Math.abs)));
  const rows = strips.flatMap(({ name, mean, cells }) => {
    const place = (/** @type {number} */ index) => `${(100 * index) / cells.length}%`;
    const stops = cells.map((share, index) => {
      // The root keeps a small holding visible.
      const shade = tint(share < 0 ? "loss" : "accent", 1, Math.sqrt(Math.abs(share) / (largest || 1)));
      return `${shade} ${place(index)} ${place(index + 1)}`;
    });
    const strip = element("div", "strip");
    strip.style.backgroundImage = `linear-gradient(to right, ${stops.join(", ")})`;
    strip.onpointermove = ({ offsetX }) => {
      const index = Math.min(Math.floor((cells.length * Math.max(0, offsetX)) / strip.clientWidth), cells.length - 1);
      strip.title = `${dates[index]}: ${percent(cells[index], 1)}`;
    };
    return [element("span", "", name), strip, element("span", "r", percent(mean, 1))];
  });
  const marks = new Set([0, 0.25, 0.5, 0.75].map((share) => Math.floor(share * dates.length)));
  const labels = [...marks].map((index) => {
    const text = element("span", "", dates[index]);
    text.style.left = `${(100 * index) / dates.length}%`;
    return text;
  });
  const axis = ["", element("div", "dates", ...labels), "mean"].map((cell) => element("div", "faint", cell));
  const note = `Each symbol's share of the equity at the closes. The fullest colour is ${percent(largest, 1)}; red is short.`;
  section("What was held", element("div", "strips", ...rows, ...axis), element("p", "", note));
}

/** @param {Amount} share @param {number} digits */
function change(share, digits) {
  const sign = Math.sign(Number(share));
  return element("span", ["loss", "", "gain"][sign + 1], (sign > 0 ? "+" : "") + percent(share, digits));
}

/** @param {string} tone @param {number} most The opacity at a size of one or more. @param {number} size */
function tint(tone, most, size) {
  return `color-mix(in srgb, var(--${tone}) ${Math.round(100 * most * Math.min(1, Math.abs(size)))}%, transparent)`;
}
