/** Works through the leases that this volunteer holds: downloads at once, computes `slots` at a time. */

import type { Pace } from "./budget.ts";
import {
  INLINE_OUTPUT_BYTES,
  type JobMessage,
  type LeaseMessage,
  type Task,
  type ToServer,
} from "./protocol.ts";
import { JobFailed, type Mapped, type Sandbox } from "./sandbox.ts";
import { type Chunk, type Opened, OverCap, pack, type Transfers, unpack, utf8 } from "./transfers.ts";

/** A timer cannot be trusted with less. */
const SHORTEST_REST_MS = 4;

type SideFile = { name: string; bytes: ArrayBuffer };

interface Job extends JobMessage {
  files: Map<string, Promise<SideFile>>;
}

interface Held extends Task {
  ending: AbortController;
  deadline: ReturnType<typeof setTimeout>;
}

interface Ready {
  lease: LeaseMessage;
  tasks: Held[];
  chunk: Chunk;
}

export interface Outside {
  send(message: ToServer): void;
  contributed(records: number, seconds: number): void;
  changed(): void;
  capped(): void;
  /** A transfer failed. A new socket brings new links, after a wait. */
  disconnect(): void;
}

export class Leases {
  #jobs = new Map<number, Job>();
  #held = new Map<number, Held>();
  #ready: Ready[] = [];
  #computing = new Set<Held>();
  #running = new Set<Ready>();
  #pace: Pace = { slots: 0, duty: 1 };

  constructor(private sandbox: Sandbox, private transfers: Transfers, private outside: Outside) {}

  get holding(): boolean {
    return this.#held.size > 0;
  }

