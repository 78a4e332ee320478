/** @import { Findings } from "../../rpc.js" */
/** @import { Bound } from "./fields.js" */
import { capital, count } from "../core/format.js";
import { useLoad, useSettled } from "../core/load.js";
import { component, html, useRef } from "../core/view.js";
import { Button } from "./fields.js";
import { Code, Panel, Quiet } from "./layout.js";
import { Await, Notice } from "./notices.js";
import { Status } from "./status.js";

const editorId = "editor";

/** A text area with line numbers. It keeps the indentation at Enter, and CRLF line ends; Tab leaves it. */
export const CodeEditor = component(
  /** @param {Bound<string> & {readOnly: boolean}} props */
  ({ value, onChange, readOnly }) => {
    const gutter = useRef(/** @type {HTMLElement | null} */ (null));
    const lines = value.split(/\r?\n/);
    /** @param {HTMLTextAreaElement} area */
    const report = (area) => onChange(value.includes("\r\n") ? area.value.replaceAll("\n", "\r\n") : area.value);
    /** @param {KeyboardEvent & {currentTarget: HTMLTextAreaElement}} event */
    const onKeyDown = (event) => {
      const area = event.currentTarget;
      if (event.key === "s" && (event.ctrlKey || event.metaKey)) {
        event.preventDefault();
        area.form?.requestSubmit();
      } else if (event.key === "Enter" && !readOnly && !event.isComposing) {
        event.preventDefault();
        const line = area.value.slice(0, area.selectionStart).split("\n").at(-1) ?? "";
        document.execCommand("insertText", false, "\n" + line.match(/^\s*/)?.[0]); // nothing else keeps the undo history
      }
    };
    /** @typedef {{currentTarget: HTMLTextAreaElement}} AreaEvent */
    return html`<div class="editor">
      <pre ref=${gutter} aria-hidden="true">${lines.map((_, i) => i + 1).join("\n")}</pre>
      <textarea id=${editorId} aria-label="Contents" spellcheck=${false} wrap="off" readonly=${readOnly} value=${lines.join("\n")} onKeyDown=${onKeyDown}
        onInput=${(/** @type {AreaEvent} */ event) => report(event.currentTarget)}
        onScroll=${(/** @type {AreaEvent} */ event) => gutter.current?.scrollTo(0, event.currentTarget.scrollTop)}></textarea>
    </div>`;
  },
);

/** @param {number} line */
function goToLine(line) {
  const area = document.getElementById(editorId);
  if (!(area instanceof HTMLTextAreaElement)) return;
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((size, text) => size + text.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  area.scrollTop = (area.scrollHeight * (line - 5)) / lines.length;
}

/** What a check says of a draft, whenever typing pauses. */
export const FindingsPanel = component(
  /** @param {{saltenv?: string, path: string, text: string, check: (text: string) => Promise<Findings>}} props */
  ({ saltenv, path, text, check }) => {
    const settled = useSettled({ saltenv, path, text }, 600);
    const loaded = useLoad(() => check(settled.text), JSON.stringify(settled));
    /** @param {Findings["findings"][number]} finding */
    const Finding = ({ file, line, message, hint }) =>
      Notice(
        "warn",
        html`<span>${file === path && line > 0 ? Button(`Line ${line}`, () => goToLine(line), { look: "plain" }) : Code(file && `${file}:${line}`)} ${capital(message)}</span>
        ${hint && Quiet(capital(hint))}`,
      );
    return Panel(
      {
        title: "Check",
        aside: loaded.data && html`<span role="status">${count(loaded.data.findings.length, "finding")}</span>`,
        padded: true,
      },
      Await(loaded, ({ findings, skipped }) => [
        findings.length === 0 && Status("passed", "Nothing wrong was found"),
        findings.toSorted((a, b) => Number(b.file === path) - Number(a.file === path)).map(Finding),
        skipped.map((reason) => html`<small>${reason}</small>`),
      ]),
    );
  },
);
