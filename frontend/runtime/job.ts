/** A job's code, loaded, with the `context` and the globals that it sees. */

import type { Facts } from "./facts.ts";
import { clip, FatalFault, Fault, JOB_FILE, linesOf, show } from "./faults.ts";
import { pinLocale } from "./locale.ts";
import type { Program } from "./messages.ts";
import { seedRandom } from "./random.ts";
import { quickenSplit } from "./splitting.ts";
import type { Key, Value } from "./values.ts";

const NAMES = ["map", "combine", "reduce", "setup", "init"] as const;

/** What the runtime needs from the Worker or the Deno process around it. */
export interface Host {
  /** Runs a script among the job's globals, and gives its value. */
  evaluate(source: string, filename: string): unknown;
  now(): number;
  sideFileSize(name: string): number;
  copySideFile(name: string, target: Uint8Array): void;
  /** Undefined if the file is not UTF-8. */
  sideFileText(name: string): string | undefined;
  /** Says where traced code is, so that the place is known if the process dies there. */
  report(place: string): void;
}

/** A piece of work that is done in steps, so that the host can time, pace and stop it. */
export interface Task {
  /** Takes on up to `count` more records or keys, and says whether that was all. */
  advance(count: number): boolean;
  /** The record or key in hand, in words. */
  where(): string;
  /** What seeds `Math.random` just now. */
  subject(): Key;
  /** Steps back, so that `advance` meets the record or key in hand again. */
  rewind?(): void;
  /** Completes the output, and gives the facts that the host passes on. */
  finish?(): Partial<Facts>;
  readonly file?: string;
  readonly line?: number;
}

export interface Functions {
  map(record: unknown, emit: (key: unknown, value: unknown) => void, context: object): unknown;
  combine?(a: Value, b: Value): unknown;
  reduce?(key: Key, values: Value[], context: object): unknown;
  setup?(context: object): unknown;
  init?(text: string, context: object): unknown;
}

function remembered<T>(names: string[], read: (name: string) => T): (name: string) => T {
  const known = new Map<string, T>();
  return (name) => {
    if (!known.has(name)) {
      if (!names.includes(name)) {
        const others = names.length ? `The job has: ${names.join(", ")}.` : "Add it with --side-file.";
        throw new FatalFault(`There is no side file named ${show(name)}. ${others}`);
      }
      known.set(name, read(name));
    }
    return known.get(name)!;
  };
}

/** Compiling at once lets an `async setup` finish without an event loop, which a job does not have. */
function compileWebAssemblyAtOnce(): void {
  const { Module, Instance } = WebAssembly;
  const compile = (bytes: BufferSource) => new Promise((resolve) => resolve(new Module(bytes)));
  const instantiate = async (source: BufferSource | WebAssembly.Module, imports?: WebAssembly.Imports) => {
    if (source instanceof Module) return new Instance(source, imports);
    const module = await compile(source as BufferSource) as WebAssembly.Module;
    return { module, instance: new Instance(module, imports) };
  };
  Object.assign(WebAssembly, { compile, instantiate });
  for (const name of ["compileStreaming", "instantiateStreaming"]) Reflect.deleteProperty(WebAssembly, name);
}

export class Job {
  functions!: Functions;
  task!: Task;
  /** The job's function that is running, or that ran last. */
  phase = "";
  /** Rises with every record and key. */
  turn = 0;
  /** A broken rule is kept here, because job code may catch what `emit` throws. */
  fault: { error: unknown } | null = null;
  counters = new Map<string, number>();
  /** The current record's counts, held back while it may yet be skipped. */
  heldCounts: [string, number][] | null = null;
  log = "";
  /** Output that the host has yet to take. */
  blocks: string[] = [];
  readonly context: object;

