import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { sharedScorer } from "../dist/drama/graph/align/align-graphs.js";
import { embedByWords, graph } from "./support/graphs.js";
import { proseStories } from "./support/prose-stories.js";
import { scriptedClassify } from "./support/scripted-classifier.js";

// Captions under the default profile, with scripted models: these tests are of the rules around the classifier.

const side = (given) => (typeof given === "string" ? { caption: given } : { graph: given });
const score = (reference, candidate, classify = scriptedClassify) =>
  sharedScorer({ embed: embedByWords, classify }).score(side(reference), side(candidate), { profile: "robust" });
const reward = async (reference, candidate) => (await score(reference, candidate)).reward;

const EVENTS = [
  "Mara slaps Theo.",
  "Theo tears the contract.",
  "Odile locks the door.",
  "Mara phones a lawyer.",
  "Theo drinks the wine.",
  "Odile hides the key.",
];
const STORY = EVENTS.join(" ");
const GRAPH = graph(
  ["Heiress (Mara)", "Chairman (Theo)", "Odile"],
  EVENTS.map((text, at) => [at % 3, text]),
);
const STORIES = proseStories("tuning").slice(0, 24);

describe.each([
  ["a caption", STORY],
  ["a graph", GRAPH],
])("against %s", (_, reference) => {
  it("a contradiction costs more than an omission, and is quoted", async () => {
    const denied = await score(reference, STORY.replace("Theo tears", "Theo never tears"));
    expect(denied.reward).toBeLessThan((await reward(reference, STORY.replace(EVENTS[1], ""))) - 0.3);
    expect(denied.contradicted).toEqual([
      { reference: expect.stringContaining(EVENTS[1]), candidate: "Theo never tears the contract." },
    ]);
    expect(denied.matched.map((pair) => pair.reference)).toEqual(EVENTS.toSpliced(1, 1));
  });

  it.each([
    ["with its roles turned round", `${STORY} Theo slaps Mara.`],
    ["with its denial", `${STORY} Mara never slaps Theo.`],
    ["with a doubt", `Perhaps ${STORY}`],
    ["with an alternative", STORY.replace("slaps", "slaps or hugs")],
  ])("telling an event %s earns less than committing to it", async (_, caption) => {
    expect(await reward(reference, caption)).toBeLessThan(0.92);
  });

  it("true padding cannot drown out an invention", async () => {
    const invented = `${STORY} A helicopter explodes overhead.`;
    const padding = EVENTS.flatMap((text) => [text.replace(/ \S+$/, "."), text.replace(/^\w+/, "Then")]).join(" ");
    expect(await reward(reference, invented)).toBeLessThan(0.75);
    expect(await reward(reference, `${padding} ${invented}`)).toBeLessThan(0.8);
  });

  it("a heap of the right words earns next to nothing, whatever the classifier says", async () => {
    const credulous = async (pairs) => pairs.map(() => ({ entailment: 1, contradiction: 0 }));
    for (const heap of [STORY.replaceAll(".", "").replaceAll(" ", ", "), "contract ".repeat(500)])
      expect((await score(reference, heap, credulous)).reward).toBeLessThan(0.11);
  });

  it("a person who is described earns nearly what a name does, unless the deeds are someone else's", async () => {
    const described = (mara, theo) =>
      STORY.replaceAll("Mara", mara)
        .replaceAll("Theo", theo)
        .replaceAll(/(?<=^|\. )the/g, "The");
    expect(await reward(reference, described("the heiress", "the chairman"))).toBeGreaterThan(0.85);
    expect(await reward(reference, described("Nadia", "Pablo"))).toBeLessThan(0.65);
    if (reference === GRAPH)
      expect(await reward(reference, described("the chairman", "the heiress"))).toBeLessThan(0.4);
  });

  it.each([
    ["shot lines", EVENTS.map((text, at) => `Shot ${at + 1}: ${text}`).join("\r\n")],
    ["Markdown", `## Summary\n\n${EVENTS.map((text) => `- **${text}**`).join("\n")}`],
    ["timestamps", EVENTS.map((text, at) => `[00:0${at}-00:0${at + 1}] ${text}`).join("\n")],
    ["a numbered list", EVENTS.map((text, at) => `${at + 1}. ${text}`).join("\n")],
    ["a preamble and a bold heading", `Sure! Here is a description of the video:\n\n**Plot Summary**\n${STORY}`],
    ["spans in words", EVENTS.map((text, at) => `From ${at} to ${at + 1} seconds, ${text}`).join(" ")],
    ["capitals", STORY.toUpperCase()],
    ["lower-case lines with no stops", STORY.toLowerCase().replaceAll(/\. ?/g, "\n")],
    ["wrapped lines", STORY.replaceAll(" the ", "\nthe ")],
  ])("reads %s as plain prose", async (_, caption) => {
    expect(await reward(reference, caption)).toBe(1);
  });

  it.each([
    ["Mara wears a red silk dress.", "unsupported"],
    ["Nadia: the maid", "unsupported"],
    ["The hall is dim.", "unsupported"],
    ["Close-up of wet cheeks.", "unsupported"],
    ["Tense music plays.", "unsupported"],
    ["The video includes subtitles that match.", "unsupported"],
    ["The video shows that a helicopter explodes.", "invented"],
    ["A helicopter is exploding.", "invented"],
  ])("only an event can be invented: %s is %s", async (sentence, verdict) => {
    expect((await score(reference, `${STORY} ${sentence}`)).candidateClaims.at(-1).verdict).toBe(verdict);
  });

  it("one long sentence has an order too", async () => {
    const runOn = (events) => events.map((text) => text.slice(0, -1)).join(", and ");
    expect(await score(reference, runOn(EVENTS))).toMatchObject({ order: 1 });
    expect((await score(reference, runOn(EVENTS.toReversed()))).order).toBeLessThan(0.7);
  });
});

