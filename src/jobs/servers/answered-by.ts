import type { Server } from "../../models/server.js";
import { shortHashOf } from "../../support/hash.js";
import { shareableJson } from "../../support/shareable.js";

export interface AnsweredBy extends Server {
  /** As rows name it. */
  server: number;
  /** How many rows have a reply of its. */
  rows: number;
}

/** Numbers servers in the order of the rows that they made, so that the same rows get the same numbers anywhere. */
export class ServerTally {
  private readonly known = new Map<string, AnsweredBy>();

  constructor(private readonly stored: readonly Server[]) {}

  get report(): AnsweredBy[] {
    return [...this.known.values()];
  }

  add(servers: readonly Server[], rows: number): number[] {
    const numbers = servers
      .toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1))
      .map((server) => {
        const id = shortHashOf(server);
        const entry = this.known.get(id) ?? { server: this.known.size + 1, ...server, rows: 0 };
        this.known.set(id, entry);
        entry.rows += rows;
        return entry.server;
      });
    return numbers.sort((a, b) => a - b);
  }

  /** For a row that an earlier run wrote. Its report hides private addresses, so each server is found among the stored ones. */
  addPublished(entries: readonly AnsweredBy[]): number[] {
    const whole = ({ server, rows, ...shown }: AnsweredBy): Server =>
      this.stored.find((one) => shortHashOf(shareableJson(one)) === shortHashOf(shown)) ?? shown;
    return this.add(entries.map(whole), 1);
  }
}

/** The defaults that the server of a model would not take. */
export function refusedFields(answeredBy: readonly AnsweredBy[], model: string | undefined): string[] {
  return [...new Set(answeredBy.flatMap((one) => (one.model === model ? (one.refused_fields ?? []) : [])))];
}
