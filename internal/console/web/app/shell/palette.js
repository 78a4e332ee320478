import { useCall, useSettled } from "../core/load.js";
import { link, minionPath, visit } from "../core/router.js";
import { useSession } from "../core/session.js";
import { component, html, useState } from "../core/view.js";
import { Combo, matching } from "../parts/combo.js";
import { Dialog } from "../parts/dialog.js";
import { jobPath } from "../parts/jobs.js";
import { sectionsFor } from "./sections.js";

export const Palette = component(() => {
  const { may, show } = useSession();
  const [text, setText] = useState("");
  const search = useSettled(text.trim(), 100);
  const minions = useCall("minions.get_minions", search && may("minion-read") ? { search, limit: 6 } : null).data?.results ?? [];
  const functions = useCall("cmd.get_functions", may("cmd-run") ? {} : null).data ?? [];
  const options = [
    ...(/^\d{20}/.test(text) ? [{ text, note: "Job", url: jobPath(text.trim()) }] : []),
    ...matching(
      sectionsFor(may).map(({ title, path, key }) => ({ text: title, note: key && `g ${key}`, url: "/" + path })),
      text,
    ),
    ...matching(
      minions.map((minion) => ({ text: minion.minion_id, note: "Minion", url: minionPath(minion) })),
      text,
    ),
    ...matching(
      functions.map(({ name, summary }) => ({ text: name, note: summary, url: link("/run", { fun: name }) })),
      text,
    ),
  ];
  const field = Combo({
    eager: true,
    value: text,
    onChange: setText,
    options,
    attributes: { "aria-label": "Go to", placeholder: "A page, minion, function or job id" },
    onPick: ({ url }) => {
      show(null);
      visit(url);
    },
  });
  return Dialog({ title: "Go to", body: html`<div class="palette">${field}</div>` });
});
