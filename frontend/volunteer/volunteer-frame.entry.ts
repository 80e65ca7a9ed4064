/** Runs in the sandboxed frame. It only starts and ends the jobs' workers, which inherit its policy. */

import type { ToFrame } from "./reports.ts";

const source = JSON.parse(document.getElementById("worker")!.textContent);
const script = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
const workers = new Map<number, Worker>();

function serve(engine: MessagePort): void {
  engine.onmessage = ({ data, ports }: MessageEvent<ToFrame>) => {
    if (data.type == "ping") return engine.postMessage(data);
    if (data.type == "spawn") {
      const worker = new Worker(script, { name: "barnraise job" });
      worker.postMessage("port", [ports[0]]);
      workers.set(data.id, worker);
    } else {
      workers.get(data.id)?.terminate();
      workers.delete(data.id);
    }
  };
}

addEventListener("message", ({ source, ports }) => source == parent && ports[0] && serve(ports[0]));
