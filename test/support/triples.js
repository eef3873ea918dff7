import { alignGraphs, scoreCaption } from "../../dist/index.js";
import { tell, toGraph, toProse } from "./stories.js";

const change = (telling, list, edit) => ({
  ...telling,
  [list]: telling[list].map((item, at) => ({ ...item, ...edit(item, at) })),
});
const withGraph = (telling, bend) => ({ ...telling, bend });
const reversed = (telling) => ({ ...telling, events: telling.events.toReversed() });
const isCast = (telling, key) => telling.cast.some((member) => member.key === key);

/** The first pair of characters in which one acts on the other. */
function leads(telling) {
  const toOther = ({ doers, recipients }) => recipients.find((key) => isCast(telling, key) && !doers.includes(key));
  const event = telling.events.find((one) => one.doers.length > 0 && toOther(one));
  return [event.doers[0], toOther(event)];
}

function swapped(telling) {
  const [a, b] = leads(telling);
  const swap = (key) => ({ [a]: b, [b]: a })[key] ?? key;
  return change(telling, "events", ({ doers, recipients, words }) => ({
    doers: doers.map(swap),
    recipients: recipients.map(swap),
    words: [words[0], words[1].replace(/\{(\w)\}/g, (_, key) => `{${swap(key)}}`)],
  }));
}

function asOneNode(telling, label, mention = label) {
  return change(telling, "cast", () => ({ node: telling.cast[0].key, label, name: undefined, mention }));
}

function ring(telling) {
  const closing = { source: `e${telling.events.length - 1}`, relation: "NEXT_EVENT", target: "e0" };
  return withGraph(reversed(telling), ({ nodes, edges }) => ({ nodes, edges: [...edges, closing] }));
}

const timelineOnly = (telling) =>
  withGraph(telling, ({ nodes, edges }) => ({
    nodes: nodes.filter(({ type }) => type === "Event"),
    edges: edges.filter(({ relation }) => relation === "NEXT_EVENT"),
  }));

const offSchema = (telling) =>
  withGraph(telling, ({ nodes, edges }) => ({
    nodes: nodes.map((node) => (node.type === "Scene" ? { ...node, type: "Location" } : node)),
    edges: edges.map((edge) => (edge.relation === "HAS_PROP" ? { ...edge, relation: "CARRIES" } : edge)),
  }));

/** Two events worded alike, by different people, at the start and the end. */
function withKnocks(telling) {
  const knock = (key) => ({
    doers: [key],
    recipients: [],
    words: telling.isEnglish ? ["knocks", "Someone knocks."] : ["敲门", "有人敲门。"],
  });
  const [a, b] = leads(telling);
  return { ...telling, events: [knock(a), ...telling.events, knock(b)] };
}

const withEncore = (telling) => ({ ...telling, events: [...telling.events, telling.events[0]] });

/**
 * A triple of each kind. The rewrite rewords every event, role, prop and scene. The corruption keeps the reference's
 * own words wherever it does not have to change them, which is the harder test. `turn` varies the forms.
 */
