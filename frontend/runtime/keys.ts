/** Hashing keys, and finding one among those seen so far. */

import type { Key } from "./values.ts";

const bits = new DataView(new ArrayBuffer(8));

/** Spreads every bit of `hash` over all 32. */
export function scramble(hash: number): number {
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

function hashText(text: string, hash: number): number {
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return scramble(hash);
}

function hashNumber(number: number, hash: number): number {
  bits.setFloat64(0, number);
  return scramble(scramble(hash ^ bits.getInt32(0)) ^ bits.getInt32(4));
}

export function hashKey(key: Key, hash: number): number {
  if (typeof key === "string") return hashText(key, hash);
  if (typeof key === "number") return hashNumber(key, hash);
  for (let i = 0; i < key.length; i++) {
    const element = key[i];
    hash = typeof element === "string" ? hashText(element, hash + 1 | 0) : hashNumber(element, hash);
  }
  return hash;
}

/** The reduce part that a key belongs to, on every worker. */
export function partOf(key: Key, parts: number): number {
  return (hashKey(key, 0x2545f491) >>> 1) % parts;
}

function sameArrays(a: Key, b: Key): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

// Unknown to whoever wrote the data, who therefore cannot make its keys collide. No output depends on it.
const SECRET = Math.random() * 2 ** 32 | 0;

/**
 * Numbers keys in the order first seen. Keys are mostly fresh slices of a chunk, which a `Map` hashes by a
 * call out of compiled code; this table is up to three times as fast on them, and takes arrays as keys.
 */
export class KeyIndex {
  readonly keys: Key[] = [];
  /** Open addressing. Each cell is a key's number plus one, then its hash. */
  private cells = new Int32Array(256);

  /** The number of `key`. A new key gets the next one. */
  numberOf(key: Key): number {
    const hash = hashKey(key, SECRET);
    const { cells, keys } = this;
    const mask = cells.length - 2;
    let at = hash & mask;
    for (let taken; (taken = cells[at]) !== 0; at = (at + 2) & mask) {
      if (cells[at + 1] !== hash) continue;
      const known = keys[taken - 1];
      if (typeof key === "object" ? sameArrays(known, key) : known === key) return taken - 1;
    }
    cells[at] = keys.push(key);
    cells[at + 1] = hash;
    if (keys.length * 4 > cells.length) this.grow();
    return keys.length - 1;
  }

  private grow(): void {
    const old = this.cells;
    const cells = this.cells = new Int32Array(old.length * (old.length < 1 << 18 ? 4 : 2));
    const mask = cells.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from] === 0) continue;
      let at = old[from + 1] & mask;
      while (cells[at] !== 0) at = (at + 2) & mask;
      cells[at] = old[from];
      cells[at + 1] = old[from + 1];
    }
  }
}
