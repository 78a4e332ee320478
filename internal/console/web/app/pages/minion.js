/** @import { MinionDetails } from "../../rpc.js" */
import { brief } from "../core/format.js";
import { useCall } from "../core/load.js";
import { link, param } from "../core/router.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { Tree } from "../parts/data.js";
import { LinkButton } from "../parts/fields.js";
import { Search } from "../parts/filters.js";
import { jobPath, outcomeLook } from "../parts/jobs.js";
import { Code, Facts, Heading, Link, Panel, Row, Tabs, Time } from "../parts/layout.js";
import { addressesOf, systemOf, versionOf } from "../parts/minions.js";
import { Await, Empty } from "../parts/notices.js";
import { stateCounts } from "../parts/results.js";
import { runLink } from "../parts/selection.js";
import { Status } from "../parts/status.js";
import { PagedTable, paging } from "../parts/table.js";

/** @param {MinionDetails} minion */
function Grains({ grains }) {
  const wanted = param("search").toLowerCase();
  const found = Object.entries(grains).filter(([name, value]) => `${name}:${brief(value)}`.toLowerCase().includes(wanted));
  return [
    Row(Search({ label: "Search the grains" })),
    Panel(
      { padded: true },
      found.length > 0
        ? Tree(Object.fromEntries(found.sort(([a], [b]) => a.localeCompare(b))))
        : Empty("No grains", wanted ? "None holds that text." : "A minion sends them once its key is accepted."),
    ),
  ];
}

const History = component(
  /** @param {{master_id: string, minion_id: string}} minion */
  (minion) =>
    PagedTable(useCall("ret.get_returns", { ...minion, ...paging() }, { every: 10 }), {
      empty: Empty("Nothing has run here yet"),
      columns: [
        { title: "Function", cell: (result) => Link(link(jobPath(result.jid), { search: result.minion_id }), result.fun) },
        { title: "Outcome", cell: ({ outcome }) => Status(outcome, outcomeLook(outcome).label, outcomeLook(outcome).tone) },
        { title: "States", cell: stateCounts },
        { title: "When", cell: (result) => Time(result.time) },
      ],
    }),
);

export const Minion = component(
  /** @param {{parts: string[]}} props */
  ({ parts: [master_id, minion_id = ""] }) => {
    const { may } = useSession();
    const named = { master_id, minion_id };
    const details = useCall("minions.get_minion_details", named, { every: 15 });
    const actions = [
      may("event-read") && LinkButton("Events", link("/events", named)),
      may("cmd-run") &&
        details.data?.key_state === "accepted" && [
          LinkButton("Highstate…", runLink([named], "state.apply")),
          LinkButton("Run a command", runLink([named]), "primary"),
        ],
    ];
    return [
      Heading({ title: minion_id, parent: ["Minions", "/minions"], actions }),
      Await(
        details,
        (minion) => html`
        ${Panel(
          { padded: true },
          Facts({
            Presence: Status(minion.presence),
            Key: Status(minion.key_state),
            System: systemOf(minion),
            Version: versionOf(minion),
            Addresses: addressesOf(minion),
            Master: master_id,
            "Last seen": Time(minion.last_seen),
            Fingerprint: Code(minion.fingerprint),
          }),
        )}
        ${
          may("returner-read") &&
          Tabs("tab", [
            { value: "", label: "Grains" },
            { value: "jobs", label: "Jobs" },
          ])
        }
        ${param("tab") === "jobs" ? History(named) : Grains(minion)}`,
      ),
    ];
  },
);
