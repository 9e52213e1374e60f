// A run's three charts. The x axis counts points, so closed hours take no room.
/* global uPlot, element, section, decimal, dollars */
/* exported Charts */
"use strict";

/** @typedef {(number | null)[]} Column */
/**
 * @typedef {{name: string, candles: Column[], stop: Column, buy: Column, sell: Column,
 *   option_buy: Column, option_sell: Column}} SymbolTrace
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
 * @property {number[]} in_window
 */

class Charts {
  /** @param {Trace} trace @param {string} zone */
  constructor(trace, zone) {
    this.trace = trace;
    this.zone = zone;
    /** @type {uPlot[]} */
    this.plots = [];
    this.whole = { min: -0.5, max: trace.time.length - 0.5 };
    this.range = this.whole;
    this.choice = element("select", "", ...trace.symbols.map((symbol) => element("option", "", symbol.name)));
    this.choice.ariaLabel = "Symbol";
    this.choice.onchange = () => this.draw();
    const reset = element("button", "", "Show all");
    reset.onclick = () => this.zoom(this.whole);
    this.holder = element("div", "");
    const tools = element("div", "tools", element("h2", "", "Price"), this.choice, reset);
    section("", tools, this.holder, element("p", "", this.caption()));
    this.draw();
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
    new ResizeObserver(() => {
      for (const plot of this.plots) plot.setSize({ width: this.holder.clientWidth, height: plot.height });
    }).observe(this.holder);
  }

  caption() {
    const { stride, symbols, symbols_left_out, in_window } = this.trace;
    return [
      `Drag to zoom; double-click to show all; click a name to hide its line. Times are ${this.zone}.`,
      in_window.includes(0) ? "Shading marks the time outside the document's windows." : "",
      symbols.some((symbol) => isUsed(symbol.option_buy) || isUsed(symbol.option_sell))
        ? "Hollow arrows are option fills, drawn at the underlier's price."
        : "",
      stride > 1
        ? `Each point merges ${decimal(stride)} ticks, and keeps their high, low and last buy, sell and stop.`
        : "",
      symbols_left_out ? `Symbols without a chart: ${symbols_left_out}.` : "",
    ].join(" ");
  }

  /** Zooms to a stretch of the market's clock, in seconds. @param {number} from @param {number} to */
  show(from, to, margin = 0) {
    const place = (/** @type {number} */ time) => this.trace.time.findLastIndex((start) => start <= time);
    const [min, max] = [place(from) - margin - 0.5, place(to) + margin + 0.5];
    this.zoom({ min: Math.max(min, this.whole.min), max: Math.min(max, this.whole.max) });
    this.holder.parentElement?.scrollIntoView();
  }

  /** @param {{min: number, max: number}} range */
  zoom(range) {
    this.range = range;
    for (const plot of this.plots) plot.setScale("x", range);
  }

  draw() {
    for (const plot of this.plots.splice(0)) plot.destroy();
    this.holder.replaceChildren();
    const { trace } = this;
    const money = (/** @type {uPlot} */ _, /** @type {number | null} */ amount) => dollars(amount);
    const axisMoney = (/** @type {number} */ amount) => dollars(amount, Number.isInteger(amount) ? 0 : 2);
    const symbol = trace.symbols[this.choice.selectedIndex];
    if (symbol) this.drawPrices(symbol);
    this.holder.append(element("h3", "", "Equity, as profit and loss"));
    this.plot(190, axisMoney, [
      [
        trace.pnl,
        { label: "This run", stroke: colour("accent"), fill: colour("accent") + "1c", width: 2, value: money },
      ],
      [trace.baseline, { label: "Buy and hold", stroke: colour("candle"), value: money }],
    ]);
    this.holder.append(element("h3", "", "Drawdown"));
    this.plot(120, axisMoney, [
      [trace.drawdown, { label: "Below the peak", stroke: colour("loss"), fill: colour("loss") + "30", value: money }],
    ]);
    this.zoom(this.range);
  }

  /** @param {SymbolTrace} symbol */
  drawPrices(symbol) {
    const price = (/** @type {number | null} */ amount) => decimal(amount, 2, 9);
    /** @type {(column: Column, label: string, tone: string) => [Column, uPlot.Series]} */
    const listed = (column, label, tone) => [
      column,
      { label, stroke: tone && colour(tone), paths: () => null, value: (_, amount) => price(amount) },
    ];
    const candles = ["Open", "High", "Low", "Close"].map((name, part) => listed(symbol.candles[part], name, ""));
    const marks = [
      listed(symbol.buy, "▲ Buy", "gain"),
      listed(symbol.sell, "▼ Sell", "loss"),
      listed(symbol.option_buy, "△ Option bought", "gain"),
      listed(symbol.option_sell, "▽ Option sold", "loss"),
      listed(symbol.stop, "Stop", "stop"),
    ].filter(([column]) => isUsed(column));
    this.plot(330, price, [...marks, ...candles], (plot) => paintPrices(plot, symbol, this.trace.in_window));
  }

