import { type Context, createContext } from "react";

/** Shows a toast message, which screen readers also announce. */
export const Announce: Context<(text: string, isBad?: boolean) => void> = createContext(
  (_: string, __?: boolean) => {},
);
