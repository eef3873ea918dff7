import type { ReactNode } from "react";
import { Link } from "wouter";
import { useTitle } from "../hooks.js";
import { Empty } from "../parts/states.js";

export function NotFound(): ReactNode {
  useTitle("No such page");
  return (
    <Empty>
      <h1>No such page</h1>
      <Link href="/">Go to the first page</Link>
    </Empty>
  );
}
