import { openAsBlob } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { APIError } from "openai";
import type { FileObject } from "openai/resources";
import { z } from "zod";
import { parseIfJson } from "../datasets/rows.js";
import { isStorageError, messageOf, RecapkitError } from "../support/errors.js";
import { splitLines } from "../support/lines.js";
import { backoffMs } from "../support/retry.js";
import { CallError, type ChatReply, type ChatRequest, isRetryable } from "./chat.js";
import { classifyError, ranOutOfTokens } from "./chat-errors.js";
import { maxTokensField, outOfTokensReply, toRequestBody } from "./openai-chat.js";
import { connect, type Endpoint } from "./openai-client.js";
import { parseUsage, readReply } from "./read-reply.js";

const ENDPOINT = "/v1/chat/completions";
/** A server that has never answered may have a wrong URL, so it gets few tries. Any other gets about 15 minutes. */
const TRIES = { neverReached: 3, normal: 36 };
/** How far the provider's timestamps of files and of batches may disagree. */
const CLOCK_SKEW_SECONDS = 3600;
const ENDINGS = ["completed", "failed", "expired", "cancelled"] as const;
/** Error codes of requests that the provider never ran. */
const NOT_RUN = ["batch_expired", "batch_cancelled"];

const apiError = z.object({ code: z.string().nullish(), message: z.string().nullish() });
const batch = z.object({
  status: z.string(),
  output_file_id: z.string().nullish(),
  error_file_id: z.string().nullish(),
  errors: z.object({ data: z.array(apiError).nullish() }).nullish(),
  request_counts: z.object({ completed: z.number(), failed: z.number() }).nullish(),
});
const row = z.object({
  custom_id: z.string(),
  response: z.object({ status_code: z.number(), body: z.unknown() }).nullish(),
  error: apiError.nullish(),
});

type Outcome = ChatReply | CallError | RecapkitError;

export interface BatchState {
  /** Undefined while the batch is running. */
  ending: (typeof ENDINGS)[number] | undefined;
  done: number;
  /** How many of the `done` requests succeeded. */
  completed: number;
  /** The ids of the output file and the error file. Either may be missing, however the batch ended. */
  files: string[];
  errors: { code: string; message: string }[];
}

export interface Upload {
  file: string;
  uploadedAt: number;
}

export type BatchClient = ReturnType<typeof batchClient>;

