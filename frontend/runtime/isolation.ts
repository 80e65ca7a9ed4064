/** One job in the Deno process: a `node:vm` context of its own, entered only under a time limit. */

import { type Facts, readFacts } from "./facts.ts";
import { quoteLine } from "./faults.ts";
import { hostOf } from "./hosting.ts";
import type { Program } from "./messages.ts";
import type { Realm } from "./realm.ts";
import { objectionTo, traced } from "./syntax.ts";

interface Script {
  runInContext(context: object, options?: { timeout: number }): unknown;
}

interface Vm {
  constants: { DONT_CONTEXTIFY: symbol };
  createContext(kind: symbol, options?: object): Record<string, unknown>;
  Script: new (source: string, options?: { filename: string }) => Script;
}

/** Time for the runtime's own sorting and writing, and slack for the slice in which a slow record begins. */
const RUNTIME_MS = 60_000;
const SLACK_MS = 100;
/** A batch of records that takes this long is done again record by record. */
const BATCH_MS = 2000;
/** How long a call that overran is watched again, traced. */
const STUCK_MS = 600;

const vm = (globalThis as unknown as { process: { getBuiltinModule(name: string): Vm } }).process
  .getBuiltinModule("node:vm");
const gate = vm.createContext(vm.constants.DONT_CONTEXTIFY);
const throughGate = new vm.Script("work()");
const settlePromises = new vm.Script("");

export interface Pace {
  /** Take records one by one, so that the time limit is exactly a record's. */
  careful: boolean;
  /** For a trial: a tighter limit than the program's, and when to make do with what has been done. */
  seconds?: number;
  enoughMs?: number;
}

/** The job's fault, in the words for its owner. */
export class Failure {
  constructor(readonly message: string, readonly log = "") {}
}

/** A batch of records took too long, and it is not known whether any one of them did. */
export class SlowBatch {}

class Overrun {}

export function compileRealm(source: string): Script {
  return new vm.Script(`"use strict";${source}`, { filename: "runtime" });
}

function checkSyntax(code: string): void {
  let engineError = "";
  try {
    new vm.Script(code);
  } catch (error) {
    engineError = String(error);
  }
  const objection = objectionTo(code, engineError);
  if (objection) throw new Failure(objection);
}

/** Job code can tamper with the runtime beside it, so nothing but text is taken from there. */
function asText(value: unknown): string {
  return typeof value === "string"
    ? value
    : "The job has broken the runtime by altering JavaScript's built-ins.";
}

function withLine(message: string, code: string, line: number): string {
  return message.replace(/\n {2}in .*/, (phase) => `${phase}, at ${quoteLine(code, line)}`);
}

export class Isolate {
  private context = vm.createContext(vm.constants.DONT_CONTEXTIFY, {
    codeGeneration: { strings: false },
    microtaskMode: "afterEvaluate",
  });
  private realm: Realm;

  constructor(
    realmScript: Script,
    readonly program: Program,
    sideFiles: Map<string, Uint8Array>,
    report: (place: string) => void,
  ) {
    checkSyntax(program.code);
    realmScript.runInContext(this.context);
    const host = hostOf(sideFiles, {
      evaluate: (source, filename) => new vm.Script(asText(source), { filename }).runInContext(this.context),
      report: (place) => report(asText(place)),
    });
    this.realm = (this.context.openRealm as (...given: unknown[]) => Realm)(JSON.stringify(program), host);
  }

  /** Runs the task that `start` begins, hands `write` its output, and gives its facts. */
  run(start: (realm: Realm) => void, write: (block: string) => void, pace: Pace): Facts {
    const { realm } = this;
    const { careful, seconds = this.program.limits.recordSeconds, enoughMs = Infinity } = pace;
    const stepMs = Math.min(seconds * 1000, careful ? Infinity : BATCH_MS) + SLACK_MS;
    const flush = () => {
      for (let block; (block = this.within(RUNTIME_MS, () => realm.take())) !== undefined;) {
        write(asText(block));
      }
    };
    try {
      this.within(RUNTIME_MS, () => start(realm));
      const end = performance.now() + enoughMs;
      while (this.within(stepMs, () => realm.step(careful)) !== true && performance.now() < end) flush();
      const facts = asText(this.within(RUNTIME_MS, () => realm.finish()));
      flush();
      return readFacts(facts);
    } catch (error) {
      if (error instanceof Overrun && !careful) throw new SlowBatch();
      throw this.explain(error, seconds);
    }
  }

  private within<T>(ms: number, work: () => T): T {
    let result: T;
    let thrown: string | undefined;
    gate.work = () => {
      try {
        result = work();
        settlePromises.runInContext(this.context);
      } catch (error) {
        thrown = asText(error);
      }
    };
    try {
      throughGate.runInContext(gate, { timeout: Math.ceil(ms) });
    } catch {
      throw new Overrun();
    }
    if (thrown !== undefined) throw thrown;
    return result!;
  }

  private ask(question: () => unknown, ms = BATCH_MS): string {
    try {
      return asText(this.within(ms, question));
    } catch {
      return "";
    }
  }

  private explain(error: unknown, seconds: number): Failure {
    const { realm, program } = this;
    const log = this.ask(() => realm.takeLog());
    const stuck = error instanceof Overrun;
    const message = stuck
      ? `One call was still running after ${seconds} s. Look for a loop that never ends, ` +
        "or spread the work over more records." + this.ask(() => realm.place(0))
      : asText(error);
    if (!stuck && this.ask(() => String(realm.lineless)) !== "true") return new Failure(message, log);
    const code = traced(program.code);
    this.ask(() => realm.retrace(code), seconds * 1000);
    this.ask(() => realm.redo(), stuck ? STUCK_MS : seconds * 1000);
    const line = Number(this.ask(() => String(realm.tracedLine(stuck))));
    return new Failure(line ? withLine(message, program.code, line) : message, log);
  }
}
