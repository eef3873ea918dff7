// node scripts/record-vllm.js [VITEST ARGUMENTS…]
// Runs test/vllm-replies.test.ts against real servers, and records their replies in test/vectors/vllm/VERSION/.
// It uses the vLLM of .venv-vllm or RECAPKIT_TEST_VLLM_PYTHON, and needs ffmpeg and two small models from the hub.
import { execFileSync } from "node:child_process";
import { VLLM_PYTHON } from "../test/support/programs.js";
import { runOrExit } from "./run.js";

const ASK_VERSION = "from importlib.metadata import version; print(version('vllm'))";
const [version] = /^\d+\.\d+/.exec(execFileSync(VLLM_PYTHON, ["-c", ASK_VERSION], { encoding: "utf8" }));

runOrExit(process.execPath, ["scripts/build.js", "--if-changed"]);
const vitest = ["node_modules/vitest/vitest.mjs", "run", "test/vllm-replies.test.ts"];
runOrExit(process.execPath, [...vitest, "--hookTimeout=900000", "--testTimeout=900000", ...process.argv.slice(2)], {
  env: { ...process.env, RECAPKIT_TEST_RECORD_VLLM: version },
});
