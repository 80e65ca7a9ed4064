/** Reading a chunk's records one at a time, as `map` sees them. */

import { clip, FatalFault, preview } from "./faults.ts";
import type { Host } from "./job.ts";
import type { Piece } from "./messages.ts";
import type { Key } from "./values.ts";

export abstract class Records {
  /** The place within the chunk of the record in hand. */
  index = -1;

  constructor(protected piece: Piece) {}

  abstract next(): unknown;
  /** The record in hand, as it was before `map` could alter it. */
  abstract current(): unknown;
  abstract get line(): number;

  skip(count: number): void {
    this.index += count;
  }

  rewind(): void {
    this.index--;
  }

  subject(): Key {
    return this.piece.firstRecord + this.index;
  }

  where(): string {
    return `line ${this.line} of ${clip(this.piece.file)}: ${preview(this.current())}`;
  }
}

class Numbers extends Records {
  next(): number {
    return this.piece.firstRecord + ++this.index;
  }

  current(): number {
    return this.piece.firstRecord + this.index;
  }

  get line(): number {
    return this.current() + 1;
  }

  override where(): string {
    return `record ${this.current()}`;
  }
}

/** The records that a job's `init` made of a chunk. */
export class Listed extends Records {
  constructor(piece: Piece, private records: unknown[]) {
    super(piece);
  }

  next(): unknown {
    return this.records[++this.index];
  }

  current(): unknown {
    return this.records[this.index];
  }

  get line(): number {
    return this.piece.firstLine;
  }

  override subject(): Key {
    return [this.piece.firstRecord, this.index];
  }

  override where(): string {
    return `record ${this.index} of those that init made of ${chunkName(this.piece)}: ${
      preview(this.current())
    }`;
  }
}

export function chunkName(piece: Piece): string {
  return `the chunk from line ${piece.firstLine} of ${clip(piece.file)}`;
}

class Lines extends Records {
  protected from = 0;
  protected to = -1;
  /** Empty lines passed over, which in csv and jsonl only keep the line numbers true. */
  private padding = 0;
  private padded: boolean;

  constructor(piece: Piece, protected text: string) {
    super(piece);
    this.padded = piece.format !== "lines";
  }

  private move(): void {
    let from = this.to + 1;
    let to = this.text.indexOf("\n", from);
    for (; to === from && this.padded; to = this.text.indexOf("\n", ++from)) this.padding++;
    if (to < 0) {
      throw new FatalFault(`Records are missing from ${chunkName(this.piece)}. Add the dataset again.`);
    }
    this.from = from;
    this.to = to;
    this.index++;
  }

  next(): unknown {
    this.move();
    return this.current();
  }

  current(): unknown {
    return this.text.slice(this.from, this.to);
  }

  get line(): number {
    return this.piece.firstLine + this.index + this.padding;
  }

  override skip(count: number): void {
    for (let i = 0; i < count; i++) this.move();
  }

  override rewind(): void {
    super.rewind();
    this.to = this.from - 1;
  }
}

class JsonLines extends Lines {
  override current(): unknown {
    return JSON.parse(this.text.slice(this.from, this.to));
  }
}

interface RowMakers {
  fromCells(cells: string[]): object;
  fromText(text: string, from: number): object;
}

const rowMakers = new Map<string, RowMakers>();

/** Object literals written for one header, which engines fill several times faster than a loop could. */
function rowMakersFor(columns: string[], host: Host): RowMakers {
  const header = JSON.stringify(columns);
  if (!rowMakers.has(header)) {
    const literal = (cell: (i: number) => string) =>
      columns.map((name, i) => `${name === "__proto__" ? `["${name}"]` : JSON.stringify(name)}: ${cell(i)}`);
    const source = `({
      fromCells: (cells) => ({${literal((i) => `cells[${i}]`)}}),
      fromText(text, from) {
        let to = from - 1;
        return {${literal(() => `text.slice(from = to + 3, to = text.indexOf('"', from))`)}};
      },
    })`;
    rowMakers.set(header, host.evaluate(source, "rows") as RowMakers);
  }
  return rowMakers.get(header)!;
}

/** Each line is a compact JSON array with a string for every column. */
class Rows extends Lines {
  private nextEscape = -1;

  constructor(piece: Piece, text: string, private makers: RowMakers) {
    super(piece, text);
  }

  override current(): unknown {
    const { text, from, to } = this;
    if (this.nextEscape < from) {
      const found = text.indexOf("\\", from);
      this.nextEscape = found < 0 ? text.length : found;
    }
    // Without a backslash, every cell lies as it is between two quotes.
    if (this.nextEscape > to) return this.makers.fromText(text, from);
    return this.makers.fromCells(JSON.parse(text.slice(from, to)));
  }
}

export function recordsOf(piece: Piece, text: string, host: Host): Records {
  if (piece.format === "range") return new Numbers(piece);
  if (piece.format === "csv") return new Rows(piece, text, rowMakersFor(piece.columns, host));
  return piece.format === "jsonl" ? new JsonLines(piece, text) : new Lines(piece, text);
}
