/** Puts the engine and the sandboxed frame on the page, and joins them so that no data crosses its thread. */

import { element } from "./elements.ts";
import type { Guest } from "./guest.ts";
import type { FromEngine, Limits, ToEngine } from "./reports.ts";
import { shadowHost } from "./shadow.ts";

export interface RunningEngine {
  limit(limits: Limits): void;
  end(): void;
}

export function launch(
  { api, offer }: Guest,
  limits: Limits,
  hear: (news: FromEngine) => void,
): RunningEngine {
  // A worker's script must be of the page's origin. That is also what makes its socket name this site.
  const source = `importScripts(${JSON.stringify(new URL(offer.scripts.engine, api.server))})`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url, { name: "barnraise" });
  worker.onmessage = ({ data }) => hear(data);
  worker.onerror = (event) => {
    event.preventDefault();
    hear({ type: "blocked" });
  };

  const { port1, port2 } = new MessageChannel();
  const frame = element("iframe", {
    src: api.server + offer.scripts.frame,
    sandbox: "allow-scripts",
    referrerpolicy: "no-referrer",
    hidden: "",
  });
  frame.addEventListener("load", () => frame.contentWindow?.postMessage("engine", "*", [port2]), {
    once: true,
  });
  const root = shadowHost();
  root.append(frame);

  const start: ToEngine = {
    type: "start",
    server: api.server,
    token: api.token() ?? "",
    limits,
    frame: port1,
  };
  worker.postMessage(start, [port1]);
  return {
    limit: (limits) => worker.postMessage({ type: "limits", limits } satisfies ToEngine),
    end() {
      worker.onmessage = null;
      worker.terminate();
      // The jobs' workers end with their frame, even in mid-loop.
      root.host.remove();
      URL.revokeObjectURL(url);
    },
  };
}
