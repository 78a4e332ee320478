/** @import { Loaded } from "../core/load.js" */
/** @import { View } from "../core/view.js" */
import { capital } from "../core/format.js";
import { Refusal } from "../core/rpc.js";
import { html } from "../core/view.js";

/** @param {"good" | "warn" | "bad" | "busy"} tone @param {View} body */
export const Notice = (tone, body) => html`<div class="notice ${tone}">${body}</div>`;

/** @param {unknown} error */
export function Problem(error) {
  if (!error) return null;
  return html`<div class="notice bad" role="alert">
    <strong>${capital(error instanceof Error ? error.message : String(error))}</strong>
    ${error instanceof Refusal && error.hint && html`<span>${capital(error.hint)}</span>`}
  </div>`;
}

/** @param {string} title @param {View} [advice] */
export const Empty = (title, advice) => html`<div class="empty"><strong>${title}</strong>${advice && html`<p>${advice}</p>`}</div>`;

/** Shows data when it has come, under the error of the last attempt. @template T @param {Loaded<T>} loaded @param {(data: T) => View} draw */
export function Await({ data, error }, draw) {
  return [Problem(error), data !== undefined ? draw(data) : !error && html`<p class="empty" aria-busy="true">Loading…</p>`];
}
