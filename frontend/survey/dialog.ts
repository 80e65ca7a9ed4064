/** The survey: two questions and a comment. */

import { element } from "../volunteer/elements.ts";
import { shadowHost } from "../volunteer/shadow.ts";
import { keepSurveyToken, send } from "./client.ts";

interface Question {
  name: string;
  text: string;
  labels: string[];
}

const STYLE = `
dialog { width: 700px; }
fieldset { display: grid; grid-template-columns: repeat(7, 1fr); gap: 6px; min-width: 0; margin: 0 0 16px; padding: 0; border: 0; }
legend, .comment { margin-bottom: 6px; padding: 0; font-weight: 600; }
fieldset label {
  display: flex; flex-direction: column; align-items: center; gap: 2px; padding: 8px 3px;
  border: 1px solid var(--line); border-radius: 8px; font-size: 12px; line-height: 1.25; text-align: center; cursor: pointer;
}
fieldset b { font-size: 15px; }
fieldset label:hover { background: var(--tint); }
fieldset label:has(:checked) { border-color: var(--link); background: var(--tint); box-shadow: 0 0 0 1px var(--link); }
textarea { display: block; width: 100%; margin: 6px 0 10px; font-weight: 400; resize: vertical; }
.quiet { font-size: 12px; }
[role=alert] { color: var(--bad); }
footer { display: flex; justify-content: end; gap: 8px; }
@media (max-width: 700px) {
  fieldset { grid-template-columns: 1fr; gap: 3px; }
  fieldset label { flex-direction: row; gap: 10px; padding: 6px; font-size: 14px; }
}`;

const STORED = "Your answers are kept with your browser's name, whether you helped, and the page's frame " +
  "rate if it was measured. “Forget me” deletes them.";

function scale({ name, text, labels }: Question): HTMLElement {
  const choices = labels.map((label, index) => {
    const radio = element("input", { type: "radio", name, value: `${index}`, required: "" });
    return element("label", {}, radio, element("b", {}, `${index} `), label);
  });
  return element("fieldset", {}, element("legend", {}, text), ...choices);
}

function circumstances(): Record<string, unknown> {
  const { state, helped, effort } = Barnraise.status();
  const otherwise = { filtered: "filtered", declined: "declined", stopped: "declined" }[state as string];
  return { part: helped ? "helped" : otherwise ?? "unasked", effort, touch: navigator.maxTouchPoints > 1 };
}

/** Shows the survey unless this visitor has answered it. Resolves to whether they have, in the end. */
export async function offerSurvey(frameRate?: number): Promise<boolean> {
  const { questions } = await send<{ questions: Question[] }>("/survey/questions/");
  if (!questions.length) return true;

  const title = "Two quick questions";
  const problem = element("p", { role: "alert" });
  const later = element("button", { type: "button" }, "Not now");
  const submit = element("button", {}, "Send");
  const form = element(
    "form",
    {},
    element("h2", { tabindex: "-1", autofocus: "" }, title),
    ...questions.map(scale),
    element(
      "label",
      { class: "comment" },
      "Anything else? (optional)",
      element("textarea", { name: "comment", maxlength: "2000" }),
    ),
    element("p", { class: "quiet" }, STORED),
    problem,
    element("footer", {}, later, submit),
  );
  const dialog = element("dialog", { "aria-label": title }, form);
  later.onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    const fields = {
      ...Object.fromEntries(new FormData(form)),
      ...circumstances(),
      frame_rate: frameRate?.toFixed(1),
    };
    try {
      keepSurveyToken((await send<{ token: string }>("/survey/answer/", fields)).token);
      dialog.close("answered");
    } catch (error) {
      problem.textContent = (error as Error).message;
      submit.disabled = false;
    }
  };
  const root = shadowHost(STYLE);
  root.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.onclose = resolve);
  root.host.remove();
  return dialog.returnValue === "answered";
}
