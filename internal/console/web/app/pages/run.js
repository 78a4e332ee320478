import { go, link, param, setQuery } from "../core/router.js";
import { call } from "../core/rpc.js";
import { useSession } from "../core/session.js";
import { component, useLayoutEffect } from "../core/view.js";
import { aimArguments, aimQuery, choiceInAddress, Preview, TargetChooser, useMasters } from "../parts/aim.js";
import { CommandFields, Help, kindsFor, useDeclarations } from "../parts/command.js";
import { Check, Checks, Form, LinkButton, useDraft } from "../parts/fields.js";
import { jobPath } from "../parts/jobs.js";
import { Heading, Panel, Split } from "../parts/layout.js";

export const Run = component(() => {
  const { me, may } = useSession();
  const masters = useMasters();
  const { draft, bind } = useDraft({
    choice: choiceInAddress(),
    command: { cmd: param("cmd") || "local", fun: param("fun"), line: "" },
    masters: /** @type {string[]} */ ([]),
    test: false,
  });
  const {
    choice,
    command: { cmd, fun, line },
  } = draft;
  const declarations = useDeclarations(draft.command);
  const isLocal = cmd === "local";
  const canTest = isLocal && /^state\.(apply|sls|sls_id|highstate|single|top)$/.test(fun);
  useLayoutEffect(() => bind("command").onChange({ ...draft.command, fun: param("fun") }), [param("fun")]); // from the palette

  // Arguments stay out of the address, as they may be secret.
  const query = { ...aimQuery(choice.tgt), tgt_uuid: choice.tgt_uuid, cmd, fun };
  const run = async () => {
    const { arg, kwarg } = await call("cmd.parse_arguments", { line });
    const where = isLocal ? aimArguments(choice) : { masters: draft.masters.length > 0 ? draft.masters : undefined };
    const jid = await call("cmd.route_cmd", {
      cmd,
      fun,
      ...where,
      arg: { arg, kwarg: canTest && draft.test ? { ...kwarg, test: true } : kwarg },
    });
    setQuery(query);
    go(jobPath(jid));
  };
  const body = [
    isLocal && TargetChooser(bind("choice")),
    CommandFields({ ...bind("command"), kinds: kindsFor(me), declarations }),
    !isLocal &&
      masters.length > 1 &&
      Checks({ label: "Only on these masters", choices: masters.map((name) => ({ name })), ...bind("masters") }),
    canTest && Check({ label: "Dry run", hint: "shows what would change, and changes nothing", ...bind("test") }),
  ];
  const actions = may("job-write") && LinkButton("Make a saved job", link("/jobs/new", query));
  return [
    Heading({ title: "Run a command" }),
    Split(
      [Panel({ padded: true }, Form({ submit: "Run", onSubmit: run, body, actions })), Help(declarations.help)],
      isLocal && Preview({ choice }),
    ),
  ];
});
