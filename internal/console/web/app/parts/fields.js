/** @import { View } from "../core/view.js" */
import { useAction } from "../core/load.js";
import { component, html, useId, useState } from "../core/view.js";
import { Problem } from "./notices.js";

/** @template T @typedef {{value: T, onChange: (value: T) => void}} Bound */
/** @typedef {{label: string, hint?: View, wide?: boolean}} Labelled */
/** @typedef {{currentTarget: HTMLInputElement}} Typed */
/** @typedef {string | [value: string, label: string]} Choice */

/**
 * The values of a form. `bind` gives a field one of them.
 * @template {object} T @param {T} initial
 */
export function useDraft(initial) {
  const [draft, setDraft] = useState(initial);
  /** @template {keyof T} K @param {K} name @returns {Bound<T[K]>} */
  const bind = (name) => ({ value: draft[name], onChange: (value) => setDraft((last) => ({ ...last, [name]: value })) });
  return { draft, bind };
}

export const Field = component(
  /** @param {Labelled & {control: (attributes: {id: string}) => View}} props */
  ({ label, hint, wide, control }) => {
    const id = useId();
    const attributes = { id, "aria-describedby": hint ? id + "-hint" : undefined };
    return html`<div class="field ${wide ? "wide" : ""}">
      <label for=${id}>${label}</label>${control(attributes)}${hint && html`<small id="${id}-hint">${hint}</small>`}
    </div>`;
  },
);

/**
 * @param {Labelled & Bound<string> & {type?: string, mono?: boolean, rows?: number, required?: boolean, disabled?: boolean,
 *   placeholder?: string, autocomplete?: string, autofocus?: boolean, min?: number, max?: number, inputmode?: string}} props
 */
export function Text({ label, hint, wide, onChange, mono, ...rest }) {
  /** @param {Typed} event */
  const onInput = (event) => onChange(event.currentTarget.value);
  const attributes = { autocomplete: "off", spellcheck: false, class: mono ? "mono" : undefined, onInput, ...rest };
  return Field({ label, hint, wide, control: (own) => html`<${rest.rows ? "textarea" : "input"} ...${own} ...${attributes} />` });
}

/** @param {Bound<string> & {choices: Choice[]}} props @param {object} attributes */
export function Menu({ value, onChange, choices }, attributes) {
  const pairs = choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice));
  return html`<select ...${attributes} onChange=${(/** @type {Typed} */ event) => onChange(event.currentTarget.value)}>
    ${pairs.map(([choice, label]) => html`<option value=${choice} selected=${choice === value}>${label}</option>`)}
  </select>`;
}

/** @param {Labelled & Bound<string> & {choices: Choice[]}} props */
export const Select = (props) => Field({ ...props, control: (attributes) => Menu(props, attributes) });

/** @param {Bound<boolean> & {label: string, hint?: string, unlabelled?: boolean}} props */
export function Check({ label, hint, unlabelled, value, onChange }) {
  const box = html`<input type="checkbox" checked=${value} aria-label=${unlabelled ? label : undefined} onChange=${() => onChange(!value)} />`;
  return unlabelled ? box : html`<label class="check">${box}<span>${label} ${hint && html`<small>${hint}</small>`}</span></label>`;
}

/** @param {Bound<string[]> & {label: string, choices: {name: string, hint?: string}[]}} props */
export function Checks({ label, choices, value, onChange }) {
  const boxes = choices.map(({ name, hint }) =>
    Check({
      label: name,
      hint,
      value: value.includes(name),
      onChange: (on) => onChange(on ? [...value, name] : value.filter((v) => v !== name)),
    }),
  );
  return boxes.length > 0 && html`<fieldset><legend>${label}</legend>${boxes}</fieldset>`;
}

/** Fields side by side. @param {View[]} fields */
export const Fields = (...fields) => html`<div class="row fields">${fields}</div>`;

/** @typedef {"primary" | "danger" | "plain"} Look */

/** @param {string} label @param {() => unknown} onClick @param {{look?: Look, disabled?: boolean, name?: string}} [options] */
export const Button = (label, onClick, { look, disabled, name } = {}) =>
  html`<button type="button" class=${look} disabled=${disabled} aria-label=${name} onClick=${() => onClick()}>${label}</button>`;

/** @param {string} label @param {string} href @param {Look} [look] */
export const LinkButton = (label, href, look) => html`<a class="button ${look ?? ""}" href=${href}>${label}</a>`;

/** A form that shows why it was refused. Without `submit` it can only be read. */
export const Form = component(
  /** @param {{submit: string | false, look?: Look, onSubmit: () => unknown, body: View, actions?: View}} props */
  ({ submit, look = "primary", onSubmit, body, actions }) => {
    const action = useAction();
    /** @param {Event} event */
    const send = (event) => {
      event.preventDefault();
      if (submit) action.run(onSubmit);
    };
    return html`<form class="stack" onSubmit=${send}>
      ${body}${Problem(action.error)}
      <div class="row">${submit && html`<button class=${look} aria-disabled=${action.busy}>${action.busy ? "Working…" : submit}</button>`}${actions}</div>
    </form>`;
  },
);
