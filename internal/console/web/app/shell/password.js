/** @import { Bound } from "../parts/fields.js" */
import { logIn } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component } from "../core/view.js";
import { Ask } from "../parts/dialog.js";
import { Text, useDraft } from "../parts/fields.js";

/** @param {Bound<string>} fresh @param {Bound<string>} again */
export const NewPasswordFields = (fresh, again) => [
  Text({
    label: "New password",
    hint: "At least 12 characters.",
    type: "password",
    autocomplete: "new-password",
    required: true,
    ...fresh,
  }),
  Text({ label: "Repeat it", type: "password", autocomplete: "new-password", required: true, ...again }),
];

/** @param {{fresh: string, again: string}} draft */
export function newPassword({ fresh, again }) {
  if (fresh !== again) throw new Error("the two passwords differ");
  return fresh;
}

export const ChangePassword = component(() => {
  const { username, config_name } = useSession().me;
  const { draft, bind } = useDraft({ password: "", fresh: "", again: "" });
  return Ask({
    title: "Change your password",
    submit: "Change",
    done: "Your password was changed.",
    onSubmit: () => logIn({ username, config_name, password: draft.password, new_password: newPassword(draft) }),
    body: [
      Text({ label: "Current password", type: "password", autocomplete: "current-password", required: true, ...bind("password") }),
      NewPasswordFields(bind("fresh"), bind("again")),
    ],
  });
});
