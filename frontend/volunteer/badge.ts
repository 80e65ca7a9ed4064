/** The badge: it is on the page for as long as work can run. */

import type { Status } from "./api.ts";
import {
  bytesSpentOn,
  DEFAULT_DAILY_MEGABYTES,
  describeContribution,
  grouped,
  MEGABYTE,
  today,
} from "./budget.ts";
import { element } from "./elements.ts";
import type { Guest } from "./guest.ts";
import { shadowHost } from "./shadow.ts";

const CSS = `
section { position: fixed; right: 16px; bottom: 16px; z-index: 2147483647; width: 292px;
  max-width: calc(100vw - 32px); padding: 10px 12px 12px; font-size: 13px; contain: content; }
header, footer, label { display: flex; align-items: center; gap: 8px; }
header i { flex: none; width: 10px; height: 10px; border: 2px solid var(--quiet); border-radius: 50%; }
header i.working { border-color: var(--good); background: var(--good); }
header b { flex: 1; font-weight: 600; }
p { margin: 0; font-size: 12px; font-variant-numeric: tabular-nums; }
.jobs { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.settings { display: grid; gap: 6px; margin-top: 8px; padding-top: 8px; border-top: 1px solid var(--line); }
label span:first-child { flex: none; width: 40px; }
label span:last-child { flex: none; font-size: 12px; font-variant-numeric: tabular-nums; }
input { margin: 0; }
[type="range"], select { flex: 1; min-width: 0; }
select { padding: 2px 4px; font-size: 12px; }
footer { margin-top: 10px; }
button { padding: 4px 12px; }
.plain { margin-left: auto; padding: 2px 4px; border: 0; background: none; color: var(--quiet); font-weight: 400; }
footer .plain { text-decoration: underline; }
`;
const DAILY_MEGABYTES = [50, DEFAULT_DAILY_MEGABYTES, 1000, 5000, 25_000, 1_000_000];
const FAREWELL_MS = 10_000;

function button(label: string, onclick: () => void, attributes = {}): HTMLButtonElement {
  return Object.assign(element("button", { type: "button", ...attributes }, label), { onclick });
}

/** Writing the same text again would lay the badge out anew, and make a screen reader repeat it. */
function say(node: HTMLElement, text: string): void {
  if (node.textContent != text) node.textContent = text;
}

export class Badge {
  #root = shadowHost(CSS);
  #light = element("i");
  #title = element("b", { role: "status" });
  #detail = element("p", { class: "jobs" });
  #contribution = element("p", { class: "quiet" });
  #effort = element("input", { type: "range", min: "5", max: "100", step: "5", "aria-label": "Effort" });
  #percent = element("span");
  #cap = element("select", { "aria-label": "Daily data limit" });
  #spent = element("span", { class: "quiet" });
  #onBattery = element("input", { type: "checkbox" });
  #batteryRow = element("label", { hidden: "" }, this.#onBattery, "Keep working on battery");
  #settings: HTMLElement;
  #fold: HTMLButtonElement;
  #pause: HTMLButtonElement;
  #stop: HTMLButtonElement;
  #forget: HTMLButtonElement;
  #farewell?: ReturnType<typeof setTimeout>;
  #ended = false;
  #unsubscribe: () => void;

  constructor(private guest: Guest) {
    const { api, choices } = guest;
    for (const megabytes of DAILY_MEGABYTES) {
      const size = megabytes < 1000 ? `${megabytes} MB` : `${grouped(megabytes / 1000)} GB`;
      this.#cap.append(element("option", { value: `${megabytes}` }, `${size} a day`));
    }
    this.#effort.oninput = () => say(this.#percent, `${this.#effort.value}%`);
    this.#effort.onchange = () => api.setEffort(this.#effort.valueAsNumber);
    this.#cap.onchange = () => guest.choose({ dailyMegabytes: Number(this.#cap.value) });
    this.#onBattery.onchange = () => guest.choose({ onBattery: this.#onBattery.checked });
    const fold = () => this.#ended ? this.remove() : guest.choose({ small: !choices.read().small });
    this.#fold = button("", fold, { class: "plain" });
    this.#pause = button("", () => choices.read().paused ? api.resume() : api.pause());
    this.#stop = button("Stop", () => api.stop());
    this.#forget = button("Forget me", () => this.#erase(), { class: "plain" });
    this.#settings = element(
      "div",
      { class: "settings" },
      element("label", {}, element("span", {}, "Effort"), this.#effort, this.#percent),
      element("label", {}, element("span", {}, "Data"), this.#cap, this.#spent),
      this.#batteryRow,
    );
    this.#root.append(element(
      "section",
      { "aria-label": `Helping ${guest.offer.name}` },
      element("header", {}, this.#light, this.#title, this.#fold),
      this.#detail,
      this.#contribution,
      this.#settings,
      element("footer", {}, this.#pause, this.#stop, this.#forget),
    ));
    this.#unsubscribe = api.on("progress", (status) => this.#showStatus(status));
  }

  showChoices({ discharging }: { discharging: boolean }): void {
    const { paused, small = false, onBattery = false, dailyMegabytes } = this.guest.choices.read();
    const status = this.guest.api.status();
    // A slider that is being dragged has not been stored yet, and must not jump back.
    if (!this.#effort.matches(":active")) {
      this.#effort.value = `${status.effort}`;
      say(this.#percent, `${status.effort}%`);
    }
    const cap = `${dailyMegabytes ?? DEFAULT_DAILY_MEGABYTES}`;
    if (this.#cap.value != cap) this.#cap.value = cap;
    this.#onBattery.checked = onBattery;
    this.#batteryRow.hidden = !discharging;
    this.#settings.hidden = small;
    this.#fold.ariaExpanded = `${!small}`;
    say(this.#fold, small ? "Settings" : "Less");
    say(this.#pause, paused ? "Resume" : "Pause");
    this.#showStatus(status);
  }

  /** It stays a little after Stop, so that "Forget me" is still within reach. */
  end(): void {
    this.#ended = true;
    this.#unsubscribe();
    const hadFocus = this.#root.activeElement == this.#stop;
    for (const part of [this.#settings, this.#pause, this.#stop, this.#detail]) part.remove();
    this.#light.className = "";
    this.#fold.ariaExpanded = null;
    say(this.#fold, "Close");
    say(this.#title, "Work has ended. Thank you.");
    if (hadFocus) this.#fold.focus();
    this.#farewell = setTimeout(() => this.remove(), FAREWELL_MS);
  }

  remove(): void {
    this.#unsubscribe();
    this.#root.host.remove();
  }

  #showStatus(status: Status): void {
    this.#light.className = status.working ? "working" : "";
    say(this.#title, `${status.state == "paused" ? "Paused: helping" : "Helping"} ${this.guest.offer.name}`);
    this.#detail.className = status.reason ? "" : "jobs";
    say(
      this.#detail,
      status.reason || (status.working ? `Computing ${status.jobs.join(", ")}` : "Waiting for work"),
    );
    say(this.#contribution, describeContribution(status));
    say(
      this.#spent,
      `${grouped(Math.round(bytesSpentOn(today(), this.guest.tally.read()) / MEGABYTE))} MB used`,
    );
  }

  async #erase(): Promise<void> {
    try {
      await this.guest.api.forget();
      say(this.#title, "You are forgotten.");
      this.#contribution.remove();
      this.#forget.remove();
    } catch {
      clearTimeout(this.#farewell);
      say(this.#title, "The server could not be reached, so your record is still there. Try again.");
    }
  }
}
