import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { rowFaultOrThrow } from "../../../../support/errors.js";
import { tagWords } from "../../language/lexicon.js";
import { checkGraph } from "../../schema.js";
import { type Outline, outlineToGraph } from "../outline.js";
import { outlineCaption } from "./outline-caption.js";

const sentences = (caption: string): string[] => outlineCaption(caption).events.map(({ sentence }) => sentence);
const characterNames = (caption: string): string[] => outlineCaption(caption).characters.map(({ name }) => name);

function outlineOrCause(caption: string): Outline | string {
  try {
    return outlineCaption(caption);
  } catch (error) {
    return rowFaultOrThrow(error).cause;
  }
}

describe("events", () => {
  it.each([
    [
      "A baker lifts the tray and hands it to a girl.",
      ["The baker lifts the tray.", "The baker hands the tray to the girl."],
    ],
    ["The sailor waved. He was singing.", ["The sailor waves.", "The sailor sings."]],
    ["The nurse leaves after she signs the form.", ["The nurse signs the form.", "The nurse leaves."]],
    ["After signing the form, the nurse leaves.", ["The nurse signs the form.", "The nurse leaves."]],
    ["Before the nurse leaves, she signs the form.", ["The nurse signs the form.", "The nurse leaves."]],
    ["The camera cuts to a pilot who shuts the hatch.", ["The pilot shuts the hatch."]],
    ["The shot cuts to a bird's-eye view of a bird pecking a worm.", ["The bird pecks a worm."]],
    ["A monk is seen ringing a bell. The camera pans left.", ["The monk rings a bell."]],
    ["The guard doesn't stop or look back.", ["The guard does not stop.", "The guard does not look back."]],
    ["The cook who holds the baby smiles at a waiter.", ["The cook holds the baby.", "The cook smiles at the waiter."]],
    ["The boy reaches out to grab a pear.", ["The boy grabs a pear."]],
    ["the clerk locks the safe she waves goodbye", ["The clerk locks the safe.", "The clerk waves goodbye."]],
    [
      '# Plot\n- **Shot 2:** [00:03] Mara stands up.\n- Theo: "Stay. Please."',
      ["Mara stands up.", 'Theo says "Stay. Please."'],
    ],
  ])("rewrites %j", (caption, expected) => expect(sentences(caption)).toEqual(expected));

  it("makes a passive active", () => {
    expect(outlineCaption("The thief is tripped by a farmer.").events).toEqual([
      { agents: ["c2"], action: "trip", targets: ["c1"], scenes: [], sentence: "The farmer trips the thief." },
    ]);
  });

  it("keeps a place, and only the props that are used twice", () => {
    expect(outlineCaption("In a library, Mara picks up a key. She shuts a drawer and hides the key.")).toMatchObject({
      props: [{ id: "p1", name: "key" }],
      scenes: [{ id: "s1", name: "library" }],
      holders: [["c1", "p1"]],
    });
  });
});

describe("characters", () => {
  it.each([
    ["Lin Yuwei, the heiress, sighs. Yuwei leaves.", ["heiress (Lin Yuwei)"]],
    ["The heiress (Mara) sighs. The heiress leaves. Mara returns.", ["heiress (Mara)"]],
    ["A man sneezes. Another man laughs. He leaves.", ["man", "other man"]],
    ["The man in red bows to the man in blue. The man in red leaves.", ["man in red", "man in blue"]],
    ["Mara hugs Theo. Mara's mother frowns.", ["Mara", "Theo", "Mara's mother"]],
    ["A goat turns its head. The animal jumps.", ["goat"]],
    ["lin yuwei slaps gu chen", ["Lin Yuwei", "Gu Chen"]],
  ])("finds the characters of %j", (caption, expected) => expect(characterNames(caption)).toEqual(expected));

  it("does not take a pronoun for someone whom its clause names", () => {
    const { events } = outlineCaption("A queen scolds a maid. She curtsies to the queen.");
    expect(events[1]).toMatchObject({ agents: ["c2"], targets: ["c1"] });
  });

  it("makes a progressive passive active", () => {
    expect(outlineCaption("The maid is being watched by the guard.").events).toMatchObject([
      { sentence: "The guard watches the maid." },
    ]);
  });

  it.each(["A king greets a queen. She ignores him.", "Theo greets Mara, and she ignores him."])(
    "follows gender through pronouns: %s",
    (caption) => {
      const { events } = outlineCaption(caption);
      expect(events[1]).toMatchObject({ agents: ["c2"], targets: ["c1"] });
    },
  );
});

describe("other text", () => {
  it.each([
    "一个男人走进房间,把信放在桌上。",
    "Une femme entre dans la cuisine et pose son sac sur la table.",
    "Ein Mann öffnet die Tür und geht in den Garten.",
    "La niña abre la ventana y mira hacia el jardín.",
    "Старик открывает окно и смотрит на улицу.",
    "女の子が窓を開けて外を見ている。",
  ])("refuses %j", (caption) => expect(outlineOrCause(caption)).toBe("not_english"));

  it.each([
    "",
    " \n",
    "?!…",
    "qwrt zxcv blorp fnord",
    "le la le la le la le la",
    "龘靐齉爩麤鱻",
    "жщф ыъэ цщш",
    "的的的的的的",
  ])("finds no event in %j", (caption) => expect(sentences(caption)).toEqual([]));

  it("reads English with Chinese names and quotations", () => {
    expect(sentences('林雨薇 shouts "你给我出去,我不想再看到你了" and leaves.')).toHaveLength(2);
  });
});

describe("any input", () => {
  const WORDS =
    `the a man woman Mara he she her it they who and or after before , . " ( ) 's is not by with to of one both
    camera cuts shows opens hands pushed running door red in there constructor gonna 3 林 le et`.split(/\s+/);
  const wordy = fc.array(fc.constantFrom(...WORDS), { maxLength: 40, size: "max" }).map((words) => words.join(" "));

  it("gives an outline whose ids all exist, or is not English", () => {
    fc.assert(
      fc.property(fc.oneof(wordy, fc.string({ unit: "grapheme" })), (caption) => {
        const outline = outlineOrCause(caption);
        if (typeof outline === "string") return outline === "not_english";
        const { nodes, edges } = outlineToGraph(outline);
        const ids = new Set(nodes.map(({ id }) => id));
        return ids.size === nodes.length && edges.every(({ source, target }) => ids.has(source) && ids.has(target));
      }),
      { numRuns: 500 },
    );
  });

  it.each(["Mara hits Theo. ", "a man and ", "x", "(", "Mara's ", "Zed "])("fits a graph for a flood of %j", (unit) => {
    const graph = outlineToGraph(outlineCaption(`A man sees ${unit.repeat(40_000 / unit.length)}`));
    expect(() => checkGraph(graph, "candidate")).not.toThrow();
  });

  it("does not depend on earlier captions", () => {
    const caption = "Zorvane's cat re-enters the glimhouse and snorfs at Dr. Quill.";
    const first = outlineCaption(caption);
    outlineCaption("zorvane's Glimhouse snorfs. Re-enters quill. The Cat glimhouse. Snorfs waves.");
    expect(outlineCaption(caption)).toEqual(first);
  });

  it("never shows the tagger a word that it would have to remember", () => {
    expect(tagWords(["the", "glimhouse", "gonna"], () => "slowly")).toEqual(["DET", "ADV", "ADV"]);
  });
});
