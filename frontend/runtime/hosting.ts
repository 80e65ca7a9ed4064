/** What the Worker and the Deno process both do for the runtime. */

import type { Host } from "./job.ts";

// A chunk may begin with U+FEFF in earnest, while a side file's byte order mark is not part of its text.
const chunkDecoder = new TextDecoder("utf-8", { ignoreBOM: true });
const sideFileDecoder = new TextDecoder("utf-8", { fatal: true });

export function decodeChunk(bytes: AllowSharedBufferSource): string {
  return chunkDecoder.decode(bytes);
}

export function hostOf(sideFiles: Map<string, Uint8Array>, own: Pick<Host, "evaluate" | "report">): Host {
  return {
    ...own,
    now: performance.now.bind(performance),
    sideFileSize: (name) => sideFiles.get(name)!.length,
    copySideFile: (name, target) => Uint8Array.prototype.set.call(target, sideFiles.get(name)!),
    sideFileText(name) {
      try {
        return sideFileDecoder.decode(sideFiles.get(name));
      } catch {
        return undefined;
      }
    },
  };
}
