/** @import { Identity } from "../../rpc.js" */
/** @import { View } from "./view.js" */
import { createContext, useContext } from "./view.js";

/**
 * @typedef {object} Session
 * @property {Identity} me
 * @property {(permission: string) => boolean} may
 * @property {(dialog: View) => void} show opens a dialog, or closes it for null
 * @property {(text: string) => void} tell says briefly that something was done
 */

/** Everyone has job-run, but it is of no use without a role that also names something to run. @param {Identity} me @param {string} permission */
export function holds(me, permission) {
  if (permission !== "job-run" && permission !== "cmd-run") return !permission || me.perms.includes(permission);
  return (
    me.superuser ||
    me.roles.some(({ rights }) => rights.perms.includes(permission) && [...rights.functions, ...rights.runners, ...rights.wheel].length > 0)
  );
}

export const SessionContext = createContext(/** @type {Session | null} */ (null));

export function useSession() {
  const session = useContext(SessionContext);
  if (!session) throw new Error("nobody is logged in");
  return session;
}
