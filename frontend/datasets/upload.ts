/** Uploads files in pieces, goes on where an earlier try stopped, and waits for partitioning. */

import { call, type Dataset, persist, Refusal, sleep } from "./client.ts";
import { sizeInWords } from "./dropzone.ts";

export type { Dataset };
export type Settings = Record<string, string | number | boolean | null | undefined>;

export interface Progress {
  phase: "uploading" | "partitioning";
  done: number;
  total: number;
}
export type OnProgress = (progress: Progress) => void;

const PIECES_AT_ONCE = 3;

export function progressInWords({ phase, done, total }: Progress): string {
  const doing = phase === "uploading" ? "Uploading" : "Cutting into chunks";
  return total ? `${doing}: ${sizeInWords(done)} of ${sizeInWords(total)}` : `${doing}…`;
}

/** Resolves once the dataset is ready or has failed. */
export async function uploadDataset(
  files: File[],
  settings: Settings,
  onProgress: OnProgress,
  signal?: AbortSignal,
): Promise<Dataset> {
  const announced = files.map(({ name, size }) => ({ name, size }));
  const memo = `barnraise-upload ${JSON.stringify([announced, files.map((f) => f.lastModified), settings])}`;
  const dataset = await unfinished(localStorage.getItem(memo)) ??
    await call<Dataset>("POST", "", { ...settings, files: announced }, signal);
  localStorage.setItem(memo, String(dataset.id));
  const settled = await resumeUpload(dataset, files, onProgress, signal);
  localStorage.removeItem(memo);
  return settled;
}

async function unfinished(id: string | null): Promise<Dataset | undefined> {
  if (id === null) return;
  try {
    const dataset = await call("GET", `${id}/`);
    if (dataset.state === "uploading") return dataset;
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 404)) throw error;
  }
}

/** Sends the pieces that the dataset lacks. `files` are in the dataset's order. */
export async function resumeUpload(
  dataset: Dataset,
  files: File[],
  onProgress: OnProgress,
  signal?: AbortSignal,
): Promise<Dataset> {
  const { id, piece_size: step, upload_size: total } = dataset;
  const queue = dataset.files.flatMap(({ number, missing }) =>
    missing.map((piece) => ({
      path: `${id}/files/${number}/pieces/${piece}/`,
      name: files[number].name,
      bytes: files[number].slice(piece * step, (piece + 1) * step),
    }))
  ).reverse();
  let done = queue.reduce((rest, piece) => rest - piece.bytes.size, total);
  onProgress({ phase: "uploading", done, total });

  async function send(): Promise<void> {
    while (queue.length) {
      const { path, name, bytes } = queue.pop()!;
      await persist(async () => {
        // Without this, a file that has changed would look like a network that is down.
        await bytes.slice(0, 1).arrayBuffer().catch(() => {
          throw new Error(`${name} cannot be read: it is a folder, or it has changed. Choose it again.`);
        });
        await call("PUT", path, bytes, signal);
      });
      done += bytes.size;
      onProgress({ phase: "uploading", done, total });
    }
  }

  await Promise.all(Array.from({ length: PIECES_AT_ONCE }, send)).finally(() => queue.length = 0);
  return partitioned(await persist(() => call("POST", `${id}/finish/`, {}, signal)), onProgress, signal);
}

export async function retryDataset(id: number, options: Settings, onProgress: OnProgress): Promise<Dataset> {
  return partitioned(await call("POST", `${id}/retry/`, options), onProgress);
}

export async function partitioned(
  dataset: Dataset,
  onProgress: OnProgress,
  signal?: AbortSignal,
): Promise<Dataset> {
  for (let pause = 30; dataset.state === "partitioning"; pause = Math.min(pause * 1.5, 500)) {
    onProgress({ phase: "partitioning", done: dataset.read_size, total: dataset.upload_size });
    await sleep(pause);
    dataset = await persist(() => call("GET", `${dataset.id}/`, undefined, signal));
  }
  return dataset;
}
