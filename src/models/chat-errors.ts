import { APIError } from "openai";
import { field } from "../datasets/rows.js";
import type { ErrorCode } from "../support/error-codes.js";
import { codeOf, messageOf, RecapkitError } from "../support/errors.js";
import { retryAfterMs } from "../support/retry.js";
import { excerpt } from "../support/text.js";
import { CallError, type Usage, VIDEO_REFUSED } from "./chat.js";
import type { Connection } from "./openai-client.js";

const UNREACHABLE = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT|ERR_SSL)|CERT/;
const QUOTA = /insufficient_quota|credit_balance_exhausted|(?:spend|usage)_limit_exceeded|credit balance is too low/i;
const BAD_KEY = /invalid_api_key|API key not valid|incorrect API key/i;
const UNKNOWN_MODEL =
  /model_not_found|(?:invalid|unknown) model|not a valid model|model\b.{0,80}\b(?:not exist|not found)/i;
const FILTERED = /content_(?:filter|policy)|moderation|invalid_prompt/i;
const TOO_LONG =
  /context.(?:length|size|window)|maximum context|max_model_len|too many tokens|(?:prompt|input|request|tokens)\W{1,3}(?:is )?too (?:long|large)/i;
const LIMIT_TOO_HIGH = /max_(?:completion_|new_|output_)?tokens/i;
const LIMIT_OVER_CONTEXT = /max_(?:completion_)?tokens=\d+ ?cannot be greater than max_model_len=(?:\w+=)?(\d+)/;
const OUT_OF_TOKENS =
  /(?:higher|larger|increas\w+|rais\w+)\W{1,3}(?:(?:the|value|limit|of|for)\W{1,3}){0,3}max_(?:completion_|output_)?tokens|output limit was reached/i;
