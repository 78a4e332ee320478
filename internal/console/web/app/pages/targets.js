/** @import { SavedTarget } from "../../rpc.js" */
import { useCall } from "../core/load.js";
import { go, link, pathOf } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component } from "../core/view.js";
import { AimFields, aimText, choiceInAddress, Preview } from "../parts/aim.js";
import { DeleteButton } from "../parts/dialog.js";
import { Form, LinkButton, Text, useDraft } from "../parts/fields.js";
import { filters, Search } from "../parts/filters.js";
import { Clipped, Heading, Link, Panel, Row, Split } from "../parts/layout.js";
import { Opened } from "../parts/saved.js";
import { ShareButton } from "../parts/sharing.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";

export const Targets = component(() => {
  const { may } = useSession();
  return [
    Heading({ title: "Targets", actions: may("target-write") && LinkButton("New target", "/targets/new", "primary") }),
    Row(Search({ label: "Search by name" })),
    PagedTable(useCall("tgt.get_target_group", { ...filters("search"), ...paging() }), {
      empty: NoRows("No saved targets", "A target names a set of minions, for commands, saved jobs and pillar."),
      columns: [
        {
          title: "Name",
          sort: "name",
          cell: (target) => (target.rights.includes("read") ? Link(pathOf("targets", target.uuid), target.name) : target.name),
        },
        { title: "Matches", cell: (target) => Clipped(aimText(target.tgt)) },
        { title: "Description", cell: (target) => target.desc },
        may("cmd-run") && {
          title: "",
          look: "narrow",
          cell: (target) => target.rights.includes("read") && Link(link("/run", { tgt_uuid: target.uuid }), "Run a command"),
        },
      ],
    }),
  ];
});

const Editor = component(
  /** @param {{saved?: SavedTarget}} props */
  ({ saved }) => {
    const { may, tell } = useSession();
    const { draft, bind } = useDraft({
      name: saved?.name ?? "",
      desc: saved?.desc ?? "",
      tgt: saved?.tgt ?? choiceInAddress().tgt,
      revision: saved?.revision,
    });
    const mayWrite = may("target-write") && (!saved || saved.rights.includes("write"));
    const save = async () => {
      await call("tgt.save_target_group", { ...draft, tgt_uuid: saved?.uuid });
      tell("The target was saved.");
      go("/targets");
    };
    const actions = saved && [
      may("target-write") &&
        ShareButton({
          name: saved.name,
          owner: saved.owner_uuid,
          load: () => call("tgt.get_target_group_access", { tgt_uuid: saved.uuid }),
          save: (access_payload) => call("tgt.save_target_group_access", { tgt_uuid: saved.uuid, access_payload }),
        }),
      may("target-delete") &&
        saved.rights.includes("delete") &&
        DeleteButton({
          name: saved.name,
          consequence: "Its minions are not touched.",
          onDelete: () => call("tgt.delete_target_group", { tgt_uuid: saved.uuid }).then(() => go("/targets")),
        }),
    ];
    const body = [
      Text({ label: "Name", required: true, ...bind("name") }),
      Text({ label: "Description", ...bind("desc") }),
      AimFields(bind("tgt")),
    ];
    return [
      Heading({ title: saved?.name ?? "New target", parent: ["Targets", "/targets"], actions }),
      Split(
        Panel({ padded: true }, Form({ submit: mayWrite && "Save", onSubmit: save, body })),
        Preview({ choice: { tgt: draft.tgt, tgt_uuid: "" } }),
      ),
    ];
  },
);

export const Target = component(
  /** @param {{parts: string[]}} props */
  ({ parts: [id] }) => Opened(id, useCall("tgt.get_target_group", id === "new" ? null : { tgt_uuid: id }), (saved) => Editor({ saved })),
);
