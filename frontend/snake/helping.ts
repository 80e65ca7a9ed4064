/** What the player has contributed, from the public API alone, as on any other site. */

import type { State, Status } from "../volunteer/api.ts";
import { part, say } from "./page.ts";

const NOT_HELPING = "You are not helping. The game is the same either way.";
const WORDS: Partial<Record<State, string>> = {
  unasked: "Your browser can compute for a while as you play.",
  asking: "Your browser can compute for a while as you play.",
  declined: NOT_HELPING,
  stopped: NOT_HELPING,
  paused: "Helping is paused.",
  filtered: "You can still play.",
  unavailable: "Helping is not available now. You can still play.",
};

function show(status: Status): void {
  const { state, jobs, reason } = status;
  const helping = status.working && jobs.length
    ? `Computing: ${jobs.join(", ")}`
    : "Ready to help, and waiting for work.";
  say("helping", state === "helping" ? helping : `${reason} ${WORDS[state] ?? ""}`);
  part("help").hidden = !["unasked", "declined", "stopped"].includes(state);
  part("contribution").hidden = !status.helped && !status.entries;
  say("entries", status.entries);
  say("records", status.records);
  say("seconds", `${Math.round(status.seconds).toLocaleString("en")} s`);
}

export function showHelping(): void {
  Barnraise.on("progress", show);
  part("help").onclick = () => Barnraise.ask();
  show(Barnraise.status());
}
