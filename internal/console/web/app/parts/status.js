import { number, words } from "../core/format.js";
import { html } from "../core/view.js";

const tones = {
  good: "succeeded present accepted connected completed completed_all_successful applied compliant enabled active live passed sent in_line",
  changed: "changed",
  busy: "running queued started planning applying sending",
  warn: "pending not_connected lost absent completed_missing_returns proposed would_change stale silent missed out_of_line drifted not_assessed",
  bad: "failed failing completed_failures rejected denied refused unplanned",
};

const labels = new Map([
  ["completed_all_successful", "Succeeded"],
  ["completed_failures", "Failed"],
  ["completed_missing_returns", "Missing returns"],
  ["proposed", "Awaits review"],
]);

/** @param {string} state */
export const toneOf = (state) => Object.entries(tones).find(([, states]) => states.split(" ").includes(state))?.[0] ?? "idle";

/** @param {string} state */
export const labelOf = (state) => labels.get(state) ?? words(state);

/** @param {string} state */
export const Status = (state, label = labelOf(state), tone = toneOf(state)) => html`<span class="status ${tone}">${label}</span>`;

/** A bar of shares. @param {{label: string, tone: string, count: number}[]} parts */
export function Meter(parts) {
  const shown = parts.filter((part) => part.count > 0);
  const text = shown.map((part) => `${number(part.count)} ${part.label.toLowerCase()}`).join(", ") || "nothing";
  return html`<div class="meter" role="img" aria-label=${text} title=${text}>
    ${shown.map((part) => html`<span class=${part.tone} style=${{ flexGrow: part.count }}></span>`)}
  </div>`;
}
