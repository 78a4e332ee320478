/** @import { List, Version } from "../../rpc.js" */
/** @import { View } from "../core/view.js" */
import { useLoad } from "../core/load.js";
import { useLeaveGuard } from "../core/router.js";
import { useSession } from "../core/session.js";
import { component, html, keyed, useState } from "../core/view.js";
import { Diff } from "./data.js";
import { Ask } from "./dialog.js";
import { Button } from "./fields.js";
import { Fold, Panel, Quiet, Row, Time } from "./layout.js";
import { Await, Notice } from "./notices.js";
import { Pager, paging } from "./table.js";

/**
 * @typedef {object} Versions the past of a file or a pillar document
 * @property {(page: {page: number, limit: number}) => Promise<List<Version>>} list
 * @property {(span: {revision: number, from_revision?: number}) => Promise<string>} diff
 * @property {((span: {revision: number, from_revision: number}) => Promise<unknown>) | false} restore
 */

/**
 * A draft of something that others may save meanwhile. Until the first edit it follows what is stored.
 * @template {object} T @param {T} stored @param {number} revision
 */
export function useVersionedDraft(stored, revision) {
  const [edit, setEdit] = useState(/** @type {{values: T, base: number, saved?: boolean} | null} */ (null));
  const current = edit?.saved && revision > edit.base ? null : edit;
  const draft = current?.values ?? stored;
  const base = current?.base ?? revision;
  const isDirty = !current?.saved && JSON.stringify(draft) !== JSON.stringify(stored);
  useLeaveGuard(isDirty);
  return {
    draft,
    base,
    isDirty,
    revision,
    /** @template {keyof T} K @param {K} name @returns {import("./fields.js").Bound<T[K]>} */
    bind: (name) => ({
      value: draft[name],
      onChange: (value) => setEdit({ values: { ...draft, [name]: value }, base: current?.saved ? base + 1 : base }),
    }),
    /** @template R @param {() => Promise<R>} send */
    async save(send) {
      const result = await send();
      setEdit((last) => last && (last.values === draft ? { ...last, saved: true } : { ...last, base: base + 1 }));
      return result;
    },
    keepMine: () => setEdit({ values: draft, base: revision }),
    discard: () => setEdit(null),
  };
}

const LoadedDiff = component(
  /** @param {{versions: Versions, revision: number, from_revision?: number}} props */
  ({ versions, ...span }) =>
    Await(
      useLoad(() => versions.diff(span), JSON.stringify(span)),
      (text) => (text ? Diff(text) : Quiet("The text is the same.")),
    ),
);

/** Shows what another has saved under an edit. @param {Pick<ReturnType<typeof useVersionedDraft>, "base" | "revision" | "isDirty" | "keepMine" | "discard">} edit @param {Versions} versions */
export function Conflict({ base, revision, isDirty, keepMine, discard }, versions) {
  if (!isDirty || revision <= base) return null;
  return Panel(
    { title: "Conflict", padded: true },
    Notice("warn", "Someone else has saved this change while you were editing. Work it into your text, or drop your edit."),
    LoadedDiff({ versions, revision, from_revision: base }),
    Row(Button("Go on with my text", keepMine), Button("Drop my edit", discard, { look: "danger" })),
  );
}

export const History = component(
  /** @param {{versions: Versions, revision: number}} props */
  ({ versions, revision }) => {
    const { show } = useSession();
    const { page } = paging();
    const { restore } = versions;
    /** @param {number} from_revision @returns {View} */
    const Restore = (from_revision) =>
      restore &&
      Row(
        Button("Restore this version", () =>
          show(
            Ask({
              title: `Restore version ${from_revision}?`,
              submit: "Restore",
              done: "It was restored.",
              wide: true,
              body: LoadedDiff({ versions, revision: from_revision, from_revision: revision }),
              onSubmit: () => restore({ revision, from_revision }),
            }),
          ),
        ),
      );
    /** @param {Version} version */
    const Line = (version) =>
      keyed(
        version.revision,
        Fold({
          summary: html`<strong>Version ${version.revision}</strong><span>${version.deleted && "Deleted "}${version.comment}</span><small class="push">${version.author} · ${Time(version.time)}</small>`,
          inside: () => [
            LoadedDiff({ versions, revision: version.revision }),
            version.revision !== revision && !version.deleted && Restore(version.revision),
          ],
        }),
      );
    const list = useLoad(() => versions.list({ page, limit: 15 }), `${page} ${revision}`);
    return Panel(
      { title: "History" },
      Await(list, (list) => [list.results.map(Line), Pager(list)]),
    );
  },
);
