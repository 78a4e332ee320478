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

export const SessionContext = createContext(/** @type {Session | null} */ (null));

export function useSession() {
  const session = useContext(SessionContext);
  if (!session) throw new Error("nobody is logged in");
  return session;
}
