import { CONNECTIVES, splitClauses } from "../../language/clauses.js";
import { splitCaption, withoutMarkup } from "../../language/sentences.js";
import { countWords, HAN } from "../../language/words.js";
import { type NormalizedGraph, type NormalizedNode, normalizeGraph } from "../../normalize-graph.js";
import { checkGraph } from "../../schema.js";
import type { GraphOrCaption } from "../alignment.js";
import { Timeline } from "../timeline.js";
import { type Character, castOfCaption, castOfGraph } from "./cast.js";

/** A caption or a graph, in the one form in which both are scored. */
export interface Story {
  isGraph: boolean;
  /** A caption's sentences, or a graph's events, in the order in which they are told. */
  sentences: Sentence[];
  claims: Claim[];
  cast: Character[];
  /** Whether the story puts one sentence before another. A graph may leave two events in neither order. */
  precedes(earlier: number, later: number): boolean;
}

/** `written` is what the author wrote, and is what results quote. `text` is what the models read. */
export interface Sentence {
  written: string;
  text: string;
  /** The id of its event node. */
  event: string | null;
}

/** One clause, or a few short ones. It is the unit that is checked. */
export interface Claim {
  written: string;
  text: string;
  /** Its index in `Story.sentences`. */
  sentence: number;
}

/** Each claim costs one run of the classifier, so short clauses are joined to keep to this many claims in 120 words. */
const CLAIMS_PER_120_WORDS = 13;

/** `side` is "reference" or "candidate", for error messages. */
export function readStory(given: GraphOrCaption, side: string): Story {
  if ("graph" in given) return storyOfGraph(normalizeGraph(checkGraph(given.graph, side)));
  const sentences = splitCaption(given.caption).map((passage) => ({ ...passage, event: null }));
  const cast = castOfCaption(sentences.map(({ text }) => text));
  return {
    isGraph: false,
    sentences,
    claims: claimsOf(sentences),
    cast,
    precedes: (earlier, later) => earlier < later,
  };
}

export function fullText({ sentences }: Story): string {
  return sentences.map(({ text }) => text).join(" ");
}

function storyOfGraph(graph: NormalizedGraph): Story {
  const listed = graph.nodes.filter(({ kind }) => kind === "event");
  const timelineOf = (events: NormalizedNode[]): Timeline => {
    const indexOf = new Map(events.map((event, index) => [event, index]));
    const links = graph.edges.flatMap(({ from, relation, to }): [number, number][] => {
      const [earlier, later] = [indexOf.get(from), indexOf.get(to)];
      return relation === "NEXT_EVENT" && earlier !== undefined && later !== undefined ? [[earlier, later]] : [];
    });
    return new Timeline(events.length, links);
  };
  const asListed = timelineOf(listed);
  // Ties are broken by the text, so that the order of the list of nodes never changes a score.
  const events = listed
    .map((event, index) => ({ event, after: listed.filter((_, other) => asListed.precedes(other, index)).length }))
    .sort((a, b) => a.after - b.after || Number(a.event.text > b.event.text) - Number(a.event.text < b.event.text))
    .map(({ event }) => event);
  const timeline = timelineOf(events);
  const cast = castOfGraph(graph);
  const linked = new Map(events.map((event) => [event, { agents: [] as string[], targets: [] as string[] }]));
  const mention = (node: NormalizedNode): string => cast.find(({ id }) => id === node.id)?.mention ?? node.text;
  for (const { from, relation, to } of graph.edges) {
    if (relation === "AGENT_OF") linked.get(to)?.agents.push(mention(from));
    if (relation === "TARGET_OF") linked.get(from)?.targets.push(mention(to));
  }
  const sentences = events.map((event) => ({ written: event.text, text: withoutMarkup(event.text), event: event.id }));
  const claims = claimsOf(
    sentences.map((sentence, at) =>
      events[at].action && countWords(sentence.text) > 16 ? sentence : { ...sentence, isWhole: true },
    ),
  );
  // An event with no sentence has only its verb phrase, and its edges say who does it to whom.
  for (const claim of claims) {
    const event = events[claim.sentence];
    const { agents = [], targets = [] } = linked.get(event) ?? {};
    if (event.action) continue;
    claim.text = composeSentence(agents, claim.text, targets);
    sentences[claim.sentence].text = claim.text;
  }
  return { isGraph: true, sentences, claims, cast, precedes: (earlier, later) => timeline.precedes(earlier, later) };
}

function composeSentence(agents: string[], action: string, targets: string[]): string {
  const [space, and] = HAN.test(action) ? ["", "和"] : [" ", " and "];
  const list = (names: string[]): string =>
    [...new Set(names)]
      .filter((name) => !action.toLowerCase().includes(name.toLowerCase().replace(/^the /, "")))
      .sort()
      .slice(0, 8)
      .join(and);
  return [list(agents), action, list(targets)].filter(Boolean).join(space);
}

function claimsOf(sentences: (Sentence & { isWhole?: boolean })[]): Claim[] {
  const clauses = sentences.flatMap(({ written, isWhole }, sentence) =>
    (isWhole ? [{ start: 0, end: written.length }] : splitClauses(written)).map((clause) => ({
      ...clause,
      sentence,
      words: countWords(written.slice(clause.start, clause.end)),
    })),
  );
  const words = clauses.reduce((total, clause) => total + clause.words, 0);
  const most = Math.ceil(CLAIMS_PER_120_WORDS * Math.max(1, words / 120));
  for (let limit = 6; limit <= 40; limit++) {
    for (let at = clauses.length - 1; at > 0; at--) {
      const [left, right] = [clauses[at - 1], clauses[at]];
      const isTiny = Math.min(left.words, right.words) <= 2;
      if (left.sentence !== right.sentence || !(isTiny || (clauses.length > most && left.words + right.words <= limit)))
        continue;
      clauses.splice(at - 1, 2, { ...left, end: right.end, words: left.words + right.words });
    }
  }
  return clauses.map(({ start, end, sentence }) => {
    const written = sentences[sentence].written.slice(start, end);
    const words = withoutMarkup(written).split(" ");
    while (words.length > 1 && CONNECTIVES.has(words[0].toLowerCase())) words.shift();
    return { written, text: words.join(" "), sentence };
  });
}
