/** Keys and swipes. */

import { type Cell, HEADINGS } from "./game.ts";

export interface Actions {
  steer(heading: Cell): void;
  /** Starts, pauses or resumes. */
  toggle(): void;
  restart(): void;
}

const { up, down, left, right } = HEADINGS;
// By position, so that the four letters make a cross on every keyboard layout.
const STEERING: Record<string, Cell> = {
  ArrowUp: up,
  ArrowDown: down,
  ArrowLeft: left,
  ArrowRight: right,
  KeyW: up,
  KeyS: down,
  KeyA: left,
  KeyD: right,
};
const SWIPE_PIXELS = 24;

export function listen(canvas: HTMLCanvasElement, actions: Actions): void {
  addEventListener("keydown", (event) => {
    const within = (selector: string) =>
      event.composedPath().some((node) => node instanceof Element && node.matches(selector));
    if (event.ctrlKey || event.metaKey || event.altKey || within("dialog, input, select, textarea")) return;
    const key = event.key.toLowerCase();
    let act;
    if (event.code in STEERING) act = () => actions.steer(STEERING[event.code]);
    else if (key === "p" || key === " " && !within("button, summary")) act = actions.toggle;
    else if (key === "r") act = actions.restart;
    else return;
    event.preventDefault();
    if (!event.repeat) act();
  });

  let from: PointerEvent | undefined;
  canvas.onpointerdown = (event) => from = event;
  canvas.onpointermove = (event) => {
    if (!from || !event.buttons) return;
    const [dx, dy] = [event.clientX - from.clientX, event.clientY - from.clientY];
    if (Math.hypot(dx, dy) < SWIPE_PIXELS) return;
    actions.steer(Math.abs(dx) > Math.abs(dy) ? [Math.sign(dx), 0] : [0, Math.sign(dy)]);
    from = event;
  };
}
