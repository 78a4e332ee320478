import { useLoad } from "./core/load.js";
import { call, greet, isRefusal, news } from "./core/rpc.js";
import { component, html, render, useEffect, useState } from "./core/view.js";
import { Problem } from "./parts/notices.js";
import { Login } from "./shell/login.js";
import { Shell } from "./shell/shell.js";
import { applyTheme } from "./shell/theme.js";

async function identify() {
  const offer = await greet();
  const me = await call("auth.whoami", {}).catch((error) => {
    if (!isRefusal(error, "unauthenticated")) throw error;
  });
  return { offer, me };
}

const App = component(() => {
  const [logouts, setLogouts] = useState(0);
  const { data, error } = useLoad(identify, "", { every: 60, pulse: logouts });
  const [known, setKnown] = useState(data?.me);
  useEffect(() => {
    if (!data?.me) return;
    setKnown(data.me);
    const count = () => setLogouts((n) => n + 1);
    news.addEventListener("loggedout", count, { once: true });
    return () => news.removeEventListener("loggedout", count);
  }, [data]);
  if (!data) return Boolean(error) && html`<main class="login">${Problem(error)}</main>`;
  const me = data.me ?? known;
  // The pages outlive a session, hidden, so that logging in again loses no edit.
  return [
    !data.me && Login({ offer: data.offer, expired: Boolean(known) }),
    me && html`<div key=${me.uuid} hidden=${!data.me}>${Shell({ me, active: Boolean(data.me) })}</div>`,
  ];
});

applyTheme();
render(App(), document.body);
