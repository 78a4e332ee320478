// One story, in order, against the fleet that e2e/browser starts.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, Visitor } from "./browser.js";

const { CONSOLE_LOGIN, FLEET_DIR, MARKUP } = process.env;
const password = "a test's own password";
const browser = await launch();
const root = await Visitor.open(browser);
const other = await Visitor.open(browser);
after(() => browser.close());

function step(name, body) {
  test(name, async (t) => {
    try {
      await body();
    } catch (error) {
      for (const { page } of [root, other])
        t.diagnostic(`${page.url()} shows: ${(await page.locator("main, dialog").allInnerTexts()).join("\n").slice(-1500)}`);
      throw error;
    } finally {
      for (const complaint of [...root.complaints, ...other.complaints]) t.diagnostic(complaint);
    }
    assert.equal([...root.complaints.splice(0), ...other.complaints.splice(0)].length, 0, "the browser or axe has complained");
  });
}

const configOf = (minion) => readFileSync(join(FLEET_DIR, minion, "shop.conf"), "utf8");

async function run(visitor, target, fun, line = "") {
  await visitor.go("/run");
  await visitor.fill({ Target: target, Function: fun, Arguments: line });
  await visitor.field("Arguments").press("Enter");
}

step("the one-time login sets a password", async () => {
  await root.logIn("root", "not the password");
  await root.page.getByRole("alert").waitFor();
  await root.inspect("login");
  await root.logIn("root", CONSOLE_LOGIN.match(/password: (\S+)/)[1]);
  await root.fill({ "New password": password, "Repeat it": password });
  await root.press("Set password and log in");
  await root.see("Nothing has run yet");
});

step("keys are accepted", async () => {
  await root.page.keyboard.type("gk");
  await root.until("six keys", async () => (await root.page.getByRole("button", { name: /^Reject / }).count()) === 6);
  await root.inspect("keys");
  await root.press(`Accept ${MARKUP}`);
  await root.inspect("keys-accept");
  await root.confirm("Accept");
  await root.button(`Accept ${MARKUP}`).waitFor({ state: "detached" });
  await root.field("Select all on this page").check();
  await root.press("Accept 5 keys");
  await root.confirm("Accept");
  await root.see("No pending keys");
  await root.page.getByRole("link", { name: /^Accepted/ }).click();
  await root.button("Delete web1").waitFor();
  assert.equal(await root.page.getByRole("checkbox", { checked: true }).count(), 0);
  await root.until(
    "all minions",
    async () => (await root.call("minions.get_minions", { presence: "present", grains: ["os:*"] })).count === 6,
  );
});

step("minions are found by grain, and markup stays text", async () => {
  await root.go("/minions");
  await root.see("6 minions");
  await root.inspect("minions");
  await root.field("Filter by grain").fill("role:w");
  await root.page.getByRole("option", { name: "role:web" }).click();
  await root.page.reload();
  await root.page.getByText("3 minions", { exact: true }).waitFor();
  await root.page.keyboard.press("Control+k");
  await root.page.getByRole("combobox", { name: "Go to" }).fill("onerror");
  await root.page.getByRole("option", { name: MARKUP }).waitFor();
  await root.inspect("palette");
  await root.page.keyboard.press("Enter");
  await root.page.locator(".tree").getByText(MARKUP, { exact: true }).first().waitFor();
  await root.inspect("minion");
  await run(root, "*onerror*", "test.echo", `'${MARKUP}'`);
  await root.page.locator(".fold code").getByText(MARKUP, { exact: true }).waitFor();
  await root.inspect("job-echo");
});

step("a highstate is completed, run and watched", async () => {
  await root.go("/run");
  await root.fill({ Target: "[wd]*", Function: "state.app" });
  await root.page.getByRole("option", { name: "state.apply" }).first().waitFor();
  await root.page.keyboard.press("ArrowDown");
  await root.page.keyboard.press("Enter");
  await root.page.getByRole("heading", { name: "state.apply", exact: true }).waitFor();
  await root.see("4 minions");
  await root.inspect("run");
  await root.press("Run");
  await root.see("warm-cache");
  await root.see("Live");
  await root.inspect("job-running");
  writeFileSync(join(FLEET_DIR, "go"), "");
  await root.see("The replica is 40 seconds behind");
  await root.see("3 results");
  await root.page.locator(".diff .added", { hasText: "+port = 8080" }).first().waitFor();
  await root.inspect("job");
  assert.match(configOf("web1"), /port = 8080/);
  assert.deepEqual(Object.keys(JSON.parse(await root.download("Download JSON"))).sort(), ["db1", "web1", "web2", "web3"]);
});

