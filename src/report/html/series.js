// The things a chart can show. A tone names a colour of page.css, without its dashes.
/* exported line, area, candles, levels, arrows, flags, shading, colour */
"use strict";

/** @typedef {(number | null)[]} Column A value for each point in time, or null for none. */
/**
 * @typedef {object} Frame What a series paints on. Lengths are in CSS pixels.
 * @property {CanvasRenderingContext2D} pen
 * @property {number[]} indices The points in view, and one past each edge, so that lines reach the edges.
 * @property {(index: number) => number} x
 * @property {(amount: number) => number} y
 * @property {number} step The width of a point.
 * @property {{left: number, top: number, width: number, height: number}} box
 */
/**
 * @typedef {object} Series
 * @property {[name: string, values: Column][]} readings Its entries in the legend.
 * @property {(index: number) => Column} extent The amounts that the axis must hold for a point.
 * @property {(frame: Frame) => void} paint The pen comes with an empty path, in the series' tone.
 * @property {string} [tone] With one, the reader can hide the series.
 * @property {string} [sign] Stands before its name in the legend, in index of a square.
 * @property {boolean} [overhangs] Whether it may paint outside the box.
 * @property {boolean} [isHidden]
 */

/** @param {string} name @param {Column} values @param {string} tone @returns {Series} */
function line(name, values, tone, width = 1) {
  return {
    readings: [[name, values]],
    tone,
    extent: (index) => [values[index]],
    paint({ pen, indices, x, y }) {
      for (const segment of segments(indices, values)) {
        // A line of no length is not painted, so a lone point needs some.
        pen.moveTo(x(segment[0][0]) - 1, y(segment[0][1]));
        for (const [index, amount] of segment) pen.lineTo(x(index), y(amount));
      }
      pen.lineWidth = width;
      pen.stroke();
    },
  };
}

/** A line, tinted as far as zero. @param {string} name @param {Column} values @param {string} tone @returns {Series} */
function area(name, values, tone, width = 1) {
  const edge = line(name, values, tone, width);
  return {
    ...edge,
    paint(frame) {
      const { pen, indices, x, y } = frame;
      for (const segment of segments(indices, values)) {
        pen.moveTo(x(segment[0][0]), y(0));
        for (const [index, amount] of segment) pen.lineTo(x(index), y(amount));
        pen.lineTo(x(segment[segment.length - 1][0]), y(0));
      }
      pen.globalAlpha = 0.16;
      pen.fill();
      pen.globalAlpha = 1;
      pen.beginPath();
      edge.paint(frame);
    },
  };
}

/** @param {Column[]} columns Open, high, low and close. @returns {Series} */
function candles(columns) {
  return {
    readings: ["Open", "High", "Low", "Close"].map((name, part) => [name, columns[part]]),
    extent: (index) => [columns[1][index], columns[2][index]],
    paint({ pen, indices, x, y, step }) {
      const [rising, falling] = [new Path2D(), new Path2D()];
      for (const index of indices) {
        const [open, high, low, close] = columns.map((column) => column[index]);
        if (open == null || high == null || low == null || close == null) continue;
        const path = close >= open ? rising : falling;
        const [width, height] = [Math.min(0.7 * step, 24), Math.max(1, Math.abs(y(open) - y(close)))];
        path.rect(x(index) - 0.5, y(high), 1, Math.max(1, y(low) - y(high)));
        path.rect(x(index) - width / 2, y(Math.max(open, close)), width, height);
      }
      // Red and green this close together would drown the fills.
      const isCrowded = step < 4;
      pen.fillStyle = colour(isCrowded ? "candle" : "gain");
      pen.fill(rising);
      pen.fillStyle = colour(isCrowded ? "candle" : "loss");
      pen.fill(falling);
    },
  };
}

