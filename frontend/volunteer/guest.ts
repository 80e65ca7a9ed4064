/** What the small script that every page view loads shares with the controls that it loads when needed. */

import type { Api, Status } from "./api.ts";
import type { Choices, Stored, Tally } from "./memory.ts";

export interface Offer {
  enabled: boolean;
  name: string;
  purpose: string;
  asks: "with-work" | "always" | "on-request";
  days: number;
  effort: number;
  jobs: { name: string; purpose: string }[];
  moreJobs: number;
  filtered: { step: string; message: string } | null;
  scripts: { controls: string; engine: string; frame: string; survey: string | null };
}

/** The server said no, and why. */
export interface Refused {
  detail: string;
}

export interface Guest {
  api: Api;
  offer: Offer;
  choices: Stored<Choices>;
  tally: Stored<Tally>;
  /** Rejects with `Refused`, or with an error if the server cannot be reached. */
  post<Reply>(action: string, fields?: Record<string, string>): Promise<Reply>;
  count(step: string): void;
  /** Tell the server the effort and credentials. Resolves to whether the volunteer may go on. */
  checkIn(): Promise<boolean>;
  /** The standing answer, if there is one. */
  answer(): boolean | undefined;
  recordAnswer(agreed: boolean): void;
  choose(changes: Choices): void;
  update(changes: Partial<Status>): void;
  /** Fetch the offer and the scripts afresh, after a wait that grows each time. */
  restart(reason: string): void;
}

export interface Controls {
  ask(): Promise<void>;
  /** Start, adjust or end the work, so that it matches the stored choices. */
  follow(): void;
  /** End the work and take everything off the page. */
  close(): void;
}

/** The controls hand themselves over on their own script element, which spares the page a second global. */
export type ControlsScript = HTMLScriptElement & { makeControls(guest: Guest): Controls };
