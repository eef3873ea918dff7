import { type Context, createContext } from "react";

/** Shows a line for a moment, and has a screen reader say it. */
export const Announce: Context<(text: string, isBad?: boolean) => void> = createContext(
  (_: string, __?: boolean) => {},
);
