/** A trial's check that `combine` gives the same fold however the input is cut. */

import { Fault, preview } from "./faults.ts";
import type { Job, Task } from "./job.ts";
import { KeyIndex } from "./keys.ts";
import { type Key, snapshot, type Value } from "./values.ts";

const PAIRS = 100_000;
const KEYS = 100;
const VALUES = 16;
const ROUNDING = 1e-9;

/** Keeps the first values of each key, as `map` emitted them. */
export class Witness {
  readonly index = new KeyIndex();
  readonly values: string[][] = [];
  private pairs = 0;

  see(key: Key, value: Value): void {
    if (++this.pairs > PAIRS) return;
    const seen = this.values[this.index.numberOf(key)] ??= [];
    if (seen.length < VALUES) seen.push(JSON.stringify(value));
  }
}

function largestNumber(value: Value): number {
  if (typeof value !== "object" || value === null) return typeof value === "number" ? Math.abs(value) : 0;
  return Object.values(value).reduce((most: number, inner) => Math.max(most, largestNumber(inner)), 0);
}

/** `scale` is the size of the inputs: a sum that nearly cancels keeps the rounding of its large terms. */
function alike(a: Value, b: Value, scale: number): boolean {
  if (typeof a === "number" && typeof b === "number") {
    return Math.abs(a - b) <= Math.max(ROUNDING * Math.abs(a), 64 * Number.EPSILON * scale);
  }
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  const [left, right] = [a, b] as Record<string, Value>[];
  const fields = Object.keys(left);
  return Array.isArray(a) === Array.isArray(b) && fields.length === Object.keys(right).length &&
    fields.every((field) => Object.hasOwn(right, field) && alike(left[field], right[field], scale));
}

export class Regrouping implements Task {
  private numbers: number[];
  private done = 0;

  constructor(private job: Job, private witness: Witness) {
    const { values } = witness;
    const busiest = [...values.keys()].sort((a, b) => values[b].length - values[a].length);
    this.numbers = busiest.slice(0, KEYS);
  }

  subject(): Key {
    return this.witness.index.keys[this.numbers[this.done]];
  }

  where(): string {
    return `the key ${preview(this.subject())}`;
  }

  advance(): boolean {
    this.job.phase = "combine";
    if (this.done < this.numbers.length) this.check(this.witness.values[this.numbers[this.done]]);
    return ++this.done >= this.numbers.length;
  }

  private fold(values: Value[]): Value {
    const { functions: { combine }, program } = this.job;
    return values.reduce((a, b) => snapshot(combine!(a, b), program.limits.nesting, "What combine returned"));
  }

  private check(seen: string[]): void {
    // It takes three values to regroup. A key with fewer lends them twice, and `combine` may object to that.
    const lent = seen.length < 3;
    const texts = lent ? [...seen, seen[0], seen[0]].slice(0, 3) : seen;
    const fresh = (from: number, to: number): Value[] =>
      texts.slice(from, to).map((text) => JSON.parse(text));
    const scale = largestNumber(fresh(0, texts.length));
    for (const [cut, end] of [[1, 3], [1, texts.length], [texts.length >> 1, texts.length]]) {
      let whole, regrouped;
      try {
        whole = this.fold(fresh(0, end));
        regrouped = this.fold([this.fold(fresh(0, cut)), this.fold(fresh(cut, end))]);
      } catch (error) {
        if (lent) return;
        throw error;
      }
      if (alike(whole, regrouped, scale)) continue;
      throw new Fault(
        `combine is not associative. The values ${preview(fresh(0, end))} fold to ${
          preview(whole)
        } in one go, ` +
          `but to ${
            preview(regrouped)
          } when cut after the first ${cut}. Fold something that can be regrouped, ` +
          "such as a sum and a count for a mean, and finish the sum in reduce.",
      );
    }
  }
}
