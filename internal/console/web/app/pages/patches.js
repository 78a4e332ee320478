/** @import { Patch } from "../../rpc.js" */
import { number } from "../core/format.js";
import { useCall } from "../core/load.js";
import { pathOf } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component } from "../core/view.js";
import { aimText } from "../parts/aim.js";
import { DeleteButton } from "../parts/dialog.js";
import { jobPath } from "../parts/jobs.js";
import { Clipped, Facts, Heading, Link, Panel, Time } from "../parts/layout.js";
import { Empty, Notice } from "../parts/notices.js";
import { Opened } from "../parts/saved.js";
import { Meter, Status } from "../parts/status.js";
import { PagedTable, paging } from "../parts/table.js";

/** @param {Patch} patch */
const packagesOf = (patch) => patch.packages.join(", ") || "All packages";

/** @param {Patch} patch */
const Progress = ({ done, batches }) =>
  Meter([
    { label: "batches done", tone: "good", count: done },
    { label: "left", tone: "idle", count: batches - done },
  ]);

export const Patches = component(() =>
  PagedTable(useCall("updates.get_patches", paging(), { every: 5 }), {
    empty: Empty("Nothing has been patched from here"),
    columns: [
      { title: "Packages", cell: (patch) => Link(pathOf("updates", patch.uuid), packagesOf(patch)) },
      { title: "State", cell: (patch) => Status(patch.state) },
      { title: "Minions", look: "number", cell: (patch) => number(patch.minions) },
      { title: "Batches", cell: Progress },
      { title: "User", cell: (patch) => patch.user },
      { title: "Started", cell: (patch) => Time(patch.start_time) },
    ],
  }),
);

export const PatchRun = component(
  /** @param {{parts: string[]}} props */
  ({ parts: [patch_uuid] }) => {
    const { me, may } = useSession();
    const runs = useCall("updates.get_patches", { patch_uuid }, { every: 2 });
    const batches = useCall("updates.get_batches", { patch_uuid, ...paging() }, { every: 2 });
    const run = runs.data?.results[0];
    const actions =
      run?.state === "running" &&
      (run.user_uuid === me.uuid || may("cmd-stop")) &&
      DeleteButton({
        verb: "Stop",
        name: "patching",
        consequence: "The batch that is at work finishes, and no other starts.",
        onDelete: () => call("updates.stop_patch", { patch_uuid }),
      });
    return [
      Heading({ title: "Patch run", parent: ["Updates", "/updates?tab=runs"], actions }),
      Opened(
        patch_uuid,
        runs,
        (patch) =>
          patch && [
            Panel(
              { padded: true },
              Facts({
                State: Status(patch.state),
                Packages: packagesOf(patch),
                Minions: number(patch.minions),
                User: patch.user,
                Started: Time(patch.start_time),
              }),
              Progress(patch),
            ),
            patch.error && Notice("bad", patch.error),
            PagedTable(batches, {
              empty: Empty("No batches"),
              columns: [
                { title: "Batch", cell: ({ jid, number }) => (jid ? Link(jobPath(jid), `Batch ${number}`) : `Batch ${number}`) },
                { title: "Minions", cell: ({ tgt }) => Clipped(aimText(tgt)) },
                { title: "State", cell: ({ state }) => Status(state || "waiting") },
              ],
            }),
          ],
      ),
    ];
  },
);
