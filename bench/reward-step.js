// One RL step of 512 rollouts (64 prompts of 8) through the reward server, over HTTP.
// The scripted models run in a process of their own. Needs RECAPKIT_TEST_DATA.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createExtractor, extractGraph } from "../dist/drama/graph/extract/extract-graph.js";
import { outlineCaption } from "../dist/drama/graph/extract/outline-caption.js";
import { serveRewards } from "../dist/index.js";
import { rollout, startDramaModel } from "../test/support/scripted-drama.js";
import { dataPath, readJsonl } from "../test/support/shared-data.js";

const MODELS = {
  extractor: { latencyMs: 250, slots: 16 },
  judge: { latencyMs: 100, slots: 16 },
  embedder: { latencyMs: 10, slots: 8 },
};
const [PROMPTS, GROUP] = [64, 8];
const clips = readJsonl(dataPath("captions/dream-1k.jsonl"));
const captions = clips.map(({ caption }) => caption);
const allTexts = [
  ...captions,
  ...clips.map(({ events }) => events.map((event) => event.replace(/\.?$/, ".")).join(" ")),
];

/** Real groups lie between the two. No two captions of a step are equal in either. */
const STEPS = {
  "a group tells the same events": (prompt, member) => {
    const adverb = "slowly quickly quietly again briefly calmly suddenly eagerly".split(" ")[member];
    return captions[prompt].replace(/[.,](?= |$)/g, ` ${adverb}$&`);
  },
  "every rollout tells others": (prompt, member) => allTexts[PROMPTS + prompt * GROUP + member],
};

function asLines(caption) {
  const { characters, props, scenes, events } = outlineCaption(caption);
  const named = [...characters, ...props, ...scenes].map(({ id, name }) => `${id} ${name}`);
  const lines = events.map(
    (beat) =>
      `E ${[beat.agents.join(" "), beat.action, beat.targets.join(" "), beat.scenes.join(" "), beat.sentence].join(" | ")}`,
  );
  return [...named, ...lines].join("\n") || "NONE";
}

async function serveModels() {
  const script = ({ messages }) => asLines(messages[0].content.split("Description:\n")[1]);
  const started = await Promise.all(
    Object.entries(MODELS).map(([name, pace]) =>
      startDramaModel({ ...pace, script: name === "extractor" ? script : undefined }),
    ),
  );
  process
    .on("message", () => process.send(started.map(({ requests }) => requests.splice(0).length)))
    .on("disconnect", () => process.exit());
  process.send(started.map(({ url }) => url));
}

async function stepOf(step, isJudged) {
  const groups = Array.from({ length: PROMPTS }, async (_, prompt) => {
    const graph = JSON.stringify(await extractGraph(captions[prompt], createExtractor({})));
    const task_type = isJudged ? ["MC", "OE", "MC", "SUMMARY"][prompt % 4] : "MC";
    return Array.from({ length: GROUP }, (_, member) => {
      const answer = task_type === "MC" ? "ABCD"[member % 4] : `Answer ${member} to question ${step}.${prompt}`;
      return {
        response: rollout(STEPS[step](prompt, member), answer),
        ground_truth: task_type === "MC" ? "B" : "Revenge.",
        task_type,
        graph,
      };
    });
  });
  return JSON.stringify({ rollouts: (await Promise.all(groups)).flat() });
}

async function measure() {
  const models = fork(new URL(import.meta.url), ["models"]);
  const [[baseUrl, judgeUrl, embedderUrl]] = await once(models, "message");
  const callsSince = async () => models.send("count") && (await once(models, "message"))[0];
  const scriptedEmbedder = { embedder: "paraphrase-multilingual-MiniLM-L12-v2", embedderUrl };
  const setups = {
    "scripted extractor, judge and embedder": { model: "m", baseUrl, judgeUrl, ...scriptedEmbedder },
    "built-in extractor, scripted embedder": scriptedEmbedder,
    "built-in extractor, local embedder": {},
  };
  for (const [name, options] of Object.entries(setups)) {
    const { url, close } = await serveRewards({ port: 0, ...options });
    const embedded = async () =>
      Number(/^recapkit_texts_embedded (\d+)/m.exec(await (await fetch(`${url}/metrics`)).text())[1]);
    for (const step of Object.keys(STEPS)) {
      const body = await stepOf(step, Boolean(options.model));
      await callsSince();
      const [before, started] = [await embedded(), performance.now()];
      const { results } = await (await fetch(`${url}/v1/rewards`, { method: "POST", body })).json();
      const seconds = (performance.now() - started) / 1000;
      const floors = (await callsSince()).map(
        (calls, at) =>
          (Math.ceil(calls / Object.values(MODELS)[at].slots) * Object.values(MODELS)[at].latencyMs) / 1000,
      );
      const floor = Math.max(...floors);
      const against = options.model ? `, ${(seconds / floor).toFixed(2)} times the floor of ${floor} s` : "";
      console.log(
        `${name}; ${step}: ${seconds.toFixed(2)} s${against}; ${(await embedded()) - before} texts embedded, ${results.filter(({ reward }) => reward === null).length} null`,
      );
    }
    await close();
  }
  models.disconnect();
}

await (process.argv[2] === "models" ? serveModels() : measure());
