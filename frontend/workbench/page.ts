/** The job form's elements, and its requests. */

export const byId = <Kind extends HTMLElement>(id: string) => document.getElementById(id) as Kind;

/** A field by name. For a group of radio buttons, `value` is the one that is checked. */
export const control = (name: string) =>
  byId<HTMLFormElement>("workbench").elements.namedItem(name) as HTMLInputElement;

// Not `form.dataset`, which is the field of that name.
export const urlFor = (view: string) => byId("workbench").getAttribute(`data-${view}`)!;

export function notice(text: string): HTMLElement {
  return Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
}

/** What the server refused, by field. `__all__` is for the form as a whole. */
export class Refused extends Error {
  constructor(readonly errors: Record<string, string[]>) {
    super(Object.values(errors).flat().join(" "));
  }
}

export async function post<Reply>(url: string, body: FormData): Promise<Reply> {
  const send = () => {
    body.set("csrfmiddlewaretoken", control("csrfmiddlewaretoken").value);
    return fetch(url, { method: "POST", body });
  };
  let response = await send().catch(() => fail("The server cannot be reached, or a side file has moved."));
  if (response.status === 403) {
    // Signing in again, in another tab, changes the token.
    const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    const token = page.querySelector<HTMLInputElement>("[name=csrfmiddlewaretoken]");
    control("csrfmiddlewaretoken").value = token?.value ?? "";
    response = await send();
  }
  if (response.redirected) fail("You are signed out. Sign in in another tab, then press the button again.");
  if (response.status === 413) fail("The side files are over the limit. Make the larger table the dataset.");
  const reply = await response.json().catch(() => fail(`The server answered ${response.status}.`));
  if (!response.ok) throw new Refused(reply.errors);
  return reply;
}

function fail(message: string): never {
  throw new Refused({ __all__: [message] });
}

export function clearErrors(form: HTMLElement): void {
  for (const list of form.querySelectorAll(".errorlist")) list.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
}

/** Each message goes under its field, and the rest into `general`. */
export function showErrors(form: HTMLElement, errors: Record<string, string[]>, general: HTMLElement): void {
  for (const [name, messages] of Object.entries(errors)) {
    const input = form.querySelector(`[name="${name}"]`);
    const field = input?.closest(".field");
    if (!input || !field || field.closest("[hidden]")) {
      general.append(...messages.map(notice));
      continue;
    }
    const list = Object.assign(document.createElement("p"), { className: "errorlist", role: "alert" });
    list.textContent = messages.join(" ");
    field.append(list);
    input.ariaInvalid = "true";
    field.closest("details")?.setAttribute("open", "");
  }
  const first = form.querySelector(".errorlist");
  (first ?? general).scrollIntoView({ block: "nearest" });
  first?.parentElement?.querySelector<HTMLElement>("[aria-invalid]")?.focus();
}
