/** @import { Master } from "../../rpc.js" */
import { number, sum } from "../core/format.js";
import { useCall } from "../core/load.js";
import { link } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, html } from "../core/view.js";
import { Ask, DeleteButton } from "../parts/dialog.js";
import { Button } from "../parts/fields.js";
import { Clipped, Code, Heading, Link, Row, Time } from "../parts/layout.js";
import { Empty, Notice } from "../parts/notices.js";
import { Status } from "../parts/status.js";
import { PagedTable, paging } from "../parts/table.js";

const Actions = component(
  /** @param {Master} master */
  ({ master_id, fingerprint, key_state }) => {
    const { show } = useSession();
    /** @param {string} verb @param {"master.authenticate_master" | "master.reject_master"} method @param {string} advice */
    const Decision = (verb, method, advice) => {
      const question = { title: `${verb} ${master_id}?`, submit: verb, done: "Done.", body: [html`<p>${advice}</p>`, Code(fingerprint)] };
      return Button(verb, () => show(Ask({ ...question, onSubmit: () => call(method, { master_id, fingerprint }) })), {
        look: "plain",
        name: `${verb} ${master_id}`,
      });
    };
    return Row(
      key_state !== "accepted" &&
        Decision(
          "Accept",
          "master.authenticate_master",
          "It will get this console's commands, files and pillar. Compare its fingerprint with the one in its log.",
        ),
      key_state !== "rejected" &&
        Decision("Reject", "master.reject_master", "It will get nothing from this console, and its minions cannot be reached from here."),
      DeleteButton({
        name: master_id,
        look: "plain",
        consequence: "Its key and its minions are forgotten. Its jobs stay.",
        onDelete: () => call("master.delete_master", { master_id, fingerprint }),
      }),
    );
  },
);

export const Masters = component(() => {
  const { may } = useSession();
  const list = useCall("master.get_masters", paging(), { every: 5 });
  const counts = useCall("minions.get_minion_presence", may("minion-read") ? {} : null).data;
  /** @param {Master} master */
  const Minions = ({ master_id }) =>
    counts &&
    Link(
      link("/minions", { master_id }),
      number(sum(counts.filter((row) => row.master_id === master_id && row.key_state === "accepted").map((row) => row.count))),
    );
  return [
    Heading({ title: "Masters" }),
    list.data?.results.map(
      ({ master_id, refused_fingerprint }) =>
        refused_fingerprint &&
        Notice(
          "warn",
          html`Another key has claimed to be ${master_id}. If you replaced its key, delete the master and accept it again. ${Code(refused_fingerprint)}`,
        ),
    ),
    PagedTable(list, {
      empty: Empty("No masters yet", html`Give a master <code>console: {url: ${location.origin}}</code>, and accept its key here.`),
      columns: [
        { title: "Master", cell: (master) => master.master_id },
        { title: "Link", cell: (master) => Status(master.connected ? "connected" : "not_connected") },
        { title: "Key", cell: (master) => Status(master.key_state) },
        { title: "Minions", look: "number", cell: Minions },
        { title: "Version", cell: (master) => master.version && `${master.brine ? "Brine" : "Salt"} ${master.version}` },
        { title: "Fingerprint", cell: (master) => Clipped(master.fingerprint) },
        { title: "Last seen", cell: (master) => Time(master.last_seen, "Never") },
        may("master-write") && { title: "", look: "narrow", cell: Actions },
      ],
    }),
  ];
});
