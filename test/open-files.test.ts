import fs, { existsSync, readdirSync, readlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { readStatus, serveRewards } from "../dist/index.js";
import { everyJob } from "./support/every-job.js";
import { dramaModel, readPublishedFiles, traces, workspace } from "./support/workspace.js";

/** The files at or under a path that this process has open. */
function openUnder(path) {
  const targets = readdirSync("/proc/self/fd").flatMap((descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`);
    } catch {
      return [];
    }
  });
  return targets.filter((target) => `${target}/`.startsWith(`${resolve(path)}/`));
}

/** Calls `before` with the arguments of each call to these functions, wherever they are imported. */
function watch(owner, names, before) {
  for (const name of names) {
    const real = owner[name];
    const spy = vi.spyOn(owner, name).mockImplementation((...args) => {
      before(name, args);
      return real(...args);
    });
    onTestFinished(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });
  }
  syncBuiltinESMExports();
}

describe.skipIf(!existsSync("/proc/self/fd"))("as Windows needs (needs /proc)", () => {
  it("no call leaves a file open, or renames or deletes an open one", { tags: "video", timeout: 300_000 }, async () => {
    const { jobs, root } = await everyJob();
    const faults = [];
    let watched = 0;
    const check = (name, args) => {
      watched++;
      for (const path of args.filter((arg) => typeof arg === "string"))
        faults.push(...openUnder(path).map((file) => `${name} of ${file}`));
    };
    watch(fs, ["renameSync", "rmSync", "rmdirSync"], check);
    watch(fs.promises, ["rename", "rm"], check);
    for (const [name, job] of Object.entries(jobs)) {
      await job();
      faults.push(...openUnder(root).map((file) => `${name} left ${file}`));
    }
    expect(faults).toEqual([]);
    expect(watched).toBeGreaterThan(50);
  });

  it("nor does a call that is refused", async () => {
    const { build, write, root, path } = workspace();
    await build(traces(1), { out: "o" });
    write("damaged/.recapkit/state.db", "This is no database.".repeat(100));
    const refused = [
      () => build(traces(1), { out: "o", minBlockTokens: 50 }),
      () => build(traces(1), { out: "damaged" }),
      () => readStatus(path("damaged")),
      () => build(write("sheet.xlsx", `PK\x03\x04${"x".repeat(2 ** 20)}`)),
    ];
    for (const call of refused) expect(await call().catch(() => openUnder(root))).toEqual([]);
  });

  it("nor does a reward server with a cache", async () => {
    const { root } = workspace();
    const { url } = await dramaModel();
    const scorer = { model: "scripted", baseUrl: url, embedder: "words", embedderUrl: url };
    const { close } = await serveRewards({ ...scorer, cache: root, port: 0, threads: 1 });
    expect(openUnder(root)).not.toEqual([]);
    await close();
    expect(openUnder(root)).toEqual([]);
  });
});

it("a file that cannot be replaced leaves all the earlier files as they were", async () => {
  const { build, path } = workspace();
  await build(traces(1), { out: "o" });
  const before = readPublishedFiles(path("o"));
  // As Windows refuses to move a folder while another program reads a file in it.
  watch(fs, ["renameSync"], (_, [from]) => {
    if (from === path("o/full")) throw Object.assign(new Error("operation not permitted"), { code: "EPERM" });
  });
  await expect(build(traces(2), { out: "o" })).rejects.toMatchObject({ code: "file_in_use" });
  expect(readPublishedFiles(path("o"))).toEqual(before);
});
