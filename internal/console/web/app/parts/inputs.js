/** @import { Input, SavedJob } from "../../rpc.js" */
/** @import { Bound } from "./fields.js" */
import { brief } from "../core/format.js";
import { Check, Select, Text } from "./fields.js";

/** @typedef {Record<string, unknown>} Values */

/** Fields that ask for a saved job's inputs. @param {Input[]} inputs @param {Bound<Values>} bound */
export function InputFields(inputs, { value: values, onChange: setValues }) {
  return inputs.map(({ name, label, type, choices = [], required, default: usual }) => {
    const value = Object.hasOwn(values, name) ? values[name] : usual;
    const field = { label: label || name, onChange: (/** @type {unknown} */ next) => setValues({ ...values, [name]: next }) };
    if (type === "boolean") return Check({ ...field, value: Boolean(value) });
    if (type === "choice") return Select({ ...field, value: brief(value), choices: [...(usual === null ? [""] : []), ...choices] });
    return Text({ ...field, value: brief(value), required, inputmode: type === "number" ? "decimal" : undefined });
  });
}

/** What was typed, as the input's type. The console refuses what is no number. @param {string} type @param {unknown} value */
export const typed = (type, value) =>
  type === "number" && String(value).trim() !== "" && Number.isFinite(Number(value)) ? Number(value) : value;

/** The values to send: an empty field gives none. @param {Input[]} inputs @param {Values} values @returns {Values} */
export const inputValues = (inputs, values) =>
  Object.fromEntries(
    inputs.flatMap(({ name, type, default: usual }) => {
      const value = Object.hasOwn(values, name) ? values[name] : type === "boolean" ? Boolean(usual) : "";
      return value === "" ? [] : [[name, typed(type, value)]];
    }),
  );

/** Whether each run must give a target. @param {SavedJob} job */
export const needsTarget = (job) => job.cmd === "local" && !job.tgt_uuid && Object.keys(job.tgt).length === 0;
