/** @import { Feeds } from "../../rpc.js" */
import { envelope, isLoggedOut } from "./rpc.js";
import { useEffect, useState } from "./view.js";

const retryDelay = 2000;

/**
 * Follows a feed, and dials again when it or the socket breaks. `pulse` grows with each message, so that a list can reload by it.
 * @template {keyof Feeds} F
 * @param {F} name @param {Feeds[F]["args"] | null} args null follows nothing
 */
export function useFeed(name, args) {
  const [pulse, setPulse] = useState(0);
  const [live, setLive] = useState(false);
  useEffect(() => {
    if (!args) return;
    const message = JSON.stringify({ ...envelope(name, args), riq: 1 });
    /** @type {WebSocket | undefined} */
    let socket;
    let retry = 0;
    const dial = () => {
      if (isLoggedOut()) return void (retry = setTimeout(dial, retryDelay));
      socket = new WebSocket(location.origin.replace(/^http/, "ws") + "/rpc");
      socket.onopen = () => socket?.send(message);
      socket.onmessage = ({ data }) => {
        const kind = JSON.parse(data).error?.detail.kind;
        setLive(!kind);
        setPulse((n) => n + 1);
        if (kind === "not_found" || kind === "internal") socket?.close(); // a master may not have told of the job yet
      };
      socket.onclose = () => {
        setLive(false);
        setPulse((n) => n + 1); // where no socket gets through, this keeps the page moving
        retry = setTimeout(dial, retryDelay);
      };
    };
    dial();
    return () => {
      clearTimeout(retry);
      setLive(false);
      if (!socket) return;
      socket.onclose = socket.onmessage = null;
      if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket?.close();
      else socket.close();
    };
  }, [name, JSON.stringify(args)]);
  return { pulse, live };
}
