import htm from "../../third_party/htm.js";
import { h } from "../../third_party/preact.js";

export { createContext, render } from "../../third_party/preact.js";
export { useContext, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "../../third_party/hooks.js";

/** @typedef {import("preact").ComponentChildren} View */

/** Whatever is put into this template becomes text or an attribute's value, and never markup. */
export const html = htm.bind(h);

/**
 * Makes a component that is used by calling it, so that tsc checks its properties. It may use hooks.
 * @template {(props: any) => View} F
 * @param {F} draw
 */
export function component(draw) {
  return /** @type {F} */ ((props) => h(draw, props ?? {}));
}

/** A view that starts afresh whenever the key changes. @param {string | number} key @param {View} view */
export const keyed = (key, view) => html`<${Contents} key=${String(key)}>${view}<//>`;

/** @param {{children: View}} props */
const Contents = ({ children }) => children;