it("asks at most 30 pairs for a retelling, and none for a copy", async () => {
  for (const { reference, faithful } of STORIES) {
    const asked = [];
    const counting = (pairs) => scriptedClassify(pairs, asked.push(...pairs));
    expect((await score(reference, reference, counting)).reward).toBe(1);
    expect(asked).toEqual([]);
    await score(reference, faithful, counting);
    expect(asked.length).toBeGreaterThan(10);
    expect(asked.length).toBeLessThanOrEqual(30);
  }
});

it("asks no more of a long reference, and still finds what the candidate tells", async () => {
  const [first] = STORIES;
  const long = STORIES.slice(0, 6)
    .map(({ reference }) => reference)
    .join(" ");
  const asked = [];
  const reworded = first.reference.replaceAll(".", " now.");
  const { matched } = await score(long, reworded, (pairs) => scriptedClassify(pairs, asked.push(...pairs)));
  expect(asked.length).toBeLessThanOrEqual(30);
  expect(matched.length).toBeGreaterThanOrEqual(10);
});

describe("who is who", () => {
  const tell = (a, b) => [`${a} slaps ${b}.`, `${b} tears the contract.`, `${a} says she will leave.`];
  const told = (a, b) => tell(a, b).join(" ");
  const graphOf = (labels, sentences) =>
    graph(
      labels,
      sentences.map((text, at) => [at % 2, text]),
    );
  const LEADS = ["Female Lead (Lin Wan)", "Male Lead (Gu Han)"];

  it.each([
    [LEADS, "The female lead", "the male lead"],
    [LEADS, "The Female Lead", "the Male Lead"],
    [LEADS, "Female Lead", "Male Lead"],
    [LEADS, ...LEADS],
    [["Second Male Lead (Lin Wan)", LEADS[1]], "The second male lead", "the male lead"],
    [["CEO (Lin Wan)", "Agent 00+ (Gu Han)"], "The CEO", "Agent 00+"],
  ])("with the labels %j, a graph may say %s and %s", async (labels, a, b) => {
    const reference = graphOf(labels, tell(a, b));
    expect(await reward(reference, told("Lin Wan", "Gu Han"))).toBe(1);
    expect(await reward(reference, told("Gu Han", "Lin Wan"))).toBeLessThan(0.5);
  });

  it("a word is not the name that it spells, unless the caption has no capitals", async () => {
    const reference = graphOf(["Mara", "Will"], tell("Mara", "Will"));
    expect((await score(reference, told("Mara", "the man"))).matched[0].note).toBe("described, not named");
    expect(await reward(reference, told("Mara", "Will").toLowerCase())).toBeGreaterThan(0.95);
  });

  it.each([
    ["O'Hara", "McCoy", ""],
    ["Lin Wan", "Lin Hao", " Nobody greets Lin."],
  ])("finds %s and %s in a caption", async (a, b, more) => {
    const { matched } = await score(told(a, b) + more, told("The woman", "The man"));
    expect(matched.map(({ note }) => note)).toEqual(Array(3).fill("described, not named"));
  });

  it("reads names in Traditional Chinese, and ASCII stops between Chinese sentences", async () => {
    const reference = graphOf(["女主（陈婉）", "男主（顾寒）"], ["女主陈婉推倒男主。", "男主抱住女主。"]);
    expect(await reward(reference, "陳婉推倒顧寒.顧寒抱住陳婉.")).toBeGreaterThan(0.95);
    expect(await reward(reference, "顧寒推倒陳婉。陳婉抱住顧寒。")).toBeLessThan(0.5);
  });

  it("a name that opens a sentence is whole if it is so elsewhere", async () => {
    const reference = graphOf(["Nurse (陈婉)", "Chef (顾寒)"], tell("陈婉", "顾寒"));
    const asked = [];
    await score(reference, told("Chen Wan", "Gu Han"), (pairs) => scriptedClassify(pairs, asked.push(...pairs)));
    expect(asked).toEqual([]);
  });

  it("a French sentence's first word is no name", async () => {
    const { matched } = await score("Puis il déchire la pièce déjà signée.", "Et il déchire la pièce déjà signée.");
    expect(matched).toMatchObject([{ note: null }]);
  });

  it("a sentence about Anna does not start with Ann", async () => {
    const reference = graph(["Ann", "Nurse (Anna)"], [[1, "Anna locks the door."]]);
    expect(await reward(reference, graph(["Ann", "Nurse"], [[1, "Anna locks the door."]]))).toBe(1);
  });
});

