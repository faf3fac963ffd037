// Makes a workload from an image, after showing what admission would decide.

import { readAll, write } from "../lib/api.js";
import { h, when } from "../lib/dom.js";
import { Form } from "../lib/form.js";
import { count } from "../lib/format.js";
import * as parse from "../lib/parse.js";
import { query } from "../lib/query.js";
import { address } from "../lib/router.js";
import { signal, untracked } from "../lib/signals.js";
import { randomToken } from "../lib/sso.js";
import { card, facts, loaded, title } from "../lib/widgets.js";
import { plain } from "../lib/words.js";
import { bundleChoices, containerFields, containerOf, loadOffers, queueChoices } from "./container-form.js";

/** @import { Queue, WorkloadPreview } from "berth" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Field, Values } from "../lib/form.js" */
/** @import { Offers } from "./container-form.js" */

/** @type {(values: Values) => object} */
const bodyOf = (values) => {
  const { name, type, resourceBundles, replicaCount, queue, imagePullCredentialIds: login } = values;
  const spec = { containerGroups: [{ containers: [containerOf(values)] }] };
  return {
    name,
    // A workload that runs a draft can expire, which nobody would expect of one made here.
    artifact: { name, type, status: "locked", spec, imagePullCredentialIds: login ? [login] : [] },
    runtime: { containerGroups: [{ resourceBundles: resourceBundles ? [resourceBundles] : [], replicaCount }] },
    scheduling: { queue },
  };
};

/** @type {(preview: WorkloadPreview) => Child} */
const verdict = ({ admitted, reasons, evictions, moves, queue, flavor, nodes }) => [
  h("p", {}, h("strong", {}, admitted ? "It would start now." : "It would wait.")),
  reasons.map(({ message }) => h("p", {}, plain(message))),
  evictions.length > 0 && h("p", {}, `It would preempt ${count(evictions.length, "workload")}.`),
  moves > 0 && h("p", {}, `${count(moves, "replica")} of other services would move to make room.`),
  facts([
    ["Queue", () => queue],
    ["Flavor", () => flavor],
    ["Nodes", () => [...new Set(nodes)].join(", ")],
  ]),
];

/** @type {(offers: Offers, queues: Queue[]) => Child} */
const formFor = (offers, queues) => {
  const [checked, setChecked] = signal(
    /** @type {{preview: WorkloadPreview, body: string, key: string} | undefined} */ (undefined),
  );
  /** @type {Field[]} */
  const fields = [
    { name: "name", label: "Name", status: 409 },
    {
      name: "type",
      label: "Type",
      choices: [
        ["service", "Service, which answers requests"],
        ["job", "Job, which runs to its end"],
      ],
    },
    ...containerFields(offers, (typed) => typed.type === "service"),
    {
      name: "resourceBundles",
      label: "Bundle",
      value: offers.bundles.find(({ isDefault }) => isDefault)?.id,
      choices: bundleChoices(offers.bundles),
    },
    { name: "replicaCount", label: "Replicas", value: 1, parse: parse.whole(1) },
    { name: "queue", label: "Queue", choices: queueChoices(queues) },
  ];
  const actions = [
    h(
      "div",
      { role: "status", class: "verdict" },
      when(checked, (done) => () => card("Verdict", verdict(done().preview))),
    ),
    h("button", { class: "primary" }, () => (checked() ? "Create" : "Check")),
  ];
  const form = new Form(fields, actions, async (values) => {
    const [body, earlier] = [bodyOf(values), checked()];
    if (earlier?.body !== JSON.stringify(body)) {
      const preview = await write("POST", "workloads/dryRun?uniqueName=true", body);
      return setChecked({ preview, body: JSON.stringify(body), key: randomToken() });
    }
    // The key makes it safe to press Create again after an answer was lost.
    const { id } = await write("POST", "workloads?uniqueName=true", body, { "Idempotency-Key": earlier.key });
    location.assign(address(`workloads/${id}`));
  });
  form.element.addEventListener("input", () => setChecked(undefined));
  return form.element;
};

/** @type {() => Child} */
export const newWorkloadPage = () => [
  title("New workload"),
  h(
    "div",
    { class: "card form" },
    loaded(
      query(() => Promise.all([loadOffers(), readAll("queues")]), 3600),
      (data) => formFor(...untracked(data)),
    ),
  ),
];
