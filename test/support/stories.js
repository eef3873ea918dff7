import { readJsonl } from "./shared-data.js";

/** `tuning` or `held-out`. See test/triples/README.md. */
export const stories = (half) => readJsonl(new URL(`../triples/${half}.jsonl`, import.meta.url));

/**
 * Returns one telling of a story as plain data: a cast, things, and events in order. A test triple then alters it.
 * `wording` is `reference`, `reworded`, `negated`, `other` or `english`.
 */
export function tell(story, wording, { named }) {
  const isEnglish = wording === "english" || story.language === "en";
  const pick = (item, reference, reworded, english) => item[{ reworded, english }[wording] ?? reference];
  return {
    isEnglish,
    cast: story.cast.map((member) => ({
      key: member.key,
      role: pick(member, "role", "reworded_role", "english_role"),
      mention:
        wording === "english"
          ? `the ${member.english_role.toLowerCase()}`
          : pick(member, "mention", "reworded_mention"),
      name: named ? pick(member, "name", "name", "english_name") : undefined,
    })),
    things: story.things.map((thing) => ({ ...thing, name: pick(thing, "name", "reworded", "english") })),
    events: story.events.map((event) => ({ ...event, words: event[wording] })),
    unattached: [],
  };
}

const capital = (text) => text[0].toUpperCase() + text.slice(1);

function sentence(telling, template, mention = (member) => member.name ?? member.mention) {
  return capital(template.replace(/\{(\w)\}/g, (_, key) => mention(telling.cast.find((member) => member.key === key))));
}

export function toGraph(telling) {
  const idOf = (key) => telling.cast.find((member) => member.key === key)?.node ?? key;
  const edge = (source, relation, target) => ({ source: idOf(source), relation, target: idOf(target) });
  const event = (id, [name, text]) => ({ id, type: "Event", name, semantic_context: sentence(telling, text) });
  const label = ({ label, role, name }) => label ?? (name ? `${role} (${name})` : role);
  const edges = [
    ...telling.things.filter(({ holder }) => holder).map(({ key, holder }) => edge(holder, "HAS_PROP", key)),
    ...telling.events.flatMap(({ doers, recipients, scene }, index) => [
      ...doers.map((key) => edge(key, "AGENT_OF", `e${index}`)),
      ...recipients.map((key) => edge(`e${index}`, "TARGET_OF", key)),
      ...(scene ? [edge(`e${index}`, "LOCATED_IN", scene)] : []),
      ...(index > 0 ? [edge(`e${index - 1}`, "NEXT_EVENT", `e${index}`)] : []),
    ]),
  ];
  return {
    nodes: [
      ...telling.cast
        .filter(({ key }) => idOf(key) === key)
        .map((member) => ({ id: member.key, type: "Character", name: label(member) })),
      ...telling.things.map(({ key, type, name }) => ({ id: key, type, name })),
      ...telling.events.map(({ words }, index) => event(`e${index}`, words)),
      ...telling.unattached.map((words, index) => event(`x${index}`, words)),
    ],
    edges: [...new Map(edges.map((one) => [JSON.stringify(one), one])).values()],
  };
}

/** As prose, in which a named character is introduced with their role. */
export function toProse(telling) {
  const introduced = new Set();
  const mention = (member) => {
    const isNew = !introduced.has(member.key);
    introduced.add(member.key);
    return member.name && isNew && member.mention
      ? `${member.mention} (${member.name})`
      : (member.name ?? member.mention);
  };
  const all = [...telling.events.map(({ words }) => words), ...telling.unattached];
  return all.map(([, text]) => sentence(telling, text, mention)).join(" ");
}
