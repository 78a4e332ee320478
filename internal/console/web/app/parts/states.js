import { brief, count, isRecord } from "../core/format.js";
import { html } from "../core/view.js";
import { Diff, Some, Tree } from "./data.js";
import { Code, Fold, Quiet } from "./layout.js";
import { Status } from "./status.js";

/** @typedef {ReturnType<typeof stateOf>} State */

/** @param {string} key such as file_|-motd_|-/etc/motd_|-managed @param {Record<string, unknown>} result */
function stateOf(key, result) {
  const parts = key.split("_|-");
  const changes = isRecord(result.changes) && Object.keys(result.changes).length === 0 ? undefined : result.changes;
  const outcome = result.result === false ? "failed" : result.result === null ? "would_change" : changes ? "changed" : "unchanged";
  return {
    id: parts[1],
    name: parts[2],
    fun: `${parts[0]}.${parts.at(-1)}`,
    outcome,
    changes,
    comment: brief(result.comment),
    warnings: result.warnings,
    sls: brief(result.__sls__),
    order: Number(result.__run_num__),
    milliseconds: parseFloat(brief(result.duration)),
  };
}

/** The states of a state run in their order, or null for any other return. @param {unknown} value */
function statesOf(value) {
  const entries = isRecord(value) ? Object.entries(value) : [];
  const states = entries.flatMap(([key, result]) =>
    key.includes("_|-") && isRecord(result) && "result" in result ? [stateOf(key, result)] : [],
  );
  return states.length > 0 && states.length === entries.length ? states.sort((a, b) => a.order - b.order) : null;
}

/** @param {unknown} changes @returns {import("../core/view.js").View} */
export function Changes(changes) {
  if (!isRecord(changes)) return Boolean(changes) && Tree(changes);
  const { diff, ...rest } = changes;
  if (typeof diff !== "string" || !diff.includes("\n")) return Object.keys(changes).length > 0 && Tree(changes);
  return [Diff(diff), Changes(rest)];
}

/** @param {State} state */
function StateLine({ id, name, fun, outcome, changes, comment, warnings, sls, milliseconds }) {
  const took = Number.isNaN(milliseconds)
    ? ""
    : milliseconds < 1000
      ? `${Math.round(milliseconds)} ms`
      : `${(milliseconds / 1000).toFixed(1)} s`;
  return Fold({
    open: outcome !== "unchanged",
    summary: html`${Status(outcome)}<strong>${id}</strong>${Code(fun)}${name !== id && html`<span class="quiet clip">${name}</span>`}
      <small class="push">${[sls, took].filter(Boolean).join(" · ")}</small>`,
    inside: () => [comment && html`<pre class="quiet">${comment}</pre>`, Changes(changes), Boolean(warnings) && Tree({ warnings })],
  });
}

/** What a function gave: state by state if it was a state run. @param {unknown} value */
export function Return(value) {
  const states = statesOf(value);
  if (!states) return Tree(value);
  const quiet = states.filter((state) => state.outcome === "unchanged");
  const failed = states.filter((state) => state.outcome === "failed");
  const notable = [...failed, ...states.filter((state) => state.outcome !== "unchanged" && state.outcome !== "failed")];
  return html`<div class="states">
    ${Some({ items: notable, draw: StateLine })}
    ${quiet.length > 0 && Fold({ summary: Quiet(`${count(quiet.length, "state")} already right`), inside: () => html`<div>${Some({ items: quiet, draw: StateLine })}</div>` })}
  </div>`;
}
