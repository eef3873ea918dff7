import type { Context, MiddlewareHandler } from "hono";
import { timingSafeEqual } from "hono/utils/buffer";
import { HttpError } from "./errors.js";

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i.test(host);
}

/** Accepts a bearer token, or the token as a Basic password, for clients that can set only a URL. */
export function hasToken(context: Context, token: string): Promise<boolean> {
  const [, scheme = "", value = ""] = /^(\w+) +(\S+)$/.exec(context.req.header("authorization") ?? "") ?? [];
  if (scheme.toLowerCase() !== "basic") return timingSafeEqual(value, token);
  const userAndPassword = Buffer.from(value, "base64").toString();
  return timingSafeEqual(userAndPassword.replace(/^[^:]*:/, ""), token);
}

export function requireToken(token: string): MiddlewareHandler {
  return async (context, next) => {
    if (!(await hasToken(context, token)))
      throw new HttpError(401, "bad_token", "Send the server's token as: Authorization: Bearer TOKEN");
    await next();
  };
}

/** Without a token, any web page that the user opens could call a server on localhost and spend their API key. */
export function refuseWebPages(): MiddlewareHandler {
  return async (context, next) => {
    const origin = context.req.header("origin");
    if (origin === undefined || (URL.canParse(origin) && isLoopback(new URL(origin).hostname))) return next();
    const message = "A web page may call this server only if it has a token. Start it with --token.";
    throw new HttpError(403, "foreign_origin", message);
  };
}
