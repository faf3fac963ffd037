// A workload's requests in each of the last sixty minutes.

import { read } from "./api.js";
import { empty, h, svg } from "./dom.js";
import { clock, number } from "./format.js";

/** @import { Series } from "berth" */

const MINUTES = 60;

/** @type {(path: string) => Promise<Node[]>} */
export const requestChart = async (path) => {
  const startTime = new Date(Date.now() - (MINUTES - 1) * 60_000).toISOString();
  /** @type {Series} */
  const { buckets } = await read(`${path}/stats/totalRequests?resolution=PT1M&startTime=${startTime}`);
  const total = buckets.reduce((sum, { value }) => sum + value, 0);
  if (total === 0) return [empty("No requests in the last hour.", "Calls to its endpoint are counted here.")];

  const peak = Math.max(...buckets.map(({ value }) => value));
  const bars = buckets.map(({ period, value }, index) => {
    const height = (value / peak) * 100;
    const x = MINUTES - buckets.length + index;
    const label = svg("title", {}, `${clock(period.start, "short")}: ${number(value)}`);
    return svg("rect", { x, y: 100 - height, width: 0.8, height }, label);
  });
  const summary = `${number(total)} in the last hour, at most ${number(peak)} a minute`;
  const frame = { class: "chart", viewBox: `0 0 ${MINUTES} 100`, preserveAspectRatio: "none" };
  return [
    h("p", {}, summary),
    svg("svg", { ...frame, role: "img", "aria-label": summary }, ...bars),
    h("div", { class: "axis quiet" }, h("span", {}, clock(startTime, "short")), h("span", {}, "now")),
  ];
};
