/** How each kind of cell looks. The characters are those of `apps/jobs/cells.py`. */

import { themeColour } from "./theme.ts";

/** Marks are paths on a square of 16, so that colour is never the only signal. */
export const LOOKS: Record<string, { colour: string; mark: string; ink?: string }> = {
  w: { colour: "--cell-waiting", mark: "" },
  c: { colour: "--cell-computing", mark: "M6.5 5.5l4 2.5-4 2.5z" },
  k: { colour: "--cell-checking", mark: "M5 6.3h6M5 9.7h6", ink: "--body-fg" },
  d: { colour: "--cell-done", mark: "M4.8 8.3l2.2 2.2 4.2-4.8" },
  f: { colour: "--cell-failed", mark: "M5.2 5.2l5.6 5.6m0-5.6l-5.6 5.6" },
};

/** One cell and the gap after it, `pitch` device pixels wide. */
export function drawTile(kind: string, pitch: number, canvas = document.createElement("canvas")) {
  const { colour, mark, ink } = LOOKS[kind];
  const side = pitch - Math.max(1, Math.round(pitch / 9));
  canvas.width = canvas.height = pitch;
  const pen = canvas.getContext("2d")!;
  pen.fillStyle = themeColour(colour);
  pen.roundRect(0, 0, side, side, side < 6 ? 0 : side / 6);
  pen.fill();
  if (side >= 7) {
    pen.scale(side / 16, side / 16);
    pen.strokeStyle = ink ? themeColour(ink) : "#fff";
    pen.lineWidth = Math.max(1.4, 18 / side);
    pen.lineCap = pen.lineJoin = "round";
    pen.stroke(new Path2D(mark));
  }
  return canvas;
}

/** The grid as the socket describes it: a length, and stretches of cells that changed. */
export class Cells {
  text = "";

  apply(total: number, changes: [start: number, cells: string][]): void {
    let [next, end] = ["", 0];
    for (const [start, cells] of changes) {
      next += this.text.slice(end, start) + cells;
      end = start + cells.length;
    }
    this.text = next + this.text.slice(end, total);
  }

  count(kind: string): number {
    const code = kind.charCodeAt(0);
    let found = 0;
    for (let i = 0; i < this.text.length; i++) if (this.text.charCodeAt(i) === code) found++;
    return found;
  }

  /** The next cell of that kind, wrapping round, or -1. */
  nextOf(kind: string, after: number): number {
    const later = this.text.indexOf(kind, after + 1);
    return later < 0 ? this.text.indexOf(kind) : later;
  }
}
