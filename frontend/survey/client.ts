/** Requests that carry the survey's token. They use only the public API of the embedded script. */

import type {} from "../volunteer/api.ts";

const storageKey = () => `barnraise-survey:${Barnraise.site}`;

// For a browser that refuses storage: the visitor is then remembered until the page closes.
let token = "";

function stored<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function surveyToken(): string {
  return stored((storage) => storage.getItem(storageKey())) ?? token;
}

export function keepSurveyToken(given: string): void {
  token = given;
  stored((storage) => storage.setItem(storageKey(), given));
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
  token = "";
  stored((storage) => storage.removeItem(storageKey()));
}
