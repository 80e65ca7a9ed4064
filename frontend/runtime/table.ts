/** Pairs gathered by key: folded with `combine`, listed for `reduce`, or, with neither, kept one by one. */

import { preview } from "./faults.ts";
import type { Job } from "./job.ts";
import { KeyIndex } from "./keys.ts";
import { isPlain, type Key, snapshot, type Value } from "./values.ts";

/** Keys and their values, side by side. One line of map output is one of these, as JSON. */
export type Segment = [Key[], Value[]];

/**
 * Tells V8 that the fields of such objects may hold anything. Otherwise it lays them out anew when a sum outgrows
 * its small integers, and code that is being compiled just then stays half as fast for good.
 */
function loosen(value: Value): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return;
  for (const [name, field] of Object.entries(value)) {
    value[name] = null;
    value[name] = field;
  }
}

export class Table {
  private index: KeyIndex;
  readonly keys: Key[];
  readonly values: Value[] = [];
  readonly folds: boolean;
  /** Whether each of `values` is the list of a key's values. */
  readonly lists: boolean;
  /** The number of the key that `combine` is at work on, or -1. */
  private folding = -1;

  constructor(private job: Job, expectedKeys = 0) {
    this.index = new KeyIndex(expectedKeys);
    this.keys = this.index.keys;
    this.folds = job.functions.combine !== undefined;
    this.lists = !this.folds && job.functions.reduce !== undefined;
  }

  /** Adds a pair, and says whether it takes new room rather than joining a fold. */
  add(key: Key, value: Value): boolean {
    const { values } = this;
    if (!this.folds) {
      if (this.lists) this.listOf(key).push(value);
      else values[this.keys.push(key) - 1] = value;
      return true;
    }
    const number = this.index.numberOf(key);
    if (number === values.length) {
      if (number === 0) loosen(value);
      values.push(value);
      return true;
    }
    this.folding = number;
    const { combine } = this.job.functions;
    const fold = combine!(values[number], value);
    // Checking all of a growing object at every step would take quadratic time, so `seal` does it once.
    values[number] = isPlain(fold) || typeof fold === "object" ? fold as Value : this.checked(fold);
    this.folding = -1;
    return false;
  }

  /** Takes over a key from another table, with its fold or its list. */
  adopt(key: Key, value: Value): void {
    this.values[this.index.numberOf(key)] = value;
  }

  listOf(key: Key): Value[] {
    const number = this.index.numberOf(key);
    if (number === this.values.length) this.values.push([]);
    return this.values[number] as Value[];
  }

  /** Checks that what `combine` made is JSON throughout. */
  seal(): void {
    const { values } = this;
    if (!this.folds) return;
    for (let number = 0; number < values.length; number++) {
      if (typeof values[number] !== "object") continue;
      this.folding = number;
      values[number] = this.checked(values[number]);
    }
    this.folding = -1;
  }

  /** The key in words, if it was `combine` that failed. */
  blamed(): string {
    return this.folding < 0 ? "" : `the key ${preview(this.keys[this.folding])}`;
  }

  private checked(fold: unknown): Value {
    return snapshot(fold, this.job.program.limits.nesting, "What combine returned");
  }
}
