import { startDramaModel } from "./scripted-drama.js";

export const promptText = ({ messages }) => {
  const { content } = messages.at(-1);
  return typeof content === "string" ? content : content.at(-1).text;
};

export const promptFrames = ({ messages }) => {
  const { content } = messages.at(-1);
  return (Array.isArray(content) ? content : []).flatMap((part, at) =>
    part.type === "image_url"
      ? [{ label: content[at - 1].text, jpeg: Buffer.from(part.image_url.url.split(",")[1], "base64") }]
      : [],
  );
};

const MARKS = {
  match: "<story>",
  caption: "<shot n=",
  cast: "<cast>",
  questions: "<highlights>",
  support: "<verdict n=",
  blind: "your guess",
  graph: "scene graph",
};

export const detectStage = (body) =>
  Object.keys(MARKS).find((stage) => promptText(body).includes(MARKS[stage])) ?? "judge";

/** Every right option holds a ✓, which the checker looks for and the blind guesser does not. */
const REPLIES = {
  cast: () => "<cast>\nMara: red coat\nTheo: grey beard\n</cast>",
  caption: (body, zh) => {
    const numbers = new Set(promptFrames(body).map(({ label }) => /\d+/.exec(label)[0]));
    const mark = promptFrames(body)[0].jpeg.length;
    return [...numbers]
      .map((n) => `<shot n="${n}">${zh ? `玛拉打了西奥${mark}下。` : `Mara slaps Theo ${mark} times.`}</shot>`)
      .join("\n");
  },
  graph: () => "C1 Mara\nC2 Theo\nE C1 | slaps | C2 | | Mara slaps Theo.",
  questions: (body, zh) => {
    const mark = /(\d+)(?: times|下)/.exec(promptText(body))[1];
    const question = (n) =>
      `<question n="${n}"><skill>Motivation</skill><ask>${zh ? "她为什么打他" : "Why does she strike"} (${n}, ${mark})?</ask><reasoning>She is angry.</reasoning><right>He lied ✓</right>${n < 3 ? ["He left", "He paid", "He sang"].map((text) => `<wrong>${text}</wrong>`).join("") : ""}</question>`;
    return `<highlights>A slap.</highlights><summary>${zh ? "两人争吵起来。" : "They quarrel."}</summary>${[1, 2, 3].map(question).join("\n")}`;
  },
  support: (body) =>
    [...promptText(body).matchAll(/<question n="(\d)">(.*?)<\/question>/gs)]
      .map(([, n, text]) => `<verdict n="${n}">${/^([A-D])\. .*✓/m.exec(text)?.[1] ?? "yes"}</verdict>`)
      .join("\n"),
  blind: (body) => `<answer>${/^A\. /m.test(promptText(body)) ? "A" : "Money"}</answer>`,
};

/** A vision model on loopback. `script(stage, body)` may give another reply, as for `startDramaModel`. */
export async function startVisionModel(script, { frameTokens = 300 } = {}) {
  const server = await startDramaModel({
    script: async (body) => {
      const stage = detectStage(body);
      const reply =
        (await script?.(stage, body)) ?? REPLIES[stage]?.(body, promptText(body).includes("Simplified Chinese"));
      if (typeof reply !== "string") return reply;
      const prompt_tokens = Math.ceil(promptText(body).length / 4) + promptFrames(body).length * frameTokens;
      const usage = { prompt_tokens, completion_tokens: Math.ceil(reply.length / 4) };
      return { body: { choices: [{ finish_reason: "stop", message: { content: reply } }], usage } };
    },
  });
  return Object.assign(server, {
    options: { model: "scripted", baseUrl: server.url },
    flags: ["--model", "scripted", "--base-url", server.url],
    asked: (stage) => server.requests.filter((body) => detectStage(body) === stage),
  });
}
