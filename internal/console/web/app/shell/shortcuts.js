import { visit } from "../core/router.js";
import { useSession } from "../core/session.js";
import { component, html, useLayoutEffect, useRef } from "../core/view.js";
import { Dialog } from "../parts/dialog.js";
import { Button, Fields } from "../parts/fields.js";
import { Row } from "../parts/layout.js";
import { Palette } from "./palette.js";
import { sectionsFor } from "./sections.js";

export const Shortcuts = component(() => {
  const { may, show } = useSession();
  const general = [
    ["Ctrl K", "Go to a page, minion, function or job"],
    ["/", "Search, or the first field"],
    ["j k", "Next and previous row"],
    ["Ctrl S", "Save, in an editor"],
    ["Esc", "Close, or leave a field"],
  ];
  const pages = sectionsFor(may).flatMap(({ key, title }) => (key ? [[`g ${key}`, title]] : []));
  /** @param {string[][]} keys */
  const Keys = (keys) => html`<dl class="pairs">${keys.map(([key, meaning]) => html`<dt><kbd>${key}</kbd></dt><dd>${meaning}</dd>`)}</dl>`;
  return Dialog({ title: "Keyboard shortcuts", body: [Fields(Keys(general), Keys(pages)), Row(Button("Close", () => show(null)))] });
});

/** @param {number} step */
function moveInRows(step) {
  const rows = [...document.querySelectorAll("main tbody tr:has(a, button, input), main summary")];
  const row = rows[rows.findIndex((candidate) => candidate.contains(document.activeElement)) + step];
  const target = row?.querySelector("a") ?? row?.querySelector("button, input") ?? row;
  if (target instanceof HTMLElement) target.focus();
}

function focusSearch() {
  const field =
    document.querySelector("main input[type=search]") ?? document.querySelector("main input:not([type=checkbox]), main textarea");
  if (field instanceof HTMLElement) field.focus();
}

/** @param {boolean} active */
export function useShortcuts(active) {
  const { may, show } = useSession();
  const lastKey = useRef("");
  /** @param {KeyboardEvent} event @returns {(() => unknown) | undefined} */
  const actionFor = ({ key, ctrlKey, metaKey, altKey, target, defaultPrevented }) => {
    if (defaultPrevented || document.querySelector("dialog")) return undefined;
    if (ctrlKey || metaKey || altKey) return key === "k" && !altKey ? () => show(Palette()) : undefined;
    if (target instanceof Element && target.matches("input:not([type=checkbox]), textarea, select")) {
      return key === "Escape" ? () => document.getElementById("content")?.focus({ preventScroll: true }) : undefined;
    }
    const section = lastKey.current === "g" && sectionsFor(may).find((candidate) => candidate.key === key);
    lastKey.current = key;
    if (section) return () => visit("/" + section.path);
    return { "/": focusSearch, "?": () => show(Shortcuts()), j: () => moveInRows(1), k: () => moveInRows(-1) }[key];
  };
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    const press = (event) => {
      const action = active && actionFor(event);
      if (!action) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}
