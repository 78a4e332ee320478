/** @import { Job } from "../../rpc.js" */
/** @import { Column } from "./table.js" */
import { number, sum } from "../core/format.js";
import { pathOf } from "../core/router.js";
import { html } from "../core/view.js";
import { aimText } from "./aim.js";
import { Clipped, Link, Quiet, Time } from "./layout.js";
import { labelOf, Meter, Status, toneOf } from "./status.js";

/** In the order in which they need attention. */
export const outcomes = /** @type {const} */ (["failed", "pending", "changed", "lost", "not_connected", "succeeded"]);

/** @param {string} outcome */
export const outcomeLook = (outcome) =>
  outcome === "pending" ? { label: "Running", tone: "idle" } : { label: labelOf(outcome), tone: toneOf(outcome) };

/** @param {Job} job */
export const minionCount = (job) => sum(outcomes.map((outcome) => job[outcome]));

/** @param {Job} job */
export const JobMeter = (job) =>
  Meter(
    outcomes
      .toSorted((a, b) => Number(a === "pending") - Number(b === "pending"))
      .map((outcome) => ({ ...outcomeLook(outcome), count: job[outcome] })),
  );

/** Making and applying a plan are filed as state.apply, and their minions' work is in jobs of its own. @param {Job} job */
export const jobTitle = ({ cmd, fun }) => (cmd === "plan" ? "Make a plan" : cmd === "apply" ? "Apply a plan" : fun);

/** @param {string} jid */
export const jobPath = (jid) => pathOf("activity", jid);

/** @type {Column<Job>[]} */
export const jobColumns = [
  { title: "Function", cell: (job) => html`${Link(jobPath(job.jid), jobTitle(job))} ${Quiet(Clipped(job.arguments))}` },
  { title: "Target", cell: (job) => Clipped(aimText(job.tgt)) || Quiet(job.cmd) },
  { title: "State", cell: (job) => Status(job.state) },
  { title: "Minions", look: "number", cell: (job) => number(minionCount(job)) },
  { title: "Outcomes", cell: JobMeter },
  { title: "User", cell: (job) => job.user },
  { title: "Started", cell: (job) => Time(job.start_time) },
];
