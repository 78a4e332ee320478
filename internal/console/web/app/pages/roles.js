/** @import { Role as SavedRole } from "../../rpc.js" */
import { lines } from "../core/format.js";
import { useCall } from "../core/load.js";
import { go, link, param } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, keyed } from "../core/view.js";
import { AccessHeading } from "../parts/access.js";
import { DeleteButton } from "../parts/dialog.js";
import { Checks, Fields, Form, LinkButton, Text, useDraft } from "../parts/fields.js";
import { Heading, Link, Panel, Quiet, Scrolling, Split, Tags } from "../parts/layout.js";
import { Await, Empty } from "../parts/notices.js";
import { PagedTable, paging } from "../parts/table.js";

export const Roles = component(() => [
  AccessHeading("Roles", useSession().may("metadata-auth-write") && LinkButton("New role", "/roles/new", "primary")),
  PagedTable(useCall("auth.get_all_roles", paging()), {
    empty: Empty("No roles on this page"),
    columns: [
      { title: "Role", cell: (role) => [Link(link("/roles/edit", { name: role.name }), role.name), role.builtin && Quiet(" built in")] },
      { title: "Description", cell: (role) => role.desc },
      { title: "Targets", cell: (role) => Tags(role.rights.targets) },
      { title: "Functions", cell: (role) => Tags(role.rights.functions) },
      { title: "Permissions", look: "number", cell: (role) => role.rights.perms.length },
    ],
  }),
]);

const Editor = component(
  /** @param {{role?: SavedRole}} props */
  ({ role }) => {
    const { may, tell } = useSession();
    const permissions = useCall("auth.get_permissions", {}).data ?? [];
    const { perms = [], targets = [], functions = [], sls = ["*"], masters = ["*"], runners = [], wheel = [] } = role?.rights ?? {};
    const { draft, bind } = useDraft({
      role_name: role?.name ?? "",
      desc: role?.desc ?? "",
      perms,
      targets: targets.join("\n"),
      functions: functions.join("\n"),
      sls: sls.join("\n"),
      masters: masters.join("\n"),
      runners: runners.join("\n"),
      wheel: wheel.join("\n"),
    });
    const mayWrite = may("metadata-auth-write") && !role?.builtin;
    const save = async () => {
      await call("auth.save_role", {
        ...draft,
        only_new: !role,
        targets: lines(draft.targets),
        functions: lines(draft.functions),
        sls: lines(draft.sls),
        masters: lines(draft.masters),
        runners: lines(draft.runners),
        wheel: lines(draft.wheel),
      });
      tell("The role was saved.");
      go("/roles");
    };
    const patterns = { rows: 3, mono: true };
    const limits = Panel(
      { title: "Reach", aside: Quiet("One pattern on each line"), padded: true },
      Fields(
        Text({ label: "Name", required: true, disabled: Boolean(role), ...bind("role_name") }),
        Text({ label: "Description", wide: true, ...bind("desc") }),
      ),
      Fields(
        Text({ label: "Targets", hint: "Compound expressions, such as web* or G@role:db.", ...patterns, ...bind("targets") }),
        Text({ label: "Masters", ...patterns, ...bind("masters") }),
      ),
      Fields(
        Text({ label: "Functions", hint: "Such as state.apply or service.*.", ...patterns, ...bind("functions") }),
        Text({ label: "SLS names", hint: "Such as web.*, or @highstate.", ...patterns, ...bind("sls") }),
      ),
      Fields(
        Text({ label: "Runners", ...patterns, ...bind("runners") }),
        Text({ label: "Wheel functions", ...patterns, ...bind("wheel") }),
      ),
    );
    const choices = permissions.map(({ name, meaning }) => ({ name, hint: meaning }));
    return [
      Heading({
        title: role?.name ?? "New role",
        parent: ["Roles", "/roles"],
        note: role?.builtin && "Built in, and cannot be changed",
        actions:
          role &&
          mayWrite &&
          DeleteButton({
            name: role.name,
            consequence: "A role can only be deleted when nobody has it.",
            onDelete: () => call("auth.delete_role", { role_name: role.name }).then(() => go("/roles")),
          }),
      }),
      Form({
        submit: mayWrite && "Save",
        onSubmit: save,
        body: Split(limits, Panel({ padded: true }, Scrolling(Checks({ label: "Permissions", choices, ...bind("perms") })))),
      }),
    ];
  },
);

export const Role = component(() => {
  const role = useCall("auth.get_role", param("name") ? { role_name: param("name") } : null);
  return param("name") ? Await(role, (role) => keyed(role.uuid, Editor({ role }))) : Editor({});
});
