// What both pages are built from. Text enters the page only as text nodes.
/* exported DATA, figures, facts, section, table, gain, percent, counted, begin, end */
"use strict";

/** @typedef {Node | string} Content */
/** @typedef {string | number | null | undefined} Amount */

/** @type {{version: string, report: {sign?: string}}} */
const DATA = JSON.parse(document.getElementById("data")?.textContent ?? "");
const DASH = "–";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Content[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} title @param {string} subtitle */
function begin(title, subtitle) {
  document.title = `${title} · kestrelc`;
  document.body.append(element("header", "", element("h1", "", title), element("p", "", subtitle)));
}

function end() {
  document.body.append(element("footer", "", `Simulated by kestrelc ${DATA.version}. No order reached a market.`));
}

/** @param {string} title @param {Content[]} children */
function section(title, ...children) {
  return document.body.appendChild(element("section", "", title && element("h2", "", title), ...children));
}

/** @param {[name: string, value: Content, note: string][]} list */
function figures(list) {
  const cards = list.map(([name, value, note]) =>
    element("div", "figure", element("span", "", name), element("b", "", value), element("span", "", note)),
  );
  document.body.append(element("div", "figures", ...cards));
}

/** @param {[name: string, value: Content][]} list */
function facts(list) {
  const rows = list.map(([name, value]) =>
    element("div", "", element("dt", "", label(name)), element("dd", "", value)),
  );
  return element("dl", "", ...rows);
}

/**
 * @param {string} layout A letter for each column: l for left, r for right, w for wide.
 * @param {string[]} heads
 * @param {Content[][]} rows
 */
function table(layout, heads, rows) {
  /** @param {"th" | "td"} tag @param {Content[]} cells */
  const row = (tag, cells) => element("tr", "", ...cells.map((cell, place) => element(tag, layout[place], cell)));
  const body = element("tbody", "", ...rows.map((cells) => row("td", cells)));
  return element("div", "scroll", element("table", "", element("thead", "", row("th", heads)), body));
}

/** @param {string} field */
function label(field) {
  /** @type {Record<string, string>} */
  const special = {
    pnl: "P&L",
    ev_r: "P&L in R",
    baseline_pnl: "Buy and hold",
    expectancy_r: "Expectancy in R",
    r_usd: "1R",
    break_even_bps: "Break-even cost, in bp",
    fee_bps: "Fee, in bp",
    slippage_bps: "Slippage, in bp",
  };
  return special[field] ?? field[0].toUpperCase() + field.slice(1).replaceAll("_", " ");
}

/** @param {Amount} amount */
function decimal(amount, least = 0, most = 2) {
  if (amount == null) return DASH;
  return Number(amount).toLocaleString("en-US", { minimumFractionDigits: least, maximumFractionDigits: most });
}

/** @param {Amount} amount */
function dollars(amount, digits = 2) {
  if (amount == null) return DASH;
  return `${Number(amount) < 0 ? "-" : ""}${DATA.report.sign ?? "$"}${decimal(Math.abs(Number(amount)), digits, digits)}`;
}

/** @param {Amount} amount */
function gain(amount, digits = 2) {
  const sign = Math.sign(Number(amount));
  return element("span", ["loss", "", "gain"][sign + 1], (sign > 0 ? "+" : "") + dollars(amount, digits));
}

/** @param {Amount} share @param {number} [digits] Without them, at most one. */
function percent(share, digits) {
  return share == null ? DASH : `${decimal(100 * Number(share), digits ?? 0, digits ?? 1)}%`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${decimal(count)} ${noun}${count === 1 ? "" : "s"}`;
}
