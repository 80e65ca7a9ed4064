/** Follows traced code, to name the line at which a job loops or runs out of memory. */

interface Loop {
  enteredAt: number;
  turnedAt: number;
}

export class Trail {
  private last = 0;
  private loops = new Map<number, Loop>();
  private hits = new Map<number, number>();
  private turn = -1;
  private began = 0;

  /** `announce` hears each line's first hits in a record, and a few of the later ones. */
  constructor(
    private job: { turn: number },
    private now: () => number,
    private announce?: (line: number) => void,
  ) {}

  /** Forgets what has run so far. */
  restart(): void {
    this.began = this.now();
    this.last = 0;
    this.loops.clear();
  }

  /** Traced code calls this before each statement, before each loop, and at each of a loop's turns. */
  readonly trace = (line: number, event?: "loop" | "turn"): void => {
    this.last = line;
    if (this.announce) {
      if (this.turn !== this.job.turn) this.hits.clear();
      this.turn = this.job.turn;
      const hits = (this.hits.get(line) ?? 0) + 1;
      this.hits.set(line, hits);
      if (hits < 16 || (hits & hits - 1) === 0 || hits % 4096 === 0) this.announce(line);
    } else if (event === "loop" || (event === "turn" && !this.loops.has(line))) {
      this.loops.set(line, { enteredAt: this.now(), turnedAt: 0 });
    } else if (event === "turn") {
      this.loops.get(line)!.turnedAt = this.now();
    }
  };

  get lastLine(): number {
    return this.last;
  }

  /** The outermost loop that was still turning in the second half of the run, or else the last line reached. */
  get stuckLine(): number {
    const halfway = (this.began + this.now()) / 2;
    const turning = [...this.loops].filter(([, loop]) => loop.turnedAt > halfway);
    return turning.sort(([, a], [, b]) => a.enteredAt - b.enteredAt)[0]?.[0] ?? this.last;
  }
}
