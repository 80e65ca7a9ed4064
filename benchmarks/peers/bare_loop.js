// A job's own map and combine over some stored chunks of lines, with nothing round the loop. Prints each pair.
import { gunzipSync } from "node:zlib";

const [code, ...chunks] = Deno.args;
const { map, combine } = new Function(`${code}; return { map, combine };`)();
const folds = new Map();

function emit(key, value) {
  const before = folds.get(key);
  folds.set(key, before === undefined ? value : combine(before, value));
}

for (const path of chunks) {
  const lines = gunzipSync(Deno.readFileSync(path), { chunkSize: 1 << 23 }).toString().split("\n");
  for (let i = 0; i < lines.length - 1; i++) map(lines[i], emit);
}
console.log([...folds].map(([key, value]) => JSON.stringify({ key, value })).join("\n"));
