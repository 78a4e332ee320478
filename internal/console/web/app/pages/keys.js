/** @import { Minion } from "../../rpc.js" */
import { capital, count, sum } from "../core/format.js";
import { useCall } from "../core/load.js";
import { param } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html, keyed } from "../core/view.js";
import { Ask } from "../parts/dialog.js";
import { Button } from "../parts/fields.js";
import { filters, Search } from "../parts/filters.js";
import { Clipped, Code, Heading, Row, Tabs } from "../parts/layout.js";
import { MinionLink } from "../parts/minions.js";
import { Empty } from "../parts/notices.js";
import { useSelection } from "../parts/selection.js";
import { PagedTable, paging } from "../parts/table.js";

const states = [
  { name: "pending", changes: ["accept", "reject", "delete"], about: "A new minion appears here when it first dials its master." },
  { name: "accepted", changes: ["reject", "delete"], about: "Accept a pending key, and its minion can be given commands." },
  { name: "rejected", changes: ["accept", "delete"], about: "A rejected key stays out until it is accepted or deleted." },
  { name: "denied", changes: ["accept", "delete"], about: "A key is denied when its id already belongs to another key." },
];

const consequences = new Map([
  [
    "accept",
    "An accepted minion gets commands, files and pillar. Compare each fingerprint with that from salt-call --local key.finger on its host.",
  ],
  ["reject", "A rejected minion gets nothing, and cannot ask again."],
  ["delete", "A minion that is still running will ask again, and its key will then be pending."],
]);

/** @param {string} state @param {Minion[]} minions */
async function changeKeys(state, minions) {
  const include_denied = state !== "delete" && minions.some((minion) => minion.key_state === "denied");
  const answers = await call("minions.set_minion_key_state", {
    state,
    include_denied,
    minions: minions.map((minion) => [minion.master_id, minion.minion_id]),
  });
  const failures = answers.filter((answer) => !answer.success);
  if (failures.length > 0)
    throw new Error(failures.map((answer) => `Master ${answer.master_id}: ${answer.error || "no answer yet"}`).join("\n"));
}

/** @param {string} change @param {Minion[]} minions */
const Confirmation = (change, minions) =>
  Ask({
    title: `${capital(change)} ${count(minions.length, "key")}?`,
    submit: capital(change),
    look: change === "accept" ? "primary" : "danger",
    done: `${count(minions.length, "key")} ${change.replace(/e?$/, "ed")}.`,
    onSubmit: () => changeKeys(change, minions),
    body: html`<p>${consequences.get(change)}</p>
      <dl class="prints" tabindex="0">${minions.map((minion) => html`<dt>${minion.minion_id}</dt><dd>${Code(minion.fingerprint)}</dd>`)}</dl>`,
  });

const KeysInState = component(
  /** @param {(typeof states)[number]} state */ (state) => {
    const { may, show } = useSession();
    const counts = useCall("minions.get_minion_presence", {}, { every: 5 }).data;
    const list = useCall("minions.get_minion_key_state", { key_state: state.name, ...filters("search"), ...paging() }, { every: 5 });
    const { chosen, column } = useSelection(list.data?.results ?? []);
    const mayChange = may("minion-key-write");
    const tabs = states.map(({ name }, i) => ({
      value: i === 0 ? "" : name,
      label: capital(name),
      count: counts && sum(counts.filter((row) => row.key_state === name).map((row) => row.count)),
    }));
    return [
      Heading({
        title: "Keys",
        actions:
          chosen.length > 0 &&
          state.changes.map((change) =>
            Button(`${capital(change)} ${count(chosen.length, "key")}`, () => show(Confirmation(change, chosen))),
          ),
      }),
      Tabs("state", tabs),
      Row(Search({ label: "Search by id" })),
      PagedTable(list, {
        empty: Empty(`No ${state.name} keys${param("search") && " match"}`, state.about),
        columns: [
          mayChange && column,
          { title: "Minion", sort: "minion_id", cell: MinionLink },
          { title: "Master", sort: "master_id", cell: (minion) => minion.master_id },
          { title: "Fingerprint", cell: (minion) => Clipped(minion.fingerprint) },
          mayChange && {
            title: "",
            look: "narrow",
            cell: (minion) =>
              Row(
                state.changes.map((change) =>
                  Button(capital(change), () => show(Confirmation(change, [minion])), {
                    look: "plain",
                    name: `${capital(change)} ${minion.minion_id}`,
                  }),
                ),
              ),
          },
        ],
      }),
    ];
  },
);

/** Each tab starts afresh, or keys that were ticked to be accepted would be ticked to be deleted. */
export const Keys = component(() => {
  const state = states.find(({ name }) => name === param("state")) ?? states[0];
  return keyed(state.name, KeysInState(state));
});
