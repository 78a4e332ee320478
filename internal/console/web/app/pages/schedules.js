/** @import { Firing, Schedule as Saved } from "../../rpc.js" */
import { moment } from "../core/format.js";
import { useAction, useCall, useSettled } from "../core/load.js";
import { go, param, pathOf } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { aimArguments, choiceInAddress, TargetChooser } from "../parts/aim.js";
import { Ask, DeleteButton } from "../parts/dialog.js";
import { Button, Check, Fields, Form, LinkButton, Select, Text, useDraft } from "../parts/fields.js";
import { filters, Search } from "../parts/filters.js";
import { InputFields, inputValues, needsTarget } from "../parts/inputs.js";
import { jobPath } from "../parts/jobs.js";
import { Heading, Link, Panel, Quiet, Row, Split, Time } from "../parts/layout.js";
import { Await, Empty, Problem } from "../parts/notices.js";
import { Opened } from "../parts/saved.js";
import { ShareButton } from "../parts/sharing.js";
import { Status } from "../parts/status.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";
import { timingDraft, TimingFields, timingOf, timingText } from "../parts/timing.js";

/** @param {Firing} firing */
const FiringTime = ({ jid, time }) => (jid ? Link(jobPath(jid), Time(time)) : Time(time));

export const Schedules = component(() => {
  const { may } = useSession();
  const toggling = useAction();
  /** @param {Saved} schedule */
  const Toggle = ({ uuid, name, enabled, rights }) => {
    const verb = enabled ? "Disable" : "Enable";
    const toggle = () => toggling.run(() => call("schedule.update", { sched_uuid: uuid, enabled: !enabled }));
    return rights.includes("write") && Button(verb, toggle, { look: "plain", name: `${verb} ${name}` });
  };
  return [
    Heading({ title: "Schedules", actions: may("schedule-write") && LinkButton("New schedule", "/schedules/new", "primary") }),
    Row(Search({ label: "Search by name" })),
    Problem(toggling.error),
    PagedTable(useCall("schedule.get", { ...filters("search"), ...paging() }, { every: 10 }), {
      empty: NoRows("No schedules", html`A schedule runs a ${Link("/jobs", "saved job")} at set times.`),
      columns: [
        { title: "Name", cell: ({ uuid, name, rights }) => (rights.includes("read") ? Link(pathOf("schedules", uuid), name) : name) },
        { title: "When", cell: ({ schedule, rights }) => rights.includes("read") && timingText(schedule) },
        { title: "State", cell: ({ enabled, rights }) => rights.includes("read") && Status(enabled ? "enabled" : "disabled") },
        { title: "Next", cell: ({ next_time }) => Time(next_time) },
        { title: "Last", cell: ({ last }) => last && [Status(last.status), " ", FiringTime(last)] },
        { title: "Runs as", cell: ({ owner }) => owner },
        may("schedule-write") && { title: "", look: "narrow", cell: Toggle },
      ],
    }),
  ];
});

const Actions = component(
  /** @param {Saved} schedule */
  ({ uuid, name, owner_uuid, rights }) => {
    const { may, show } = useSession();
    const id = { sched_uuid: uuid };
    const runNow = async () => go(jobPath(await call("schedule.run_now", id)));
    return [
      may("schedule-write") &&
        ShareButton({
          name,
          owner: owner_uuid,
          load: () => call("schedule.get_access", id),
          save: (access_payload) => call("schedule.save_access", { ...id, access_payload }),
        }),
      may("schedule-delete") &&
        rights.includes("delete") &&
        DeleteButton({
          name,
          consequence: "Its saved job stays.",
          onDelete: () => call("schedule.remove", id).then(() => go("/schedules")),
        }),
      may("job-run") &&
        Button("Run now", () =>
          show(Ask({ title: `Run ${name} now?`, body: "It runs as you, and its next time stays.", submit: "Run", onSubmit: runNow })),
        ),
    ];
  },
);

const Firings = component(
  /** @param {{sched_uuid: string}} id */
  (id) =>
    PagedTable(useCall("schedule.get_history", { ...id, ...paging(), limit: 10 }, { every: 10 }), {
      empty: Empty("It has not fired yet"),
      columns: [
        { title: "Fired", cell: FiringTime },
        { title: "Outcome", cell: ({ status, detail }) => [Status(status), " ", Quiet(detail)] },
      ],
    }),
);

const Editor = component(
  /** @param {{saved?: Saved}} props */
  ({ saved }) => {
    const { may, tell } = useSession();
    const jobs = (useCall("job.get_jobs", { limit: 1000 }).data?.results ?? []).filter((job) => job.rights.includes("read"));
    const { draft, bind } = useDraft({
      name: saved?.name ?? "",
      enabled: saved?.enabled ?? true,
      revision: saved?.revision,
      job_uuid: saved?.job_uuid ?? param("job_uuid"),
      values: saved?.inputs ?? {},
      timing: timingDraft(saved?.schedule ?? { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone }),
      choice: { tgt_uuid: saved?.tgt_uuid ?? "", tgt: saved && Object.keys(saved.tgt).length > 0 ? saved.tgt : choiceInAddress().tgt },
    });
    const { name, enabled, revision, job_uuid } = draft;
    const job = jobs.find(({ uuid }) => uuid === job_uuid);
    const schedule = timingOf(draft.timing);
    const times = useCall("schedule.get_times", { schedule: useSettled(schedule) });
    const save = async () => {
      if (!job) throw new Error("choose a saved job");
      const where = needsTarget(job) ? aimArguments(draft.choice) : {};
      await call("schedule.save", {
        sched_uuid: saved?.uuid,
        revision,
        name,
        enabled,
        job_uuid,
        schedule,
        ...where,
        inputs: inputValues(job.inputs, draft.values),
      });
      tell("The schedule was saved.");
      go("/schedules");
    };
    const body = [
      Fields(
        Text({ label: "Name", required: true, ...bind("name") }),
        Select({
          label: "Saved job",
          choices: [["", "Choose one"], ...jobs.map((job) => /** @type {[string, string]} */ ([job.uuid, job.name]))],
          ...bind("job_uuid"),
        }),
      ),
      job && [InputFields(job.inputs, bind("values")), needsTarget(job) && TargetChooser(bind("choice"))],
      TimingFields(bind("timing")),
      Check({ label: "Enabled", hint: "it runs with the rights of whoever saved it last", ...bind("enabled") }),
    ];
    const mayWrite = may("schedule-write") && (!saved || saved.rights.includes("write"));
    const Times = Await(
      times.error ? { error: times.error } : times,
      (list) =>
        html`<div>${list.slice(0, 5).map((time) => html`<p>${time && moment(time)}</p>`)}${list.length === 0 && "Never again"}</div>`,
    );
    return [
      Heading({ title: saved?.name ?? "New schedule", parent: ["Schedules", "/schedules"], actions: saved && Actions(saved) }),
      Split(Panel({ padded: true }, Form({ submit: mayWrite && "Save", onSubmit: save, body })), [
        Panel({ title: "Next times", aside: Quiet("In your own time zone"), padded: true }, Times),
        saved && Firings({ sched_uuid: saved.uuid }),
      ]),
    ];
  },
);

export const Schedule = component(
  /** @param {{parts: string[]}} props */
  ({ parts: [id] }) => Opened(id, useCall("schedule.get", id === "new" ? null : { sched_uuid: id }), (saved) => Editor({ saved })),
);
