export const MAX_DEPTH = 200;

/**
 * Makes a parsed value safe to print and convert, or gives false if it nests deep enough to overflow the stack.
 * It drops any field named `toString`, with which `String(value)` and `Number(value)` throw.
 */
export function tamed(value: unknown, levels: number = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return true;
  if (levels === 0) return false;
  if (Object.hasOwn(value, "toString")) Reflect.deleteProperty(value, "toString");
  for (const part of Array.isArray(value) ? value : Object.values(value)) if (!tamed(part, levels - 1)) return false;
  return true;
}
