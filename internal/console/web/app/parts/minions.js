/** @import { Minion } from "../../rpc.js" */
import { brief } from "../core/format.js";
import { minionPath } from "../core/router.js";
import { Link } from "./layout.js";

/** @param {{master_id: string, minion_id: string}} minion */
export const MinionLink = (minion) => Link(minionPath(minion), minion.minion_id);

/** @param {Minion} minion */
export const systemOf = ({ facts }) => [...new Set([brief(facts.os), brief(facts.osrelease)])].join(" ").trim();

/** @param {Minion} minion */
export function versionOf({ facts }) {
  if (facts.brineversion) return `Brine ${brief(facts.brineversion)}`;
  return facts.saltversion ? `Salt ${brief(facts.saltversion)}` : "";
}

/** @param {Minion} minion */
export const addressesOf = ({ facts }) => brief([facts.ipv4 ?? []].flat().filter((address) => address !== "127.0.0.1"));
