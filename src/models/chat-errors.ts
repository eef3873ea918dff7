import { APIError } from "openai";
import { codeOf, messageOf, RecapkitError } from "../support/errors.js";
import { retryAfterMs } from "../support/retry.js";
import { excerpt } from "../support/text.js";
import { CallError } from "./chat.js";

const UNREACHABLE = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT|ERR_SSL)|CERT/;
const QUOTA = /insufficient_quota|credit_balance_exhausted|(?:spend|usage)_limit_exceeded|credit balance is too low/i;
const BAD_KEY = /invalid_api_key|API key not valid|incorrect API key/i;
const UNKNOWN_MODEL =
  /model_not_found|(?:invalid|unknown) model|not a valid model|model\b.{0,80}\b(?:not exist|not found)/i;
const FILTERED = /content_(?:filter|policy)|moderation|invalid_prompt/i;
const TOO_LONG =
  /context.(?:length|size|window)|maximum context|max_model_len|too many tokens|(?:prompt|input|request|tokens)\W{1,3}(?:is )?too (?:long|large)/i;
const LIMIT_TOO_HIGH = /max_(?:completion_|new_|output_)?tokens/i;
const NO_VISION =
  /image input is not supported|not a multimodal model|image_url is only supported|(?:not|n't) support (?:image|vision|multimodal)|unknown variant .image_url/i;
const TOO_MANY_IMAGES = /at most \d+ image|too many images/i;
/** vLLM drops the frames past its ceiling, and then finds more times than frames. */
const FRAMES_CUT = /frames_indices length .{0,20} must match number of frames sent \((\d+)\)/i;
const NO_VIDEO = /(?:invalid|unknown|unsupported)\b.{0,25}(?:video_url|content\[\]\.type)|at most 0 video/i;
const BAD_FIELD = /unsupported_(?:parameter|value)|unknown_parameter|unrecognized request argument/i;

/** Sorts what the client threw by what should happen next. `redact` takes the key out of the server's words. */
export function classify(
  error: unknown,
  { model, origin, redact }: { model: string; origin: string; redact: (text: string) => string },
): CallError | RecapkitError {
  const said = excerpt(redact(messageOf(error)), 300);
  if (!(error instanceof APIError) || error.status === undefined) {
    const isUnreachable = UNREACHABLE.test(codeOf(error) ?? "") || said === "bad port";
    return new CallError(isUnreachable ? "unreachable" : "server_error", `${origin}: ${said}`);
  }
  const { status, headers } = error;
  const all = `${error.type} ${error.code} ${said}`;
  const fatal = (code: string, cause: string, remedy: string): RecapkitError =>
    new RecapkitError(code, `${cause} (${origin} said: ${said}). ${remedy}`);

  if (status === 402 || QUOTA.test(all))
    return fatal("quota_spent", "The account's quota is spent", "Add credit, then run again.");
  const ceiling = FRAMES_CUT.exec(all)?.[1];
  if (ceiling)
    return fatal(
      "bad_request",
      `The server keeps only ${ceiling} frames of a video`,
      `Start vLLM with --media-io-kwargs '{"video":{"num_frames":192}}', or add --max-frames ${ceiling}.`,
    );
  if (NO_VIDEO.test(all))
    return fatal("bad_request", "The server takes no video", "Send frames as images, with --frames-as images.");
  if (NO_VISION.test(all))
    return fatal(
      "no_vision",
      `${model} cannot see images`,
      "Name a vision model with --model; llama-server needs its --mmproj.",
    );
  if (TOO_MANY_IMAGES.test(all))
    return fatal(
      "bad_request",
      "The server takes fewer images",
      "Lower --max-frames, or raise vLLM's --limit-mm-per-prompt.",
    );
  if (status < 500 && FILTERED.test(all)) return new CallError("refused", said);
  if (status === 404 || ([400, 403].includes(status) && UNKNOWN_MODEL.test(all))) {
    return fatal(
      "unknown_model",
      `No model "${model}" was found`,
      "Check --model, and --base-url, which usually ends in /v1.",
    );
  }
  if (status === 401 || status === 403 || (status === 400 && BAD_KEY.test(all))) {
    return fatal("bad_key", "The API key was refused", "Set OPENAI_API_KEY to a key for this server.");
  }
  // OpenAI answers 429 to a request above the whole per-minute allowance, which no wait can cure.
  if (status === 429 && !/request too large/i.test(said))
    return new CallError("rate_limited", said, retryAfterMs(headers));
  if (status === 413 || (status <= 500 && TOO_LONG.test(all))) return new CallError("too_long", said);
  if (status === 400 && BAD_FIELD.test(all)) {
    return fatal(
      "bad_request",
      "The server does not take a field of the request",
      "Check --temperature and --extra-body.",
    );
  }
  if ((status === 400 || status === 422) && LIMIT_TOO_HIGH.test(all)) return new CallError("too_long", said);
  const advice = headers?.get("x-should-retry");
  const mayPass = advice ? advice === "true" : status >= 500 || status === 408 || status === 409;
  return new CallError(mayPass ? "server_error" : "rejected", said, retryAfterMs(headers));
}
