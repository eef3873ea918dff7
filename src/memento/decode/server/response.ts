import { randomUUID } from "node:crypto";
import type { Usage } from "../usage.js";
import type { Choice } from "./choice.js";
import type { ResponseFormat } from "./response-formats.js";

/** The choices of one request, as one JSON document or as a stream of them. */
export class CompletionResponse {
  private readonly commonFields: object;
  private readonly changed = new Set<Choice>();
  private isOver = false;
  private wake = (): void => {};

  constructor(format: ResponseFormat, model: string, isStream: boolean) {
    const id = `${format.idPrefix}-${randomUUID()}`;
    this.commonFields = { id, object: format.object(isStream), created: Math.floor(Date.now() / 1000), model };
  }

  markChanged(choice: Choice): void {
    this.changed.add(choice);
    this.wake();
  }

  toDocument(choices: readonly Choice[], usage: Usage): object {
    return { ...this.commonFields, choices: choices.map((choice) => choice.flush()), usage };
  }

  /** `finished` settles once every choice has ended, or one has failed. */
  toStream(finished: Promise<Usage>, includesUsage: boolean): AsyncIterable<object> {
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
        yield { ...this.commonFields, choices: [choice.flush()] };
      }
    }
    const usage = await finished;
    if (includesUsage) yield { ...this.commonFields, choices: [], usage };
  }
}
