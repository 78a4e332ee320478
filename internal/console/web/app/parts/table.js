/** @import { List } from "../../rpc.js" */
/** @import { Loaded } from "../core/load.js" */
/** @import { View } from "../core/view.js" */
import { number } from "../core/format.js";
import { go, here, param } from "../core/router.js";
import { html } from "../core/view.js";
import { Button } from "./fields.js";
import { Await, Empty } from "./notices.js";

/** @template T @typedef {{title: string, cell: (row: T) => View, head?: View, sort?: string, look?: "number" | "narrow"}} Column */
/** @template T @typedef {{columns: (Column<T> | false)[], empty: View}} Layout */

/** The page and order that the address asks for, as arguments. */
export const paging = () => ({ page: Number(param("page")) || 0, sort_by: param("sort") || undefined, reverse: Boolean(param("reverse")) });

/** @template T @param {Column<T>} column */
function Head({ title, head, sort, look }) {
  if (!sort) return html`<th scope="col" class=${look}>${head ?? (title || html`<span class="unseen">Actions</span>`)}</th>`;
  const { sort_by, reverse } = paging();
  const order = sort_by === sort ? (reverse ? "descending" : "ascending") : undefined;
  return html`<th scope="col" class=${look} aria-sort=${order}>
    <a href=${here({ sort, reverse: order === "ascending" })}>${title}${order && (reverse ? " ↓" : " ↑")}</a>
  </th>`;
}

/** @template T @param {T[]} rows @param {Layout<T>} layout */
export function Table(rows, { columns, empty }) {
  if (rows.length === 0) return empty;
  const shown = columns.filter((column) => column !== false);
  return html`<div class="scroll"><table>
    <thead><tr>${shown.map(Head)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${shown.map(({ cell, look }) => html`<td class=${look}>${cell(row)}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}

/** @param {List<unknown>} list @param {{openEnded?: boolean}} [options] openEnded is for a count that may stop short */
export function Pager({ count, limit, results }, { openEnded } = {}) {
  const { page } = paging();
  const end = page * limit + results.length;
  if (page === 0 && end >= count) return null;
  /** @param {string} label @param {number} to @param {boolean} disabled */
  const Turn = (label, to, disabled) => Button(label, () => go(here({ page: to })), { look: "plain", disabled });
  return html`<div class="row pager">
    ${results.length > 0 && `${number(page * limit + 1)}–${number(end)}${openEnded ? "" : ` of ${number(count)}`}`}
    <span class="push"></span>${Turn("Previous", page - 1, page === 0)}${Turn("Next", page + 1, end >= count)}
  </div>`;
}

/** @template T @param {Loaded<List<T>>} loaded @param {Layout<T> & {openEnded?: boolean}} layout */
export const PagedTable = (loaded, layout) =>
  html`<div class="panel">${Await(loaded, (list) => [Table(list.results, layout), Pager(list, layout)])}</div>`;

/** Says that the filters hide everything if any is set, and otherwise how the list gets its first row. @param {string} title @param {View} advice */
export function NoRows(title, advice) {
  if (!location.search) return Empty(title, advice);
  return Empty("Nothing matches", html`<a href=${location.pathname}>Clear the filters</a>`);
}
