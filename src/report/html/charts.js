// A run's charts.
/* global Timeline, line, area, candles, levels, arrows, flags, shading, asPrice, asMoney, asPercent, element, section, decimal */
/* exported Charts */
"use strict";

/**
 * @typedef {{name: string, candles: Column[], lines: [string, Column][], stop: Column, buy: Column,
 *   sell: Column, option_buy: Column, option_sell: Column, assigned: Column, dividend: Column,
 *   split: Column}} SymbolTrace
 */
/**
 * @typedef {object} Trace
 * @property {number} stride
 * @property {number} symbols_left_out
 * @property {SymbolTrace[]} symbols
 * @property {number[]} time
 * @property {Column} pnl
 * @property {Column} baseline
 * @property {Column} drawdown
 * @property {Column} invested
 * @property {number[]} in_window
 */

class Charts {
  /** @param {Trace} trace @param {string} zone */
  constructor(trace, zone) {
    this.trace = trace;
    this.zone = zone;
    this.timeline = new Timeline(trace.time);
    this.choice = element("select", "", ...trace.symbols.map((symbol) => element("option", "", symbol.name)));
    this.choice.ariaLabel = "Symbol";
    this.choice.onchange = () => {
      this.fill();
      this.timeline.draw();
    };
    const reset = element("button", "", "Show all");
    reset.onclick = () => this.timeline.zoom(this.timeline.whole);
    const tools = element("div", "tools", element("h2", "", "Price"), this.choice, reset);
    this.section = section("", tools, this.timeline.node, element("p", "", this.caption()));
    this.fill();
  }

  caption() {
    const { stride, symbols, symbols_left_out, in_window } = this.trace;
    return [
      `Drag to zoom; double-click to show all; click a name to hide its line. Times are ${this.zone}.`,
      in_window.includes(0) ? "Shading marks the time outside the document's windows." : "",
      symbols.some((symbol) => isUsed(symbol.option_buy) || isUsed(symbol.option_sell))
        ? "Hollow arrows are option fills, drawn at the underlier's price."
        : "",
      symbols.some((symbol) => isUsed(symbol.split))
        ? "Before a split, the chart's prices and dividends are those of the new shares; the tables' are as traded."
        : "",
      stride > 1
        ? `Each point merges ${decimal(stride)} ticks, and keeps their high, low and last buy, sell and stop.`
        : "",
      symbols_left_out ? `Symbols without a chart: ${symbols_left_out}.` : "",
    ].join(" ");
  }

  /** Zooms to a period of the market's clock, in seconds. @param {number} from @param {number} to */
  show(from, to, margin = 0) {
    this.timeline.show(from, to, margin);
    this.section.scrollIntoView();
  }

  fill() {
    const { trace, timeline } = this;
    const symbol = trace.symbols[this.choice.selectedIndex];
    timeline.clear();
    if (symbol) timeline.add("", 330, asPrice, this.prices(symbol));
    timeline.add("Equity, as profit and loss", 190, asMoney, [
      area("This run", trace.pnl, "accent", 2),
      line("Buy and hold", trace.baseline, "candle"),
    ]);
    timeline.add("Drawdown", 120, asMoney, [area("Below the peak", trace.drawdown, "loss")]);
    timeline.add("Invested", 100, asPercent, [area("Share of the equity", trace.invested, "accent")]);
  }

  /** @param {SymbolTrace} symbol */
  prices(symbol) {
    const marks = [
      ...symbol.lines.map(([label, values], place) => line(label, values, `line-${(place % 3) + 1}`, 1.25)),
      levels("Stop", symbol.stop, "stop"),
      flags("Dividend", symbol.dividend, "gain"),
      flags("Split", symbol.split, "accent", true),
      ...arrows([
        ["Buy", symbol.buy, "gain", "▲"],
        ["Sell", symbol.sell, "loss", "▼"],
        ["Option bought", symbol.option_buy, "gain", "△"],
        ["Option sold", symbol.option_sell, "loss", "▽"],
        ["Assigned", symbol.assigned, "stop", "◆"],
      ]),
    ];
    return [
      shading((index) => !this.trace.in_window[index]),
      candles(symbol.candles),
      ...marks.filter(({ readings }) => readings.some(([, column]) => isUsed(column))),
    ];
  }
}

/** @param {Column} column */
function isUsed(column) {
  return column.some((price) => price != null);
}