  constructor(readonly program: Program, readonly host: Host) {
    this.context = Object.defineProperties({
      params: Object.freeze(Object.assign(Object.create(null), program.params)),
      text: remembered(program.sideFiles, (name) => {
        const text = host.sideFileText(name);
        if (text !== undefined) return text;
        throw new FatalFault(`The side file ${name} is not UTF-8. Save it as UTF-8, or use context.bytes.`);
      }),
      bytes: remembered(program.sideFiles, (name) => {
        const bytes = new Uint8Array(host.sideFileSize(name));
        host.copySideFile(name, bytes);
        return bytes;
      }),
      count: (name: string, n = 1) => this.count(name, n),
    }, {
      file: { get: () => this.task.file ?? "", enumerable: true },
      line: { get: () => this.task.line ?? 0, enumerable: true },
    });
    const log = (...values: unknown[]) => {
      const room = program.limits.logLength - this.log.length;
      if (room > 0) this.log += clip(values.map(show).join(" "), room) + "\n";
    };
    Object.assign(console, { log, info: log, warn: log, error: log, debug: log });
    pinLocale();
    quickenSplit();
    seedRandom(program.seed, this);
    compileWebAssemblyAtOnce();
  }

  subject(): Key {
    return this.task.subject();
  }

  /** Runs the code's top level. `trace` is what traced code calls. */
  load(code: string, trace?: unknown): void {
    this.phase = "the top level";
    // As locals of a function, the job's globals are quicker to reach. The code starts on line 1.
    const found = NAMES.map((name) => `${name}: typeof ${name} === "undefined" ? undefined : ${name}`);
    const source = `(function (__trace) {${code.replace(/^#!/, "//")}\n;return {${found}};})`;
    const functions = (this.host.evaluate(source, JOB_FILE) as (trace: unknown) => Functions)(trace);
    if (!functions.map) throw new Fault("The job has no map. Write: function map(record, emit) { ... }");
    for (const name of NAMES) {
      const kind = Object.prototype.toString.call(functions[name] ?? Function).slice(8, -1);
      if (kind !== "Function" && !(kind === "AsyncFunction" && name === "setup")) {
        throw new Fault(`${name} must be a plain function, not async, a generator or anything else.`);
      }
    }
    this.functions = functions;
  }

  /** The line on which one of the job's functions begins, or 0. */
  lineOfFunction(name: keyof Functions): number {
    const at = this.program.code.indexOf(String(this.functions[name]));
    return at < 0 ? 0 : linesOf(this.program.code.slice(0, at)).length;
  }

  count(name: string, n: number): void {
    if (typeof n !== "number" || !Number.isFinite(n)) {
      throw new Fault(`context.count needs a finite number, not ${show(n)}.`);
    }
    if (!this.counters.has(name) && (typeof name !== "string" || clip(name) !== name)) {
      throw new Fault(`A counter's name must be a short, plain string, not ${clip(show(name))}.`);
    }
    if (this.heldCounts) return void this.heldCounts.push([name, n]);
    const total = (this.counters.get(name) ?? 0) + n;
    if (!Number.isFinite(total)) throw new FatalFault(`The counter ${name} has overflowed.`);
    const most = this.program.limits.counters;
    if (this.counters.set(name, total).size > most) {
      throw new FatalFault(`A job may have ${most} counters. To count more things, emit them as keys.`);
    }
  }
}

/** Loads the code and runs `setup`, which may be async. */
export class Loading implements Task {
  private state: "new" | "waiting" | "ready" = "new";

  constructor(private job: Job, private code: string, private trace?: unknown) {}

  advance(): boolean {
    const { job } = this;
    if (this.state === "waiting") throw new Fault("setup awaits something that never comes.");
    if (this.state === "ready") return true;
    job.load(this.code, this.trace);
    job.phase = "setup";
    const { setup } = job.functions;
    const result = setup?.(job.context);
    if (!(result instanceof Promise)) return true;
    this.state = "waiting";
    result.then(() => this.state = "ready", (error) => job.fault = { error });
    return false;
  }

  finish(): { wholeChunks: boolean } {
    return { wholeChunks: this.job.functions.init !== undefined };
  }

  where(): string {
    return "";
  }

  subject(): Key {
    return ["setup"];
  }
}
