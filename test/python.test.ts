import { execFile } from "node:child_process";
import { expect, it } from "vitest";

const PYTHON = process.env.RECAPKIT_TEST_PYTHON;

it.skipIf(!PYTHON)(
  "the Python package passes its tests (needs RECAPKIT_TEST_PYTHON)",
  { timeout: 600_000 },
  async () => {
    const [error, stdout] = await new Promise((done) =>
      execFile(PYTHON, ["-m", "pytest", "-q", "-rs", "python"], (...ended) => done(ended)),
    );
    console.log(error ? stdout : stdout.split("\n").slice(-4).join("\n"));
    expect(error).toBeNull();
  },
);
