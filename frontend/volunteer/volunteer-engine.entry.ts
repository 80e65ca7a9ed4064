/**
 * The engine: our own worker, outside the sandbox. It does all the networking and keeps every clock, since a
 * hidden page's timers may fire only once a minute, and a worker's keep running.
 */

import type { Contribution } from "./api.ts";
import { Leases } from "./leases.ts";
import { Line } from "./line.ts";
import { type FromServer, PROTOCOL } from "./protocol.ts";
import type { FromEngine, Limits, ToEngine } from "./reports.ts";
import { Sandbox } from "./sandbox.ts";
import { Transfers } from "./transfers.ts";

const TICK_MS = 1000;
const IDLE_BEAT_MS = 19_000;
const REPORT_MS = 250;
const TICKS_TO_LOAD = 30;
const TICKS_TO_CRASH = 5;

const nothing = (): Contribution => ({ entries: 0, records: 0, seconds: 0, bytes: 0 });
const tellPage = (message: FromEngine) => postMessage(message);

class Engine {
  #line: Line;
  #sandbox: Sandbox;
  #transfers: Transfers;
  #leases: Leases;
  #limits: Limits;
  #connected = false;
  #capped = false;
  #refusal = "";
  #slotsAsked = 0;
  #more = nothing();
  #nextReport?: ReturnType<typeof setTimeout>;

  constructor({ server, token, limits, frame }: Extract<ToEngine, { type: "start" }>) {
    this.#limits = limits;
    this.#line = new Line(server, {
      opened: () => {
        this.#slotsAsked = this.#slots;
        this.#line.send({ type: "hello", protocol: PROTOCOL, token, slots: this.#slots });
      },
      heard: (message) => this.#hear(message),
      lost: () => {
        this.#connected = false;
        this.#leases.dropAll();
      },
    });
    this.#sandbox = new Sandbox(frame, () => this.#line.open());
    // Downloads are reported at once, so that leaving the page cannot take them off the day's count.
    this.#transfers = new Transfers(server, limits.bytes, (bytes) => {
      this.#more.bytes += bytes;
      this.#report();
    });
    this.#leases = new Leases(this.#sandbox, this.#transfers, {
      send: (message) => this.#line.send(message),
      contributed: (records, seconds) => {
        this.#more.entries++;
        this.#more.records += records;
        this.#more.seconds += seconds;
      },
      changed: () => this.#reportSoon(),
      capped: () => {
        this.#capped = true;
        this.#askForSlots();
        this.#reportSoon();
      },
      disconnect: () => this.#line.reopen(),
    });
    this.#leases.setPace(limits);
    setInterval(() => this.#tick(), TICK_MS);
  }

  get #slots(): number {
    return this.#capped ? 0 : this.#limits.slots;
  }

  limit(limits: Limits): void {
    const before = this.#limits;
    this.#limits = limits;
    this.#transfers.cap = limits.bytes;
    if (limits.bytes > before.bytes) this.#capped = false;
    // The server hears of a pause before it gets the leases back, or it would hand them out here again.
    this.#askForSlots();
    if (limits.slots != before.slots || limits.duty != before.duty) this.#leases.setPace(limits);
  }

  #askForSlots(): void {
    if (this.#slots != this.#slotsAsked) this.#line.send({ type: "slots", slots: this.#slots });
    this.#slotsAsked = this.#slots;
  }

  #hear(message: FromServer): void {
    switch (message.type) {
      case "welcome":
        this.#connected = true;
        this.#refusal = "";
        return this.#report();
      case "refused":
        this.#refusal = message.reason;
        return message.retry ? this.#line.reopen() : this.#restart(message.reason);
      case "reload":
        return this.#restart("Loading a newer script…");
      case "job":
        return this.#leases.learn(message);
      case "lease":
        return void this.#leases.take(message);
      case "revoke":
        return void this.#leases.drop(message.attempts);
      case "forget":
        return this.#leases.forget(message.job);
    }
  }

  #tick(): void {
    if (this.#leases.holding || performance.now() - this.#line.sentAt > IDLE_BEAT_MS) {
      this.#line.send({ type: "beat" });
    }
    const { answered, unanswered } = this.#sandbox;
    if (!answered && unanswered > TICKS_TO_LOAD) return tellPage({ type: "blocked" });
    if (answered && unanswered > TICKS_TO_CRASH) {
      // A worker that runs out of memory takes its frame's process with it.
      this.#leases.failComputing("The sandbox crashed. The job may have run out of memory.");
      return this.#restart("Starting a new sandbox…");
    }
    this.#sandbox.tick();
    this.#report();
  }

  #restart(reason: string): void {
    this.#line.close();
    this.#report();
    tellPage({ type: "restart", reason });
  }

  #reportSoon(): void {
    this.#nextReport ??= setTimeout(() => this.#report(), REPORT_MS);
  }

  #report(): void {
    clearTimeout(this.#nextReport);
    this.#nextReport = undefined;
    const jobs = this.#leases.jobNames;
    const activity = { jobs, connected: this.#connected, capped: this.#capped, refusal: this.#refusal };
    tellPage({ type: "report", activity, more: this.#more });
    this.#more = nothing();
  }
}

let engine: Engine;
onmessage = ({ data }: MessageEvent<ToEngine>) => {
  if (data.type == "start") engine = new Engine(data);
  else engine.limit(data.limits);
};
