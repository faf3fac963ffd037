// The fields that say what a workload runs, which the forms for a new and for a changed workload share.

import { readAll } from "../lib/api.js";
import { size } from "../lib/format.js";
import * as parse from "../lib/parse.js";

/** @import { Container, Credential, EnvironmentVariable, Queue, ResourceBundle } from "berth" */
/** @import { Field, Values } from "../lib/form.js" */
/** @import { Choice } from "../lib/widgets.js" */
/** @typedef {{bundles: ResourceBundle[], logins: Credential[]}} Offers */

/** @type {() => Promise<Offers>} */
export const loadOffers = async () => {
  const [bundles, logins] = await Promise.all([
    readAll("mlops/compute/bundles", { useCases: "workload" }),
    readAll("credentials", { types: "container_registry" }),
  ]);
  return { bundles, logins };
};

/** @type {(bundles: ResourceBundle[]) => Choice[]} */
export const bundleChoices = (bundles) =>
  bundles.map(({ id, gpuCount, cpuCount, memoryBytes }) => [
    id,
    `${id} (${size({ gpus: gpuCount, cpu: cpuCount, memoryBytes })})`,
  ]);

/**
 * A platform admin is also sent the queues that their own organization cannot use.
 * @type {(queues: Queue[]) => Choice[]}
 */
export const queueChoices = (queues) => [
  ["", "The default"],
  ...queues.flatMap(({ name, localQueues }) =>
    localQueues
      .filter((local) => local !== "default")
      .map((local) => /** @type {Choice} */ ([local, local === name ? name : `${local} (${name})`])),
  ),
];

/** @type {(variable: EnvironmentVariable) => boolean} */
const isPlain = ({ source }) => (source ?? "string") === "string";

/** @type {(offers: Offers, hasPort: (typed: Values) => boolean, container?: Container, logins?: string[]) => Field[]} */
export const containerFields = ({ logins }, hasPort, container, [login] = []) => {
  const variables = container?.environmentVars ?? [];
  const kept = variables.filter((variable) => !isPlain(variable)).map(({ name }) => name);
  return [
    { name: "imageUri", label: "Image", value: container?.imageUri, hint: "Such as registry.example/team/app:1.4" },
    {
      name: "imagePullCredentialIds",
      label: "Registry login",
      value: login,
      choices: [["", "None"], ...logins.map(({ credentialId, name }) => /** @type {Choice} */ ([credentialId, name]))],
      isShown: () => logins.length > 0,
    },
    {
      name: "entrypoint",
      label: "Command",
      kind: "lines",
      value: parse.commandText(container?.entrypoint ?? []),
      isOptional: true,
      parse: parse.command,
      hint: "Leave empty for the image's own.",
    },
    { name: "port", label: "Port", value: container?.port ?? 8080, parse: parse.whole(1, 65535), isShown: hasPort },
    {
      name: "environmentVars",
      label: "Variables",
      kind: "lines",
      value: parse.variablesText(variables.filter(isPlain)),
      isOptional: true,
      parse: parse.variables,
      hint: `One NAME=value on each line.${kept.length > 0 ? ` Those from credentials stay: ${kept.join(", ")}.` : ""}`,
    },
  ];
};

/** @type {(values: Values, present?: Container) => Container} */
export const containerOf = ({ imageUri, entrypoint, port, environmentVars }, present) => ({
  ...present,
  primary: true,
  imageUri,
  entrypoint,
  port: port ?? present?.port,
  environmentVars: [
    ...(environmentVars ?? []),
    ...(present?.environmentVars ?? []).filter((variable) => !isPlain(variable)),
  ],
  // Another image was not built from this source.
  ...(imageUri !== present?.imageUri && { imageBuildConfig: undefined, build: undefined }),
});
