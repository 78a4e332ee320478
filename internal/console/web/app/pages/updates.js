import { count, number } from "../core/format.js";
import { useCall } from "../core/load.js";
import { go, link, param, pathOf } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { aimArguments, everyMinion, Preview, TargetChooser } from "../parts/aim.js";
import { Ask } from "../parts/dialog.js";
import { Button, Check, Fields, Text, useDraft } from "../parts/fields.js";
import { filters, Search } from "../parts/filters.js";
import { jobPath } from "../parts/jobs.js";
import { Code, Heading, Link, Quiet, Row, Tabs, Time } from "../parts/layout.js";
import { MinionLink } from "../parts/minions.js";
import { Empty } from "../parts/notices.js";
import { aimAt } from "../parts/selection.js";
import { Status } from "../parts/status.js";
import { PagedTable, paging } from "../parts/table.js";
import { Patches } from "./patches.js";

const Scan = component(() => {
  const { draft, bind } = useDraft({ choice: everyMinion(), refresh: true });
  return Ask({
    title: "Scan for updates",
    submit: "Scan",
    done: "The scan has begun. Its results appear here as they come.",
    body: [TargetChooser(bind("choice")), Check({ label: "Refresh the package lists first", ...bind("refresh") })],
    onSubmit: () => call("updates.scan", { ...aimArguments(draft.choice), refresh: draft.refresh }),
  });
});

const Patch = component(() => {
  const minion = { master_id: param("master_id"), minion_id: param("minion_id") };
  const { draft, bind } = useDraft({
    choice: minion.minion_id ? { tgt: aimAt([minion]), tgt_uuid: "" } : everyMinion(),
    packages: param("package"),
    batch: "10",
  });
  const start = async () => {
    const packages = draft.packages.split(/[\s,]+/).filter(Boolean);
    go(pathOf("updates", await call("updates.patch", { ...aimArguments(draft.choice), packages, batch: Number(draft.batch) })));
  };
  return Ask({
    title: "Patch in batches",
    submit: "Start patching",
    onSubmit: start,
    body: [
      html`<p>Of the target, only minions with updates are patched. It stops at the first batch that fails.</p>`,
      TargetChooser(bind("choice")),
      Fields(
        Text({ label: "Packages", placeholder: "All", wide: true, mono: true, ...bind("packages") }),
        Text({ label: "Minions at a time", type: "number", min: 1, required: true, ...bind("batch") }),
      ),
      Preview({ choice: draft.choice }),
    ],
  });
});

const NothingFound = () =>
  Empty(
    param("search") ? "Nothing matches" : "No updates are known",
    "A scan asks the minions. To keep this fresh, schedule a saved job that runs pkg.list_upgrades.",
  );

const Packages = component(() =>
  PagedTable(useCall("updates.get_packages", { ...filters("search"), ...paging() }, { every: 5 }), {
    empty: NothingFound(),
    columns: [
      { title: "Package", cell: (row) => Link(link("/updates", { package: row.package }), row.package) },
      { title: "New version", cell: (row) => [Code(row.version), row.versions > 1 && Quiet(` and ${count(row.versions - 1, "other")}`)] },
      { title: "Minions", look: "number", cell: (row) => number(row.minions) },
    ],
  }),
);

const Scans = component(() =>
  PagedTable(useCall("updates.get_minions", { ...filters("search"), ...paging() }, { every: 5 }), {
    empty: NothingFound(),
    columns: [
      { title: "Minion", cell: ({ master_id, minion_id }) => Link(link("/updates", { master_id, minion_id }), minion_id) },
      {
        title: "State",
        cell: ({ error, updates }) =>
          error
            ? [Status("failed", "Scan failed"), " ", Quiet(error)]
            : updates
              ? Status("pending", count(updates, "update"))
              : Status("passed", "Up to date"),
      },
      { title: "Scanned", cell: ({ jid, minion_id, time }) => Link(link(jobPath(jid), { search: minion_id }), Time(time)) },
    ],
  }),
);

const Pending = component(() =>
  PagedTable(useCall("updates.get_updates", { ...filters("package", "minion_id", "master_id"), ...paging() }, { every: 10 }), {
    empty: Empty("Nothing is pending"),
    columns: [
      { title: "Minion", cell: MinionLink },
      { title: "Package", cell: (row) => row.package },
      { title: "New version", cell: (row) => Code(row.version) },
    ],
  }),
);

export const Updates = component(() => {
  const { may, show } = useSession();
  const actions = may("cmd-run") && [Button("Scan", () => show(Scan())), Button("Patch", () => show(Patch()), { look: "primary" })];
  const one = param("package") || param("minion_id");
  if (one) return [Heading({ title: one, parent: ["Updates", "/updates"], actions }), Pending()];
  const tab = param("tab");
  return [
    Heading({ title: "Updates", actions }),
    Tabs(
      "tab",
      [
        { value: "", label: "By package" },
        { value: "minions", label: "By minion" },
        { value: "runs", label: "Patch runs" },
      ],
      { search: "" },
    ),
    tab === "runs" ? Patches() : [Row(Search({ label: "Search by name" })), tab === "minions" ? Scans() : Packages()],
  ];
});
