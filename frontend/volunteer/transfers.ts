/** The engine's HTTP: chunks and side files down, within the data cap, and large results up. */

import type { LeaseMessage } from "./protocol.ts";
import { JobFailed } from "./sandbox.ts";

export class OverCap extends Error {}

export interface Download {
  bytes: ArrayBuffer;
  ms: number;
}

// The server has taken the file's own byte-order mark off, so one that is left belongs to a record.
export const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

function through(stream: GenericTransformStream, bytes: BufferSource): Promise<ArrayBuffer> {
  return new Response(new Response(bytes).body!.pipeThrough(stream)).arrayBuffer();
}

export function pack(output: ArrayBuffer): Promise<ArrayBuffer> {
  return through(new CompressionStream("gzip"), output);
}

/** Damage is the job's trouble and not the network's, so the server gets to look at the file itself. */
export function unpack(packed: ArrayBuffer, what: string): Promise<ArrayBuffer> {
  return through(new DecompressionStream("gzip"), packed).catch(() => {
    throw new JobFailed(`${what} could not be unpacked.`);
  });
}

export interface Opened {
  text: string;
  requestMs: number;
  unpackMs: number;
}

/** One download, inflated and decoded once for every job and every range that needs it. */
export class Chunk {
  #opened?: Promise<Opened>;

  constructor(readonly id: number, readonly download: Promise<Download | null>) {}

  /** The times go to the first lease that asks, as later ones find the work done. */
  async open(): Promise<Opened> {
    if (this.#opened) return { ...await this.#opened, requestMs: 0, unpackMs: 0 };
    return await (this.#opened = this.#unpack());
  }

  async #unpack(): Promise<Opened> {
    const download = await this.download;
    if (!download) return { text: "", requestMs: 0, unpackMs: 0 };
    const started = performance.now();
    const text = utf8.decode(await unpack(download.bytes, "The chunk"));
    return { text, requestMs: download.ms, unpackMs: performance.now() - started };
  }
}

export class Transfers {
  /** Counted before each download starts, so that the cap is never passed. */
  #bytes = 0;
  #last?: Chunk;
  #cancel = new AbortController();

  constructor(private server: string, public cap: number, private onCharge: (bytes: number) => void) {}

  /** Throws `OverCap` at once if the chunk does not fit. */
  chunkOf(lease: LeaseMessage): Chunk {
    if (this.#last?.id != lease.chunk) {
      const download = lease.url ? this.download(lease.url, lease.size) : Promise.resolve(null);
      this.#last = new Chunk(lease.chunk, download);
    }
    return this.#last;
  }

  /** A download that failed or hangs must not be handed to the chunk's next lease. */
  discard(chunk: number): void {
    if (this.#last?.id == chunk) this.#last = undefined;
  }

  download(url: string, size: number): Promise<Download> {
    if (this.#bytes + size > this.cap) throw new OverCap();
    this.#bytes += size;
    this.onCharge(size);
    const started = performance.now();
    return this.#fetch(url, { cache: "no-store", priority: "low" }).then(async (response) => {
      if (!response.ok) throw new Error(`A download was answered with ${response.status}.`);
      return { bytes: await response.arrayBuffer(), ms: performance.now() - started };
    });
  }

  /** Resolves to whether the server still wanted it. */
  async upload(url: string, packed: ArrayBuffer, signal: AbortSignal): Promise<boolean> {
    const { ok, status } = await this.#fetch(url, { method: "PUT", body: packed, signal });
    if (status == 413 || status == 400) throw new JobFailed("The server refused the result as too large.");
    if (status >= 500) throw new Error(`An upload was answered with ${status}.`);
    return ok;
  }

  cancel(): void {
    this.#cancel.abort();
    this.#cancel = new AbortController();
    this.#last = undefined;
  }

  #fetch(url: string, options: RequestInit): Promise<Response> {
    const { signal } = this.#cancel;
    return fetch(new URL(url, this.server), {
      credentials: "omit",
      referrerPolicy: "no-referrer",
      signal,
      ...options,
    });
  }
}
