/** @import { Bound, Typed } from "./fields.js" */
import { component, html, useId, useState } from "../core/view.js";

/** @typedef {{text: string, note?: string}} Option */

const shownOptions = 10;

/** Those that hold the text, with those that begin with it first. @template {Option} T @param {T[]} options @param {string} text */
export function matching(options, text) {
  /** @param {T} option */
  const place = (option) => option.text.toLowerCase().indexOf(text.trim().toLowerCase());
  return [...options.filter((option) => place(option) === 0), ...options.filter((option) => place(option) > 0)];
}

/** A text field with suggestions. An `eager` one always lists them, and Enter takes the first. */
export const Combo = component(
  /**
   * @template {Option} T
   * @param {Bound<string> & {options: T[], onPick?: (option: T) => void, staysOpen?: (option: T) => boolean, eager?: boolean, attributes: object}} props
   */
  ({ value, onChange, options, onPick = (option) => onChange(option.text), staysOpen, eager = false, attributes }) => {
    const id = useId();
    const start = eager ? 0 : -1;
    const [open, setOpen] = useState(false);
    const [active, setActive] = useState(start);
    const shown = open || eager ? options.slice(0, shownOptions) : [];
    /** @param {boolean} isOpen */
    const reset = (isOpen) => {
      setOpen(isOpen);
      setActive(start);
    };
    /** @param {Event} event @param {T} option */
    const pick = (event, option) => {
      event.preventDefault();
      reset(staysOpen?.(option) ?? false);
      onPick(option);
    };
    /** @param {KeyboardEvent} event */
    const onKeyDown = (event) => {
      if (event.key === "ArrowDown" || event.key === "ArrowUp") {
        event.preventDefault();
        setOpen(true);
        setActive(Math.max(0, Math.min(shown.length - 1, active + (event.key === "ArrowDown" ? 1 : -1))));
      } else if (event.key === "Enter" && shown[active]) {
        pick(event, shown[active]);
      } else if (event.key === "Escape" && !eager && shown.length > 0) {
        event.preventDefault();
        reset(false);
      }
    };
    /** @param {Typed} event */
    const onInput = (event) => {
      reset(true);
      onChange(event.currentTarget.value);
    };
    return html`<div class="combo">
      <input ...${attributes} role="combobox" autocomplete="off" spellcheck=${false} value=${value}
        aria-autocomplete="list" aria-expanded=${shown.length > 0} aria-controls=${id} aria-activedescendant=${shown[active] && `${id}-${active}`}
        onInput=${onInput} onKeyDown=${onKeyDown} onClick=${() => reset(true)} onBlur=${() => reset(false)} />
      <ul id=${id} role="listbox" aria-label="Suggestions" hidden=${shown.length === 0}>
        ${shown.map(
          (
            option,
            i,
          ) => html`<li id="${id}-${i}" role="option" aria-selected=${i === active} onMouseDown=${(/** @type {Event} */ event) => pick(event, option)}>
          ${option.text}<small>${option.note}</small>
        </li>`,
        )}
      </ul>
    </div>`;
  },
);
