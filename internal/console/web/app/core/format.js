import { ExactNumber } from "./json.js";

/** @param {number} n */
export const number = (n) => n.toLocaleString("en");

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} name */
export const words = (name) => capital(name.replaceAll("_", " "));

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);

/** Any value, on one line. @param {unknown} value @returns {string} */
export function brief(value) {
  if (Array.isArray(value)) return value.map(brief).join(", ");
  return isRecord(value) ? JSON.stringify(value) : String(value ?? "");
}

/** @param {string} text */
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** @param {string | number} time */
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

/** @param {string} time */
export function ago(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return minutes > 0.1 ? "in a moment" : "just now";
  if (Math.abs(minutes) < 90) return relative.format(Math.round(minutes), "minute");
  if (Math.abs(minutes) < 36 * 60) return relative.format(Math.round(minutes / 60), "hour");
  return relative.format(Math.round(minutes / 1440), "day");
}

/** The value of a datetime-local field, for the RPC. @param {string} local */
export const instant = (local) => (Number.isNaN(Date.parse(local)) ? undefined : new Date(local).toISOString());

/** The reverse. @param {string | number | null} time */
export function localTime(time) {
  if (!time) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
