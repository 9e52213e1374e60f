// The page of a grid.
/* global DATA, DASH, begin, end, element, section, figures, table, label, decimal, dollars, gain, percent, counted */
"use strict";

/** @typedef {{count: number, mean: Amount, min: Amount, q1: Amount, median: Amount, q3: Amount, max: Amount}} Distribution */
/**
 * @typedef {{name: string, measures: Record<string, Distribution | null>,
 *   groups: [by: string, key: string, pnl: Distribution][], group_count: number}} Cell
 */
/** @typedef {{name: string, values: string[], count: number}} Side */
/** @typedef {[medians: Amount[], isWinner: boolean]} Tile The medians are in the order of MEASURES. */
/** @typedef {{title: string, across: Side, down: Side, tiles: Tile[][]}} HeatMap */
/** @typedef {{winner: string, tried: number, share: string, early: Distribution, rest: Distribution}} Holdout */
/** @typedef {{tried: number, profitable: number, beat_hold: number, pnl: Distribution | null, histogram: number[]}} Overview */
/**
 * @typedef {{documents: string[], document_count: number, overview: Overview, maps: {count: number, drawn: HeatMap[]},
 *   cells: Cell[], cell_count: number, holdouts: Holdout[], holdout_count: number,
 *   runs: [cell: string, tape: string, figures: [string, string, number, string] | null][], run_count: number,
 *   failures: string[][], failure_count: number, rank_by: string, sweeps: string[][],
 *   walks: {tape: string, pnl: string, hold: string, steps: string[][]}[]}} Grid
 */

const MEASURES = ["pnl", "alpha", "ev_r", "max_drawdown", "trades", "baseline_pnl"];
/** Fewer variants than this are better seen one by one. */
const HISTOGRAM_FROM = 50;
/** A wider map has no room for figures in its tiles. */
const MOST_LABELLED_COLUMNS = 12;

showGrid(/** @type {Grid} */ (DATA.report));

/** @param {Grid} grid */
function showGrid(grid) {
  showVerdict(grid);
  if (grid.sweeps.length) {
    section("Luck", "", ...grid.sweeps.map(([winner, verdict]) => element("p", "", `${winner}. ${verdict}`)));
  }
  for (const { tape, pnl, hold, steps } of grid.walks) {
    const rows = steps.map(([from, to, choice, made]) => [from, to, choice, gain(made)]);
    const sum = `As one run over ${tape}, it made ${dollars(pnl)}; buying and holding made ${dollars(hold)}.`;
    section("Walking forward", sum, table("lllr", ["From", "To", "Choice", "P&L"], rows));
  }
  if (grid.holdouts.length) {
    section("Holdout", shown(grid.holdouts.length, grid.holdout_count, "sweep"), ...grid.holdouts.flatMap(holdout));
  }
  if (grid.failures.length) {
    const rows = table("llw", ["Cell", "Tape", "Error"], grid.failures);
    section("Failures", shown(grid.failures.length, grid.failure_count, "failure"), rows);
  }
  showHistogram(grid.overview);
  chooser(grid.maps.count ? "The sweep" : "Cells", "Measure", MEASURES.map(label), (place) =>
    measureParts(grid, place),
  );
  const split = grid.cells.filter((cell) => cell.groups.length);
  if (split.length) {
    const names = split.map((cell) => cell.name);
    chooser("P&L by group", "Cell", names, (place) => groupParts(split[place]));
  }
  showRuns(grid);
  end();
}

/** @param {Grid} grid */
function showVerdict({ documents, document_count, overview, cells, cell_count, run_count, failure_count, holdouts }) {
  const { tried, profitable, beat_hold, pnl } = overview;
  const sizes = [counted(tried, "variant"), counted(run_count / cell_count, "tape"), counted(run_count, "run")];
  begin(
    document_count > documents.length
      ? counted(document_count, "document")
      : documents.map((path) => path.replace(/.*[/\\]/, "")).join(", "),
    [...sizes, ...(failure_count ? [`${decimal(failure_count)} failed`] : [])].join(" · "),
  );
  /** @type {Parameters<typeof figures>[0]} */
  const cards = [
    [tried > 1 ? `Best of ${decimal(tried)}` : "Mean P&L", gain(cells[0].measures.pnl?.mean), cells[0].name],
  ];
  if (holdouts.length === 1) {
    const [{ winner, share, early, rest }] = holdouts;
    cards[0] = [`Best of ${decimal(tried)}, early on`, gain(early.mean), winner];
    cards.push(["The same, held out", gain(rest.mean), `the last ${percent(share)} of Sessions`]);
  }
  if (tried > 1) {
    cards.push(
      ["Median variant", gain(pnl?.median), "mean P&L over the tapes"],
      ["Made money", percent(profitable / tried), `${decimal(profitable)} of ${counted(tried, "variant")}`],
      ["Beat buy and hold", percent(beat_hold / tried), `${decimal(beat_hold)} of ${counted(tried, "variant")}`],
    );
  } else {
    const { pnl: own, alpha, max_drawdown } = cells[0].measures;
    cards.push(
      ["Worst tape", gain(own?.min), `best ${dollars(own?.max)}`],
      ["Mean alpha", gain(alpha?.mean), "over buy and hold"],
      ["Worst drawdown", dollars(max_drawdown?.max), "marked at every tick"],
    );
  }
  figures(cards);
}

