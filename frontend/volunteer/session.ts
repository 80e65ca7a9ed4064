/** One page's part in helping, from consent to Stop: it shows the badge, and works if it is the leading tab. */

import { Badge } from "./badge.ts";
import { added, bytesSpentOn, DEFAULT_DAILY_MEGABYTES, MEGABYTE, paceFor, today } from "./budget.ts";
import { type Circumstances, watchCircumstances } from "./circumstances.ts";
import type { Guest } from "./guest.ts";
import { launch, type RunningEngine } from "./launch.ts";
import type { Activity, FromEngine, Limits } from "./reports.ts";
import { Tabs } from "./tabs.ts";

const STARTING: Activity = { jobs: [], connected: false, capped: false, refusal: "" };

interface Endings {
  lapsed(): void;
  /** The page or the browser keeps the engine or the frame out. */
  blocked(): void;
}

export class Session {
  readonly badge: Badge;
  #ending = new AbortController();
  #circumstances: Circumstances = { discharging: false, savingData: false };
  #activity = STARTING;
  #tabs?: Tabs<Activity>;
  #engine?: RunningEngine;
  #engineBytes = 0;

  constructor(private guest: Guest, private endings: Endings) {
    this.badge = new Badge(guest);
    const { signal } = this.#ending;
    watchCircumstances(() => this.refresh(), signal).then((circumstances) => {
      if (signal.aborted) return;
      this.#circumstances = circumstances;
      this.#tabs = new Tabs(guest.choices.key, STARTING, {
        lead: () => this.#launch(),
        yield: () => this.#endEngine(),
        hear: (activity) => this.#show(activity),
      });
      this.refresh();
    });
  }

  /** Bring the engine's limits, the status and the badge into line with the choices. */
  refresh(): void {
    this.#engine?.limit(this.#limits());
    const { connected, capped, refusal } = this.#activity;
    const held = this.#whyHeld();
    const paused = held || (capped ? "Today’s data limit is reached. Raise it to go on." : "");
    const jobs = held ? [] : this.#activity.jobs;
    this.guest.update({
      state: paused ? "paused" : "helping",
      reason: paused || refusal || (connected ? "" : "Connecting…"),
      helped: true,
      working: jobs.length > 0,
      jobs,
    });
    // A listener may just have stopped us.
    if (!this.#ending.signal.aborted) this.badge.showChoices(this.#circumstances);
  }

  end(): void {
    this.#ending.abort();
    this.#endEngine();
    this.#tabs?.leave();
  }

  #whyHeld(): string {
    const { paused, onBattery } = this.guest.choices.read();
    if (paused) return "You paused the work.";
    if (this.#circumstances.discharging && !onBattery) return "This computer is on battery.";
    return this.#circumstances.savingData ? "Your browser is set to save data." : "";
  }

  #limits(): Limits {
    const { choices, tally, offer } = this.guest;
    const { effort = offer.effort, dailyMegabytes = DEFAULT_DAILY_MEGABYTES } = choices.read();
    const { slots, duty } = paceFor(effort, navigator.hardwareConcurrency);
    const left = dailyMegabytes * MEGABYTE - bytesSpentOn(today(), tally.read());
    return { slots: this.#whyHeld() ? 0 : slots, duty, bytes: this.#engineBytes + left };
  }

  #launch(): void {
    this.#engineBytes = 0;
    try {
      this.#engine = launch(this.guest, this.#limits(), (news) => this.#hear(news));
    } catch {
      this.endings.blocked();
    }
  }

  #endEngine(): void {
    this.#engine?.end();
    this.#engine = undefined;
  }

  #hear(news: FromEngine): void {
    const { guest } = this;
    // The answer lapses by the clock too, and a page can clear its own storage without any event.
    if (!guest.answer()) return this.endings.lapsed();
    if (news.type == "blocked") return this.endings.blocked();
    if (news.type == "restart") return guest.restart(news.reason);
    this.#engineBytes += news.more.bytes;
    if (Object.values(news.more).some(Boolean)) {
      guest.tally.write(added(guest.tally.read(), news.more, today()));
    }
    this.#tabs?.announce(news.activity);
    this.#show(news.activity);
  }

  #show(activity: Activity): void {
    this.#activity = activity;
    this.refresh();
  }
}
