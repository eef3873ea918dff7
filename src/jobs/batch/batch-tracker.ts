import { setTimeout as sleep } from "node:timers/promises";
import { CallError, type ChatRequest, type Usage } from "../../models/chat.js";
import type { BatchClient, BatchState } from "../../models/openai-batch.js";
import type { Pricing } from "../../models/prices.js";
import { RecapkitError } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import { plural } from "../../support/text.js";
import { usageOf } from "../calls/model-call.js";
import { type StageUsage, stageUsage } from "../cost/usage.js";
import type { ByRole, Role } from "../run.js";
import type { BatchLedger, OpenBatch, SentCall } from "./batch-store.js";
import type { Spool } from "./request-file.js";

const POLL_MS = { first: 250, most: 60_000 };
const STORED_AT_ONCE = 500;
/** The provider's tokenizer may count more than ours. */
const LIMIT_SHARE = 0.8;

interface Services {
  clients: ByRole<BatchClient>;
  ledger: BatchLedger;
  price: Pricing;
  /** Give up a batch that the server does not know. */
  overwrite: boolean;
  /** The run goes on without batches, so one that was cancelled or failed does not stop it. */
  isLeaving: boolean;
  signal: AbortSignal;
  notice(message: string): void;
  onCounts(counts: { requests: number; done: number }): void;
}

/** The batches that a folder has at its provider: submits them once each, waits, and stores what comes back. */
export class Provider {
  readonly out: OpenBatch[];
  /** Calls answered since the run began. */
  answered = 0;
  /** Why the last batch that left calls unanswered did so. */
  lastSetback = "";
  private readonly tokenLimits = new Map<string, number>();
  private readonly counts = new Map<string, { requests: number; done: number }>();

  constructor(private readonly services: Services) {
    this.out = services.ledger.open();
  }

  has(id: string): boolean {
    return this.services.ledger.answerTo(id) !== undefined;
  }

  /** How many tokens an account may have queued is learnt from the first refusal. */
  tokenLimit(model: string): number {
    return this.tokenLimits.get(model) ?? Number.POSITIVE_INFINITY;
  }

  lineOf(role: Role, id: string, request: ChatRequest): string {
    return this.clientOf(role).line(id, request);
  }

  async submit({ path, role, model, calls, tokens, worstCost }: Spool): Promise<void> {
    const { ledger, notice } = this.services;
    const queued = (): number => sum(this.out.map((batch) => (batch.model === model ? batch.tokens : 0)));
    // A refusal of the files before this one should be known before it is sent too.
    await this.collect();
    await this.waitUntil(() => queued() === 0 || queued() + tokens <= this.tokenLimit(model));
    const uploaded = await this.clientOf(role).upload(path);
    const batch: OpenBatch = {
      ...uploaded,
      role,
      model,
      requests: calls.length,
      tokens,
      worstCost,
      queuedTokens: queued() + tokens,
    };
    ledger.save(batch, calls);
    this.out.push(batch);
    await this.create(batch, { mayExist: false });
    notice(`Submitted batch ${batch.id}: ${plural(calls.length, "request")} to ${model}.`);
  }

  /** Stores the replies of batches that have ended. */
  async collect(): Promise<void> {
    for (const batch of [...this.out]) {
      if (!batch.id) await this.recover(batch);
      if (!batch.id) continue;
      const state = await this.clientOf(batch.role).state(batch.id);
      this.counts.set(batch.file, { requests: batch.requests, done: state?.done ?? 0 });
      if (!state) {
        this.giveUp(batch, "is unknown to the server", "Use the key and --base-url that submitted it");
        this.close(batch);
      } else if (state.ending) await this.takeIn(batch, state);
    }
    const all = [...this.counts.values()];
    this.services.onCounts({
      requests: sum(all.map(({ requests }) => requests)),
      done: sum(all.map(({ done }) => done)),
    });
  }

  async waitForAll(): Promise<void> {
    await this.waitUntil(() => this.out.length === 0);
    this.counts.clear();
  }

  private async waitUntil(isReady: () => boolean): Promise<void> {
    for (let waitMs = POLL_MS.first; !isReady(); waitMs = Math.min(waitMs * 1.3, POLL_MS.most)) {
      await sleep(waitMs, undefined, { signal: this.services.signal });
      await this.collect();
    }
  }

  private clientOf(role: Role): BatchClient {
    const { asked, subject } = this.services.clients;
    // A batch of an earlier run may be for a model that this one has dropped.
    return (this.services.clients[role] ?? asked ?? subject) as BatchClient;
  }

  private async create(batch: OpenBatch, { mayExist }: { mayExist: boolean }): Promise<void> {
    const created = await this.clientOf(batch.role).create(batch, mayExist);
    if (created instanceof Error) {
      this.close(batch);
      throw created;
    }
    batch.id = created;
    this.services.ledger.save(batch);
  }

