/** @import { FileText } from "../../rpc.js" */
/** @import { Versions } from "../parts/versions.js" */
import { number } from "../core/format.js";
import { useCall } from "../core/load.js";
import { go, link, param } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, keyed } from "../core/view.js";
import { DeleteButton } from "../parts/dialog.js";
import { CodeEditor, FindingsPanel } from "../parts/editor.js";
import { Fields, Form, LinkButton, Text } from "../parts/fields.js";
import { Filter, filters, Search } from "../parts/filters.js";
import { Code, Heading, Link, Quiet, Row, Split, Time } from "../parts/layout.js";
import { Await, Notice } from "../parts/notices.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";
import { Conflict, History, useVersionedDraft } from "../parts/versions.js";

/** @param {{saltenv: string, path: string}} file */
const fileLink = ({ saltenv, path }) => link("/files/edit", { saltenv, path });

export const Files = component(() => {
  const { may } = useSession();
  const saltenv = param("saltenv") || "base";
  const others = (useCall("fs.get_envs", {}).data ?? []).filter((name) => name !== "base");
  return [
    Heading({ title: "Files", actions: may("fs-write") && LinkButton("New file", link("/files/new", filters("saltenv")), "primary") }),
    Row(
      Search({ label: "Search by path" }),
      Filter("saltenv", "Environment", [["", "base"], ...others]),
      Filter("deleted", "Which files", [
        ["", "Current files"],
        ["true", "Deleted files"],
      ]),
    ),
    PagedTable(useCall("fs.get_env", { saltenv, ...filters("search"), deleted: Boolean(param("deleted")), ...paging() }), {
      empty: NoRows(
        "No files in the console",
        "Masters serve the files saved here as salt://, beside those on their own disks, which are not listed.",
      ),
      columns: [
        { title: "Path", cell: (file) => Link(fileLink(file), Code(file.path)) },
        { title: "Last change", cell: (file) => Quiet(file.comment) },
        { title: "By", cell: (file) => file.author },
        { title: "When", cell: (file) => Time(file.time) },
        { title: "Version", look: "number", cell: (file) => file.revision },
        { title: "Bytes", look: "number", cell: (file) => number(file.size) },
      ],
    }),
  ];
});

const Editor = component(
  /** @param {{file?: FileText}} props */
  ({ file }) => {
    const { may, tell } = useSession();
    const stored = {
      saltenv: file?.saltenv ?? (param("saltenv") || "base"),
      path: file?.path ?? "",
      contents: file?.contents ?? "",
      comment: "",
    };
    const edit = useVersionedDraft(stored, file?.revision ?? 0);
    const { draft, bind, revision } = edit;
    const id = { saltenv: draft.saltenv, path: draft.path };
    const mayWrite = may("fs-write");
    /** @type {Versions} */
    const versions = {
      list: (page) => call("fs.get_history", { ...id, ...page }),
      diff: (span) => call("fs.get_diff", { ...id, ...span }),
      restore: mayWrite && !edit.isDirty && ((span) => call("fs.restore_file", { ...id, ...span })),
    };
    const save = async () => {
      await edit.save(() => call("fs.save_file", { ...draft, revision: edit.base }));
      tell("The file was saved.");
      if (!file) go(fileLink(id), { replace: true });
    };
    const body = [
      !file &&
        Fields(
          Text({ label: "Path", wide: true, mono: true, required: true, placeholder: "web/init.sls", ...bind("path") }),
          Text({ label: "Environment", required: true, ...bind("saltenv") }),
        ),
      file?.deleted && Notice("warn", "This file is deleted. Restore a version from its history, or save a new one."),
      CodeEditor({ ...bind("contents"), readOnly: !mayWrite }),
      mayWrite && Text({ label: "What has changed", ...bind("comment") }),
    ];
    const remove = () => call("fs.delete_file", { ...id, revision }).then(() => go("/files"));
    return [
      Heading({
        title: file?.path ?? "New file",
        parent: ["Files", link("/files", { saltenv: id.saltenv !== "base" && id.saltenv })],
        note: file && `${file.saltenv} · version ${revision}${edit.isDirty ? " · not saved" : ""}`,
        actions:
          file &&
          !file.deleted &&
          mayWrite &&
          DeleteButton({ name: file.path, consequence: "Masters stop serving it. Its history stays.", onDelete: remove }),
      }),
      Split(Form({ submit: mayWrite && "Save", onSubmit: save, body }), [
        Conflict(edit, versions),
        draft.path && FindingsPanel({ ...id, text: draft.contents, check: (contents) => call("fs.check", { ...id, contents }) }),
        file && History({ versions, revision }),
      ]),
    ];
  },
);

export const File = component(() => {
  const file = useCall("fs.get_file", param("path") ? filters("saltenv", "path") : null, { every: 15 });
  return param("path") ? Await(file, (file) => keyed(file.uuid, Editor({ file }))) : Editor({});
});
