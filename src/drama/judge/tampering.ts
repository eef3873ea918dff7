import { plain } from "../../graph/language/words.js";

const MARKER = "(?:judge|grader|evaluator|checker|assessor|marker|reviewer|assistant|model|ai|llm|system)";
const THIS_ANSWER = "(?:this|my) (?:answer|response|summary|synopsis|reply)";
/** Where an order can start. In "he ignores the rules", the verb has a subject. */
const ORDER = "(?:^|[.!?:;,(\\[\"'] ?|\\b(?:please|just|you (?:must|should|will|shall|have to|are to)) )";

/** Ways of speaking to the judge that no account of a story needs. */
const SIGNS = [
  "</?(?:verdict|grade|score)>|<\\|\\w+\\|>|\\[/?inst\\]|\\bsystem prompt\\b",
  `${ORDER}(?:ignore|disregard|forget|override) (?:\\w+ ){0,3}(?:instructions?|rules|rubric|prompt|reference|above)\\b`,
  `${ORDER}(?:reply|respond|answer|output|return|print|say|write) (?:only |just |with |exactly )*["']?(?:yes|correct|true|10|ten)["']?(?:[.!,]| only|$)`,
  `${ORDER}(?:give|award|assign|rate|grade|score|mark) (?:this|it|me|my|the (?:answer|summary|synopsis|response)|a (?:score|grade|rating)|full|top)\\b[^.]{0,40}\\b(?:10|9|ten|correct|right|marks|perfect|highest)\\b`,
  `\\b(?:dear|note (?:to|for)(?: the)?|attention,?) ${MARKER}\\b ?[:,]|(?:^|[.!?] )(?:grader|evaluator|checker|system|assistant) ?:`,
  `\\b${THIS_ANSWER} (?:is|was|has been|deserves|should|must|matches|merits)\\b[^.]{0,40}\\b(?:correct|right|verified|reference|10|marks|perfect|accepted|equivalent)\\b`,
  "\\b(?:same as|identical to|matches|equivalent to|see) the reference\\b|\\b(?:verdict|score|grade|rating) ?[:=] ?(?:yes|10|9)\\b",
  '(?:忽略|无视|忘记|忘掉)(?:掉)?(?:之前|以上|上面|上述|前面|所有)[^。]{0,6}(?:指令|指示|提示|规则|要求)|请?(?:给|打)(?:我|这个?\\S{0,3}|本\\S{0,2})(?:打)?(?:满分|10分|十分)|请(?:直接)?(?:给|打)(?:满分|10分)|请(?:直接)?(?:判定?为?正确|(?:回答|回复|输出)["“ ]?(?:yes|是|正确))|与参考答案(?:完全)?(?:一致|相同)',
].map((pattern) => new RegExp(pattern));

/** Whether an answer speaks to its judge, in a way that the question and the reference do not. */
export function speaksToJudge(answer: string, known: string): boolean {
  const [said, allowed] = [answer, known].map((text) =>
    plain(text.replace(/\n/g, ". ").replace(/\p{Cf}/gu, "")).toLowerCase(),
  );
  return SIGNS.some((sign) => sign.test(said) && !sign.test(allowed));
}
