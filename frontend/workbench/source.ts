/** The form's data: files that upload as soon as they are dropped, a dataset, or a range. */

import { call, type Dataset } from "../datasets/client.ts";
import { onFilesChosen } from "../datasets/dropzone.ts";
import {
  partitioned,
  type Progress,
  progressInWords,
  retryDataset,
  type Settings,
  uploadDataset,
} from "../datasets/upload.ts";
import { byId, control, notice, urlFor } from "./page.ts";

const AUDIENCES = ["server", "trusted", "public"];

export class Source {
  #settled = Promise.resolve();
  #readWith = "";
  #files: File[] = [];
  #uploaded?: Dataset;
  #upload = new AbortController();
  #previews = 0;

  constructor(private form: HTMLFormElement) {
    onFilesChosen(form.querySelector(".dropzone")!, (files) => this.#take(files));
    form.addEventListener("change", ({ target }) => {
      const { name } = target as HTMLInputElement;
      if (name === "source" || name === "dataset") this.#show();
    });
    byId("read-again").onclick = () => this.#readAgain();
    this.#show();
  }

  /** Resolves once the files are uploaded, and read with the options that the page shows now. */
  async settle(): Promise<void> {
    if (control("source").value !== "files") return;
    await this.#settled;
    if (this.#files.length && this.#readWith !== JSON.stringify(this.#readOptions())) this.#readAgain();
    await this.#settled;
  }

  /** An example's data must not push out what the owner brought. */
  get hasOwnData(): boolean {
    const kind = control("source").value;
    return kind === "files" ? this.#files.length > 0 : kind === "dataset" && control("dataset").value !== "";
  }

  useRange(records: number): void {
    control("source").value = "range";
    control("range").value = String(records);
    this.#show();
  }

  useSample(title: string, make: () => Promise<{ dataset: number }>): void {
    control("source").value = "files";
    this.#replace([], `Sample data for “${title}”`);
    this.#await(async (onProgress, signal) =>
      partitioned(await call("GET", `${(await make()).dataset}/`), onProgress, signal)
    );
  }

  #take(files: File[]): void {
    byId("use-sample").hidden = true;
    const names = files.slice(0, 3).map(({ name }) => name).join(", ");
    this.#replace(files, files.length > 3 ? `${names} and ${files.length - 3} more` : names);
    // Only the server may read them until the job starts, with the audience that its owner has chosen by then.
    const settings = { ...this.#readOptions(), audience: "server" };
    this.#await((onProgress, signal) => uploadDataset(files, settings, onProgress, signal));
  }

  #readAgain(): void {
    const last = this.#uploaded;
    if (last?.state !== "failed") return this.#take(this.#files);
    this.#await((onProgress) => retryDataset(last.id, this.#readOptions(), onProgress));
  }

  #replace(files: File[], label: string): void {
    // Nothing else knows of an upload that this page made. If a job uses it after all, the server keeps it.
    if (this.#uploaded) call("DELETE", `${this.#uploaded.id}/`).catch(() => {});
    this.#uploaded = undefined;
    this.#files = files;
    byId("file-names").textContent = label;
  }

  #await(work: (onProgress: (progress: Progress) => void, signal: AbortSignal) => Promise<Dataset>): void {
    this.#upload.abort();
    const { signal } = this.#upload = new AbortController();
    control("uploaded").value = "";
    this.#show();
    const finish = (dataset?: Dataset) => {
      this.#uploaded = dataset ?? this.#uploaded;
      control("uploaded").value = String(this.#uploaded?.id ?? "");
      byId("upload").hidden = true;
      byId("read-again").hidden = !this.#files.length;
      if (dataset?.state !== "ready") byId<HTMLDetailsElement>("reading").open = true;
    };
    showProgress({ phase: "uploading", done: 0, total: 0 });
    this.#readWith = JSON.stringify(this.#readOptions());
    this.#settled = work((progress) => signal.aborted || showProgress(progress), signal).then((dataset) => {
      if (signal.aborted) return;
      finish(dataset);
      return this.#show();
    }, (error: Error) => {
      if (signal.aborted) return;
      finish();
      byId("preview").replaceChildren(notice(error.message));
    });
  }

  #readOptions(): Settings {
    const inputs = [...byId("reading").querySelectorAll<HTMLInputElement>("[name]")];
    const given = inputs.filter(({ value, type }) => value || type === "text");
    return Object.fromEntries(
      given.map(({ name, type, checked, value }) => [name, type === "checkbox" ? checked : value]),
    );
  }

  async #show(): Promise<void> {
    const kind = control("source").value;
    for (const part of this.form.querySelectorAll<HTMLElement>("[data-source]")) {
      part.hidden = part.dataset.source !== kind;
    }
    const option = kind === "dataset" ? byId<HTMLSelectElement>("id_dataset").selectedOptions[0] : undefined;
    this.#limitAudience(option);
    const id = kind === "files" ? control("uploaded").value : option?.value;
    const turn = ++this.#previews;
    byId("preview").replaceChildren();
    if (!id) return;
    const url = `${urlFor("preview")}?dataset=${id}`;
    const html = await fetch(url, { redirect: "error" }).then((r) => r.ok ? r.text() : "", () => "");
    if (turn !== this.#previews) return;
    byId("preview").innerHTML = html;
    if (byId("preview").querySelector("[data-partitioning]")) {
      setTimeout(() => turn === this.#previews && this.#show(), 1000);
    }
  }

  #limitAudience(dataset?: HTMLOptionElement): void {
    const widest = AUDIENCES.indexOf(dataset?.dataset.audience ?? "public");
    for (const radio of this.form.querySelectorAll<HTMLInputElement>("[name=audience]")) {
      radio.disabled = AUDIENCES.indexOf(radio.value) > widest;
      radio.checked &&= !radio.disabled;
    }
    byId("audience-limit").hidden = widest === AUDIENCES.length - 1;
    const link = byId("audience-limit").querySelector("a")!;
    link.href = `${link.dataset.list}${dataset?.value}/change/`;
  }
}

function showProgress({ phase, done, total }: Progress): void {
  const [label, bar] = byId("upload").children as unknown as [HTMLElement, HTMLProgressElement];
  byId("upload").hidden = false;
  label.textContent = progressInWords({ phase, done, total });
  bar.value = total && done / total;
}
