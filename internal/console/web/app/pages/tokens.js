/** @import { Token } from "../../rpc.js" */
import { useCall } from "../core/load.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html, useState } from "../core/view.js";
import { AccessHeading } from "../parts/access.js";
import { Ask, DeleteButton } from "../parts/dialog.js";
import { Button, Fields, Text, useDraft } from "../parts/fields.js";
import { Code, Facts, Heading, Panel, Tags, Time } from "../parts/layout.js";
import { Empty, Notice } from "../parts/notices.js";
import { PagedTable, paging } from "../parts/table.js";
import { ChangePassword } from "../shell/password.js";

const NewToken = component(
  /** @param {{onMade: (token: string) => void}} props */
  ({ onMade }) => {
    const { draft, bind } = useDraft({ name: "", days: "90" });
    return Ask({
      title: "New API token",
      submit: "Create",
      onSubmit: async () => onMade((await call("auth.create_token", { name: draft.name, days: Number(draft.days) })).token),
      body: Fields(
        Text({ label: "What it is for", hint: "It has your rights.", wide: true, required: true, ...bind("name") }),
        Text({ label: "Days", type: "number", min: 1, max: 366, required: true, ...bind("days") }),
      ),
    });
  },
);

const TokenTable = component(
  /** @param {{all_users: boolean}} props */
  ({ all_users }) => {
    const { me, may } = useSession();
    const users = useCall("auth.get_all_users", all_users ? { limit: 1000 } : null).data?.results;
    /** @param {Token} token */
    const Revoke = ({ uuid, user_uuid, name }) =>
      (user_uuid === me.uuid || may("metadata-auth-write")) &&
      DeleteButton({
        verb: "Revoke",
        name,
        look: "plain",
        consequence: "It stops working at once.",
        onDelete: () => call("auth.delete_token", { uuid }),
      });
    return PagedTable(useCall("auth.get_tokens", { all_users, ...paging() }), {
      empty: Empty("No sessions or tokens on this page"),
      columns: [
        all_users && { title: "User", cell: (token) => users?.find((user) => user.uuid === token.user_uuid)?.username },
        { title: "Kind", cell: (token) => token.kind },
        { title: "Name or address", cell: (token) => token.name },
        { title: "Made", cell: (token) => Time(token.created) },
        { title: "Ends", cell: (token) => Time(token.expires) },
        { title: "", look: "narrow", cell: Revoke },
      ],
    });
  },
);

export const Tokens = component(() => [AccessHeading("Tokens"), TokenTable({ all_users: true })]);

export const Profile = component(() => {
  const { me, show } = useSession();
  const [token, setToken] = useState("");
  return [
    Heading({
      title: me.name,
      actions: [
        me.config_name === "internal" && Button("Change password", () => show(ChangePassword())),
        Button("New API token", () => show(NewToken({ onMade: setToken })), { look: "primary" }),
      ],
    }),
    token && Notice("good", html`<strong>Copy this token now. It is not shown again.</strong>${Code(token)}`),
    Panel({ padded: true }, Facts({ Roles: Tags(me.roles.map((role) => role.name)), Permissions: me.perms.join(", ") })),
    html`<h2>Sessions and API tokens</h2>`,
    TokenTable({ all_users: false }),
  ];
});
