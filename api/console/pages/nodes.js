// A map of the nodes' GPUs by holder, for platform admins.

import { readAll } from "../lib/api.js";
import { each, h, when } from "../lib/dom.js";
import { bytes, count, isGpu, number, shortened } from "../lib/format.js";
import { query } from "../lib/query.js";
import { address } from "../lib/router.js";
import { memo } from "../lib/signals.js";
import { badge, empty, legend, loaded, quiet, workloadLink } from "../lib/widgets.js";
import { spaced } from "../lib/words.js";

/** @import { Node as ClusterNode, NodeHolder } from "berth" */
/** @import { Child } from "../lib/dom.js" */

/** The stylesheet has this many colours for organizations. */
const COLOURS = 8;
/** A node that shares its GPUs by time can advertise thousands. */
const MAX_SQUARES = 64;

/** @type {(amounts: Record<string, number>) => number} */
const gpusIn = (amounts) =>
  Object.entries(amounts).reduce((sum, [resource, amount]) => sum + (isGpu(resource) ? amount : 0), 0);

/** @type {(node: ClusterNode) => NodeHolder[]} */
const gpuHolders = (node) => node.workloads.filter(({ requests }) => gpusIn(requests) > 0);

/** @type {(node: () => ClusterNode, colourOf: (holder: NodeHolder) => string) => HTMLElement} */
const nodeCard = (node, colourOf) => {
  const squares = () => {
    /** @type {(length: number, kind: string, title: string) => HTMLElement[]} */
    const some = (length, kind, title) =>
      Array.from({ length: Math.min(length, MAX_SQUARES) }, () => h("span", { class: kind, title }));
    return [
      ...gpuHolders(node()).flatMap((holder) =>
        some(gpusIn(holder.requests), colourOf(holder), shortened(holder.workloadName)),
      ),
      ...some(gpusIn(node().usedByOthers), "others", "Not Berth's"),
      ...some(gpusIn(node().allocatable) - gpusIn(node().used), "free", "Free"),
    ].slice(0, MAX_SQUARES);
  };
  const use = () => {
    const { used, allocatable } = node();
    const gpus = gpusIn(allocatable) > 0 ? `${gpusIn(used)} of ${count(gpusIn(allocatable), "GPU")} · ` : "";
    return `${gpus}${number(used.cpu ?? 0)} of ${number(allocatable.cpu ?? 0)} CPU · ${bytes(used.memory ?? 0)} of ${bytes(allocatable.memory ?? 0)}`;
  };
  const holder = (/** @type {() => NodeHolder} */ row) =>
    h(
      "li",
      { class: () => colourOf(row()) },
      workloadLink(
        () => row().workloadId,
        () => row().workloadName,
      ),
      () => ` ${shortened(row().organizationName)}, ${count(gpusIn(row().requests), "GPU")}`,
    );
  return h(
    "section",
    { class: "card node", "aria-label": `${node().name} in ${node().cluster}` },
    h(
      "div",
      { class: "title" },
      h("h2", {}, h("a", { href: address("workloads", { node: node().name }) }, node().name)),
      when(
        () => node().status !== "ready",
        () => badge(() => spaced(node().status).toLowerCase()),
      ),
      h("small", {}, () =>
        [node().cluster !== "default" && node().cluster, ...node().flavors].filter(Boolean).join(" · "),
      ),
    ),
    h("div", { class: "gpus", "aria-hidden": true }, squares),
    quiet(use),
    h(
      "ul",
      {},
      each(
        () => gpuHolders(node()),
        (row) => row.workloadId,
        holder,
      ),
    ),
  );
};

/** @type {() => Child} */
export const nodeMap = () =>
  loaded(
    query(() => readAll("admin/nodes"), 5),
    (/** @type {() => ClusterNode[]} */ nodes) => {
      const organizations = memo(() =>
        [
          ...new Set(
            nodes()
              .flatMap(gpuHolders)
              .map((holder) => holder.organizationName),
          ),
        ].sort(),
      );
      const colour = (/** @type {string} */ name) => `team-${organizations().indexOf(name) % COLOURS}`;
      const sorted = () =>
        nodes().toSorted((one, other) => Math.sign(gpusIn(other.allocatable)) - Math.sign(gpusIn(one.allocatable)));
      const card = (/** @type {() => ClusterNode} */ node) =>
        nodeCard(node, (holder) => colour(holder.organizationName));
      return when(
        () => nodes().length > 0,
        () => [
          () =>
            legend([
              ...organizations().map((name) => /** @type {[string, string]} */ ([colour(name), shortened(name)])),
              ["others", "Not Berth's"],
              ["free", "Free"],
            ]),
          h(
            "div",
            { class: "nodes" },
            each(sorted, (node) => `${node.cluster}/${node.name}`, card),
          ),
        ],
        () => empty("No nodes.", "No worker has seen a cluster yet."),
      );
    },
  );
