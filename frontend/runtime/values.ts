/** What may be a key or a value, and private copies of both. */

import { Fault } from "./faults.ts";

export type Key = string | number | (string | number)[];
export type Value = null | boolean | number | string | Value[] | { [field: string]: Value };

function nameOf(value: unknown): string {
  if (typeof value === "object" && value !== null) {
    const kind = Object.getPrototypeOf(value)?.constructor?.name || "Object";
    return `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
  }
  return ["function", "symbol", "bigint"].includes(typeof value) ? `a ${typeof value}` : String(value);
}

function keyElement(element: unknown, verb: string): string | number {
  if (typeof element === "string") return element;
  // Adding 0 turns -0 into 0, as JSON would on the way to the reducer.
  if (typeof element === "number" && element - element === 0) return element + 0;
  throw new Fault(
    `The key ${verb} ${nameOf(element)}. A key must be a string, a finite number, or an array of those.`,
  );
}

export function snapshotKey(key: unknown): Key {
  if (!Array.isArray(key)) return keyElement(key, "is");
  const copy = new Array(key.length);
  for (let i = 0; i < key.length; i++) copy[i] = keyElement(key[i], "holds");
  return copy;
}

/** Carries the path to something that is not JSON up through the levels of a value. */
class Misfit {
  path = "";
  constructor(readonly what: unknown, readonly tooDeep = false) {}
}

function copyField(value: unknown, field: string | number, depth: number): Value {
  try {
    return copy(value, depth);
  } catch (error) {
    if (error instanceof Misfit) {
      error.path = (typeof field === "number" ? `[${field}]` : `.${field}`) + error.path;
    }
    throw error;
  }
}

/** Whether `value` is a string or a number that JSON keeps as it is. */
export function isPlain(value: unknown): value is string | number {
  return typeof value === "number" ? value - value === 0 && !Object.is(value, -0) : typeof value === "string";
}

function copy(value: unknown, depth: number): Value {
  if (isPlain(value) || typeof value === "boolean" || value === null) return value;
  if (value === 0) return 0;
  if (typeof value !== "object") throw new Misfit(value);
  if (depth === 0) throw new Misfit(value, true);
  if (Array.isArray(value)) {
    const items = new Array(value.length);
    for (let i = 0; i < items.length; i++) {
      const item = value[i];
      items[i] = isPlain(item) ? item : copyField(item, i, depth - 1);
    }
    return items;
  }
  // Reading `constructor` is much the quicker test, but a field of that name can hide it.
  if (value.constructor !== Object) {
    const prototype = Object.getPrototypeOf(value);
    if (prototype !== Object.prototype && prototype !== null) throw new Misfit(value);
  }
  const fields: Record<string, Value> = { ...value };
  for (const name in fields) {
    const field = fields[name];
    if (!isPlain(field) && Object.hasOwn(fields, name)) fields[name] = copyField(field, name, depth - 1);
  }
  return fields;
}

/** A deep copy of `value`, which must be JSON. `subject` names it in the refusal. */
export function snapshot(value: unknown, nesting: number, subject: string): Value {
  if (isPlain(value)) return value;
  try {
    return copy(value, nesting);
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    if (error.tooDeep) throw new Fault(`${subject} holds itself, or is nested over ${nesting} levels deep.`);
    const found = error.path ? `holds ${nameOf(error.what)} at ${error.path}` : `is ${nameOf(error.what)}`;
    throw new Fault(
      `${subject} ${found}. A value must be JSON: null, a boolean, a finite number, a string, ` +
        "or arrays and plain objects of those.",
    );
  }
}
