/** @import { Grant } from "../../rpc.js" */
import { capital } from "../core/format.js";
import { useCall, useLoad } from "../core/load.js";
import { useSession } from "../core/session.js";
import { component, html, useState } from "../core/view.js";
import { Ask } from "./dialog.js";
import { Button, Check } from "./fields.js";
import { Await } from "./notices.js";
import { Table } from "./table.js";

/** @typedef {Record<string, Grant>} Grants */
/** @typedef {{name: string, owner: string, load: () => Promise<Grants>, save: (grants: Grants) => Promise<unknown>}} Shared */

const rights = /** @type {const} */ (["discover", "read", "write", "delete"]);
const none = { discover: false, read: false, write: false, delete: false };

const Sharing = component(
  /** @param {Shared} props */
  ({ name, load, save }) => {
    const roles = useCall("auth.get_role_names", {}).data ?? [];
    const stored = useLoad(load, name);
    const [edits, setEdits] = useState(/** @type {Grants} */ ({}));
    const grants = { ...stored.data, ...edits };
    const columns = rights.map((right) => ({
      title: capital(right),
      cell: (/** @type {string} */ role) =>
        Check({
          label: `${role}: ${right}`,
          unlabelled: true,
          value: grants[role]?.[right] ?? false,
          onChange: (on) => setEdits({ ...edits, [role]: { ...none, ...grants[role], [right]: on } }),
        }),
    }));
    return Ask({
      title: `Access to ${name}`,
      submit: "Save",
      done: "Access was saved.",
      onSubmit: async () => save({ ...(await load()), ...edits }),
      body: [
        html`<p class="quiet">Discover shows its name. Read shows all of it, and allows its use.</p>`,
        Await(stored, () => Table(roles, { columns: [{ title: "Role", cell: (role) => role }, ...columns], empty: null })),
      ],
    });
  },
);

/** Lets a saved object's owner give roles access to it. */
export const ShareButton = component(
  /** @param {Shared} props */
  (props) => {
    const { me, may, show } = useSession();
    return (props.owner === me.uuid || may("object-admin")) && Button("Access", () => show(Sharing(props)));
  },
);
