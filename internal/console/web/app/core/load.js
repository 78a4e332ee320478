/** @import { Methods } from "../../rpc.js" */
import { announce, call, news } from "./rpc.js";
import { useEffect, useRef, useState } from "./view.js";

/** @template T @typedef {{data?: T, error?: unknown}} Loaded */
/** @typedef {{every?: number, pulse?: unknown}} Refresh seconds between reloads, and a value whose change reloads */

const restBetweenLoads = 300;

/**
 * Loads when the key changes, and again after any change by the user. The last data stays until the next has come.
 * @template T
 * @param {(() => Promise<T>) | null} load @param {string} key @param {Refresh} [refresh]
 * @returns {Loaded<T>}
 */
export function useLoad(load, key, { every, pulse } = {}) {
  const [loaded, setLoaded] = useState(/** @type {Loaded<T>} */ ({}));
  const reload = useRef(() => {});
  useEffect(() => reload.current(), [pulse]);
  useEffect(() => {
    if (!load) return setLoaded({});
    const left = new AbortController();
    let busy = false;
    let wanted = false;
    const run = async () => {
      wanted = true;
      if (busy) return;
      for (busy = true; wanted && !left.signal.aborted;) {
        wanted = false;
        /** @type {Loaded<T>} */
        const next = await load().then(
          (data) => ({ data }),
          (error) => ({ error }),
        );
        if (left.signal.aborted) return;
        setLoaded((last) => ({ data: last.data, ...next }));
        await new Promise((resume) => setTimeout(resume, restBetweenLoads));
      }
      busy = false;
    };
    reload.current = run;
    run();
    news.addEventListener("changed", run, { signal: left.signal });
    const timer = every && setInterval(() => document.hidden || run(), every * 1000);
    return () => {
      left.abort();
      clearInterval(timer);
    };
  }, [key, every, !load]);
  return loaded;
}

/**
 * @template {keyof Methods} M
 * @param {M} name @param {Methods[M]["args"] | null} args null calls nothing @param {Refresh} [refresh]
 */
export function useCall(name, args, refresh) {
  return useLoad(args && (() => call(name, args)), name + JSON.stringify(args), refresh);
}

/** Runs one change at a time, and keeps its error. */
export function useAction() {
  const [state, setState] = useState({ busy: false, error: /** @type {unknown} */ (undefined) });
  /** @param {() => unknown} action */
  const run = async (action) => {
    if (state.busy) return;
    setState({ busy: true, error: undefined });
    try {
      await action();
      setState({ busy: false, error: undefined });
    } catch (error) {
      setState({ busy: false, error });
    }
    announce("changed");
  };
  return { ...state, run };
}

/** The value, once typing has paused. @template T @param {T} value */
export function useSettled(value, delay = 200) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [JSON.stringify(value)]);
  return settled;
}
