// Every kind of output folder, made from inputs in someone's home with a model that is named by its path.
import { cpSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import * as recapkit from "../../dist/index.js";
import { optionsOf } from "../stored/v1-options.js";
import { rollout } from "./scripted-drama.js";
import { decideOnTrace } from "./viewed-folders.js";
import { dramaModel, evaluatedModel, model, traces, visionModel, workspace } from "./workspace.js";
import { fakeYtDlp } from "./yt-dlp.js";

export const HOME = "home/alice/Runs, old (v1.2)";
const MODEL = "/scratch/alice/sft/step-500";
const REFUSAL = { status: 400, error: { message: "Cannot open /srv/alice/a.bin from http://10.1.2.3:8000/v1" } };

/** Returns the workspace, and `jobs`: one function for each library call, in dependency order. The folders are under `out`. */
export async function everyJob() {
  const space = workspace();
  const { path, write } = space;
  cpSync("test/stored/v1/inputs", path(HOME), { recursive: true });
  const input = (name) => path(HOME, name);
  const out = (name) => path("out", name);
  const { env } = fakeYtDlp(
    space,
    `args.includes("--version") ? console.log("2099.01.01") : fail("ERROR: cannot read ${input("cookies.txt")}")`,
  );
  vi.stubEnv("PATH", env.PATH);
  vi.stubEnv("RECAPKIT_CACHE", path("cache"));
  onTestFinished(() => vi.unstubAllEnvs());

  const named = ({ url }) => ({ model: MODEL, baseUrl: url, threads: 1 });
  const chat = named(await model());
  const vision = named(await visionModel());
  const extractor = named(await dramaModel());
  const adder = await evaluatedModel(({ text }) => (text.includes("Add 1") ? REFUSAL : "So \\boxed{10}."));
  adder.card = { id: MODEL, root: "/home/alice/runs/rl/step-9" };
  const sums = named(adder);
  const viewing = named(
    await evaluatedModel(({ text }) => (text.includes("sum up") ? REFUSAL : rollout("Mara slaps Theo.", "B"))),
  );
  const judge = { judgeModel: MODEL, judgeUrl: (await evaluatedModel(() => "<answer>1.0</answer>")).url };
  const shards = ["a", "b"].map((name, at) => write(`${HOME}/${name}/train.jsonl`, [traces(2)[at], { id: name }]));
  const training = optionsOf(out).trained;
  const clips = out("clips");

  const jobs = {
    "memento build": () => recapkit.buildMementos({ input: shards, out: out("mementos"), ...chat }),
    review: () => decideOnTrace(out("mementos"), 1, "accept"),
    "memento check": () => recapkit.checkMementos({ input: out("mementos"), threads: 1 }),
    "memento export": () =>
      recapkit.exportMementos({
        input: out("mementos"),
        out: out("export"),
        to: "trl",
        threads: 1,
        exclude: [input("problems.jsonl")],
      }),
    "memento train": () => recapkit.trainMementos(training),
    "memento eval": () =>
      recapkit.evaluateMementos({ input: input("problems.jsonl"), out: out("memento-eval"), samples: 1, ...sums }),
    compare: () => recapkit.compareRuns({ a: out("memento-eval"), b: out("memento-eval") }),
    "drama graph": () =>
      recapkit.extractGraphs({ input: input("captions.jsonl"), out: out("graphs.json"), ...extractor }),
    "drama build": () =>
      recapkit.buildDrama({
        input: [input("episode.mp4"), write("disk/broken.mp4", "No video.")],
        out: out("drama"),
        clipSeconds: 10,
        ...vision,
      }),
    "drama check": () => recapkit.checkDrama({ input: out("drama") }),
    "drama export": () =>
      recapkit.exportDrama({ input: out("drama"), clips: out("drama/clips"), to: "saga", out: path("saga") }),
    "drama eval": () =>
      recapkit.evaluateDrama({
        input: out("drama"),
        out: out("drama-eval"),
        samples: 1,
        maxFrames: 2,
        graphReward: false,
        ...viewing,
        ...judge,
      }),
    "drama fetch": () => {
      cpSync("test/stored/v1/clips", clips, { recursive: true, filter: (name) => !/again|repairs/.test(name) });
      return recapkit.fetchClips({ input: input("annotations.jsonl"), out: clips, sleep: 0 });
    },
    "drama locate": () => {
      cpSync("test/stored/v1/clips/again.mp4", input("again.mp4"));
      return recapkit.locateClips({ folder: clips, candidates: [input("again.mp4"), path("disk/broken.mp4")] });
    },
    status: () => recapkit.readStatus(out("mementos")),
    view: async () => {
      const { url, close } = await recapkit.serveViewer({ input: path("out"), port: 0, threads: 1 });
      const get = async (route) => (await fetch(`${url}/api/folders/${route}`)).json();
      const tables = ["mementos/tables/traces", "drama/tables/questions", "memento-eval/tables/samples"];
      for (const table of tables) {
        await vi.waitUntil(async () => (await get(table)).rows.length > 0, { timeout: 60_000 });
        await get(`${table}/1`);
      }
      await close();
    },
  };
  return { ...space, jobs };
}
