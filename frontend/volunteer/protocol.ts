/** The volunteers' socket, as docs/protocol.md describes it. */

import type { Piece, Program, Timings } from "../runtime/messages.ts";

export const PROTOCOL = 1;
export const INLINE_OUTPUT_BYTES = 16 * 1024;

export interface JobMessage {
  type: "job";
  id: number;
  name: string;
  program: Program;
  sideFiles: { name: string; url: string; size: number }[];
}

export interface Task {
  attempt: number;
  job: number;
  start: number;
  stop: number;
  upload: string;
}

export interface LeaseMessage {
  type: "lease";
  chunk: number;
  url: string | null;
  size: number;
  piece: Piece;
  seconds: number;
  tasks: Task[];
}

export type FromServer =
  | JobMessage
  | LeaseMessage
  | { type: "welcome" }
  | { type: "refused"; reason: string; retry: boolean }
  | { type: "reload" }
  | { type: "revoke"; attempts: number[] }
  | { type: "forget"; job: number };

export type ToServer =
  | { type: "hello"; protocol: number; token: string; slots: number }
  | { type: "slots"; slots: number }
  | { type: "beat" }
  | {
    type: "result";
    attempt: number;
    output?: string;
    timings: Timings & { request: number; upload: number };
  }
  | { type: "error"; attempt: number; message: string }
  | { type: "release"; attempts: number[] };
