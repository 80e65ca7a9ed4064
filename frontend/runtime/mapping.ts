/** The map side: a range of one chunk's records in, that entry's output out. */

import type { Witness } from "./associativity.ts";
import type { Facts } from "./facts.ts";
import { FatalFault, isExhaustion, portableCauseOf, preview, tooMuchOutput } from "./faults.ts";
import type { Job, Task } from "./job.ts";
import { partOf } from "./keys.ts";
import type { Piece } from "./messages.ts";
import { chunkName, Listed, type Records, recordsOf } from "./records.ts";
import { type Segment, Table } from "./table.ts";
import { type Key, snapshot, snapshotKey, type Value } from "./values.ts";

/** A trial ends early at this much output, and the job's entries are then cut narrower. */
const SAMPLE_BYTES = 1 << 20;

export interface MapRequest {
  piece: Piece;
  start: number;
  stop: number;
  /** For a trial: take no more records than `most`, and maybe let the witness see the pairs. */
  sample?: { most: number; witnessed: boolean };
}

/** No more than the bytes that this takes as JSON, with its comma. */
function leastBytes(item: Key | Value): number {
  return typeof item === "string" ? item.length + 3 : Array.isArray(item) ? 2 * item.length + 2 : 2;
}

function cutIntoParts({ keys, values }: Table, parts: number): Segment[] {
  if (parts === 1) return [[keys, values]];
  const segments = Array.from({ length: parts }, (): Segment => [[], []]);
  for (let i = 0; i < keys.length; i++) {
    const segment = segments[partOf(keys[i], parts)];
    segment[0].push(keys[i]);
    segment[1].push(values[i]);
  }
  return segments;
}

let running: Mapping | null = null;
let lateEmit = () => {};
/** One entry has about as many distinct keys as the one before. */
let lastKeys = 0;

/** One function for all entries, so that the code compiled for a job's `map` stays valid between them. */
function emit(key: unknown, value: unknown): void {
  if (running) running.emit(key, value);
  else lateEmit();
}

export class Mapping implements Task {
  private table: Table;
  private records: Records | null = null;
  /** The records on offer, those to be mapped, and those mapped so far. */
  private listed = 0;
  private total = 0;
  private taken = 0;
  private bytes = 0;
  private nesting: number;
  private skipped: string[] = [];
  /** The current record's keys and values in turn, held back while it may yet be skipped. */
  private held: (Key | Value)[] | null;
  private mapped = false;
  private initMs = 0;
  private mapMs = 0;

  constructor(
    private job: Job,
    private text: string,
    private request: MapRequest,
    private witness: Witness | null,
  ) {
    this.table = new Table(job, lastKeys);
    this.nesting = job.program.limits.nesting;
    this.held = job.program.skipBad > 0 ? [] : null;
    job.counters = new Map();
    lateEmit = () => {
      job.fault ??= { error: new FatalFault("emit was called after map had returned. map cannot wait.") };
    };
  }

  get file(): string {
    return this.request.piece.file;
  }

  get line(): number {
    return this.records ? this.records.line : this.request.piece.firstLine;
  }

  get progress(): number {
    return this.taken;
  }

  subject(): Key {
    return this.records ? this.records.subject() : ["init", this.request.piece.firstRecord];
  }

  where(): string {
    const { piece } = this.request;
    const inHand = this.records && this.records.index >= 0 && !this.mapped;
    const chunk = piece.format === "range" ? `the records from ${piece.firstRecord}` : chunkName(piece);
    const place = inHand ? this.records!.where() : chunk;
    const key = this.table.blamed();
    if (key) this.job.phase = "combine";
    return key ? `${key}, at ${place}` : place;
  }

  rewind(): void {
    this.records?.rewind();
  }

  advance(count: number): boolean {
    const { job } = this;
    if (!this.records) this.open();
    const began = job.host.now();
    job.phase = "map";
    running = this;
    this.mapRecords(this.records!, Math.min(this.taken + count, this.total));
    running = null;
    this.mapMs += job.host.now() - began;
    return this.taken === this.total || (this.request.sample !== undefined && this.bytes > SAMPLE_BYTES);
  }

