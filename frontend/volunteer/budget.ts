/** Turns a visitor's choices into limits on workers and downloads. */

import type { Contribution } from "./api.ts";
import type { Tally } from "./memory.ts";

export const MEGABYTE = 1_000_000;
export const DEFAULT_DAILY_MEGABYTES = 250;

export interface Pace {
  /** Workers that run at once. */
  slots: number;
  /** The share of one core that each may use. */
  duty: number;
}

export function paceFor(effort: number, cores: number): Pace {
  const share = cores * effort / 100;
  const slots = Math.ceil(share);
  return { slots, duty: share / slots };
}

export function bytesSpentOn(day: string, tally: Partial<Tally>): number {
  return tally.day == day ? tally.bytesToday ?? 0 : 0;
}

export function added(tally: Partial<Tally>, more: Contribution, day: string): Tally {
  const { entries = 0, records = 0, seconds = 0, bytes = 0 } = tally;
  return {
    entries: entries + more.entries,
    records: records + more.records,
    seconds: seconds + more.seconds,
    bytes: bytes + more.bytes,
    day,
    bytesToday: bytesSpentOn(day, tally) + more.bytes,
  };
}

export function today(): string {
  return new Date().toDateString();
}

// Intl's first use loads locale data, which would hold the page's thread for tens of milliseconds.
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function describeContribution({ entries, seconds }: Contribution): string {
  const time = seconds < 120 ? `${Math.round(seconds)} s` : `${grouped(Math.round(seconds / 60))} min`;
  return `${grouped(entries)} ${entries == 1 ? "piece" : "pieces"} done in ${time} of computing`;
}
