import { count } from "../core/format.js";
import { useCall, useSettled } from "../core/load.js";
import { param, params, setQuery } from "../core/router.js";
import { useSession } from "../core/session.js";
import { component, html, useState } from "../core/view.js";
import { useMasters } from "../parts/aim.js";
import { Combo } from "../parts/combo.js";
import { Button } from "../parts/fields.js";
import { Filter, filters, Search } from "../parts/filters.js";
import { Clipped, Heading, Link, Row, Time } from "../parts/layout.js";
import { addressesOf, MinionLink, systemOf, versionOf } from "../parts/minions.js";
import { Status } from "../parts/status.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";
import { RunOn, useSelection } from "../parts/selection.js";

/** Suggests a grain's name and, after the colon, its values. */
const GrainFilter = component(() => {
  const [text, setText] = useState("");
  const [isUsed, setUsed] = useState(false);
  const typed = useSettled(text, 100);
  const colon = typed.lastIndexOf(":");
  const name = typed.slice(0, Math.max(colon, 0));
  const names = useCall("minions.get_grain_names", isUsed ? { prefix: typed } : null).data ?? [];
  const values = useCall("minions.get_grain_values", name ? { name, prefix: typed.slice(colon + 1) } : null).data ?? [];
  const options = [
    ...values.map((value) => ({ text: `${name}:${value.text}`, note: count(value.count, "minion"), whole: true })),
    ...names.map((grain) => ({ text: grain.text + ":", note: count(grain.count, "minion"), whole: false })),
  ];
  /** @param {string} grain */
  const add = (grain) => {
    if (grain) setQuery({ grain: [...new Set([...params("grain"), grain])] });
    setText("");
  };
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    add(text.trim());
  };
  return html`<form onSubmit=${submit}>
    ${Combo({
      value: text,
      onChange: setText,
      options: options.filter((option) => option.text.toLowerCase().startsWith(text.toLowerCase())),
      onPick: (option) => (option.whole ? add(option.text) : setText(option.text)),
      staysOpen: (option) => !option.whole,
      attributes: { "aria-label": "Filter by grain", placeholder: "Grain, as in os:Debian", onFocus: () => setUsed(true) },
    })}
  </form>`;
});

export const Minions = component(() => {
  const { may } = useSession();
  const masters = useMasters();
  const grains = params("grain");
  const list = useCall(
    "minions.get_minions",
    { ...filters("search", "presence", "master_id"), key_state: "accepted", grains, ...paging() },
    { every: 10 },
  );
  const selection = useSelection(list.data?.results ?? []);
  return [
    Heading({ title: "Minions", note: list.data && count(list.data.count, "minion"), actions: may("cmd-run") && RunOn(selection.chosen) }),
    Row(
      Search({ label: "Search by id" }),
      GrainFilter(),
      Filter("presence", "Presence", [
        ["", "Any presence"],
        ["present", "Present"],
        ["absent", "Absent"],
        ["unknown", "Unknown"],
      ]),
      (masters.length > 1 || param("master_id")) && Filter("master_id", "Master", [["", "All masters"], ...masters]),
      grains.map((grain) =>
        Button(`${grain} ×`, () => setQuery({ grain: grains.filter((other) => other !== grain) }), { name: `Remove the filter ${grain}` }),
      ),
    ),
    PagedTable(list, {
      empty: NoRows(
        "No minions yet",
        html`Start a minion that points at this master, and ${Link("/keys", "accept its key")}. You see only those that your roles reach.`,
      ),
      columns: [
        may("cmd-run") && selection.column,
        { title: "Minion", sort: "minion_id", cell: MinionLink },
        { title: "Presence", sort: "presence", cell: (minion) => Status(minion.presence) },
        { title: "System", cell: systemOf },
        { title: "Version", cell: versionOf },
        { title: "Addresses", cell: (minion) => Clipped(addressesOf(minion)) },
        masters.length > 1 && { title: "Master", sort: "master_id", cell: (minion) => minion.master_id },
        { title: "Last seen", sort: "last_seen", cell: (minion) => Time(minion.last_seen, "Never") },
      ],
    }),
  ];
});
