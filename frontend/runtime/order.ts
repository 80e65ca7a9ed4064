/** The order of an answer: numbers, then strings by code point, then arrays element by element. */

import type { Key } from "./values.ts";

const bits = new DataView(new ArrayBuffer(8));
const AWKWARD = /[\0-\n\ud7ff-\uffff]/;
const EACH_AWKWARD = /[\0-\n\ud7ff-\u{10ffff}]/gu;

function escaped(character: string): string {
  const point = character.codePointAt(0)!;
  return point <= 10 ? `\x03${point.toString(16)}` : `\ud7ff${point.toString(16).padStart(6, "0")}`;
}

function digit(sixBits: number): number {
  return 48 + (sixBits & 63);
}

/** A count as text of one width, which therefore sorts as the count does. */
export function serialText(serial: number): string {
  const high = Math.floor(serial / 2 ** 18);
  // deno-fmt-ignore
  return String.fromCharCode(
    digit(high >> 18), digit(high >> 12), digit(high >> 6), digit(high),
    digit(serial >> 12), digit(serial >> 6), digit(serial),
  );
}

function rankElement(element: string | number): string {
  if (typeof element === "string") {
    return "s" + (AWKWARD.test(element) ? element.replace(EACH_AWKWARD, escaped) : element);
  }
  bits.setFloat64(0, element);
  const high = bits.getInt32(0) ^ (element < 0 ? -1 : 1 << 31);
  const low = bits.getInt32(4) ^ (element < 0 ? -1 : 0);
  // deno-fmt-ignore
  return String.fromCharCode(
    110, digit(high >>> 26), digit(high >>> 20), digit(high >>> 14), digit(high >>> 8), digit(high >>> 2),
    digit(high << 4 | low >>> 28), digit(low >>> 22), digit(low >>> 16), digit(low >>> 10), digit(low >>> 4),
    digit(low << 2),
  );
}

/**
 * A text that sorts as its key does, both as UTF-16 here and as UTF-8 bytes where files are merged.
 * It holds no surrogate, line end, \0 or \1, so a line can start with it.
 */
export function rankOf(key: Key): string {
  if (!Array.isArray(key)) return rankElement(key);
  let rank = "v";
  for (const element of key) rank += rankElement(element) + "\x02";
  return rank;
}

/** Sorts the numbers in `order` by their ranks, which agree up to `depth`. Equal ranks keep their order. */
function sortFrom(order: Uint32Array, ranks: string[], depth: number): void {
  if (order.length > 24 && depth < 64) return sortByWord(order, ranks, depth);
  if (order.length > 24) {
    order.sort((a, b) => ranks[a] < ranks[b] ? -1 : ranks[a] === ranks[b] ? a - b : 1);
    return;
  }
  for (let i = 1; i < order.length; i++) {
    const moved = order[i];
    let to = i;
    for (; to > 0 && ranks[order[to - 1]] > ranks[moved]; to--) order[to] = order[to - 1];
    order[to] = moved;
  }
}

/** Packs the next few characters and the number into one double, for the engine's native numeric sort. */
function sortByWord(order: Uint32Array, ranks: string[], depth: number): void {
  const span = 2 ** Math.ceil(Math.log2(order.length));
  const room = 53 - Math.log2(span);
  let widest = 0;
  const pack = (width: number) => {
    const end = depth + Math.floor(room / width);
    const base = 1 << width;
    const packed = new Float64Array(order.length);
    for (let i = 0; i < order.length; i++) {
      const rank = ranks[order[i]];
      let word = 0;
      for (let at = depth; at < end; at++) {
        const unit = at < rank.length ? rank.charCodeAt(at) : 0;
        widest |= unit;
        word = word * base + unit;
      }
      packed[i] = word * span + i;
    }
    return { packed, end };
  };
  const narrow = pack(7);
  if (widest === 0) return;
  const { packed, end } = widest < 128 ? narrow : pack(16);
  packed.sort();
  const before = order.slice();
  let tiedFrom = 0;
  let tiedWord = -1;
  for (let i = 0; i <= order.length; i++) {
    const word = i < order.length ? Math.floor(packed[i] / span) : -1;
    if (word !== tiedWord) {
      if (i - tiedFrom > 1) sortFrom(order.subarray(tiedFrom, i), ranks, end);
      tiedFrom = i;
      tiedWord = word;
    }
    if (i < order.length) order[i] = before[packed[i] - word * span];
  }
}

/** The positions of `ranks`, from the lowest rank to the highest. The sort is stable. */
export function sortedOrder(ranks: string[]): Uint32Array {
  const order = new Uint32Array(ranks.length);
  for (let i = 0; i < order.length; i++) order[i] = i;
  sortFrom(order, ranks, 0);
  return order;
}
