/** The script that the Deno process runs in each job's fresh context, before any of the job's code. */

import { removeHostApis } from "./globals.ts";
import type { Host } from "./job.ts";
import { Realm } from "./realm.ts";

/** An error raised in the host's own context would hand job code that context's prototypes. */
function shield<A, B, R>(call: (a: A, b: B) => R): (a?: A, b?: B) => R {
  return (a, b) => {
    try {
      return call(a!, b!);
    } catch {
      throw new RangeError("Maximum call stack size exceeded");
    }
  };
}

function open(program: string, host: Host): Realm {
  removeHostApis();
  // Deno builds the arguments of this hook outside the context.
  Object.defineProperty(Error, "prepareStackTrace", {
    value: undefined,
    writable: false,
    configurable: false,
  });
  Object.defineProperty(globalThis, "Error", { value: Error, writable: false, configurable: false });
  return new Realm(program, {
    evaluate: shield(host.evaluate),
    now: shield(host.now),
    sideFileSize: shield(host.sideFileSize),
    copySideFile: shield(host.copySideFile),
    sideFileText: shield(host.sideFileText),
    report: shield(host.report),
  });
}

Object.assign(globalThis, { openRealm: open });
