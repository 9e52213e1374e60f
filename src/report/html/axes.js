// Where a chart's labels stand, and what they say.
/* global decimal, dollars, percent */
/* exported asPrice, asMoney, asPercent, amountAxis, timeLabels, stamp */
"use strict";

/** @typedef {{min: number, max: number}} Span */
/** @typedef {{at: number, text: string}} Label */
/** @typedef {(amount: number | null, digits?: number) => string} Format Only an axis asks for so many decimals. */

/** The fewest pixels from one time's label to the next. */
const TIME_LABEL_GAP = 130;

/** @type {Format} */
const asPrice = (amount, digits = 2) => decimal(amount, Math.min(Math.max(2, digits), 9), 9);
/** @type {Format} */
const asMoney = (amount, digits = 2) => dollars(amount, digits && Math.max(2, digits));
/** @type {Format} */
const asPercent = (amount, digits = 3) => percent(amount, Math.min(Math.max(0, digits - 2), 9));

/**
 * A span that holds the amounts with room to spare, and round amounts within it.
 * @param {number[]} amounts
 * @param {number} height In pixels.
 * @param {Format} format
 * @returns {Span & {labels: Label[]}}
 */
function amountAxis(amounts, height, format) {
  if (!amounts.length) return { min: 0, max: 1, labels: [] };
  const { min, max } = roomySpan(amounts);
  const leastStep = (max - min) / Math.max(5, height / 26);
  const power = 10 ** Math.floor(Math.log10(leastStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= leastStep) ?? 10);
  const digits = Math.max(0, Math.ceil(-Math.log10(step) - 0.01));
  const first = Math.ceil(min / step);
  const rounds = Array.from({ length: Math.floor(max / step) - first + 1 }, (_, count) => (first + count) * step);
  return { min, max, labels: rounds.map((at) => ({ at, text: format(at, digits) })) };
}

/** An end at zero stays there, so that a drawdown hangs from the top. @param {number[]} amounts */
function roomySpan(amounts) {
  const low = amounts.reduce((least, amount) => Math.min(least, amount));
  const high = amounts.reduce((most, amount) => Math.max(most, amount));
  if (high - low <= 1e-12 * Math.abs(high)) {
    const room = Math.abs(high) / 100 || 1;
    return { min: low - room, max: high + room };
  }
  const room = (high - low) / 20;
  return { min: low === 0 ? 0 : low - room, max: high === 0 ? 0 : high + room };
}

/**
 * Labels stand at the starts of days, unless few are in view.
 * @param {number[]} time
 * @param {number[]} indices The points in view.
 * @param {number} step Pixels from one point to the next.
 * @returns {Label[]}
 */
function timeLabels(time, indices, step) {
  const day = (/** @type {number} */ index) => Math.floor(time[index] / 86400);
  const starts = indices.filter((index) => day(index) !== day(index - 1));
  /** @type {number[]} */
  const kept = [];
  for (const index of starts.length > 2 ? starts : indices) {
    if ((index - (kept.at(-1) ?? -Infinity)) * step >= TIME_LABEL_GAP) kept.push(index);
  }
  const datesSuffice = starts.length > 2 || kept.every((index) => starts.includes(index));
  return kept.map((at) => ({ at, text: datesSuffice ? stamp(time[at]).slice(0, 10) : stamp(time[at]).slice(5) }));
}

/** @param {number} seconds On the market's clock. */
function stamp(seconds) {
  return new Date(1000 * seconds).toISOString().slice(0, 19).replace("T", " ").replace(/:00$/, "");
}
