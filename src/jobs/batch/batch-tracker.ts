import { setTimeout as sleep } from "node:timers/promises";
import { CallError, type Usage } from "../../models/chat.js";
import type { BatchClient, BatchState } from "../../models/openai-batch.js";
import { RecapkitError } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import { plural } from "../../support/text.js";
import { resolveUsage } from "../calls/model-call.js";
import { atBatchPrice, type StageUsage, stageUsage } from "../cost/usage.js";
import type { ByRole, Role, RunContext } from "../run.js";
import type { BatchStore, OpenBatch, SentCall } from "./batch-store.js";
import type { RequestFile } from "./request-file.js";

const POLL_MS = { first: 250, max: 60_000 };
const ANSWERS_PER_SAVE = 500;
/** We use only this share of the account's stated token limit, since the provider may count more tokens than we do. */
const LIMIT_SHARE = 0.8;

/** Tracks a folder's batches at the provider: submits each exactly once, polls, and stores the answers. */
export class BatchTracker {
  readonly pending: OpenBatch[];
  /** The current round, for progress reports. */
  round = 0;
  /** The number of calls answered since the run began. */
  answered = 0;
  /** Describes the last batch that left calls unanswered. */
  lastFailure = "";
  private readonly tokenLimits = new Map<string, number>();
  private readonly progressByFile = new Map<string, { requests: number; done: number }>();

  constructor(
    private readonly run: RunContext,
    private readonly clients: ByRole<BatchClient>,
    private readonly batches: BatchStore,
  ) {
    this.pending = batches.listOpen();
  }

  wasSent(id: string): boolean {
    return this.batches.getAnswer(id) !== undefined;
  }

  /** The most tokens that the account may have queued for a model. It is unknown until a batch is refused. */
  tokenLimit(model: string): number {
    return this.tokenLimits.get(model) ?? Number.POSITIVE_INFINITY;
  }

  async submit({ path, role, model, calls, tokens, worstCost }: RequestFile): Promise<void> {
    const queued = (): number => sum(this.pending.map((batch) => (batch.model === model ? batch.tokens : 0)));
    // Poll first: if an earlier batch was refused for its size, the lower limit applies to this one.
    await this.poll();
    await this.waitUntil(() => queued() === 0 || queued() + tokens <= this.tokenLimit(model));
    const uploaded = await this.clientFor(role).upload(path);
    const size = { requests: calls.length, tokens, queuedTokens: queued() + tokens };
    const batch: OpenBatch = { ...uploaded, ...size, role, model, worstCost };
    this.batches.save(batch, calls);
    this.pending.push(batch);
    await this.create(batch, { mayExist: false });
    this.run.notice(`Submitted batch ${batch.id}: ${plural(calls.length, "request")} to ${model}.`);
  }

  /** Polls every pending batch once, and stores the answers of those that have ended. */
  async poll(): Promise<void> {
    for (const batch of [...this.pending]) {
      if (!batch.id) await this.recover(batch);
      if (!batch.id) continue;
      const state = await this.clientFor(batch.role).state(batch.id);
      this.progressByFile.set(batch.file, { requests: batch.requests, done: state?.done ?? 0 });
      if (!state) {
        this.giveUp(batch, "is unknown to the server", "Use the key and --base-url that submitted it");
        this.untrack(batch);
      } else if (state.ending) await this.finishBatch(batch, state);
    }
    const all = [...this.progressByFile.values()];
    const total = (name: "requests" | "done"): number => sum(all.map((progress) => progress[name]));
    this.run.meter.details.batch = { round: Math.max(1, this.round), requests: total("requests"), done: total("done") };
  }

  async waitForAll(): Promise<void> {
    await this.waitUntil(() => this.pending.length === 0);
    this.progressByFile.clear();
  }

  private async waitUntil(isReady: () => boolean): Promise<void> {
    for (let waitMs = POLL_MS.first; !isReady(); waitMs = Math.min(waitMs * 1.3, POLL_MS.max)) {
      await sleep(waitMs, undefined, { signal: this.run.control.signals.stop });
      await this.poll();
    }
  }

  /**
   * The client of a role's server: `subject` is the model under test, and `asked` any other, such as a judge. An earlier
   * run's batch may be for a role that this run does not have, and then gets the other role's client.
   */
  clientFor(role: Role): BatchClient {
    return (this.clients[role] ?? this.clients.asked ?? this.clients.subject) as BatchClient;
  }

  private async create(batch: OpenBatch, { mayExist }: { mayExist: boolean }): Promise<void> {
    const created = await this.clientFor(batch.role).create(batch, mayExist);
    if (created instanceof Error) {
      this.untrack(batch);
      throw created;
    }
    batch.id = created;
    this.batches.save(batch);
  }

