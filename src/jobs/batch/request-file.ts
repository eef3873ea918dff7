import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Role } from "../run.js";
import type { SentCall } from "./batch-store.js";

export const BATCH_LIMITS = { requests: 50_000, bytes: 200_000_000 };

/** A JSONL file of requests to one model, which is being filled to be submitted as one batch. */
export class RequestFile {
  readonly path: string;
  readonly calls: SentCall[] = [];
  tokens = 0;
  worstCost = 0;
  private bytes = 0;

  constructor(
    folder: string,
    readonly role: Role,
    readonly model: string,
  ) {
    this.path = join(folder, `batch-${randomUUID()}.jsonl`);
  }

  hasRoom(line: Buffer, { promptTokens }: SentCall, maxTokens: number): boolean {
    const { requests, bytes } = BATCH_LIMITS;
    return this.calls.length < requests && this.bytes + line.length <= bytes && this.tokens + promptTokens <= maxTokens;
  }

  add(line: Buffer, call: SentCall, worstCost: number): void {
    appendFileSync(this.path, line);
    this.calls.push(call);
    this.bytes += line.length;
    this.tokens += call.promptTokens;
    this.worstCost += worstCost;
  }
}
