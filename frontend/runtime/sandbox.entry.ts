/**
 * The Deno process that runs jobs for the server. It answers frames on its standard input with frames on its
 * standard output: two lengths, a JSON heading, and a body.
 *
 * The loop never yields, so no callback that a job has left behind can run outside a time limit.
 */

import { decodeChunk } from "./hosting.ts";
import { compileRealm, Failure, Isolate, SlowBatch } from "./isolation.ts";
import type { MapFacts, MapRequest } from "./mapping.ts";
import type { Program } from "./messages.ts";
import { packOutput } from "./output.ts";
import type { Lines } from "./reducing.ts";
import { traced } from "./syntax.ts";

type Order =
  | { op: "boot" }
  | { op: "side-file"; name: string }
  | { op: "chunk" }
  | { op: "drop"; key: string }
  | { op: "load"; key: string; program: Program; traced: boolean }
  | { op: "map"; key: string; request: MapRequest; careful: boolean }
  | { op: "regroup"; key: string }
  | { op: "gather"; key: string; first: boolean; careful: boolean }
  | { op: "drain"; key: string; lines: Lines; keepLast: boolean; careful: boolean }
  | { op: "validate"; key: string; part: number; parts: number };

const encoder = new TextEncoder();
const NOTHING = new Uint8Array();
const isolates = new Map<string, Isolate>();
let inbox = new Uint8Array(1 << 16);
let realmScript: ReturnType<typeof compileRealm>;
let sideFiles = new Map<string, Uint8Array>();
let chunk = "";
let decodeMs = 0;

/** The next `size` bytes, valid until the next call. */
function read(size: number): Uint8Array {
  if (size > inbox.length) inbox = new Uint8Array(size + (size >> 3));
  for (let filled = 0; filled < size;) {
    filled += Deno.stdin.readSync(inbox.subarray(filled, size)) ?? Deno.exit(0);
  }
  return inbox.subarray(0, size);
}

function send(heading: object, body: Uint8Array = NOTHING): void {
  const head = encoder.encode("\0".repeat(8) + JSON.stringify(heading));
  const lengths = new DataView(head.buffer, head.byteOffset);
  lengths.setUint32(0, head.length - 8);
  lengths.setUint32(4, body.length);
  for (const bytes of [head, body]) {
    for (let sent = 0; sent < bytes.length;) sent += Deno.stdout.writeSync(bytes.subarray(sent));
  }
}

function sendBlock(block: string): void {
  send({ type: "block" }, encoder.encode(block));
}

function load({ key, program, traced: tracing }: Extract<Order, { op: "load" }>): object {
  const files = sideFiles;
  sideFiles = new Map();
  const isolate = new Isolate(realmScript, program, files, (place) => send({ type: "place", place }));
  isolates.set(key, isolate);
  const tracedCode = tracing ? traced(program.code) : "";
  return isolate.run((realm) => realm.startLoad(tracedCode), sendBlock, true);
}

function map(isolate: Isolate, { request, careful }: Extract<Order, { op: "map" }>): object {
  const blocks: string[] = [];
  const facts = isolate.run<MapFacts>(
    (realm) => realm.startMap(chunk, JSON.stringify(request)),
    (block) => blocks.push(block),
    careful,
  );
  send({ type: "block" }, packOutput(blocks, isolate.program.limits.outputBytes));
  return { ...facts, decodeMs };
}

function work(order: Extract<Order, { key: string }>, text: string): object {
  const isolate = isolates.get(order.key)!;
  switch (order.op) {
    case "load":
      return load(order);
    case "map":
      return map(isolate, order);
    case "regroup":
      return isolate.run((realm) => realm.startRegroup(), sendBlock, true);
    case "gather":
      return isolate.run((realm) => realm.startGather(text, order.first), sendBlock, order.careful);
    case "drain":
      return isolate.run((realm) => realm.startDrain(order.lines, order.keepLast), sendBlock, order.careful);
    case "validate":
      return isolate.run((realm) => realm.startValidate(text, order.part, order.parts), sendBlock, true);
    case "drop":
      isolates.delete(order.key);
      return {};
  }
}

function answer(order: Extract<Order, { key: string }>, text: string): object {
  try {
    return { type: "done", facts: work(order, text) };
  } catch (error) {
    isolates.delete(order.key);
    if (error instanceof SlowBatch) return { type: "slow" };
    if (typeof error === "string") return { type: "failed", message: error, log: "" };
    if (error instanceof Failure) return { type: "failed", ...error };
    throw error;
  }
}

for (;;) {
  const lengths = new DataView(read(8).slice().buffer);
  const order: Order = JSON.parse(decodeChunk(read(lengths.getUint32(0))));
  const body = read(lengths.getUint32(4));
  if (order.op === "side-file") {
    sideFiles.set(order.name, body.slice());
    continue;
  }
  const began = performance.now();
  const text = decodeChunk(body);
  if (order.op === "boot") realmScript = compileRealm(text);
  else if (order.op === "chunk") [chunk, decodeMs] = [text, performance.now() - began];
  else send(answer(order, text));
}
