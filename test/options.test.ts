import { Command } from "commander";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { attachCommand } from "../dist/cli/attach-command.js";
import { createProgram } from "../dist/cli/program.js";
import { JOBS } from "../dist/registry.js";
import { group, infoOf, option } from "../dist/support/options/declare.js";
import { isHigherLimit, resumeRules } from "../dist/support/options/resume.js";
import { abortSignal, jsonObject, requiredText, textList, wholeNumber } from "../dist/support/options/values.js";

const options = z.strictObject({
  file: option(requiredText, { help: "what to read", cli: "argument", resume: "ignore" }),
  ...group("Blocks", {
    minTokens: option(wholeNumber(0).default(200), { help: "smallest block" }),
    mode: option(z.enum(["fast", "exact"]).default("exact"), { help: "how to search" }),
    merge: option(z.boolean().default(true), { help: "keep short blocks apart" }),
  }),
  limit: option(wholeNumber(1).optional(), { help: "most rows", resume: isHigherLimit }),
  tag: option(textList, { help: "a label", resume: "ignore" }),
  body: option(jsonObject.optional(), { help: "more fields", stored: (body) => Object.keys(body) }),
  signal: abortSignal,
});

function demoCommand(run = () => {}) {
  const entry = new Command("demo").exitOverride().configureOutput({ writeErr() {}, getOutHelpWidth: () => 120 });
  attachCommand(entry, {
    options,
    common: ["limit"],
    run: async (given) => run(given) ?? { document: {}, sections: [] },
  });
  return entry;
}

describe("one declaration of an option", () => {
  it("gives its flag and help, with the default, under its heading and after the common ones", () => {
    expect(demoCommand().helpInformation()).toMatchInlineSnapshot(`
      "Usage: demo [options] <FILE>

      Arguments:
        FILE                 what to read

      Common options:
        --limit <n>          most rows

      Blocks:
        --min-tokens <n>     smallest block (default: 200)
        --mode <fast|exact>  how to search (default: exact)
        --no-merge           keep short blocks apart

      Other options:
        --tag <text>         a label; may be repeated
        --body <json>        more fields
        --json               print one JSON document
        -h, --help           show this help
      "
    `);
  });

  it("gives the library typed values, and only those that were given", async () => {
    const calls = [];
    const words = 'in.txt --min-tokens 1_000 --no-merge --tag a --tag b --body {"k":1}'.split(" ");
    await demoCommand((given) => void calls.push(given)).parseAsync(words, { from: "user" });
    expect(calls).toEqual([
      {
        file: "in.txt",
        minTokens: 1000,
        merge: false,
        tag: ["a", "b"],
        body: { k: 1 },
        signal: expect.any(AbortSignal),
      },
    ]);
  });

  it.for([
    ["--min-tokens 1,000", /number in digits/],
    ["--mode slow", /fast, exact/],
    ["--body {", /JSON object/],
  ])("refuses %s", async ([words, message]) => {
    await expect(demoCommand().parseAsync(["in.txt", ...words.split(" ")], { from: "user" })).rejects.toThrow(message);
  });

  it("gives the resume rule, which stores every option that does not opt out", () => {
    const rules = resumeRules(options, options.parse({ file: "in.txt", mode: "fast", tag: "a", body: { k: 1 } }));
    expect(rules).toEqual({
      settings: { minTokens: 200, mode: "fast", merge: true, body: ["k"] },
      defaults: { minTokens: 200, mode: "exact", merge: true },
      allowedChanges: { limit: isHigherLimit },
    });
  });

  it("cannot be left out", () => {
    expect(() => resumeRules(z.object({ bare: z.number() }), {})).toThrow(/bare is not declared/);
  });
});

describe("every command", async () => {
  const program = await createProgram(() => true);
  const flags = program.commands.flatMap((entry) => [entry, ...entry.commands]).flatMap((entry) => entry.options);

  it("explains each flag, and types no default into its help line", () => {
    const shown = flags.filter(({ hidden }) => !hidden);
    expect(shown.length).toBeGreaterThan(500);
    const isUnclear = ({ description }) =>
      !/^[^(]/.test(description) || /\(default.*\(default|by default/.test(description);
    expect(shown.filter(isUnclear).map(({ long, description }) => `${long} ${description}`)).toEqual([]);
  });

  it.for(JOBS.map((job) => [job.name, job]))(
    "%s has a worker task if it takes --queue, and stores no key",
    async ([, job]) => {
      const { shape } = (await job.command()).command.options;
      expect("workerTask" in job).toBe("queue" in shape);
      const secrets = Object.keys(shape).filter((name) => /Key$|^cookies|^proxy$|^queue$/.test(name));
      if ("out" in shape) expect(secrets.filter((name) => infoOf(shape[name]).resume !== "ignore")).toEqual([]);
    },
  );
});
