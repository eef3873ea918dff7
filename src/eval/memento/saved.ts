import { field, fieldKey, firstField, type Row, structured } from "../../datasets/rows.js";
import { textOf } from "../../memento/cache/replay-row.js";
import { formatResponse, THINK_END } from "../../memento/format.js";
import type { Turn } from "../../memento/traces/chat-shapes.js";
import { FIELDS } from "../../memento/traces/fields.js";
import { findOutputs, NO_TRACE } from "../../memento/traces/find-outputs.js";
import { isTextList, listedAnswer, listedBlocks } from "../../memento/traces/memento-shapes.js";
import { tagsOf } from "../../memento/traces/separate.js";
import type { Output } from "../../memento/traces/trace.js";
import type { Generation } from "../../runs/drawer.js";
import { faultOf, RowError } from "../../support/errors.js";
import { goldPathOf, type ProblemFields } from "./problem.js";

/** Where other tools' result files keep a response. */
const OTHER_FIELDS = ["output_list", "prediction", "predictions", "pred", "generated_text", "model_answer", "resps.0"];

/** The responses that a row holds, and the turns before them. A sample that failed in an earlier run is undefined. */
export function savedGenerations(
  row: Row,
  fields: ProblemFields & { responseField?: string },
): { generations: (Generation | undefined)[]; context?: Turn[] } {
  if (field(row, "verdict") === "failed") return { generations: [undefined] };
  const { filled, gaps } = withoutGaps(withoutGold(row, fields), fields.responseField);
  const { outputs, context } = outputsOf(filled, fields.responseField);
  const reply = FIELDS.reply.map((path) => field(row, path)).find((value) => field(value, "choices")) ?? row;
  const generations = outputs.map((output, index): Generation => {
    const own = (path: string): number =>
      Number(field(reply, `choices.${index}.${path}`) ?? (outputs.length === 1 ? field(reply, path) : undefined));
    const held = (name: string): number => own(`kv_cache.${name}`) || own(`usage.kv_cache.${name}`);
    const tokens = { prompt: own("usage.prompt_tokens"), completion: own("usage.completion_tokens") };
    const cache = { peak: held("peak_tokens"), area: held("area_tokens") };
    const response = responseOf(output);
    const close = tagsOf(response)?.[1];
    const isUnclosed = close !== undefined && !response.includes(close);
    return {
      response,
      isCutOff: output.isCutOff ?? (isUnclosed && field(row, "finish_reason") === undefined),
      tokens: tokens.prompt > 0 && tokens.completion >= 0 ? tokens : undefined,
      cache: cache.peak > 0 && cache.area > 0 ? cache : undefined,
    };
  });
  return { generations: generations.map((generation, at) => (gaps.has(at) ? undefined : generation)), context };
}

/** A null among a row's responses is a request that failed, and must not cost the others. */
function withoutGaps(row: Row, named: string | undefined): { filled: Row; gaps: Set<number> } {
  const found = firstField(row, named ? [named] : [...FIELDS.response, ...OTHER_FIELDS]);
  const name = Object.keys(row).find((key) => fieldKey(key) === fieldKey(found?.path ?? ""));
  const list = structured(found?.value);
  if (name === undefined || !Array.isArray(list)) return { filled: row, gaps: new Set() };
  const gaps = new Set([...list.keys()].filter((at) => list[at] === null));
  return { filled: gaps.size > 0 ? { ...row, [name]: list.map((text) => text ?? "") } : row, gaps };
}

/** The reader of traces takes `answer` or `solution` for the reply to a row's thinking, which would mark gold against itself. */
function withoutGold(row: Row, fields: ProblemFields & { responseField?: string }): Row {
  const hidden = [goldPathOf(row, fields) ?? "", "solution", "answer", "final_answer"].map(fieldKey);
  const isKept = (name: string): boolean =>
    !hidden.includes(fieldKey(name)) || fieldKey(name) === fieldKey(fields.responseField ?? "");
  return Object.fromEntries(Object.entries(row).filter(([name]) => isKept(name)));
}

function outputsOf(row: Row, named: string | undefined): { outputs: Output[]; context?: Turn[] } {
  const listed = named || firstField(row, FIELDS.response) ? undefined : listedBlocks(row);
  const { texts, summaries } = listed ?? {};
  if (texts && isTextList(summaries) && summaries.length === texts.length) {
    const blocks = texts.map((text, at) => ({ text, summary: summaries[at] }));
    return { outputs: [{ text: formatResponse({ blocks, answer: listedAnswer(row) }) }] };
  }
  const other = firstField(row, FIELDS.response) ? undefined : firstField(row, OTHER_FIELDS)?.path;
  const responseField = named ?? (firstField(row, FIELDS.thinking) ? undefined : other);
  try {
    return findOutputs(row, { responseField });
  } catch (error) {
    if (faultOf(error).cause !== NO_TRACE) throw error;
    const bare = structured(firstField(row, responseField ? [responseField] : FIELDS.response)?.value);
    if (typeof bare === "number" || typeof bare === "bigint") return { outputs: [{ text: String(bare) }] };
    // With a reason for its end, an empty response is what the model wrote. With none, it may be a request that failed.
    const ending = field(row, "finish_reason");
    if (ending === "stop" || ending === "length") return { outputs: [{ text: "", isCutOff: ending === "length" }] };
    const names = (responseField ? [responseField] : FIELDS.response).map(fieldKey);
    throw new RowError(
      "no_response",
      Object.keys(row).some((name) => names.includes(fieldKey(name)))
        ? "Its response is empty, so its request may have failed, and it is left out. To score it 0, give it a finish_reason of stop."
        : "No response was found. Give --model to generate some, or name their field with --response-field.",
    );
  }
}

function responseOf(output: Output): string {
  const { text, thinking, answer, isCutOff } = output;
  // A field of reasoning with no reply beside it is all that the model wrote.
  if (thinking !== undefined && !answer && !isCutOff) return thinking;
  const whole = textOf(output);
  if (!answer || whole.endsWith(answer)) return whole;
  return (text ?? whole).includes(THINK_END) ? `${whole}\n${answer}` : textOf({ thinking: whole, answer });
}
