import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { promisify } from "node:util";
import { glob } from "tinyglobby";
import { describe, expect, it, onTestFinished } from "vitest";
import { cacheFolder } from "../dist/support/cache-folder.js";
import { findContentProblems } from "../scripts/release-rules.js";
import { launch, openTab } from "./support/browser.js";
import { queue } from "./support/queue.js";
import { readJsonl } from "./support/shared-data.js";
import { writeToyModel } from "./support/toy-model.js";
import { driftingVideo } from "./support/videos.js";
import { visionModel, workspace } from "./support/workspace.js";

const BIN = "node_modules/.bin/recapkit";

const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;

const recapkit = async (cwd, ...args) => JSON.parse(await run(cwd, BIN, ...args, "--json"));

const npmInstall = (cwd, spec) => run(cwd, "npm", "install", "--prefer-offline", "--no-audit", spec);

/** The working tree's files, committed or not, that git does not ignore. */
async function repositoryFiles() {
  const files = await run(".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  return files.split("\0").filter((file) => existsSync(file));
}

async function makeGitUrl({ path, write }) {
  for (const file of await repositoryFiles()) cpSync(file, path("repository", file));
  // An install from a git URL must not fetch the engines. With this, an attempt fails.
  write("repository/scripts/engines/package.json", "not JSON");
  const git = (...args) =>
    run(path("repository"), "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args);
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "--message", "test");
  return `git+file://${path("repository")}`;
}

async function makeTarball({ root, path }) {
  const printed = await run(".", "npm", "pack", "--silent", "--pack-destination", root);
  return path(printed.trim().split("\n").at(-1));
}

async function expectExactFilesAndDemo(installed) {
  const files = await glob("**", { cwd: installed, dot: true, ignore: "node_modules/**" });
  expect(findContentProblems(files, await repositoryFiles())).toEqual([]);
  await run(installed, "npm", "run", "demo");
  expect(JSON.parse(readFileSync(`${installed}/out/demo/report.json`, "utf8")).rows).toMatchObject({
    written: readJsonl("examples/traces.jsonl").length,
    failed: 0,
  });
}

/** From traces to trainer files, through the command and the library. The dataset is left in `o`. */
async function expectMementoWorkflow(space, user) {
  // Enough rows to start a thread, whose entry file must be in the package too.
  space.write(
    "user/traces.jsonl",
    readFileSync(`${user}/node_modules/recapkit/examples/traces.jsonl`, "utf8").replace(/^(.*)$/m, (line) =>
      Array.from({ length: 20 }, (_, copy) => line.replace("up to 600", `up to 600 (${copy})`)).join("\n"),
    ),
  );
  const built = await recapkit(user, "memento", "build", "traces.jsonl", "--out", "o", "--threads", "2");
  expect(built.rows).toMatchObject({ written: 22, failed: 0 });

  const script =
    'import { estimateMementos } from "recapkit"; console.log((await estimateMementos({ input: "traces.jsonl", model: "m" })).usage.calls)';
  expect(Number(await run(user, process.execPath, "--input-type=module", "--eval", script))).toBeGreaterThan(22);

  const exported = await recapkit(user, "memento", "export", "o", "--to", "trl", "--out", "sft");
  expect(exported.rows).toMatchObject({ written: 22, failed: 0 });
}

/** From a video to trainer files, with the build on an installed worker. */
async function expectDramaWorkflow(user) {
  const [vision, redis] = [await visionModel(), await queue()];
  redis.workerProcess([], { main: `${user}/node_modules/recapkit/dist/cli/main.js` });
  const video = driftingVideo(`${user}/episode.mp4`, { seconds: 4 });
  const built = await recapkit(user, "drama", "build", video, "--out", "drama", ...vision.flags, ...redis.flags);
  expect(built.rows).toMatchObject({ written: 1, failed: 0 });
  const exported = await recapkit(user, "drama", "export", "drama", "--to", "trl", "--out", "rl");
  expect(exported.rows.written).toBeGreaterThan(0);
}

/** With no registry, models run on WebAssembly. With one, the native runtime is installed. */
async function expectBothRuntimes(user) {
  // The cache is empty but for the models, which are too large to download for each run.
  for (const folder of [cacheFolder("hub"), `${user}/cache`]) mkdirSync(folder, { recursive: true });
  symlinkSync(cacheFolder("hub"), `${user}/cache/hub`);
  const score = async (settings) => {
    const env = { ...process.env, RECAPKIT_CACHE: `${user}/cache`, ...settings };
    const args = ["drama", "score", "Mara slaps Theo.", "Theo is hit by Mara.", "--json"];
    const { stdout, stderr } = await promisify(execFile)(BIN, args, { cwd: user, env });
    return { reward: JSON.parse(stdout).reward, stderr };
  };
  const offline = await score({ npm_config_offline: "true", npm_config_cache: `${user}/npm` });
  expect(offline.stderr).toMatch(/Models run on WebAssembly.*ENOTCACHED/);
  rmSync(/delete (\S+failed)/.exec(offline.stderr)[1]);
  const native = await score();
  expect(native.stderr).toContain("Installing onnxruntime-node");
  expect(native.stderr).not.toContain("WebAssembly");
  expect(native.reward).toBeGreaterThan(0.5);
  expect(Math.abs(native.reward - offline.reward)).toBeLessThan(0.1);
}

/** Installs recapkit in a new project, and checks all that holds for every kind of install. */
async function installAndCheck(makeSpec) {
  const space = workspace();
  space.write("user/package.json", "{}");
  const user = space.path("user");
  await npmInstall(user, await makeSpec(space));

  await expectExactFilesAndDemo(`${user}/node_modules/recapkit`);
  await expectMementoWorkflow(space, user);
  await expectDramaWorkflow(user);

  const viewer = spawn(BIN, ["view", "o", "--port", "0", "--json"], { cwd: user });
  onTestFinished(() => viewer.kill());
  const { url: viewerUrl } = JSON.parse((await once(viewer.stdout, "data"))[0]);
  expect(await (await fetch(viewerUrl)).text()).toContain("/assets/");

  const model = writeToyModel(`${user}/toy.gguf`);
  const generate = () => run(user, BIN, "memento", "generate", "--model", model, "Hi", "--threads", "1");
  const refusal = await generate().catch(({ stderr }) => stderr);
  expect(refusal).toMatch(/not installed\. Beside recapkit, run: npm install node-llama-cpp@[\d.]+\n$/);
  return { user, viewerUrl, generate, engineSpec: refusal.trim().split(" ").at(-1) };
}

describe("installed in another project", { tags: "install", timeout: 800_000 }, () => {
  it("from a git URL, it holds the right files, and both workflows run", async () => {
    await installAndCheck(makeGitUrl);
  });

  it("from a tarball, the same holds, and the viewer, the engine and the reward work", async () => {
    const { user, viewerUrl, generate, engineSpec } = await installAndCheck(makeTarball);

    const browser = await launch();
    onTestFinished(() => browser.close());
    const page = await openTab(browser, viewerUrl);
    await page.goto("/o/traces/1");
    await page.locator(".katex").first().waitFor();
    expect(page.troubles).toEqual([]);
    await browser.close();

    await npmInstall(user, engineSpec);
    expect(await generate()).toContain("<|summary_end|>");

    await expectBothRuntimes(user);
  });
});
