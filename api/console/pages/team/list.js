// The paged list that each tab of the Team page is made of.

import { read, write } from "../../lib/api.js";
import { ask } from "../../lib/form.js";
import { shortened } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { loaded, paging, quiet, rowButton, table } from "../../lib/widgets.js";

/** @import { Parameters } from "../../lib/api.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../lib/widgets.js" */

/**
 * @template T
 * @param {string} path
 * @param {(Column<T> | false)[]} columns
 * @param {string} whenEmpty
 * @param {{keyOf?: (row: any) => string, filter?: () => Parameters}} [options]
 * @returns {Child}
 */
export function pagedList(path, columns, whenEmpty, { keyOf = (row) => row.id, filter } = {}) {
  const { range, pager } = paging();
  return loaded(
    query(() => read(path, { ...filter?.(), ...range() }), 5),
    (page) => [
      table(
        () => page().data,
        keyOf,
        columns,
        () => quiet(whenEmpty),
      ),
      pager(() => page().totalCount),
    ],
  );
}

/** @type {(action: string, name: () => string, consequence: string, path: string) => Child} */
export const deleteButton = (action, name, consequence, path) =>
  rowButton(action, name, () =>
    ask({
      heading: `${action} ${shortened(name())}?`,
      text: consequence,
      action,
      isDangerous: true,
      submit: () => write("DELETE", path),
    }),
  );
