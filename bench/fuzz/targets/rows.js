// One row of a dataset, in each shape that a command reads.
import assert from "node:assert/strict";
import { parseClip } from "../../../dist/drama/annotations/clip.js";
import { questionKey } from "../../../dist/drama/annotations/review.js";
import { parseTask } from "../../../dist/drama/annotations/task.js";
import { parseSpan } from "../../../dist/drama/annotations/times.js";
import { readCandidates } from "../../../dist/evaluation/answers/candidates.js";
import { gradesInRow } from "../../../dist/memento/eval/code.js";
import { readProblem } from "../../../dist/memento/eval/problem.js";
import { readSavedGenerations } from "../../../dist/memento/eval/saved-responses.js";
import { findDelimiter, formatResponse, parseResponse } from "../../../dist/memento/format.js";
import { replayRow } from "../../../dist/memento/kv/replay-row.js";
import { readMemento } from "../../../dist/memento/rows/read-memento.js";
import { readTraces } from "../../../dist/memento/traces/read-traces.js";
import { annotation } from "../../../test/support/annotations.js";
import { onRow, realRows, shortened, wordsInFiles, wordsInFoldersOf } from "../corpus.js";

const response = formatResponse({ blocks: [{ text: "Add 1 and 2.", summary: "It is 3." }], answer: "3" });
const message = { role: "assistant", content: [{ type: "text", text: "3" }], reasoning_content: "Add them." };
const call = { function: { name: "add", arguments: { a: 1 } } };
const mementos = [
  { problem: "1 + 2?", response, domain: "math", judge_scores: [8], judged_blocks: [0], avg_final_score: 8 },
  {
    problem: "1 + 2?",
    sentences: ["Add. ", "So 3."],
    blocks: [
      [0, 0],
      [1, 1],
    ],
    block_summaries: ["a", "b"],
    answer: "3",
  },
  {
    messages: [
      { role: "user", content: "1 + 2?" },
      { role: "assistant", content: response },
    ],
  },
];
const traces = [
  ...mementos,
  {
    id: 1,
    question: "1 + 2?",
    generations: ["<think>Add.</think> 3", "<think>Hm"],
    finish_reasons: ["stop", "length"],
  },
  { instruction: "Add", input: "1, 2", reasoning: "Add them.", answer: "<answer>3</answer>", difficulty: "3" },
  {
    messages: [
      { role: "user", content: "1 + 2?" },
      { ...message, tool_calls: [call] },
    ],
  },
  {
    choices: [{ message, finish_reason: "stop", token_ids: [1, 2] }],
    usage: { prompt_tokens: 3, completion_tokens: 4 },
  },
  ...["eval-full-response", "llama-factory-reasoning-parts", "memento-pipeline-input", "openai-responses-api"]
    .concat("sky-t1-begin-of-thought", "repacked/s1k", "repacked/openthoughts-conversations")
    .flatMap((name) => realRows(`shapes/${name}.jsonl`, 1).map(shortened)),
];
const problems = [
  { problem: "1 + 2?", answer: "\\boxed{3}" },
  { question: "Which?", options: ["one", "two", "three"], answer: 1, subject: "sums" },
  { question: "Which?\nA. one\nB. two", correct_answer: "one", incorrect_answer_1: "two" },
  { question_content: "Add.", starter_code: "def f():", code_list: ["pass"], graded_list: [true] },
];
const traceTokens = wordsInFoldersOf("dist/memento/traces/split-thinking.js");

export const parsers = [
  {
    name: "trace shapes",
    json: "parquet",
    seeds: traces,
    tokens: traceTokens,
    run: onRow((row) => {
      const planned = readTraces({ row, place: { file: "a", row: 1 }, progress: 0 }, 1, {});
      for (const { unit } of planned)
        assert(!unit || (unit.thinking.trim() && !findDelimiter(unit.thinking)), "a trace would corrupt its row");
      return planned.map(({ fault, unit }) => fault?.cause.slice(0, 10) ?? unit.notes);
    }),
  },
  {
    name: "memento rows",
    json: "parquet",
    seeds: mementos,
    tokens: [...traceTokens, ...wordsInFiles("dist/memento/rows/read-memento.js")],
    run: onRow((row) => {
      const memento = readMemento(row);
      assert.deepEqual(parseResponse(formatResponse(memento)).faults, []);
      return memento;
    }),
  },
  {
    name: "saved generations",
    json: "parquet",
    seeds: traces,
    tokens: [...traceTokens, ...wordsInFiles("dist/memento/eval/saved-responses.js")],
    run: onRow(async (row) => [readSavedGenerations(row, {}), await replayRow(row, { eviction: {} })]),
  },
  {
    name: "problems",
    json: "parquet",
    seeds: problems,
    tokens: wordsInFiles(
      "dist/memento/eval/problem.js",
      "dist/memento/eval/choices.js",
      "dist/memento/eval/gold-text.js",
    ),
    run: onRow((row) => [gradesInRow(row), readProblem(row, {}), readProblem(row, {}, {})]),
  },
  {
    name: "annotations",
    json: "parquet",
    tokens: wordsInFoldersOf("dist/drama/annotations/times.js"),
    seeds: [annotation(1), annotation(2, { q_type: "OE", candidates: null, answer: "Theo", url: "./a.mp4" })],
    run: onRow((row) => [questionKey(row), parseClip(row), parseTask(row)]),
  },
  {
    name: "options",
    tokens: wordsInFiles("dist/evaluation/answers/candidates.js"),
    seeds: [
      "['A. one', 'B. two']",
      "A. one; B. two; C) three",
      "one\ntwo",
      '{"A": "one", "B": "two"}',
      "[（A）一 | （B）二]",
    ],
    run(text) {
      const options = readCandidates(text);
      assert(
        options.length <= 10 && options.every((option) => /^[A-J]\. ./s.test(option)),
        "an option has no letter or text",
      );
      return options;
    },
  },
  {
    name: "times",
    tokens: wordsInFiles("dist/drama/annotations/times.js"),
    seeds: ["00:01:05|00:02:10", "1:05.5|2m10s", "0.000752315|1.5e-3", "1899-12-30 12:01:05 AM|PT1H2M", "1,5|1分30秒"],
    run(text) {
      const { start, end } = parseSpan(...text.split("|", 2));
      assert(start >= 0 && end > start && end <= 86_400, "a span is out of range");
    },
  },
];
