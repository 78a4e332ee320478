/** @import { PlanChange, PlanDetails, PlanGroup, PlanMinion } from "../../rpc.js" */
import { count } from "../core/format.js";
import { useCall } from "../core/load.js";
import { link } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html, useEffect, useState } from "../core/view.js";
import { aimText } from "../parts/aim.js";
import { Some } from "../parts/data.js";
import { Ask, DeleteButton } from "../parts/dialog.js";
import { Button, Fields, Text, useDraft } from "../parts/fields.js";
import { jobPath } from "../parts/jobs.js";
import { Clipped, Code, Facts, Fold, Heading, Link, Panel, Quiet, Tags, Time } from "../parts/layout.js";
import { Await, Empty, Notice } from "../parts/notices.js";
import { Changes } from "../parts/states.js";
import { Status } from "../parts/status.js";
import { Proposal } from "./plans.js";

const Review = component(
  /** @param {{plan: PlanDetails, approves: boolean}} props */
  ({ plan, approves }) => {
    const { draft, bind } = useDraft({ comment: "", batch: "", wait: "" });
    const review = { plan_uuid: plan.uuid, comment: draft.comment };
    const comment = Text({ label: "Comment", rows: 2, ...bind("comment") });
    if (!approves)
      return Ask({
        title: `Reject ${plan.name}?`,
        submit: "Reject",
        look: "danger",
        body: comment,
        onSubmit: () => call("plan.reject", review),
      });
    return Ask({
      title: `Approve ${plan.name}?`,
      submit: "Approve and apply",
      onSubmit: () => call("plan.approve", { ...review, batch: draft.batch, batch_wait: draft.batch ? Number(draft.wait) : 0 }),
      body: [
        html`<p>It is applied at once, as you, and changes ${count(plan.changing, "minion")}. A minion whose plan has changed meanwhile does nothing.</p>`,
        comment,
        Fields(
          Text({ label: "Minions at a time", placeholder: "All", hint: "Such as 3 or 10%. It then stops at a failure.", ...bind("batch") }),
          Text({ label: "Seconds between batches", type: "number", min: 0, disabled: !draft.batch, ...bind("wait") }),
        ),
      ],
    });
  },
);

const Actions = component(
  /** @param {{plan: PlanDetails}} props */
  ({ plan }) => {
    const { me, show } = useSession();
    const isOpen = plan.state === "proposed" || plan.state === "planning";
    return [
      isOpen &&
        plan.proposer_uuid === me.uuid &&
        DeleteButton({
          verb: "Withdraw",
          name: plan.name,
          consequence: "Nobody can approve it then.",
          onDelete: () => call("plan.withdraw", { plan_uuid: plan.uuid }),
        }),
      plan.state === "proposed" &&
        plan.may_review && [
          Button("Reject", () => show(Review({ plan, approves: false })), { look: "danger" }),
          Button("Approve", () => show(Review({ plan, approves: true })), { look: "primary" }),
        ],
    ];
  },
);

/** @param {PlanChange} change */
function Change({ id, function: fun, at, sls, comment, changes, fails, unpredicted }) {
  const mark = fails ? Status("failed", "Would fail") : unpredicted ? Status("pending", "Unpredicted") : Status("changed", "Changes");
  return Fold({
    open: true,
    summary: html`${mark}<strong>${id}</strong>${Code(fun)}<small class="push">${at || sls}</small>`,
    inside: () => [comment && html`<pre class="quiet">${comment}</pre>`, Changes(changes)],
  });
}

/** @param {PlanGroup} group */
const Group = ({ minions, changes }) =>
  Panel(
    {
      title: `${changes.length > 0 ? count(changes.length, "change") : "Nothing to do"} on ${count(minions.length, "minion")}`,
      aside: html`<div>${Some({ items: minions, draw: (id) => Tags([id]), step: 8 })}</div>`,
    },
    Some({ items: changes, draw: Change }),
  );

/** @param {PlanMinion} minion */
const Outcome = ({ minion_id, status, jid, differences }) =>
  Fold({
    summary: html`${Status(status)}${jid ? Link(link(jobPath(jid), { search: minion_id }), minion_id) : minion_id}<pre class="quiet">${differences.join("\n")}</pre>`,
  });

/** @param {PlanDetails} plan @param {boolean} isOwn */
function Details(plan, isOwn) {
  const outcomes = plan.statuses
    .filter(({ status }) => status !== "planned")
    .sort((a, b) => Number(a.status === "applied") - Number(b.status === "applied"));
  return [
    Panel(
      { padded: true },
      Facts({
        State: Status(plan.state),
        Applies: Code(plan.sls.join(", ")) || "The highstate",
        Environment: plan.saltenv,
        Target: Clipped(aimText(plan.tgt)),
        Proposed: html`${plan.proposer}, ${Time(plan.proposed)}`,
        Reviewed: plan.reviewer && html`${plan.reviewer}, ${Time(plan.reviewed)}`,
        "At a time": plan.batch,
        "Reviewer's comment": plan.comment,
      }),
      plan.desc && html`<p>${plan.desc}</p>`,
    ),
    plan.state === "proposed" &&
      !plan.may_review &&
      Notice(
        "busy",
        isOwn
          ? "Someone else must approve this. Send them this page's address."
          : "To review this, you need a role that may apply these states to all of its minions.",
      ),
    plan.masked && Notice("warn", "The diffs are withheld from you, as they may hold secrets."),
    Some({
      items: plan.faults,
      step: 10,
      draw: (fault) => Notice("bad", html`<strong>${fault.minion_id || `Master ${fault.master_id}`}</strong>${fault.reason}`),
    }),
    outcomes.length > 0 &&
      Panel({ title: "Outcome", aside: Quiet(count(outcomes.length, "minion")) }, Some({ items: outcomes, draw: Outcome, step: 20 })),
    plan.state === "planning" && Panel({}, Empty("The minions are making their plans")),
    Some({ items: plan.groups, draw: Group, step: 20 }),
  ];
}

export const Plan = component(
  /** @param {{parts: string[]}} props */
  ({ parts: [plan_uuid] }) => {
    const { me } = useSession();
    const [isBusy, setBusy] = useState(false);
    const loaded = useCall("plan.get_plan", plan_uuid === "new" ? null : { plan_uuid }, { every: isBusy ? 1 : 15 });
    const plan = loaded.data;
    useEffect(() => setBusy(plan?.state === "planning" || plan?.state === "applying"), [plan]);
    if (plan_uuid === "new") return Proposal();
    return [
      Heading({ title: plan?.name ?? "Plan", parent: ["Plans", "/plans"], actions: plan && Actions({ plan }) }),
      Await(loaded, (plan) => Details(plan, plan.proposer_uuid === me.uuid)),
    ];
  },
);