/** @param {Holdout} holdout */
function holdout({ winner, tried, share, early, rest }) {
  const choice = `${winner} ranked first of ${counted(tried, "variant")} on the early Sessions.`;
  return [
    element("p", "", `${choice} Only the last ${percent(share)} had no part in that choice, so trust those.`),
    boxPlots("pnl", [
      { name: "Early Sessions", spread: early },
      { name: "Held out", spread: rest },
    ]),
  ];
}

/** @param {Overview} overview */
function showHistogram({ tried, pnl, histogram }) {
  if (!pnl || tried < HISTOGRAM_FROM || pnl.min === pnl.max) return;
  const edge = (/** @type {number} */ place) =>
    Number(pnl.min) + (place * (Number(pnl.max) - Number(pnl.min))) / histogram.length;
  const bars = histogram.map((count, place) => {
    const bar = element("div", edge(place + 0.5) < 0 ? "loss" : "gain");
    bar.style.height = count ? `max(2px, ${(100 * count) / Math.max(...histogram)}%)` : "0";
    bar.title = `${counted(count, "variant")} from ${dollars(edge(place))} to ${dollars(edge(place + 1))}`;
    return bar;
  });
  const ends = element("p", "ends", gain(pnl.min), "mean P&L", gain(pnl.max));
  section(`All ${counted(tried, "variant")}`, element("div", "histogram", ...bars), ends);
}

/** @param {Grid} grid @param {number} place */
function measureParts({ maps, cells, cell_count, run_count, holdouts, rank_by }, place) {
  const spread = run_count > cell_count ? "'s range, quartiles and median over the tapes" : "";
  const measure = MEASURES[place];
  const spreads = cells.map((cell) => ({ name: cell.name, spread: cell.measures[measure] }));
  return [
    ...maps.drawn.flatMap((map) => heatMap(map, place)),
    shown(maps.drawn.length, maps.count, "map"),
    element("h3", "", `Each cell${spread}, best mean ${holdouts.length ? "early " : ""}${rank_by} first`),
    shown(cells.length, cell_count, "cell"),
    boxPlots(measure, spreads),
  ];
}

/** @param {Cell} cell */
function groupParts({ groups, group_count }) {
  const spreads = groups.map(([by, key, spread]) => ({ name: `${by} ${key}`, spread }));
  return [shown(groups.length, group_count, "group"), boxPlots("pnl", spreads)];
}

/** @param {Grid} grid */
function showRuns({ runs, run_count }) {
  const rows = runs.map(([cell, tape, outcome]) => {
    const [pnl, alpha, trades, id] = outcome ?? [];
    return [cell, tape, gain(pnl), gain(alpha), decimal(trades), element("code", "faint", id ?? "failed")];
  });
  const heads = ["Cell", "Tape", "P&L", "Alpha", "Trades", "Run id"];
  section("Runs", shown(runs.length, run_count, "run"), table("llrrrl", heads, rows));
}