step("pillar is edited, and takes effect", async () => {
  await root.go("/targets/new");
  await root.fill({ Name: "Web servers", Description: "Everything that serves the shop", Target: "web*" });
  await root.see("3 minions");
  await root.inspect("target");
  await root.press("Save");
  await root.see("The target was saved");
  await root.go("/pillar/new");
  await root.fill({ Name: "shop", Contents: "port: [" });
  await root.see("1 finding");
  await root.fill({ Contents: "port: 8443\n" });
  await root.page.getByLabel("Web servers").check();
  await root.press("Save");
  await root.see("version 1");
  await root.inspect("pillar-editor");
  const tgt = { "*": { tgt: "web*", tgt_type: "glob" } };
  await root.until("the pillar to reach the master", async () => {
    const jid = await root.call("cmd.route_cmd", { fun: "pillar.items", tgt });
    await root.until("its returns", async () => (await root.call("cmd.get_cmd_details", { jid })).state.startsWith("completed"));
    return Object.values(await root.call("ret.get_jid", { jid })).every((result) => result.return.port === 8443);
  });
  await run(root, "web1", "state.apply", "site");
  await root.see("+port = 8443");
  assert.match(configOf("web1"), /port = 8443/);
});

step("a role and users are made", async () => {
  await root.go("/roles/new");
  await root.fill({ Name: "web", Description: "Looks after the shop", Targets: "web*", Functions: "test.*" });
  for (const permission of ["cmd-run", "job-run"]) await root.page.getByRole("checkbox", { name: new RegExp(`^${permission}`) }).check();
  await root.inspect("role");
  await root.press("Save");
  await root.see("The role was saved");
  await root.follow("Users");
  for (const [name, role] of [
    ["admin", "Administrator"],
    ["operator", "web"],
  ]) {
    await root.press("New user");
    await root.fill({ "User name": name, Password: password });
    await root.page.getByLabel("One-time").uncheck();
    await root.field(role).check();
    if (name === "admin") await root.inspect("user");
    await root.confirm("Save");
  }
  await root.press("New user");
  await root.fill({ "User name": "admin", Password: "a password for another" });
  await root.press("Save");
  await root.see("There is a user called admin");
  await root.press("Cancel");
  await root.follow("Groups");
  await root.press("New group");
  await root.fill({ Name: "on-call", "LDAP groups": "ops" });
  await root.field("web").check();
  await root.confirm("Save");
  await root.see("ldap: ops");
});

step("a second user approves a plan", async () => {
  await root.go("/plans/new");
  await root.fill({
    Title: "Move the shop to port 8443",
    "Note for the reviewer": "web1 has run on it since this morning.",
    Target: "web*",
    "SLS names": "site",
  });
  await root.inspect("plan-new");
  await root.press("Propose");
  await root.see("Someone else must approve this");
  assert.equal(await root.button("Approve").count(), 0);
  await other.page.goto(root.page.url());
  await other.logIn("admin", password);
  await other.see("+port = 8443");
  await other.inspect("plan");
  assert.match(configOf("web2"), /port = 8080/);
  await other.press("Approve");
  await other.confirm("Approve and apply");
  await other.page.locator(".facts").getByText("Applied", { exact: true }).waitFor();
  await other.inspect("plan-applied");
  assert.match(configOf("web2"), /port = 8443/);
});

step("two people who edit one file get a conflict", async () => {
  const path = `${MARKUP}.sls`;
  await root.go("/files/new");
  await root.fill({ Path: path, Contents: "motd:\n  test.nop\n", "What has changed": "Greet people" });
  await root.press("Save");
  await root.see("version 1");
  await other.go("/files");
  await other.follow(path);
  await other.fill({ Contents: "motd:\n  file.manged:\n    - name: /etc/motd\n" });
  await other.button("Line 2").waitFor();
  await root.fill({ Contents: "greeting:\n  test.nop\n" });
  await root.field("Contents").press("Control+s");
  await root.see("version 2");
  await other.press("Save");
  await other.page.getByRole("alert").waitFor();
  await other.see("+greeting:");
  await other.inspect("file-conflict");
  assert.match(await other.field("Contents").inputValue(), /manged/);

  await other.page.goBack();
  await other.until("the question about leaving", () => other.questions.length === 1 && other.page.url().includes("/files/edit"));
  await other.press("Go on with my text");
  await other.press("Save");
  await other.see("version 3");
  await other.page.locator("summary", { hasText: "Greet people" }).click();
  await other.press("Restore this version");
  await other.confirm("Restore");
  await other.until("the first text", async () => (await other.field("Contents").inputValue()) === "motd:\n  test.nop\n");
});

