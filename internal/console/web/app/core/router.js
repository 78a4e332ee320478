import { useLayoutEffect, useState } from "./view.js";

/** @typedef {Record<string, string | number | boolean | string[] | undefined>} Query */

/** @param {string} path @param {Query} query @param {string} [start] */
export function link(path, query, start = "") {
  const search = new URLSearchParams(start);
  for (const [name, value] of Object.entries(query)) {
    search.delete(name);
    for (const item of [value].flat()) if (item) search.append(name, String(item));
  }
  return search.size ? `${path}?${search}` : path;
}

/** This view with other filters, from its first page. @param {Query} changes */
export const here = (changes) => link(location.pathname, { page: 0, ...changes }, location.search);

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** @param {string} name */
export const params = (name) => new URLSearchParams(location.search).getAll(name);

/** @param {string[]} parts */
export const pathOf = (...parts) => "/" + parts.map(encodeURIComponent).join("/");

/** @param {{master_id: string, minion_id: string}} minion */
export const minionPath = (minion) => pathOf("minions", minion.master_id, minion.minion_id);

/** @param {string} url @param {{replace?: boolean}} [how] */
export function go(url, { replace } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new Event("popstate"));
}

/** @param {Query} changes */
export const setQuery = (changes) => go(here(changes), { replace: true });

/** Whether no edit would be lost, or the user agrees to lose it. */
const mayLeave = () => dispatchEvent(new Event("leave", { cancelable: true })) || confirm("Leave without saving your changes?");

/** Goes where the user has asked to. @param {string} url */
export function visit(url) {
  if (new URL(url, location.href).pathname === location.pathname || mayLeave()) go(url);
}

/** @param {MouseEvent} event */
function followLink(event) {
  const anchor = event.target instanceof Element && event.target.closest("a[href^='/']:not([target])");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(anchor.getAttribute("href") ?? "/");
}

/** Draws the caller again whenever the address changes. */
export function useAddress() {
  const [, setAddress] = useState(location.href);
  useLayoutEffect(() => {
    const left = new AbortController();
    let last = new URL(location.href);
    /** @param {Event} event trusted if it is from the browser's own Back or Forward */
    const moved = (event) => {
      if (event.isTrusted && last.pathname !== location.pathname && !mayLeave()) history.pushState(null, "", last);
      last = new URL(location.href);
      setAddress(location.href);
    };
    addEventListener("popstate", moved, { signal: left.signal });
    addEventListener("click", followLink, { signal: left.signal });
    return () => left.abort();
  }, []);
}

/** Asks before the page is left. @param {boolean} unsaved */
export function useLeaveGuard(unsaved) {
  useLayoutEffect(() => {
    if (!unsaved) return;
    const left = new AbortController();
    for (const name of ["leave", "beforeunload"]) addEventListener(name, (event) => event.preventDefault(), { signal: left.signal });
    return () => left.abort();
  }, [unsaved]);
}
