import { hasOwnSubject, splitClauses } from "../../language/clauses.js";
import { mentions } from "../../language/phrases.js";
import { withoutMarkup } from "../../language/sentences.js";
import { estimateWords, HAN } from "../../language/words.js";
import type { NormalizedEdge, NormalizedGraph, NormalizedNode } from "../../normalize-graph.js";
import { Timeline } from "../timeline.js";
import { type Character, castOfGraph } from "./cast.js";
import { claimsOf, type Story } from "./story.js";

/** Who does an event, and to whom or what. */
interface Parts {
  agents: NormalizedNode[];
  targets: NormalizedNode[];
}

/** An event is one claim, unless its sentence is longer than this or has a second subject. */
const EVENT_WORDS = 16;
const MAX_LISTED = 8;
/** In such a sentence, the first person to be named need not be the doer. */
const MAY_BE_PASSIVE = /\b(?:by|from|is|are|was|were|gets?)\b|'s\b|[被由让挨遭受的]/;

/** Reads a graph's events as sentences, in the order of its timeline. */
export function storyOfGraph(graph: NormalizedGraph): Story {
  const events = inTimelineOrder(graph);
  const timeline = timelineOf(events, graph.edges);
  const cast = castOfGraph(graph);
  const partsOf = new Map(events.map((event): [NormalizedNode, Parts] => [event, { agents: [], targets: [] }]));
  for (const { from, relation, to } of graph.edges) {
    if (relation === "AGENT_OF") partsOf.get(to)?.agents.push(from);
    if (relation === "TARGET_OF") partsOf.get(from)?.targets.push(to);
  }
  const sentences = events.map((event) => {
    const [parts, text] = [partsOf.get(event) as Parts, withoutMarkup(event.text)];
    return {
      written: event.text,
      text: event.action ? withoutPronouns(text, parts, cast) : composeSentence(text, parts, cast),
      event: event.id,
      hasWrongEdges: hasWrongEdges(event.action ? text : "", parts, cast),
    };
  });
  const claims = claimsOf(sentences, (at) => events[at].action !== "" && tellsSeveral(events[at].text));
  // Two events that no path joins count as out of order by the share of the timeline that is missing.
  const missing =
    (timeline.previous.filter((before) => before.length === 0).length - 1) / Math.max(1, events.length - 1);
  return {
    isGraph: true,
    sentences,
    claims,
    cast,
    precedes: (earlier, later) => timeline.precedes(claims[earlier].sentence, claims[later].sentence),
    disorder(earlier, later) {
      const [from, to] = [claims[earlier].sentence, claims[later].sentence];
      if (timeline.hasPath(to, from)) return 1;
      return from === to || timeline.hasPath(from, to) ? 0 : Math.max(0, missing);
    },
  };
}

function tellsSeveral(sentence: string): boolean {
  if (estimateWords(sentence) > EVENT_WORDS) return true;
  const later = splitClauses(sentence)
    .slice(1)
    .map(({ start, end }) => sentence.slice(start, end));
  return later.some((clause) => /^(?:and|but|then) /.test(clause) && hasOwnSubject(clause));
}

function timelineOf(events: NormalizedNode[], edges: NormalizedEdge[]): Timeline {
  const indexOf = new Map(events.map((event, index) => [event, index]));
  const links = edges.flatMap(({ from, relation, to }): [number, number][] => {
    const [earlier, later] = [indexOf.get(from), indexOf.get(to)];
    return relation === "NEXT_EVENT" && earlier !== undefined && later !== undefined ? [[earlier, later]] : [];
  });
  return new Timeline(events.length, links);
}

/** Ties are broken by the text, so that the order of the list of nodes never changes a score. */
function inTimelineOrder({ nodes, edges }: NormalizedGraph): NormalizedNode[] {
  const events = nodes.filter(({ kind }) => kind === "event");
  const timeline = timelineOf(events, edges);
  const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
  return events
    .map((event, index) => ({ event, earlier: events.filter((_, other) => timeline.precedes(other, index)).length }))
    .sort((a, b) => a.earlier - b.earlier || compare(a.event.text, b.event.text) || compare(a.event.id, b.event.id))
    .map(({ event }) => event);
}

/** In "She slaps him.", only the edges say who is meant. */
function withoutPronouns(sentence: string, { agents, targets }: Parts, cast: Character[]): string {
  const only = (nodes: NormalizedNode[]): string | undefined => {
    const people = cast.filter(({ id }) => nodes.some((node) => node.id === id));
    return people.length === 1 && !mentions(sentence, people[0].mention) ? people[0].mention : undefined;
  };
  if (MAY_BE_PASSIVE.test(sentence)) return sentence;
  return sentence
    .replace(/^(?:(?:he|she|someone)\b|[他她](?!们)|有人)/i, (pronoun) => only(agents) ?? pronoun)
    .replace(/\bhim\b|\bher(?=\.?$)|[他她](?=。?$)/, (pronoun) => only(targets) ?? pronoun);
}

/** An event with no sentence has only its verb phrase, and its edges say who does it to whom. */
function composeSentence(action: string, { agents, targets }: Parts, cast: Character[]): string {
  const [space, and] = HAN.test(action) ? ["", "和"] : [" ", " and "];
  const list = (nodes: NormalizedNode[]): string =>
    [...new Set(nodes.map((node) => cast.find(({ id }) => id === node.id)?.mention ?? node.text))]
      .filter((mention) => !action.toLowerCase().includes(mention.toLowerCase().replace(/^the /, "")))
      .sort()
      .slice(0, MAX_LISTED)
      .join(and);
  return withoutMarkup([list(agents), action, list(targets)].filter(Boolean).join(space));
}

/** Whether the edges list someone as both doer and recipient, or do not have the sentence's subject as a doer. */
function hasWrongEdges(sentence: string, { agents, targets }: Parts, cast: Character[]): boolean {
  if (agents.some((agent) => targets.includes(agent))) return true;
  const opening = sentence.toLowerCase().replace(/^(?:the|an?) /, "");
  const subjects = cast.filter(({ name, role }) =>
    [name?.toLowerCase(), role].some((word) => word && startsWithWord(opening, word)),
  );
  const isDoer = ({ id }: Character): boolean => agents.some((agent) => agent.id === id);
  return agents.length > 0 && subjects.length > 0 && !subjects.some(isDoer) && !MAY_BE_PASSIVE.test(sentence);
}

/** "Anna waits" does not start with Ann. */
function startsWithWord(text: string, word: string): boolean {
  return text.startsWith(word) && (HAN.test(word) || !/^[\p{L}-]/u.test(text.slice(word.length)));
}