step("a saved job is shared and scheduled", async () => {
  await root.go("/jobs/new");
  await root.fill({ Name: "Add up", Function: "test.arg", Arguments: `first 'two words' list='[1, "2"]' ratio=1.0`, Target: "web1" });
  await root.press("Add an input, which each run is asked for");
  await root.fill({ Keyword: "amount", Label: "How many" });
  await root.field("Type").selectOption("number");
  await root.inspect("saved-job");
  await root.press("Save");
  await root.follow("Add up");

  assert.equal(await root.field("Arguments").inputValue(), `first 'two words' list='[1,"2"]' ratio=1.0`);
  await root.press("Access");
  await root.field("web: read").check();
  await root.inspect("sharing");
  await root.confirm("Save");
  await root.follow("Schedule");
  await root.fill({ Name: "Nightly sums", Time: "03:30", "How many": "3" });
  await root.see("03:30:00");
  await root.inspect("schedule");
  await root.press("Save");
  await root.see("Daily at 03:30");
});

step("a saved job's arguments outlast an edit of their line, and its target can be replaced once it is gone", async () => {
  const arg = ["#!/bin/sh\necho 'a'", "a: b # c", "1 # one", "n=#1", "page#2", "yes", ""];
  const tgt_uuid = await root.call("tgt.save_target_group", { name: "brief", tgt: { "*": { tgt: "web1", tgt_type: "glob" } } });
  const job_uuid = await root.call("job.save_job", { name: "Script", fun: "test.arg", tgt_uuid, arg: { arg, kwarg: { text: arg[0] } } });
  await root.call("tgt.delete_target_group", { tgt_uuid });
  await root.go(`/jobs/${job_uuid}`);
  await root.fill({ Arguments: `${await root.field("Arguments").inputValue()} more` });
  assert.equal(await root.field("Saved target").inputValue(), tgt_uuid);
  await root.field("Saved target").selectOption("");
  await root.fill({ Target: "web2" });
  await root.press("Save");
  await root.see("The job was saved");
  const [job] = (await root.call("job.get_jobs", { job_uuid })).results;
  assert.deepEqual(job.arg, { arg: [...arg, "more"], kwarg: { text: arg[0] } });
});

step("a schedule's time without an offset is shown in its own zone", async () => {
  const [{ uuid: job_uuid }] = (await root.call("job.get_jobs", { name: "Script" })).results;
  const schedule = { once: "2090-01-31T09:00", timezone: "Asia/Tokyo" };
  const id = await root.call("schedule.save", { name: "Far off", job_uuid, schedule });
  await root.go("/schedules");
  await root.see("Once, 2090-01-31 09:00 Asia/Tokyo");
  await root.go(`/schedules/${id}`);
  await root.see("In Asia/Tokyo.");
});

step("a chosen id with a comma is not taken for two", async () => {
  const chosen = ["web1,web2", "db1"].map((minion_id) => ({ master_id: "main", minion_id }));
  const tgt = await root.page.evaluate(async (chosen) => (await import("/app/parts/selection.js")).aimAt(chosen), chosen);
  assert.deepEqual(
    (await root.call("tgt.preview", { tgt })).results.map((minion) => minion.minion_id),
    ["db1"],
  );
});

step("a removed line that begins with dashes is shown as removed", async () => {
  const path = "schema.sql";
  await root.call("fs.save_file", { path, contents: "-- a comment\n" });
  await root.call("fs.save_file", { path, contents: "", revision: 1 });
  await root.go(`/files/edit?path=${path}`);
  await root.page.locator("summary", { hasText: "Version 2" }).click();
  await root.page.locator(".diff .removed").waitFor();
  assert.deepEqual(await root.page.locator(".diff .removed").allInnerTexts(), ["--- a comment"]);
});