  /**
   * @param {number} height
   * @param {(amount: number) => string} format
   * @param {[Column, uPlot.Series][]} lines
   * @param {(plot: uPlot) => void} [paint]
   */
  plot(height, format, lines, paint) {
    const { time } = this.trace;
    const axis = {
      stroke: colour("faint"),
      font: "11px system-ui",
      grid: { stroke: colour("line"), width: 1 },
      ticks: { show: false },
    };
    /** @type {uPlot.Options} */
    const options = {
      width: this.holder.clientWidth,
      height,
      padding: [8, 10, 0, 0],
      scales: { x: { time: false } },
      cursor: {
        y: false,
        points: { show: false },
        drag: { setScale: false },
        sync: { key: "run" },
        bind: { dblclick: () => () => (this.zoom(this.whole), null) },
      },
      axes: [
        { ...axis, size: 26, splits: (plot) => this.splits(plot), values: (_, places) => this.labels(places) },
        {
          ...axis,
          size: this.holder.clientWidth < 500 ? 62 : 84,
          space: 28,
          values: (_, amounts) => amounts.map(format),
        },
      ],
      series: [
        { label: "Time", value: (_, place) => (place == null ? "–" : stamp(time[place])) },
        ...lines.map(([, series]) => ({ points: { show: false }, ...series })),
      ],
      hooks: { draw: paint ? [paint] : [], setSelect: [(plot) => this.select(plot)] },
    };
    this.plots.push(
      new uPlot(options, [time.map((_, place) => place), ...lines.map(([column]) => column)], this.holder),
    );
  }

  /** @param {uPlot} plot */
  select(plot) {
    const { left, width } = plot.select;
    const [min, max] = [plot.posToVal(left, "x"), plot.posToVal(left + width, "x")];
    for (const each of this.plots) each.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width > 4 && max - min > 2) this.zoom({ min, max });
  }

  /** Labels stand at the starts of days, unless few are in view. @param {uPlot} plot */
  splits(plot) {
    const places = inView(plot);
    const day = (/** @type {number} */ place) => Math.floor(this.trace.time[place] / 86400);
    const starts = places.filter((place) => day(place) !== day(place - 1));
    const candidates = starts.length > 2 ? starts : places;
    const step = Math.ceil(candidates.length / Math.max(1, Math.floor(plot.width / 150)));
    return candidates.filter((_, count) => count % step === 0);
  }

  /** @param {number[]} places */
  labels(places) {
    const stamps = places.map((place) => stamp(this.trace.time[place]));
    const days = stamps.map((text) => text.slice(0, 10));
    return new Set(days).size === days.length ? days : stamps.map((text) => text.slice(5));
  }
}

/** @param {uPlot} plot @param {SymbolTrace} symbol @param {number[]} inWindow */
function paintPrices(plot, symbol, inWindow) {
  const { ctx: pen, bbox } = plot;
  const places = inView(plot);
  const x = (/** @type {number} */ place) => plot.valToPos(place, "x", true);
  const y = (/** @type {number} */ price) => plot.valToPos(price, "y", true);
  const [step, pixel] = [x(1) - x(0), devicePixelRatio];
  /** @type {(fill: string, trace: (place: number) => void) => void} */
  const layer = (fill, trace) => {
    pen.beginPath();
    places.forEach(trace);
    pen.fillStyle = fill;
    pen.fill();
  };
  pen.save();
  pen.beginPath();
  pen.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  pen.clip();
  layer(colour("candle") + "2a", (place) => inWindow[place] || pen.rect(x(place - 0.5), bbox.top, step, bbox.height));
  for (const rises of [true, false]) {
    layer(colour(step < 4 * pixel ? "candle" : rises ? "gain" : "loss"), (place) => {
      const [open, high, low, close] = symbol.candles.map((column) => column[place]);
      if (open == null || high == null || low == null || close == null || close >= open !== rises) return;
      pen.rect(x(place) - pixel / 2, y(high), pixel, Math.max(pixel, y(low) - y(high)));
      pen.rect(x(place - 0.35), y(Math.max(open, close)), 0.7 * step, Math.max(pixel, Math.abs(y(open) - y(close))));
    });
  }
  const isShown = (/** @type {Column} */ column) => plot.series[plot.data.findIndex((data) => data === column)]?.show;
  const stops = isShown(symbol.stop);
  layer(colour("stop"), (place) => {
    const stop = symbol.stop[place];
    if (stops && stop != null) pen.rect(x(place - 0.5), y(stop) - pixel, step, 2 * pixel);
  });
  pen.restore();
  const fills = [symbol.buy, symbol.sell, symbol.option_buy, symbol.option_sell];
  const marked = places.filter((place) => fills.some((column) => column[place] != null)).length;
  const size = pixel * (marked > 1000 ? 1 : marked > 150 ? 3 : 7);
  /** @type {(column: Column, down: number) => (place: number) => void} */
  const arrow = (column, down) => (place) => {
    const price = column[place];
    if (price == null) return;
    pen.moveTo(x(place), y(price));
    pen.lineTo(x(place) - size, y(price) + 1.7 * size * down);
    pen.lineTo(x(place) + size, y(price) + 1.7 * size * down);
    pen.closePath();
  };
  pen.save();
  pen.lineWidth = Math.min(size, 1.5 * pixel);
  fills.forEach((column, kind) => {
    if (!isShown(column)) return;
    const [isBuy, isOption] = [kind % 2 === 0, kind > 1];
    const tone = colour(isBuy ? "gain" : "loss");
    layer(isOption ? colour("card") : tone, arrow(column, isBuy ? 1 : -1));
    pen.strokeStyle = tone;
    if (isOption) pen.stroke();
  });
  pen.restore();
}

/** @param {Column} column */
function isUsed(column) {
  return column.some((price) => price != null);
}

/** @param {uPlot} plot */
function inView(plot) {
  const { min, max } = plot.scales.x;
  return Array.from(plot.data[0]).filter((place) => place >= (min ?? 0) && place <= (max ?? 0));
}

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
}

/** @param {number} seconds On the market's clock. */
function stamp(seconds) {
  return new Date(1000 * seconds).toISOString().slice(0, 19).replace("T", " ").replace(/:00$/, "");
}
