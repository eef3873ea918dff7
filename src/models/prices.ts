import { calcPrice } from "@pydantic/genai-prices";
import { RecapkitError } from "../support/errors.js";
import type { Usage } from "./chat.js";

/** What a call costs in US dollars, or undefined for a model with no known price. */
export type Pricing = (model: string, usage: Usage) => number | undefined;

const PRICE = /^(?:(.+)=)?\$?(\d*\.?\d+), ?\$?(\d*\.?\d+)(?:, ?\$?(\d*\.?\d+))?$/;

/**
 * Builds the price function. The user's prices, written `[MODEL=]INPUT,OUTPUT[,CACHED]` per million tokens, come first.
 * Otherwise genai-prices gives the list price: of the provider at `baseUrl` if it is known, else of the model's maker.
 */
export function pricing(given: readonly string[], baseUrl: string | undefined = process.env.OPENAI_BASE_URL): Pricing {
  const rates = new Map<string | undefined, number[]>();
  for (const text of given) {
    const match = PRICE.exec(text.trim());
    if (!match)
      throw new RecapkitError(
        "bad_option",
        `--price ${text}: write dollars per million tokens as INPUT,OUTPUT, such as 0.15,0.6.`,
      );
    const [, model, input, output, cached = input] = match;
    rates.set(model, [input, output, cached].map(Number));
  }
  return (model, { prompt, cached, completion }) => {
    const rate = rates.get(model) ?? rates.get(undefined);
    if (rate) return ((prompt - cached) * rate[0] + completion * rate[1] + cached * rate[2]) / 1e6;
    const usage = { input_tokens: prompt, cache_read_tokens: cached, output_tokens: completion };
    const atProvider = baseUrl ? calcPrice(usage, model, { providerApiUrl: baseUrl }) : null;
    return (atProvider ?? calcPrice(usage, model))?.total_price;
  };
}
