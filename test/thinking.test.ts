import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { gradeResponse } from "../dist/drama/eval/grade-response.js";
import { parseRollout } from "../dist/drama/task/rollout.js";
import { answersMatch, checkMementos, evaluateMementos, formatResponse, parseResponse } from "../dist/index.js";
import { readJsonl } from "./support/shared-data.js";
import { FORMS } from "./support/thinking-forms.js";
import { workspace } from "./support/workspace.js";

const P = "Six crates hold 7 jars each, and 5 jars break. How many are left?";
const T = "Six sevens make 42, so perhaps it is \\boxed{42}. But five jars break, and that leaves 37 jars.";
const A = "There are \\boxed{37} jars left.";
const caseFile = (name) => resolve("test/cases", `${name}.jsonl`);
const partsOf = (row) => [row.sentences.join("").trim(), parseResponse(row.response).answer];
const user = { role: "user", content: P };
const text = (text) => ({ type: "text", text });
const thought = { type: "thinking", thinking: T };

/** Each row's parts, or the cause of its failure. */
async function built(rows, options = {}) {
  const { rows: written, failures } = await workspace().build(
    rows.map((row, id) => ({ id, problem: P, ...row })),
    options,
  );
  const outcomes = [...written.map((row) => [row.id, partsOf(row)]), ...failures.map(({ id, cause }) => [id, cause])];
  return outcomes.sort(([a], [b]) => a - b).map(([, outcome]) => outcome);
}

async function verdicts(rows) {
  const { write, path } = workspace();
  const numbered = (row, id) => ({ id, problem: `${P} (${id})`, answer: "37", ...row });
  const input = typeof rows === "string" ? rows : write("in.jsonl", rows.map(numbered));
  await evaluateMementos({ input, out: path("out"), threads: 1 });
  return readJsonl(join(path("out"), "samples.jsonl")).map(({ verdict }) => verdict);
}