it("asks little of a flood of tiny sentences, and refuses one only as a reference", async () => {
  const flood = Array.from({ length: 1001 }, (_, at) => `Word${at}.`).join(" ");
  const asked = [];
  const scored = await score(STORY, flood, (pairs) => scriptedClassify(pairs, asked.push(...pairs)));
  expect(scored.reward).toBeLessThan(0.01);
  expect(asked.length).toBeLessThanOrEqual(30 + 2 * EVENTS.length);
  await expect(score(flood, STORY)).rejects.toMatchObject({ code: "too_large" });
});

it.each([
  ["The chairman (Theo Marsh) pays Mara Voss, the heiress.", "Theo pays Mara."],
  ["Mara slaps her stepsister Paige.", "Mara slaps Paige."],
  ["Mara tears the thick contract.", "Mara tears the contract."],
  ["A guard leads Mara out to the street.", "A guard leads Mara out."],
  ["Mara slaps Theo, and a guard locks the door.", "Mara slaps Theo."],
])("%s is told more plainly by %s", async (sentence, plain) => {
  const strict = async (pairs) =>
    pairs.map(({ premise, hypothesis }) => ({ entailment: Number(premise.includes(hypothesis)), contradiction: 0 }));
  const events = { nodes: [{ id: "e", type: "Event", name: sentence, semantic_context: sentence }], edges: [] };
  for (const reference of [sentence, events])
    expect((await score(reference, plain, strict)).referenceClaims[0].verdict).toBe("supported");
});

