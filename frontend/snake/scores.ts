/** The high-score list, and the way onto it: a finished game, the survey once, a name. */

import { send } from "../survey/client.ts";
import { offerSurvey } from "../survey/dialog.ts";
import { part, say } from "./page.ts";

interface Row {
  rank: number;
  name: string;
  apples: number;
  own: boolean;
}

export interface Played {
  ticket: Promise<string>;
  apples: number;
  frameRate: number;
}

let ownBest = 0;

/** The game goes on without a ticket; only its score cannot be published. */
export async function fetchTicket(): Promise<string> {
  try {
    return (await send<{ ticket: string }>("/snake/start/")).ticket;
  } catch {
    return "none";
  }
}

export async function showScores(): Promise<void> {
  const { scores } = await send<{ scores: Row[] }>("/snake/scores/");
  const table = part<HTMLTableSectionElement>("scores");
  table.replaceChildren();
  for (const { rank, name, apples, own } of scores) {
    const row = table.insertRow();
    row.ariaCurrent = `${own}`;
    for (const text of [rank, name, apples]) row.insertCell().textContent = `${text}`;
    if (own) part<HTMLInputElement>("name").value = name;
  }
  ownBest = scores.find((row) => row.own)?.apples ?? 0;
  part("no-scores").hidden = scores.length > 0;
}

export function offerToPublish({ ticket, apples, frameRate }: Played): void {
  const form = part<HTMLFormElement>("publish");
  form.hidden = apples <= ownBest;
  say("outcome", form.hidden && ownBest ? `Your best is ${ownBest}.` : "");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const button = part<HTMLButtonElement>("publish-button");
    button.disabled = true;
    try {
      if (!await offerSurvey(frameRate)) {
        return say("outcome", "A score is published after the two questions.");
      }
      await send("/snake/publish/", {
        ticket: await ticket,
        apples,
        name: part<HTMLInputElement>("name").value,
      });
      await showScores();
      form.hidden = true;
      say("outcome", "Your score is published.");
      part("again").focus();
    } catch (error) {
      say("outcome", (error as Error).message);
    } finally {
      button.disabled = false;
    }
  };
}