  /** An earlier run died between the upload and the provider's answer. */
  private async recover(batch: OpenBatch): Promise<void> {
    if (!this.services.isLeaving) return this.create(batch, { mayExist: true });
    batch.id = await this.clientOf(batch.role).find(batch);
    if (!batch.id) this.close(batch);
  }

  /** Its calls may be paid for, so sending them again takes the user's word. */
  private giveUp({ id }: OpenBatch, cause: string, remedy: string): void {
    if (!this.services.overwrite)
      throw new RecapkitError(
        "batch_lost",
        `Batch ${id} ${cause}. ${remedy}, or add --overwrite to pay for its calls again.`,
      );
    this.services.notice(`Batch ${id} ${cause}, and is given up.`);
  }

  private close(batch: OpenBatch): number {
    this.out.splice(this.out.indexOf(batch), 1);
    return this.services.ledger.close(batch);
  }

  private async takeIn(batch: OpenBatch, state: BatchState): Promise<void> {
    const { ending, faults } = state;
    const { fatal, rows } = await this.store(batch, state.files);
    if (rows === undefined || rows < state.completed)
      this.giveUp(batch, "has replies that cannot be downloaded", "Run again later");
    const unanswered = this.close(batch);
    await this.clientOf(batch.role).remove(batch.file);
    if (fatal) throw fatal;
    if (unanswered === 0) return;

    const title = `Batch ${batch.id} ${ending === "cancelled" ? "was cancelled" : ending}`;
    const left = `${plural(unanswered, "request")} of ${batch.requests} unanswered`;
    const said = faults.map(({ message }) => message).join(" ");
    this.lastSetback = `${title} with ${left}. ${said}`.trim();
    if (this.services.isLeaving) return;
    if (ending === "cancelled")
      throw new RecapkitError("batch_cancelled", `${title}, with ${left}. The rest are kept. Run again to send those.`);
    const isOverLimit = faults.some(({ code }) => code === "token_limit_exceeded");
    if (ending === "failed" && !isOverLimit) throw new RecapkitError("batch_failed", `${title}: ${said}`);
    if (isOverLimit) this.lowerLimit(batch, said);
    else this.services.notice(`${title} with ${left}. Those go into the next round.`);
  }

  private lowerLimit({ model, queuedTokens }: OpenBatch, said: string): void {
    const before = this.tokenLimit(model);
    // It was sent before the limit was last lowered.
    if (queuedTokens > before) return;
    const stated = LIMIT_SHARE * Number(/Limit: ([\d,]+)/.exec(said)?.[1].replaceAll(",", ""));
    const isFirst = !this.tokenLimits.has(model);
    if (isFirst)
      this.services.notice(`The account limits the tokens queued for ${model}. Sending smaller batches, in turn.`);
    // A refusal within the stated limit means that other jobs use it too.
    this.tokenLimits.set(model, stated < before ? stated : (isFirst ? queuedTokens : before) / 2);
  }

  /**
   * Gives the rows read, unless a file is missing, and the first error that no request can get past. Such calls stay
   * unanswered, for a run after the remedy.
   */
  private async store(batch: OpenBatch, files: string[]): Promise<{ fatal?: RecapkitError; rows?: number }> {
    const { ledger, price } = this.services;
    const { model } = batch;
    const answers: Parameters<BatchLedger["answer"]>[0] = [];
    const save = (): void => {
      this.answered += answers.length;
      ledger.answer(answers.splice(0));
    };
    const priced = ({ stage }: SentCall, usage: Usage): StageUsage =>
      stageUsage(stage, model, usage, price(model, usage));
    let fatal: RecapkitError | undefined;
    let rows: number | undefined = 0;
    for (const file of files) {
      const read = await this.clientOf(batch.role).read(file, model, (id, outcome) => {
        const call = ledger.sentIn(batch, id);
        if (!call) return;
        if (outcome instanceof RecapkitError) fatal ??= outcome;
        else if (outcome instanceof CallError) {
          const { kind, message, charge } = outcome;
          const worst = { prompt: call.promptTokens, cached: 0, completion: call.limit ?? call.replyTokens };
          const spent = charge && priced(call, charge === "unknown" ? worst : charge);
          answers.push({ id, answer: { error: { kind, message } }, usage: spent && { ...spent, unusable_replies: 1 } });
        } else answers.push({ id, answer: { reply: outcome }, usage: priced(call, usageOf(outcome, call)) });
        if (answers.length >= STORED_AT_ONCE) save();
      });
      rows = read === undefined || rows === undefined ? undefined : rows + read;
    }
    save();
    return { fatal, rows };
  }
}
