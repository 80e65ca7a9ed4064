/** The words in which a failure reaches a job's owner. */

export const JOB_FILE = "job.js";
const JOB_FRAME = /\bjob\.js:(\d+):\d+/;
const PREVIEW_LENGTH = 200;

/** A broken rule of the job contract, in words that are the same in every engine. */
export class Fault extends Error {}

/** A fault of the job as a whole, which skipping the record would only hide. */
export class FatalFault extends Fault {}

/** Shortens `text`, and rids it of what a database or a terminal cannot hold. */
export function clip(text: string, length = PREVIEW_LENGTH): string {
  const short = text.length > length ? `${text.slice(0, length)}…` : text;
  return short.toWellFormed().replaceAll("\0", "\\0");
}

/** Any value as text, for `console.log` and for messages. */
export function show(value: unknown): string {
  if (value instanceof Error) return `${value.name}: ${value.message}`;
  if (typeof value !== "object" || value === null) return String(value);
  try {
    return JSON.stringify(value, (_, inner) => {
      if (inner instanceof Map || inner instanceof Set) return [...inner];
      const lost = inner === undefined || typeof inner === "bigint" ||
        (typeof inner === "number" && !Number.isFinite(inner));
      return lost ? String(inner) : inner;
    });
  } catch {
    return Object.prototype.toString.call(value);
  }
}

export function preview(value: unknown): string {
  return clip(typeof value === "string" ? JSON.stringify(clip(value)) : show(value));
}

export function causeOf(error: unknown): string {
  return clip(error instanceof Fault ? error.message : show(error), 1000);
}

/** The cause without an engine's own wording, since skipped records are compared between workers. */
export function portableCauseOf(error: unknown): string {
  const worded = [TypeError, RangeError, SyntaxError, ReferenceError, URIError, WebAssembly.RuntimeError];
  return worded.some((kind) => error instanceof kind) ? (error as Error).name : clip(causeOf(error));
}

/** Whether the error says more about the worker's memory or stack than about the record. */
export function isExhaustion(error: unknown): boolean {
  return !(error instanceof Fault) &&
    /allocation failed|out of memory|call stack|recursion/i.test(show(error));
}

/** The innermost line of the job's code that the error passed through, or 0. */
export function lineOf(error: unknown): number {
  return error instanceof Error ? Number(JOB_FRAME.exec(String(error.stack))?.[1] ?? 0) : 0;
}

export function linesOf(code: string): string[] {
  return code.split(/\r\n|[\n\r\u2028\u2029]/);
}

export function quoteLine(code: string, line: number): string {
  return `line ${line} of the job: ${clip((linesOf(code)[line - 1] ?? "").trim())}`;
}

export function tooMuchOutput(limit: number): string {
  return `The output for one chunk is over the limit of ${limit / 2 ** 20} MiB. ` +
    "Add a combine, emit less, or add the dataset with a smaller --chunk-size.";
}
