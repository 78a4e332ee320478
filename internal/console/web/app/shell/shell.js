/** @import { Identity } from "../../rpc.js" */
/** @import { View } from "../core/view.js" */
import { useAction } from "../core/load.js";
import { useAddress } from "../core/router.js";
import { logOut } from "../core/rpc.js";
import { holds, SessionContext, useSession } from "../core/session.js";
import { component, html, keyed, useEffect, useLayoutEffect, useState } from "../core/view.js";
import { Button } from "../parts/fields.js";
import { Heading, Link } from "../parts/layout.js";
import { Empty, Problem } from "../parts/notices.js";
import { Palette } from "./palette.js";
import { currentSection, pathParts, sectionsFor } from "./sections.js";
import { Shortcuts, useShortcuts } from "./shortcuts.js";
import { currentTheme, nextTheme } from "./theme.js";

const toastLife = 4000;

const Sidebar = component(() => {
  const { me, may, show } = useSession();
  const [theme, setTheme] = useState(currentTheme);
  const logout = useAction();
  const groups = Map.groupBy(
    sectionsFor(may).filter(({ group }) => group !== undefined),
    ({ group }) => group,
  );
  const current = currentSection()?.under ?? currentSection()?.path;
  const turnTheme = () => {
    nextTheme();
    setTheme(currentTheme());
  };
  return html`<aside class="side">
    <a class="brand" href="/"><img src="/icon.svg" alt="" width="22" height="22" />Brine</a>
    <button type="button" onClick=${() => show(Palette())}>Go to… <kbd>Ctrl K</kbd></button>
    <nav aria-label="Sections">
      ${[...groups].map(([group, members]) => [
        group && html`<p>${group}</p>`,
        members.map(
          (section) => html`<a href="/${section.path}" aria-current=${section.path === current ? "page" : undefined}>${section.title}</a>`,
        ),
      ])}
    </nav>
    <footer>
      <div class="row">${Link("/profile", me.name)}<span class="push"></span>${Button("Log out", () => logout.run(logOut), { look: "plain" })}</div>
      ${Problem(logout.error)}
      <div class="row">
        ${Button(`Theme: ${theme}`, turnTheme, { look: "plain" })}<span class="push"></span>${Button("?", () => show(Shortcuts()), { look: "plain", name: "Keyboard shortcuts" })}
      </div>
    </footer>
  </aside>`;
});

const Page = component(() => {
  const { may } = useSession();
  const section = currentSection();
  const [, ...parts] = pathParts();
  const draw = parts.length > 0 ? section?.item : section?.page;
  if (!section || !draw)
    return [Heading({ title: "Not found" }), Empty("There is no page at this address", Link("/", "Go to the dashboard"))];
  if (!may(section.needs)) {
    return [
      Heading({ title: section.title }),
      Empty("You may not see this page", `Ask an administrator for a role with the permission ${section.needs}.`),
    ];
  }
  return draw({ parts });
});

const Content = component(
  /** @param {{active: boolean}} props */
  ({ active }) => {
    useShortcuts(active);
    const focus = () => document.getElementById("content")?.focus({ preventScroll: true });
    useLayoutEffect(() => {
      scrollTo(0, 0);
      focus();
    }, [location.pathname]);
    return html`<div class="shell">
      <a class="skip" href="#content">Skip to the content</a>
      ${Sidebar()}
      <main id="content" tabindex="-1">${keyed(location.pathname, Page())}</main>
    </div>`;
  },
);

export const Shell = component(
  /** @param {{me: Identity, active: boolean}} props */
  ({ me, active }) => {
    useAddress();
    const [dialog, show] = useState(/** @type {View} */ (null));
    const [toast, setToast] = useState({ text: "" });
    useLayoutEffect(() => show(null), [location.pathname, active]);
    useEffect(() => {
      const timer = toast.text ? setTimeout(() => setToast({ text: "" }), toastLife) : 0;
      return () => clearTimeout(timer);
    }, [toast]);
    /** @type {import("../core/session.js").Session} */
    const session = { me, show, tell: (text) => setToast({ text }), may: (permission) => holds(me, permission) };
    return html`<${SessionContext.Provider} value=${session}>
      ${Content({ active })}${dialog}
      <div class="toast" role="status">${toast.text && html`<p>${toast.text}</p>`}</div>
    <//>`;
  },
);
