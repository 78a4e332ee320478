import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

const { CONSOLE_URL, SCREENSHOTS, PAGES_FROM_DISK, PATH } = process.env;
const patience = Number(process.env.PATIENCE_SECONDS ?? 90) * 1000;

export function launch() {
  const executablePath = PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"] });
}

/** One person's browser. `complaints` has every error, refusal by the content security policy, and request to another host. */
export class Visitor {
  complaints = [];
  /** What the pages have asked with confirm(), to which the answer is no. */
  questions = [];
  loading = new Set();

  static async open(browser) {
    const visitor = new Visitor();
    const context = await browser.newContext({ baseURL: CONSOLE_URL, viewport: { width: 1360, height: 850 }, locale: "en-GB" });
    context.setDefaultTimeout(patience);
    if (PAGES_FROM_DISK)
      await context.route(/\/(app|style)\//, (route) => route.fulfill({ path: "." + new URL(route.request().url()).pathname }));
    const page = (visitor.page = await context.newPage());
    const complain = (text) => visitor.complaints.push(`${page.url()}: ${text}`);
    page.on("pageerror", (error) => complain(error.stack));
    page.on("console", (message) => message.type() === "error" && !/status of 40[13]/.test(message.text()) && complain(message.text()));
    page.on("request", (request) => request.url().startsWith(CONSOLE_URL) || complain(`a request for ${request.url()}`));
    page.on("dialog", (dialog) => {
      if (dialog.type() === "confirm") visitor.questions.push(dialog.message());
      else complain(`a dialog: ${dialog.message()}`);
      dialog.dismiss();
    });

    page.on("request", (request) => visitor.loading.add(request));
    for (const end of ["requestfinished", "requestfailed"]) page.on(end, (request) => visitor.loading.delete(request));
    await page.goto("/");
    return visitor;
  }

  /** The dialog if one is open, as nothing else can then be used. */
  get #front() {
    return this.page.locator("dialog[open], body:not(:has(dialog[open]))");
  }

  field = (label) => this.#front.getByLabel(label, { exact: true });
  button = (name) => this.#front.getByRole("button", { name, exact: true });
  press = (name) => this.button(name).click();
  follow = (name) => this.page.getByRole("main").getByRole("link", { name, exact: true }).first().click();
  see = (text) => this.#front.getByText(text).filter({ visible: true }).first().waitFor();

  async fill(fields) {
    for (const [label, text] of Object.entries(fields)) await this.field(label).fill(text);
  }

  /** Presses a dialog's button, and waits until that has worked. */
  async confirm(name) {
    await this.page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
    await this.page.getByRole("dialog").waitFor({ state: "detached" });
  }

  async logIn(name, password) {
    await this.fill({ "User name": name, Password: password });
    await this.press("Log in");
  }

  /** Goes to an address as the Back button would, which is quicker than loading the pages again. */
  async go(path) {
    await this.page.evaluate(async (path) => (await import("/app/core/router.js")).go(path), path);
  }

  /** Calls the RPC in this person's session. */
  call(name, args = {}) {
    return this.page.evaluate(async ([name, args]) => (await import("/app/core/rpc.js")).call(name, args), [name, args]);
  }

  async until(what, holds) {
    for (const end = Date.now() + patience; !(await holds()); await this.page.waitForTimeout(100))
      assert.ok(Date.now() < end, `waited in vain for ${what}`);
  }

  /** Checks the view in both themes with axe, and that it has no element made from anyone's text. */
  async inspect(name) {
    const { page } = this;
    await this.until(`${name} to load`, async () => (await page.locator("[aria-busy=true]").count()) === 0 && this.loading.size === 0);
    assert.equal(await page.locator("img:not([src='/icon.svg'])").count(), 0, `${name} has made markup of text`);
    if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      const options = {
        resultTypes: ["violations"],
        preload: false,
        ...(colorScheme === "dark" && { runOnly: ["color-contrast", "link-in-text-block"] }),
      };
      const { violations } = await page.evaluate((options) => window.axe.run(options).then(({ violations }) => ({ violations })), options);
      for (const { id, impact, nodes } of violations) {
        if (impact === "serious" || impact === "critical")
          this.complaints.push(`${name}, ${colorScheme}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
      }
      if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`) });
    }
  }

  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press(button)]);
    return readFileSync(await download.path(), "utf8");
  }
}
