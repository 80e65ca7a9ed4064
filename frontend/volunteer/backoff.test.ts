import { deepStrictEqual as equal } from "node:assert";
import { backoffMs } from "./backoff.ts";

Deno.test("waits double up to half a minute, and chance spreads each over its upper half", () => {
  const failures = [0, 1, 2, 6, 5000];
  equal(failures.map((count) => backoffMs(count, 1)), [500, 1000, 2000, 30_000, 30_000]);
  equal(failures.map((count) => backoffMs(count, 0)), [250, 500, 1000, 15_000, 15_000]);
});
