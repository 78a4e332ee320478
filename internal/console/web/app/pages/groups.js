/** @import { Group } from "../../rpc.js" */
import { lines } from "../core/format.js";
import { useCall } from "../core/load.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, useRef } from "../core/view.js";
import { AccessHeading, useRoleChoices } from "../parts/access.js";
import { Ask, DeleteButton } from "../parts/dialog.js";
import { Button, Checks, Fields, Text, useDraft } from "../parts/fields.js";
import { Row, Tags } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { PagedTable, paging } from "../parts/table.js";

/** @param {Group | undefined} group @param {string} source */
const linked = (group, source) => (group?.links ?? []).filter((link) => link.config_name === source).map((link) => link.external_group);

/** @param {string} group_name @param {string} config_name @param {string[]} had @param {string[]} wanted */
async function relink(group_name, config_name, had, wanted) {
  for (const external_group of new Set([...had, ...wanted])) {
    const link = { group_name, config_name, external_group };
    if (!wanted.includes(external_group)) await call("auth.delete_group_link", link);
    else if (!had.includes(external_group)) await call("auth.save_group_link", link);
  }
}

const Editor = component(
  /** @param {{group?: Group}} props */
  ({ group }) => {
    const roles = useRoleChoices();
    const { draft, bind } = useDraft({
      name: group?.name ?? "",
      desc: group?.desc ?? "",
      roles: group?.roles ?? [],
      ldap: linked(group, "ldap").join("\n"),
      oidc: linked(group, "oidc").join("\n"),
    });
    const made = useRef(group?.name); // so that saving can be tried again after a link has failed
    const save = async () => {
      await call("auth.save_group", {
        group_name: draft.name,
        desc: draft.desc,
        roles: draft.roles,
        only_new: made.current !== draft.name,
      });
      made.current = draft.name;
      await relink(draft.name, "ldap", linked(group, "ldap"), lines(draft.ldap));
      await relink(draft.name, "oidc", linked(group, "oidc"), lines(draft.oidc));
    };
    const hint = "One on each line. Their members get these roles.";
    return Ask({
      title: group ? `Edit ${group.name}` : "New group",
      submit: "Save",
      done: "The group was saved.",
      onSubmit: save,
      body: [
        !group && Text({ label: "Name", required: true, ...bind("name") }),
        Text({ label: "Description", ...bind("desc") }),
        Checks({ label: "Roles", choices: roles, ...bind("roles") }),
        Fields(
          Text({ label: "LDAP groups", rows: 2, hint, ...bind("ldap") }),
          Text({ label: "OpenID Connect groups", rows: 2, hint, ...bind("oidc") }),
        ),
      ],
    });
  },
);

export const Groups = component(() => {
  const { may, show } = useSession();
  const mayWrite = may("metadata-auth-write");
  /** @param {Group} group */
  const Actions = (group) =>
    Row(
      Button("Edit", () => show(Editor({ group })), { look: "plain", name: `Edit ${group.name}` }),
      DeleteButton({
        name: group.name,
        look: "plain",
        consequence: "Its members lose its roles.",
        onDelete: () => call("auth.delete_group", { group_name: group.name }),
      }),
    );
  return [
    AccessHeading("Groups", mayWrite && Button("New group", () => show(Editor({})), { look: "primary" })),
    PagedTable(useCall("auth.get_all_groups", paging()), {
      empty: Empty("No groups", "A group gives roles to several users, or to the members of a directory's group."),
      columns: [
        { title: "Group", cell: (group) => group.name },
        { title: "Description", cell: (group) => group.desc },
        { title: "Roles", cell: (group) => Tags(group.roles) },
        { title: "Directory groups", cell: (group) => Tags(group.links.map((link) => `${link.config_name}: ${link.external_group}`)) },
        mayWrite && { title: "", look: "narrow", cell: Actions },
      ],
    }),
  ];
});
