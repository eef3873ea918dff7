import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { parquetReadObjects } from "hyparquet";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { buildMementos, fetchClips, readStatus, trainMementos } from "../dist/index.js";
import { tryLock } from "../dist/jobs/state/lock.js";
import { Database } from "../dist/jobs/state/sqlite.js";
import { optionsOf } from "./stored/v1-options.js";
import { everyJob, HOME } from "./support/every-job.js";
import { readJsonl } from "./support/shared-data.js";
import { upload } from "./support/uploads.js";
import { model, start, traces, workspace } from "./support/workspace.js";

const PRIVATE = /alice|Runs, old|recapkit-test-|10\.1\.2\.3/;

/** Each file that gives something away, with the words around it. */
async function leaksIn(files) {
  const leaks = [];
  for (const [name, bytes] of Object.entries(files)) {
    const text = name.endsWith(".parquet")
      ? JSON.stringify(await parquetReadObjects({ file: new Uint8Array(bytes).buffer }), (_, value) =>
          typeof value === "bigint" ? Number(value) : value,
        )
      : `${name} ${bytes.toString("latin1").replaceAll("\\", "")}`;
    const at = text.search(PRIVATE);
    if (at >= 0) leaks.push(`${name}: ${text.slice(Math.max(0, at - 60), at + 60)}`);
  }
  return leaks;
}

const stateIn = (paths) => paths.filter((path) => path.split("/").includes(".recapkit"));

function released(name) {
  const space = workspace();
  for (const each of ["inputs", "mementos", name])
    cpSync(`test/stored/v1/${each}`, space.path(each), { recursive: true });
  space.write(`${name}/.recapkit/.gitignore`, "*\n");
  return { ...space, options: optionsOf(space.path)[name], out: space.path(name) };
}

describe("an upload with huggingface_hub", { tags: "python" }, () => {
  it("of any output holds no state, path or address", { timeout: 300_000 }, async () => {
    const { jobs, path } = await everyJob();
    for (const job of Object.values(jobs)) await job();
    appendFileSync(path("out/trained/logs/trainer.log"), `Loading ${path(HOME)}\n`);
    // Nothing here may rest on the hub: it is asked to ignore no file, and a folder may be part of a larger upload.
    const uploads = await upload([path("out"), path("out/mementos"), path("out/graphs.json.run")]);
    expect(uploads.length).toBeGreaterThanOrEqual(6);
    for (const { offered, files } of uploads) {
      expect(Object.keys(files).some((name) => basename(name) === "report.json")).toBe(true);
      expect(stateIn(offered)).toEqual([]);
      expect(await leaksIn(files)).toEqual([]);
    }

    // What is left still tells which file, model and fault it was.
    const published = (name) => String(uploads[0].files[name]);
    const failures = (name) => published(`${name}/failures.jsonl`).trim().split("\n").map(JSON.parse);
    expect(failures("mementos").map(({ file }) => file)).toEqual(["a/train.jsonl", "b/train.jsonl"]);
    expect(failures("memento-eval")[0].message).toContain("Cannot open a.bin from [address]");
    for (const name of ["mementos/README.md", "memento-eval/results.md", "drama-eval/report.json", "graphs.json"])
      expect(published(name)).toContain("step-500");
    expect(published("memento-eval/report.json")).toContain('"rl/step-9"');

    // The repair's video is still found, though the file no longer says where it is.
    expect(readJsonl(path("out/clips/repairs.jsonl"))[0].source).toMatch(/^elsewhere\/\w+\/again\.mp4$/);
    const fetched = await fetchClips({ input: path(HOME, "annotations.jsonl"), out: path("out/clips"), sleep: 0 });
    expect(fetched.coverage.train).toMatchObject({ present: 2, repaired: 1 });

    // A trainer's rows need absolute paths, so the hub is told to leave them out.
    expect(readFileSync(path("saga/sft.json"), "utf8")).toContain(path("out/drama/clips"));
    const exports = await upload([path("saga")], { obeysGitignore: true });
    // That function never sends the file to the hub.
    for (const { files } of exports.filter(({ name }) => !name.startsWith("upload_large_folder"))) {
      expect(Object.keys(files)).toContain("report.json");
      expect(await leaksIn(files)).toEqual([]);
    }
  });

  it("of a killed run, and of a released folder that was run again, holds no state", async () => {
    const { path, write, options, out } = released("mementos");
    await buildMementos({ ...options, ...(await model()).options });
    let answers = 0;
    const chat = await model({ script: () => (++answers > 2 ? new Promise(() => {}) : {}) });
    const input = write("alice/traces.jsonl", traces(2));
    const { child, done } = start(["memento", "build", input, "--out", path("killed"), ...chat.flags]);
    await vi.waitUntil(() => answers > 3, { timeout: 60_000 });
    child.kill("SIGKILL");
    await done;
    write("killed/notes.txt", "An upload needs one file.");

    const uploads = await upload([out, path("killed")]);
    expect(uploads.length).toBeGreaterThanOrEqual(4);
    for (const { offered } of uploads) expect(stateIn(offered)).toEqual([]);
  });
});

it("git takes no state either", async () => {
  const { out } = await workspace().build(traces(1));
  const git = (...args) => execFileSync("git", args, { cwd: out, encoding: "utf8", stdio: "pipe" });
  git("init");
  const paths = git("ls-files", "--others", "--exclude-standard").trim().split("\n");
  expect([paths.includes("report.json"), stateIn(paths)]).toEqual([true, []]);
});

it("a folder that is moved keeps its replies", async () => {
  const { build, path } = workspace();
  const chat = await model();
  await build(traces(1), { out: "first", ...chat.options });
  const asked = chat.requests.length;
  renameSync(path("first"), path("moved"));
  const { rows } = await build(traces(1), { out: "moved", ...chat.options });
  expect([rows.length, chat.requests.length]).toEqual([1, asked]);
});

describe("a released folder", () => {
  it("is only read by status", async () => {
    const { out } = released("part-built");
    expect((await readStatus(out)).usage.calls).toBe(8);
    expect(readdirSync(join(out, ".recapkit")).sort()).toEqual([".gitignore", "state.db"]);
  });

  it("keeps the replies that a killed run left in its write-ahead log", async () => {
    const { out, options, path } = released("part-built");
    const file = join(out, ".recapkit/state.db");
    const db = new Database(file, 1000);
    db.exec("PRAGMA journal_mode = WAL; UPDATE usage SET calls = calls + 100 WHERE stage = 'compress'");
    cpSync(out, path("killed"), { recursive: true });
    db.close();
    const chat = await model({ passRates: [1, 1, 1] });
    const { usage } = await buildMementos({ ...options, out: path("killed"), ...chat.options });
    expect([usage.calls, readdirSync(path("killed/.recapkit"))]).toEqual([109, [".cache"]]);
  });

  it("is left alone while the release is working in it", async () => {
    const { out, options } = released("part-built");
    onTestFinished(tryLock(join(out, ".recapkit")));
    const refusal = buildMementos({ ...options, ...(await model()).options });
    await expect(refusal).rejects.toMatchObject({ code: "folder_in_use" });
    expect(existsSync(join(out, ".recapkit/state.db"))).toBe(true);
  });

  it.skipIf(process.platform === "win32")("has its training's logs moved, and still read from logs/", async () => {
    const { out, options, write } = released("part-trained");
    write("part-trained/logs/trainer.log", "Earlier.\n");
    await trainMementos(options);
    for (const folder of ["logs", ".recapkit/.cache/huggingface/train-v1/logs"])
      expect(readFileSync(join(out, folder, "trainer.log"), "utf8")).toContain("Earlier.");
  });
});
