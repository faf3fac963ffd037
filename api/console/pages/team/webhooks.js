// Webhooks, and whether their messages arrive.

import { write } from "../../lib/api.js";
import { h, keyed } from "../../lib/dom.js";
import { ask, showSecret } from "../../lib/form.js";
import { moment, shortened } from "../../lib/format.js";
import * as parse from "../../lib/parse.js";
import { address, option, setOptions } from "../../lib/router.js";
import { badge, button, buttons, card, column, rowButton, timeAgo } from "../../lib/widgets.js";
import { deleteButton, pagedList } from "./list.js";

/** @import { Webhook, WebhookDelivery, WebhookTopic } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../lib/widgets.js" */
/** @import { Viewer } from "../../main.js" */

/** @type {Record<WebhookTopic, string>} */
const TOPICS = {
  "workload.failed": "Failures",
  "workload.rolledBack": "Rollbacks",
  "workload.preempted": "Preemptions",
  "workload.idle": "Idle GPUs",
  "workload.stopped": "Stops by the platform",
  "budget.warning": "Budgets at 80%",
  "budget.exhausted": "Budgets used up",
  ping: "Test",
};

/** @type {(isPlatformAdmin: boolean) => void} */
const add = (isPlatformAdmin) => {
  const topics = Object.entries(TOPICS).filter(([name]) => name !== "ping");
  ask({
    heading: "New webhook",
    action: "Create",
    fields: [
      { name: "name", label: "Name" },
      { name: "url", label: "Address", parse: parse.url, hint: "A platform admin must have allowed it." },
      {
        name: "allOrganizations",
        label: "Tell it of every organization",
        value: false,
        isShown: () => isPlatformAdmin,
      },
      { name: "everything", label: "Tell it of everything", value: true },
      ...topics.map(([name, label]) => ({
        name,
        label,
        value: false,
        isShown: (/** @type {any} */ typed) => !typed.everything,
      })),
    ],
    submit: async ({ name, url, allOrganizations, everything, ...chosen }) => {
      const topics = Object.keys(chosen).filter((topic) => chosen[topic]);
      if (!everything && topics.length === 0) throw new Error("Choose at least one thing to tell it of.");
      const { secret } = await write("POST", "webhooks", { name, url, allOrganizations, topics });
      return () => showSecret("The signing secret", secret);
    },
  });
};

/** @type {Column<Webhook>[]} */
const COLUMNS = [
  {
    heading: "Name",
    cell: (row) => [
      h("a", { href: address("team", { tab: "webhooks", webhook: row().id }) }, shortened(row().name)),
      h("small", {}, row().origin),
      h("small", { class: "fault" }, () => row().failure),
    ],
  },
  column(
    "Told of",
    ({ topics, allOrganizations }) =>
      `${topics.map((topic) => TOPICS[topic]).join(", ") || "Everything"}${allOrganizations ? ", in every organization" : ""}`,
  ),
  {
    heading: "Actions",
    cell: (row) =>
      buttons(
        rowButton(
          "Test",
          () => row().name,
          () => write("POST", `webhooks/${row().id}/ping`).then(() => setOptions({ webhook: row().id })),
        ),
        deleteButton(
          "Delete",
          () => row().name,
          "The messages that it has not received yet are dropped.",
          `webhooks/${row().id}`,
        ),
      ),
  },
];

/** @type {Column<WebhookDelivery>[]} */
const DELIVERY_COLUMNS = [
  { heading: "When", cell: (row) => timeAgo(() => row().createdAt) },
  column("About", (delivery) => TOPICS[delivery.topic]),
  { heading: "Status", cell: (row) => [badge(() => row().status), h("small", {}, () => row().failure)] },
  column("Attempts", (delivery) => delivery.attempts, true),
  column("Next attempt", ({ nextAttemptAt }) => nextAttemptAt && moment(nextAttemptAt)),
];

/** @type {(viewer: Viewer) => Child} */
export const webhooksTab = ({ isPlatformAdmin }) =>
  keyed(option("webhook"), (id) =>
    id
      ? card(
          ["Deliveries", h("a", { href: address("team", { tab: "webhooks" }) }, "All webhooks")],
          pagedList(`webhooks/${encodeURIComponent(id)}/deliveries`, DELIVERY_COLUMNS, "It has had no messages."),
        )
      : card(
          ["Webhooks", button("New webhook", () => add(isPlatformAdmin), { kind: "primary" })],
          pagedList("webhooks", COLUMNS, "There are no webhooks."),
        ),
  );
