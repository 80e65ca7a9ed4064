/** What a job's Worker is told and what it answers. One Worker serves one job. */

/** A job's code and settings, as the server sends them. */
export interface Program {
  code: string;
  params: Record<string, string>;
  seed: number;
  skipBad: number;
  parts: number;
  sideFiles: string[];
  limits: {
    recordSeconds: number;
    outputBytes: number;
    nesting: number;
    keyValues: number;
    keyBytes: number;
    counters: number;
    logLength: number;
  };
}

/** Where a chunk lies in its dataset, and how to read it. */
export interface Piece {
  format: "lines" | "csv" | "jsonl" | "range";
  file: string;
  columns: string[];
  firstLine: number;
  firstRecord: number;
  records: number;
}

/**
 * Milliseconds of computing, without the rests that pacing adds. Pairs are folded as they are emitted, which
 * counts as `map`; `combine` is checking the folds, and `group` is cutting the pairs into parts and writing them.
 */
export interface Timings {
  init: number;
  map: number;
  group: number;
  combine: number;
}

/** The Worker's very first message carries a port and nothing else. All of these then pass over that port. */
export type ToJobWorker =
  /** First, and once. It has no answer: a job that cannot load fails each `map`. */
  | { type: "load"; program: Program; sideFiles: { name: string; bytes: ArrayBuffer }[] }
  /**
   * Map records [start, stop) of a chunk. `chunk` is the chunk's text, and
   * "" for a range. Requests run one at a time, in order, and each ends in one `mapped` or `failed`.
   */
  | { type: "map"; id: number; piece: Piece; start: number; stop: number; chunk: string }
  /** The share of one core to use, above 0 and up to 1, the default. It applies from the next slice. */
  | { type: "effort"; effort: number };

/** Job code shares the Worker, so the host must treat these as a stranger's words. */
export type FromJobWorker =
  /**
   * Sent after each slice (about 50 ms, or one record if that takes longer), before a rest of `restMs`.
   * Silence for `restMs` plus `limits.recordSeconds` means a loop: end the Worker.
   */
  | { type: "progress"; id: number; records: number; busyMs: number; restMs: number }
  /** `output` is UTF-8 and is transferred. */
  | { type: "mapped"; id: number; output: ArrayBuffer; timings: Timings }
  | { type: "failed"; id: number; message: string };
