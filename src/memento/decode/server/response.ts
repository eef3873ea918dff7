import { randomUUID } from "node:crypto";
import type { Usage } from "../usage.js";
import type { Choice } from "./choice.js";
import type { ReplyShape } from "./response-formats.js";

/** The choices of one request, as one JSON document or as a stream of them. */
export class Reply {
  private readonly head: object;
  private readonly changed = new Set<Choice>();
  private isOver = false;
  private wake = (): void => {};

  constructor(shape: ReplyShape, model: string, isStream: boolean) {
    const id = `${shape.idPrefix}-${randomUUID()}`;
    this.head = { id, object: shape.object(isStream), created: Math.floor(Date.now() / 1000), model };
  }

  noteChange(choice: Choice): void {
    this.changed.add(choice);
    this.wake();
  }

  whole(choices: readonly Choice[], usage: Usage): object {
    return { ...this.head, choices: choices.map((choice) => choice.take()), usage };
  }

  /** `finished` settles once every choice has ended, or one has failed. */
  events(finished: Promise<Usage>, includesUsage: boolean): AsyncIterable<object> {
    const end = (): void => {
      this.isOver = true;
      this.wake();
    };
    // Handled here, not in the generator, which never starts if the client has disconnected.
    finished.then(end, end);
    return this.changes(finished, includesUsage);
  }

  private async *changes(finished: Promise<Usage>, includesUsage: boolean): AsyncGenerator<object> {
    while (!this.isOver || this.changed.size > 0) {
      if (this.changed.size === 0)
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      for (const choice of this.changed) {
        this.changed.delete(choice);
        yield { ...this.head, choices: [choice.take()] };
      }
    }
    const usage = await finished;
    if (includesUsage) yield { ...this.head, choices: [], usage };
  }
}