step("a job's page that is opened too early follows it again", async () => {
  await root.go("/activity/20900101000000000000");
  await root.see("There is no job");
  await root.page.waitForEvent("websocket");
  await root.page.waitForEvent("websocket");
});

step("a limited user is refused, and offered no more than they may do", async () => {
  await other.press("Log out");
  await other.logIn("operator", password);
  await other.see("3 of 3");
  const menu = await other.page.getByRole("navigation", { name: "Sections" }).innerText();
  assert.match(menu, /Run a command/);
  assert.doesNotMatch(menu, /Audit|Users|Pillar|Files/);
  await run(other, "web1", "cmd.run", "id");
  assert.match(await other.page.getByRole("alert").innerText(), /cmd\.run/);
  await other.inspect("refused");
  await other.go("/audit");
  await other.see("You may not see this page");
  await other.go("/keys?state=accepted");
  await other.see("web3");
  assert.doesNotMatch(await other.page.getByRole("main").innerText(), /db1|Delete/);
  await other.go("/jobs");
  await other.press("Run Add up");
  await other.fill({ "How many": "41" });
  await other.confirm("Run");
  await other.page.locator(".tree").getByText("41", { exact: true }).first().waitFor();
});

step("a session that ends keeps what was typed", async () => {
  await other.go("/run");
  await other.fill({ Target: "web2", Function: "test.ping" });
  await root.call("auth.save_user", { username: "operator", password });
  await other.until("the login", async () => {
    await other.call("auth.whoami").catch(() => {});
    return other.page.getByText("Your session has ended").isVisible();
  });
  await other.logIn("operator", password);
  await other.press("Run");
  await other.page.locator(".fold", { hasText: "web2" }).getByText("true").waitFor();
});

step("updates are found and patched", async () => {
  cpSync("test/pkg.py", join(FLEET_DIR, "salt/_modules/pkg.py"));
  await run(root, "web[23]", "saltutil.sync_modules");
  await root.page.locator(".facts").getByText("Succeeded").waitFor();
  await root.go("/updates");
  await root.press("Scan");
  await root.fill({ Target: "web[23]" });
  await root.field("Refresh the package lists first").uncheck();
  await root.confirm("Scan");
  await root.page.getByRole("row", { name: "shop-server 2.4.1 2" }).waitFor(); // so both have the stand-in
  await root.inspect("updates");
  await root.press("Patch");
  await root.fill({ Target: "web[23]", "Minions at a time": "1" });
  await root.confirm("Start patching");
  await root.see("Completed");
  await root.see("Batch 2");
  await root.inspect("patch-run");
});

step("reports are made and downloaded", async () => {
  await root.go("/reports");
  await root.press("Assess");
  const checks = (await root.call("sec.get_checks")).results.map(({ name }) => name).filter((_, i) => i % 8 === 0);
  await root.fill({ Target: "web1", Checks: checks.join(" ") });
  await root.confirm("Assess");
  await root.page.locator(".fold", { hasText: "web1" }).click();
  await root.inspect("compliance");
  await root.follow("Drift");
  await root.press("Refresh");
  await root.page.locator("summary", { hasText: "db1" }).click();
  await root.see("replica");
  await root.inspect("drift");
  assert.match(await root.download("Download CSV"), /db1/);
});

step("events arrive as they happen", async () => {
  await root.go("/events?tag=shop/");
  await root.see("Live");
  await root.call("cmd.route_cmd", { fun: "event.send", tgt: { "*": { tgt: "web1", tgt_type: "glob" } }, arg: { arg: ["shop/deployed"] } });
  await root.see("shop/deployed");
});

step("every other page opens without an error, and is accessible", async () => {
  const paths = "? targets devices activity plans jobs schedules events files pillar masters users groups roles tokens audit profile".split(
    " ",
  );
  for (const path of [
    ...paths,
    "updates?tab=minions",
    "updates?tab=runs",
    "reports?report=versions",
    "minions/main/web1?tab=jobs",
    "?hours=1",
  ]) {
    await root.go("/" + path);
    await root.inspect(path.replace(/^\?/, "dashboard-").replace(/\W+/g, "-").replace(/-$/, ""));
    assert.deepEqual(await root.page.getByRole("alert").allInnerTexts(), [], path);
  }
});
