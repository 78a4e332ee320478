/** @import { Choice, Typed } from "./fields.js" */
import { instant } from "../core/format.js";
import { param, setQuery } from "../core/router.js";
import { component, html, useEffect, useRef, useState } from "../core/view.js";
import { Menu } from "./fields.js";
import { Row } from "./layout.js";

const typingPause = 200;

/** A search box whose text is a parameter of the address. */
export const Search = component(
  /** @param {{label: string, name?: string}} props */
  ({ label, name = "search" }) => {
    const [typed, setTyped] = useState(/** @type {string | null} */ (null));
    const timer = useRef(0);
    useEffect(() => () => clearTimeout(timer.current), []);
    /** @param {Typed} event */
    const onInput = ({ currentTarget: { value } }) => {
      setTyped(value);
      clearTimeout(timer.current);
      timer.current = setTimeout(() => {
        setQuery({ [name]: value });
        setTyped(null);
      }, typingPause);
    };
    return html`<input type="search" aria-label=${label} placeholder=${label} value=${typed ?? param(name)} onInput=${onInput} />`;
  },
);

/** @param {string} name @param {string} label @param {Choice[]} choices */
export const Filter = (name, label, choices) =>
  Menu({ value: param(name), onChange: (value) => setQuery({ [name]: value }), choices }, { "aria-label": label });

export const PeriodFilter = () =>
  Row(
    [
      ["since", "From"],
      ["until", "to"],
    ].map(
      ([name, label]) => html`<label class="check quiet">
    ${label}<input type="datetime-local" value=${param(name)} onChange=${(/** @type {Typed} */ event) => setQuery({ [name]: event.currentTarget.value })} />
  </label>`,
    ),
  );

export const period = () => ({ since: instant(param("since")), until: instant(param("until")) });

/** The parameters of those names that the address has, as arguments. @template {string} N @param {N[]} names */
export const filters = (...names) =>
  /** @type {{[name in N]?: string}} */ (Object.fromEntries(names.filter(param).map((name) => [name, param(name)])));
