import { number } from "../core/format.js";
import { useCall } from "../core/load.js";
import { go, pathOf } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component } from "../core/view.js";
import { aimArguments, aimText, choiceInAddress, Preview, TargetChooser } from "../parts/aim.js";
import { Check, Fields, Form, LinkButton, Text, useDraft } from "../parts/fields.js";
import { filters } from "../parts/filters.js";
import { Clipped, Heading, Link, Panel, Split, Tabs, Time } from "../parts/layout.js";
import { labelOf, Status } from "../parts/status.js";
import { NoRows, PagedTable, paging } from "../parts/table.js";

export const Plans = component(() => {
  const { may } = useSession();
  const tabs = ["proposed", "applying", "applied", "failed", "rejected"].map((value) => ({ value, label: labelOf(value) }));
  return [
    Heading({ title: "Plans", actions: (may("plan-propose") || may("cmd-run")) && LinkButton("Propose a plan", "/plans/new", "primary") }),
    Tabs("state", [{ value: "", label: "All" }, ...tabs]),
    PagedTable(useCall("plan.get_plans", { ...filters("state"), ...paging() }, { every: 5 }), {
      empty: NoRows(
        "No plans",
        "A plan shows what states would change. One person proposes it, and another reviews the diffs and approves.",
      ),
      columns: [
        { title: "Plan", cell: (plan) => Link(pathOf("plans", plan.uuid), plan.name) },
        { title: "State", cell: (plan) => Status(plan.state) },
        { title: "Applies", cell: (plan) => Clipped(plan.sls.join(", ")) || "The highstate" },
        { title: "Target", cell: (plan) => Clipped(aimText(plan.tgt)) },
        { title: "Minions that change", look: "number", cell: (plan) => `${number(plan.changing)} of ${number(plan.minions)}` },
        { title: "Proposer", cell: (plan) => plan.proposer },
        { title: "Reviewer", cell: (plan) => plan.reviewer },
        { title: "Proposed", cell: (plan) => Time(plan.proposed) },
      ],
    }),
  ];
});

export const Proposal = component(() => {
  const { draft, bind } = useDraft({ name: "", desc: "", sls: "", saltenv: "", new_files: false, choice: choiceInAddress() });
  const propose = async () => {
    const { choice, sls, ...rest } = draft;
    go(pathOf("plans", await call("plan.propose", { ...rest, ...aimArguments(choice), sls: sls.split(/[\s,]+/).filter(Boolean) })));
  };
  const body = [
    Text({ label: "Title", required: true, ...bind("name") }),
    Text({ label: "Note for the reviewer", rows: 3, ...bind("desc") }),
    TargetChooser(bind("choice")),
    Fields(
      Text({ label: "SLS names", hint: "Without any, the highstate.", wide: true, mono: true, ...bind("sls") }),
      Text({ label: "Environment", placeholder: "base", ...bind("saltenv") }),
    ),
    Check({ label: "Show the text of new files", hint: "the history of jobs then has it too", ...bind("new_files") }),
  ];
  return [
    Heading({ title: "Propose a plan", parent: ["Plans", "/plans"], note: "Nothing changes until someone else approves it" }),
    Split(Panel({ padded: true }, Form({ submit: "Propose", onSubmit: propose, body })), Preview({ choice: draft.choice })),
  ];
});
