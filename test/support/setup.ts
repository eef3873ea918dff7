import { delimiter, resolve } from "node:path";
import fc from "fast-check";

fc.configureGlobal({ seed: Number(process.env.RECAPKIT_TEST_SEED ?? 2026) });
process.env.PATH = resolve("test/support/bin") + delimiter + process.env.PATH;
