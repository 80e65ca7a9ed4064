/** The reduce side: one part's map output in, in input order, and sorted lines out. */

import { Fault, preview } from "./faults.ts";
import type { Job, Task } from "./job.ts";
import { rankOf, serialText, sortedOrder } from "./order.ts";
import { type Segment, Table } from "./table.ts";
import { type Key, snapshot, type Value } from "./values.ts";

const BLOCK_LENGTH = 1 << 18;
const LINE_VALUES = 1000;
const FETCHED_AHEAD = 64;
// Roughly what an engine spends on a key and on a value, besides their text.
const KEY_OVERHEAD = 80;
const VALUE_OVERHEAD = 24;

/**
 * What a drain writes, one a line. `rows` are the answer's. `ranked` rows start with their rank and a \0, to be
 * merged with other parts. A `run` is spilled: ranked segments of one key each, to be gathered again later.
 */
export type Lines = "rows" | "ranked" | "run";

/** What has been gathered since the last drain. */
export class Gathered {
  table: Table;
  /** An estimate of the table's memory, by which the host decides to spill. */
  weight = 0;
  /** The text gathered since the table last held more than one key. */
  soleKeyLength = 0;
  serial = 0;

  constructor(job: Job) {
    this.table = new Table(job);
    job.counters = new Map();
  }
}

export class Gathering implements Task {
  private lines: string[];
  private read = 0;
  private segment: Segment = [[], []];
  private at = 0;
  private met = 0;
  private known: number;
  /** Whether anything but numbers was folded, which may have grown. */
  private grew = false;

  constructor(private job: Job, private gathered: Gathered, private text: string) {
    this.lines = text.split("\n");
    this.known = gathered.table.keys.length;
  }

  subject(): Key {
    return ["combine"];
  }

  where(): string {
    return this.gathered.table.blamed() || `the key ${preview(this.segment[0][this.at])}`;
  }

  advance(count: number): boolean {
    const { job, gathered } = this;
    const { table } = gathered;
    job.phase = table.folds ? "combine" : "reduce";
    if (this.at === this.segment[0].length) {
      if (!this.lines[this.read]) return true;
      this.segment = JSON.parse(this.lines[this.read++]);
      this.met += this.segment[0].length;
      this.at = 0;
    }
    const [keys, values] = this.segment;
    for (const until = Math.min(this.at + count, keys.length); this.at < until; this.at++) {
      const value = values[this.at];
      if (table.lists) this.append(table.listOf(keys[this.at]), value as Value[]);
      else table.add(keys[this.at], value);
      if (typeof value !== "number") this.grew = true;
    }
    return false;
  }

  private append(list: Value[], more: Value[]): void {
    const { keyValues } = this.job.program.limits;
    if (list.length + more.length > keyValues) throw tooMuchForOneKey(`${keyValues.toLocaleString()} values`);
    for (let i = 0; i < more.length; i++) list.push(more[i]);
    this.gathered.weight += more.length * VALUE_OVERHEAD;
  }

  finish(): { weight: number } {
    const { gathered, text } = this;
    const { keyBytes } = this.job.program.limits;
    const grows = this.grew || !gathered.table.folds;
    const added = gathered.table.keys.length - this.known;
    const keptLength = grows ? text.length : text.length * added / Math.max(this.met, 1);
    gathered.weight += added * (KEY_OVERHEAD + VALUE_OVERHEAD) + 2 * keptLength;
    const sole = gathered.table.lists && gathered.table.keys.length === 1;
    gathered.soleKeyLength = sole ? gathered.soleKeyLength + text.length : 0;
    if (gathered.soleKeyLength > keyBytes) {
      this.at = 0;
      throw tooMuchForOneKey(`${keyBytes / 2 ** 20} MiB of values`);
    }
    return { weight: gathered.weight };
  }
}

function tooMuchForOneKey(limit: string): Fault {
  return new Fault(
    `One key has over ${limit}, the most that reduce can be given. Add a combine, or use finer keys.`,
  );
}

