import fc from "fast-check";
import { afterAll, vi } from "vitest";

fc.configureGlobal({ seed: Number(process.env.RECAPKIT_TEST_SEED ?? 2026) });

// The next test file runs in the same process.
afterAll(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  vi.useRealTimers();
});
