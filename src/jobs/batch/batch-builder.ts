import { rmSync } from "node:fs";
import pLimit from "p-limit";
import { CallError } from "../../models/chat.js";
import { sum } from "../../support/numbers.js";
import type { ModelCall } from "../calls/model-call.js";
import type { Role } from "../run.js";
import type { BatchTracker } from "./batch-tracker.js";
import { BATCH_LIMITS, RequestFile } from "./request-file.js";

/** Collects model calls into request files for a Batch API. A full file is submitted, so only one per model is on disk. */
export class BatchBuilder {
  private readonly files = new Map<string, RequestFile>();
  private readonly unsent = new Set<string>();
  private readonly serially = pLimit(1);

  constructor(
    private readonly folder: string,
    private readonly tracker: BatchTracker,
  ) {}

  /** Queues a call, unless `fits` rejects the worst-case cost of it plus all unfinished calls. Then it returns false. */
  add(role: Role, call: ModelCall, id: string, worstCost: number, fits?: (cost: number) => boolean): Promise<boolean> {
    return this.serially(async () => {
      const { tracker, files } = this;
      const { stage, request, promptTokens, replyTokens } = call;
      if (this.unsent.has(id) || tracker.wasSent(id)) return true;
      const line = Buffer.from(`${tracker.clientFor(role).formatLine(id, request)}\n`);
      if (line.length > BATCH_LIMITS.bytes) throw new CallError("too_long", "the request is over a batch's 200 MB.");
      if (fits && !fits(sum([...files.values(), ...tracker.pending].map((batch) => batch.worstCost)) + worstCost))
        return false;

      const sent = { id, stage, promptTokens, replyTokens, limit: request.maxTokens };
      const fileKey = `${role} ${request.model}`;
      // A file takes half of the account's token limit, so that one batch can wait while another runs.
      if (files.get(fileKey)?.hasRoom(line, sent, tracker.tokenLimit(request.model) / 2) === false)
        await this.submit(fileKey);
      const file = files.get(fileKey) ?? new RequestFile(this.folder, role, request.model);
      files.set(fileKey, file);
      file.add(line, sent, worstCost);
      this.unsent.add(id);
      return true;
    });
  }

  async flush(): Promise<void> {
    for (const fileKey of this.files.keys()) await this.submit(fileKey);
  }

  private async submit(fileKey: string): Promise<void> {
    const file = this.files.get(fileKey) as RequestFile;
    this.files.delete(fileKey);
    await this.tracker.submit(file);
    for (const { id } of file.calls) this.unsent.delete(id);
    rmSync(file.path);
  }
}
