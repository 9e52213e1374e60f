// The page of a grid.
/* global DATA, DASH, begin, end, element, section, figures, table, label, decimal, dollars, gain, counted */
"use strict";

/** @typedef {{count: number, mean: Amount, min: Amount, q1: Amount, median: Amount, q3: Amount, max: Amount}} Distribution */
/** @typedef {{tape: string, error?: string, instance_run_id?: string, pnl?: string, alpha?: string, trades?: number}} GridRun */
/**
 * @typedef {{document: string, grade: number, from: string | null, to: string | null, plan: string | null, params: Record<string, string>, band: string | null, fill: string,
 *   versus: string | null, runs: GridRun[], measures: Record<string, Distribution | null> | null,
 *   by?: Record<string, Record<string, Distribution | null>>}} Cell
 */
/** @typedef {{document: string, winner: Record<string, string> | null, tried: number, early: Distribution | null, rest: Distribution | null}} Holdout */
/** @typedef {{runs: number, variants: number, cells: Cell[], holdouts?: Holdout[]}} Grid */

const PAGE_ROWS = 200;
const MOST_HEAT_MAPS = 24;

showGrid(/** @type {Grid} */ (DATA.report));

/** @param {Grid} grid */
function showGrid(grid) {
  const { cells } = grid;
  const name = namer(cells);
  const runs = cells.flatMap((cell) => cell.runs.map((run) => ({ cell, run })));
  const failed = runs.filter(({ run }) => run.error != null);
  const documents = [...new Set(cells.map((cell) => cell.document))];
  begin(
    documents.length > 3 ? counted(documents.length, "document") : documents.join(", "),
    "A grid, in which each run over one tape is one piece of evidence",
  );
  figures([
    ["Variants tried", decimal(grid.variants), "the best of many flatters itself"],
    ["Tapes", decimal(new Set(runs.map(({ run }) => run.tape)).size), `in each of ${counted(cells.length, "cell")}`],
    ["Runs", decimal(grid.runs), `${decimal(failed.length)} failed`],
  ]);
  for (const holdout of grid.holdouts ?? []) showHoldout(holdout);
  if (failed.length) {
    const row = (/** @type {typeof runs[0]} */ { cell, run }) => [name(cell), run.tape, run.error ?? ""];
    section(
      "Failures",
      paged(failed, (some) => table("llw", ["Cell", "Tape", "Error"], some.map(row))),
    );
  }
  showMeasures(cells, name);
  const groups = cells.flatMap((cell) =>
    Object.entries(cell.by ?? {}).flatMap(([by, parts]) =>
      Object.entries(parts).map(([part, spread]) => ({ name: `${name(cell)} · ${by} ${part}`, spread })),
    ),
  );
  if (groups.length) section("P&L by group", boxPlots("pnl", groups));
  const row = (/** @type {typeof runs[0]} */ { cell, run }) => [
    ...[name(cell), run.tape, gain(run.pnl), gain(run.alpha), decimal(run.trades)],
    element("code", "faint", run.instance_run_id ?? "failed"),
  ];
  section(
    "Runs",
    paged(runs, (some) => table("llrrrl", ["Cell", "Tape", "P&L", "Alpha", "Trades", "Run id"], some.map(row))),
  );
  end();
}

/** Names a cell by what sets it apart from the others. @param {Cell[]} cells */
function namer(cells) {
  const fields = /** @type {const} */ (["document", "grade", "plan", "from", "to", "band", "fill"]);
  const varied = fields.filter((field) => cells.some((cell) => cell[field] !== cells[0][field]));
  return (/** @type {Cell} */ cell) => {
    const parts = [
      ...varied.map((field) => detail(cell, field)),
      assignments(cell.params),
      cell.versus && `vs ${cell.versus}`,
    ];
    return parts.filter(Boolean).join(" · ") || cell.document;
  };
}

/** @param {Cell} cell @param {"document" | "grade" | "plan" | "from" | "to" | "band" | "fill"} field */
function detail(cell, field) {
  if (field === "grade") return `GRADE ${cell.grade + 1}`;
  return cell[field] && (field === "from" || field === "to" ? `${field} ${cell[field]}` : cell[field]);
}

/** @param {Record<string, string>} params */
function assignments(params) {
  return Object.entries(params)
    .map((pair) => pair.join("="))
    .join(" ");
}

/** @param {Holdout} holdout */
function showHoldout({ document, winner, tried, early, rest }) {
  const chosen = winner ? assignments(winner) || "The document" : "None";
  section(
    `Holdout: ${document}`,
    element(
      "p",
      "",
      `${chosen} ranked first of ${counted(tried, "variant")} on the early Sessions. Only the rest had no part in that choice.`,
    ),
    boxPlots("pnl", [
      { name: "Early Sessions", spread: early },
      { name: "Held out", spread: rest },
    ]),
  );
}

/** @param {Cell[]} cells @param {(cell: Cell) => string} name */
function showMeasures(cells, name) {
  const measures = [...new Set(["pnl", ...cells.flatMap((cell) => Object.keys(cell.measures ?? {}))])];
  const choice = element("select", "", ...measures.map((measure) => element("option", "", label(measure))));
  choice.ariaLabel = "Measure";
  const holder = element("div", "");
  const draw = () => {
    const measure = measures[choice.selectedIndex];
    holder.replaceChildren(
      ...heatMaps(cells, measure, name),
      element("h3", "", "Over the tapes: range, quartiles and median"),
      boxPlots(
        measure,
        cells.map((cell) => ({ name: name(cell), spread: cell.measures?.[measure] })),
      ),
    );
  };
  choice.onchange = draw;
  draw();
  section("", element("div", "tools", element("h2", "", "Cells"), choice), holder);
}

