/** The rules of Snake. The constants come from the server, which judges scores by them. */

export interface Rules {
  columns: number;
  rows: number;
  length: number;
  applesALevel: number;
  stepMs: number[];
  appleDistance: number;
}

export type Cell = readonly [x: number, y: number];

export const HEADINGS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] } as const;

export const distance = (a: Cell, b: Cell) => Math.abs(a[0] - b[0]) + Math.abs(a[1] - b[1]);

export class Game {
  /** Head first. */
  body: Cell[];
  /** Where the tail was before the last step. */
  trail: Cell;
  heading: Cell = HEADINGS.right;
  /** Null once the snake fills the board. */
  apple: Cell | null;
  apples = 0;
  over = false;
  #turns: Cell[] = [];

  constructor(readonly rules: Rules, readonly random = Math.random) {
    const row = rules.rows >> 1;
    this.body = Array.from({ length: rules.length }, (_, index) => [rules.length + 1 - index, row]);
    this.trail = [1, row];
    this.apple = [this.body[0][0] + 2 * rules.appleDistance, row];
  }

  get level(): number {
    return Math.min(Math.floor(this.apples / this.rules.applesALevel), this.rules.stepMs.length - 1);
  }

  get stepMs(): number {
    return this.rules.stepMs[this.level];
  }

  /** Turns queue up, so that a quick U-turn is two steps and never a bite in the neck. */
  turn(heading: Cell): void {
    const last = this.#turns.at(-1) ?? this.heading;
    const sideways = heading[0] * last[0] + heading[1] * last[1] === 0;
    if (sideways && this.#turns.length < 3) this.#turns.push(heading);
  }

  step(): void {
    this.heading = this.#turns.shift() ?? this.heading;
    const [x, y] = this.body[0];
    const head: Cell = [x + this.heading[0], y + this.heading[1]];
    const outside = head[0] < 0 || head[1] < 0 || head[0] >= this.rules.columns || head[1] >= this.rules.rows;
    // The tail moves on, so its cell is safe.
    if (outside || this.body.slice(0, -1).some((cell) => !distance(cell, head))) {
      this.over = true;
      return;
    }
    this.trail = this.body.at(-1)!;
    this.body.unshift(head);
    if (distance(head, this.apple!)) {
      this.body.pop();
      return;
    }
    this.apples++;
    this.apple = this.#nextApple();
    this.over = !this.apple;
  }

  #nextApple(): Cell | null {
    const { columns, rows, appleDistance } = this.rules;
    const taken = new Set(this.body.map(([x, y]) => y * columns + x));
    const free = Array.from(
      { length: columns * rows },
      (_, i): Cell => [i % columns, Math.floor(i / columns)],
    )
      .filter((_, index) => !taken.has(index));
    const far = free.filter((cell) => distance(cell, this.body[0]) >= appleDistance);
    const choices = far.length ? far : free;
    return choices[Math.floor(this.random() * choices.length)] ?? null;
  }
}
