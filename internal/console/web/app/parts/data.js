/** @import { View } from "../core/view.js" */
import { isRecord, number } from "../core/format.js";
import { component, html, useState } from "../core/view.js";
import { Button } from "./fields.js";

/** Draws the first items of what may be very many, and more on request. */
export const Some = component(
  /** @template T @param {{items: T[], draw: (item: T) => View, step?: number}} props */
  ({ items, draw, step = 300 }) => {
    const [limit, setLimit] = useState(step);
    const rest = items.length - limit;
    return [
      items.slice(0, limit).map(draw),
      rest > 0 && Button(`Show more (${number(rest)} left)`, () => setLimit(limit * 3), { look: "plain" }),
    ];
  },
);

/** @param {string} line @param {boolean} isHeader whether it is above the first hunk: below, --- is a removed line that began with -- */
function lookOf(line, isHeader) {
  if (line.startsWith("@@") || (isHeader && /^(--- |\+\+\+ )/.test(line))) return "place";
  return { "+": "added", "-": "removed" }[line.charAt(0)];
}

/** @param {string} text a unified diff */
export function Diff(text) {
  const lines = text
    .replace(/^--- ?\n\+\+\+ ?\n/, "")
    .trimEnd()
    .split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return html`<pre class="diff">${Some({ items: [...lines.entries()], draw: ([i, line]) => html`<span class=${lookOf(line, i < firstHunk)}>${line}</span>` })}</pre>`;
}

/** @param {unknown} value */
const isDiff = (value) => typeof value === "string" && /^@@ -\d/m.test(value);

/** @param {unknown} value */
const hasItems = (value) => typeof value === "object" && value !== null && Object.keys(value).length > 0;

/** A long list of short words, such as a processor's flags, is set as running text. @param {unknown[]} items */
const listLook = (items) =>
  items.length > 12 && items.every((item) => typeof item === "string" && /^\w{1,24}$/.test(item)) ? "words" : undefined;

/** @param {[string, unknown]} entry */
function Entry([name, value]) {
  const look = (isRecord(value) && hasItems(value)) || isDiff(value) ? "nested" : undefined;
  return html`<dt class=${look}>${name}</dt><dd class=${look}>${Branch(value)}</dd>`;
}

/** @param {unknown} value @returns {View} */
function Branch(value) {
  if (typeof value === "string") return isDiff(value) ? Diff(value) : html`<pre>${value}</pre>`;
  if (Array.isArray(value) && hasItems(value))
    return html`<ul class=${listLook(value)}>${Some({ items: value, draw: (item) => html`<li>${Branch(item)}</li>` })}</ul>`;
  if (isRecord(value) && hasItems(value)) return html`<dl>${Some({ items: Object.entries(value), draw: Entry })}</dl>`;
  return JSON.stringify(value ?? null);
}

/** Any data, nested as the command line prints it. @param {unknown} value */
export const Tree = (value) => html`<div class="tree">${Branch(value)}</div>`;
