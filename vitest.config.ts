import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** These files are short, so they would start last and leave the other cores idle. */
const SLOW = /(?:memento-train|install|python|engine|embedders)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): number => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Much of a test is waiting, and by default one core is left free.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    testTimeout: 240_000,
    hookTimeout: 120_000,
    // PyTorch's threads spin while they wait for a core that another test has.
    env: { OMP_NUM_THREADS: "1" },
    // The built package starts threads from its own files, so Node must load it as users do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
