import { homedir } from "node:os";
import { basename } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { revealsLocation, shareable, shareableJson, shareableNames } from "./shareable.js";

describe("a text that is published", () => {
  it.each([
    ["/home/alice/runs/step-500", "step-500"],
    ["/home/alice/runs/step-500/", "step-500/"],
    ["/home/alice", "~"],
    ["Not found in /Users/alice.", "Not found in ~"],
    [`/scratch/${basename(homedir())}`, "~"],
    ["/data/a b.mp4 is missing. To get it: fetch", "a b.mp4 is missing. To get it: fetch"],
    ["open '/srv/My Videos/Season (2)/e1.mp4' failed", "open 'e1.mp4' failed"],
    ["copy /a/b/c.txt to /d/e/f.txt", "copy c.txt to f.txt"],
    ["path=/mnt/视频/第一集.mp4, line 3", "path=第一集.mp4, line 3"],
    ["Error opening input file file:/home/alice/a.mp4.", "Error opening input file file:a.mp4."],
    ["file:///home/alice/a.mp4", "a.mp4"],
    ["C:\\Users\\Alice Smith\\runs\\model", "model"],
    ["../Runs, old (v1.2)/a.jsonl", "a.jsonl"],
    ['"D:\\\\alice\\\\a.json"', '"a.json"'],
    ["\\\\nas\\alice\\a.mp4", "a.mp4"],
    ["../../home/alice/problems.jsonl", "problems.jsonl"],
    ['["/home/alice/a","/home/alice/b"]', '["a","b"]'],
    ["See `/home/alice/a`\n</home/alice/b>", "See `a`\n<b>"],
    ["https://llm.example.com:8443/v1 said: no.", "[address] said: no."],
    ["(redis://:secret@10.0.0.5:6379)", "([address])"],
    ["http://gpu7:8000: connect ECONNREFUSED 10.0.0.5:8000", "[address]: connect ECONNREFUSED [address]"],
    ["getaddrinfo ENOTFOUND gpu7.example.com", "getaddrinfo ENOTFOUND [address]"],
    ["HTTPConnectionPool(host='gpu7', port=80)", "HTTPConnectionPool(host='[address]', port=80)"],
    ["http://[fd00::7]:8000/v1 or vllm.ml.svc:80", "[address] or [address]"],
    ["s3://alice-runs/step-5", "[address]"],
    ["http://me:secret@localhost:8000/v1?key=secret", "http://localhost:8000/v1"],
  ])("has %s as %s", (text, expected) => expect(shareable(text)).toBe(expected));

  it.each([
    "Qwen/Qwen3-8B",
    "hf:owner/name/data/train.parquet",
    "accounts/fireworks/models/llama",
    "qwen3:8b",
    "data/train.jsonl, line 3",
    "It has 3 / 4 and/or 1/2/2026, </think> and <answer>a/b</answer>",
    "Answer in /no_think mode",
    "\\frac{1}{2}\\\\\\sqrt{3}",
    "POST /v1/chat/completions",
    "yt-dlp 2025.10.22.232815 and v1.2.3.4",
    "http://127.0.0.1:8000/v1",
    "https://api.openai.com/v1",
    "https://www.youtube.com/watch?v=abcdefghijk",
  ])("keeps %s", (text) => expect(shareable(text)).toBe(text));

  it("never keeps a folder of a path, whatever stands around it", () => {
    const name = fc.stringMatching(/^[\w.-]{1,8}$/);
    const around = fc.constantFrom("", " ", "'", '"', "\n", " (", ": ", "=");
    fc.assert(
      fc.property(fc.array(name), name, around, fc.string(), (folders, file, edge, rest) => {
        const text = `${edge}/${["SECRET_FOLDER", ...folders, file].join("/")}${edge}${rest}`;
        expect(shareable(text)).not.toContain("SECRET_FOLDER");
      }),
    );
  });

  it.each(["/a", " /a b", "a.", "a://", "a://b@", "../", "1.", "\\\\", "a"])("is quick on many of %s", (piece) => {
    // Work that grew with the square of the length would take minutes.
    expect(shareable(`${piece.repeat(100_000)}\nEnd`)).toMatch(/End$/);
  });
});

it("weights keep the folder that tells two checkpoints apart, unless it may be a user's", () => {
  const roots = ["/mnt/runs/sft/step-5", "/scratch/bob/step-5", "/mnt/home/bob/step-5"];
  expect(shareableJson({ weights: { roots }, [roots[0]]: 1 })).toEqual({
    weights: { roots: ["sft/step-5", "step-5", "step-5"] },
    "step-5": 1,
  });
});

describe.skipIf(process.platform === "win32")("files", () => {
  it("are told apart by the ends of their paths", () => {
    const names = shareableNames(["/home/alice/t.jsonl", "/d/x/t.jsonl", "/d/y/t.jsonl", "/d/u.jsonl", "in/v.jsonl"]);
    expect([...names.values()]).toEqual(["t.jsonl", "x/t.jsonl", "y/t.jsonl", "u.jsonl", "in/v.jsonl"]);
  });

  it.each([
    ["/home/alice/clips", "/home/alice/again/a.mp4", false],
    ["/home/alice/clips", "/home/bob/a.mp4", true],
    ["/data/clips", "/mnt/a.mp4", true],
    ["/data/clips", "/data/clips/a.mp4", false],
  ])("seen from %s, %s gives away its place: %s", (folder, file, expected) =>
    expect(revealsLocation(folder, file)).toBe(expected),
  );
});
