/** @import { JobDetails } from "../../rpc.js" */
import { download } from "../core/download.js";
import { useFeed } from "../core/feed.js";
import { useAction, useCall } from "../core/load.js";
import { link, param } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html, keyed } from "../core/view.js";
import { aimQuery, aimText } from "../parts/aim.js";
import { Ask } from "../parts/dialog.js";
import { Button, Check, LinkButton, useDraft } from "../parts/fields.js";
import { filters, Search } from "../parts/filters.js";
import { JobMeter, jobTitle, minionCount, outcomeLook, outcomes } from "../parts/jobs.js";
import { Clipped, Code, Facts, Heading, Link, Panel, Row, Tabs, Time } from "../parts/layout.js";
import { Await, Empty, Notice, Problem } from "../parts/notices.js";
import { ResultGroup } from "../parts/results.js";
import { Status } from "../parts/status.js";

const Stop = component(
  /** @param {{jid: string}} props */
  ({ jid }) => {
    const { draft, bind } = useDraft({ kill: false });
    return Ask({
      title: "Stop this job?",
      submit: "Stop",
      look: "danger",
      done: "The minions were told to stop.",
      body: [
        "What it has already done stays done.",
        Check({ label: "Kill it", hint: "with SIGKILL, so that it cannot clean up", ...bind("kill") }),
      ],
      onSubmit: () => call("cmd.stop_cmd", { jid, ...draft }),
    });
  },
);

/** @param {JobDetails} job */
const isRunning = (job) => job.state === "queued" || job.state === "running";

const Actions = component(
  /** @param {{job: JobDetails}} props */
  ({ job }) => {
    const { me, may, show } = useSession();
    const { jid, cmd, fun } = job;
    const saving = useAction();
    const save = async () => download(`${jid}.json`, JSON.stringify(await call("ret.get_jid", { jid }), null, 2));
    return [
      Problem(saving.error),
      may("returner-read") && Button("Download JSON", () => saving.run(save)),
      may("cmd-run") &&
        ["local", "runner", "wheel"].includes(cmd) &&
        LinkButton("Run another like it", link("/run", { ...aimQuery(job.tgt), cmd, fun })),
      isRunning(job) &&
        cmd === "local" &&
        (job.user_uuid === me.uuid || may("cmd-stop")) &&
        Button("Stop", () => show(Stop({ jid })), { look: "danger" }),
    ];
  },
);

/** @param {JobDetails} job @param {number} pulse */
function Results(job, pulse) {
  const all = minionCount(job);
  if (all === 0 && (job.cmd === "plan" || job.cmd === "apply"))
    return Panel({}, Empty("This is a step of a plan", Link("/plans", "Its diffs and outcome are under Plans")));
  if (all === 0) {
    return Panel(
      {},
      isRunning(job)
        ? Empty("Waiting for a master to take it")
        : Empty("No results", "Its target matched no minion that you may see, or it was never sent."),
    );
  }
  const chosen = param("outcome");
  const present = outcomes.filter((outcome) => job[outcome] > 0 || outcome === chosen);
  const tabs = present.map((outcome) => ({ value: outcome, label: outcomeLook(outcome).label, count: job[outcome] }));
  /** @param {string} outcome */
  const opened = (outcome) => (all <= 3 || param("search") ? 3 : Number(outcome === "failed" || outcome === "changed"));
  return [
    all > 1 &&
      Row(
        Tabs("outcome", [{ value: "", label: "All", count: all }, ...tabs]),
        html`<div class="push">${Search({ label: "Search by minion" })}</div>`,
      ),
    present
      .filter((outcome) => !chosen || outcome === chosen)
      .map((outcome) =>
        keyed(
          outcome,
          ResultGroup({
            jid: job.jid,
            outcome,
            ...filters("search"),
            whole: Boolean(chosen) || present.length === 1,
            opened: opened(outcome),
            pulse,
          }),
        ),
      ),
  ];
}

export const Job = component(
  /** @param {{parts: string[]}} props */
  ({ parts: [jid] }) => {
    const { may } = useSession();
    const { pulse, live } = useFeed("ret.follow", may("returner-read") ? { jid } : null);
    const details = useCall("cmd.get_cmd_details", { jid }, { pulse, every: may("returner-read") ? undefined : 5 });
    return [
      Heading({
        title: details.data ? jobTitle(details.data) : jid,
        parent: ["Activity", "/activity"],
        actions: details.data && Actions({ job: details.data }),
      }),
      Await(details, (job) => [
        Panel(
          { padded: true },
          Facts({
            State: Status(job.state),
            Target: Clipped(aimText(job.tgt)),
            Arguments: Code(job.arguments),
            User: job.user,
            Started: Time(job.start_time),
            Id: Code(jid),
            Updates: isRunning(job) && Status(live ? "live" : "reconnecting"),
          }),
          JobMeter(job),
        ),
        job.masters.map(({ master_id, error }) => error && Notice("bad", `Master ${master_id}: ${error}`)),
        may("returner-read") && Results(job, pulse),
      ]),
    ];
  },
);
