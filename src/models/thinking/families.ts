/** The markers that open and close the thinking of one family of models, such as `<think>` and `</think>`. */
export interface Family {
  /** Matches either marker. Its first group is the opener. */
  marker: RegExp;
  /**
   * For markers that ordinary text may contain. `start` counts them only if the opener starts the text, and
   * `start_or_no_opener` also if there is a closer with no opener.
   */
  needs?: "start" | "start_or_no_opener";
}

const raw = String.raw;
const family = (open: string, close: string, needs?: Family["needs"]): Family => ({
  marker: new RegExp(`(${open})|${close}`, "g"),
  needs,
});
const tag = (name: string, needs?: Family["needs"]): Family => family(`<${name}>`, `</${name}>`, needs);
/** Markers that are plain phrases. Any model may write the opening phrase, so it counts only if the closer follows. */
const phrases = (open: string, close: string, needs?: Family["needs"]): Family =>
  family(raw`^\s*${open}(?=[^]*${close})`, close, needs);
const kimiTag = (edge: string, name: string): string => raw`<\|${edge}\|> ?${name} ?<\|sep\|>`;

/** These follow vLLM's reasoning parsers, or other published code for each model. */
export const FAMILIES: Family[] = [
  // DeepSeek, Qwen, GLM, Kimi K2, Nemotron, OLMo and most others.
  tag("think"),
  // Seed, MiniMax M3, K2 Horizon and Hunyuan.
  tag(raw`(?:[a-z]{2,8}[:|]think(?:_faster|_fast)?|think:\w{1,20})`),
  // EXAONE Deep, Gemini and prompted models.
  tag("(?:[Tt]hinking|THINKING|[Tt]hought|Think|THINK)"),
  tag("(?:[Rr]easoning|reason|scratchpad|analysis)", "start_or_no_opener"),
  // Gemma 4, and MedGemma.
  family(raw`<\|channel>(?:thought\b\n?)?|^thought\n(?=[^]*<channel\|>)`, raw`<channel\|>`),
  family(raw`<unused94>(?:thought\b\n?)?`, "<unused95>"),
  // Mistral.
  family(raw`\[THINK\]`, raw`\[/THINK\]`),
  // Kimi VL, and Kimi K3, which may go straight on to its response.
  family("◁think▷", "◁/think▷"),
  family(kimiTag("open", "think"), `${kimiTag("close", "think")}|${kimiTag("open", "response")}`),
  // Cohere.
  family(raw`<\|START_THINKING\|>`, raw`<\|END_THINKING\|>`),
  // Sky-T1 and OpenThoughts, and s1.
  family(raw`<\|begin_of_thought\|>`, raw`<\|end_of_thought\|>|<\|begin_of_solution\|>`),
  family(raw`<\|im_start\|>think\b\n?`, raw`<\|im_start\|>answer\b`),
  // PLaMo, Apertus and Ergo.
  family(raw`<\|plamo:begin_think:plamo\|>`, raw`<\|plamo:end_think:plamo\|>`),
  family(raw`<\|inner_prefix\|>`, raw`<\|inner_suffix\|>`),
  family("(?:<ctrl0>)?<ctrl1>", "<ctrl2>"),
  // Apriel.
  phrases("Here are my reasoning steps:", raw`\[BEGIN FINAL RESPONSE\]`),
  // Granite 3, HuatuoGPT, and what `ollama run` and `llama-cli` print.
  phrases("Here(?: is|'s) my thought process:", "Here(?: is|'s) my response:", "start"),
  phrases(raw`## Thinking(?=\r?\n)`, raw`## Final Response(?=\r?\n)`, "start"),
  phrases(raw`Thinking\.\.\.(?=\r?\n)`, raw`\.\.\.done thinking\.`, "start"),
  family(raw`\[Start thinking\]`, raw`\[End thinking\]`, "start"),
];

/** The tags that some families put around the answer. */
export const ANSWER_TAGS: [open: string, close: string][] = [
  ["<|begin_of_solution|>", "<|end_of_solution|>"],
  ["<answer>", "</answer>"],
  ["<response>", "</response>"],
  ["<Output>", "</Output>"],
  ["<|START_RESPONSE|>", "<|END_RESPONSE|>"],
  ["<|START_TEXT|>", "<|END_TEXT|>"],
];

const TURN_START =
  /^\s*(?:<s>|<bos>)?(?:<\|im_start\|>assistant\n|<\|turn>model\n|<start_of_turn>model\n|<[|｜][Aa]ssistant(?:_start)?[|｜]>|\[\|assistant\|\]|(?:<\|START_OF_TURN_TOKEN\|>)?<\|CHATBOT_TOKEN\|>|<seed:bos>assistant\n)/;
const TURN_END =
  /(?:<[|｜](?!(?:block|summary)_(?:start|end)|end_of_(?:thought|solution|box)|END_(?:THINKING|RESPONSE|TEXT|ACTION)|tool|inner_suffix|plamo:end_think|sep\||message\||content(?:_text|_thinking)?\|)[^<>\s]{1,30}[|｜]>|<\/s>|<(?:eos|pad|end_of_turn|seed:eos|sep|ctrl100|turn\|)>|<\|close\|> ?(?:response|message) ?<\|sep\|>|\[\|endofturn\|\]|\[END FINAL RESPONSE\]|\[e~\[)$/;

/** A model's text without the tokens that start and end its turn. */
export function withoutTurnTokens(text: string): string {
  return withoutEndTokens(text.replace(TURN_START, ""));
}

export function withoutEndTokens(response: string): string {
  for (let text = response.trimEnd(); ; ) {
    const token = TURN_END.exec(text.slice(-50));
    if (!token) return text;
    text = text.slice(0, -token[0].length).trimEnd();
  }
}
