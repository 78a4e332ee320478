/** A number that JavaScript would write otherwise, such as 1.0 or a jid. It is shown, and sent back, as it came. */
export class ExactNumber {
  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }

  toString() {
    return this.source;
  }

  toJSON() {
    return /** @type {JSON & {rawJSON(text: string): unknown}} */ (JSON).rawJSON(this.source);
  }
}

/** @param {string} _ @param {unknown} value @param {{source?: string}} [context] */
function keepExact(_, value, context) {
  return typeof value === "number" && context?.source && context.source !== String(value) ? new ExactNumber(context.source) : value;
}

/** @param {string} text */
export const parse = (text) => JSON.parse(text, keepExact);
