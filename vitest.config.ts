import { availableParallelism } from "node:os";
import { delimiter, resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { SUITES } from "./scripts/suites.js";
import { TEST_PATH } from "./test/support/programs.js";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    tags: Object.entries(SUITES).map(([name, { description }]) => ({ name, description })),
    setupFiles: ["test/support/setup.ts"],
    // Files share a worker process, so that the library, tokenizers and language models load once for each worker.
    isolate: false,
    // Much of a test is waiting, and by default one core is left free.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 240_000,
    hookTimeout: 120_000,
    env: {
      PATH: resolve("test/support/bin") + delimiter + TEST_PATH,
      // PyTorch's threads spin while they wait for a core that another test has.
      OMP_NUM_THREADS: "1",
      // The tests start PyTorch many times, and each start would compile it again.
      PYTHONDONTWRITEBYTECODE: "",
    },
    // The built package starts threads from its own files, so Node must load it as users do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
