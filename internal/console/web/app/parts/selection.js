/** @import { Column } from "./table.js" */
import { count } from "../core/format.js";
import { link } from "../core/router.js";
import { useState } from "../core/view.js";
import { aimQuery } from "./aim.js";
import { Check, LinkButton } from "./fields.js";

/** @typedef {{master_id: string, minion_id: string}} Named */

/** @param {Named} minion */
const keyOf = (minion) => JSON.stringify([minion.master_id, minion.minion_id]);

/** Check boxes for the minions in a table. Only those in sight count as chosen. @template {Named} T @param {T[]} rows */
export function useSelection(rows) {
  const [keys, setKeys] = useState(/** @type {string[]} */ ([]));
  const chosen = rows.filter((row) => keys.includes(keyOf(row)));
  /** @type {Column<T>} */
  const column = {
    title: "",
    look: "narrow",
    head: Check({
      label: "Select all on this page",
      unlabelled: true,
      value: chosen.length === rows.length,
      onChange: (on) => setKeys(on ? rows.map(keyOf) : []),
    }),
    cell: (row) =>
      Check({
        label: `Select ${row.minion_id}`,
        unlabelled: true,
        value: chosen.includes(row),
        onChange: (on) => setKeys(on ? [...keys, keyOf(row)] : keys.filter((key) => key !== keyOf(row))),
      }),
  };
  return { chosen, column };
}

/** A list, unless it would take a comma in an id for the end of that id. @param {string[]} ids */
function targetOf(ids) {
  if (!ids.some((id) => id.includes(","))) return { tgt: ids.join(","), tgt_type: "list" };
  return { tgt: `(${ids.map((id) => id.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|")})$`, tgt_type: "pcre" };
}

/** Targets for just these minions, by master. @param {Named[]} minions */
export const aimAt = (minions) =>
  Object.fromEntries(
    [...Map.groupBy(minions, (minion) => minion.master_id)].map(([master, own]) => [
      master,
      targetOf(own.map((minion) => minion.minion_id)),
    ]),
  );

/** A link to the page that runs a command, with these minions as its target. @param {Named[]} minions */
export const runLink = (minions, fun = "") => link("/run", { ...aimQuery(aimAt(minions)), fun });

/** @param {Named[]} minions */
export const RunOn = (minions) =>
  minions.length > 0 && LinkButton(`Run on ${count(minions.length, "minion")}`, runLink(minions), "primary");
