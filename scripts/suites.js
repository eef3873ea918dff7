// The slow test suites, and what each needs. `npm run test:NAME` runs one.
// A test joins a suite with a tag, as in describe("…", { tags: "video" }, …). `npm test` runs every test that has no tag.
import { spawnSync } from "node:child_process";
import { PYTHON, TEST_PATH, VLLM_PYTHON } from "../test/support/programs.js";

function succeeds(program, ...args) {
  return spawnSync(program, args, { env: { ...process.env, PATH: TEST_PATH }, stdio: "ignore" }).status === 0;
}

const program = (name, versionFlag, remedy = `Install ${name}, and put it on the PATH.`) => ({
  name,
  remedy,
  isPresent: () => succeeds(name, versionFlag),
});

const FIND_MODULES = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))";

/** Looks for the modules without importing them, which takes PyTorch seconds. */
const modulesIn =
  (python, script, variable) =>
  (...modules) => ({
    name: `a Python with ${modules.join(", ")}`,
    remedy: `Run scripts/${script}, or name another Python with ${variable}.`,
    isPresent: () => succeeds(python, "-c", FIND_MODULES, ...modules),
  });

const pythonWith = modulesIn(PYTHON, "setup-python.sh", "RECAPKIT_TEST_PYTHON");
const vllmPythonWith = modulesIn(VLLM_PYTHON, "setup-vllm.sh", "RECAPKIT_TEST_VLLM_PYTHON");

/** Not named "vllm": where vLLM is missing, Python would import the folder in its place. */
const VLLM_TESTS = "python/tests/with_vllm";

const ffmpeg = program("ffmpeg", "-version");
const ytDlp = program("yt-dlp", "--version", "Put it on the PATH, or run scripts/setup-python.sh.");
const redis = program("redis-server", "--version");
const chromium = program("chromium", "--version");
const git = program("git", "--version");

/** A test with several tags, some perhaps from its `describe`, runs only in the last of those suites in this list. */
export const SUITES = {
  stress: { description: "Repeated kills, floods of requests, and time limits", needs: [] },
  video: { description: "Commands that read, cut or download video", needs: [ffmpeg, ytDlp] },
  queue: { description: "Jobs on workers", needs: [redis, ffmpeg, ytDlp] },
  browser: { description: "The viewer's pages", needs: [chromium, ffmpeg] },
  models: {
    description: "The real embedder and classifiers, which are downloaded, and the tutorials",
    needs: [ffmpeg],
  },
  python: {
    description: "The Python package, and our files as Python's libraries read them",
    needs: [pythonWith("recapkit", "pytest", "datasets", "openai", "trl", "qwen_vl_utils", "decord"), ffmpeg],
    pytest: { python: PYTHON, args: ["python", `--ignore=${VLLM_TESTS}`] },
  },
  train: {
    description: "Training tiny models, and the engine's logits beside PyTorch's",
    needs: [pythonWith("torch", "trl", "sentencepiece"), ffmpeg, git],
  },
  vllm: {
    description: "The plugin, the commands and the trainers on a real vLLM",
    needs: [vllmPythonWith("recapkit", "pytest", "vllm", "trl"), ffmpeg],
    pytest: { python: VLLM_PYTHON, args: [VLLM_TESTS] },
  },
  install: {
    description: "The package, installed from a tarball and from a git URL",
    needs: [git, ffmpeg, redis, chromium],
  },
};

/** Vitest's `--tags-filter` for a suite. With no name, it selects the tests that have no tag. */
export function tagsFilter(name) {
  const names = Object.keys(SUITES);
  const excluded = names.slice(names.indexOf(name) + 1).map((later) => `!${later}`);
  return (name ? [name, ...excluded] : excluded).join(" && ");
}
