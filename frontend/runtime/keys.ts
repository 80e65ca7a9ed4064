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

function same(a: Key, b: Key): boolean {
  if (typeof a !== "object" || typeof b !== "object") return a === b;
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

// Unknown to whoever wrote the data, who therefore cannot make its keys collide. No output depends on it.
const SECRET = Math.random() * 2 ** 32 | 0;

/** Long enough for an IPv4 address. */
const SHORT = 15;
const CELL = 5;
// In the top byte of a cell's last word, where a short text has its length.
const NUMBER = 64 << 24;
const HASHED = 65 << 24;

function hashWords(a: number, b: number, c: number, d: number): number {
  const front = Math.imul(a ^ SECRET, 0x9e3779b1), back = Math.imul(d ^ d >>> 13, SECRET | 1);
  return scramble(
    Math.imul(front ^ front >>> 15 ^ b, 0x2c1b3c6d) + Math.imul(back ^ back >>> 15 ^ c, 0x27d4eb2f) | 0,
  );
}

/**
 * Numbers keys in the order first seen. Keys are mostly fresh slices of a chunk, which a `Map` hashes by a
 * call out of compiled code; this table is two or three times as fast on them, and takes arrays as keys.
 */
export class KeyIndex {
  readonly keys: Key[] = [];
  /**
   * Open addressing. A cell is a key's number plus one, then four words. They hold a number or a short Latin-1
   * text whole, so that finding it reads no other memory, and the hash of any other key.
   */
  private cells: Int32Array;
  private mask: number;

  constructor(expected = 0) {
    this.mask = 2 ** Math.ceil(Math.log2(2 * expected + 256)) - 1;
    this.cells = new Int32Array((this.mask + 1) * CELL);
  }

  /** The number of `key`. A new key gets the next one. */
  numberOf(key: Key): number {
    let a = 0, b = 0, c = 0, d = HASHED;
    if (typeof key === "string" && key.length <= SHORT) {
      let widest = 0;
      d = 0;
      for (let i = 0; i < key.length; i++) {
        const unit = key.charCodeAt(i);
        widest |= unit;
        d = d << 8 | c >>> 24;
        c = c << 8 | b >>> 24;
        b = b << 8 | a >>> 24;
        a = a << 8 | unit;
      }
      d = widest < 256 ? d | key.length << 24 : HASHED;
    } else if (typeof key === "number") {
      bits.setFloat64(0, key);
      a = bits.getInt32(0);
      b = bits.getInt32(4);
      d = NUMBER;
    }
    if (d === HASHED) {
      a = hashKey(key, SECRET);
      b = c = 0;
    }
    const { cells, mask } = this;
    for (let slot = hashWords(a, b, c, d) & mask;; slot = slot + 1 & mask) {
      const at = slot * CELL, taken = cells[at];
      if (taken === 0) return this.insert(key, at, a, b, c, d);
      if ((cells[at + 1] ^ a | cells[at + 2] ^ b | cells[at + 3] ^ c | cells[at + 4] ^ d) !== 0) continue;
      if (d !== HASHED || same(this.keys[taken - 1], key)) return taken - 1;
    }
  }

  private insert(key: Key, at: number, a: number, b: number, c: number, d: number): number {
    const { cells, keys } = this;
    cells[at] = keys.push(key);
    cells[at + 1] = a;
    cells[at + 2] = b;
    cells[at + 3] = c;
    cells[at + 4] = d;
    if (2 * keys.length > this.mask) this.grow();
    return keys.length - 1;
  }

  private grow(): void {
    const old = this.cells;
    const cells = this.cells = new Int32Array(old.length * (this.mask < 1 << 14 ? 4 : 2));
    const mask = this.mask = cells.length / CELL - 1;
    for (let from = 0; from < old.length; from += CELL) {
      if (old[from] === 0) continue;
      let slot = hashWords(old[from + 1], old[from + 2], old[from + 3], old[from + 4]) & mask;
      while (cells[slot * CELL] !== 0) slot = slot + 1 & mask;
      for (let word = 0; word < CELL; word++) cells[slot * CELL + word] = old[from + word];
    }
  }
}
