/** Leaves a job the globals of the JavaScript language, and none of its host's. */

const LANGUAGE = new Set(
  `Object Function Array Number Boolean String Symbol BigInt Date Promise RegExp Map Set WeakMap WeakSet WeakRef
  FinalizationRegistry Iterator Proxy Reflect JSON Math Intl Temporal Atomics WebAssembly ArrayBuffer DataView
  SharedArrayBuffer DisposableStack AsyncDisposableStack Error AggregateError EvalError RangeError ReferenceError
  SyntaxError TypeError URIError SuppressedError Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array
  Int32Array Uint32Array BigInt64Array BigUint64Array Float16Array Float32Array Float64Array Infinity NaN undefined
  globalThis parseFloat parseInt isFinite isNaN decodeURI decodeURIComponent encodeURI encodeURIComponent escape
  unescape eval console`.split(/\s+/),
);

/** The sandbox is what keeps a job in. This denies it timers and Workers, by which it could outrun its pacing. */
export function removeHostApis(): void {
  for (let owner = globalThis; owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const name of Object.getOwnPropertyNames(owner)) {
      if (!LANGUAGE.has(name)) Reflect.deleteProperty(owner, name);
    }
  }
}
