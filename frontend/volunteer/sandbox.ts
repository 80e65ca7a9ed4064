/** The engine's handle on the jobs' workers, which live in the sandboxed frame and are not trusted. */

import type { FromJobWorker, Timings, ToJobWorker } from "../runtime/messages.ts";
import type { ToFrame } from "./reports.ts";

type Load = Extract<ToJobWorker, { type: "load" }>;
type Request = Omit<Extract<ToJobWorker, { type: "map" }>, "type">;

/** A worker that has answered could still be spinning, so none is left idle for long. */
const IDLE_MS = 10_000;
const LONGEST_MESSAGE = 2000;

export interface Mapped {
  output: ArrayBuffer;
  timings: Timings;
  /** How long it rested to keep to its duty. */
  restMs: number;
}

/** The job's fault, as opposed to the network's. */
export class JobFailed extends Error {}

interface JobWorker {
  id: number;
  job: number;
  port: MessagePort;
  idleSince?: number;
}

export class Sandbox {
  /** Pings since the frame last answered. */
  unanswered = 0;
  answered = false;
  #workers = new Set<JobWorker>();
  #spawned = 0;
  #duty = 1;

  constructor(private frame: MessagePort, onReady: () => void) {
    frame.onmessage = () => {
      this.unanswered = 0;
      if (!this.answered) onReady();
      this.answered = true;
    };
    this.tick();
  }

  tick(): void {
    this.unanswered++;
    this.#tellFrame({ type: "ping" });
    const stale = performance.now() - IDLE_MS;
    this.#endWhere(({ idleSince = Infinity }) => idleSince < stale);
  }

  setDuty(duty: number): void {
    if (duty == this.#duty) return;
    this.#duty = duty;
    for (const worker of this.#workers) tell(worker, { type: "effort", effort: duty });
  }

  endIdle(job?: number): void {
    this.#endWhere((worker) => worker.idleSince !== undefined && (job ?? worker.job) == worker.job);
  }

  /** Rejects with `JobFailed`, or with the signal's reason. Either way the worker is ended. */
  async map(job: number, load: Load, request: Request, signal: AbortSignal): Promise<Mapped> {
    signal.throwIfAborted();
    const idle = [...this.#workers].find((worker) => worker.job == job && worker.idleSince !== undefined);
    const worker = idle ?? this.#spawn(job, load);
    worker.idleSince = undefined;
    try {
      tell(worker, { type: "map", ...request });
      const mapped = await outcome(worker.port, request.id, load.program.limits.recordSeconds, signal);
      worker.idleSince = performance.now();
      return mapped;
    } catch (error) {
      this.#endWhere((other) => other == worker);
      throw error;
    }
  }

  #spawn(job: number, load: Load): JobWorker {
    const { port1, port2 } = new MessageChannel();
    const worker = { id: this.#spawned++, job, port: port1 };
    this.#tellFrame({ type: "spawn", id: worker.id }, [port2]);
    tell(worker, load);
    tell(worker, { type: "effort", effort: this.#duty });
    this.#workers.add(worker);
    return worker;
  }

  #endWhere(chosen: (worker: JobWorker) => boolean): void {
    for (const worker of [...this.#workers].filter(chosen)) {
      this.#workers.delete(worker);
      worker.port.close();
      this.#tellFrame({ type: "end", id: worker.id });
    }
  }

  #tellFrame(message: ToFrame, transfer: Transferable[] = []): void {
    this.frame.postMessage(message, transfer);
  }
}

function tell(worker: JobWorker, message: ToJobWorker): void {
  worker.port.postMessage(message);
}

function milliseconds(claimed: unknown): number {
  return typeof claimed == "number" && claimed > 0 && claimed < 1e9 ? claimed : 0;
}

function outcome(port: MessagePort, id: number, patience: number, signal: AbortSignal): Promise<Mapped> {
  let watchdog: ReturnType<typeof setTimeout>;
  let restMs = 0;
  return new Promise<Mapped>((resolve, reject) => {
    const looping = () =>
      reject(new JobFailed(`One record took over ${patience} seconds, so the job was ended.`));
    watchdog = setTimeout(looping, patience * 1000);
    signal.addEventListener("abort", () => reject(signal.reason));
    port.onmessage = ({ data }: MessageEvent<FromJobWorker | null>) => {
      if (data?.id !== id) return;
      if (data.type == "progress") {
        restMs += milliseconds(data.restMs);
        clearTimeout(watchdog);
        watchdog = setTimeout(looping, patience * 1000 + milliseconds(data.restMs));
      } else if (data.type == "mapped" && data.output instanceof ArrayBuffer) {
        const { init, map, group, combine } = { ...data.timings };
        const timings = {
          init: milliseconds(init),
          map: milliseconds(map),
          group: milliseconds(group),
          combine: milliseconds(combine),
        };
        resolve({ output: data.output, timings, restMs });
      } else {
        const message = data.type == "failed" && typeof data.message == "string" ? data.message : "";
        reject(new JobFailed(message.slice(0, LONGEST_MESSAGE) || "The job's worker sent nonsense."));
      }
    };
  }).finally(() => {
    clearTimeout(watchdog);
    port.onmessage = null;
  });
}
