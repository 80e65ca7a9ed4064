/** The public API, `window.Barnraise`. docs/embedding.md describes it for those who embed it. */

export type State =
  | "loading"
  | "unasked"
  | "asking"
  | "declined"
  | "filtered"
  | "helping"
  | "paused"
  | "stopped"
  | "unavailable";

/** What a volunteer has contributed since they first agreed, over all their pages. */
export interface Contribution {
  entries: number;
  records: number;
  seconds: number;
  bytes: number;
}

export interface Status extends Contribution {
  state: State;
  /** Why the visitor is filtered out, paused, stopped or waiting, in words for them. */
  reason: string;
  /** Whether they have helped at any time in this page view. */
  helped: boolean;
  working: boolean;
  /** Per cent of the whole processor. */
  effort: number;
  /** The names of the jobs being computed now. */
  jobs: string[];
}

export type EventName = "change" | "progress" | "stop" | "forget";

export interface Api {
  server: string;
  site: string;
  ready: Promise<void>;
  ask(): Promise<Status>;
  stop(): void;
  pause(): void;
  resume(): void;
  setEffort(percent: number): void;
  forget(): Promise<void>;
  token(): string | null;
  status(): Status;
  on(event: EventName, listener: (status: Status) => void): () => void;
}

declare global {
  var Barnraise: Api;
}
