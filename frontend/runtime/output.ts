/**
 * An entry's map output as bytes. Its first line lists the byte length of each block that follows: the counters
 * and skipped records, then one segment for each reduce part. A reducer can so seek to its own.
 */

import type { Facts } from "./facts.ts";
import { tooMuchOutput } from "./faults.ts";

const encoder = new TextEncoder();

export function packOutput(
  { counters, skipped }: Facts,
  parts: string[],
  limit: number,
): Uint8Array<ArrayBuffer> {
  const blocks = [JSON.stringify({ counters, skipped }) + "\n", ...parts];
  if (blocks.reduce((length, block) => length + block.length, 0) > limit) throw tooMuchOutput(limit);
  const encoded = blocks.map((block) => encoder.encode(block));
  encoded.unshift(encoder.encode(`[${encoded.map((bytes) => bytes.length)}]\n`));
  const size = encoded.reduce((size, bytes) => size + bytes.length, 0);
  if (size > limit) throw tooMuchOutput(limit);
  const output = new Uint8Array(size);
  let at = 0;
  for (const bytes of encoded) {
    output.set(bytes, at);
    at += bytes.length;
  }
  return output;
}