  /** Recovers a batch whose run died right after the upload. Without `--batch`, it is looked up but not created. */
  private async recover(batch: OpenBatch): Promise<void> {
    if (this.run.settings.batch) return this.create(batch, { mayExist: true });
    batch.id = await this.clientFor(batch.role).find(batch);
    if (!batch.id) this.untrack(batch);
  }

  /** The batch may already be paid for, so sending its calls again needs `--overwrite`. */
  private giveUp({ id }: OpenBatch, cause: string, remedy: string): void {
    const message = `Batch ${id} ${cause}. ${remedy}, or add --overwrite to pay for its calls again.`;
    if (!this.run.settings.overwrite) throw new RecapkitError("batch_lost", message);
    this.run.notice(`Batch ${id} ${cause}, and is given up.`);
  }

  /** Stops tracking a batch, and returns how many of its calls are still unanswered. */
  private untrack(batch: OpenBatch): number {
    this.pending.splice(this.pending.indexOf(batch), 1);
    return this.batches.remove(batch);
  }

  private async finishBatch(batch: OpenBatch, state: BatchState): Promise<void> {
    const { ending, errors } = state;
    const { fatal, rows } = await this.downloadAnswers(batch, state.files);
    if (rows === undefined || rows < state.completed)
      this.giveUp(batch, "has replies that cannot be downloaded", "Run again later");
    const unanswered = this.untrack(batch);
    await this.clientFor(batch.role).remove(batch.file);
    if (fatal) throw fatal;
    if (unanswered === 0) return;

    const title = `Batch ${batch.id} ${ending === "cancelled" ? "was cancelled" : ending}`;
    const left = `${plural(unanswered, "request")} of ${batch.requests} unanswered`;
    const reason = errors.map(({ message }) => message).join(" ");
    this.lastFailure = `${title} with ${left}. ${reason}`.trim();
    // A run without `--batch` makes the remaining calls directly, so a failed batch does not stop it.
    if (!this.run.settings.batch) return;
    if (ending === "cancelled")
      throw new RecapkitError("batch_cancelled", `${title}, with ${left}. The rest are kept. Run again to send those.`);
    const isOverLimit = errors.some(({ code }) => code === "token_limit_exceeded");
    if (ending === "failed" && !isOverLimit) throw new RecapkitError("batch_failed", `${title}: ${reason}`);
    if (isOverLimit) this.lowerLimit(batch, reason);
    else this.run.notice(`${title} with ${left}. Those go into the next round.`);
  }

  private lowerLimit({ model, queuedTokens }: OpenBatch, reason: string): void {
    const before = this.tokenLimit(model);
    // This batch was sent before the limit was last lowered, so its refusal says nothing new.
    if (queuedTokens > before) return;
    const stated = LIMIT_SHARE * Number(/Limit: ([\d,]+)/.exec(reason)?.[1].replaceAll(",", ""));
    const isFirst = !this.tokenLimits.has(model);
    if (isFirst)
      this.run.notice(`The account limits the tokens queued for ${model}. Sending smaller batches, in turn.`);
    // A refusal within the stated limit means that other jobs share the account, so halve the limit.
    this.tokenLimits.set(model, stated < before ? stated : (isFirst ? queuedTokens : before) / 2);
  }

  /**
   * Stores the answers in a batch's output files. `rows` is the number read, or undefined if a file is missing. `fatal`
   * is the first error that every request would hit, such as a spent quota. Such calls stay unanswered, for a later run.
   */
  private async downloadAnswers(batch: OpenBatch, files: string[]): Promise<{ fatal?: RecapkitError; rows?: number }> {
    const price = atBatchPrice(this.run.price);
    const { model } = batch;
    const answers: Parameters<BatchStore["saveAnswers"]>[0] = [];
    const save = (): void => {
      this.answered += answers.length;
      this.batches.saveAnswers(answers.splice(0));
    };
    const withCost = ({ stage }: SentCall, usage: Usage): StageUsage =>
      stageUsage(stage, model, usage, price(model, usage));
    let fatal: RecapkitError | undefined;
    let rows: number | undefined = 0;
    for (const file of files) {
      const read = await this.clientFor(batch.role).read(file, model, (id, outcome) => {
        const call = this.batches.getSentCall(batch, id);
        if (!call) return;
        if (outcome instanceof RecapkitError) fatal ??= outcome;
        else if (outcome instanceof CallError) {
          const { kind, message, charge } = outcome;
          const worst = { prompt: call.promptTokens, cached: 0, completion: call.limit ?? call.replyTokens };
          const spent = charge && withCost(call, charge === "unknown" ? worst : charge);
          answers.push({ id, answer: { error: { kind, message } }, usage: spent && { ...spent, unusable_replies: 1 } });
        } else answers.push({ id, answer: { reply: outcome }, usage: withCost(call, resolveUsage(outcome, call)) });
        if (answers.length >= ANSWERS_PER_SAVE) save();
      });
      rows = read === undefined || rows === undefined ? undefined : rows + read;
    }
    save();
    return { fatal, rows };
  }
}
