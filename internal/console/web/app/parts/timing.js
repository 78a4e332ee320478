/** @import { Timing } from "../../rpc.js" */
/** @import { Bound } from "./fields.js" */
import { capital, count, instant, localTime, moment } from "../core/format.js";
import { html } from "../core/view.js";
import { Check, Fields, Select, Text } from "./fields.js";
import { Fold } from "./layout.js";

/** @typedef {ReturnType<typeof timingDraft>} Draft */

const weekdays = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const units = new Map([
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
]);

/** @param {number} seconds */
function inUnits(seconds) {
  const [unit, size] = [...units].find(([, size]) => seconds % size === 0) ?? ["second", 1];
  return { unit, amount: seconds / size };
}

/** Whether a time is on the clocks of the schedule's time zone, as a script may save it. @param {string} time */
const lacksOffset = (time) => /T[\d:]+$/.test(time);

/** @param {Timing} timing */
export function timingText({ seconds, at, days = [], once, cron, timezone }) {
  if (seconds) return `Every ${count(inUnits(seconds).amount, inUnits(seconds).unit).replace(/^1 /, "")}`;
  if (once) return lacksOffset(once) ? `Once, ${once.replace("T", " ")} ${timezone || "UTC"}` : `Once, ${moment(once)}`;
  return `${at ? `${days.map(capital).join(", ") || "Daily"} at ${at}` : `Cron ${cron}`} ${timezone || "UTC"}`;
}

/** @param {Timing} timing */
export function timingDraft({
  seconds,
  at,
  days = [],
  once = "",
  cron = "",
  timezone = "UTC",
  after = "",
  until = "",
  splay = 0,
  maxrunning = 1,
}) {
  const { unit, amount } = inUnits(seconds ?? 3600);
  return {
    kind: seconds ? "seconds" : once ? "once" : cron ? "cron" : "at",
    unit,
    amount: String(amount),
    at: at ?? "02:00",
    days,
    cron,
    timezone,
    once,
    after,
    until,
    splay: String(splay),
    maxrunning: String(maxrunning),
  };
}

/** @param {Draft} draft @returns {Timing} */
export function timingOf({ kind, unit, amount, at, days, once, cron, timezone, after, until, splay, maxrunning }) {
  const rule = { seconds: { seconds: Number(amount) * (units.get(unit) ?? 1) }, at: { at, days }, once: { once }, cron: { cron } }[kind];
  return { ...rule, timezone, after, until, splay: Number(splay), maxrunning: Number(maxrunning) };
}

/** @param {Bound<Draft>} props */
export function TimingFields({ value: draft, onChange }) {
  /** @template {keyof Draft} K @param {K} key @returns {Bound<Draft[K]>} */
  const bind = (key) => ({ value: draft[key], onChange: (value) => onChange({ ...draft, [key]: value }) });
  /** @param {string} label @param {"once" | "after" | "until"} key */
  const Moment = (label, key) => {
    const field = { label, type: "datetime-local" };
    const { value, onChange } = bind(key);
    if (lacksOffset(value)) return Text({ ...field, hint: `In ${draft.timezone}.`, value: value.slice(0, 16), onChange });
    return Text({ ...field, hint: "In your own time zone.", value: localTime(value), onChange: (local) => onChange(instant(local) ?? "") });
  };
  /** @param {string} day */
  const Day = (day) =>
    Check({
      label: capital(day),
      value: draft.days.includes(day),
      onChange: (on) => bind("days").onChange(weekdays.filter((d) => (d === day ? on : draft.days.includes(d)))),
    });
  const { kind } = draft;
  return [
    Fields(
      Select({
        label: "When",
        choices: [
          ["at", "At a time of day"],
          ["seconds", "At intervals"],
          ["once", "Once"],
          ["cron", "By a cron line"],
        ],
        ...bind("kind"),
      }),
      kind === "at" && Text({ label: "Time", type: "time", required: true, ...bind("at") }),
      kind === "cron" && Text({ label: "Cron line", mono: true, required: true, placeholder: "30 2 * * mon-fri", ...bind("cron") }),
      (kind === "at" || kind === "cron") &&
        Select({
          label: "Time zone",
          choices: [...new Set([draft.timezone, "UTC", ...Intl.supportedValuesOf("timeZone")])],
          ...bind("timezone"),
        }),
      kind === "seconds" && Text({ label: "Every", type: "number", min: 1, required: true, ...bind("amount") }),
      kind === "seconds" && Select({ label: "Unit", choices: [...units.keys()].map((unit) => [unit, unit + "s"]), ...bind("unit") }),
      kind === "once" && Moment("At", "once"),
    ),
    kind === "at" && html`<fieldset><legend>Only on</legend><div class="row">${weekdays.map(Day)}</div></fieldset>`,
    Fold({
      summary: "Limits",
      open: Boolean(draft.after || draft.until || Number(draft.splay)) || undefined,
      inside: () => [
        Fields(Moment("Not before", "after"), Moment("Not after", "until")),
        Fields(
          Text({ label: "Splay", hint: "Start up to so many seconds late, at random.", type: "number", min: 0, ...bind("splay") }),
          Text({ label: "Runs at once", hint: "A run beyond this is skipped.", type: "number", min: 1, ...bind("maxrunning") }),
        ),
      ],
    }),
  ];
}
