/** @import { SavedJob } from "../../rpc.js" */
import { useCall } from "../core/load.js";
import { go, pathOf } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { aimArguments, aimText, choiceInAddress, Preview, TargetChooser, useSavedTargets } from "../parts/aim.js";
import { lineOf } from "../parts/command.js";
import { Ask } from "../parts/dialog.js";
import { Button, LinkButton, useDraft } from "../parts/fields.js";
import { filters, Search } from "../parts/filters.js";
import { InputFields, inputValues, needsTarget } from "../parts/inputs.js";
import { jobPath } from "../parts/jobs.js";
import { Clipped, Code, Heading, Link, Quiet, Row } from "../parts/layout.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";

export const RunJob = component(
  /** @param {{job: SavedJob}} props */
  ({ job }) => {
    const { draft, bind } = useDraft({ choice: choiceInAddress(), values: {} });
    const run = async () => {
      const where = needsTarget(job) ? aimArguments(draft.choice) : {};
      go(jobPath(await call("job.run_job", { job_uuid: job.uuid, ...where, inputs: inputValues(job.inputs, draft.values) })));
    };
    return Ask({
      title: `Run ${job.name}`,
      submit: "Run",
      onSubmit: run,
      body: [
        html`<p>${job.desc} ${Code(`${job.fun} ${lineOf(job.arg)}`)}</p>`,
        InputFields(job.inputs, bind("values")),
        needsTarget(job) && TargetChooser(bind("choice")),
        job.cmd === "local" && Preview({ choice: needsTarget(job) ? draft.choice : job }),
      ],
    });
  },
);

export const SavedJobs = component(() => {
  const { may, show } = useSession();
  const targets = useSavedTargets();
  /** @param {SavedJob} job */
  const Target = (job) => {
    if (job.tgt_uuid) return targets.find((target) => target.uuid === job.tgt_uuid)?.name ?? Quiet("A saved target");
    return Clipped(aimText(job.tgt)) || (job.fun && Quiet(job.cmd === "local" ? "Asked at each run" : job.cmd));
  };
  return [
    Heading({ title: "Saved jobs", actions: may("job-write") && LinkButton("New job", "/jobs/new", "primary") }),
    Row(Search({ label: "Search by name" })),
    PagedTable(useCall("job.get_jobs", { ...filters("search"), ...paging() }), {
      empty: NoRows("No saved jobs", "A saved job can be scheduled, or given to people who may not run any other command."),
      columns: [
        { title: "Name", cell: (job) => (job.rights.includes("read") ? Link(pathOf("jobs", job.uuid), job.name) : job.name) },
        { title: "Command", cell: (job) => Clipped(`${job.fun} ${lineOf(job.arg)}`.trim()) },
        { title: "Target", cell: Target },
        { title: "Description", cell: (job) => job.desc },
        may("job-run") && {
          title: "",
          look: "narrow",
          cell: (job) =>
            job.rights.includes("read") && Button("Run", () => show(RunJob({ job })), { look: "plain", name: `Run ${job.name}` }),
        },
      ],
    }),
  ];
});
