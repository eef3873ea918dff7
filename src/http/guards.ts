import type { Context, MiddlewareHandler } from "hono";
import { timingSafeEqual } from "hono/utils/buffer";
import { HttpError } from "./errors.js";

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i.test(host);
}

/** Also takes the token as the password of a URL, for clients that cannot set a header. */
export function hasToken(context: Context, token: string): Promise<boolean> {
  const [, scheme = "", value = ""] = /^(\w+) +(\S+)$/.exec(context.req.header("authorization") ?? "") ?? [];
  return timingSafeEqual(
    scheme.toLowerCase() === "basic"
      ? Buffer.from(value, "base64")
          .toString()
          .replace(/^[^:]*:/, "")
      : value,
    token,
  );
}

export function requireToken(token: string): MiddlewareHandler {
  return async (context, next) => {
    if (!(await hasToken(context, token)))
      throw new HttpError(401, "bad_token", "Send the server's token as: Authorization: Bearer TOKEN");
    await next();
  };
}

/** With no token, any web page that the user opens could otherwise call a loopback server, and spend their key. */
export function refuseWebPages(): MiddlewareHandler {
  return async (context, next) => {
    const origin = context.req.header("origin");
    if (origin !== undefined && !(URL.canParse(origin) && isLoopback(new URL(origin).hostname)))
      throw new HttpError(
        403,
        "foreign_origin",
        "A web page may call this server only if it has a token. Start it with --token.",
      );
    await next();
  };
}
