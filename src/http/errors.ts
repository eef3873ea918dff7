import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";

/** Refuses a request. The message gives the cause and the remedy. */
export class HttpError extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}

export function errorResponse(context: Context, { status, code, message, retryAfterSeconds }: HttpError): Response {
  if (retryAfterSeconds !== undefined) context.header("retry-after", String(retryAfterSeconds));
  if (status === 401) context.header("www-authenticate", "Bearer");
  return context.json({ error: { code, message } }, status);
}
