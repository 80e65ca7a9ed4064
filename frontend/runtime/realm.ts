/**
 * The runtime as its hosts see it. It lives among one job's globals, and only primitives pass through its
 * methods: a failure is thrown as a string.
 */

import { Regrouping, Witness } from "./associativity.ts";
import { causeOf, Fault, lineOf, quoteLine } from "./faults.ts";
import { type Host, Job, Loading, type Task } from "./job.ts";
import { Mapping, type MapRequest } from "./mapping.ts";
import { Draining, Gathered, Gathering, type Lines } from "./reducing.ts";
import { Trail } from "./trail.ts";
import { Validating } from "./validating.ts";

const SLICE_MS = 50;
const BATCH_MS = 0.25;
const LARGEST_BATCH = 1024;

export class Realm {
  private job: Job;
  private witness = new Witness();
  private gathered: Gathered | null = null;
  private trail: Trail | null = null;
  private reloading: Loading | null = null;
  private batch = 1;
  /** Whether the last failure left no trace of its line, as `throw "text"` does. */
  lineless = false;

  constructor(program: string, host: Host) {
    this.job = new Job(JSON.parse(program), host);
  }

  /** Each `start` method begins a task. Call `step` until it is done, then `finish`, and `take` its output. */
  startLoad(tracedCode: string): void {
    const { job } = this;
    if (tracedCode) this.trail = new Trail(job, job.host.now, (line) => job.host.report(this.place(line)));
    this.begin(() => new Loading(job, tracedCode || job.program.code, this.trail?.trace));
  }

  startMap(text: string, request: string): void {
    const parsed: MapRequest = JSON.parse(request);
    const witness = parsed.sample?.witnessed && this.job.functions.combine ? this.witness : null;
    this.begin(() => new Mapping(this.job, text, parsed, witness));
  }

  startRegroup(): void {
    this.begin(() => new Regrouping(this.job, this.witness));
  }

  startGather(text: string, first: boolean): void {
    if (first) this.gathered = new Gathered(this.job);
    this.begin(() => new Gathering(this.job, this.gathered!, text));
  }

  startDrain(lines: Lines, keepLast: boolean): void {
    this.begin(() => new Draining(this.job, this.gathered!, lines, keepLast));
  }

  startValidate(text: string, part: number, parts: number): void {
    this.begin(() => new Validating(text, part, parts, this.job.program.limits.nesting));
  }

  /**
   * Works for about a slice. Cheap records go in batches, which spares reading the clock; a `careful` step
   * takes them singly, so that one that overruns is surely a single record's doing.
   */
  step(careful: boolean): boolean {
    const { job } = this;
    return this.guard(() => {
      let before = job.host.now();
      for (const end = before + SLICE_MS; before < end;) {
        if (job.task.advance(careful ? 1 : this.batch)) return true;
        // An async setup and a full block of output both need the host's turn.
        if (job.task instanceof Loading || job.blocks.length > 0) break;
        const after = job.host.now();
        this.batch = after - before < BATCH_MS
          ? Math.min(2 * this.batch, LARGEST_BATCH)
          : this.batch + 1 >> 1;
        before = after;
      }
      return false;
    });
  }

  /** The task's facts and the log, as JSON. */
  finish(): string {
    return this.guard(() => JSON.stringify({ ...this.job.task.finish?.(), log: this.takeLog() }));
  }

  take(): string | undefined {
    return this.job.blocks.shift();
  }

  takeLog(): string {
    const { log } = this.job;
    this.job.log = "";
    return log;
  }

  progress(): number {
    return this.job.task instanceof Mapping ? this.job.task.progress : 0;
  }

  /** Where the task stands, with the line of code if that is known. */
  place(line: number): string {
    const where = this.job.task.where();
    const code = line ? `, at ${quoteLine(this.job.program.code, line)}` : "";
    return `\n  in ${this.job.phase}${code}${where && `\n  on ${where}`}`;
  }

  /**
   * To find the line of a failure that gave none: load traced code, `redo` what failed, which ends in a throw or
   * has to be stopped, and ask for `tracedLine`.
   */
  retrace(tracedCode: string): void {
    const { job } = this;
    this.trail = new Trail(job, job.host.now);
    this.reloading = new Loading(job, tracedCode, this.trail.trace);
    if (!(job.task instanceof Loading)) this.reloading.advance();
  }

  redo(): void {
    const { job } = this;
    const task: Task = job.task instanceof Loading ? this.reloading! : job.task;
    job.fault = null;
    job.turn++;
    this.trail!.restart();
    task.rewind?.();
    task.advance(1);
  }

  tracedLine(stuck: boolean): number {
    return stuck ? this.trail!.stuckLine : this.trail!.lastLine;
  }

  private begin(makeTask: () => Task): void {
    const { job } = this;
    job.turn++;
    job.blocks = [];
    job.fault = job.heldCounts = null;
    this.batch = 1;
    job.task = this.guard(makeTask);
  }

  private lineFor(error: unknown): number {
    const { job } = this;
    // Asking where the task stands also tells it to look whether `combine` was at work.
    job.task.where();
    const line = lineOf(error);
    if (!(error instanceof Fault)) return line;
    // A bad result is noticed after its function has returned, when the stack no longer shows it.
    if (job.phase === "combine") return job.lineOfFunction("combine");
    return line || (job.phase === "reduce" || job.phase === "init" ? job.lineOfFunction(job.phase) : 0);
  }

  private guard<T>(work: () => T): T {
    try {
      if (this.job.fault) throw this.job.fault.error;
      return work();
    } catch (thrown) {
      const error = this.job.fault ? this.job.fault.error : thrown;
      const line = this.lineFor(error);
      this.lineless = line === 0 && !(error instanceof Fault);
      throw causeOf(error) + this.place(line);
    }
  }
}