/** @param {HeatMap} map @param {number} place */
function heatMap({ title, across, down, tiles }, place) {
  const measure = MEASURES[place];
  const largest = Math.max(...tiles.flat().map(([medians]) => Math.abs(Number(medians[place])))) || 1;
  const isLabelled = across.values.length <= MOST_LABELLED_COLUMNS;
  /** @type {(tile: Tile, column: number, row: number) => HTMLElement} */
  const tile = ([medians, isWinner], column, row) => {
    const value = medians[place];
    const text = measured(measure, value, largest < 100 ? 2 : 0);
    const made = element("div", isWinner ? "tile winner" : "tile", isLabelled ? text : "");
    const tone = measure === "trades" ? "accent" : measure === "max_drawdown" || Number(value) < 0 ? "loss" : "gain";
    const strength = ((isLabelled ? 55 : 90) * Math.abs(Number(value))) / largest;
    made.style.background = `color-mix(in srgb, var(--${tone}) ${strength}%, var(--page))`;
    const where = `${across.name}=${across.values[column]}${down.name && ` ${down.name}=${down.values[row]}`}`;
    made.title = `${where}: ${measured(measure, value)}`;
    return made;
  };
  const heading = (/** @type {string} */ text) => element("div", "faint", text);
  const rows = tiles.flatMap((row, at) => [
    heading(down.values[at]),
    ...row.map((one, column) => tile(one, column, at)),
  ]);
  const top = ["", ...across.values].map((text) => element("div", "faint top", text));
  const drawn = element("div", isLabelled ? "heat" : "heat dense", ...top, ...rows);
  drawn.style.gridTemplateColumns = `auto repeat(${across.values.length}, 1fr)`;
  const notes = [
    `Median ${label(measure)} over the tapes.`,
    tiles.flat().some(([, isWinner]) => isWinner) ? "The holdout's winner is outlined." : "",
    ...[across, down]
      .filter((side) => side.values.length < side.count)
      .map((side) => `Shown are ${side.values.length} of the ${decimal(side.count)} values of ${side.name}.`),
  ];
  const sides = `${across.name} across${down.name && `, ${down.name} down`}`;
  return [element("h3", "", title ? `${title}: ${sides}` : sides), drawn, element("p", "", notes.join(" "))];
}

/** All share one scale, which holds zero. @param {string} measure @param {{name: string, spread: Distribution | null}[]} list */
function boxPlots(measure, list) {
  const low = Math.min(0, ...list.map(({ spread }) => Number(spread?.min ?? 0)));
  const high = Math.max(0, ...list.map(({ spread }) => Number(spread?.max ?? 0)));
  const place = (/** @type {Amount} */ value) => (100 * (Number(value) - low)) / (high - low || 1);
  /** @type {(part: string, from: Amount, to: Amount) => HTMLElement} */
  const bar = (part, from, to) => {
    const made = element("i", part);
    Object.assign(made.style, { left: `${place(from)}%`, width: `${place(to) - place(from)}%` });
    return made;
  };
  const figure = (/** @type {Amount} */ value) =>
    ["pnl", "alpha", "baseline_pnl"].includes(measure) ? gain(value) : measured(measure, value);
  // One run has no spread, so it is a plain bar.
  if (list.every(({ spread }) => spread?.count === 1)) {
    const rows = list.map(({ name, spread }) => {
      const value = Number(spread?.mean);
      const parts = [bar("zero", 0, 0), bar("quartiles", Math.min(0, value), Math.max(0, value))];
      return [name, element("div", "box", ...parts), figure(value)];
    });
    return element("div", "bars", table("lwr", ["", "", label(measure)], rows));
  }
  const rows = list.map(({ name, spread }) => {
    if (!spread) return [name, "0", "no run succeeded", DASH, DASH, DASH, DASH];
    const { count, mean, min, q1, median, q3, max } = spread;
    const parts = [
      bar("zero", 0, 0),
      bar("whisker", min, max),
      bar("quartiles", q1, q3),
      bar("median", median, median),
    ];
    const box = element("div", "box", ...parts);
    box.title = `Quartiles ${measured(measure, q1)} and ${measured(measure, q3)}`;
    return [name, decimal(count), box, ...[min, median, mean, max].map(figure)];
  });
  return element(
    "div",
    "boxes",
    table("lrwrrrr", ["", "Runs", label(measure), "Least", "Median", "Mean", "Most"], rows),
  );
}

/** @param {string} measure @param {Amount} value */
function measured(measure, value, digits = 2) {
  return ["ev_r", "trades"].includes(measure) ? decimal(value) : dollars(value, digits);
}

/**
 * A section that is drawn anew for each choice.
 * @param {string} title @param {string} name @param {string[]} options @param {(place: number) => Content[]} draw
 */
function chooser(title, name, options, draw) {
  const choice = element("select", "", ...options.map((option) => element("option", "", option)));
  choice.ariaLabel = name;
  const holder = element("div", "", ...draw(0));
  choice.onchange = () => holder.replaceChildren(...draw(choice.selectedIndex));
  section("", element("div", "tools", element("h2", "", title), choice), holder);
}

/** @param {number} kept @param {number} count @param {string} noun */
function shown(kept, count, noun) {
  return kept < count
    ? element("p", "", `The first ${decimal(kept)} of ${counted(count, noun)}; --json gives them all.`)
    : "";
}
