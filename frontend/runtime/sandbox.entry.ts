/**
 * The Deno process that runs jobs for the server. It answers frames on its standard input with frames on its
 * standard output: two lengths, a JSON heading, and a body.
 *
 * The loop never yields, so no callback that a job has left behind can run outside a time limit.
 */

import type { Facts } from "./facts.ts";
import { decodeChunk } from "./hosting.ts";
import { compileRealm, Failure, Isolate, type Pace, SlowBatch } from "./isolation.ts";
import type { MapRequest } from "./mapping.ts";
import type { Program } from "./messages.ts";
import { packOutput } from "./output.ts";
import type { Realm } from "./realm.ts";
import type { Lines } from "./reducing.ts";
import { traced } from "./syntax.ts";

type Work =
  | { op: "drop" }
  | { op: "load"; program: Program; traced: boolean }
  | { op: "map"; request: MapRequest }
  | { op: "regroup" }
  | { op: "gather"; first: boolean }
  | { op: "drain"; lines: Lines; keepLast: boolean }
  | { op: "validate"; part: number; parts: number };

/** An order about the program loaded under `key`. It is answered, unlike the others. */
type JobOrder = Work & Pace & { key: string };
type Order = { op: "boot" } | { op: "side-file"; name: string } | { op: "chunk" } | JobOrder;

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

function load(key: string, program: Program, tracing: boolean): Facts {
  const files = sideFiles;
  sideFiles = new Map();
  const isolate = new Isolate(realmScript, program, files, (place) => send({ type: "place", place }));
  isolates.set(key, isolate);
  const tracedCode = tracing ? traced(program.code) : "";
  return isolate.run((realm) => realm.startLoad(tracedCode), sendBlock, { careful: true });
}

function map(isolate: Isolate, request: MapRequest, pace: Pace): object {
  const { parts, limits } = isolate.program;
  const blocks: string[] = [];
  const start = (realm: Realm) => realm.startMap(chunk, JSON.stringify(request));
  const facts = isolate.run(start, (block) => blocks.push(block), pace);
  const segments = Array.from({ length: parts }, (_, part) => blocks[part] ?? "");
  send({ type: "block" }, packOutput(facts, segments, limits.outputBytes));
  return { ...facts, decodeMs };
}

function work(order: JobOrder, text: string): object {
  const isolate = isolates.get(order.key)!;
  const run = (start: (realm: Realm) => void) => isolate.run(start, sendBlock, order);
  switch (order.op) {
    case "load":
      return load(order.key, order.program, order.traced);
    case "map":
      return map(isolate, order.request, order);
    case "regroup":
      return run((realm) => realm.startRegroup());
    case "gather":
      return run((realm) => realm.startGather(text, order.first));
    case "drain":
      return run((realm) => realm.startDrain(order.lines, order.keepLast));
    case "validate":
      return run((realm) => realm.startValidate(text, order.part, order.parts));
    case "drop":
      isolates.delete(order.key);
      return {};
  }
}

function answer(order: JobOrder, text: string): object {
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
