/** Draws the game. Everything is in cells, scaled to the canvas's own device pixels. */

import { onThemeChange, themeColour } from "../monitor/theme.ts";
import type { Cell, Game, Rules } from "./game.ts";

const BURST_MS = 450;
const PARTS = ["grass", "mown", "skin", "stripe", "apple", "leaf"] as const;

const between = (from: Cell, to: Cell, share: number): Cell => [
  from[0] + (to[0] - from[0]) * share,
  from[1] + (to[1] - from[1]) * share,
];

export class Board {
  #pen: CanvasRenderingContext2D;
  #colours = {} as Record<typeof PARTS[number], string>;
  #burst?: { at: Cell; since: number };
  #calm = matchMedia("(prefers-reduced-motion: reduce)");

  constructor(readonly canvas: HTMLCanvasElement, readonly rules: Rules, redraw: () => void) {
    this.#pen = canvas.getContext("2d", { alpha: false })!;
    this.#readColours();
    onThemeChange(() => {
      this.#readColours();
      redraw();
    });
    new ResizeObserver(redraw).observe(canvas);
    // Zooming changes the density of pixels and not the canvas's size.
    addEventListener("resize", redraw);
  }

  #readColours(): void {
    for (const part of PARTS) this.#colours[part] = themeColour(`--snake-${part}`);
  }

  celebrate(at: Cell, now: number): void {
    if (!this.#calm.matches) this.#burst = { at, since: now };
  }

  /** `share` is how far the snake has slid into the cell of its last step. */
  draw(game: Game, share: number, now: number): void {
    const { canvas, rules } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const scale = width / rules.columns;
    if (canvas.width !== width) Object.assign(canvas, { width, height: Math.round(scale * rules.rows) });
    this.#field(scale);
    this.#pen.setTransform(scale, 0, 0, scale, scale / 2, scale / 2);
    if (game.apple) this.#apple(game.apple, this.#calm.matches ? 1 : 1 + 0.06 * Math.sin(now / 180));
    this.#snake(game, share);
    if (!game.over) this.#sparks(now);
  }

  #field(scale: number): void {
    const pen = this.#pen;
    const edge = (cells: number) => Math.round(cells * scale);
    pen.resetTransform();
    pen.fillStyle = this.#colours.grass;
    pen.fillRect(0, 0, this.canvas.width, this.canvas.height);
    pen.fillStyle = this.#colours.mown;
    for (let y = 0; y < this.rules.rows; y++) {
      for (let x = y % 2; x < this.rules.columns; x += 2) {
        pen.fillRect(edge(x), edge(y), edge(x + 1) - edge(x), edge(y + 1) - edge(y));
      }
    }
  }

  #disc([x, y]: Cell, radius: number, colour: string, squash = 1): void {
    this.#pen.fillStyle = colour;
    this.#pen.beginPath();
    this.#pen.ellipse(x, y, radius, radius * squash, -0.6, 0, 2 * Math.PI);
    this.#pen.fill();
  }

  #apple([x, y]: Cell, size: number): void {
    this.#disc([x, y + 0.04], 0.37 * size, this.#colours.apple);
    this.#disc([x - 0.14, y - 0.1], 0.1, "#fff7", 0.6);
    this.#disc([x + 0.14, y - 0.38], 0.17, this.#colours.leaf, 0.45);
  }

  #snake({ body, trail, heading, over }: Game, share: number): void {
    const pen = this.#pen;
    const head = between(body[1], body[0], share);
    const spine = [head, ...body.slice(1), between(trail, body.at(-1)!, share)];
    pen.lineCap = pen.lineJoin = "round";
    pen.beginPath();
    for (const [x, y] of spine) pen.lineTo(x, y);
    Object.assign(pen, { strokeStyle: this.#colours.skin, lineWidth: 0.72 }).stroke();
    pen.setLineDash([0.01, 0.66]);
    Object.assign(pen, { strokeStyle: this.#colours.stripe, lineWidth: 0.24 }).stroke();
    pen.setLineDash([]);

    const [dx, dy] = heading;
    this.#disc(head, 0.46, this.#colours.skin);
    for (const side of [-0.22, 0.22]) {
      const eye: Cell = [head[0] + dx * 0.1 - dy * side, head[1] + dy * 0.1 + dx * side];
      this.#disc(eye, 0.16, "#fff");
      this.#disc([eye[0] + dx * 0.05, eye[1] + dy * 0.05], over ? 0.04 : 0.085, "#14181f");
    }
  }

  #sparks(now: number): void {
    const age = this.#burst ? (now - this.#burst.since) / BURST_MS : 1;
    if (!this.#burst || age >= 1) return;
    const [[x, y], reach] = [this.#burst.at, 0.4 + 1.1 * Math.sqrt(age)];
    for (let angle = 0; angle < 2 * Math.PI; angle += Math.PI / 5) {
      this.#disc(
        [x + reach * Math.cos(angle), y + reach * Math.sin(angle)],
        0.13 * (1 - age),
        this.#colours.apple,
      );
    }
  }
}