const NO_VISION =
  /image input is not supported|not a multimodal model|image_url is only supported|(?:not|n't) support (?:image|vision|multimodal)|unknown variant .image_url/i;
/** Covers the wording of vLLM, OpenAI, Bedrock, Azure, Mistral, Anthropic, SGLang and others. */
const TOO_MANY_IMAGES =
  /at most \d+ image|too many (?:images|media)|(?:max\w*|limit|exceed\w*)\b.{0,30}\bnumber of images|number of images\b.{0,40}\b(?:exceed|limit)|too much media|image count\b.{0,20}\bexceed|(?:up to|more than|max(?:imum)?(?: of)?|limit of) \d+ images|\d+ images\b.{0,20}\bexceed/i;
const IMAGE_LIMIT =
  /(?:at most|up to|more than|exceeds (?:the )?limit(?: of)?|allowed(?: of|:| is)?|max(?:imum)?(?: is| of|:)?|number of images \(|>) ?(\d+)/i;
/** vLLM accepts frame timestamps only if it was started with a flag that trusts clients. */
const TIMES_REFUSED = /media_io_kwargs/;
/** vLLM drops the frames over its limit, and then complains that there are more timestamps than frames. */
const FRAMES_DROPPED = /frames_indices length .{0,20} must match number of frames sent \((\d+)\)/i;
const NO_VIDEO = /(?:invalid|unknown|unsupported)\b.{0,25}(?:video_url|content\[\]\.type)|at most 0 video/i;
const BAD_FIELD =
  /unsupported.(?:parameter|value|field)|unknown.(?:parameter|name|field)|unrecognized (?:request argument|key|field)|extra.(?:inputs|fields|forbidden)|property\b.{0,30}\bunsupported|\bparameter\b.{0,30}\bis not (?:allowed|supported)/i;
/** With these statuses a gateway timed out, but the server behind it may have done the work and billed it. */
const GATEWAY_TIMEOUTS = [504, 524];

export function ranOutOfTokens(error: unknown): boolean {
  return error instanceof APIError && error.status === 400 && OUT_OF_TOKENS.test(errorText(error));
}

/** The length of the server's context, if it refused a request only because the limit on the reply is higher still. */
export function contextBelowLimit(error: unknown): number | undefined {
  const tokens = error instanceof APIError && error.status === 400 && LIMIT_OVER_CONTEXT.exec(errorText(error))?.[1];
  return tokens ? Number(tokens) : undefined;
}

/** An error's full text. OpenRouter says only "Provider returned error", and puts the provider's text in metadata. */
function errorText(error: unknown): string {
  const raw = error instanceof APIError && field(error.error, "metadata.raw");
  return typeof raw === "string" ? `${messageOf(error)}: ${raw}` : messageOf(error);
}

/** Classifies a failed request. A `CallError` fails one attempt; a `RecapkitError` means that none can succeed. */
export function classifyError(
  error: unknown,
  { origin, redact, keyRemedy }: Connection,
  model: string,
  usage?: Usage,
): CallError | RecapkitError {
  const detail = excerpt(redact(errorText(error)), 300);
  if (!(error instanceof APIError) || error.status === undefined) {
    const isUnreachable = UNREACHABLE.test(codeOf(error) ?? "") || detail === "bad port";
    if (isUnreachable) return new CallError("unreachable", `${origin}: ${detail}`);
    return new CallError("server_error", `${origin}: ${detail}`, { charge: "unknown" });
  }
  const { status, headers } = error;
  const searchText = `${error.type} ${error.code} ${detail}`;
  const fatal = (code: ErrorCode, cause: string, remedy: string): RecapkitError =>
    new RecapkitError(code, `${cause} (${origin} said: ${detail}). ${remedy}`);
  const wait = retryAfterMs(headers);
  const charge = usage ?? (GATEWAY_TIMEOUTS.includes(status) ? "unknown" : undefined);
  const failed = (kind: CallError["kind"], message = detail): CallError =>
    new CallError(kind, message, { retryAfterMs: wait, charge });

  // OpenRouter sends 402 with a wait while calls in flight have reserved the remaining credit.
  if (status === 402 && wait !== undefined && !QUOTA.test(searchText)) return failed("rate_limited");
  if (status === 402 || QUOTA.test(searchText))
    return fatal("quota_spent", "The account's quota is spent", "Add credit, then run again.");
  const frameLimit = FRAMES_DROPPED.exec(searchText)?.[1];
  if (frameLimit) {
    const remedy = `Start vLLM with --media-io-kwargs '{"video":{"num_frames":192}}', or add --max-frames ${frameLimit}.`;
    return fatal(VIDEO_REFUSED, `The server keeps only ${frameLimit} frames of a video`, remedy);
  }
  if (status < 500 && TIMES_REFUSED.test(searchText)) {
    const remedy = "Start vLLM with --trust-request-mm-kwargs.";
    return fatal(VIDEO_REFUSED, "The server will not take the times of a video's frames", remedy);
  }
  if (NO_VIDEO.test(searchText))
    return fatal(
      VIDEO_REFUSED,
      `The server takes no video for ${model}`,
      "vLLM does for some models, such as Qwen-VL.",
    );
  if (NO_VISION.test(searchText)) {
    const remedy = "Name a vision model with --model; llama-server needs its --mmproj.";
    return fatal("no_vision", `${model} cannot see images`, remedy);
  }
  if (TOO_MANY_IMAGES.test(searchText)) {
    const limit = IMAGE_LIMIT.exec(detail)?.[1];
    const remedy = `Lower --max-frames${limit ? ` to ${limit}` : ""}, or raise the server's limit, as vLLM's --limit-mm-per-prompt does.`;
    return fatal("bad_request", "The server takes fewer images", remedy);
  }
  if (status < 500 && FILTERED.test(searchText)) return failed("refused");
  if (status === 404 || ([400, 403].includes(status) && UNKNOWN_MODEL.test(searchText))) {
    const remedy = "Check --model, and --base-url, which usually ends in /v1.";
    return fatal("unknown_model", `No model "${model}" was found`, remedy);
  }
  if (status === 401 || status === 403 || (status === 400 && BAD_KEY.test(searchText))) {
    return fatal("bad_key", "The API key was refused", keyRemedy);
  }
  // OpenAI answers 429 to a request above the whole per-minute allowance, which no wait can cure.
  if (status === 429 && !/request too large/i.test(detail)) return failed("rate_limited");
  if (status === 413 || (status <= 500 && TOO_LONG.test(searchText))) return failed("too_long");
  const withField = error.param && !detail.includes(error.param) ? `${detail} (${redact(error.param)})` : detail;
  if ((status === 400 || status === 422) && BAD_FIELD.test(searchText)) return failed("bad_field", withField);
  if ((status === 400 || status === 422) && LIMIT_TOO_HIGH.test(searchText)) return failed("too_long");
  const advice = headers?.get("x-should-retry");
  const isTransient = advice ? advice === "true" : status >= 500 || status === 408 || status === 409;
  return failed(isTransient ? "server_error" : "rejected", withField);
}
