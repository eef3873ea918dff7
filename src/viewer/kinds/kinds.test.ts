import { expect, test } from "vitest";
import { JOBS } from "../../registry.js";
import { kindForJob } from "./kinds.js";

test.each(JOBS)("$name is shown as the kind that it declares, or else as plain rows", ({ name, viewerKind }) => {
  expect(kindForJob(name, "no-such-output").name).toBe(viewerKind ?? "plain");
});