describe("memento build", () => {
  it("parts every family, and refuses each where its thinking is cut off", async () => {
    const whole = FORMS.map(({ open, close, end }) => ({ response: open + T + close + A + end }));
    expect(await built(whole)).toEqual(FORMS.map(() => [T, A]));
    const cut = FORMS.filter(({ open }) => !open.startsWith("Here")).map(({ open }) => ({ response: open + T }));
    expect(new Set(await built([...cut, whole[0]], { untagged: "thinking" }))).toEqual(new Set(["cut_off", [T, A]]));
  });

  it.each(["harmony", "thought-channel", "quoted-think-tag", "model-answer"])("reads the case %s", async (name) => {
    const { rows, out } = await workspace().build(caseFile(name));
    expect(rows.map(partsOf)).toEqual([[expect.stringMatching(/^(?:There|I must).* That leaves 37 jars\.$/), A]]);
    expect(rows[0].response.match(/<[^ <>]+>/g)).toEqual(formatResponse({ blocks: [{}], answer: "" }).match(/<.+?>/g));
    expect((await checkMementos({ input: out })).faults).toEqual([]);
  });

  it("reads harmony beside its prompt, and thinking that is a message of its own", async () => {
    const turn = `<|channel|>analysis<|message|>${T}<|end|><|start|>assistant<|channel|>final<|message|>${A}`;
    const said = (channel, content) => ({ role: "assistant", channel, content });
    const rows = [
      { response: `<|start|>user<|message|>${P}<|end|><|start|>assistant${turn}` },
      { messages: [user, said("analysis", T), said("final", [text(A)])] },
      { messages: [user, { type: "reasoning", summary: [text(T)] }, { role: "assistant", content: A }] },
    ];
    expect(await built(rows, { untagged: "thinking" })).toEqual(rows.map(() => [T, A]));
  });

  it("keeps another family's tags inside a field, and refuses an open call, open bold and Ollama's images", async () => {
    const shown = "Use this prompt:\n<thinking>\nPlan here.\n</thinking>\nThat is all.";
    const rows = [
      { reasoning: shown, response: shown },
      { reasoning: T, response: '<tool_call>\n{"name": "f", "arguments": {"a": "' },
      { reasoning: T, response: "The answer is **3" },
      {
        messages: [
          { ...user, images: ["aGk="] },
          { role: "assistant", thinking: T, content: A },
        ],
      },
    ];
    expect(await built(rows)).toEqual([[shown, shown], "cut_off", "cut_off", "unknown_part"]);
  });

  it("keeps thinking that speaks of its closer, also where a server cut it there", async () => {
    const rows = [
      { reasoning: `I close with </think> and go on. ${T}`, response: A },
      { reasoning: "I close with `", response: `\` and go on. ${T}</think>${A}` },
    ];
    expect(await built(rows)).toEqual([
      [`I close with < /think> and go on. ${T}`, A],
      [`I close with \`< /think>\` and go on. ${T}`, A],
    ]);
  });

  it("does not take text with unknown or stripped markers whole as thinking", async () => {
    const rows = [`${T}<|ponder_end|>${A}`, `thought\n${T}\n${A}`, T].map((response) => ({ response }));
    expect(await built(rows, { untagged: "thinking" })).toEqual(["unknown_marker", "unknown_marker", [T, ""]]);
  });

  it("joins parts with nothing added, and refuses those that it cannot read", async () => {
    const halves = (whole, part) => [part(whole.slice(0, 18)), part(whole.slice(18))];
    const content = [...halves(T, (thinking) => ({ type: "thinking", thinking })), ...halves(A, text)];
    const chat = (asked, content) => ({
      messages: [
        { role: "user", content: asked },
        { role: "assistant", content },
      ],
    });
    const rows = [
      chat(P, content),
      { response: content },
      { response: { candidates: [{ content: { role: "model", parts: [{ text: T, thought: true }, { text: A }] } }] } },
      { response: { role: "assistant", content, stop_reason: "max_tokens" } },
      chat(P, [thought, text(A), { type: "hologram", text: "more" }]),
      chat([{ type: "image_url", image_url: { url: "jars.png" } }, text(P)], content),
    ];
    expect(await built(rows)).toEqual([[T, A], [T, A], [T, A], "cut_off", "unknown_part", "unknown_part"]);
  });

  it("keeps calls and their results, or refuses the row by name", async () => {
    const { build } = workspace();
    expect((await build(caseFile("tool-parts"))).rows[0].problem).toMatch(/read_stock.*"jar".*crates=6 per_crate=7/s);
    expect((await build(caseFile("ends-in-call"))).failures).toMatchObject([{ cause: "agent_run" }]);

    const call = { type: "function_call", name: "count", arguments: "{}" };
    const result = { type: "function_call_output", output: "six crates" };
    const reasoning = { type: "reasoning", summary: [{ type: "summary_text", text: T }] };
    const message = { type: "message", role: "assistant", content: [text(A)] };
    const tool_calls = [{ function: { name: "count", arguments: '{"of":"the' } }];
    const { rows, failures } = await build([
      { request: { input: [user, call, result] }, response: { output: [reasoning, message] } },
      { messages: [user, { role: "assistant", reasoning_content: T, tool_calls }] },
      { request: { input: [user] }, response: { output: [reasoning, call, result, message] } },
      { messages: [user, { role: "assistant", tool_calls }] },
      { problem: P, response: `analysis${T}assistantcommentary to=functions.count json{}` },
    ]);
    expect(rows[0].problem).toMatch(/"count".*six crates/s);
    expect(partsOf(rows[1])).toEqual([T, expect.stringContaining('"name":"count"')]);
    expect(failures.map(({ cause }) => cause)).toEqual(["agent_run", "no_thinking", "agent_run"]);
  });

  const CUT = [
    ...["There are \\boxed{37} jars le", "There are 37 ja", "The number of jars is calcul", "It is thirty-sev"],
    ...["We subtract five. Theref", "So $x = \\frac{1}{", "So $x = 42 - 5", "So\n$$\n42 - 5", "It is \\(6 \\cdot 7"],
    ...["\\[\n\\begin{aligned} a &= 1", "It is \\boxed{\\frac{74}{2}", "42 - 5 =", "We get 42 -", "**Final Answ"],
    "一共有六箱。每箱七个。打碎了五个。所以最后剩下的罐子数量",
    "We count. We multiply. We subtract. That gives us the number",
  ];
  const WHOLE = [
    ...["37", "37 jars", "There are 37 jars left", "The answer is B", "It costs $5", "$5 and $6 and $7", "[1, 2)"],
    ...["The speed is 5 m", "It takes 37 mins", "The value is x", "It is an eigenvector", "**Answer: 37**", "C++"],
    ...["$$37$$", "\\[ x = 37 \\]", "$\\left\\{ x \\right.$", "Use `$PATH`", "答案是37", "The winner is Alexandr"],
    ...["Steps:\n- count the crates\n- take five away", "```sh\necho ${a\n```", "The key is aGVsbG8gd29ybGQ="],
  ];
  it("refuses an answer that stops in a word or a formula, and no whole one", async () => {
    const rows = [...CUT, ...WHOLE].map((answer) => ({ response: `<think>${T}</think>${answer}` }));
    expect(await built(rows)).toEqual([...CUT.map(() => "cut_off"), ...WHOLE.map((answer) => [T, answer])]);
  });
});

