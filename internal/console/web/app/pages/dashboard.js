import { number } from "../core/format.js";
import { useCall, useLoad } from "../core/load.js";
import { param } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { Chart } from "../parts/chart.js";
import { Filter, period, PeriodFilter } from "../parts/filters.js";
import { jobColumns } from "../parts/jobs.js";
import { Heading, Link, Panel, Tiles } from "../parts/layout.js";
import { Await, Empty, Notice } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/** @type {[hours: string, label: string][]} */
const periods = [
  ["1", "Last hour"],
  ["6", "Last 6 hours"],
  ["", "Last day"],
  ["168", "Last week"],
  ["720", "Last 30 days"],
  ["custom", "Another period"],
];

function loadSeries() {
  const since = new Date(Date.now() - (Number(param("hours")) || 24) * 3_600_000).toISOString();
  return call("stats.get_series", { points: 48, ...(param("hours") === "custom" ? period() : { since }) });
}

/** @param {import("../../rpc.js").Series} series */
const Charts = ({ points }) => html`<div class="columns">
  ${Chart("Jobs", points, [
    { label: "Without failures", tone: "busy", value: (point) => point.jobs - point.failed_jobs },
    { label: "With failures", tone: "bad", value: (point) => point.failed_jobs },
  ])}
  ${Chart("Failures", points, [{ label: "Failed returns", tone: "bad", value: (point) => point.failed_returns }])}
  ${Chart("Presence", points, [
    { label: "Present", tone: "good", value: (point) => point.present },
    { label: "Absent", tone: "warn", value: (point) => point.absent },
  ])}
  ${Chart("Drift", points, [{ label: "Minions out of line", tone: "warn", value: (point) => point.drifted }])}
</div>`;

/** @param {import("../../rpc.js").Summary} summary */
const Headlines = (summary) => [
  summary.connected_masters < summary.masters &&
    Notice("warn", Link("/masters", `Only ${summary.connected_masters} of ${summary.masters} masters are connected.`)),
  Tiles([
    {
      label: "Minions present",
      value: `${number(summary.present)} of ${number(summary.minions)}`,
      href: summary.absent ? "/minions?presence=absent" : "/minions",
    },
    { label: "Pending keys", value: summary.pending_keys, tone: "warn", href: "/keys" },
    { label: "Failed jobs, 24 h", value: summary.failed_jobs, tone: "bad", href: "/activity?state=failed" },
    { label: "Plans to review", value: summary.proposed_plans, tone: "warn", href: "/plans?state=proposed" },
    { label: "Drifted", value: summary.drifted, tone: "warn", href: "/reports?report=drift" },
    { label: "Not compliant", value: summary.noncompliant, tone: "warn", href: "/reports" },
    { label: "With updates", value: summary.outdated, tone: "warn", href: "/updates" },
  ]),
];

export const Dashboard = component(() => {
  const { me } = useSession();
  const summary = useCall("stats.get_summary", {}, { every: 15 });
  const series = useLoad(loadSeries, location.search, { every: 30 });
  const jobs = useCall("cmd.get_cmds", { limit: 6 }, { every: 5 });
  return [
    Heading({ title: "Dashboard", actions: [param("hours") === "custom" && PeriodFilter(), Filter("hours", "Period", periods)] }),
    !me.superuser &&
      me.roles.every((role) => role.rights.targets.length === 0) &&
      Notice("warn", "None of your roles reaches a minion, so there is little to see. Ask an administrator for one that does."),
    Await(summary, Headlines),
    Await(series, Charts),
    Panel(
      { title: "Latest jobs", aside: Link("/activity", "All activity") },
      Await(jobs, ({ results }) => Table(results, { columns: jobColumns, empty: Empty("Nothing has run yet") })),
    ),
  ];
});
