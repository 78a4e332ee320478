/** @import { Offer } from "../core/rpc.js" */
import { link, param } from "../core/router.js";
import { isRefusal, logIn } from "../core/rpc.js";
import { component, html, useEffect, useState } from "../core/view.js";
import { Form, Select, Text, useDraft } from "../parts/fields.js";
import { Panel } from "../parts/layout.js";
import { Notice } from "../parts/notices.js";
import { NewPasswordFields, newPassword } from "./password.js";

export const Login = component(
  /** @param {{offer: Offer, expired: boolean}} props */
  ({ offer, expired }) => {
    const hasLDAP = offer.config_names.includes("ldap");
    const { draft, bind } = useDraft({ username: "", password: "", config_name: hasLDAP ? "ldap" : "internal", fresh: "", again: "" });
    const [mustChange, setMustChange] = useState(false);
    useEffect(() => document.querySelector("input")?.focus(), [mustChange]);
    const submit = async () => {
      const { username, password, config_name } = draft;
      try {
        await logIn({ username, password, config_name, new_password: mustChange ? newPassword(draft) : undefined });
      } catch (error) {
        if (!isRefusal(error, "password_change")) throw error;
        setMustChange(true);
      }
    };
    const credentials = () => [
      Text({ label: "User name", autocomplete: "username", required: true, ...bind("username") }),
      Text({ label: "Password", type: "password", autocomplete: "current-password", required: true, ...bind("password") }),
      hasLDAP &&
        Select({
          label: "Account",
          choices: [
            ["ldap", "Directory (LDAP)"],
            ["internal", "Local"],
          ],
          ...bind("config_name"),
        }),
    ];
    const next = link(location.pathname, { login_error: "" }, location.search);
    return html`<main class="login">
      <h1 class="brand"><img src="/icon.svg" alt="" width="28" height="28" />Brine</h1>
      ${Panel(
        { padded: true },
        expired && Notice("warn", "Your session has ended. Log in to go on where you were."),
        param("login_error") &&
          Notice("bad", "The login through your provider failed. An administrator can find the reason in the audit log."),
        Form({
          submit: mustChange ? "Set password and log in" : "Log in",
          onSubmit: submit,
          body: mustChange
            ? html`<p>That was a one-time password. Choose your own.</p>${NewPasswordFields(bind("fresh"), bind("again"))}`
            : credentials(),
          actions:
            offer.config_names.includes("oidc") &&
            !mustChange &&
            html`<a class="button" target="_self" href=${link("/account/oidc/start", { next })}>${offer.oidc_label || "Single sign-on"}</a>`,
        }),
      )}
      <p class="quiet">First time, or locked out? Run <code>brine console login</code> on the console's host.</p>
    </main>`;
  },
);
