/** The check that one part of a stranger's map output is something that a worker could have written. */

import { Fault } from "./faults.ts";
import type { Task } from "./job.ts";
import { partOf } from "./keys.ts";
import { type Key, snapshot, snapshotKey } from "./values.ts";

export class Validating implements Task {
  constructor(private text: string, private part: number, private parts: number, private nesting: number) {}

  advance(): boolean {
    const segment = JSON.parse(this.text);
    const [keys, values] = Array.isArray(segment) && segment.length === 2 ? segment : [];
    if (!Array.isArray(keys) || !Array.isArray(values) || keys.length !== values.length) {
      throw new Fault("It is not a list of keys and a list of as many values.");
    }
    for (let i = 0; i < keys.length; i++) {
      if (partOf(snapshotKey(keys[i]), this.parts) !== this.part) {
        throw new Fault("A key is in the wrong part.");
      }
      // The list of a key's values adds a level.
      snapshot(values[i], this.nesting + 1, "A value");
    }
    return true;
  }

  where(): string {
    return "";
  }

  subject(): Key {
    return 0;
  }
}