it("memento check finds foreign markers and a cut-off answer, and reads thinking from a field of its own", async () => {
  const response = (text, answer) => formatResponse({ blocks: [{ text, summary: "37 are left." }], answer });
  const apart = { role: "assistant", content: A, reasoning_content: response(T, "").replace(/<\/?think>/g, "") };
  const input = workspace().write("rows.jsonl", [
    { problem: P, response: response(`analysis${T}assistantfinal${A}`, "") },
    { problem: P, response: response(T, "There are $\\frac{74") },
    { problem: P, response: response(`I end with \`</think>\`. ${T}`, A) },
    { messages: [user, apart] },
  ]);
  const { faults, rows } = await checkMementos({ input });
  expect([faults.map(({ cause }) => cause), rows.valid]).toEqual([["foreign_marker", "cut_off"], 2]);
});

describe("memento eval", () => {
  it("marks the answer of every family, and never its thinking", async () => {
    const rows = FORMS.flatMap(({ open, close, end }) => [
      { response: `${open + T + close}It is 37.${end}` },
      { response: `${open}Perhaps \\boxed{37}.${close}I cannot tell.${end}` },
      { response: `${open}Perhaps \\boxed{37}.`, finish_reason: "length" },
    ]);
    expect(await verdicts(rows)).toEqual(FORMS.flatMap(() => ["correct", "unparsed", "unparsed"]));
    expect(await verdicts(caseFile("cut-off-box"))).toEqual(["unparsed", "unparsed"]);
  });

  it("takes a box that is cut off or withdrawn for no answer", async () => {
    const replied = (reply, finish_reason = "stop") => ({ response: `<think>${T}</think>${reply}`, finish_reason });
    const cases = [
      [replied("It is \\boxed{37"), "unparsed"],
      [replied("\\boxed{37}, or rather \\boxed{3"), "unparsed"],
      [replied("It is $\\boxed{37}$. No wait, I should recount the 6 crates."), "unparsed"],
      [replied("\\boxed{37}. That can't be right."), "unparsed"],
      [replied("The answer is not \\boxed{37}."), "unparsed"],
      [replied("答案是 \\boxed{37}。不对，我再算一遍。"), "unparsed"],
      [replied("\\boxed{37}. Let me double-check the", "length"), "unparsed"],
      [replied("\\boxed{42}. The final answer is 37", "length"), "unparsed"],
      [replied("The answer is $37 +"), "unparsed"],
      [{ response: "Perhaps \\boxed{37}. Let me count the crates and the" }, "unparsed"],
      [{ messages: [user, { role: "assistant", reasoning_content: "It is \\boxed{37}." }], problem: null }, "unparsed"],
      [{ ...replied("\\boxed{B}. Wait, that's wrong."), options: ["36", "37"], answer: "B" }, "unparsed"],
      [replied("\\boxed{42}. Oops, I made a mistake: the answer is 37."), "correct"],
      [replied("\\boxed{37}. No wait, it should be 38."), "wrong"],
      [replied("\\boxed{37}. Wait, let me check: 42 - 5 = 37. Yes."), "correct"],
      [replied("\\boxed{37}. If you got 42, that is wrong, as five broke."), "correct"],
      ...[
        "\\boxed{37}. Never mind.",
        "\\boxed{37} is not the answer.",
        "~~\\boxed{37}~~ I cannot tell.",
        "\\boxed{37}. No, let me count again.",
        "I got \\boxed{37}, but that is wrong.",
      ].map((reply) => [replied(reply), "unparsed"]),
      ...[
        "\\boxed{37}. Wait, I forgot two jars. So the answer is 39.",
        "\\boxed{37}. On second thought, it should be 38.",
        "One might say \\boxed{37}, but the correct answer is 38.",
      ].map((reply) => [replied(reply), "wrong"]),
      ...[
        "You may think 42, but that is wrong.",
        "No, none of the others break.",
        "We ignore that they could be glued.",
        "It needs no continuity correction: it is exact.",
        "Earlier I made a mistake, which is fixed above.",
      ].map((remark) => [replied(`\\boxed{37}\n\n${remark}`), "correct"]),
      [{ ...replied("\\boxed{\\text{No}}. No, it is not."), answer: "No" }, "correct"],
      [{ response: "Perhaps \\boxed{37}. Wait, I must count all six crates again" }, "unparsed"],
      [{ response: "Perhaps \\boxed{37}. Let me double-check." }, "unparsed"],
      [{ response: "The total is 37 nm" }, "correct"],
      [replied("\\boxed{37}. This is because six cra", "length"), "correct"],
    ];
    expect(await verdicts(cases.map(([row]) => row))).toEqual(cases.map(([, verdict]) => verdict));
  });
});

