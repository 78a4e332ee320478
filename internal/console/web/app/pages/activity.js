import { count } from "../core/format.js";
import { useCall } from "../core/load.js";
import { param } from "../core/router.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { LinkButton } from "../parts/fields.js";
import { filters, period, PeriodFilter, Search } from "../parts/filters.js";
import { jobColumns } from "../parts/jobs.js";
import { Heading, Link, Row, Tabs } from "../parts/layout.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";

const tabs = [
  { value: "", label: "All", states: undefined },
  { value: "running", label: "Running", states: ["queued", "running"] },
  { value: "failed", label: "Failed", states: ["completed_failures"] },
  { value: "missing", label: "Missing returns", states: ["completed_missing_returns"] },
  { value: "succeeded", label: "Succeeded", states: ["completed_all_successful"] },
  { value: "stopped", label: "Stopped", states: ["stopped"] },
];

export const Activity = component(() => {
  const { may } = useSession();
  const state = tabs.find(({ value }) => value === param("state"))?.states;
  const fun = param("fun") ? `*${param("fun")}*` : undefined;
  const list = useCall(
    "cmd.get_cmds",
    { state, fun, ...filters("user", "minion_id", "job_uuid", "sched_uuid"), ...period(), ...paging() },
    { every: 3 },
  );
  const source = param("job_uuid") ? "saved job" : param("sched_uuid") && "schedule";
  return [
    Heading({
      title: "Activity",
      note: list.data && html`${count(list.data.count, "job")}${source && html` of one ${source} · ${Link("/activity", "Show all")}`}`,
      actions: may("cmd-run") && LinkButton("Run a command", "/run", "primary"),
    }),
    Tabs("state", tabs),
    Row(Search({ label: "Function", name: "fun" }), Search({ label: "User", name: "user" }), PeriodFilter()),
    PagedTable(list, {
      columns: jobColumns,
      empty: NoRows("Nothing has run yet", "Jobs appear here from the console, the command line, schedules and reactors."),
    }),
  ];
});
