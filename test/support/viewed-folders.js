// Output folders of every kind, made by the product's own commands, for the viewer to show.
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import {
  buildDrama,
  buildMementos,
  evaluateDrama,
  evaluateMementos,
  formatResponse,
  serveViewer,
} from "../../dist/index.js";
import { rollout, startDramaModel } from "./scripted-drama.js";
import { startModel } from "./scripted-model.js";
import { startEvaluatedModel } from "./scripted-subject.js";
import { startVisionModel } from "./scripted-vision.js";

const writeRows = (path, rows) => {
  writeFileSync(path, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  return path;
};

async function withScriptedModel(starting, work) {
  const server = await starting;
  try {
    return await work({ model: "scripted", baseUrl: server.url });
  } finally {
    await server.close();
  }
}

/** Judged mementos, some of which lose a fact. */
export function mementoFolder(out, input, options = {}) {
  const forgets = ({ stage }, text) =>
    stage === "score" || stage === "judge" ? {} : { text: text.replace(/1107/g, "") };
  return withScriptedModel(startModel({ script: forgets }), (model) =>
    buildMementos({ input, out, ...model, ...options }),
  );
}

/** Six sums with two samples each, of which the first `solved` are answered rightly. */
export function sumsEvaluation(out, solved) {
  const problems = Array.from({ length: 6 }, (_, n) => ({ id: `p${n}`, problem: `Add ${n} and 10.`, answer: n + 10 }));
  const answer = ({ text }) => {
    const n = Number(/Add (\d+)/.exec(text)[1]);
    const blocks = Array(3).fill({ text: [...Array(60).keys()].join(" "), summary: "Counted." });
    return formatResponse({ blocks, answer: `So it is $\\boxed{${n < solved ? n + 10 : 99}}$.` });
  };
  const input = writeRows(`${out}.problems`, problems);
  return withScriptedModel(startEvaluatedModel(answer), (model) =>
    evaluateMementos({ input, out, samples: 2, ...model }),
  );
}

export function videoFolder(out, input, { script, ...options } = {}) {
  return withScriptedModel(startVisionModel(script), (model) => buildDrama({ input, out, ...model, ...options }));
}

export function videoEvaluation(out, input, options = {}) {
  const answer = () => rollout("Mara slaps Theo. Theo fires Mara.", "B");
  const grade = ({ body }) => (body.messages.length === 2 ? "<answer>7</answer>" : "It agrees. <answer>1.0</answer>");
  return withScriptedModel(startEvaluatedModel(answer), (model) =>
    withScriptedModel(startEvaluatedModel(grade), (judge) =>
      evaluateDrama({ input, out, ...model, judgeModel: judge.model, judgeUrl: judge.baseUrl, ...options }),
    ),
  );
}

/** A folder of clips in which `locate` was not sure of its find. */
export function doubtfulRepair(folder, video) {
  mkdirSync(folder, { recursive: true });
  copyFileSync(video, join(folder, "again.mkv"));
  const original = { url: "https://www.youtube.com/watch?v=abcdefghijk", start: 5, end: 9 };
  const found = { status: "doubtful", method: "siblings", confidence: 0.55, doubt: "Its neighbours disagree by 2 s." };
  const repair = { format_version: 1, video_id: "video_00007", source: "again.mkv", start: 2, original, ...found };
  writeRows(join(folder, "repairs.jsonl"), [repair]);
}

export async function scriptedScorer() {
  const server = await startDramaModel();
  return {
    close: server.close,
    options: { embedder: "words", embedderUrl: server.url, classifierUrl: server.url },
  };
}

/** Only what the viewer reads of a training, since a real one needs PyTorch. */
export function trainingFolder(out) {
  mkdirSync(out);
  const stage = { name: "1", rows: 40, steps: 20, batch: 2, learning_rate: 8e-5, result: { seconds: 90 } };
  const model = { architecture: "qwen3", parameters: 1000, trained_parameters: 1000 };
  const run = {
    format_version: 1,
    job: "memento train",
    status: "finished",
    rows: { read: 40, written: 40, skipped: 0, failed: 0 },
  };
  writeRows(join(out, "report.json"), [{ ...run, model, device: { name: "CPU" }, stages: [stage] }]);
  writeRows(
    join(out, "metrics.jsonl"),
    Array.from({ length: 20 }, (_, at) => ({ stage: "1", step: at + 1, loss: 4 / (at + 1) })),
  );
}

/** Decides on a trace, as the viewer's page does. */
export async function decideOnTrace(input, number, action) {
  const { url, close } = await serveViewer({ input, port: 0 });
  try {
    const row = `${url}/api/folders/${basename(input)}/tables/traces/${number}`;
    const { key } = await (await fetch(row)).json();
    const headers = { "content-type": "application/json" };
    const reply = await fetch(row, { method: "POST", headers, body: JSON.stringify({ key, action }) });
    if (!reply.ok) throw new Error(await reply.text());
  } finally {
    await close();
  }
}
