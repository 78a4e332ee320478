import { download } from "../core/download.js";
import { moment } from "../core/format.js";
import { useAction, useCall } from "../core/load.js";
import { call } from "../core/rpc.js";
import { component, html } from "../core/view.js";
import { Button } from "../parts/fields.js";
import { Filter, filters, period, PeriodFilter, Search } from "../parts/filters.js";
import { jobPath } from "../parts/jobs.js";
import { Clipped, Heading, Link, Quiet, Row } from "../parts/layout.js";
import { Problem } from "../parts/notices.js";
import { Status } from "../parts/status.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";

export const Audit = component(() => {
  const wanted = { ...filters("search", "user", "kind", "outcome"), ...period() };
  const saving = useAction();
  const save = async () => download("audit.csv", await call("audit.export_csv", wanted));
  return [
    Heading({ title: "Audit log", actions: Button("Download CSV", () => saving.run(save)) }),
    Problem(saving.error),
    Row(
      Search({ label: "Search" }),
      Search({ label: "User", name: "user" }),
      Filter("kind", "Kind", [["", "Any kind"], "console", "job", "runner", "wheel", "login", "key"]),
      Filter("outcome", "Outcome", [["", "Any outcome"], "started", "succeeded", "failed", "refused"]),
      PeriodFilter(),
    ),
    PagedTable(useCall("audit.get_records", { ...wanted, ...paging() }, { every: 10 }), {
      openEnded: true,
      empty: NoRows("No records", "Logins, commands, changes and refusals are recorded here."),
      columns: [
        { title: "Time", cell: ({ time }) => time && html`<time class="quiet">${moment(time)}</time>` },
        { title: "User", cell: ({ user, via, address }) => html`<span title="${via} ${address}">${user}</span>` },
        { title: "Action", cell: ({ action, jid }) => (jid ? Link(jobPath(jid), action) : action) },
        { title: "Outcome", cell: ({ outcome }) => Status(outcome) },
        { title: "Details", cell: (record) => [Clipped(`${record.target} ${record.arguments}`.trim()), " ", Quiet(record.detail)] },
      ],
    }),
  ];
});
