/** The socket, kept open: it comes back by itself, later each time. */

import { backoffMs } from "./backoff.ts";
import type { FromServer, ToServer } from "./protocol.ts";

/** A connection that lasted this long was no failure. */
const SOUND_MS = 20_000;

export interface Listener {
  opened(): void;
  heard(message: FromServer): void;
  lost(): void;
}

export class Line {
  sentAt = 0;
  #socket?: WebSocket;
  #openedAt = Infinity;
  #failures = 0;

  constructor(private server: string, private listener: Listener) {}

  open(): void {
    const socket = this.#socket = new WebSocket(`${this.server.replace(/^http/, "ws")}/ws/volunteer/`);
    socket.onopen = () => {
      this.#openedAt = performance.now();
      this.listener.opened();
    };
    socket.onmessage = ({ data }) => this.listener.heard(JSON.parse(data));
    socket.onclose = () => this.reopen();
  }

  send(message: ToServer): void {
    if (this.#socket?.readyState != WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify(message));
    this.sentAt = performance.now();
  }

  reopen(): void {
    if (!this.#socket) return;
    if (performance.now() - this.#openedAt > SOUND_MS) this.#failures = 0;
    this.close();
    setTimeout(() => this.open(), backoffMs(this.#failures++));
  }

  close(): void {
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = undefined;
    this.#openedAt = Infinity;
    this.listener.lost();
  }
}
