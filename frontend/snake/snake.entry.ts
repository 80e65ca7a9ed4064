/** The game's loop and its four screens: ready, playing, paused and over. */

import { Board } from "./board.ts";
import { listen } from "./controls.ts";
import { type Cell, Game, type Rules } from "./game.ts";
import { showHelping } from "./helping.ts";
import { part, say } from "./page.ts";
import { fetchTicket, offerToPublish, showScores } from "./scores.ts";

type Screen = "ready" | "playing" | "paused" | "over";

const rules: Rules = JSON.parse(part("rules").textContent);
const canvas = part<HTMLCanvasElement>("board");
const board = new Board(canvas, rules, draw);

let game = new Game(rules);
let screen: Screen = "ready";
let ticket: Promise<string>;
let share = 1;
let frame = 0;
let before: number | undefined;
let [frames, playedMs] = [0, 0];

function draw(): void {
  board.draw(game, share, performance.now());
}

function show(next: Screen): void {
  screen = part("arena").dataset.screen = next;
  cancelAnimationFrame(frame);
  before = undefined;
  if (next !== "playing") return;
  canvas.focus({ preventScroll: true });
  frame = requestAnimationFrame(play);
}

function showCount(): void {
  say("apples", game.apples);
  say("level", game.level + 1);
}

function restart(): void {
  [game, share, ticket] = [new Game(rules), 1, fetchTicket()];
  showCount();
  show("playing");
}

function play(now: number): void {
  const elapsed = now - (before ?? now);
  if (before !== undefined) [frames, playedMs] = [frames + 1, playedMs + elapsed];
  before = now;
  // After a stall the snake takes one step, not all that it missed.
  share += Math.min(elapsed / game.stepMs, 1);
  if (share > 1) {
    const apples = game.apples;
    game.step();
    share = game.over ? 1 : share - 1;
    if (game.apples > apples) {
      board.celebrate(game.body[0], performance.now());
      showCount();
    }
  }
  draw();
  if (game.over) finish();
  else frame = requestAnimationFrame(play);
}

function finish(): void {
  say(
    "verdict",
    `${game.apple ? "Game over" : "You filled the board"}: ${game.apples} apple${
      game.apples === 1 ? "" : "s"
    }`,
  );
  offerToPublish({ ticket, apples: game.apples, frameRate: 1000 * frames / playedMs });
  show("over");
}

function toggle(): void {
  if (screen === "playing") show("paused");
  else if (screen === "paused") show("playing");
  else restart();
}

function steer(heading: Cell): void {
  // A turn that came too late must not sweep the score away.
  if (screen === "over") return;
  if (screen !== "playing") toggle();
  game.turn(heading);
}

function pause(): void {
  if (screen === "playing") show("paused");
}

listen(canvas, { steer, toggle, restart });
for (const id of ["start", "resume", "again"]) part(id).onclick = toggle;
part("pause").onclick = pause;
addEventListener("blur", pause);
document.addEventListener("visibilitychange", pause);

showHelping();
Barnraise.on("change", ({ state }) => state === "asking" && pause());
Barnraise.on("forget", showScores);
part("forget").onclick = async () => {
  try {
    await Barnraise.forget();
    say("forgotten", "Done: nothing of yours is kept.");
  } catch {
    say("forgotten", "The server did not answer. Try again in a moment.");
  }
};
showScores();
