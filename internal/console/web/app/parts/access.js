/** @import { View } from "../core/view.js" */
import { useCall } from "../core/load.js";
import { html } from "../core/view.js";
import { Heading } from "./layout.js";

/** The heading that the pages about people share. @param {string} title @param {View} [actions] */
export const AccessHeading = (title, actions) => [
  Heading({ title, actions }),
  html`<nav class="tabs" aria-label="Access">
    ${["Users", "Groups", "Roles", "Tokens"].map((tab) => html`<a href="/${tab.toLowerCase()}" aria-current=${tab === title ? "page" : undefined}>${tab}</a>`)}
  </nav>`,
];

/** The roles that can be given. Everyone has User. */
export const useRoleChoices = () =>
  (useCall("auth.get_role_names", {}).data ?? []).filter((name) => name !== "User").map((name) => ({ name }));
