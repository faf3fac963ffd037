// Budgets in GPU-hours and money. Platform admins can add, change and delete them.

import { readAll, readForEdit, write } from "../lib/api.js";
import { ask, edit } from "../lib/form.js";
import { money, number, rough, shortened, utcDate } from "../lib/format.js";
import * as parse from "../lib/parse.js";
import { query } from "../lib/query.js";
import { badge, button, buttons, card, column, loaded, meter, quiet, rowButton, table } from "../lib/widgets.js";
import { spaced } from "../lib/words.js";

/** @import { BudgetTerms, SpendingBudget } from "berth" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Field } from "../lib/form.js" */
/** @import { Choice } from "../lib/widgets.js" */

const STATES = { ok: "within budget", warning: "nearly spent", exhausted: "used up" };

/** @type {(budget: SpendingBudget) => string} */
const nameOf = ({ queue, organizationName, period }) =>
  `${queue ? `Queue ${queue}` : shortened(organizationName ?? "")}, each ${period}`;

/** @type {(budget: SpendingBudget) => HTMLElement} */
export const budgetMeter = (budget) => {
  const { terms, spent, state, percentSpent } = budget;
  const figures = [
    typeof terms.gpuHours === "number" && `${rough(spent.gpuHours)} of ${number(terms.gpuHours)} GPU-hours`,
    typeof terms.cost === "number" && `cost ${money(spent.cost)} of ${money(terms.cost)}`,
    state !== "ok" && `resets ${utcDate(spent.resetsAt)}`,
  ];
  const label = [nameOf(budget), " ", state !== "ok" && badge(() => STATES[state])];
  return meter(
    label,
    figures.filter(Boolean).join(", "),
    [[state === "ok" ? "used" : state, Math.min(percentSpent, 100)]],
    100,
  );
};

/** @type {(terms?: BudgetTerms) => Field[]} */
const termFields = (terms) => [
  {
    name: "gpuHours",
    label: "GPU-hours",
    value: terms?.gpuHours,
    isOptional: true,
    parse: parse.decimal,
    hint: "Give GPU-hours, a cost or both.",
  },
  {
    name: "cost",
    label: "Cost",
    value: terms?.cost,
    isOptional: true,
    parse: parse.decimal,
    hint: "At the flavors' prices.",
  },
  {
    name: "whenExhausted",
    label: "When it is used up",
    value: terms?.whenExhausted,
    choices: [
      ["wait", "New work waits"],
      ["stop", "New work waits, and running work stops"],
    ],
  },
];

const add = async () => {
  const [organizations, queues] = await Promise.all([readAll("admin/organizations"), readAll("queues")]);
  /** @type {Choice[]} */
  const owners = [
    ...organizations
      .map(({ id, name }) => /** @type {Choice} */ ([`organizationId:${id}`, name]))
      .sort(([, one], [, other]) => one.localeCompare(other)),
    ...queues.map(({ name }) => /** @type {Choice} */ ([`queue:${name}`, `Queue ${name}`])),
  ];
  ask({
    heading: "New budget",
    text: "What has been spent since the period began counts against it.",
    fields: [
      { name: "owner", label: "For", choices: owners },
      {
        name: "period",
        label: "Period",
        value: "month",
        status: 409,
        choices: ["day", "week", "month", "quarter", "year"].map((period) => [period, spaced(period)]),
      },
      ...termFields(),
    ],
    submit: ({ owner, period, ...terms }) =>
      write("POST", "admin/budgets", { ...Object.fromEntries([owner.split(":")]), period, terms }),
  });
};

/** @type {(budget: SpendingBudget) => Promise<void>} */
const change = (budget) =>
  edit({
    heading: `Budget: ${nameOf(budget)}`,
    load: () => readForEdit(`admin/budgets/${budget.id}`),
    fields: ({ value }) => termFields(value.terms),
    save: (terms, { unchanged }) => write("PUT", `admin/budgets/${budget.id}/terms`, terms, unchanged),
  });

/** @type {(budget: SpendingBudget) => void} */
const remove = (budget) =>
  ask({
    heading: `Delete the budget of ${nameOf(budget)}?`,
    text: "The work that waits for it may start.",
    action: "Delete",
    isDangerous: true,
    submit: () => write("DELETE", `admin/budgets/${budget.id}`),
  });

/** @type {(isPlatformAdmin: boolean) => Child} */
export const budgetsCard = (isPlatformAdmin) =>
  card(
    ["Budgets", isPlatformAdmin && button("New budget", add)],
    loaded(
      query(() => readAll("budgets"), 5),
      (/** @type {() => SpendingBudget[]} */ budgets) =>
        table(
          budgets,
          (budget) => budget.id,
          [
            column("Spent", budgetMeter),
            column("Resets", (budget) => utcDate(budget.spent.resetsAt)),
            column("When used up", (budget) =>
              budget.terms.whenExhausted === "stop" ? "Running work stops" : "New work waits",
            ),
            isPlatformAdmin && {
              heading: "Actions",
              cell: (row) =>
                buttons(
                  rowButton(
                    "Edit",
                    () => nameOf(row()),
                    () => change(row()),
                  ),
                  rowButton(
                    "Delete",
                    () => nameOf(row()),
                    () => remove(row()),
                  ),
                ),
            },
          ],
          () => quiet("There are no budgets."),
        ),
    ),
  );
