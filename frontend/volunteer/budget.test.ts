import { deepStrictEqual as equal, ok } from "node:assert";
import { added, bytesSpentOn, paceFor } from "./budget.ts";

Deno.test("workers and their duty add up to the effort, on any number of cores", () => {
  for (let cores = 1; cores <= 128; cores++) {
    for (let effort = 1; effort <= 100; effort++) {
      const { slots, duty } = paceFor(effort, cores);
      ok(Number.isInteger(slots) && slots >= 1 && slots <= cores && duty <= 1);
      ok(Math.abs(slots * duty / cores - effort / 100) < 1e-9);
    }
  }
});

Deno.test("the day's downloads start afresh each day, and the totals go on", () => {
  const more = { entries: 1, records: 10, seconds: 2, bytes: 100 };
  const monday = added(added({}, more, "Monday"), more, "Monday");
  equal([bytesSpentOn("Monday", monday), bytesSpentOn("Tuesday", monday)], [200, 0]);
  const tuesday = added(monday, more, "Tuesday");
  equal([bytesSpentOn("Tuesday", tuesday), tuesday.bytes, tuesday.entries], [100, 300, 3]);
});