export class Draining implements Task {
  private table: Table;
  private ranks: string[];
  private order: Uint32Array;
  private done = 0;
  private rows = 0;
  /** Kept only so that the compiler cannot drop `fetchAhead`. */
  touched = 0;
  private block = "";
  /** The key in hand, written out before `reduce` could alter it. */
  private keyText = "null";

  /** With `keepLast` the highest key stays behind, because more of its values may follow. */
  constructor(private job: Job, private gathered: Gathered, private lines: Lines, keepLast: boolean) {
    const table = this.table = gathered.table;
    this.ranks = table.keys.map(rankOf);
    this.order = sortedOrder(this.ranks);
    gathered.table = new Table(job);
    gathered.weight = 0;
    if (!keepLast) gathered.soleKeyLength = 0;
    if (keepLast && this.order.length && (table.folds || table.lists)) {
      const last = this.order.at(-1)!;
      this.order = this.order.subarray(0, -1);
      gathered.table.adopt(table.keys[last], table.values[last]);
    }
  }

  subject(): Key {
    return ["reduce", this.ranks[this.order[this.done]]];
  }

  where(): string {
    const key = this.table.blamed();
    if (key) this.job.phase = "combine";
    return key || `the key ${preview(JSON.parse(this.keyText))}`;
  }

  advance(count: number): boolean {
    const { job, table, order } = this;
    job.phase = "reduce";
    if (this.done === 0) table.seal();
    for (const until = Math.min(this.done + count, order.length); this.done < until; this.done++) {
      if (this.done % FETCHED_AHEAD === 0) this.fetchAhead();
      const number = order[this.done];
      this.keyText = JSON.stringify(table.keys[number]);
      this.block += this.lines === "run" ? this.segmentLines(number) : this.rowLine(number);
      if (this.block.length > BLOCK_LENGTH) this.flush();
    }
    return this.done === order.length;
  }

  /** Sorted pairs lie all over memory. Touched in a tight loop, they are waited for together, not in turn. */
  private fetchAhead(): void {
    const { order, ranks, table: { keys, values } } = this;
    let touched = 0;
    for (let at = this.done; at < Math.min(this.done + FETCHED_AHEAD, order.length); at++) {
      const number = order[at];
      const value = values[number];
      touched += ranks[number].length + (typeof keys[number] === "string" ? 1 : 0);
      if (typeof value === "string" && value) touched += value.charCodeAt(value.length - 1);
    }
    this.touched = touched;
  }

  private flush(): void {
    this.job.blocks.push(this.block);
    this.block = "";
  }

  /** A long list takes several lines, since a merge holds a whole line of every run in memory. */
  private segmentLines(number: number): string {
    const line = (value: Value) => `${this.heading(number)}[[${this.keyText}],[${JSON.stringify(value)}]]\n`;
    if (!this.table.lists) return line(this.table.values[number]);
    const list = this.table.values[number] as Value[];
    let lines = "";
    for (let from = 0; from < list.length; from += LINE_VALUES) {
      lines += line(list.slice(from, from + LINE_VALUES));
    }
    return lines;
  }

  private rowLine(number: number): string {
    const { job, table } = this;
    const { reduce } = job.functions;
    let value = table.values[number];
    if (reduce) {
      job.turn = job.turn + 1 & 0x3fffffff;
      const result = reduce(table.keys[number], table.lists ? value as Value[] : [value], job.context);
      if (result === undefined) return "";
      value = snapshot(result, job.program.limits.nesting, "What reduce returned");
    }
    this.rows++;
    const row = `{"key":${this.keyText},"value":${JSON.stringify(value)}}\n`;
    return this.lines === "rows" ? row : this.heading(number) + row;
  }

  /** The serial number keeps lines with equal keys in input order when they are merged. */
  private heading(number: number): string {
    return `${this.ranks[number]}\x01${serialText(this.gathered.serial++)}\0`;
  }

  finish(): { rows: number; counters: Record<string, number> } {
    this.flush();
    return { rows: this.rows, counters: Object.fromEntries(this.job.counters) };
  }
}
