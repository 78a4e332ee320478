/** @import { PillarText } from "../../rpc.js" */
/** @import { Versions } from "../parts/versions.js" */
import { useCall } from "../core/load.js";
import { go, pathOf } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { aimText, useSavedTargets } from "../parts/aim.js";
import { DeleteButton } from "../parts/dialog.js";
import { CodeEditor, FindingsPanel } from "../parts/editor.js";
import { Check, Fields, Form, LinkButton, Text } from "../parts/fields.js";
import { filters, Search } from "../parts/filters.js";
import { Heading, Link, Panel, Quiet, Row, Split, Tags } from "../parts/layout.js";
import { Await } from "../parts/notices.js";
import { ShareButton } from "../parts/sharing.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";
import { Conflict, History, useVersionedDraft } from "../parts/versions.js";

export const Pillars = component(() => {
  const { may } = useSession();
  const targets = useSavedTargets();
  /** @param {string} id */
  const nameOf = (id) => targets.find(({ uuid }) => uuid === id)?.name ?? "another target";
  return [
    Heading({
      title: "Pillar",
      note: "A later name is merged over an earlier one",
      actions: may("pillar-write") && LinkButton("New document", "/pillar/new", "primary"),
    }),
    Row(Search({ label: "Search by name" })),
    PagedTable(useCall("pillar.get_pillars", { ...filters("search"), ...paging() }), {
      empty: NoRows(
        "No pillar in the console",
        "A document is YAML for the minions of some saved targets. It joins the pillar on the masters' own disks.",
      ),
      columns: [
        { title: "Name", cell: ({ uuid, name, rights }) => (rights.includes("read") ? Link(pathOf("pillar", uuid), name) : name) },
        { title: "Description", cell: ({ desc }) => desc },
        { title: "Targets", cell: ({ tgt_uuids }) => (tgt_uuids.length > 0 ? Tags(tgt_uuids.map(nameOf)) : Quiet("None")) },
        { title: "Version", look: "number", cell: ({ revision }) => revision },
      ],
    }),
  ];
});

const Targets = component(
  /** @param {import("../parts/fields.js").Bound<string[]>} props */
  ({ value, onChange }) => {
    const boxes = useSavedTargets().map(({ uuid, name, tgt }) =>
      Check({
        label: name,
        hint: aimText(tgt),
        value: value.includes(uuid),
        onChange: (on) => onChange(on ? [...value, uuid] : value.filter((id) => id !== uuid)),
      }),
    );
    return Panel(
      { title: "Minions that get it", padded: true },
      boxes.length > 0
        ? html`<fieldset aria-label="Saved targets">${boxes}</fieldset>`
        : html`<p>None yet. First ${Link("/targets/new", "save a target")}.</p>`,
    );
  },
);

const Actions = component(
  /** @param {PillarText} pillar */
  ({ uuid, name, owner_uuid, rights }) => {
    const id = { pillar_uuid: uuid };
    return [
      ShareButton({
        name,
        owner: owner_uuid,
        load: () => call("pillar.get_pillar_access", id),
        save: (access_payload) => call("pillar.save_pillar_access", { ...id, access_payload }),
      }),
      rights.includes("delete") &&
        DeleteButton({
          name,
          consequence: "Its minions lose this data, and all its versions go too.",
          onDelete: () => call("pillar.delete_pillar", id).then(() => go("/pillar")),
        }),
    ];
  },
);

const Editor = component(
  /** @param {{saved?: PillarText}} props */
  ({ saved }) => {
    const { may, tell } = useSession();
    const stored = {
      name: saved?.name ?? "",
      desc: saved?.desc ?? "",
      tgt_uuids: saved?.tgt_uuids ?? [],
      pillar: saved?.version.contents ?? "",
      comment: "",
    };
    const edit = useVersionedDraft(stored, saved?.revision ?? 0);
    const { draft, bind, revision } = edit;
    const id = { pillar_uuid: saved?.uuid ?? "" };
    const mayWrite = may("pillar-write") && (!saved || saved.rights.includes("write"));
    /** @type {Versions} */
    const versions = {
      list: (page) => call("pillar.get_history", { ...id, ...page }),
      diff: (span) => call("pillar.get_diff", { ...id, ...span }),
      restore: mayWrite && !edit.isDirty && ((span) => call("pillar.restore_pillar", { ...id, ...span })),
    };
    const save = async () => {
      const { uuid } = await edit.save(() => call("pillar.save_pillar", { ...id, ...draft, revision: edit.base }));
      tell("The document was saved.");
      if (!saved) go(pathOf("pillar", uuid), { replace: true });
    };
    const body = [
      Fields(Text({ label: "Name", required: true, ...bind("name") }), Text({ label: "Description", wide: true, ...bind("desc") })),
      CodeEditor({ ...bind("pillar"), readOnly: !mayWrite }),
      mayWrite && Text({ label: "What has changed", ...bind("comment") }),
    ];
    return [
      Heading({
        title: saved?.name ?? "New document",
        parent: ["Pillar", "/pillar"],
        note: saved && `version ${revision}${edit.isDirty ? " · not saved" : ""}`,
        actions: saved && may("pillar-write") && Actions(saved),
      }),
      Split(Form({ submit: mayWrite && "Save", onSubmit: save, body }), [
        Conflict(edit, versions),
        Targets(bind("tgt_uuids")),
        FindingsPanel({ path: "", text: draft.pillar, check: (pillar) => call("pillar.check", { pillar }) }),
        saved && History({ versions, revision }),
      ]),
    ];
  },
);

export const Pillar = component(
  /** @param {{parts: string[]}} props */
  ({ parts: [id] }) => {
    const pillar = useCall("pillar.get_pillar", id === "new" ? null : { pillar_uuid: id }, { every: 15 });
    return id === "new" ? Editor({}) : Await(pillar, (saved) => Editor({ saved }));
  },
);
