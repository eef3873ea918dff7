import fc from "fast-check";

fc.configureGlobal({ seed: Number(process.env.RECAPKIT_TEST_SEED ?? 2026) });
