import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { requestFieldsFor, type Sampling } from "../../evaluation/sampling.js";
import type { Sampler } from "../../jobs/calls/sampler.js";
import { defaultThreads } from "../../jobs/work-options.js";
import { type Frame, type Message, VIDEO_REFUSED } from "../../models/chat.js";
import { billedFrameTokens, detectDroppedFrames, FRAME_TOKENS } from "../../models/frames.js";
import { estimateTokens } from "../../models/tokenizer.js";
import type { Fault } from "../../support/errors.js";
import { labelledFrames } from "../task/labelled-frames.js";
import { SAMPLING } from "../task/limits.js";
import { questionText } from "../task/task-prompt.js";
import { probeVideo } from "../video/probe.js";
import type { FrameForm } from "./options.js";
import { type FramePlan, planFrames } from "./paper-frames.js";
import type { Prediction, Question } from "./question.js";

/** How responses are generated: the model, the prompt, the frames and the sampling fields. */
export interface GenerationConfig {
  model: string;
  system: string;
  /** Whether frames are sent as a video or as images. Undefined for a blind run, which sends none. */
  form: FrameForm | undefined;
  maxFrames: number;
  maxTokens: number;
  sampling: { question: Sampling; summary: Sampling };
}

/** A clip's frames as a model is shown them, decoded on demand. */
export interface ClipFrames {
  /**
   * A hash of the file, and any conversions such as HDR to SDR. With `plan` it identifies the frames, so that cached
   * replies are found without decoding.
   */
  hash: string;
  plan: FramePlan;
  /** How many frames the SAGA paper, whose protocol this evaluation follows, would show. */
  paperFrames: number;
  /** Decodes the frames on the first call only. */
  frames(): Promise<Frame[]>;
}

const BLIND_NOTE = "The video is not available. Give your best guess all the same.";
/** vLLM drops the frames beyond this many, unless it is configured otherwise. */
const VLLM_DEFAULT_FRAMES = 32;
/** One Qwen3-VL token covers 32 by 32 pixels of two frames. */
const PIXELS_PER_VIDEO_TOKEN = 2 * 32 * 32;
/** Half of the tokens that Qwen3-VL spends on the paper's smallest frame. */
const MIN_VIDEO_FRAME_TOKENS = 12;

/** Many clips are in flight to keep the requests flowing, but each ffmpeg process takes a whole core. */
const limitToCores = pLimit(defaultThreads());

export function openClipFrames(path: string, maxFrames: number, signal: AbortSignal): Promise<ClipFrames> {
  return limitToCores(async () => {
    const video = await probeVideo(path, signal);
    const hash = createHash("sha256");
    await pipeline(createReadStream(path), hash, { signal });
    const plan = planFrames(video, maxFrames);
    const times = plan.numbers.map((number) => number / plan.rate);
    const moments = times.map((time) => ({ time, label: `${time.toFixed(1)} s` }));
    let decoded: Promise<Frame[]> | undefined;
    return {
      hash: [hash.digest("hex"), ...(video.corrections ?? [])].join("-"),
      plan,
      paperFrames: planFrames(video, SAMPLING.maxFrames).numbers.length,
      frames: () => {
        decoded ??= limitToCores(() => labelledFrames(video, moments, signal, plan.size));
        return decoded;
      },
    };
  });
}

export function estimateTextTokens(question: Question, { system }: GenerationConfig): number {
  return estimateTokens(system + questionText(question));
}

/** Estimates the prompt tokens of one frame of the paper's size. */
export function tokensPerFrame({ form, model }: GenerationConfig): number {
  if (form === undefined) return 0;
  if (form === "video") return SAMPLING.maxPixels / (2 * 28 * 28);
  const billed = billedFrameTokens(model);
  // The default, `FRAME_TOKENS`, is for a frame of two OpenAI image tiles. These smaller frames fit in one.
  return billed === FRAME_TOKENS ? 260 : billed;
}

/** Generates one response to a question, with the clip's frames unless the run is blind. */
export async function answerQuestion(
  question: Question,
  sample: number,
  clipFrames: ClipFrames | undefined,
  config: GenerationConfig,
  sampler: Sampler,
): Promise<Prediction> {
  const { system, form, maxTokens, sampling } = config;
  const content = clipFrames ? questionText(question) : `${BLIND_NOTE}\n\n${questionText(question)}`;
  const taskSampling = question.type === "SUMMARY" ? sampling.summary : sampling.question;
  const { extra: fields, defaults } = requestFieldsFor(taskSampling, question.key, sample);
  const textTokens = estimateTextTokens(question, config);
  const count = clipFrames?.plan.numbers.length ?? 0;
  const generation = await sampler({
    identity: [question.key, sample, system, content, fields, clipFrames && [clipFrames.hash, clipFrames.plan, form]],
    maxTokens,
    findFault: ({ tokens }) =>
      clipFrames && form && findDroppedFrames(tokens?.prompt, textTokens, clipFrames.plan, form),
    async prepare() {
      const user: Message = { role: "user", content, frames: await clipFrames?.frames(), isVideo: form === "video" };
      const video = clipFrames && form === "video" && videoMetadata(clipFrames.plan);
      const extra = video ? { ...fields, media_io_kwargs: { video } } : fields;
      const promptTokens = textTokens + count * tokensPerFrame(config);
      return { messages: [{ role: "system", content: system }, user], extra, defaults, promptTokens };
    },
  });
  const arrived = clipFrames && form && generation.tokens ? "yes" : "unknown";
  return {
    generation,
    shown: { as: form ?? "nothing", frames: count, paper_frames: clipFrames?.paperFrames ?? 0, arrived },
  };
}

/**
 * The video metadata for vLLM, which otherwise takes frames to be a second apart. vLLM also checks the number of
 * frames, and so refuses the request instead of dropping some.
 */
function videoMetadata({ numbers, total, rate }: FramePlan): object {
  const duration = total / rate;
  return { fps: rate, frames_indices: numbers, total_num_frames: total, duration, num_frames: numbers.length };
}

/** Returns a fault if the server's count of prompt tokens is too low for all the frames to have reached the model. */
function findDroppedFrames(
  promptTokens: number | undefined,
  textTokens: number,
  { numbers, size }: FramePlan,
  form: FrameForm,
): Fault | undefined {
  const frames = numbers.length;
  if (form === "images") return detectDroppedFrames(promptTokens, textTokens, frames);
  const expected = (frames * size.width * size.height) / PIXELS_PER_VIDEO_TOKEN;
  const isShort =
    detectDroppedFrames(promptTokens, textTokens, Math.min(frames, VLLM_DEFAULT_FRAMES), MIN_VIDEO_FRAME_TOKENS) ||
    (promptTokens && frames > VLLM_DEFAULT_FRAMES && promptTokens - textTokens < 0.75 * expected);
  if (!isShort) return undefined;
  const cause = `The server counted ${promptTokens} prompt tokens for a video of ${frames} frames, so it dropped some or all.`;
  const remedy = `Start vLLM with --media-io-kwargs '{"video":{"num_frames":192}}'.`;
  return { cause: VIDEO_REFUSED, message: `${cause} ${remedy}` };
}
