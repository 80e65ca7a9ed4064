/** What a finished task tells its host, besides its output. */

import { clip } from "./faults.ts";
import type { Timings } from "./messages.ts";

export interface Facts {
  log: string;
  counters: Record<string, number>;
  skipped: string[];
  timings: Timings;
  /** Loading: the job has an `init`. */
  wholeChunks: boolean;
  /** Mapping: the records that `map` was given, and how many of the chunk's own records they stand for. */
  taken: number;
  covered: number;
  /** Gathering: an estimate of the table's memory. */
  weight: number;
  /** Draining: the rows written. */
  rows: number;
}

function amount(value: unknown): number {
  return Number.isFinite(value) ? value as number : 0;
}

/** Job code can tamper with the runtime beside it, so whatever `text` holds is forced into shape. */
export function readFacts(text: string): Facts {
  const told: Partial<Facts> = JSON.parse(text);
  const { init, map, group, combine } = told.timings ?? {};
  const whole = (value: unknown) => clip(String(value), Infinity);
  return {
    log: whole(told.log),
    counters: Object.fromEntries(
      Object.entries(told.counters ?? {}).map(([name, n]) => [whole(name), amount(n)]),
    ),
    skipped: (told.skipped ?? []).map(whole),
    timings: { init: amount(init), map: amount(map), group: amount(group), combine: amount(combine) },
    wholeChunks: told.wholeChunks === true,
    taken: amount(told.taken),
    covered: amount(told.covered),
    weight: amount(told.weight),
    rows: amount(told.rows),
  };
}
