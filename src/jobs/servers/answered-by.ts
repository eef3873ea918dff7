import type { Server } from "../../models/server.js";
import { shortHashOf } from "../../support/hash.js";
import { shareableJson } from "../../support/shareable.js";

/** An entry of the report's `answered_by` list. */
export interface AnsweredBy extends Server {
  /** The number by which rows refer to this server. */
  server: number;
  /** How many rows used one of its replies. */
  rows: number;
}

/** Counts rows by server. Servers are numbered in row order, so that the numbers do not depend on timing. */
export class ServerTally {
  private readonly known = new Map<string, AnsweredBy>();

  constructor(private readonly stored: readonly Server[]) {}

  get report(): AnsweredBy[] {
    return [...this.known.values()];
  }

  /** Counts `rows` rows for each server, and returns their numbers. */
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

  /** Adds a row from an earlier run. Its report hides private addresses, so each entry is matched to a stored server. */
  addPublished(entries: readonly AnsweredBy[]): number[] {
    const toStoredServer = ({ server, rows, ...published }: AnsweredBy): Server =>
      this.stored.find((stored) => shortHashOf(shareableJson(stored)) === shortHashOf(published)) ?? published;
    return this.add(entries.map(toStoredServer), 1);
  }
}

/** The default request fields that a model's servers refused. */
export function findRefusedFields(answeredBy: readonly AnsweredBy[], model: string | undefined): string[] {
  return [...new Set(answeredBy.flatMap((entry) => (entry.model === model ? (entry.refused_fields ?? []) : [])))];
}
