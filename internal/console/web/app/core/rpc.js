/** @import { Methods } from "../../rpc.js" */

import { parse } from "./json.js";

/** What the console answered in place of a result. */
export class Refusal extends Error {
  /** @param {{message: string, detail?: {kind?: string, hint?: string, current?: unknown}}} error */
  constructor({ message, detail }) {
    super(message);
    this.kind = detail?.kind ?? "internal";
    this.hint = detail?.current ? "your text is not saved: compare it with theirs first" : (detail?.hint ?? "");
  }
}

/** @param {unknown} error @param {string} kind */
export const isRefusal = (error, kind) => error instanceof Refusal && error.kind === kind;

/** Tells of "changed", after the user has changed something, and of "loggedout". */
export const news = new EventTarget();

/** @param {"changed" | "loggedout"} what */
export const announce = (what) => news.dispatchEvent(new Event(what));

let forgeryToken = "";
let loggedOut = false;

/** While this holds the pages ask nothing, as each refusal would be audited. */
export const isLoggedOut = () => loggedOut;

/** @param {string} path @param {object} [body] */
async function request(path, body) {
  const headers = { "Content-Type": "application/json", "X-Xsrftoken": forgeryToken };
  const response = await fetch(path, body && { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Refusal({ message: "the console cannot be reached", detail: { hint: "check your connection, and that it is running" } });
  });
  forgeryToken = response.headers.get("X-Xsrftoken") ?? forgeryToken;
  if (!response.headers.get("Content-Type")?.includes("json")) {
    throw new Refusal({
      message: `the answer was HTTP ${response.status}`,
      detail: { hint: "a proxy may be unable to reach the console" },
    });
  }
  const reply = parse(await response.text());
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}

/** @param {string} name @param {object} kwarg */
export function envelope(name, kwarg) {
  const [resource, method] = name.split(".");
  return { resource, method, kwarg };
}

/**
 * @template {keyof Methods} M
 * @param {M} name @param {Methods[M]["args"]} args
 * @returns {Promise<Methods[M]["result"]>}
 */
export async function call(name, args) {
  if (loggedOut && name !== "auth.whoami") throw new Refusal({ message: "the session has ended", detail: { kind: "unauthenticated" } });
  try {
    const { ret } = await request("/rpc", envelope(name, args));
    loggedOut = false;
    return ret;
  } catch (error) {
    if (isRefusal(error, "unauthenticated")) {
      loggedOut = true;
      announce("loggedout");
    }
    throw error;
  }
}

/** @typedef {{config_names: string[], oidc_label?: string}} Offer */

/** Says how one can log in. It must come before any other request. @returns {Promise<Offer>} */
export const greet = () => request("/account/login");

/** @param {{username: string, password: string, config_name: string, new_password?: string}} attempt */
export async function logIn(attempt) {
  await greet();
  await request("/account/login", attempt).catch((error) => {
    throw isRefusal(error, "unauthenticated") ? new Error("the user name or the password is wrong", { cause: error }) : error;
  });
  loggedOut = false;
}

export async function logOut() {
  await request("/account/logout", {});
  location.assign("/");
}
