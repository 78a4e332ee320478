/** @import { Arguments, FunctionHelp } from "../../rpc.js" */
/** @import { Bound } from "./fields.js" */
import { useCall } from "../core/load.js";
import { component, html, useMemo } from "../core/view.js";
import { Combo, matching } from "./combo.js";
import { Field, Fields, Select } from "./fields.js";
import { Code, Panel, Quiet } from "./layout.js";
import { Empty } from "./notices.js";

/** @typedef {{cmd: string, fun: string, line: string}} Command the line holds the arguments, as typed after `salt` */

/** Whether YAML reads a text as it is. @param {string} text */
const isPlain = (text) =>
  /^[a-z/][\w./@*#-]*( [\w./@*-][\w./@*#-]*)*$|^salt:\/\/[\w./-]+$/i.test(text) && !/^(true|false|yes|no|on|off|null|none)$/i.test(text);

/** One argument as YAML on one line. A quoted text with a # would keep its quotes. @param {unknown} value */
function yamlOf(value) {
  if (typeof value !== "string") return JSON.stringify(value);
  return isPlain(value) ? value : JSON.stringify(value).replaceAll("#", "\\x23");
}

/** @param {string} text */
const shellWord = (text) => (/^[\w./:@*-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

/** Writes arguments as a line that cmd.parse_arguments reads back. @param {Arguments} args */
export function lineOf({ arg = [], kwarg = {} }) {
  /** @param {unknown} value */
  const word = (value) => shellWord(yamlOf(value));
  return [...arg.map(word), ...Object.entries(kwarg).map(([name, value]) => `${name}=${word(value)}`)].join(" ");
}

/** The functions of a command's kind, and the help for its own. @param {Command} command */
export function useDeclarations({ cmd, fun }) {
  const functions = useCall("cmd.get_functions", { cmd }).data;
  const options = useMemo(() => (functions ?? []).map(({ name, summary }) => ({ text: name, note: summary })), [functions]);
  const { data } = useCall("cmd.get_function", options.some(({ text }) => text === fun) ? { cmd, fun } : null);
  return { options, help: data?.name === fun ? data : undefined };
}

/** @param {string} line @param {FunctionHelp} [help] */
function keywordsFor(line, help) {
  const begun = line.slice(line.lastIndexOf(" ") + 1);
  const unused = (help?.params ?? []).filter(({ name }) => name.startsWith(begun) && !line.includes(name + "="));
  return unused.map(({ name, doc }) => ({ text: name + "=", note: doc, line: line.slice(0, line.length - begun.length) + name + "=" }));
}

export const CommandFields = component(
  /** @param {Bound<Command> & {kinds: string[], declarations: ReturnType<typeof useDeclarations>}} props */
  ({ value, onChange, kinds, declarations: { options, help } }) => {
    const places = new Map([
      ["local", "Minions"],
      ["runner", "Master: runner"],
      ["wheel", "Master: wheel"],
    ]);
    return [
      Fields(
        Field({
          label: "Function",
          wide: true,
          control: (own) =>
            Combo({
              attributes: { ...own, class: "mono", required: true, placeholder: value.cmd === "local" ? "state.apply" : "" },
              value: value.fun,
              onChange: (fun) => onChange({ ...value, fun: fun.trim() }),
              options: matching(options, value.fun).filter(({ text }) => text !== value.fun),
            }),
        }),
        kinds.length > 1 &&
          Select({
            label: "Runs on",
            value: value.cmd,
            onChange: (cmd) => onChange({ ...value, cmd }),
            choices: kinds.map((kind) => [kind, places.get(kind) ?? kind]),
          }),
      ),
      Field({
        label: "Arguments",
        hint: html`As on the command line: <code>web test=True pillar='{port: 80}'</code>`,
        control: (own) =>
          Combo({
            attributes: { ...own, class: "mono" },
            value: value.line,
            options: keywordsFor(value.line, help),
            onChange: (line) => onChange({ ...value, line }),
            onPick: ({ line }) => onChange({ ...value, line }),
          }),
      }),
    ];
  },
);

/** @param {FunctionHelp} [help] */
export function Help(help) {
  if (!help)
    return Panel(
      { title: "Help" },
      Empty("Choose a built-in function", "Its arguments are described here. For a tree's own, run sys.doc."),
    );
  return Panel(
    { title: help.name, padded: true },
    html`<p>${help.summary}</p>`,
    help.params.length > 0 &&
      html`<dl class="pairs">
      ${help.params.map(
        (param) => html`<dt>${Code(param.name)}</dt>
        <dd>${param.doc} ${Quiet(param.required ? "Required." : param.default !== null && param.default !== "" && `Default: ${JSON.stringify(param.default)}`)}</dd>`,
      )}
    </dl>`,
    help.example && html`<pre class="quiet">${help.example}</pre>`,
  );
}

/** The kinds of command that some role of the user's allows. @param {import("../../rpc.js").Identity} me */
export function kindsFor({ roles, superuser }) {
  /** @param {"runners" | "wheel"} kind */
  const has = (kind) => superuser || roles.some((role) => role.rights[kind].length > 0);
  return ["local", ...(has("runners") ? ["runner"] : []), ...(has("wheel") ? ["wheel"] : [])];
}
