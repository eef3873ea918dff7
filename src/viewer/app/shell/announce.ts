import { type Context, createContext } from "react";

/** Shows a toast message, which screen readers also announce. */
export const AnnounceContext: Context<(text: string, isBad?: boolean) => void> = createContext(
  (_: string, __?: boolean) => {},
);
