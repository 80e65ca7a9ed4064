/** The script of the Worker in which a browser runs one job. */

import { readFacts } from "./facts.ts";
import { removeHostApis } from "./globals.ts";
import { hostOf } from "./hosting.ts";
import type { FromJobWorker, Program, ToJobWorker } from "./messages.ts";
import { packOutput } from "./output.ts";
import { Realm } from "./realm.ts";

type Request<Type> = Extract<ToJobWorker, { type: Type }>;

// Taken before the host's globals are removed.
const later = setTimeout.bind(globalThis);
const now = performance.now.bind(performance);
const evaluate = globalThis.eval;
const turns = new MessageChannel();

let port: MessagePort;
let program: Program;
let realm: Realm;
let loading: Promise<void> | null = null;
let queue = Promise.resolve();
let effort = 1;

function post(message: FromJobWorker, transfer: Transferable[] = []): void {
  port.postMessage(message, transfer);
}

/** Reports the work done since `since`, and rests for as long as the effort asks. Messages get in meanwhile. */
function rest(id: number, since: number): Promise<unknown> {
  const busyMs = now() - since;
  const restMs = busyMs * (1 - effort) / effort;
  post({ type: "progress", id, records: realm.progress(), busyMs, restMs });
  return new Promise((resolve) => {
    if (restMs >= 1) return later(resolve, restMs);
    // A timer takes up to 4 ms, however short a wait it is asked for.
    turns.port1.onmessage = resolve;
    turns.port2.postMessage(null);
  });
}

/** Steps the task to its end. Every step has its rest, in which the job's promises settle too. */
async function drive(id: number, since: number): Promise<void> {
  for (;;) {
    const done = realm.step(false);
    await rest(id, since);
    if (done) return;
    since = now();
  }
}

async function load(id: number): Promise<void> {
  realm.startLoad("");
  for (let done = false; !done;) {
    const since = now();
    done = realm.step(true);
    await rest(id, since);
  }
}

async function map({ id, piece, start, stop, chunk }: Request<"map">): Promise<void> {
  try {
    await (loading ??= load(id));
    let since = now();
    realm.startMap(chunk, JSON.stringify({ piece, start, stop }));
    await drive(id, since);
    since = now();
    const facts = readFacts(realm.finish());
    const parts = Array.from({ length: program.parts }, () => realm.take()!);
    const output = packOutput(facts, parts, program.limits.outputBytes).buffer;
    // The last rest comes first, since the result frees the host to start another job on this core.
    await rest(id, since);
    post({ type: "mapped", id, output, timings: facts.timings }, [output]);
  } catch (error) {
    post({ type: "failed", id, message: String(error) });
  }
}

function receive({ data: message }: MessageEvent<ToJobWorker>): void {
  if (message.type === "load") {
    program = message.program;
    const sideFiles = new Map(message.sideFiles.map(({ name, bytes }) => [name, new Uint8Array(bytes)]));
    const host = hostOf(sideFiles, {
      evaluate: (source, filename) => evaluate(`${source}\n//# sourceURL=${filename}`),
      report: () => {},
    });
    realm = new Realm(JSON.stringify(program), host);
    removeHostApis();
  } else if (message.type === "map") {
    queue = queue.then(() => map(message));
  } else {
    effort = message.effort;
  }
}

addEventListener("message", ({ ports }) => {
  port = ports[0];
  port.onmessage = receive;
}, { once: true });
