// One chart: a canvas with its grid and series, the cursor above it and the legend below.
/* global Legend, element, colour, amountAxis, timeLabels */
/* exported Plot */
"use strict";

const PLOT_MARGIN = { top: 8, right: 10, bottom: 24, label: 8 };
const PLOT_FONT = "11px system-ui, sans-serif";

class Plot {
  /**
   * @param {number[]} time
   * @param {number} height
   * @param {Format} format
   * @param {Series[]} series
   * @param {() => void} redraw
   */
  constructor(time, height, format, series, redraw) {
    this.time = time;
    this.height = height;
    this.innerHeight = height - PLOT_MARGIN.top - PLOT_MARGIN.bottom;
    this.format = format;
    this.series = series;
    this.axis = amountAxis([], this.innerHeight, format);
    this.canvas = element("canvas", "");
    this.canvas.style.height = `${height}px`;
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    // These are elements, so that a moving pointer repaints no canvas.
    this.cursor = element("div", "cursor");
    this.selection = element("div", "selection");
    this.surface = element("div", "surface", this.selection, this.cursor);
    this.legend = new Legend(time, series, format, redraw);
    this.node = element("div", "plot", this.canvas, this.surface, this.legend.node);
  }

  /** Fits the axis to these points, and returns the width that its labels need. @param {number[]} indices */
  fit(indices) {
    const amounts = this.series.flatMap((series) => (series.isHidden ? [] : indices.flatMap(series.extent)));
    const known = amounts.filter((amount) => amount != null);
    this.axis = amountAxis(known, this.innerHeight, this.format);
    this.pen.font = PLOT_FONT;
    const widths = this.axis.labels.map(({ text }) => this.pen.measureText(text).width);
    return Math.ceil(Math.max(0, ...widths)) + PLOT_MARGIN.label;
  }

  /** @param {Span} view @param {number[]} indices The points in view. @param {number} left The room for labels. */
  draw(view, indices, left) {
    const { canvas, pen, axis } = this;
    const width = canvas.clientWidth;
    const box = { left, top: PLOT_MARGIN.top, width: width - left - PLOT_MARGIN.right, height: this.innerHeight };
    if (box.width <= 0) return;
    for (const [side, length] of Object.entries(box)) this.surface.style.setProperty(side, `${length}px`);
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const step = box.width / (view.max - view.min);
    /** @type {Frame} */
    const frame = {
      pen,
      box,
      step,
      indices: [indices[0] - 1, ...indices, indices[indices.length - 1] + 1].filter((index) => index in this.time),
      x: (index) => left + (index - view.min) * step,
      y: (amount) => box.top + (box.height * (axis.max - amount)) / (axis.max - axis.min),
    };
    this.paintGrid(frame, timeLabels(this.time, indices, step));
    for (const series of this.series) if (!series.isHidden) this.paintSeries(frame, series);
  }

  /** @param {Frame} frame @param {Label[]} times */
  paintGrid({ pen, box, x, y }, times) {
    pen.fillStyle = colour("line");
    for (const { at } of this.axis.labels) pen.fillRect(box.left, Math.floor(y(at)), box.width, 1);
    for (const { at } of times) pen.fillRect(Math.floor(x(at)), box.top, 1, box.height);
    pen.fillStyle = colour("faint");
    pen.font = PLOT_FONT;
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    for (const { at, text } of this.axis.labels) pen.fillText(text, box.left - PLOT_MARGIN.label, y(at));
    pen.textAlign = "center";
    for (const { at, text } of times) {
      const furthest = box.left + box.width + PLOT_MARGIN.right - pen.measureText(text).width / 2;
      pen.fillText(text, Math.min(x(at), furthest), this.height - PLOT_MARGIN.bottom / 2 + 2);
    }
  }

  /** @param {Frame} frame @param {Series} series */
  paintSeries(frame, series) {
    const { pen, box } = frame;
    pen.save();
    if (!series.overhangs) {
      // The extra pixels keep the whole width of a line that runs along the edge.
      pen.beginPath();
      pen.rect(box.left, box.top - 1, box.width, box.height + 2);
      pen.clip();
    }
    pen.beginPath();
    pen.lineJoin = "bevel";
    pen.fillStyle = pen.strokeStyle = colour(series.tone ?? "ink");
    series.paint(frame);
    pen.restore();
  }
}
