/** @import { Assessment, Drift, List } from "../../rpc.js" */
/** @import { Loaded } from "../core/load.js" */
/** @import { View } from "../core/view.js" */
import { download } from "../core/download.js";
import { count, number } from "../core/format.js";
import { useAction, useCall } from "../core/load.js";
import { link, param } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html, keyed } from "../core/view.js";
import { aimArguments, everyMinion, Preview, TargetChooser } from "../parts/aim.js";
import { kindsFor } from "../parts/command.js";
import { Ask } from "../parts/dialog.js";
import { Button, Fields, Text, useDraft } from "../parts/fields.js";
import { Filter, filters, Search } from "../parts/filters.js";
import { Code, Fold, Heading, Link, Panel, Quiet, Row, Tabs, Time } from "../parts/layout.js";
import { Await, Empty, Notice, Problem } from "../parts/notices.js";
import { labelOf, Status } from "../parts/status.js";
import { PagedTable, Pager, paging, Table } from "../parts/table.js";

const Audit = component(
  /** @param {{mends: boolean}} props */
  ({ mends }) => {
    const { draft, bind } = useDraft({ choice: everyMinion(), profile: "linux", checks: "", batch: "" });
    const { choice, profile, batch } = draft;
    const verb = mends ? "Remediate" : "Assess";
    return Ask({
      title: verb,
      submit: verb,
      look: mends ? "danger" : "primary",
      done: "It has begun. The report changes when it ends.",
      onSubmit: () =>
        call(mends ? "sec.remediate" : "sec.assess", {
          ...aimArguments(choice),
          profile,
          batch,
          checks: draft.checks.split(/[\s,]+/).filter(Boolean),
        }),
      body: [
        mends
          ? Notice("warn", "This changes the minions, so that they pass the checks.")
          : html`<p>This only looks, and changes nothing.</p>`,
        TargetChooser(bind("choice")),
        Fields(
          Text({ label: "Profile", required: true, ...bind("profile") }),
          Text({ label: "Checks", placeholder: "All", mono: true, ...bind("checks") }),
          Text({ label: "Minions at a time", placeholder: "All", ...bind("batch") }),
        ),
        Preview({ choice }),
      ],
    });
  },
);

/** @template T @param {Loaded<List<T>>} loaded @param {string[]} statuses @param {(row: T) => View} draw @param {View} empty */
const Standings = (loaded, statuses, draw, empty) => [
  Row(
    Search({ label: "Search by minion" }),
    Filter("status", "Status", [
      ["", "Any status"],
      ...statuses.map((status) => /** @type {[string, string]} */ ([status, labelOf(status)])),
    ]),
  ),
  Panel(
    {},
    Await(loaded, (list) => [
      list.results.length > 0 ? list.results.map(draw) : param("search") || param("status") ? Empty("Nothing matches") : empty,
      Pager(list),
    ]),
  ),
];

/** @param {Assessment} assessment */
const AssessmentLine = ({ master_id, minion_id, profile, status, error, checks, failed, findings, time }) =>
  keyed(
    `${master_id}/${minion_id}/${profile}`,
    Fold({
      summary: html`<strong class="name">${minion_id}</strong>${Status(status)}${Quiet(error || `${count(failed, "check")} failed${checks ? ` of ${checks}` : "; only some were made"}`)}<small class="push">${profile} · ${Time(time)}</small>`,
      inside:
        findings.length > 0 &&
        (() =>
          Table(findings, {
            empty: null,
            columns: [
              { title: "Check", cell: ({ name }) => Code(name) },
              { title: "Status", cell: ({ status }) => Status(status) },
              { title: "Rule", cell: ({ title, cis }) => [title, cis && Quiet(` CIS ${cis}`)] },
              { title: "Detail", cell: ({ detail, manual }) => Quiet(`${detail} ${manual}`) },
            ],
          })),
    }),
  );

const Compliance = component(() =>
  Standings(
    useCall("reports.get_compliance", { ...filters("search", "status"), ...paging() }, { every: 5 }),
    ["failing", "not_assessed", "compliant"],
    AssessmentLine,
    Empty("No minion has been assessed", "An assessment checks minions against a profile, and changes nothing."),
  ),
);

/** @param {Drift} drift */
const DriftLine = ({ master_id, minion_id, status, states, time }) =>
  keyed(
    `${master_id}/${minion_id}`,
    Fold({
      summary: html`<strong class="name">${minion_id}</strong>${Status(status)}${states.length > 0 && Quiet(count(states.length, "state"))}<small class="push">${Time(time)}</small>`,
      inside:
        states.length > 0 &&
        (() =>
          Table(states, {
            empty: null,
            columns: [
              { title: "State", cell: ({ state }) => Code(state) },
              { title: "Status", cell: ({ status }) => Status(status) },
              { title: "Since", cell: ({ since }) => Time(since) },
              { title: "Comment", cell: ({ comment }) => Quiet(comment) },
            ],
          })),
    }),
  );

const Drifts = component(() =>
  Standings(
    useCall("reports.get_drift", { ...filters("search", "status"), ...paging() }, { every: 5 }),
    ["out_of_line", "no_runs", "in_line"],
    DriftLine,
    Empty("No drift report yet", "It is made from state runs. Schedule state.apply test=True to find drift without mending it."),
  ),
);

const Versions = component(() =>
  PagedTable(useCall("reports.get_versions", paging()), {
    empty: Empty("No minions yet"),
    columns: [
      { title: "Brine", cell: (row) => row.brineversion },
      { title: "Salt", cell: (row) => row.saltversion },
      { title: "System", cell: (row) => `${row.os} ${row.osrelease}` },
      {
        title: "Minions",
        look: "number",
        cell: ({ minions, ...grains }) =>
          Link(
            link("/minions", { grain: Object.entries(grains).flatMap(([name, value]) => (value ? [`${name}:${value}`] : [])) }),
            number(minions),
          ),
      },
    ],
  }),
);

export const Reports = component(() => {
  const { me, may, show, tell } = useSession();
  const action = useAction();
  const report = param("report") || "compliance";
  const mayRun = may("cmd-run") && kindsFor(me).includes("runner");
  /** @param {string} format */
  const Download = (format) =>
    Button(`Download ${format.toUpperCase()}`, () =>
      action.run(async () => {
        const { filename, contents } = await call("reports.export", { report, format });
        download(filename, contents);
      }),
    );
  const refresh = () => action.run(() => call("reports.refresh_drift", {}).then(() => tell("The masters are making a new report.")));
  const actions = [
    Download("csv"),
    Download("json"),
    mayRun && report === "drift" && Button("Refresh", refresh, { look: "primary" }),
    mayRun &&
      report === "compliance" && [
        Button("Remediate", () => show(Audit({ mends: true }))),
        Button("Assess", () => show(Audit({ mends: false })), { look: "primary" }),
      ],
  ];
  return [
    Heading({ title: "Reports", actions }),
    Tabs(
      "report",
      [
        { value: "", label: "Compliance" },
        { value: "drift", label: "Drift" },
        { value: "versions", label: "Versions" },
      ],
      { status: "" },
    ),
    Problem(action.error),
    report === "drift" ? Drifts() : report === "versions" ? Versions() : Compliance(),
  ];
});
