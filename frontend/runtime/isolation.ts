/** One job in the Deno process: a `node:vm` context of its own, entered only under a time limit. */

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
const RUNTIME_MS = 300_000;
const SLACK_MS = 100;
/** A batch of records that takes this long is done again record by record. */
const BATCH_MS = 2000;
const RETRACE_MS = 600;

const vm = (globalThis as unknown as { process: { getBuiltinModule(name: string): Vm } }).process
  .getBuiltinModule("node:vm");
const gate = vm.createContext(vm.constants.DONT_CONTEXTIFY);
const throughGate = new vm.Script("work()");
const settlePromises = new vm.Script("");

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
  run<Facts>(start: (realm: Realm) => void, write: (block: string) => void, careful: boolean): Facts {
    const { realm } = this;
    const recordMs = this.program.limits.recordSeconds * 1000;
    const flush = () => {
      for (let block; (block = this.within(RUNTIME_MS, () => realm.take())) !== undefined;) {
        write(asText(block));
      }
    };
    try {
      this.within(RUNTIME_MS, () => start(realm));
      const stepMs = (careful ? recordMs : Math.min(recordMs, BATCH_MS)) + SLACK_MS;
      while (this.within(stepMs, () => realm.step(careful)) !== true) flush();
      const facts = asText(this.within(RUNTIME_MS, () => realm.finish()));
      flush();
      return JSON.parse(facts);
    } catch (error) {
      if (error instanceof Overrun && !careful) throw new SlowBatch();
      throw this.explain(error);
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

  private ask(question: () => unknown): string {
    try {
      return asText(this.within(BATCH_MS, question));
    } catch {
      return "";
    }
  }

  private explain(error: unknown): Failure {
    const { realm, program } = this;
    const log = this.ask(() => realm.takeLog());
    const stuck = error instanceof Overrun;
    const seconds = program.limits.recordSeconds;
    const message = stuck
      ? `One call was still running after ${seconds} s, the limit. Look for a loop that never ends, ` +
        "or spread the work over more records." + this.ask(() => realm.place(0))
      : asText(error);
    if (!stuck && this.ask(() => String(realm.lineless)) !== "true") return new Failure(message, log);
    const code = traced(program.code);
    try {
      this.within(RETRACE_MS, () => realm.retrace(code));
    } catch {
      // It is expected to fail as before.
    }
    const line = Number(this.ask(() => String(realm.tracedLine(stuck))));
    return new Failure(line ? withLine(message, program.code, line) : message, log);
  }
}
