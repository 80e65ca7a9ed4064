/** Loaded only to ask a visitor, or for one who has agreed. */

import type { Badge } from "./badge.ts";
import { Question } from "./dialog.ts";
import type { Controls, ControlsScript, Guest } from "./guest.ts";
import { Session } from "./session.ts";

class PageControls implements Controls {
  #question?: Question;
  #answered?: Promise<void>;
  #session?: Session;
  #badge?: Badge;
  #closing = new AbortController();

  constructor(private guest: Guest) {
    const { signal } = this.#closing;
    // A page that goes into the back-and-forward cache must give its leases and its lead up.
    addEventListener("pagehide", () => this.#endSession(), { signal });
    addEventListener("pageshow", () => this.follow(), { signal });
  }

  ask(): Promise<void> {
    if (!this.#question) {
      this.#question = new Question(this.guest);
      this.#answered = this.#question.closed.then(() => {
        this.#question = undefined;
        this.follow();
      });
      this.guest.update({ state: "asking" });
    }
    return this.#answered!;
  }

  follow(): void {
    const { guest } = this;
    if (this.#closing.signal.aborted || guest.api.status().state == "filtered") return;
    const answer = guest.answer();
    if (this.#question) {
      // Another tab may have said yes.
      if (answer) this.#question.close();
    } else if (answer) {
      this.#session ??= this.#startSession();
      this.#session.refresh();
    } else {
      this.#endSession();
      const refusal = guest.api.status().helped ? "stopped" : "declined";
      guest.update({ state: answer === false ? refusal : "unasked", reason: "", working: false, jobs: [] });
    }
  }

  close(): void {
    this.#closing.abort();
    this.#question?.close();
    this.#endSession();
    this.#badge?.remove();
  }

  #startSession(): Session {
    this.#badge?.remove();
    const session = new Session(this.guest, {
      lapsed: () => this.follow(),
      blocked: () => {
        this.close();
        const reason = "This page or browser blocks the sandbox that helping needs.";
        this.guest.update({ state: "unavailable", reason, working: false, jobs: [] });
      },
    });
    this.#badge = session.badge;
    return session;
  }

  #endSession(): void {
    this.#session?.end();
    this.#session?.badge.end();
    this.#session = undefined;
  }
}

(document.currentScript as ControlsScript).makeControls = (guest) => new PageControls(guest);
