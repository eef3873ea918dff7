import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { launch, openTab } from "./support/browser.js";
import { queue } from "./support/queue.js";
import { writeToyModel } from "./support/toy-model.js";
import { driftingVideo } from "./support/videos.js";
import { visionModel, workspace } from "./support/workspace.js";

const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;

const recapkit = async (cwd, ...args) => JSON.parse(await run(cwd, "node_modules/.bin/recapkit", ...args, "--json"));

/** From a video to trainer files, with the build on an installed worker. */
async function dramaWorkflow(user) {
  const [vision, redis] = [await visionModel(), await queue()];
  redis.workerProcess([], { main: `${user}/node_modules/recapkit/dist/cli/main.js` });
  const video = driftingVideo(`${user}/episode.mp4`, { seconds: 4 });
  const built = await recapkit(user, "drama", "build", video, "--out", "drama", ...vision.flags, ...redis.flags);
  expect(built.rows).toMatchObject({ written: 1, failed: 0 });
  const exported = await recapkit(user, "drama", "export", "drama", "--to", "trl", "--out", "rl");
  expect(exported.rows.written).toBeGreaterThan(0);
}

/** A repository with the working tree's files, so that installing never rebuilds the `dist` that other tests use. */
async function repository({ path }) {
  const files = (await run(".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0");
  for (const file of files.filter((name) => existsSync(name))) cpSync(file, path("repository", file));
  const git = (...args) =>
    run(path("repository"), "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args);
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "--message", "test");
  return path("repository");
}

const SOURCES = {
  "a git URL": async (space) => `git+file://${await repository(space)}`,
  "a tarball": async (space) => {
    const folder = await repository(space);
    symlinkSync(resolve("node_modules"), `${folder}/node_modules`);
    return `${folder}/${(await run(folder, "npm", "pack", "--silent")).trim().split("\n").at(-1)}`;
  },
};

describe("installed elsewhere", { tags: "install" }, () => {
  it.each(Object.keys(SOURCES))(
    "from %s, both workflows run, and its other parts load",
    { timeout: 800_000 },
    async (source) => {
      const space = workspace();
      space.write("user/package.json", "{}");
      const user = space.path("user");
      await run(user, "npm", "install", "--prefer-offline", await SOURCES[source](space));

      // Enough rows to start a thread, whose entry file must be in the package too.
      space.write(
        "user/traces.jsonl",
        readFileSync(`${user}/node_modules/recapkit/examples/traces.jsonl`, "utf8").replace(/^(.*)$/m, (line) =>
          Array.from({ length: 20 }, (_, copy) => line.replace("up to 600", `up to 600 (${copy})`)).join("\n"),
        ),
      );
      const stdout = await run(
        user,
        "node_modules/.bin/recapkit",
        "memento",
        "build",
        "traces.jsonl",
        "--out",
        "o",
        "--threads",
        "2",
        "--json",
      );
      expect(JSON.parse(stdout).rows).toMatchObject({ written: 22, failed: 0 });

      const script =
        'import { estimateMementos } from "recapkit"; console.log((await estimateMementos({ input: "traces.jsonl", model: "m" })).usage.calls)';
      expect(Number(await run(user, process.execPath, "--input-type=module", "--eval", script))).toBeGreaterThan(22);

      await dramaWorkflow(user);
      const exported = await recapkit(user, "memento", "export", "o", "--to", "trl", "--out", "sft");
      expect(exported.rows).toMatchObject({ written: 22, failed: 0 });

      const viewer = spawn("node_modules/.bin/recapkit", ["view", "o", "--port", "0", "--json"], { cwd: user });
      onTestFinished(() => viewer.kill());
      const { url } = JSON.parse((await once(viewer.stdout, "data"))[0]);
      expect(await (await fetch(url)).text()).toContain("/assets/");
      if (source === "a tarball") {
        const browser = await launch();
        onTestFinished(() => browser.close());
        const page = await openTab(browser, url);
        await page.goto("/o/traces/1");
        await page.locator(".katex").first().waitFor();
        expect(page.troubles).toEqual([]);
        await browser.close();
      }

      expect(existsSync(`${user}/node_modules/recapkit/python/src/recapkit/_train/__main__.py`)).toBe(true);

      const generate = ["memento", "generate", "--model", writeToyModel(`${user}/toy.gguf`), "Hi", "--threads", "1"];
      const refusal = await run(user, "node_modules/.bin/recapkit", ...generate).catch(({ stderr }) => stderr);
      expect(refusal).toMatch(/not installed\. Beside recapkit, run: npm install node-llama-cpp@[\d.]+\n$/);
      if (source === "a tarball") {
        await run(user, "npm", "install", "--prefer-offline", refusal.trim().split(" ").at(-1));
        expect(await run(user, "node_modules/.bin/recapkit", ...generate)).toContain("<|summary_end|>");
      }

      // With no onnxruntime-node here, this is the WebAssembly runtime.
      if (source !== "a tarball") return;
      const scored = await run(
        user,
        "node_modules/.bin/recapkit",
        "drama",
        "score",
        "Mara slaps Theo.",
        "Theo is hit by Mara.",
        "--json",
      );
      expect(JSON.parse(scored).reward).toBeGreaterThan(0.9);
    },
  );
});
