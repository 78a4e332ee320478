/** @import { SaltEvent } from "../../rpc.js" */
import { useFeed } from "../core/feed.js";
import { brief, moment } from "../core/format.js";
import { useCall } from "../core/load.js";
import { param, setQuery } from "../core/router.js";
import { component, html, keyed } from "../core/view.js";
import { Tree } from "../parts/data.js";
import { Button } from "../parts/fields.js";
import { filters, period, PeriodFilter, Search } from "../parts/filters.js";
import { Fold, Heading, Panel, Quiet, Row } from "../parts/layout.js";
import { Await } from "../parts/notices.js";
import { Status } from "../parts/status.js";
import { NoRows, Pager, paging } from "../parts/table.js";

/** @param {SaltEvent} event */
const EventLine = ({ seq, time, tag, data, minion_id, master_id }) =>
  keyed(
    seq,
    Fold({
      summary: html`<time class="quiet">${time && moment(time)}</time><code>${tag}</code>${Quiet(brief(data.fun))}<small class="push">${minion_id || master_id}</small>`,
      inside: () => Tree(data),
    }),
  );

export const Events = component(() => {
  const wanted = { tag: param("tag") ? `*${param("tag")}*` : undefined, ...filters("minion_id", "master_id") };
  const isPaused = Boolean(param("paused") || param("until") || paging().page);
  const { pulse, live } = useFeed("events.follow", isPaused ? null : wanted);
  const list = useCall("events.get_events", { ...wanted, ...period(), ...paging() }, { pulse });
  return [
    Heading({
      title: "Events",
      note: Status(isPaused ? "paused" : live ? "live" : "connecting"),
      actions: Button(isPaused ? "Follow" : "Pause", () => setQuery({ paused: !isPaused, until: "" })),
    }),
    Row(Search({ label: "Tag, as in salt/job/*/ret", name: "tag" }), Search({ label: "Minion", name: "minion_id" }), PeriodFilter()),
    Panel(
      {},
      Await(list, (events) => [
        events.results.length > 0
          ? events.results.map(EventLine)
          : NoRows("No events", "Jobs, keys, beacons and minions that come and go appear here."),
        Pager(events, { openEnded: true }),
      ]),
    ),
  ];
});
