// Draws figures over time.

import { h, svg } from "./dom.js";
import { clock } from "./format.js";
import { legend, quiet } from "./widgets.js";

/** @typedef {{name: string, kind: string, points: [time: number, value: number][]}} Line */
/** @typedef {{start: number, end: number, step: number}} TimeAxis */

/**
 * A line breaks where figures are missing, and a lone figure shows as a dot.
 * @type {(heading: string, lines: Line[], axis: TimeAxis, format: (value: number) => string, whenEmpty: string) => HTMLElement}
 */
export const timeChart = (heading, lines, { start, end, step }, format, whenEmpty) => {
  const latest = lines[0]?.points.at(-1)?.[1];
  if (latest === undefined) return h("figure", {}, h("figcaption", {}, h("strong", {}, heading)), quiet(whenEmpty));
  const peakOf = (/** @type {Line[]} */ some) =>
    Math.max(...some.flatMap(({ points }) => points.map(([, value]) => value)));
  const top = peakOf(lines) || 1;
  const paths = lines.flatMap(({ kind, points }) => {
    const isJoined = (/** @type {number} */ index) => {
      const [[before] = [], [time] = []] = [points[index - 1], points[index]];
      return before !== undefined && time !== undefined && (kind === "limit" || time - before <= step * 1.5);
    };
    const places = points.map(
      ([time, value]) => `${(Math.max(time - start, 0) / (end - start)) * 100},${100 - (value / top) * 100}`,
    );
    const line = places.map((at, index) => `${isJoined(index) ? "L" : "M"}${at}`);
    const dots = places.filter((_, index) => !isJoined(index) && !isJoined(index + 1)).map((at) => `M${at}h0`);
    return [svg("path", { class: kind, d: line.join("") }), svg("path", { class: `${kind} dots`, d: dots.join("") })];
  });
  const summary = `${format(latest)} last, ${format(peakOf(lines.slice(0, 1)))} at most`;
  const frame = { class: "chart", viewBox: "0 0 100 100", preserveAspectRatio: "none" };
  return h(
    "figure",
    {},
    h("figcaption", {}, h("strong", {}, heading), h("span", { class: "quiet" }, summary)),
    h("div", { class: "axis" }, format(top)),
    svg("svg", { ...frame, role: "img", "aria-label": `${heading}: ${summary}` }, paths.toReversed()),
    h(
      "div",
      { class: "axis" },
      h("span", {}, clock(start, "short")),
      lines.length > 1 && legend(lines.map(({ kind, name }) => [kind, name])),
      h("span", {}, "now"),
    ),
  );
};
