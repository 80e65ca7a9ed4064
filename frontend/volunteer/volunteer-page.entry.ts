/** The volunteer page's own card and figures. It uses the public API, as any site would. */

import type { State, Status } from "./api.ts";
import { describeContribution } from "./budget.ts";
import { element } from "./elements.ts";

const CELLS = 64;
const REFRESH_MS = 3000;
const LABELS: Partial<Record<State, [string, string]>> = {
  helping: ["Helping", "good"],
  paused: ["Paused", "warning"],
  filtered: ["Not asked", "warning"],
  unavailable: ["Unavailable", "bad"],
};

const part = (id: string) => document.getElementById(id)!;
const cells = Array.from({ length: CELLS }, () => element("i"));
let shown = "";
let refreshing: ReturnType<typeof setTimeout> | undefined;

function message(status: Status): string {
  if (status.reason) return status.reason;
  if (status.entries) return `${describeContribution(status)}. Thank you.`;
  return status.state == "helping"
    ? "Each square is a piece of work that you finish."
    : "Nothing runs until you agree.";
}

function show(status: Status): void {
  const [label, tone] = LABELS[status.state] ?? ["Not helping", ""];
  Object.assign(part("you-state"), { textContent: label, className: `pill ${tone}` });
  part("you-message").textContent = message(status);
  const mayAsk = ["unasked", "declined", "stopped"].includes(status.state);
  part("you-ask").hidden = !mayAsk;
  part("you-forget").hidden = !(Barnraise.token() && (mayAsk || status.state == "filtered"));
  const done = status.entries % CELLS;
  cells.forEach((cell, at) =>
    cell.className = at < done ? "done" : at == done && status.working ? "computing" : ""
  );

  // The figures are fetched when this browser's own work moves them, so an idle page asks for nothing.
  const progress = `${status.state} ${status.reason} ${status.entries} ${status.jobs}`;
  if (status.helped && progress != shown) refreshing ??= setTimeout(refreshActivity, REFRESH_MS);
  shown = progress;
}

async function refreshActivity(): Promise<void> {
  refreshing = undefined;
  if (document.hidden) return;
  const response = await fetch(`/volunteer/activity/${location.search}`).catch(() => null);
  if (response?.ok) part("activity").innerHTML = await response.text();
}

part("you-cells").append(...cells);
part("you-ask").onclick = () => Barnraise.ask();
part("you-forget").onclick = () =>
  Barnraise.forget().then(
    () => {
      show(Barnraise.status());
      part("you-message").textContent = "Your record is erased.";
    },
    () => part("you-message").textContent = "The server could not be reached. Try again.",
  );
document.addEventListener("visibilitychange", refreshActivity);
Barnraise.on("progress", show);
Barnraise.ready.then(() => show(Barnraise.status()));
