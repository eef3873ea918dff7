export const MAX_DEPTH = 200;

/**
 * Makes parsed JSON safe to print and convert, in place. It returns false if the value nests deeply enough to overflow
 * the stack. It deletes any field named `toString`, which would make `String(value)` and `Number(value)` throw.
 */
export function sanitizeJson(value: unknown, levels: number = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return true;
  if (levels === 0) return false;
  if (Object.hasOwn(value, "toString")) Reflect.deleteProperty(value, "toString");
  for (const part of Array.isArray(value) ? value : Object.values(value))
    if (!sanitizeJson(part, levels - 1)) return false;
  return true;
}
