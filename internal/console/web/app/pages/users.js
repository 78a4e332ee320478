/** @import { Account } from "../../rpc.js" */
import { useCall } from "../core/load.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component } from "../core/view.js";
import { Ask, DeleteButton } from "../parts/dialog.js";
import { Button, Check, Checks, Fields, Select, Text, useDraft } from "../parts/fields.js";
import { Quiet, Row, Tags, Time } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { Status } from "../parts/status.js";
import { PagedTable, paging } from "../parts/table.js";
import { AccessHeading, useRoleChoices } from "../parts/access.js";

const Editor = component(
  /** @param {{user?: Account}} props */
  ({ user }) => {
    const roles = useRoleChoices();
    const groups = useCall("auth.get_all_groups", { limit: 1000 }).data?.results ?? [];
    const { draft, bind } = useDraft({
      username: user?.username ?? "",
      config_name: user?.config_name ?? "internal",
      password: "",
      one_time: true,
      roles: user?.roles ?? [],
      groups: user?.groups ?? [],
      disabled: user?.disabled ?? false,
    });
    const isLocal = draft.config_name === "internal";
    const password = isLocal ? draft.password : "";
    return Ask({
      title: user ? `Edit ${user.username}` : "New user",
      submit: "Save",
      done: "The user was saved.",
      onSubmit: () => call("auth.save_user", { ...draft, only_new: !user, password, one_time: Boolean(password) && draft.one_time }),
      body: [
        !user &&
          Fields(
            Text({ label: "User name", required: true, ...bind("username") }),
            Select({
              label: "Source",
              choices: [
                ["internal", "Local"],
                ["ldap", "LDAP"],
                ["oidc", "OpenID Connect"],
              ],
              ...bind("config_name"),
            }),
          ),
        isLocal &&
          Text({
            label: "Password",
            type: "password",
            autocomplete: "new-password",
            required: !user,
            hint: user ? "Leave it empty to keep it. A new one ends their sessions and tokens." : "At least 12 characters.",
            ...bind("password"),
          }),
        password && Check({ label: "One-time", hint: "they must choose their own within a day", ...bind("one_time") }),
        Fields(
          Checks({ label: "Roles", choices: roles, ...bind("roles") }),
          Checks({ label: "Groups", choices: groups, ...bind("groups") }),
        ),
        user && Check({ label: "Disabled", hint: "ends their sessions and tokens at once", ...bind("disabled") }),
      ],
    });
  },
);

export const Users = component(() => {
  const { may, show } = useSession();
  const mayWrite = may("metadata-auth-write");
  /** @param {Account} user */
  const Actions = (user) =>
    Row(
      Button("Edit", () => show(Editor({ user })), { look: "plain", name: `Edit ${user.username}` }),
      DeleteButton({
        name: user.username,
        look: "plain",
        consequence: "A directory's user comes back at their next login. To keep one out, disable them.",
        onDelete: () => call("auth.delete_user", { username: user.username, config_name: user.config_name }),
      }),
    );
  return [
    AccessHeading("Users", mayWrite && Button("New user", () => show(Editor({})), { look: "primary" })),
    PagedTable(useCall("auth.get_all_users", paging()), {
      empty: Empty("No users on this page"),
      columns: [
        { title: "User", cell: (user) => user.username },
        { title: "Source", cell: (user) => Quiet(user.config_name === "internal" ? "local" : user.config_name) },
        {
          title: "State",
          cell: (user) =>
            user.one_time_until && !user.disabled ? Status("pending", "One-time password") : Status(user.disabled ? "disabled" : "active"),
        },
        { title: "Roles", cell: (user) => Tags(user.roles) },
        { title: "Groups", cell: (user) => Tags([...user.groups, ...user.external_groups]) },
        { title: "Last login", cell: (user) => Time(user.last_login, "Never") },
        mayWrite && { title: "", look: "narrow", cell: Actions },
      ],
    }),
  ];
});
