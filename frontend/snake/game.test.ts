import { deepStrictEqual as equal, ok } from "node:assert";
import { distance, Game, HEADINGS } from "./game.ts";

const { up, down, left, right } = HEADINGS;
const RULES = { columns: 12, rows: 6, length: 4, applesALevel: 2, stepMs: [100, 80, 60], appleDistance: 2 };

Deno.test("the wall ends the game", () => {
  const game = new Game(RULES, () => 0);
  for (let steps = 0; steps < 6; steps++) game.step();
  equal([game.over, game.apples, game.body[0]], [false, 1, [11, 3]]);
  game.step();
  ok(game.over);
});

Deno.test("the snake cannot reverse, and a quick U-turn takes two steps", () => {
  const game = new Game(RULES);
  for (const heading of [left, up, left]) game.turn(heading);
  game.step();
  game.step();
  equal([game.over, game.body[0]], [false, [4, 2]]);
});

Deno.test("the cell that the tail is leaving is safe, and the body is not", () => {
  for (const [length, over] of [[4, false], [5, true]] as const) {
    const game = new Game({ ...RULES, length });
    for (const heading of [up, left, down]) game.turn(heading);
    for (let steps = 0; steps < 3; steps++) game.step();
    equal(game.over, over);
  }
});

Deno.test("a perfect game fills the board, ever faster, with apples at a distance while there is room", () => {
  const game = new Game(RULES, () => 0.7);
  const speeds = new Set<number>();
  // Odd rows run right and even rows left, upwards; column 0 leads back down.
  while (!game.over) {
    const [[x, y], eaten] = [game.body[0], game.apples];
    game.turn(x === 0 && y < 5 ? down : y % 2 ? (x < 11 ? right : up) : x > 1 || y === 0 ? left : up);
    game.step();
    speeds.add(game.stepMs);
    if (game.apples > eaten && 72 - game.body.length > 4) ok(distance(game.apple!, game.body[0]) >= 2);
  }
  equal([game.apples, game.apple, [...speeds]], [68, null, [100, 80, 60]]);
});
