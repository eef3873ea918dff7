import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { delimiter } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { fetchNativeRuntime, findNativeRuntime } from "../dist/models/onnx/native-runtime.js";
import { workspace } from "./support/workspace.js";

const { version } = JSON.parse(readFileSync("scripts/engines/package-lock.json", "utf8")).packages[
  "node_modules/onnxruntime-node"
];
const install = (source = "") =>
  `mkdir -p node_modules/onnxruntime-node; echo '${source}' > node_modules/onnxruntime-node/index.js`;

/** An empty cache, and an npm that logs its arguments and runs `script`. */
function withNpm(script) {
  const { path, write } = workspace();
  write("bin/npm", `#!/bin/sh\necho "$@" >> ${path("calls")}\n${script}\n`);
  chmodSync(path("bin/npm"), 0o755);
  vi.stubEnv("PATH", `${path("bin")}${delimiter}${process.env.PATH}`);
  vi.stubEnv("RECAPKIT_CACHE", path("cache"));
  vi.stubEnv("CUDA_VISIBLE_DEVICES", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const calls = () => (existsSync(path("calls")) ? readFileSync(path("calls"), "utf8").trim().split("\n") : []);
  return { folder: path("cache/onnxruntime-node"), calls };
}

describe.skipIf(process.platform === "win32")("fetching the native runtime", () => {
  it("installs the tested version once for two models, with no scripts, and prefers the user's copy", async () => {
    const { folder, calls } = withNpm(install());
    mkdirSync(`${folder}/partial-killed`, { recursive: true });
    utimesSync(`${folder}/partial-killed`, 0, 0);
    const onNotice = vi.fn();
    const failures = await Promise.all([fetchNativeRuntime({ onNotice }), fetchNativeRuntime({ onNotice })]);
    expect(failures).toEqual([undefined, undefined]);
    expect(onNotice).toHaveBeenCalledOnce();
    expect(calls()).toEqual([expect.stringMatching(`--ignore-scripts .*onnxruntime-node@${version}$`)]);
    expect(readdirSync(folder)).toEqual([version]);
    expect(findNativeRuntime()).not.toContain(folder);
  });

  it("leaves one whole copy when two processes install it", async () => {
    const { folder } = withNpm(install());
    const script = `import { fetchNativeRuntime } from "./dist/models/onnx/native-runtime.js";
      console.log(await fetchNativeRuntime({}) ?? "installed")`;
    const runs = await Promise.all([1, 2].map(() => execa(process.execPath, ["--input-type=module", "-e", script])));
    expect(runs.map(({ stdout }) => stdout)).toEqual(["installed", "installed"]);
    expect(readdirSync(folder)).toEqual([version]);
  });

  it.each([
    ["echo 'npm error 403 at https://me:secret@registry.test' >&2; exit 1", /npm error 403/],
    [install('throw new Error("no binary")'), /Error: no binary/],
  ])("gives the cause of a failure, and tries again only after a day: %s", async (script, cause) => {
    const { folder, calls } = withNpm(script);
    const failure = await fetchNativeRuntime({});
    expect(failure).toMatch(cause);
    expect(failure).not.toContain("secret");
    expect(await fetchNativeRuntime({})).toBe(failure);
    expect(calls()).toHaveLength(1);
    expect(readdirSync(folder)).toEqual([`${version}.failed`]);
    utimesSync(`${folder}/${version}.failed`, 0, 0);
    await fetchNativeRuntime({});
    expect(calls()).toHaveLength(2);
  });

  it("does not count an interrupt as a failure", async () => {
    const { folder, calls } = withNpm("exec sleep 60");
    const stop = new AbortController();
    const fetched = fetchNativeRuntime({ signal: stop.signal });
    await vi.waitUntil(() => calls().length > 0, 20_000);
    stop.abort(new Error("interrupted"));
    await expect(fetched).rejects.toThrow("interrupted");
    expect(readdirSync(folder)).toEqual([]);
  });
});
