/** The datasets API, as a signed-in page calls it. */

export interface Dataset {
  id: number;
  name: string;
  state: "uploading" | "partitioning" | "ready" | "failed";
  error: string;
  format: string;
  audience: string;
  records: number;
  chunks: number;
  upload_size: number;
  read_size: number;
  piece_size: number;
  files: { number: number; name: string; size: number; missing: number[] }[];
}

/** The server said no, and would say so again. */
export class Refusal extends Error {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

/** The network or the server is down for now. */
class Outage extends Error {}

const RETRY_SECONDS = [0.5, 1, 2, 4, 8, 15, 30, 30, 30];

export async function call<Reply = Dataset>(
  method: string,
  path: string,
  body?: Blob | object,
  signal?: AbortSignal,
): Promise<Reply> {
  const token = document.querySelector<HTMLInputElement>("[name=csrfmiddlewaretoken]")?.value ?? "";
  const isBytes = body instanceof Blob;
  const response = await fetch(`/api/v1/datasets/${path}`, {
    method,
    signal,
    headers: {
      "X-CSRFToken": token,
      "Content-Type": isBytes ? "application/octet-stream" : "application/json",
    },
    body: isBytes ? body : JSON.stringify(body),
  }).catch(() => {
    signal?.throwIfAborted();
    throw new Outage("The server cannot be reached. Try again: an upload goes on where it stopped.");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  const message = reply?.detail ?? (reply ? describe(reply) : `The server answered ${response.status}.`);
  throw [500, 502, 503, 504].includes(response.status)
    ? new Outage(message)
    : new Refusal(message, response.status);
}

/** For requests that may be repeated: it outlasts a server's restart or a change of network. */
export async function persist<Reply>(request: () => Promise<Reply>): Promise<Reply> {
  for (const seconds of RETRY_SECONDS) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
    }
    await sleep(seconds * 1000 * (0.5 + Math.random()));
  }
  return request();
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

function describe(errors: unknown): string {
  if (Array.isArray(errors)) return errors.map(describe).join(" ");
  if (typeof errors !== "object" || errors === null) return String(errors);
  return Object.entries(errors)
    .map(([field, error]) => (field === "non_field_errors" ? "" : `${field}: `) + describe(error))
    .join(" ");
}
