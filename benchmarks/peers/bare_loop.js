// Hits per month over some stored chunks, with nothing round the loop. Prints each month and its count.
import { gunzipSync } from "node:zlib";

const hits = new Map();
for (const path of Deno.args) {
  const lines = gunzipSync(Deno.readFileSync(path), { chunkSize: 1 << 23 }).toString().split("\n");
  for (let i = 0; i < lines.length - 1; i++) {
    const month = lines[i].match(/\[\d+\/(\w+)\//)[1];
    hits.set(month, (hits.get(month) ?? 0) + 1);
  }
}
for (const [month, count] of hits) console.log(`${month} ${count}`);
