import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findAssistantTurns } from "./assistant-turns.js";
import { ChatTemplate } from "./chat-template.js";
import { Detokenizer } from "./detokenizer.js";
import { ReasoningParser } from "./reasoning-parser.js";

const anyCuts = fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 1 });

function cut(whole, sizes) {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length)
    pieces.push(whole.slice(at, at + sizes[pieces.length % sizes.length]));
  return pieces;
}

it("streams whole characters, and ends before a stop string wherever the tokens are cut", () => {
  const anyText = (maxLength) => fc.string({ unit: fc.constantFrom(..."ab\n好😀\ufeff"), minLength: 1, maxLength });
  fc.assert(
    fc.property(anyText(30), fc.option(anyText(3)), anyCuts, (text, stop, sizes) => {
      const stream = new Detokenizer(stop ? [stop] : []);
      const shown = cut(Buffer.from(text), sizes).map((bytes) => (stream.hasStopped ? "" : stream.push(bytes)));
      expect(shown.every((piece) => piece.isWellFormed())).toBe(true);
      expect(shown.join("") + stream.end()).toBe(stop ? text.split(stop)[0] : text);
    }),
    { numRuns: 500 },
  );
});

describe("parting reasoning from the answer", () => {
  it.each([
    [undefined, "<think>\nr\n</think>\n\na", "r", "a"],
    [undefined, " a <think>b</think>", "", " a <think>b</think>"],
    [undefined, "<|block_start|>r</think>a", "<|block_start|>r", "a"],
    [undefined, "<think>r </thi", "r </thi", ""],
    [undefined, "<thi", "", "<thi"],
    ["reasoning", "r</think>a</think>b", "r", "a</think>b"],
    ["content", " <think>a", "", " <think>a"],
  ])("from %s, reads %j", (startsIn, text, reasoning, content) => {
    expect(new ReasoningParser(startsIn).push(text, true)).toEqual({ reasoning, content });
  });

  it("gives a stream the same parts as a whole reply", () => {
    const anyText = fc.string({ unit: fc.constantFrom("<think>", "</think>", "<|block_start|>", "</", ..."a< \n") });
    fc.assert(
      fc.property(anyText, fc.constantFrom(undefined, "reasoning", "content"), anyCuts, (text, startsIn, sizes) => {
        const parser = new ReasoningParser(startsIn);
        const parts = [...cut(text, sizes).map((piece) => parser.push(piece)), parser.push("", true)];
        const joined = (name) => parts.map((part) => part[name]).join("");
        expect({ reasoning: joined("reasoning"), content: joined("content") }).toEqual(
          new ReasoningParser(startsIn).push(text, true),
        );
      }),
      { numRuns: 1000 },
    );
  });
});

describe("finding the assistant's turns", () => {
  const loop = (turn, opening = "") => `{{ bos_token }}{% for m in messages %}${turn}{% endfor %}${opening}`;
  const TEMPLATES = {
    ChatML: loop("<s>{{ m.role }}\n{{ m.content }}§\n", "<s>assistant\n"),
    "ChatML that opens the thinking": loop("<s>{{ m.role }}\n{{ m.content }}§\n", "<s>assistant\n<think>\n"),
    "INST tags": loop("{% if m.role == 'user' %}[INST] {{ m.content }} [/INST]{% else %}{{ m.content }}§{% endif %}"),
    "plain labels": loop("{{ m.role | title }}: {% generation %}{{ m.content }}{% endgeneration %}\n\n", "Assistant:"),
  };
  // A token is a character, and § ends a turn.
  const vocabulary = {
    piece: (token) => Buffer.from(String.fromCharCode(token)),
    endTokens: new Set([167]),
    controlTokens: new Map([["§", 167]]),
    bosText: "§",
    eosText: "§",
  };
  const tokensOf = (text) => Int32Array.from(text, (character) => character.charCodeAt(0));
  const assistantTexts = (text, { opener, closer }) =>
    findAssistantTurns(tokensOf(text), { opener: tokensOf(opener), closer: tokensOf(closer) }, vocabulary).map(
      ({ start, end }) => text.slice(start, end),
    );

  it("leaves a think tag that the template writes inside the turn", () => {
    const template = new ChatTemplate(loop("<{{ m.role }}></think>{{ m.content }}", "<assistant><think>"), vocabulary);
    expect(
      assistantTexts(template.render({ messages: [{ role: "user", content: "1" }] }), template.findTurnMarkers()),
    ).toEqual(["<think>"]);
  });

  it.each(Object.keys(TEMPLATES))("works with %s", (name) => {
    const template = new ChatTemplate(TEMPLATES[name], vocabulary);
    const messages = ["1", "2", "3"].map((content, index) => ({ role: index === 1 ? "assistant" : "user", content }));
    const turns = assistantTexts(template.render({ messages }), template.findTurnMarkers());
    expect(turns.map((turn) => turn.replace(/\D/g, ""))).toEqual(["2", ""]);
  });

  it("gives the vectors to which the vLLM plugin is held", () => {
    const vectors = readFileSync("test/vectors/assistant-turns.jsonl", "utf8").trim().split("\n");
    for (const { prompt, turns, ...markers } of vectors.map((line) => JSON.parse(line)))
      expect(assistantTexts(prompt, markers)).toEqual(turns);
  });
});
