/** @import { Input, SavedJob as Job } from "../../rpc.js" */
/** @import { Bound } from "../parts/fields.js" */
import { brief, lines } from "../core/format.js";
import { useCall } from "../core/load.js";
import { go, link, param } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { aimArguments, choiceInAddress, Preview, TargetChooser, useMasters } from "../parts/aim.js";
import { CommandFields, Help, kindsFor, lineOf, useDeclarations } from "../parts/command.js";
import { DeleteButton } from "../parts/dialog.js";
import { Button, Check, Checks, Fields, Form, LinkButton, Select, Text, useDraft } from "../parts/fields.js";
import { needsTarget, typed } from "../parts/inputs.js";
import { Heading, Panel, Row, Split } from "../parts/layout.js";
import { Opened } from "../parts/saved.js";
import { ShareButton } from "../parts/sharing.js";
import { RunJob } from "./saved-jobs.js";

/** @typedef {ReturnType<typeof draftOf>} InputDraft */

/** @param {Partial<Input>} input */
const draftOf = ({ name = "", label = "", type = "text", choices = [], required = false, pillar = false, default: usual }) => ({
  name,
  label,
  required,
  pillar,
  type: String(type),
  choices: choices.join("\n"),
  usual: brief(usual),
});

/** @param {InputDraft} draft */
function inputOf({ usual, choices, type, ...rest }) {
  const value = type === "boolean" ? usual === "true" : typed(type, usual);
  return /** @type {Input} */ ({ ...rest, type, choices: type === "choice" ? lines(choices) : [], default: usual === "" ? null : value });
}

/** @param {Bound<InputDraft[]>} props */
function InputsEditor({ value: inputs, onChange }) {
  const editors = inputs.map((input, i) => {
    /** @template {keyof InputDraft} K @param {K} key @returns {Bound<InputDraft[K]>} */
    const bind = (key) => ({ value: input[key], onChange: (value) => onChange(inputs.with(i, { ...input, [key]: value })) });
    return html`<fieldset>
      <legend>Input ${i + 1}</legend>
      ${Fields(
        Text({ label: "Keyword", mono: true, required: true, ...bind("name") }),
        Text({ label: "Label", ...bind("label") }),
        Select({ label: "Type", choices: ["text", "number", "boolean", "choice"], ...bind("type") }),
        input.type === "boolean"
          ? Select({ label: "Default", choices: ["", "true", "false"], ...bind("usual") })
          : Text({ label: "Default", ...bind("usual") }),
      )}
      ${input.type === "choice" && Text({ label: "Choices", hint: "One on each line.", rows: 3, ...bind("choices") })}
      ${Row(
        Check({ label: "Required", ...bind("required") }),
        Check({ label: "Pass as pillar", ...bind("pillar") }),
        Button("Remove", () => onChange(inputs.toSpliced(i, 1)), { look: "plain", name: `Remove input ${i + 1}` }),
      )}
    </fieldset>`;
  });
  return [editors, Row(Button("Add an input, which each run is asked for", () => onChange([...inputs, draftOf({})]), { look: "plain" }))];
}

const Actions = component(
  /** @param {{job: Job}} props */
  ({ job }) => {
    const { may, show } = useSession();
    const id = { job_uuid: job.uuid };
    return [
      may("cmd-read") && LinkButton("Past runs", link("/activity", id)),
      may("schedule-write") && LinkButton("Schedule", link("/schedules/new", id)),
      may("job-write") &&
        ShareButton({
          name: job.name,
          owner: job.owner_uuid,
          load: () => call("job.get_job_access", id),
          save: (access_payload) => call("job.save_job_access", { ...id, access_payload }),
        }),
      may("job-delete") &&
        job.rights.includes("delete") &&
        DeleteButton({
          name: job.name,
          consequence: "Its schedules can no longer run it.",
          onDelete: () => call("job.delete_job", id).then(() => go("/jobs")),
        }),
      may("job-run") && Button("Run", () => show(RunJob({ job }))),
    ];
  },
);

const Editor = component(
  /** @param {{job?: Job}} props */
  ({ job }) => {
    const { me, may, tell } = useSession();
    const masters = useMasters();
    const blank = choiceInAddress();
    const { draft, bind } = useDraft({
      name: job?.name ?? "",
      desc: job?.desc ?? "",
      revision: job?.revision,
      masters: job?.masters ?? [],
      command: { cmd: job?.cmd ?? (param("cmd") || "local"), fun: job?.fun ?? param("fun"), line: lineOf(job?.arg ?? {}) },
      choice: job ? { tgt_uuid: job.tgt_uuid, tgt: Object.keys(job.tgt).length > 0 ? job.tgt : blank.tgt } : blank,
      asksTarget: job ? needsTarget(job) : false,
      inputs: (job?.inputs ?? []).map(draftOf),
    });
    const {
      name,
      desc,
      revision,
      choice,
      command: { cmd, fun, line },
    } = draft;
    const declarations = useDeclarations(draft.command);
    const hasTarget = cmd === "local" && !draft.asksTarget;
    const save = async () => {
      const arg = job && line === lineOf(job.arg) ? job.arg : await call("cmd.parse_arguments", { line });
      const where = hasTarget ? aimArguments(choice) : { masters: cmd !== "local" && draft.masters.length > 0 ? draft.masters : undefined };
      await call("job.save_job", { job_uuid: job?.uuid, revision, name, desc, cmd, fun, arg, ...where, inputs: draft.inputs.map(inputOf) });
      tell("The job was saved.");
      go("/jobs");
    };
    const body = [
      Fields(Text({ label: "Name", required: true, ...bind("name") }), Text({ label: "Description", ...bind("desc") })),
      CommandFields({ ...bind("command"), kinds: [...new Set([...kindsFor(me), cmd])], declarations }),
      cmd === "local" && Check({ label: "Ask for the target at each run", ...bind("asksTarget") }),
      hasTarget && TargetChooser(bind("choice")),
      cmd !== "local" &&
        masters.length > 1 &&
        Checks({ label: "Only on these masters", choices: masters.map((name) => ({ name })), ...bind("masters") }),
      InputsEditor(bind("inputs")),
    ];
    const mayWrite = may("job-write") && (!job || job.rights.includes("write"));
    return [
      Heading({ title: job?.name ?? "New job", parent: ["Saved jobs", "/jobs"], actions: job && Actions({ job }) }),
      Split(Panel({ padded: true }, Form({ submit: mayWrite && "Save", onSubmit: save, body })), [
        hasTarget && Preview({ choice }),
        Help(declarations.help),
      ]),
    ];
  },
);

export const SavedJob = component(
  /** @param {{parts: string[]}} props */
  ({ parts: [id] }) => Opened(id, useCall("job.get_jobs", id === "new" ? null : { job_uuid: id }), (job) => Editor({ job })),
);
