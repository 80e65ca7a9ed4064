/** A `Math.random` that gives each record, and each key, a stream of its own. */

import { hashKey, scramble } from "./keys.ts";
import type { Key } from "./values.ts";

/**
 * Replaces `Math.random` by the sfc32 generator. `subject` says what is being worked on; the stream starts
 * afresh whenever `turn` has changed, so that records that draw no number pay nothing.
 */
export function seedRandom(seed: number, source: { turn: number; subject(): Key }): void {
  const state = new Int32Array(4);
  let turn = -1;

  function next(): number {
    const sum = state[0] + state[1] + state[3]++ | 0;
    const third = state[2];
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = third + (third << 3);
    state[2] = (third << 21 | third >>> 11) + sum;
    return sum;
  }

  function restart(): void {
    turn = source.turn;
    const subject = source.subject();
    for (let i = 0; i < 3; i++) state[i] = hashKey(subject, scramble(hashKey(seed, i + 1)));
    state[3] = 1;
    for (let i = 0; i < 6; i++) next();
  }

  Math.random = function random(): number {
    if (turn !== source.turn) restart();
    return ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
  };
}
