/** The question. */

import { DEFAULT_DAILY_MEGABYTES, grouped } from "./budget.ts";
import { element } from "./elements.ts";
import type { Guest, Offer, Refused } from "./guest.ts";
import { shadowHost } from "./shadow.ts";

const CSS = `
.purpose { white-space: pre-line; }
ul { max-height: 132px; margin: 0; padding: 0; overflow: auto; list-style: none; }
dl { display: grid; grid-template-columns: auto 1fr; gap: 8px 16px; margin: 16px 0; padding: 14px 16px;
  border-radius: 8px; background: var(--tint); font-size: 13px; }
dt { font-weight: 600; white-space: nowrap; }
dd { margin: 0; }
b { font-weight: 600; }
[role="alert"] { color: var(--bad); }
[role="alert"]:empty { margin: 0; }
footer { display: grid; grid-template-columns: 1fr 1fr; gap: 12px; }
footer button { padding: 11px; }
`;

function listJobs({ jobs, moreJobs }: Offer): HTMLElement {
  const items = jobs.map(({ name, purpose }) =>
    element("li", {}, element("b", {}, name), purpose && `: ${purpose}`)
  );
  const others = moreJobs ? `And ${moreJobs} more, and any` : "And any";
  const rest = jobs.length ? `${others} that start later.` : "None just now. Jobs would start as they come.";
  return element("ul", {}, ...items, element("li", { class: "quiet" }, rest));
}

function listTerms({ api, offer, choices }: Guest): HTMLElement {
  const { effort = offer.effort, dailyMegabytes = DEFAULT_DAILY_MEGABYTES } = choices.read();
  const account = api.site ? "" : " If you are signed in as a member of a group, your account too.";
  const terms = {
    "The work": listJobs(offer),
    "Processor": `Up to ${effort}%, only while this site is open. Your fan may be heard.`,
    "Battery": "It uses extra power. It pauses on battery, if your browser tells.",
    "Data": `Up to ${grouped(dailyMegabytes)} MB of downloads a day, plus the results it sends back.`,
    "Stored": "A random id, your browser’s name, version and system, the work it did, and a scrambled " +
      `code for your network, never your address.${account}`,
  };
  const rows = Object.entries(terms).flatMap((
    [term, text],
  ) => [element("dt", {}, term), element("dd", {}, text)]);
  return element("dl", {}, ...rows);
}

export class Question {
  readonly closed: Promise<unknown>;
  #dialog: HTMLDialogElement;
  #problem = element("p", { role: "alert" });
  #sending = false;

  constructor(private guest: Guest) {
    const { offer } = guest;
    const yes = element("button", { type: "button" }, "Start helping");
    const no = element("button", { type: "button" }, "No thanks");
    // The heading takes the focus, so that a key meant for the page cannot answer either way.
    const title = element(
      "h2",
      { id: "title", tabindex: "-1", autofocus: "" },
      `${offer.name} asks for your computer’s help`,
    );
    this.#dialog = element(
      "dialog",
      { "aria-labelledby": "title", "aria-describedby": "purpose" },
      title,
      element("p", { id: "purpose", class: "purpose" }, offer.purpose),
      listTerms(guest),
      element(
        "p",
        { class: "quiet" },
        `You can stop at any time. Either answer is remembered for ${offer.days} days.`,
      ),
      this.#problem,
      element("footer", {}, yes, no),
    );
    yes.onclick = () => this.#agree();
    no.onclick = this.#dialog.oncancel = () => this.#decline();

    const root = shadowHost(CSS);
    root.append(this.#dialog);
    this.closed = new Promise((resolve) => this.#dialog.onclose = resolve).then(() => root.host.remove());
    this.#dialog.showModal();
    guest.count("offered");
  }

  close(): void {
    this.#dialog.close();
  }

  async #agree(): Promise<void> {
    if (this.#sending) return;
    this.#sending = true;
    const { guest } = this;
    try {
      const fields = { token: guest.api.token() ?? "", purpose: guest.offer.purpose };
      const { token } = await guest.post<{ token: string }>("agree", fields);
      guest.choices.write({ token });
      await guest.checkIn();
      // They may have changed their mind while the server was answering.
      if (this.#dialog.open) guest.recordAnswer(true);
      else await guest.post("withdraw", { token });
      this.close();
    } catch (error) {
      this.#problem.textContent = (error as Refused).detail ?? "The server could not be reached. Try again.";
    } finally {
      this.#sending = false;
    }
  }

  #decline(): void {
    this.close();
    this.guest.count("declined");
    this.guest.recordAnswer(false);
  }
}
