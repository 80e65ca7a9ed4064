/** The canvas of cells. It draws only the rows in view, and a run of like cells as one rectangle. */

import { type Cells, drawTile, LOOKS } from "./cells.ts";
import { onThemeChange, themeColour } from "./theme.ts";

const PITCHES = [1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 17, 20, 24, 28, 34, 44];
const VIEW_HEIGHT = 440;

export class Grid {
  selected = -1;
  /** The cell that the shared scan has reached. */
  cursor: number | null = null;

  #canvas: HTMLCanvasElement;
  #zoom = 0;
  #pitch = 0;
  #columns = 1;
  #tiles = new Map<string, CanvasPattern | string>();
  #frame = 0;

  constructor(private view: HTMLElement, private cells: Cells, private onSelect: (cell: number) => void) {
    this.#canvas = view.querySelector("canvas")!;
    new ResizeObserver(() => this.redraw()).observe(view);
    onThemeChange(() => {
      this.#tiles.clear();
      this.redraw();
    });
    view.addEventListener("scroll", () => this.redraw());
    view.addEventListener("keydown", (event) => this.#press(event));
    this.#canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      const place = (pixels: number) => Math.floor(pixels * devicePixelRatio / this.#pitch);
      const cell = place(offsetY + view.scrollTop) * this.#columns + place(offsetX);
      if (cell < cells.text.length) this.select(cell);
    });
  }

  select(cell: number): void {
    if (cell < 0) return;
    this.selected = cell;
    this.#reveal(cell);
    this.onSelect(cell);
  }

  zoom(steps: number): void {
    const fitting = this.#fittingStep();
    this.#zoom = Math.max(0, Math.min(this.#zoom + steps, PITCHES.length - 1 - fitting));
    const top = Math.floor(this.view.scrollTop * devicePixelRatio / this.#pitch) * this.#columns;
    this.#layOut();
    this.#reveal(this.selected < 0 ? top : this.selected);
  }

  redraw(): void {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#layOut();
      this.#draw();
    });
  }

  #press(event: KeyboardEvent): void {
    const [total, across] = [this.cells.text.length, this.#columns];
    const moves: Record<string, number> = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -across,
      ArrowDown: across,
      PageUp: -10 * across,
      PageDown: 10 * across,
      Home: -total,
      End: total,
    };
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in moves) this.select(Math.min(Math.max(this.selected + moves[event.key], 0), total - 1));
    else if (["+", "=", "-"].includes(event.key)) this.zoom(event.key === "-" ? -2 : 2);
    else return;
    event.preventDefault();
  }

  #reveal(cell: number): void {
    const height = this.#pitch / devicePixelRatio;
    const top = Math.floor(cell / this.#columns) * height;
    const { scrollTop, clientHeight } = this.view;
    if (top < scrollTop || top + height > scrollTop + clientHeight) {
      this.view.scrollTop = top - clientHeight / 2;
    }
    this.redraw();
  }

  /** The largest cells at which the whole job is in view. */
  #fittingStep(): number {
    const fits = (pitch: number) =>
      Math.floor(this.view.clientWidth / pitch) * Math.floor(VIEW_HEIGHT / pitch) >= this.cells.text.length;
    return Math.max(PITCHES.findLastIndex(fits), 0);
  }

  #layOut(): void {
    const step = Math.min(this.#fittingStep() + this.#zoom, PITCHES.length - 1);
    // Whole device pixels keep the cells crisp on any screen.
    const pitch = Math.max(Math.floor(PITCHES[step] * devicePixelRatio), 1);
    if (pitch !== this.#pitch) this.#tiles.clear();
    this.#pitch = pitch;
    this.#columns = Math.max(Math.floor(this.view.clientWidth * devicePixelRatio / pitch), 1);
    const height = Math.ceil(this.cells.text.length / this.#columns) * pitch;
    const canvas = this.#canvas;
    canvas.width = this.#columns * pitch;
    canvas.height = Math.min(height, Math.floor(VIEW_HEIGHT * devicePixelRatio));
    canvas.style.width = `${canvas.width / devicePixelRatio}px`;
    canvas.parentElement!.style.height = `${height / devicePixelRatio}px`;
    this.view.style.maxHeight = `${VIEW_HEIGHT}px`;
  }

  #draw(): void {
    const pen = this.#canvas.getContext("2d")!;
    const [pitch, columns, { text }] = [this.#pitch, this.#columns, this.cells];
    if (!this.#tiles.size) {
      for (const [kind, { colour }] of Object.entries(LOOKS)) {
        // The smallest cells have no gap to draw, and a plain colour is far quicker than a pattern.
        const fill = pitch < 4 ? themeColour(colour) : pen.createPattern(drawTile(kind, pitch), "repeat")!;
        this.#tiles.set(kind, fill);
      }
    }
    const scrolled = Math.round(this.view.scrollTop * devicePixelRatio);
    const corner = (cell: number) => [cell % columns * pitch, Math.floor(cell / columns) * pitch] as const;
    const end = Math.min(Math.ceil((scrolled + this.#canvas.height) / pitch) * columns, text.length);
    pen.translate(0, -scrolled);
    for (let start = Math.floor(scrolled / pitch) * columns, stop; start < end; start = stop) {
      for (stop = start + 1; stop % columns && text[stop] === text[start];) stop++;
      pen.fillStyle = this.#tiles.get(text[start])!;
      pen.fillRect(...corner(start), (stop - start) * pitch, pitch);
    }
    const line = 2 * devicePixelRatio;
    pen.fillStyle = pen.strokeStyle = themeColour("--body-loud-color");
    if (this.cursor !== null) {
      const [x, y] = corner(this.cursor);
      pen.fillRect(Math.max(x - line, 0), y - line, line, pitch + line);
    }
    if (this.selected >= 0) {
      const [x, y] = corner(this.selected);
      const side = Math.max(pitch - Math.round(pitch / 9) - line, 4 * line);
      const inset = (pitch - Math.round(pitch / 9) - side) / 2;
      pen.lineWidth = line;
      pen.strokeRect(x + inset, y + inset, side, side);
    }
  }
}
