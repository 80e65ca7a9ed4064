/** What the page, the engine (our own worker) and the sandboxed frame tell each other. */

import type { Contribution } from "./api.ts";
import type { Pace } from "./budget.ts";

export interface Limits extends Pace {
  /** The most that this engine may download, counted from its start. */
  bytes: number;
}

export interface Activity {
  jobs: string[];
  connected: boolean;
  capped: boolean;
  /** Why the server turned the socket away for now. */
  refusal: string;
}

export type ToEngine =
  | { type: "start"; server: string; token: string; limits: Limits; frame: MessagePort }
  | { type: "limits"; limits: Limits };

export type FromEngine =
  /** `more` is what was contributed since the last report. */
  | { type: "report"; activity: Activity; more: Contribution }
  | { type: "restart"; reason: string }
  /** The page's policy keeps the frame out. */
  | { type: "blocked" };

/** `spawn` brings the port on which the new worker is to listen. The frame echoes each `ping`. */
export type ToFrame = { type: "spawn"; id: number } | { type: "end"; id: number } | { type: "ping" };