/** A flat dash at each point. @param {string} name @param {Column} values @param {string} tone @returns {Series} */
function levels(name, values, tone) {
  return {
    ...line(name, values, tone),
    paint({ pen, indices, x, y, step }) {
      for (const [index, amount] of segments(indices, values).flat()) pen.rect(x(index - 0.5), y(amount) - 1, step, 2);
      pen.fill();
    },
  };
}

/**
 * An arrow with its tip on each value, or a diamond around it. All kinds shrink together as more come into view.
 * @param {[name: string, values: Column, tone: string, sign: "▲" | "▼" | "△" | "▽" | "◆"][]} kinds
 * @returns {Series[]}
 */
function arrows(kinds) {
  return kinds.map(([name, values, tone, sign]) => ({
    ...line(name, values, tone),
    sign,
    overhangs: true,
    paint({ pen, indices, x, y, box }) {
      const inBox = indices.filter((index) => x(index) >= box.left && x(index) <= box.left + box.width);
      const marked = inBox.filter((index) => kinds.some(([, column]) => column[index] != null));
      const size = marked.length > 1000 ? 1 : marked.length > 150 ? 3 : 7;
      const drop = ("▲△".includes(sign) ? 1.7 : -1.7) * size;
      for (const [index, amount] of segments(inBox, values).flat()) {
        const [left, top] = [x(index), y(amount)];
        if (sign === "◆") {
          pen.moveTo(left, top - size);
          pen.lineTo(left - size, top);
          pen.lineTo(left, top + size);
          pen.lineTo(left + size, top);
        } else {
          pen.moveTo(left, top);
          pen.lineTo(left - size, top + drop);
          pen.lineTo(left + size, top + drop);
        }
        pen.closePath();
      }
      const isHollow = "△▽".includes(sign);
      if (isHollow) pen.fillStyle = colour("card");
      pen.fill();
      pen.lineWidth = Math.min(1.5, size);
      if (isHollow) pen.stroke();
    },
  }));
}

/**
 * A letter at the foot of the chart wherever there is a value, which is no price; only a tick if they would crowd.
 * @param {string} name
 * @param {Column} values
 * @param {string} tone
 * @param {boolean} hasPole Whether a dashed line rises from it.
 * @returns {Series}
 */
function flags(name, values, tone, hasPole = false) {
  return {
    readings: [[name, values]],
    tone,
    sign: name[0],
    extent: () => [],
    paint({ pen, indices, x, box }) {
      const marked = indices.filter((index) => values[index] != null);
      const foot = box.top + box.height - (hasPole ? 13 : 0);
      pen.font = "bold 11px system-ui, sans-serif";
      pen.textAlign = "center";
      pen.textBaseline = "bottom";
      for (const index of marked) {
        if (marked.length * 14 > box.width) pen.fillRect(x(index) - 0.5, foot - 5, 1, 5);
        else pen.fillText(name[0], x(index), foot);
        if (!hasPole) continue;
        pen.moveTo(x(index), box.top);
        pen.lineTo(x(index), foot - 13);
      }
      pen.setLineDash([3, 4]);
      pen.stroke();
    },
  };
}

/** @param {(index: number) => boolean} isShaded @returns {Series} */
function shading(isShaded) {
  return {
    readings: [],
    extent: () => [],
    paint({ pen, indices, x, step, box }) {
      for (const index of indices.filter(isShaded)) pen.rect(x(index - 0.5), box.top, step, box.height);
      pen.fillStyle = colour("candle");
      pen.globalAlpha = 0.16;
      pen.fill();
    },
  };
}

/** The values at these indices, parted wherever one is missing. @param {number[]} indices @param {Column} values */
function segments(indices, values) {
  /** @type {[index: number, amount: number][][]} */
  const found = [];
  for (const index of indices) {
    const amount = values[index];
    if (amount == null) continue;
    if (index === indices[0] || values[index - 1] == null) found.push([]);
    found[found.length - 1].push([index, amount]);
  }
  return found;
}

/** @param {string} tone */
function colour(tone) {
  return getComputedStyle(document.body).getPropertyValue(`--${tone}`).trim();
}
