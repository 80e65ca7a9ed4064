/** Requests that carry the survey's token. They use only the public API of the embedded script. */

import type {} from "../volunteer/api.ts";
import { Stored } from "../volunteer/memory.ts";

const memory = () => new Stored<{ token: string }>(`barnraise-survey:${Barnraise.server}:${Barnraise.site}`);
const surveyToken = () => memory().read().token ?? unstored;

let unstored = "";

export function keepSurveyToken(token: string): void {
  try {
    memory().write({ token });
  } catch {
    // A browser that refuses storage can still publish a score, until the page closes.
    unstored = token;
  }
}

/** Rejects with a message that is fit to show. */
export async function send<Reply>(path: string, fields: Record<string, unknown> = {}): Promise<Reply> {
  const all = { site: Barnraise.site, token: Barnraise.token(), survey_token: surveyToken(), ...fields };
  const body = new URLSearchParams(Object.entries(all).map(([name, value]) => [name, String(value ?? "")]));
  const response = await fetch(Barnraise.server + path, { method: "POST", body }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  throw new Error(reply?.detail ?? "The server did not answer. Try again in a moment.");
}

/** Deletes the visitor's answer. The token stays if that fails, so that they can ask again. */
export async function forgetSurvey(): Promise<void> {
  if (!surveyToken()) return;
  await send("/survey/forget/");
  if (unstored) unstored = "";
  else memory().erase();
}
