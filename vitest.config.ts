import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Much of a test is waiting, and by default one core is left free.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // PyTorch's threads spin while they wait for a core that another test has.
    env: { OMP_NUM_THREADS: "1" },
    // The built package starts threads from its own files, so Node must load it as users do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