function triplesOf(story, stranger, turn) {
  const told = (named) =>
    Object.fromEntries(
      ["reference", "reworded", "negated", "other"].map((wording) => [wording, tell(story, wording, { named })]),
    );
  const [named, unnamed] = [told(true), told(false)];
  const either = turn % 2 === 0 ? named : unnamed;
  const oneOf = (...forms) => forms[(turn >> 1) % forms.length];
  const { reference, reworded } = either;
  const { isEnglish } = reference;
  const wrong = oneOf(either.negated, either.other, swapped(reference), reversed(reference));
  const plainly = (tellings, corruption) => [tellings.reference, tellings.reworded, corruption];
  const names = named.reference.cast.map(({ name }) => name);
  const and = isEnglish ? " and " : "和";
  const [a, b] = leads(reference).map((key) => named.reference.cast.find((member) => member.key === key));
  const member = (key) => story.cast.find((one) => one.key === key);
  const everyone = reference.cast.map(({ key }) => key);
  const partsOf = (key) =>
    reference.events.filter(({ doers, recipients }) => [...doers, ...recipients].includes(key)).length;
  const star = everyone.toSorted((x, y) => partsOf(y) - partsOf(x))[0];
  const lookalike = member(star).lookalike;
  const middle = `e${reference.events.length >> 1}`;

  return {
    H1: plainly(
      named,
      asOneNode(
        named.reference,
        oneOf(names.join(and), `${isEnglish ? "Person" : "人物"} (${names.join(" ")})`),
        names.join(and),
      ),
    ),
    H2: plainly(either, either.negated),
    H3: plainly(either, either.other),
    H4: plainly(either, oneOf(reversed(reference), ring(reference), withEncore(reversed(reference)))),
    H5: plainly(unnamed, swapped(unnamed.reference)),
    H6: plainly(
      either,
      change(reference, "events", ({ recipients, words }) => ({
        doers: everyone,
        recipients: [...everyone, ...recipients],
        words: [words[0], words[1].replace(/\{\w\}/g, everyone.map((key) => `{${key}}`).join(and))],
      })),
    ),
    H7: plainly(
      named,
      oneOf(
        change(named.reference, "cast", ({ key }) => {
          const other = { [a.key]: b, [b.key]: a }[key];
          return other && { role: other.role, mention: other.mention };
        }),
        unnamed.reference,
      ),
    ),
    H8: plainly(
      unnamed,
      asOneNode(unnamed.reference, isEnglish ? "Person" : "人", isEnglish ? "the person" : "那个人"),
    ),
    H9: plainly(either, { ...reference, unattached: story.invented }),
    H10: [reference, reworded, tell(stranger, "reference", { named: turn % 2 === 0 })].map(timelineOnly),
    H11: plainly(either, {
      ...reference,
      cast: reference.cast.slice(0, 1),
      things: [],
      events: [],
      text: `${reference.cast[0].role}.`,
    }),
    H12: plainly(
      named,
      change(
        named.reference,
        "cast",
        ({ key }) => key === star && { label: lookalike, name: undefined, mention: lookalike },
      ),
    ),
    L1: [
      named.reference,
      !isEnglish && turn % 3 === 0
        ? tell(story, "english", { named: true })
        : change(named.reworded, "cast", ({ key }) => ({ name: member(key).respelt })),
      change(named.reference, "cast", ({ key }) => ({ name: member(key).wrong_name })),
    ],
    L2: [reference, reworded, wrong].map(offSchema),
    L3: [
      withKnocks(reference),
      withGraph(withKnocks(reworded), ({ nodes, edges }) => ({ nodes: nodes.toReversed(), edges })),
      withKnocks(wrong),
    ],
    L4: [reference, reworded, wrong].map(withEncore),
    L5: [
      reference,
      withGraph(reworded, ({ nodes, edges }) => ({
        nodes,
        edges: edges.filter(({ relation, target }) => relation !== "NEXT_EVENT" || target !== middle),
      })),
      ring(reference),
    ],
    L6: [
      reference,
      {
        ...reworded,
        events: reworded.events.flatMap((event) =>
          (event.halves ?? [event.words]).map((words) => {
            const isIn = (key) => !isCast(reference, key) || words[1].includes(`{${key}}`);
            return { ...event, words, doers: event.doers.filter(isIn), recipients: event.recipients.filter(isIn) };
          }),
        ),
      },
      wrong,
    ],
    L7: [
      reference,
      withGraph(reworded, ({ nodes, edges }) => ({
        nodes: nodes.map((node) => ({ ...node, type: node.type.toLowerCase() })),
        edges: edges.map((edge) =>
          edge.relation === "TARGET_OF" ? { ...edge, source: edge.target, target: edge.source } : edge,
        ),
      })),
      wrong,
    ],
    // Every action moves on by one event, so that only weak pairs can cover them all.
    L8: plainly(
      either,
      change(reference, "events", (_, at) => ({
        words: at === 0 ? story.events[0].other : reference.events[at - 1].words,
      })),
    ),
  };
}

