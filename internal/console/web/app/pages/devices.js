import { count, words } from "../core/format.js";
import { useCall } from "../core/load.js";
import { minionPath } from "../core/router.js";
import { component } from "../core/view.js";
import { filters, Search } from "../parts/filters.js";
import { Code, Heading, Link, Quiet, Row } from "../parts/layout.js";
import { Status } from "../parts/status.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";

export const Devices = component(() => {
  const list = useCall("devices.get_devices", { ...filters("search"), ...paging() }, { every: 15 });
  return [
    Heading({ title: "Network devices", note: list.data && count(list.data.count, "device") }),
    Row(Search({ label: "Search the devices" })),
    PagedTable(list, {
      empty: NoRows("No devices", "A device appears here when the key of its proxy minion is accepted."),
      columns: [
        {
          title: "Device",
          cell: (device) => [Link(minionPath(device), device.name), device.hostname !== device.name && Quiet(` ${device.hostname}`)],
        },
        { title: "Proxy", cell: (device) => Status(device.presence) },
        { title: "Kind", cell: (device) => (device.kind === "nornir_host" ? `Host of ${device.minion_id}` : words(device.kind)) },
        { title: "System", cell: (device) => `${device.os} ${device.version}` },
        { title: "Model", cell: (device) => `${device.vendor} ${device.model}` },
        { title: "Serial number", cell: (device) => Code(device.serial) },
        { title: "Address", cell: (device) => Code(device.host) },
      ],
    }),
  ];
});
