// The volumes that Berth manages for the organization.

import { write } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ask } from "../../lib/form.js";
import { bytes } from "../../lib/format.js";
import * as parse from "../../lib/parse.js";
import { badge, button, card, column } from "../../lib/widgets.js";
import { deleteButton, pagedList } from "./list.js";

/** @import { ManagedVolume } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../lib/widgets.js" */
/** @import { Viewer } from "../../main.js" */

/** @type {(text: string) => string} */
const parseName = (text) => {
  if (/^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(text)) return text;
  throw new Error("Use lowercase letters, digits, dots and dashes.");
};

const add = () =>
  ask({
    heading: "New volume",
    action: "Create",
    fields: [
      { name: "name", label: "Name", parse: parseName, status: 409 },
      { name: "size", label: "Size", parse: parse.size("Gi"), status: 403, hint: "Such as 100Gi." },
      { name: "shared", label: "Several nodes can mount it at once", value: false },
    ],
    submit: (values) => write("POST", "volumes", values),
  });

/** @type {(viewer: Viewer) => Child} */
export const volumesTab = ({ isAdmin }) => {
  /** @type {(Column<ManagedVolume> | false)[]} */
  const columns = [
    column("Name", (volume) => volume.name),
    { heading: "Status", cell: (row) => [badge(() => row().status), h("small", {}, () => row().failure)] },
    column("Size", (volume) => bytes(volume.size), true),
    column("Mounted by", (volume) => (volume.shared ? "Several nodes" : "One node at a time")),
    column("Cluster", (volume) => volume.cluster),
    isAdmin && {
      heading: "Actions",
      cell: (row) =>
        deleteButton(
          "Delete",
          () => row().name,
          "All its data is deleted. This cannot be undone.",
          `volumes/${row().id}`,
        ),
    },
  ];
  return card(
    ["Volumes", isAdmin && button("New volume", add, { kind: "primary" })],
    pagedList("volumes", columns, "There are no volumes."),
  );
};