/** A client for OpenAI's Batch API. It retries transient failures, and throws a `RecapkitError` for any other. */
export function batchClient(endpoint: Endpoint, signal: AbortSignal, notice: (message: string) => void) {
  const connection = connect(endpoint);
  const { client, origin, isOpenAi, redact } = connection;
  let hasAnswered = false;
  // The SDK never removes its abort listener, so each call gets a signal of its own.
  const options = (): { signal: AbortSignal } => ({ signal: AbortSignal.any([signal]) });

  /** Runs a request with retries. It returns undefined if the server has no such route or object. */
  const withRetries = async <Result>(request: (isRetry: boolean) => Promise<Result>): Promise<Result | undefined> => {
    for (let tries = 1; ; tries++) {
      try {
        const result = await request(tries > 1);
        hasAnswered = true;
        return result;
      } catch (error) {
        signal.throwIfAborted();
        if (isStorageError(error)) throw error;
        if (error instanceof APIError && [404, 405, 501].includes(error.status)) return undefined;
        const classified = classifyError(error, connection, "");
        if (classified instanceof RecapkitError) throw classified;
        const isUnreachable = classified.kind === "unreachable";
        if (
          !isRetryable(classified.kind) ||
          tries >= TRIES[isUnreachable && !hasAnswered ? "neverReached" : "normal"]
        ) {
          const message = `The Batch API failed (${classified.message}). Run the same command to go on.`;
          throw new RecapkitError(isUnreachable ? "server_unreachable" : "batch_failed", message);
        }
        if (tries === TRIES.neverReached)
          notice(`The Batch API is failing (${classified.message}). Trying for a quarter of an hour.`);
        await sleep(Math.min(classified.retryAfterMs ?? backoffMs(tries - 1), 120_000), undefined, { signal });
      }
    }
  };
  const notOffered = (): RecapkitError =>
    new RecapkitError("no_batch_api", `${origin} has no Batch API. Leave out --batch, or check --base-url.`);

  const find = async ({ file, uploadedAt }: Upload): Promise<string | undefined> => {
    for await (const { id, input_file_id, created_at } of client.batches.list({ limit: 100 }, options())) {
      if (input_file_id === file) return id;
      // The newest come first.
      if (created_at < uploadedAt - CLOCK_SKEW_SECONDS) break;
    }
    return undefined;
  };

  const parseOutcome = ({ response, error }: z.infer<typeof row>, model: string): Outcome => {
    const detail = (response?.body as { error?: object } | undefined)?.error ?? error ?? undefined;
    const status = response?.status_code ?? 500;
    try {
      if (status === 200 && !error) return readReply(response?.body, new Headers(), redact);
      const refusal = new APIError(status, detail, undefined, new Headers());
      if (ranOutOfTokens(refusal)) return outOfTokensReply(response?.body);
      return classifyError(refusal, connection, model, parseUsage(response?.body));
    } catch (thrown) {
      if (thrown instanceof CallError) return thrown;
      throw thrown;
    }
  };

  return {
    /** Whether the server has a Batch API. */
    isOffered: async () => (await withRetries(async () => client.batches.list({ limit: 1 }, options()))) !== undefined,

    /** Formats one request as a line of a batch's input file. */
    formatLine(id: string, request: ChatRequest): string {
      const body = toRequestBody(request, maxTokensField(isOpenAi));
      return JSON.stringify({ custom_id: id, method: "POST", url: ENDPOINT, body });
    },

    async upload(path: string): Promise<Upload> {
      const form = new FormData();
      form.set("purpose", "batch");
      form.set("file", await openAsBlob(path), "recapkit.jsonl");
      // Encoded here, since the client's `fetch` is undici's own, which does not know Node's FormData.
      const encoded = new Response(form);
      const upload = { headers: encoded.headers, body: await encoded.arrayBuffer() };
      const uploaded = await withRetries(() => client.post<FileObject>("/files", { ...upload, ...options() }));
      if (!uploaded?.id) throw notOffered();
      return { file: uploaded.id, uploadedAt: uploaded.created_at ?? 0 };
    },

    /** The id of the batch that was already created from this upload, if any. */
    find: (upload: Upload) => withRetries(() => find(upload)),

    /** Creates an upload's batch, never twice, and returns its id. A returned error means that none was created. */
    async create(upload: Upload, mayExist: boolean): Promise<string | RecapkitError> {
      const body = { input_file_id: upload.file, endpoint: ENDPOINT, completion_window: "24h" } as const;
      const created = await withRetries(async (isRetry) => {
        // An earlier request may have created the batch even though its response was lost.
        const found = mayExist || isRetry ? await find(upload) : undefined;
        if (found) return found;
        try {
          return (await client.batches.create(body, options())).id;
        } catch (error) {
          if (!(error instanceof APIError && [400, 401, 402, 403, 404, 422].includes(error.status))) throw error;
          const cause = `${origin} refused a batch (${redact(messageOf(error))}).`;
          return new RecapkitError("batch_failed", `${cause} Run again to send it afresh.`);
        }
      });
      return created ?? notOffered();
    },

    /** Undefined for a batch that the server does not know. */
    state: (id: string): Promise<BatchState | undefined> =>
      withRetries(async () => {
        const found = batch.parse(await client.batches.retrieve(id, options()));
        const { status, output_file_id, error_file_id, errors, request_counts: counts } = found;
        return {
          ending: ENDINGS.find((ending) => ending === status),
          done: counts ? counts.completed + counts.failed : 0,
          completed: counts?.completed ?? 0,
          files: [output_file_id, error_file_id].flatMap((file) => file || []),
          errors: (errors?.data ?? [])
            .slice(0, 3)
            .map(({ code, message }) => ({ code: code ?? "", message: redact(message ?? "") })),
        };
      }),

    /** Calls `take` for each result, perhaps again after a retry. Returns the row count, or undefined with no file. */
    read(file: string, model: string, take: (id: string, outcome: Outcome) => void): Promise<number | undefined> {
      return withRetries(async () => {
        let rows = 0;
        const { body } = await client.files.content(file, options());
        for await (const line of splitLines(body ?? [])) {
          const found = row.safeParse(parseIfJson(line)).data;
          if (found) rows++;
          if (found && !NOT_RUN.includes(found.error?.code ?? "")) take(found.custom_id, parseOutcome(found, model));
        }
        return rows;
      });
    },

    /** Deletes a file, which would otherwise count against the account's storage for ever. */
    async remove(file: string): Promise<void> {
      await client.files.delete(file, options()).catch(() => {});
    },
  };
}
