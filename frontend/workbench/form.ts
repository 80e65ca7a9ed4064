/** The page on which a job is made: examples, parameters, Try and Start. */

import { Editor } from "./editor.ts";
import { byId, clearErrors, control, post, Refused, showErrors, urlFor } from "./page.ts";
import { Source } from "./source.ts";

interface Example {
  name: string;
  title: string;
  description: string;
  purpose: string;
  code: string;
  params: Record<string, string>;
  records: number | null;
}

interface Tried {
  html: string;
  error: string;
  line: number | null;
}

export function runWorkbench(form: HTMLFormElement): void {
  const code = byId<HTMLTextAreaElement>("id_code");
  const editor = new Editor(code, () => byId("try").click());
  const source = new Source(form);
  const examples: Example[] = JSON.parse(byId("examples").textContent!);
  let example: Example | undefined;
  let unedited = code.value;

  /** Posts the form once any upload has ended. The page stays as it is, whatever the answer. */
  function onPress<Reply>(
    id: string,
    url: string,
    messages: HTMLElement,
    done: (reply: Reply) => void,
  ): void {
    const button = byId(id);
    button.onclick = async () => {
      if (button.ariaBusy) return;
      button.ariaBusy = "true";
      messages.replaceChildren();
      clearErrors(form);
      try {
        await source.settle();
        done(await post<Reply>(url, new FormData(form)));
      } catch (error) {
        showErrors(form, error instanceof Refused ? error.errors : { __all__: [String(error)] }, messages);
      }
      // Start stays busy while its job's page loads, so that a second click cannot make a second job.
      if (onbeforeunload) button.ariaBusy = null;
    };
  }

  onbeforeunload = (event) => {
    if (code.value !== unedited || !byId("upload").hidden) event.preventDefault();
  };
  onpageshow = ({ persisted }) => persisted && location.reload();
  form.onsubmit = (event) => event.preventDefault();
  onPress<Tried>("try", urlFor("try"), byId("trial"), ({ html, error, line }) => {
    byId("trial").innerHTML = html;
    byId("trial").scrollIntoView({ block: "nearest" });
    editor.markError(line, error);
  });
  onPress<{ url: string }>("start", location.pathname, byId("refusal"), ({ url }) => {
    onbeforeunload = null;
    location.assign(url);
  });

  const picker = byId<HTMLSelectElement>("example");
  picker.onchange = () => {
    const last = example;
    example = examples.find(({ name }) => name === picker.value);
    byId("about-example").hidden = !example;
    if (!example) return;
    editor.replace(unedited = example.code);
    byId("trial").replaceChildren();
    byId("example-description").textContent = example.description;
    byId("use-sample").hidden = example.records !== null || source.hasOwnData;
    // What the owner typed stays; what the last example filled in gives way.
    for (const [name, from] of [["name", "title"], ["purpose", "purpose"]] as const) {
      if (["", last?.[from]].includes(control(name).value)) control(name).value = example[from];
    }
    for (const row of [...byId("parameters").children]) {
      const name = row.querySelector("input")!.value;
      if (Object.hasOwn({ ...last?.params, ...example.params }, name)) row.remove();
    }
    for (const [name, value] of Object.entries(example.params)) addParameter(name, value);
    if (example.records !== null && !source.hasOwnData) source.useRange(example.records);
  };
  byId("use-sample").onclick = () => {
    const body = new FormData();
    body.set("example", example!.name);
    source.useSample(example!.title, () => post(urlFor("sample"), body));
  };

  byId("add-parameter").onclick = () => addParameter("", "").focus();
  byId("parameters").onclick = ({ target }) => (target as Element).closest("button")?.parentElement?.remove();

  const showAudience = () => {
    for (const part of form.querySelectorAll<HTMLElement>("[data-audiences]")) {
      part.hidden = !part.dataset.audiences!.split(" ").includes(control("audience").value);
    }
  };
  form.addEventListener("change", showAudience);
  showAudience();
}

function addParameter(name: string, value: string): HTMLElement {
  byId("parameters").append(byId<HTMLTemplateElement>("parameter").content.cloneNode(true));
  const row = byId("parameters").lastElementChild!;
  row.querySelector("textarea")!.value = value;
  return Object.assign(row.querySelector("input")!, { value: name });
}
