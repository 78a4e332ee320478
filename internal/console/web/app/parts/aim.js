/** @import { Target } from "../../rpc.js" */
/** @import { Bound } from "./fields.js" */
import { count } from "../core/format.js";
import { useCall, useSettled } from "../core/load.js";
import { param, params } from "../core/router.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { Button, Fields, Select, Text } from "./fields.js";
import { Panel, Quiet } from "./layout.js";
import { MinionLink, systemOf } from "./minions.js";
import { Await, Empty } from "./notices.js";
import { Status } from "./status.js";
import { Table } from "./table.js";

/** @typedef {Record<string, Target>} Aim targets by master */
/** @typedef {{tgt: Aim, tgt_uuid: string}} Choice a saved target, or else an aim */

const kinds = [
  { kind: "glob", label: "Glob", example: "web*" },
  { kind: "list", label: "List", example: "web1,web2" },
  { kind: "grain", label: "Grain", example: "os:Debian" },
  { kind: "compound", label: "Compound", example: "web* and G@os:Debian" },
  { kind: "pcre", label: "Regular expression", example: "web\\d+" },
  { kind: "grain_pcre", label: "Grain expression", example: "os:(Debian|Ubuntu)" },
  { kind: "ipcidr", label: "Subnet", example: "10.0.0.0/24" },
  { kind: "nodegroup", label: "Node group", example: "frontends" },
];

/** @param {Aim} aim */
export const aimText = (aim) =>
  Object.entries(aim)
    .map(([master, { tgt, tgt_type }]) => `${master === "*" ? "" : master + ": "}${tgt}${tgt_type === "glob" ? "" : ` (${tgt_type})`}`)
    .join("; ");

/** An aim as parameters of an address, which choiceInAddress reads. @param {Aim} aim */
export const aimQuery = (aim) => ({
  master: Object.keys(aim),
  tgt: Object.values(aim).map((target) => target.tgt),
  tgt_type: Object.values(aim).map((target) => target.tgt_type),
});

/** @returns {Choice} */
export function choiceInAddress() {
  const masters = param("master") ? params("master") : ["*"];
  const targets = masters.map((master, i) => [master, { tgt: params("tgt")[i] ?? "", tgt_type: params("tgt_type")[i] ?? "glob" }]);
  return { tgt: Object.fromEntries(targets), tgt_uuid: param("tgt_uuid") };
}

/** @param {Choice} choice */
export const aimArguments = ({ tgt, tgt_uuid }) => (tgt_uuid ? { tgt_uuid } : { tgt });

export function useMasters() {
  const { may } = useSession();
  const masters = useCall("master.get_masters", may("master-read") ? { limit: 1000 } : null).data?.results ?? [];
  return masters.filter((master) => master.key_state === "accepted").map((master) => master.master_id);
}

export function useSavedTargets() {
  const { may } = useSession();
  const targets = useCall("tgt.get_target_group", may("target-read") ? { limit: 1000 } : null).data?.results ?? [];
  return targets.filter((target) => target.rights.includes("read"));
}

export const AimFields = component(
  /** @param {Bound<Aim>} props */
  ({ value, onChange }) => {
    const known = useMasters();
    const rows = Object.entries(value);
    const free = ["*", ...known].filter((master) => !Object.hasOwn(value, master));
    const lines = rows.map(([master, target], i) => {
      /** @param {string} name @param {Partial<Target>} changes */
      const set = (name, changes) => onChange(Object.fromEntries(rows.with(i, [name, { ...target, ...changes }])));
      const kind = kinds.find(({ kind }) => kind === target.tgt_type);
      return Fields(
        Text({
          label: "Target",
          wide: true,
          mono: true,
          required: true,
          placeholder: kind?.example,
          value: target.tgt,
          onChange: (tgt) => set(master, { tgt }),
        }),
        Select({
          label: "Match by",
          value: target.tgt_type,
          onChange: (tgt_type) => set(master, { tgt_type }),
          choices: [...kinds.map(({ kind, label }) => /** @type {[string, string]} */ ([kind, label])), ...(kind ? [] : [target.tgt_type])],
        }),
        (known.length > 1 || rows.length > 1) &&
          Select({
            label: "Master",
            value: master,
            onChange: (name) => set(name, {}),
            choices: [master, ...free].map((name) => [name, name === "*" ? "All" : name]),
          }),
      );
    });
    const add = () => onChange({ ...value, [free.at(-1) ?? "*"]: { tgt: "", tgt_type: "glob" } });
    const canAdd = known.length > 1 && free.length > 0;
    return [
      lines,
      (canAdd || rows.length > 1) &&
        html`<div class="row">
      ${canAdd && Button("Add a target for another master", add, { look: "plain" })}
      ${rows.length > 1 && Button("Remove the last", () => onChange(Object.fromEntries(rows.slice(0, -1))), { look: "plain" })}
    </div>`,
    ];
  },
);

export const TargetChooser = component(
  /** @param {Bound<Choice>} props */
  ({ value, onChange }) => {
    const saved = useSavedTargets().map((target) => /** @type {[string, string]} */ ([target.uuid, target.name]));
    if (value.tgt_uuid && !saved.some(([uuid]) => uuid === value.tgt_uuid)) saved.push([value.tgt_uuid, "One that you cannot see"]);
    return [
      saved.length > 0 &&
        Select({
          label: "Saved target",
          value: value.tgt_uuid,
          onChange: (tgt_uuid) => onChange({ ...value, tgt_uuid }),
          choices: [["", "None: write one below"], ...saved],
        }),
      !value.tgt_uuid && AimFields({ value: value.tgt, onChange: (tgt) => onChange({ ...value, tgt }) }),
    ];
  },
);

/** The minions that a target matches, as it is typed. */
export const Preview = component(
  /** @param {{choice: Choice}} props */
  ({ choice }) => {
    const { may } = useSession();
    const settled = useSettled(choice);
    const isWritten = settled.tgt_uuid || Object.values(settled.tgt).every((target) => target.tgt);
    const { data, error } = useCall("tgt.preview", isWritten && may("minion-read") ? { ...aimArguments(settled), limit: 12 } : null);
    if (!may("minion-read")) return null;
    if (!isWritten) return Panel({ title: "Matches" }, Empty("No target yet", "The minions that it matches appear here as you type."));
    return Panel(
      { title: "Matches", aside: html`<span role="status">${data && !error && count(data.count, "minion")}</span>` },
      Await(error ? { error } : { data }, ({ results, count: all }) => [
        Table(results, {
          columns: [
            { title: "Minion", cell: MinionLink },
            { title: "Presence", cell: (minion) => Status(minion.presence) },
            { title: "System", cell: systemOf },
          ],
          empty: Empty("No minion matches", "Only accepted minions that your roles reach are counted."),
        }),
        all > results.length && html`<div class="pager">${Quiet(`and ${count(all - results.length, "other")}`)}</div>`,
      ]),
    );
  },
);

/** @returns {Choice} */
export const everyMinion = () => ({ tgt: { "*": { tgt: "*", tgt_type: "glob" } }, tgt_uuid: "" });