  private open(): void {
    const { job, text, request: { piece, start, stop, sample } } = this;
    const { init } = job.functions;
    const began = job.host.now();
    job.phase = init ? "init" : "map";
    if (init) {
      if (piece.format !== "lines") {
        throw new FatalFault(`init is for lines, and this dataset is ${piece.format}.`);
      }
      if (start !== 0 || stop !== piece.records) throw new FatalFault("A job with init takes whole chunks.");
      const made = init(text, job.context);
      if (!Array.isArray(made)) throw new FatalFault(`init must return an array, not ${preview(made)}.`);
      this.records = new Listed(piece, made);
      this.listed = made.length;
    } else {
      this.records = recordsOf(piece, text, job.host);
      this.records.skip(start);
      this.listed = stop - start;
    }
    this.total = Math.min(this.listed, sample?.most ?? Infinity);
    this.initMs = job.host.now() - began;
  }

  private mapRecords(records: Records, until: number): void {
    const { job, held } = this;
    const { context, functions: { map } } = job;
    for (; this.taken < until; this.taken++) {
      const record = records.next();
      job.turn = job.turn + 1 & 0x3fffffff;
      if (held) this.mapOrSkip(record, held);
      else map(record, emit, context);
      if (job.fault) throw job.fault.error;
    }
  }

  private mapOrSkip(record: unknown, held: (Key | Value)[]): void {
    const { job } = this;
    const { map } = job.functions;
    const counts: [string, number][] = job.heldCounts = [];
    try {
      map(record, emit, job.context);
      if (job.fault) throw job.fault.error;
    } catch (error) {
      if (error instanceof FatalFault || isExhaustion(error)) throw error;
      if (this.skipped.length === job.program.skipBad) {
        job.phase = `map, after skipping the ${job.program.skipBad} bad records allowed`;
        throw error;
      }
      this.skipped.push(`${this.records!.where()} (${portableCauseOf(error)})`);
      job.fault = null;
      held.length = counts.length = 0;
    }
    job.heldCounts = null;
    for (const [name, n] of counts) job.count(name, n);
    for (let i = 0; i < held.length; i += 2) this.keep(held[i] as Key, held[i + 1]);
    held.length = 0;
  }

  emit(givenKey: unknown, givenValue: unknown): void {
    try {
      const key = typeof givenKey === "string" ? givenKey : snapshotKey(givenKey);
      const value = snapshot(givenValue, this.nesting, "The emitted value");
      if (this.held) this.held.push(key, value);
      else this.keep(key, value);
    } catch (error) {
      this.job.fault ??= { error };
      throw error;
    }
  }

  private keep(key: Key, value: Value): void {
    const { table } = this;
    this.witness?.see(key, value);
    if (!table.add(key, value)) return;
    // Refuses a flood while it is still cheap to. The host checks the exact size.
    this.bytes += leastBytes(value) + (table.lists ? 0 : leastBytes(key));
    const limit = this.job.program.limits.outputBytes;
    if (this.bytes > limit) throw new FatalFault(tooMuchOutput(limit));
  }

  finish(): Partial<Facts> {
    const { job, table, taken, listed, request } = this;
    const began = job.host.now();
    this.mapped = true;
    table.seal();
    if (table.folds || table.lists) lastKeys = table.keys.length;
    const sealed = job.host.now();
    try {
      for (const segment of cutIntoParts(table, job.program.parts)) {
        job.blocks.push(segment[0].length ? JSON.stringify(segment) + "\n" : "");
      }
    } catch (error) {
      throw error instanceof RangeError
        ? new FatalFault(tooMuchOutput(job.program.limits.outputBytes))
        : error;
    }
    const group = job.host.now() - sealed;
    return {
      timings: { init: this.initMs, map: this.mapMs, group, combine: sealed - began },
      counters: Object.fromEntries(job.counters),
      skipped: this.skipped,
      taken,
      covered: Math.max(1, Math.round((request.stop - request.start) * (listed ? taken / listed : 1))),
    };
  }
}
