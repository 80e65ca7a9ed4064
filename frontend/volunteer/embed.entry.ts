/** /embed.js: decides whether there is anything to do on this page view, and loads the rest only if so. */

import { forgetSurvey } from "../survey/client.ts";
import type { Api, EventName, Status } from "./api.ts";
import { backoffMs } from "./backoff.ts";
import type { Controls, ControlsScript, Guest, Offer, Refused } from "./guest.ts";
import { type Choices, Stored, type Tally } from "./memory.ts";

const DAY_MS = 86_400_000;
const LACKING = {
  step: "features",
  message: "This browser lacks a feature that helping needs, or blocks it.",
};

function isCapable(): boolean {
  try {
    const needed = [Worker, WebSocket, WebAssembly, DecompressionStream, BroadcastChannel, HTMLDialogElement];
    // Where storage is blocked an answer could not be remembered, and every page would ask again.
    return [...needed, localStorage, document.adoptedStyleSheets].every(Boolean);
  } catch {
    return false;
  }
}

function install(tag: HTMLScriptElement): Api {
  const server = new URL(tag.src).origin;
  const { site = "", invite = "", ask: asks } = tag.dataset;
  const choices = new Stored<Choices>(`barnraise:${server}:${site}`);
  const tally = new Stored<Tally>(`${choices.key}:tally`);
  const events = new EventTarget();
  const nothing = { entries: 0, records: 0, seconds: 0, bytes: 0 };
  const idle = { working: false, jobs: [] };
  let status: Status = { state: "loading", reason: "", helped: false, effort: 0, ...idle, ...nothing };
  let offer: Offer;
  let controls: Promise<Controls> | undefined;
  let restarts = 0;

  const emit = (event: EventName) => events.dispatchEvent(new Event(event));
  const ignore = () => {};
  const mayHelp = () => !["loading", "filtered", "unavailable"].includes(status.state);
  const giveUp = () =>
    update({ state: "unavailable", reason: "Helping is not possible on this page just now." });

  function update(changes: Partial<Status>): void {
    const { entries, records, seconds, bytes } = { ...nothing, ...tally.read() };
    const effort = choices.read().effort ?? offer?.effort ?? 0;
    const before = status;
    status = { ...status, entries, records, seconds, bytes, effort, ...changes };
    if (status.state != before.state || status.reason != before.reason) emit("change");
    if (JSON.stringify(status) != JSON.stringify(before)) emit("progress");
  }

  async function post<Reply>(action: string, fields = {}): Promise<Reply> {
    const body = new URLSearchParams({ site, invite, touch: `${navigator.maxTouchPoints > 1}`, ...fields });
    const response = await fetch(`${server}/volunteer/${action}/`, { method: "POST", body, keepalive: true });
    const reply = await response.json();
    if (!response.ok) throw reply;
    return reply;
  }

  const count = (step: string) => void post("count", { step }).catch(ignore);

  function answer(): boolean | undefined {
    const { agreed, purpose, until = 0 } = choices.read();
    return purpose == offer.purpose && until > Date.now() ? agreed : undefined;
  }

  function recordAnswer(agreed: boolean): void {
    choices.write({ agreed, purpose: offer.purpose, until: Date.now() + offer.days * DAY_MS, paused: false });
  }

  async function checkIn(): Promise<boolean> {
    const { token = "", effort = offer.effort } = choices.read();
    try {
      const { consenting } = await post<{ consenting: boolean }>("check-in", { token, effort });
      if (!consenting) choices.write({ until: 0 });
      return consenting;
    } catch (error) {
      const { detail } = error as Refused;
      if (!detail) throw error;
      update({ state: "filtered", reason: detail });
      return false;
    }
  }

  function loadScript(path: string): Promise<HTMLScriptElement> {
    return new Promise((resolve, onerror) => {
      const script = document.createElement("script");
      const onload = () => (script.remove(), resolve(script));
      document.head.append(
        Object.assign(script, { src: new URL(path, server), nonce: tag.nonce, onload, onerror }),
      );
    });
  }

  function loadControls(): Promise<Controls> {
    const guest: Guest = {
      api,
      offer,
      choices,
      tally,
      post,
      count,
      checkIn,
      answer,
      recordAnswer,
      choose,
      update,
      restart,
    };
    return controls ??= loadScript(offer.scripts.controls).then((tag) =>
      (tag as ControlsScript).makeControls(guest)
    );
  }

  function follow(): void {
    if (!mayHelp()) return;
    if (controls || answer()) loadControls().then((loaded) => loaded.follow()).catch(giveUp);
    else update({ state: answer() === false ? "declined" : "unasked" });
  }

  function choose(changes: Choices): void {
    if (!isCapable()) return;
    choices.write(changes);
    update({});
    follow();
  }

  async function start(): Promise<void> {
    offer = await post<Offer>("offer");
    if (!offer.enabled) return giveUp();
    const when = asks ?? offer.asks;
    const wanted = when == "always" || (when == "with-work" && offer.jobs.length > 0);
    const filtered = offer.filtered ?? (isCapable() ? null : LACKING);
    if (filtered) {
      if (wanted) count(filtered.step);
      return update({ state: "filtered", reason: filtered.message });
    }
    if (answer()) await checkIn();
    if (status.state == "filtered") return;
    update({ state: answer() === false ? "declined" : "unasked", reason: "" });
    if (answer()) (await loadControls()).follow();
    else if (wanted && answer() === undefined) void api.ask();
  }

  function restart(reason: string): void {
    controls?.then((loaded) => loaded.close(), ignore);
    controls = undefined;
    update({ state: "loading", reason, ...idle });
    setTimeout(() => start().catch(() => restart(reason)), backoffMs(restarts++));
  }

  const api: Api = {
    server,
    site,
    ready: start().catch(giveUp),
    async ask() {
      await api.ready;
      if (mayHelp() && !answer()) await loadControls().then((loaded) => loaded.ask()).catch(giveUp);
      return api.status();
    },
    stop() {
      if (!offer) return void api.ready.then(() => offer && api.stop());
      if (!answer()) return;
      recordAnswer(false);
      follow();
      post("withdraw", { token: api.token() }).catch(ignore);
      update({ state: "stopped", reason: "", ...idle });
      emit("stop");
      if (offer.scripts.survey) loadScript(offer.scripts.survey).catch(ignore);
    },
    pause: () => choose({ paused: true }),
    resume: () => choose({ paused: false }),
    setEffort(percent) {
      if (!(percent >= 1 && percent <= 100)) throw new RangeError("Effort is a percentage from 1 to 100.");
      choose({ effort: Math.round(percent) });
      if (mayHelp() && answer()) checkIn().catch(ignore);
    },
    async forget() {
      const token = api.token();
      if (token) {
        // The work ends at once, but the id stays until the server has erased what it stands for.
        choose({ agreed: false });
        await post("forget", { token });
      }
      await forgetSurvey();
      choices.erase();
      tally.erase();
      update({});
      follow();
      emit("forget");
    },
    token: () => choices.read().token ?? null,
    status: () => ({ ...status }),
    on(event, listener) {
      const call = () => listener(api.status());
      events.addEventListener(event, call);
      return () => events.removeEventListener(event, call);
    },
  };

  addEventListener("storage", ({ key }) => (key ?? choices.key).startsWith(choices.key) && follow());
  return api;
}

globalThis.Barnraise ??= install(document.currentScript as HTMLScriptElement);
