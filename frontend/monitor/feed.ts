/** A job's socket. Every connection begins with a snapshot, so any doubt is settled by reconnecting. */

import type { Chart } from "../charts/chart.ts";

export interface Update {
  number: number;
  cells?: { total: number; changes: [number, string][] };
  throughput?: Chart | null;
  cursor?: number | null;
  /** Anything else is the server's HTML for the panel of that name. */
  [panel: string]: unknown;
}

export type Link = "live" | "reconnecting" | "closed";

const NOT_ALLOWED = 4403;
const SILENCE_MS = 15_000;

export function follow(path: string, onUpdate: (update: Update) => void, onLink: (link: Link) => void): void {
  let failures = 0;
  const connect = () => {
    const socket = new WebSocket(location.origin.replace(/^http/, "ws") + path);
    let expected = 0;
    const startOver = () => {
      clearTimeout(watchdog);
      socket.onmessage = socket.onclose = null;
      socket.close();
      onLink("reconnecting");
      setTimeout(connect, Math.min(250 * 2 ** failures++, 5000) * (0.5 + Math.random()));
    };
    let watchdog = setTimeout(startOver, SILENCE_MS);
    socket.onmessage = ({ data }) => {
      const update: Update = JSON.parse(data);
      if (update.number !== expected++) return startOver();
      clearTimeout(watchdog);
      watchdog = setTimeout(startOver, SILENCE_MS);
      failures = 0;
      onLink("live");
      onUpdate(update);
    };
    socket.onclose = ({ code }) => {
      if (code !== NOT_ALLOWED) return startOver();
      clearTimeout(watchdog);
      onLink("closed");
    };
  };
  connect();
}