  get jobNames(): string[] {
    const tasks = [...this.#running].flatMap(({ tasks }) => tasks);
    return [...new Set(tasks.flatMap(({ job }) => this.#jobs.get(job)?.name ?? []))];
  }

  setPace(pace: Pace): void {
    this.#pace = pace;
    this.sandbox.setDuty(pace.duty);
    if (!pace.slots) {
      this.#release([...this.#held.keys()]);
      this.transfers.cancel();
      this.sandbox.endIdle();
    }
    // Lowering the effort must tell at once, not when the longest entry ends.
    for (const { tasks } of [...this.#running].slice(pace.slots)) {
      this.#release(tasks.map(({ attempt }) => attempt));
    }
    this.#fillSlots();
  }

  learn(job: JobMessage): void {
    this.#jobs.set(job.id, { ...job, files: new Map() });
  }

  forget(job: number): void {
    this.#release([...this.#held.values()].filter((task) => task.job == job).map(({ attempt }) => attempt));
    this.#jobs.delete(job);
    this.sandbox.endIdle(job);
  }

  async take(lease: LeaseMessage): Promise<void> {
    const tasks = lease.tasks.map((task) => this.#hold(task, lease));
    const attempts = tasks.map(({ attempt }) => attempt);
    if (!this.#pace.slots) return this.#release(attempts);
    try {
      const chunk = this.transfers.chunkOf(lease);
      await Promise.all([
        chunk.download,
        ...tasks.map((task) => this.#fetchSideFiles(task)),
      ]);
      this.#ready.push({ lease, tasks, chunk });
      this.#fillSlots();
    } catch (error) {
      const wanted = attempts.some((attempt) => this.#held.has(attempt));
      if (error instanceof OverCap) this.outside.capped();
      this.#release(attempts);
      if (error instanceof OverCap) return;
      this.transfers.discard(lease.chunk);
      if (wanted) this.outside.disconnect();
    }
  }

  /** Stop these without a word to the server. Returns those that were still held. */
  drop(attempts: number[]): number[] {
    return attempts.filter((attempt) => {
      const task = this.#held.get(attempt);
      clearTimeout(task?.deadline);
      task?.ending.abort();
      return this.#held.delete(attempt);
    });
  }

  dropAll(): void {
    this.drop([...this.#held.keys()]);
    this.#jobs.clear();
    this.transfers.cancel();
    this.sandbox.endIdle();
  }

  failComputing(message: string): void {
    for (const task of this.#computing) this.#fail(task, new JobFailed(message));
  }

  #hold(task: Task, { chunk, seconds }: LeaseMessage): Held {
    const deadline = setTimeout(() => {
      this.drop([task.attempt]);
      this.transfers.discard(chunk);
    }, seconds * 1000);
    const held = { ...task, ending: new AbortController(), deadline };
    this.#held.set(task.attempt, held);
    return held;
  }

  #release(attempts: number[]): void {
    const released = this.drop(attempts);
    if (released.length) this.outside.send({ type: "release", attempts: released });
  }

  /** A damaged one fails its own job, and not those that ride with it. */
  async #fetchSideFiles(task: Held): Promise<void> {
    await this.#sideFiles(this.#jobs.get(task.job)!).catch((error) => {
      if (!(error instanceof JobFailed)) throw error;
      this.#fail(task, error);
    });
  }

  #sideFiles({ sideFiles, files }: Job): Promise<SideFile[]> {
    for (const { name, url, size } of sideFiles.filter(({ name }) => !files.has(name))) {
      const unpacked = this.transfers.download(url, size).then(({ bytes }) => unpack(bytes, name));
      files.set(name, unpacked.then((bytes) => ({ name, bytes })));
    }
    return Promise.all(files.values());
  }

  #fillSlots(): void {
    while (this.#running.size < this.#pace.slots && this.#ready.length) {
      const ready = this.#ready.shift()!;
      this.#running.add(ready);
      this.#run(ready).finally(() => {
        this.#running.delete(ready);
        this.#fillSlots();
      });
    }
    this.outside.changed();
  }

  async #run({ lease, tasks, chunk }: Ready): Promise<void> {
    if (!tasks.some(({ attempt }) => this.#held.has(attempt))) return;
    try {
      const { text, requestMs, unpackMs } = await chunk.open();
      // Equal shares, or the first job would look dearer to the server than those that ride with it.
      const share = { text, requestMs: requestMs / tasks.length, unpackMs: unpackMs / tasks.length };
      for (const task of tasks) {
        if (this.#held.has(task.attempt)) {
          await this.#work(task, lease, share).catch((error) => this.#fail(task, error));
        }
      }
    } catch (error) {
      this.transfers.discard(chunk.id);
      for (const task of tasks) this.#fail(task, error);
    }
  }

  async #work(task: Held, lease: LeaseMessage, { text, requestMs, unpackMs }: Opened): Promise<void> {
    const started = performance.now() - unpackMs;
    const mapped = await this.#compute(task, lease, text);
    mapped.timings.init += unpackMs;
    const packed = mapped.output.byteLength > INLINE_OUTPUT_BYTES ? await pack(mapped.output) : null;
    const elapsed = performance.now() - started;
    const busy = Math.max(0, elapsed - mapped.restMs);
    // The slot does not wait for the upload.
    this.#deliver(task, mapped, packed, requestMs, busy).catch((error) => this.#fail(task, error));
    // The worker paces its own loop. This pays for the rest: inflating, copying and packing.
    const rest = busy / this.#pace.duty - elapsed;
    if (rest > SHORTEST_REST_MS) await new Promise((resolve) => setTimeout(resolve, rest));
  }

  async #compute(task: Held, { piece }: LeaseMessage, chunk: string): Promise<Mapped> {
    const job = this.#jobs.get(task.job)!;
    const sideFiles = await this.#sideFiles(job);
    this.#computing.add(task);
    return await this.sandbox.map(
      job.id,
      { type: "load", program: job.program, sideFiles },
      { id: task.attempt, piece, start: task.start, stop: task.stop, chunk },
      task.ending.signal,
    ).finally(() => this.#computing.delete(task));
  }

  async #deliver(task: Held, mapped: Mapped, packed: ArrayBuffer | null, request: number, busy: number) {
    const { attempt } = task;
    const started = performance.now();
    const wanted = !packed || await this.transfers.upload(task.upload, packed, task.ending.signal);
    if (!wanted) return this.#release([attempt]);
    if (!this.drop([attempt]).length) return;
    const timings = { ...mapped.timings, request, upload: performance.now() - started };
    this.outside.send({
      type: "result",
      attempt,
      timings,
      output: packed ? undefined : utf8.decode(mapped.output),
    });
    this.outside.contributed(task.stop - task.start, busy / 1000);
  }

  #fail({ attempt }: Held, error: unknown): void {
    if (!this.#held.has(attempt)) return;
    if (error instanceof JobFailed) {
      this.drop([attempt]);
      this.outside.send({ type: "error", attempt, message: error.message });
    } else {
      this.#release([attempt]);
      this.outside.disconnect();
    }
  }
}
