/** @import { View } from "../core/view.js" */
import { ago, moment, number } from "../core/format.js";
import { here, param } from "../core/router.js";
import { component, html, useEffect, useState } from "../core/view.js";

export const Heading = component(
  /** @param {{title: string, parent?: [title: string, path: string], note?: View, actions?: View}} props */
  ({ title, parent, note, actions }) => {
    useEffect(() => void (document.title = `${title} · Brine`), [title]);
    return html`<header class="row heading">
      ${parent && html`<a href=${parent[1]}>${parent[0]}</a><span class="quiet">/</span>`}
      <h1>${title}</h1>
      ${note && html`<span class="quiet">${note}</span>`}
      <div class="row push">${actions}</div>
    </header>`;
  },
);

/** @param {{title?: View, aside?: View, padded?: boolean}} options @param {View[]} body */
export const Panel = ({ title, aside, padded }, ...body) => html`<section class="panel">
  ${title && html`<header class="row"><h2>${title}</h2><div class="row push">${aside}</div></header>`}
  ${padded ? html`<div class="padded stack">${body}</div>` : body}
</section>`;

/** @param {View[]} items */
export const Row = (...items) => html`<div class="row">${items}</div>`;

/** @param {View[]} items */
export const Scrolling = (...items) => html`<div class="scrolling">${items}</div>`;

/** @param {View} main @param {View} aside */
export const Split = (main, aside) => html`<div class="split"><div class="stack">${main}</div><div class="stack">${aside}</div></div>`;

/** Those without a value are left out. @param {Record<string, View>} facts */
export const Facts = (facts) => html`<dl class="facts">
  ${Object.entries(facts).map(([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
</dl>`;

/**
 * Links that set one parameter of the address.
 * @param {string} name @param {{value: string, label: string, count?: number}[]} tabs @param {import("../core/router.js").Query} [reset]
 */
export const Tabs = (name, tabs, reset) => html`<nav class="tabs" aria-label=${name}>
  ${tabs.map(
    ({
      value,
      label,
      count,
    }) => html`<a href=${here({ ...reset, sort: "", reverse: "", [name]: value })} aria-current=${param(name) === value ? "true" : undefined}>
    ${label}${count !== undefined && html`<span>${number(count)}</span>`}
  </a>`,
  )}
</nav>`;

/** @param {{label: string, value: number | string, href: string, tone?: string}[]} tiles */
export const Tiles = (tiles) => html`<div class="tiles">
  ${tiles.map(
    ({ label, value, href, tone }) => html`<a class="panel ${value ? (tone ?? "") : ""}" href=${href}>
    ${label}<strong>${typeof value === "number" ? number(value) : value}</strong>
  </a>`,
  )}
</div>`;

/** A line that opens. What is inside is not drawn, or loaded, until then. */
export const Fold = component(
  /** @param {{summary: View, open?: boolean, inside?: (() => View) | false}} props */
  ({ summary, open = false, inside }) => {
    const [chosen, setChosen] = useState(/** @type {boolean | null} */ (null));
    const isOpen = chosen ?? open;
    if (!inside) return html`<div class="fold"><div class="line">${summary}</div></div>`;
    /** @param {{currentTarget: HTMLDetailsElement}} event */
    const toggle = ({ currentTarget }) => currentTarget.open !== isOpen && setChosen(currentTarget.open);
    return html`<details class="fold" open=${isOpen} onToggle=${toggle}>
      <summary>${summary}</summary>
      ${isOpen && html`<div class="inside">${inside()}</div>`}
    </details>`;
  },
);

/** @param {string | null} time */
export const Time = (time, otherwise = "") =>
  time ? html`<time datetime=${time} title=${moment(time)}>${ago(time)}</time>` : otherwise && Quiet(otherwise);

/** @param {View} text */
export const Quiet = (text) => html`<span class="quiet">${text}</span>`;

/** @param {string} text */
export const Code = (text) => text && html`<code>${text}</code>`;

/** @param {string} text */
export const Clipped = (text) => text && html`<code class="clip" title=${text}>${text}</code>`;

/** @param {string[]} names */
export const Tags = (names) => names.map((name) => html`<span class="tag">${name}</span>`);

/** @param {string} href @param {View} text */
export const Link = (href, text) => html`<a href=${href}>${text}</a>`;
