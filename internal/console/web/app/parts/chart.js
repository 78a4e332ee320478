import { moment, number, sum } from "../core/format.js";
import { html } from "../core/view.js";
import { Panel } from "./layout.js";
import { Status } from "./status.js";

/** @template P @typedef {{label: string, tone: string, value: (point: P) => number}} Series */

/** The least round, even number that is no less. @param {number} peak */
function ceiling(peak) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  return [2, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= peak) ?? peak;
}

/** @param {string | null | undefined} time */
const tick = (time) =>
  time && new Date(time).toLocaleString(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

/** Stacked bars over time. @template {{time: string | null}} P @param {string} title @param {P[]} points @param {Series<P>[]} series */
export function Chart(title, points, series) {
  const peak = Math.max(0, ...points.map((point) => sum(series.map(({ value }) => value(point)))));
  const top = ceiling(peak);
  /** @param {P} point */
  const describe = (point) => series.map(({ label, value }) => `${label}: ${number(value(point))}`).join(", ");
  const bars = points.map((point, x) => {
    let y = top;
    return html`<g>
      <title>${point.time && moment(point.time)}${"\n" + describe(point)}</title>
      <rect class="backing" x=${x} width="1" height=${top} />
      ${series.map(({ tone, value }) => value(point) > 0 && html`<rect class=${tone} x=${x + 0.12} y=${(y -= value(point))} width="0.76" height=${value(point)} />`)}
    </g>`;
  });
  const last = points.at(-1);
  const marks = [0, top / 2, top];
  return Panel(
    { title, aside: series.map(({ label, tone }) => html`<small>${Status("", label, tone)}</small>`), padded: true },
    html`<div class="chart" role="img" aria-label="${title}. At most ${peak}. Latest: ${last ? describe(last) : "nothing"}.">
      <div class="scale">${marks.toReversed().map((mark) => html`<span>${number(mark)}</span>`)}</div>
      <svg viewBox="0 0 ${points.length || 1} ${top}" preserveAspectRatio="none">${marks.map((y) => html`<line x2="100%" y1=${y} y2=${y} />`)}${bars}</svg>
      <div class="span">${[points[0], points[points.length >> 1], last].map((point) => html`<span>${tick(point?.time)}</span>`)}</div>
    </div>`,
  );
}
