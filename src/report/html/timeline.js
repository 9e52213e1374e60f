// Charts that share a time axis, a zoom and a cursor. The axis counts points, so closed hours take no room.
/* global Plot, element */
/* exported Timeline */
"use strict";

/** A drag over fewer pixels is a click. */
const MIN_DRAG = 5;
const MIN_POINTS_IN_VIEW = 3;
/** Most labels fit in this many pixels, so the charts' left edge seldom moves with the zoom. */
const MIN_LABEL_ROOM = 60;

class Timeline {
  /** @param {number[]} time The start of each point, in seconds on the market's clock. */
  constructor(time) {
    this.time = time;
    this.whole = { min: -0.5, max: time.length - 0.5 };
    this.view = this.whole;
    /** @type {Plot[]} */
    this.plots = [];
    this.node = element("div", "");
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    // Its first report makes the first drawing, when the node has entered the page.
    let drawnWidth = 0;
    new ResizeObserver(() => {
      if (drawnWidth !== this.node.clientWidth) this.draw();
      drawnWidth = this.node.clientWidth;
    }).observe(this.node);
  }

  /**
   * Adds a chart below the others. Later series are painted over earlier ones.
   * @param {string} title
   * @param {number} height
   * @param {Format} format
   * @param {Series[]} series
   */
  add(title, height, format, series) {
    const plot = new Plot(this.time, height, format, series, () => this.draw());
    this.follow(plot.surface);
    this.plots.push(plot);
    this.node.append(title && element("h3", "", title), plot.node);
  }

  /** Removes the charts, and keeps the zoom. */
  clear() {
    this.plots = [];
    this.node.replaceChildren();
  }

  draw() {
    const first = Math.ceil(this.view.min);
    const indices = Array.from({ length: Math.floor(this.view.max) - first + 1 }, (_, count) => first + count);
    const left = Math.max(MIN_LABEL_ROOM, ...this.plots.map((plot) => plot.fit(indices)));
    for (const plot of this.plots) plot.draw(this.view, indices, left);
    this.point(null);
  }

  /** @param {Span} view */
  zoom({ min, max }) {
    const lack = Math.max(0, MIN_POINTS_IN_VIEW - (max - min)) / 2;
    this.view = { min: Math.max(min - lack, this.whole.min), max: Math.min(max + lack, this.whole.max) };
    this.draw();
  }

  /**
   * Zooms to a period of the market's clock.
   * @param {number} from
   * @param {number} to
   * @param {number} margin In points.
   */
  show(from, to, margin) {
    const index = (/** @type {number} */ time) => this.time.findLastIndex((start) => start <= time);
    this.zoom({ min: index(from) - margin - 0.5, max: index(to) + margin + 0.5 });
  }

  /**
   * Puts every chart's cursor on the point in view nearest to a position, or takes it away.
   * @param {number | null} at
   */
  point(at) {
    const { min, max } = this.view;
    const index = at == null ? null : Math.min(Math.max(Math.round(at), Math.ceil(min)), Math.floor(max));
    for (const { cursor, legend } of this.plots) {
      cursor.hidden = index == null;
      cursor.style.left = this.share((index ?? min) - min);
      legend.read(index);
    }
  }

  /** @param {Span | null} span */
  select(span) {
    for (const { selection } of this.plots) {
      selection.style.left = this.share(span ? span.min - this.view.min : 0);
      selection.style.width = this.share(span ? span.max - span.min : 0);
    }
  }

  /** So many points, as a CSS share of a chart's width. @param {number} points */
  share(points) {
    return `${(100 * points) / (this.view.max - this.view.min)}%`;
  }

  /** Answers a mouse, pen or finger on one chart. @param {HTMLElement} surface */
  follow(surface) {
    /** @type {number | null} */
    let pressedAt = null;
    const position = (/** @type {number} */ x) => {
      const { left, width } = surface.getBoundingClientRect();
      return this.view.min + Math.min(Math.max((x - left) / width, 0), 1) * (this.view.max - this.view.min);
    };
    const dragged = (/** @type {number} */ x) =>
      pressedAt == null || Math.abs(x - pressedAt) < MIN_DRAG
        ? null
        : { min: position(Math.min(pressedAt, x)), max: position(Math.max(pressedAt, x)) };
    surface.onpointerdown = (event) => {
      if (event.button !== 0) return;
      pressedAt = event.clientX;
      surface.setPointerCapture(event.pointerId);
      this.point(position(event.clientX));
    };
    surface.onpointermove = (event) => {
      this.point(position(event.clientX));
      this.select(dragged(event.clientX));
    };
    surface.onpointerup = (event) => {
      const span = dragged(event.clientX);
      if (span) this.zoom(span);
    };
    surface.onlostpointercapture = () => {
      pressedAt = null;
      this.select(null);
    };
    // A finger leaves as it lifts, and only then can the values be seen.
    surface.onpointerleave = (event) => event.pointerType === "touch" || this.point(null);
    surface.ondblclick = () => this.zoom(this.whole);
  }
}