it("answersMatch reads past the thinking of every family", async () => {
  for (const { open, close, end } of FORMS) {
    const response = `${open + T + close}It is 37.${end}`;
    expect([await answersMatch("37", response), await answersMatch("42", response)]).toEqual([true, false]);
  }
});

describe("drama", () => {
  const DRAFT = "I could write <caption>no</caption> and <answer>A</answer>, but let me look again.";
  const marked = async (response, type, isCutOff) => {
    const question = { type, question: "Who?", answer: "B", options: type === "MC" ? ["A. Ann", "B. Bo"] : [] };
    return (await gradeResponse(response, question, async () => 1, isCutOff)).verdict;
  };

  it("takes no block from the thinking of any family", async () => {
    for (const { name, open, close, end } of FORMS) {
      const rollout = parseRollout(`${open + DRAFT + close}<caption>c</caption><think>t</think><answer>B</answer>`);
      expect([name, rollout.caption, rollout.answer, rollout.isWellFormed]).toEqual([name, "c", "B", false]);
      expect([name, await marked(`${open + DRAFT + close}B${end}`, "MC")]).toEqual([name, "correct"]);
      for (const type of ["MC", "OE"]) expect(await marked(open + DRAFT, type, true)).toBe("unparsed");
    }
  });

  it("shows a judge no thinking, finished or not", async () => {
    for (const response of ["<think>It is Bo.", "<think>It is Bo.</think>", "analysisIt is Bo."])
      expect(await marked(response, "OE")).toBe("unparsed");
    expect(parseRollout("<caption>c</caption><think>Say <answer>B</answer>? No, since").answer).toBeUndefined();
    expect(await marked("Perhaps B. No wait, the", "MC", true)).toBe("unparsed");
  });
});
