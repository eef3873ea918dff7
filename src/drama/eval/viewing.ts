import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { requestFieldsFor, type Sampling } from "../../evaluation/sampling.js";
import type { Sampler } from "../../jobs/calls/sampler.js";
import { defaultThreads } from "../../jobs/work-options.js";
import { type Frame, type Message, VIDEO_REFUSED } from "../../models/chat.js";
import { billedFrameTokens, FRAME_TOKENS, unseenFault } from "../../models/frames.js";
import { roughTokens } from "../../models/tokenizer.js";
import type { Fault } from "../../support/errors.js";
import { questionText, SAMPLING } from "../task/task-prompt.js";
import { framesAt } from "../video/frames.js";
import { probeVideo } from "../video/probe.js";
import type { FrameForm } from "./options.js";
import { type FramePlan, planFrames } from "./paper-frames.js";
import type { Prediction, Question } from "./question.js";

/** How questions are put to the model. */
export interface GenerationConfig {
  model: string;
  system: string;
  /** Undefined for a blind run. */
  form: FrameForm | undefined;
  maxFrames: number;
  maxTokens: number;
  sampling: { question: Sampling; summary: Sampling };
}

export interface ClipFrames {
  /** Of the file, and of what is corrected in its picture. With the plan, it stands for the frames, so that stored replies are found with no decoding. */
  hash: string;
  plan: FramePlan;
  paperFrames: number;
  /** Decodes them on the first call only. */
  frames(): Promise<Frame[]>;
}

const BLIND_NOTE = "The video is not available. Give your best guess all the same.";
/** vLLM keeps no more unless it is told to. */
const USUAL_CEILING = 32;
/** Qwen3-VL's token covers 32 by 32 pixels of two frames. */
const PIXELS_PER_VIDEO_TOKEN = 2 * 32 * 32;
/** Half of what it spends on the paper's smallest frame. */
const FEWEST_VIDEO_FRAME_TOKENS = 12;

/** Many clips are in hand to keep the requests flowing, but each ffmpeg takes a core. */
const onCore = pLimit(defaultThreads());

export function openClipFrames(path: string, maxFrames: number, signal: AbortSignal): Promise<ClipFrames> {
  return onCore(async () => {
    const video = await probeVideo(path, signal);
    const hash = createHash("sha256");
    await pipeline(createReadStream(path), hash, { signal });
    const plan = planFrames(video, maxFrames);
    const times = plan.numbers.map((number) => number / plan.rate);
    let decoded: Promise<Frame[]> | undefined;
    const decode = async (): Promise<Frame[]> =>
      (await framesAt(video, times, { size: plan.size, signal })).map((image, at) => ({
        label: `${times[at].toFixed(1)} s`,
        jpeg: image.toString("base64"),
      }));
    return {
      hash: [hash.digest("hex"), ...(video.corrections ?? [])].join("-"),
      plan,
      paperFrames: planFrames(video, SAMPLING.maxFrames).numbers.length,
      frames: () => {
        decoded ??= onCore(decode);
        return decoded;
      },
    };
  });
}

export function estimateTextTokens(question: Question, { system }: GenerationConfig): number {
  return roughTokens(system + questionText(question));
}

/** An estimate, for a frame of the paper's size. */
export function tokensPerFrame({ form, model }: GenerationConfig): number {
  if (form === undefined) return 0;
  if (form === "video") return SAMPLING.maxPixels / (2 * 28 * 28);
  const billed = billedFrameTokens(model);
  // It is one of OpenAI's tiles, where the frames of `drama build` are two.
  return billed === FRAME_TOKENS ? 260 : billed;
}

export async function answerQuestion(
  question: Question,
  sample: number,
  { footage, asking, draw }: { footage: ClipFrames | undefined; asking: GenerationConfig; draw: Sampler },
): Promise<Prediction> {
  const { system, form, maxTokens, sampling } = asking;
  const content = footage ? questionText(question) : `${BLIND_NOTE}\n\n${questionText(question)}`;
  const { extra: fields, defaults } = requestFieldsFor(
    question.type === "SUMMARY" ? sampling.summary : sampling.question,
    question.key,
    sample,
  );
  const textTokens = estimateTextTokens(question, asking);
  const count = footage?.plan.numbers.length ?? 0;
  const generation = await draw({
    identity: [question.key, sample, system, content, fields, footage && [footage.hash, footage.plan, form]],
    maxTokens,
    faultOf: ({ tokens }) => footage && form && arrivalFault(tokens?.prompt, textTokens, footage.plan, form),
    async prepare() {
      const user: Message = { role: "user", content, frames: await footage?.frames(), isVideo: form === "video" };
      return {
        messages: [{ role: "system", content: system }, user],
        extra: footage && form === "video" ? { ...fields, media_io_kwargs: { video: timingOf(footage.plan) } } : fields,
        defaults,
        promptTokens: textTokens + count * tokensPerFrame(asking),
      };
    },
  });
  const arrived = footage && form && generation.tokens ? "yes" : "unknown";
  return {
    generation,
    shown: { as: form ?? "nothing", frames: count, paper_frames: footage?.paperFrames ?? 0, arrived },
  };
}

/** Without these, vLLM takes the frames to be a second apart. It also checks their number, and so refuses to drop some. */
function timingOf({ numbers, total, rate }: FramePlan): object {
  return {
    fps: rate,
    frames_indices: numbers,
    total_num_frames: total,
    duration: total / rate,
    num_frames: numbers.length,
  };
}

function arrivalFault(
  counted: number | undefined,
  text: number,
  { numbers, size }: FramePlan,
  form: FrameForm,
): Fault | undefined {
  const frames = numbers.length;
  if (form === "images") return unseenFault(counted, text, frames);
  const expected = (frames * size.width * size.height) / PIXELS_PER_VIDEO_TOKEN;
  const isShort =
    unseenFault(counted, text, Math.min(frames, USUAL_CEILING), FEWEST_VIDEO_FRAME_TOKENS) ||
    (counted && frames > USUAL_CEILING && counted - text < 0.75 * expected);
  if (!isShort) return undefined;
  const cause = `The server counted ${counted} prompt tokens for a video of ${frames} frames, so it dropped some or all.`;
  const remedy = `Start vLLM with --media-io-kwargs '{"video":{"num_frames":192}}'.`;
  return { cause: VIDEO_REFUSED, message: `${cause} ${remedy}` };
}
