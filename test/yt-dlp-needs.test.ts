import { describe, expect, it } from "vitest";
import { annotation } from "./support/annotations.js";
import { readJsonl } from "./support/shared-data.js";
import { cli, workspace } from "./support/workspace.js";
import { fakeYtDlp } from "./support/yt-dlp.js";

const WARNING = "WARNING: [youtube] No supported JavaScript runtime could be found. Only deno is enabled by default";

describe("with no JavaScript runtime for yt-dlp", { tags: "video" }, () => {
  it("fetch says once what is needed, and blames no link", async () => {
    const space = workspace();
    const { env } = fakeYtDlp(
      space,
      `if (args.includes("--load-info-json")) fail("ERROR: No video formats found!");
      console.error("WARNING: skipping cookie file entry: SID=hunter2\\n${WARNING}");
      console.log("{}");`,
    );
    const rows = [0, 1].map((number) => annotation(number, { url: `http://127.0.0.1/${number}.mp4` }));
    const { stderr, stdout } = await cli(
      ["drama", "fetch", space.write("rows.jsonl", rows), "--out", space.path("clips"), "--json"],
      { env },
    );
    expect(stderr.match(/^For YouTube.*Deno 2\.3 or Node 22.*yt-dlp\[default,deno\]/gm)).toHaveLength(1);
    expect(JSON.parse(stdout).warnings.join()).toContain("Deno 2.3");
    expect(readJsonl(space.path("clips/failures.jsonl")).map(({ cause }) => cause)).toEqual([
      "no_js_runtime",
      "no_js_runtime",
    ]);
    expect(stderr + stdout).not.toContain("hunter2");
  });
});

it.each([
  ["2.2.0", null],
  ["2.5.1", "deno 2.5.1"],
])("doctor asks the real yt-dlp whether it takes Deno %s", { tags: "video" }, async (version, found) => {
  const space = workspace();
  const deno = space.write("deno", `#!/bin/sh\necho deno ${version}\n`);
  const { env } = fakeYtDlp(
    space,
    `fs.chmodSync("${deno}", 0o755); args.push("--no-js-runtimes", "--js-runtimes", "deno:${deno}"); real()`,
  );
  const { checks } = JSON.parse((await cli(["doctor", "--json"], { env })).stdout);
  expect(checks.find(({ name }) => name.includes("JavaScript"))).toMatchObject({
    found,
    how_to_get: expect.stringContaining("Node 22"),
  });
});
