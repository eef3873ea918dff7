// Made v1/, once. It stays as the record of how, and refuses to run while that folder exists.
import assert from "node:assert/strict";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as recapkit from "../../dist/index.js";
import { Database } from "../../dist/jobs/state/sqlite.js";
import { annotation } from "../support/annotations.js";
import { startBatches } from "../support/scripted-batches.js";
import { rollout, startDramaModel } from "../support/scripted-drama.js";
import { startModel } from "../support/scripted-model.js";
import { startEvaluatedModel } from "../support/scripted-subject.js";
import { startVisionModel } from "../support/scripted-vision.js";
import { driftingVideo, ffmpeg, serveVideos } from "../support/videos.js";
import { jsonl, traces } from "../support/workspace.js";
import { optionsOf } from "./v1-options.js";

const [repository, target] = [resolve("."), resolve("test/stored/v1")];
assert(!existsSync(target), `${target} exists, and is never made again.`);
const root = realpathSync(mkdtempSync(join(tmpdir(), "recapkit-")));
process.chdir(root);
process.env.RECAPKIT_CACHE = join(root, "cache");
for (const folder of ["inputs", "expected"]) mkdirSync(folder);
const options = optionsOf((name) => name);
const served = ({ url }) => ({ model: "scripted", baseUrl: url });

/** Decides as the viewer's page does. Each decision is a row's number and a request, or "undo". */
async function review(input, table, decisions) {
  const { url, close } = await recapkit.serveViewer({ input, port: 0 });
  const folder = `${url}/api/folders/${input}`;
  for (const decision of decisions) {
    const address = decision === "undo" ? `${folder}/undo` : `${folder}/tables/${table}/${decision[0]}`;
    const body = decision === "undo" ? {} : { key: (await (await fetch(address)).json()).key, ...decision[1] };
    const headers = { "content-type": "application/json" };
    const reply = await fetch(address, { method: "POST", headers, body: JSON.stringify(body) });
    assert(reply.ok, await reply.text());
  }
  await close();
}

/** Keeps the rows that a stopped build gives when it is resumed. */
async function finishCopy(name, server) {
  cpSync(name, "copy", { recursive: true });
  await recapkit.buildMementos({ ...options[name], ...server, out: "copy" });
  cpSync("copy/full/train.jsonl", `expected/${name}.jsonl`);
  rmSync("copy", { recursive: true });
}

async function mementos() {
  writeFileSync("inputs/traces.jsonl", jsonl(traces(3, 2)));
  const chat = await startModel({ passRates: [1, 1, 1] });
  await recapkit.buildMementos({ ...options.mementos, ...served(chat) });
  await review("mementos", "traces", [
    [1, { action: "edit", edits: { memento_1: "Edited: the total is 1000." } }],
    [2, { action: "reject" }],
    [3, { action: "accept" }],
    [3, { action: "reject" }],
    "undo",
  ]);
  await recapkit.exportMementos(options.export);

  let judged = 0;
  chat.script = ({ stage }) =>
    stage === "judge" && ++judged === 3 ? sleep(500, { status: 401, error: { message: "No." } }) : undefined;
  await assert.rejects(recapkit.buildMementos({ ...options["part-built"], ...served(chat) }), { code: "bad_key" });
  await finishCopy("part-built", served(chat));

  const provider = Object.assign(await startBatches(chat.url), { isHeld: true });
  const stop = new AbortController();
  const onNotice = (text) => text.startsWith("Submitted") && stop.abort();
  await assert.rejects(
    recapkit.buildMementos({ ...options["batch-out"], ...provider.options, signal: stop.signal, onNotice }),
  );
  writeFileSync("inputs/provider.json", JSON.stringify({ batches: provider.batches, files: [...provider.files] }));
  provider.isHeld = false;
  await finishCopy("batch-out", provider.options);
}

async function trainings() {
  await recapkit.trainMementos(options.trained);
  process.env.FAILING_STAGE = "2";
  await assert.rejects(recapkit.trainMementos(options["part-trained"]), { code: "trainer_failed" });
}

async function mementoEvaluation() {
  const problems = [0, 1, 2].map((n) => ({ id: `p${n}`, problem: `Add ${n} and 10.`, answer: n + 10 }));
  writeFileSync("inputs/problems.jsonl", jsonl(problems));
  const blocks = Array(2).fill({ text: "One, two, three, and so on up to ten.", summary: "Counted." });
  const subject = await startEvaluatedModel(({ text }) =>
    recapkit.formatResponse({ blocks, answer: `\\boxed{${text.includes("Add 0") ? 10 : 11}}` }),
  );
  await recapkit.evaluateMementos({ ...options["memento-eval"], ...served(subject) });
}

async function drama() {
  const captions = ["Mara slaps Theo. Theo fires Mara.", "Ines hides Rafa."];
  writeFileSync("inputs/captions.jsonl", jsonl(captions.map((caption, at) => ({ video_id: `v${at}`, caption }))));
  await recapkit.extractGraphs({ ...options["graphs.json"], ...served(await startDramaModel()) });

  await recapkit.buildDrama({ ...options.drama, ...served(await startVisionModel()) });
  const subject = await startEvaluatedModel(() => rollout("Mara slaps Theo.", "B"));
  const judge = await startEvaluatedModel(({ body }) => `<answer>${body.messages.length === 2 ? "7" : "1.0"}</answer>`);
  await recapkit.evaluateDrama({ ...options["drama-eval"], ...served(subject), judgeUrl: judge.url });
  await review("drama", "questions", [
    [1, { action: "reject" }],
    [2, { action: "edit", edits: { question: "Edited: why the slap?" } }],
  ]);
}

/** One clip is there. The other's link has died, and `locate` has found it in a re-upload. */
async function clips() {
  const site = await serveVideos("inputs");
  const url = site.url("episode.mp4");
  const rows = [1, 6].map((start, at) => annotation(at, { url, start_time: start, end_time: start + 5 }));
  writeFileSync("inputs/annotations.jsonl", jsonl(rows));
  await recapkit.fetchClips(options.clips);
  rmSync("clips/video_00001.mp4");
  site.statuses["episode.mp4"] = 410;
  await recapkit.fetchClips(options.clips);
  ffmpeg("-ss", 2, "-i", "inputs/episode.mp4", "-vf", "scale=128:72", "clips/again.mp4");
  assert.equal((await recapkit.locateClips({ folder: "clips", candidates: ["clips/again.mp4"] })).clips.repaired, 1);
}

function tidy() {
  rmSync("cache", { recursive: true, force: true });
  const files = () => readdirSync(".", { recursive: true }).filter((name) => statSync(name).isFile());
  for (const name of files().filter((name) => name.endsWith("state.db"))) {
    const db = new Database(name, 1000);
    db.exec("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA page_size = 512");
    db.exec(`VACUUM INTO '${name}.small'`);
    db.close();
  }
  for (const name of files()) {
    if (/^(?:lock|\.gitignore|state\.db(?:-wal|-shm)?)$/.test(basename(name))) continue;
    const text = readFileSync(name, "latin1");
    const kept = name.endsWith("job.json") ? text.replaceAll(root, ".") : text;
    for (const word of [root, repository]) assert(!kept.includes(word), `${name} holds ${word}`);
    const place = join(target, name.replace(/\.small$/, ""));
    mkdirSync(join(place, ".."), { recursive: true });
    writeFileSync(place, kept, "latin1");
  }
}

driftingVideo("inputs/episode.mp4", { seconds: 12 });
for (const make of [mementos, trainings, mementoEvaluation, drama, clips, tidy]) await make();
rmSync(root, { recursive: true });
process.exit();
