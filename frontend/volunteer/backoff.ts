const FIRST_MS = 500;
const LONGEST_MS = 30_000;

/** The wait after some failures in a row. Jitter keeps a crowd from returning to a restarted server at once. */
export function backoffMs(failures: number, random = Math.random()): number {
  return Math.min(LONGEST_MS, FIRST_MS * 2 ** failures) * (0.5 + random / 2);
}