it("a true part of a claim earns part of its credit", async () => {
  const { recall } = await score("Mara faints onto the floor.", "Mara faints.", async (pairs) =>
    pairs.map(({ premise, hypothesis }) => ({
      entailment: Number(premise.length > hypothesis.length),
      contradiction: 0,
    })),
  );
  expect(recall).toBeCloseTo(0.8 * (2 / 5));
});

it("asks again without the place and the roles, even of someone who has no node", async () => {
  const told = graph(["Chairman (Theo)"], [[0, "In the boardroom, Theo offers a contract to Mara Voss, the heiress."]]);
  const { referenceClaims } = await score(told, "Theo offers a contract to Mara.");
  expect(referenceClaims).toMatchObject([{ verdict: "supported", credit: 0.8, note: "without its details" }]);
});

it("an extra event is invented even if it has the words of one that was told", async () => {
  const { candidateClaims } = await score(STORY, `${STORY} Theo frames the contract in gold.`);
  expect(candidateClaims.at(-1).verdict).toBe("invented");
});

it("a Chinese description in place of a name is no contradiction in the same words", async () => {
  const told = graph(
    ["徒弟（石小山）", "裴云鹤"],
    [
      [0, "石小山把裴云鹤反锁在屋里。"],
      [1, "裴云鹤咳嗽。"],
    ],
  );
  const contradicting = async (pairs) => pairs.map(() => ({ entailment: 0, contradiction: 1 }));
  const weightOf = async (text) => (await score(told, `${text}裴云鹤咳嗽。`, contradicting)).referenceClaims[0].weight;
  expect([await weightOf("石小山把师父反锁在屋里。"), await weightOf("石小山把裴云鹤反锁在柜里。")]).toEqual([3, 10]);
});

it("a pronoun for someone whom the graph describes is no contradiction", async () => {
  const told = graph(["Thief"], [[0, "The thief crashes onto the floor."]]);
  const hasOneInMind = async (pairs) =>
    pairs.map(({ hypothesis }) =>
      /someone/.test(hypothesis) ? { entailment: 1, contradiction: 0 } : { entailment: 0, contradiction: 1 },
    );
  expect(await score(told, "She crashes onto the floor.", hasOneInMind)).toMatchObject({
    recall: 0.8,
    contradicted: [],
  });
});

describe("any caption", () => {
  const words = STORIES.flatMap(({ reference }) => reference.split(/(?<=[ ，。])/));
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...words), weight: 12 },
    fc.constantFrom("\n", '"', "“", ", and ", "(", "$1 ", "Shot 2: ", "...", "[", "\\", "*"),
    fc.string({ unit: "grapheme", maxLength: 3 }),
  );
  const captions = fc.array(piece, { maxLength: 60, size: "max" }).map((pieces) => `Mara waits. ${pieces.join("")}`);

  it("scores 1 against itself", () =>
    fc.assert(
      fc.asyncProperty(captions, async (caption) => void expect(await reward(caption, caption)).toBe(1)),
      { numRuns: 200 },
    ));

  it("is quoted as written, and its claims add up to its scores", () =>
    fc.assert(
      fc.asyncProperty(captions, captions, async (reference, candidate) => {
        const { referenceClaims, candidateClaims, recall, precision } = await score(reference, candidate);
        for (const [claims, written, figure] of [
          [referenceClaims, reference, recall],
          [candidateClaims, candidate, precision],
        ]) {
          for (const { text, credit, weight } of claims)
            expect(written.includes(text) && credit >= 0 && credit <= weight).toBe(true);
          const total = (key) => claims.reduce((sum, claim) => sum + claim[key], 0);
          expect(total("credit") / total("weight")).toBeCloseTo(figure, 3);
        }
      }),
      { numRuns: 200 },
    ));
});
