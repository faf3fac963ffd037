// A workload's requests, errors, latency, CPU, memory and GPU use over time.

import { read } from "../../lib/api.js";
import { timeChart } from "../../lib/chart.js";
import { h } from "../../lib/dom.js";
import { bytes, number, percent, rough } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { option } from "../../lib/router.js";
import { memo } from "../../lib/signals.js";
import { card, loaded, menuFilter } from "../../lib/widgets.js";
import { requestsOf, wantedReplicas } from "../workload-rows.js";

/** @import { ResourceSample, Series } from "berth" */
/** @import { Line } from "../../lib/chart.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Subject } from "./index.js" */

const MINUTE_MS = 60_000;
const NO_REQUESTS = "It had no requests.";
const NOT_MEASURED = "Nothing was measured. The cluster needs a metrics-server.";
/** @type {Record<string, string>} */
const RANGES = { 60: "The last hour", 360: "The last 6 hours", 1440: "The last day" };

/** @type {(path: string, minutes: number, isService: boolean) => Promise<{start: number, end: number, step: number, samples: ResourceSample[], series: Line["points"][]}>} */
const load = async (path, minutes, isService) => {
  const end = Math.floor(Date.now() / MINUTE_MS) * MINUTE_MS;
  const [start, stepMinutes] = [end - minutes * MINUTE_MS, minutes > 60 ? 5 : 1];
  const range = { startTime: new Date(start).toISOString(), resolution: `PT${stepMinutes}M` };
  /** @type {(metric: string, responseTimeQuantile?: number) => Promise<Line["points"]>} */
  const series = async (metric, responseTimeQuantile) => {
    /** @type {Pick<Series, "buckets">} */
    const { buckets } = isService
      ? await read(`${path}/stats/${metric}`, { ...range, responseTimeQuantile })
      : { buckets: [] };
    return buckets.map(({ period, value }) => [Date.parse(period.start), value]);
  };
  const [history, ...all] = await Promise.all([
    read(`${path}/resourceHistory`, { minutes }),
    series("requestsPerMinute"),
    series("totalErrorRate"),
    series("responseTime", 0.5),
    series("responseTime", 0.95),
  ]);
  return { start, end, step: stepMinutes * MINUTE_MS, samples: history.data, series: all };
};

/** @type {(subject: Subject) => Child} */
export const metricsCard = ({ path, workload }) => {
  const [range, isService] = [option("minutes"), workload().type !== "job"];
  const figures = query(() => load(path, Object.hasOwn(RANGES, range()) ? Number(range()) : 60, isService), 10);
  const reserved = memo(() => {
    const [{ cpu, memoryBytes }, replicas] = [requestsOf(workload()), wantedReplicas(workload())];
    return !workload().job?.tasks && { cpu: cpu * replicas, memoryBytes: memoryBytes * replicas };
  });
  /** @type {(data: Awaited<ReturnType<typeof load>>) => Child} */
  const charts = ({ samples, series: [requests = [], errors = [], median = [], slowest = []], ...axis }) => {
    /** @type {(field: "cpu" | "memoryBytes" | "gpuPercent") => Line} */
    const used = (field) => ({
      name: "Used",
      kind: "used",
      points: samples.flatMap((sample) =>
        typeof sample[field] === "number" ? [[Date.parse(sample.time), sample[field]]] : [],
      ),
    });
    /** @type {(field: "cpu" | "memoryBytes") => Line[]} */
    const withReserved = (field) => {
      const amount = (reserved() || undefined)?.[field];
      return amount
        ? [
            used(field),
            {
              name: "Reserved",
              kind: "limit",
              points: [
                [axis.start, amount],
                [axis.end, amount],
              ],
            },
          ]
        : [used(field)];
    };
    const latencies = [
      { name: "Median", kind: "used", points: median },
      { name: "95th percentile", kind: "borrowed", points: slowest },
    ];
    return [
      isService && [
        timeChart(
          "Requests a minute",
          [{ name: "Requests", kind: "used", points: requests }],
          axis,
          rough,
          NO_REQUESTS,
        ),
        timeChart(
          "Errors",
          [{ name: "Errors", kind: "exhausted", points: errors }],
          axis,
          (share) => percent(share * 100),
          NO_REQUESTS,
        ),
        timeChart("Latency", latencies, axis, (value) => `${number(value)} ms`, NO_REQUESTS),
      ],
      timeChart("CPU", withReserved("cpu"), axis, number, NOT_MEASURED),
      timeChart("Memory", withReserved("memoryBytes"), axis, bytes, NOT_MEASURED),
      used("gpuPercent").points.length > 0 && timeChart("GPU", [used("gpuPercent")], axis, percent, ""),
    ];
  };
  return card(
    ["Metrics", menuFilter("Range", "minutes", () => Object.entries(RANGES), "60")],
    loaded(figures, (data) => h("div", { class: "charts" }, () => charts(data()))),
  );
};
