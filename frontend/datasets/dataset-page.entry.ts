/** The admin's pages for a new dataset, for one whose upload stopped, and for one being partitioned. */

import { call } from "./client.ts";
import { onFilesChosen, sizeInWords } from "./dropzone.ts";
import {
  partitioned,
  type Progress,
  progressInWords,
  resumeUpload,
  type Settings,
  uploadDataset,
} from "./upload.ts";

const form = document.querySelector<HTMLFormElement>("#dataset_form")!;
const panel = document.querySelector<HTMLElement>("#dataset-upload");

function part<Kind extends HTMLElement>(selector: string): Kind {
  return form.querySelector<Kind>(selector)!;
}

function showProgress({ phase, done, total }: Progress): void {
  part("#upload-progress").hidden = false;
  part<HTMLProgressElement>("#upload-progress progress").value = total ? done / total : 0;
  part("#upload-progress output").textContent = progressInWords({ phase, done, total });
  onbeforeunload = phase === "uploading" ? (event) => event.preventDefault() : null;
}

/** Runs `work` with the buttons off, then opens the page that it names, or shows why it failed. */
async function attend(work: () => Promise<string>): Promise<void> {
  const buttons = form.querySelectorAll<HTMLInputElement>("[type=submit], [type=file]");
  const problem = part("#upload-problem");
  problem.hidden = true;
  part("#dataset-upload").scrollIntoView({ block: "center" });
  for (const button of buttons) button.disabled = true;
  try {
    const page = await work().finally(() => onbeforeunload = null);
    location.replace(page);
  } catch (error) {
    problem.textContent = (error as Error).message;
    problem.hidden = false;
    for (const button of buttons) button.disabled = false;
  }
}

function settings(): Settings {
  const fields = [...new FormData(form)].filter(([name, value]) => value && name !== "csrfmiddlewaretoken");
  const given: Settings = Object.fromEntries(fields.map(([name, value]) => [name, String(value)]));
  // The API knows groups by name.
  for (const group of ["trusted_group", "shared_with"]) {
    if (given[group]) given[group] = part<HTMLSelectElement>(`[name=${group}]`).selectedOptions[0].label;
  }
  return given;
}

function offerNew(): void {
  let files: File[] = [];
  const range = part<HTMLInputElement>("[name=range]");
  function choose(chosen: File[]): void {
    files = chosen;
    const names = files.slice(0, 5).map((file) => file.name).join(", ");
    const more = files.length > 5 ? ` and ${files.length - 5} more` : "";
    const size = sizeInWords(files.reduce((sum, file) => sum + file.size, 0));
    part("#chosen-files").textContent = files.length ? `${names}${more} (${size})` : "";
  }
  onFilesChosen(part(".dropzone"), (chosen) => {
    choose(chosen);
    range.value = "";
  });
  range.addEventListener("input", () => choose([]));
  form.addEventListener("submit", (event) => {
    if (!files.length) return;
    event.preventDefault();
    attend(async () => {
      if (!settings().audience) throw new Error("Choose the audience: who may read this data.");
      return `../${(await uploadDataset(files, settings(), showProgress)).id}/change/`;
    });
  });
}

function offerResume(id: string): void {
  onFilesChosen(part(".dropzone"), (chosen) =>
    attend(async () => {
      const dataset = await call("GET", `${id}/`);
      const files = dataset.files.map(({ name, size }) => {
        const file = chosen.find((file) => file.name === name && file.size === size);
        if (!file) throw new Error(`Choose the same files as before. ${name} is missing or has changed.`);
        return file;
      });
      await resumeUpload(dataset, files, showProgress);
      return location.href;
    }));
}

async function awaitChunks(id: string): Promise<void> {
  await partitioned(await call("GET", `${id}/`), showProgress);
  location.reload();
}

const { state, dataset: id = "" } = panel?.dataset ?? {};
if (state === "new") offerNew();
if (state === "uploading") offerResume(id);
if (state === "partitioning") awaitChunks(id);
