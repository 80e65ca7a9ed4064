/** What the browser keeps for one site. All its tabs read it, and hear of changes through `storage` events. */

import type { Contribution } from "./api.ts";

export interface Choices {
  agreed?: boolean;
  /** The purpose that was answered, and when the answer lapses. */
  purpose?: string;
  until?: number;
  token?: string;
  effort?: number;
  paused?: boolean;
  dailyMegabytes?: number;
  onBattery?: boolean;
  small?: boolean;
}

export interface Tally extends Contribution {
  day: string;
  bytesToday: number;
}

export class Stored<T> {
  constructor(readonly key: string) {}

  read(): Partial<T> {
    try {
      return { ...JSON.parse(localStorage.getItem(this.key)!) };
    } catch {
      return {};
    }
  }

  write(changes: Partial<T>): void {
    localStorage.setItem(this.key, JSON.stringify({ ...this.read(), ...changes }));
  }

  erase(): void {
    localStorage.removeItem(this.key);
  }
}