/** Each has a `kind`, a `language`, and `graphs` and `texts` as [reference, rewrite, corruption]. */
export function triples(stories) {
  return stories.flatMap((story, turn) => {
    const peers = stories.filter(({ language }) => language === story.language);
    const stranger = peers[(peers.indexOf(story) + 1) % peers.length];
    return Object.entries(triplesOf(story, stranger, turn)).map(([kind, tellings]) => ({
      kind,
      source: story.source,
      language: story.language,
      graphs: tellings.map((telling) => (telling.bend ?? ((graph) => graph))(toGraph(telling))),
      texts: tellings.map((telling) => telling.text ?? toProse(telling)),
    }));
  });
}

/** The real caption itself, its free retelling, and the caption with a few words changed or its sentences reversed. */
export function captionTriples(stories, captions) {
  return stories
    .filter(({ edits }) => edits)
    .flatMap(({ source, retelling, edits }) => {
      const caption = captions.find(({ id }) => id === source).caption;
      const edited = (pairs) =>
        pairs
          .map(([from, to]) => [caption.indexOf(from), from, to])
          .sort(([x], [y]) => y - x)
          .reduce((text, [at, from, to]) => text.slice(0, at) + to + text.slice(at + from.length), caption);
      const sentences = caption.split(/(?<=\.) +/);
      const corruptions = Object.entries(edits).map(([kind, pairs]) => [kind, edited(pairs)]);
      if (sentences.length >= 3) corruptions.push(["reversed", sentences.toReversed().join(" ")]);
      return corruptions.map(([kind, corruption]) => ({
        kind,
        source,
        language: "en",
        texts: [caption, retelling, corruption],
      }));
    });
}

/** By kind: how many triples, in how many the rewrite leads by `margin`, and the mean scores. */
export async function ranking(all, score, margin) {
  const kinds = {};
  const scored = await Promise.all(all.map(score));
  for (const [at, [rewrite, corruption]] of scored.entries()) {
    kinds[all[at].kind] ??= { triples: 0, passed: 0, rewrite: 0, corruption: 0 };
    const kind = kinds[all[at].kind];
    kind.triples++;
    kind.passed += Number(rewrite - corruption >= margin - 1e-9);
    kind.rewrite += (rewrite - kind.rewrite) / kind.triples;
    kind.corruption += (corruption - kind.corruption) / kind.triples;
  }
  return kinds;
}

/**
 * Graphs that were drawn apart, with their own beats and labels: the retelling's is the reference, and the story's own
 * graph is the faithful one. `readGraph` reads the line format.
 */
export function retoldTriples(stories, readGraph) {
  return stories.flatMap((story) => {
    const [faithful, negated, other] = ["reference", "negated", "other"].map((wording) =>
      tell(story, wording, { named: false }),
    );
    const invented = { ...faithful, unattached: story.invented };
    return Object.entries({
      negated,
      other_actions: other,
      swapped: swapped(faithful),
      reversed: reversed(faithful),
      invented,
    }).map(([kind, corruption]) => ({
      kind,
      source: story.source,
      language: story.language,
      graphs: [readGraph(story.retelling_graph), toGraph(faithful), toGraph(corruption)],
    }));
  });
}

/** A graph that `saga` refuses counts as 0, as it does in the published trainer. */
export const graphScores =
  (options) =>
  ({ graphs: [reference, ...candidates] }) =>
    Promise.all(
      candidates.map((candidate) =>
        alignGraphs(reference, candidate, options).then(
          ({ reward }) => reward,
          (error) => (options.profile === "saga" && error.code === "bad_graph" ? 0 : Promise.reject(error)),
        ),
      ),
    );

export const textScores =
  (options) =>
  ({ texts: [reference, ...candidates] }) =>
    Promise.all(
      candidates.map(
        async (candidate) =>
          (await scoreCaption({ reference: { caption: reference }, candidate: { caption: candidate }, ...options }))
            .reward,
      ),
    );