/**
 * Two swept parameters span a map, and each mix of all else has its own.
 * @param {Cell[]} cells @param {string} measure @param {(cell: Cell) => string} name
 */
function heatMaps(cells, measure, name) {
  const own = cells.filter((cell) => !cell.versus);
  const maps = [...Map.groupBy(own, (cell) => JSON.stringify([cell.document, cell.grade, cell.plan])).values()].flatMap(
    (family) => {
      const swept = Object.keys(family[0].params).filter((key) =>
        family.some((cell) => cell.params[key] !== family[0].params[key]),
      );
      const axes = swept.slice(0, 2);
      const others = (/** @type {Cell} */ cell) => Object.entries(cell.params).filter(([key]) => !axes.includes(key));
      const sheets = Map.groupBy(axes.length ? family : [], (cell) =>
        name({ ...cell, params: Object.fromEntries(others(cell)) }),
      );
      return [...sheets].map(([title, sheet]) => ({ title, sheet, axes }));
    },
  );
  const drawn = maps
    .slice(0, MOST_HEAT_MAPS)
    .flatMap(({ title, sheet, axes }) => [
      element("h3", "", `${label(measure)}, median: ${title}`),
      heatMap(sheet, axes, measure),
    ]);
  return maps.length > MOST_HEAT_MAPS
    ? [...drawn, element("p", "", `The first ${MOST_HEAT_MAPS} of ${decimal(maps.length)} maps.`)]
    : drawn;
}

/** @param {Cell[]} cells @param {string[]} axes @param {string} measure */
function heatMap(cells, [across, down], measure) {
  const median = (/** @type {Cell | undefined} */ cell) => cell?.measures?.[measure]?.median;
  const largest = cells.reduce((most, cell) => Math.max(most, Math.abs(Number(median(cell) ?? 0))), 0) || 1;
  const columns = [...new Set(cells.map((cell) => cell.params[across]))];
  const tile = (/** @type {Amount} */ value) => {
    const made = element("div", "tile", measured(measure, value));
    const tone = measure === "trades" ? "accent" : measure === "max_drawdown" || Number(value) < 0 ? "loss" : "gain";
    made.style.background = `color-mix(in srgb, var(--${tone}) ${(55 * Math.abs(Number(value ?? 0))) / largest}%, var(--page))`;
    return made;
  };
  const rows = [...Map.groupBy(cells, (cell) => cell.params[down])].map(([value, row]) => {
    const byColumn = new Map(row.map((cell) => [cell.params[across], cell]));
    return [down ? `${down}=${value}` : "", ...columns.map((column) => tile(median(byColumn.get(column))))];
  });
  return element("div", "heat", table("", ["", ...columns.map((value) => `${across}=${value}`)], rows));
}

/** All share one scale, which holds zero. @param {string} measure @param {{name: string, spread?: Distribution | null}[]} list */
function boxPlots(measure, list) {
  const low = list.reduce((least, { spread }) => Math.min(least, Number(spread?.min ?? 0)), 0);
  const high = list.reduce((most, { spread }) => Math.max(most, Number(spread?.max ?? 0)), 0);
  const place = (/** @type {Amount} */ value) => (100 * (Number(value) - low)) / (high - low || 1);
  /** @type {(part: string, from: Amount, to: Amount) => HTMLElement} */
  const bar = (part, from, to) => {
    const made = element("i", part);
    Object.assign(made.style, { left: `${place(from)}%`, width: `${place(to) - place(from)}%` });
    return made;
  };
  const row = (/** @type {typeof list[0]} */ { name, spread }) => {
    if (!spread) return [name, "0", "no run succeeded", DASH, DASH, DASH, DASH];
    const { count, mean, min, q1, median, q3, max } = spread;
    const box = element(
      "div",
      "box",
      bar("zero", 0, 0),
      bar("whisker", min, max),
      bar("quartiles", q1, q3),
      bar("median", median, median),
    );
    box.title = `Quartiles ${measured(measure, q1)} and ${measured(measure, q3)}`;
    return [name, decimal(count), box, ...[min, median, mean, max].map((value) => measured(measure, value))];
  };
  return paged(list, (some) =>
    table("lrwrrrr", ["", "Runs", label(measure), "Least", "Median", "Mean", "Most"], some.map(row)),
  );
}

/** @param {string} measure @param {Amount} value */
function measured(measure, value) {
  return ["ev_r", "trades"].includes(measure) ? decimal(value) : dollars(value);
}

/**
 * Draws a long list a page at a time.
 * @template Item
 * @param {Item[]} items @param {(some: Item[]) => Node} draw
 */
function paged(items, draw) {
  if (items.length <= PAGE_ROWS) return draw(items);
  const choice = element("select", "");
  for (let first = 0; first < items.length; first += PAGE_ROWS) {
    choice.append(
      element(
        "option",
        "",
        `${decimal(first + 1)} to ${decimal(Math.min(first + PAGE_ROWS, items.length))} of ${decimal(items.length)}`,
      ),
    );
  }
  choice.ariaLabel = "Rows";
  const holder = element("div", "", draw(items.slice(0, PAGE_ROWS)));
  choice.onchange = () =>
    holder.replaceChildren(draw(items.slice(choice.selectedIndex * PAGE_ROWS, (choice.selectedIndex + 1) * PAGE_ROWS)));
  return element("div", "", choice, holder);
}
