// The line under a chart: each series' name, and its value at the cursor.
/* global DASH, element, stamp */
/* exported Legend */
"use strict";

class Legend {
  /** @param {number[]} time @param {Series[]} series @param {Format} format @param {() => void} redraw */
  constructor(time, series, format, redraw) {
    this.node = element("div", "legend");
    /** @type {[shown: HTMLElement, read: (index: number) => string][]} */
    this.values = [];
    this.add(element("span", "", "Time"), (index) => stamp(time[index]));
    for (const one of series) {
      for (const [name, column] of one.readings) {
        const entry = one.tone ? Legend.toggle(one, name, redraw) : element("span", "", name);
        this.add(entry, (index) => format(column[index]));
      }
    }
  }

  /** @param {Series} series @param {string} name @param {() => void} redraw */
  static toggle(series, name, redraw) {
    const sign = element("span", "sign", series.sign ?? "■");
    sign.style.color = `var(--${series.tone})`;
    sign.ariaHidden = "true";
    const button = element("button", "", sign, name);
    button.ariaPressed = String(!series.isHidden);
    button.onclick = () => {
      series.isHidden = !series.isHidden;
      button.ariaPressed = String(!series.isHidden);
      redraw();
    };
    return button;
  }

  /** @param {HTMLElement} name @param {(index: number) => string} read */
  add(name, read) {
    const shown = element("b", "", DASH);
    this.values.push([shown, read]);
    this.node.append(element("div", "", name, shown));
  }

  /** @param {number | null} index */
  read(index) {
    for (const [shown, read] of this.values) shown.textContent = index == null ? DASH : read(index);
  }
}
