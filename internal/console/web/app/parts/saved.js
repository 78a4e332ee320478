/** @import { List } from "../../rpc.js" */
/** @import { Loaded } from "../core/load.js" */
/** @import { View } from "../core/view.js" */
import { keyed } from "../core/view.js";
import { Await, Empty } from "./notices.js";

/**
 * Draws the editor of a saved object: of a new one, or of the one in the list.
 * @template T @param {string} id @param {Loaded<List<T>>} loaded @param {(saved?: T) => View} draw
 */
export function Opened(id, loaded, draw) {
  if (id === "new") return draw();
  return Await(loaded, ({ results: [saved] }) =>
    saved ? keyed(id, draw(saved)) : Empty("It is not here", "It has been deleted, or its owner has given none of your roles access."),
  );
}
