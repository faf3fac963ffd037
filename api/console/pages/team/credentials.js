// The organization's credentials. Their secrets can be set and replaced, but never read.

import { readForEdit, write } from "../../lib/api.js";
import { ask, edit } from "../../lib/form.js";
import { shortened } from "../../lib/format.js";
import { button, buttons, card, column, rowButton, timeAgo } from "../../lib/widgets.js";
import { spaced } from "../../lib/words.js";
import { deleteButton, pagedList } from "./list.js";

/** @import { Credential, CredentialType } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Field } from "../../lib/form.js" */
/** @import { Column } from "../../lib/widgets.js" */

/** @type {Record<CredentialType, [label: string, fields: string[]]>} */
const TYPES = {
  api_token: ["API token", ["apiToken"]],
  container_registry: ["Registry login", ["server", "user", "password"]],
  basic: ["Username and password", ["user", "password"]],
  bearer: ["Bearer token", ["token"]],
  oauth: ["OAuth", ["token", "refreshToken"]],
  s3: ["Amazon S3", ["awsAccessKeyId", "awsSecretAccessKey", "awsSessionToken"]],
  gcp: ["Google Cloud", ["gcpKey"]],
  azure: ["Azure storage", ["azureConnectionString"]],
  azure_service_principal: ["Azure service principal", ["azureTenantId", "clientId", "clientSecret"]],
  databricks_access_token_account: ["Databricks", ["databricksAccessToken"]],
  snowflake_key_pair_user_account: ["Snowflake key pair", ["user", "privateKeyStr", "passphrase"]],
};
const OPTIONAL = ["refreshToken", "awsSessionToken", "passphrase"];
/** @type {Record<string, Partial<Field>>} */
const SPECIAL = {
  server: { kind: undefined, hint: "Such as registry.example:5000." },
  user: { kind: undefined },
  gcpKey: { kind: "lines", label: "Service account key" },
  privateKeyStr: { kind: "lines", label: "Private key" },
};

/** @type {(name: string) => Field} */
const secretField = (name) => ({
  name,
  label: spaced(name).replace("Aws", "AWS"),
  kind: "password",
  isOptional: OPTIONAL.includes(name),
  ...SPECIAL[name],
});

const add = () => {
  const names = new Set(Object.values(TYPES).flatMap(([, fields]) => fields));
  /** @type {Field[]} */
  const secrets = [...names].map((name) => ({
    ...secretField(name),
    isShown: (typed) => TYPES[/** @type {CredentialType} */ (typed.credentialType)][1].includes(name),
  }));
  ask({
    heading: "New credential",
    fields: [
      { name: "name", label: "Name", status: 409 },
      { name: "credentialType", label: "Type", choices: Object.entries(TYPES).map(([type, [label]]) => [type, label]) },
      ...secrets,
    ],
    submit: (values) => write("POST", "credentials", values),
  });
};

/** @type {(credential: Credential) => Promise<void>} */
const change = ({ credentialId, credentialType, name }) =>
  edit({
    heading: `Edit ${shortened(name)}`,
    text: "A secret that you leave empty keeps its value.",
    load: () => readForEdit(`credentials/${credentialId}`),
    fields: ({ value }) => [
      { name: "name", label: "Name", value: value.name, status: 409 },
      ...TYPES[credentialType][1].map((name) => ({ ...secretField(name), isOptional: true })),
    ],
    save: (values, { unchanged }) => write("PATCH", `credentials/${credentialId}`, values, unchanged),
  });

/** @type {Column<Credential>[]} */
const COLUMNS = [
  column("Name", (credential) => shortened(credential.name)),
  column("Type", (credential) => TYPES[credential.credentialType][0]),
  { heading: "Created", cell: (row) => timeAgo(() => row().creationDate) },
  {
    heading: "Actions",
    cell: (row) =>
      buttons(
        rowButton(
          "Edit",
          () => row().name,
          () => change(row()),
        ),
        deleteButton("Delete", () => row().name, "This cannot be undone.", `credentials/${row().credentialId}`),
      ),
  },
];

/** @type {() => Child} */
export const credentialsTab = () =>
  card(
    ["Credentials", button("New credential", add, { kind: "primary" })],
    pagedList("credentials", COLUMNS, "There are no credentials.", { keyOf: (row) => row.credentialId }),
  );
