/** @import { Result } from "../../rpc.js" */
import { brief, count, number, sum } from "../core/format.js";
import { useCall, useLoad } from "../core/load.js";
import { here, minionPath } from "../core/router.js";
import { call } from "../core/rpc.js";
import { component, html, keyed } from "../core/view.js";
import { outcomeLook } from "./jobs.js";
import { Clipped, Fold, Link, Panel, Quiet, Time } from "./layout.js";
import { Await, Notice } from "./notices.js";
import { Return } from "./states.js";
import { Meter, Status } from "./status.js";
import { Pager, paging } from "./table.js";

/** Returns up to this size are fetched with their list, so that short ones can stand on their line. */
const inlineBytes = 100_000;

const explanations = new Map([
  ["not_connected", "It was not connected, and did not get the job."],
  ["lost", "It stopped answering. The job may have run."],
]);

/** @param {Result} result */
export const stateCounts = ({ states_failed, states_changed, states_passed }) =>
  Object.entries({ failed: states_failed, changed: states_changed, "already right": states_passed })
    .filter(([, n]) => n > 0)
    .map(([name, n]) => `${number(n)} ${name}`)
    .join(", ");

/** @param {import("../../rpc.js").Methods["ret.get_returns"]["args"]} args */
async function loadResults(args) {
  const list = await call("ret.get_returns", args);
  const size = sum(list.results.map((result) => result.size));
  return size > 0 && size < inlineBytes ? call("ret.get_returns", { ...args, full: true }) : list;
}

const Body = component(
  /** @param {{result: Result}} props */
  ({ result }) => {
    const { jid, master_id, minion_id } = result;
    const fetched = useCall("ret.get_returns", "return" in result || result.masked ? null : { jid, master_id, minion_id, full: true });
    if (result.masked)
      return Notice("warn", "This result may hold secrets. It is for the user who ran it, and for roles with pillar-read.");
    return "return" in result ? Return(result.return) : Await(fetched, (list) => Return(list.results[0]?.return));
  },
);

/** @param {Result} result */
function Progress({ progress }) {
  if (!progress) return Quiet("Waiting for its return");
  const { number: at, total, state, function: fun } = progress;
  return html`${Meter([
    { label: "done", tone: "busy", count: at - 1 },
    { label: "to go", tone: "idle", count: total - at + 1 },
  ])}
    ${Quiet(`${at} of ${total}`)}<span>${state}</span>${Clipped(fun)}`;
}

/** @param {Result} result @param {boolean} open */
function ResultLine(result, open) {
  const name = html`<strong class="name">${result.minion_id || result.master_id}</strong>`;
  if (result.outcome === "pending") return Fold({ summary: [name, Progress(result)] });
  if (explanations.has(result.outcome)) return Fold({ summary: [name, Quiet(explanations.get(result.outcome))] });
  const scalar = "return" in result && typeof result.return !== "object" && !result.masked ? brief(result.return) : null;
  const isShort = scalar !== null && scalar.length < 100 && !scalar.includes("\n");
  const status = result.retcode !== 0 && `exit status ${result.retcode} · `;
  const summary = html`${name}${isShort ? html`<code>${scalar}</code>` : Quiet(stateCounts(result))}<small class="push">${status}${Time(result.time)}</small>`;
  const inside = () => [
    Body({ result }),
    result.minion_id && html`<small>${Link(minionPath(result), `About ${result.minion_id}`)}</small>`,
  ];
  return Fold({ summary, open, inside: !isShort && inside });
}

/** The results of one outcome: the first few, or with `whole` all of them in pages. */
export const ResultGroup = component(
  /** @param {{jid: string, outcome: string, search?: string, whole: boolean, opened: number, pulse: number}} props */
  ({ jid, outcome, search, whole, opened, pulse }) => {
    const args = { jid, outcome, search, ...(whole ? paging() : { limit: 8 }) };
    const loaded = useLoad(() => loadResults(args), JSON.stringify(args), { pulse });
    const list = loaded.data;
    if (list?.count === 0 && !search && !whole) return null;
    const { label, tone } = outcomeLook(outcome);
    return Panel(
      { title: Status(outcome, label, tone), aside: list && Quiet(count(list.count, "result")) },
      Await(loaded, (list) => [
        list.results.map((result, i) => keyed(`${result.master_id}/${result.minion_id}`, ResultLine(result, i < opened))),
        whole
          ? Pager(list)
          : list.count > list.results.length && html`<div class="pager">${Link(here({ outcome }), `Show all ${number(list.count)}`)}</div>`,
      ]),
    );
  },
);
