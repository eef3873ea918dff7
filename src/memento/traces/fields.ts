const names = (list: string): readonly string[] => list.split(/\s+/);

/** The field names under which datasets keep each part of a trace, in order of preference. */
export const FIELDS = {
  id: ["id", "task_id", "uuid", "item_id", "unique_id", "custom_id", "problem_id", "question_id", "idx"],
  problem: ["problem", "question", "prompt", "instruction", "query", "input", "original_problem", "original_question"],
  turns: ["messages", "conversations", "conversation"],
  /** Where logs keep an API call's request and reply. */
  request: names(`request.messages request.body.messages body.messages responses_create_params.input request.input`),
  reply: ["response.body", "response", "completion"],
  response: names(`response full_response generations generation responses completion completions output outputs
    model_response model_output generated_solution`),
  /** Where evaluation harnesses keep a response. */
  prediction: ["output_list", "prediction", "predictions", "pred", "generated_text", "model_answer", "resps.0"],
  /** These often hold a reference solution, so they count only with think tags. */
  taggedOnly: ["code", "solution", "answer", "text", "content"],
  thinking: names(`reasoning_content reasoning thinking message_thinking thinking_trajectories reasoning_trace
    deepseek_thinking_trajectory deepseek_reasoning full_cot cot complex_cot chain_of_thought thought
    thoughts trace`),
  /** The answer after the thinking. When a row has one of these, an untagged response is taken as the thinking. */
  finalReply: ["final_response", "message_content"],
  /** The answer beside a `thinking` field, if no `finalReply` is there. Names that often hold the gold answer come last. */
  otherReply: names(`deepseek_attempt deepseek_solution answer_text response content output completion model_answer
    prediction pred generated_text attempt final_answer answer solution`),
} as const;

/** LiveCodeBench's name for the problem. */
export const CODE_PROBLEM = "question_content";

export const KNOWN_FIELDS: string[] = [...Object.values(FIELDS).flat(), "domain", "source", "difficulty", "blocks"];
