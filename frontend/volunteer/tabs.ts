/**
 * Chooses the one tab of a site that works, so that all its tabs share one budget. Web Locks would not do:
 * plain-HTTP sites lack them, and a frozen tab would keep the lock.
 */

const ROLL_CALL_MS = 150;
const SILENCE_MS = 5000;

type Message<News> = { type: "anyone" } | { type: "gone" } | { type: "leading"; since: number; news: News };

export interface Duties<News> {
  lead(): void;
  yield(): void;
  hear(news: News): void;
}

export class Tabs<News> {
  #channel: BroadcastChannel;
  /** When this tab took the lead, or 0. Where two lead, the later one yields. */
  #since = 0;
  #takeOver?: ReturnType<typeof setTimeout>;

  constructor(name: string, private news: News, private duties: Duties<News>) {
    this.#channel = new BroadcastChannel(name);
    this.#channel.onmessage = ({ data }) => this.#receive(data);
    this.#post({ type: "anyone" });
    this.#leadAfter(ROLL_CALL_MS);
  }

  /** The leader calls this every second, prompted by its worker, as a hidden page's own timers are throttled. */
  announce(news: News = this.news): void {
    this.news = news;
    if (this.#since) this.#post({ type: "leading", since: this.#since, news });
  }

  leave(): void {
    clearTimeout(this.#takeOver);
    if (this.#since) this.#post({ type: "gone" });
    this.#channel.close();
  }

  #receive(message: Message<News>): void {
    if (this.#since && !(message.type == "leading" && message.since < this.#since)) return this.announce();
    if (message.type == "gone") return this.#lead();
    if (message.type != "leading") return;
    if (this.#since) this.duties.yield();
    this.#since = 0;
    this.#leadAfter(SILENCE_MS);
    this.duties.hear(message.news);
  }

  #leadAfter(delay: number): void {
    clearTimeout(this.#takeOver);
    this.#takeOver = setTimeout(() => this.#lead(), delay);
  }

  #lead(): void {
    clearTimeout(this.#takeOver);
    this.#since = Date.now() + Math.random();
    this.announce();
    this.duties.lead();
  }

  #post(message: Message<News>): void {
    this.#channel.postMessage(message);
  }
}
