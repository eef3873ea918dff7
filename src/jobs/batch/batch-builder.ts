import { rmSync } from "node:fs";
import pLimit from "p-limit";
import { CallError } from "../../models/chat.js";
import { sum } from "../../support/numbers.js";
import type { Call } from "../calls/model-call.js";
import type { Role } from "../run.js";
import type { Provider } from "./batch-tracker.js";
import { BATCH_LIMITS, Spool } from "./request-file.js";

/** Gathers a round's calls into files, and submits each as it fills, so that the disk holds one for each model. */
export class Outbox {
  private readonly spools = new Map<string, Spool>();
  private readonly unsent = new Set<string>();
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly folder: string,
    private readonly provider: Provider,
  ) {}

  /** `fits` is given the worst cost of all calls that are gathered or out, with this one. Tells whether it was taken. */
  add(role: Role, call: Call, id: string, worstCost: number, fits?: (cost: number) => boolean): Promise<boolean> {
    return this.inTurn(async () => {
      const { provider, spools } = this;
      const { stage, request, promptTokens, replyTokens } = call;
      if (this.unsent.has(id) || provider.has(id)) return true;
      const line = Buffer.from(`${provider.lineOf(role, id, request)}\n`);
      if (line.length > BATCH_LIMITS.bytes) throw new CallError("too_long", "the request is over a batch's 200 MB.");
      if (fits && !fits(sum([...spools.values(), ...provider.out].map((held) => held.worstCost)) + worstCost))
        return false;

      const sent = { id, stage, promptTokens, replyTokens, limit: request.maxTokens };
      const lane = `${role} ${request.model}`;
      // Half, so that one file can be queued while another runs.
      if (spools.get(lane)?.hasRoom(line, sent, provider.tokenLimit(request.model) / 2) === false)
        await this.submit(lane);
      const spool = spools.get(lane) ?? new Spool(this.folder, role, request.model);
      spools.set(lane, spool);
      spool.add(line, sent, worstCost);
      this.unsent.add(id);
      return true;
    });
  }

  async flush(): Promise<void> {
    for (const lane of this.spools.keys()) await this.submit(lane);
  }

  private async submit(lane: string): Promise<void> {
    const spool = this.spools.get(lane) as Spool;
    this.spools.delete(lane);
    await this.provider.submit(spool);
    for (const { id } of spool.calls) this.unsent.delete(id);
    rmSync(spool.path);
  }
}
