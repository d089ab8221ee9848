// Unpacks the profile's parts, each when it is first needed.
import { decompress } from "fzstd";
import type { Parts } from "./types";

const unpacked = new Map<string, unknown>();
const labels = new Map<string, string>();

/** For a function's or a type's name that a part has in full. */
export const labelOf = (name: string) => labels.get(name) ?? name;

// Control characters, and those that reorder text, are spelled out as the terminal views do.
function makeVisible(json: string): string {
  return json.replace(/\\(?:\\|[nrbf]|u[0-9a-f]{4})|\p{Bidi_Control}/gu, (found) => {
    const character: string = JSON.parse(`"${found}"`);
    if (character === "\t" || !/[\p{Cc}\p{Bidi_Control}]/u.test(character)) return found;
    const bytes = [...new TextEncoder().encode(character)];
    return bytes.map((byte) => `\\\\x${byte.toString(16).padStart(2, "0")}`).join("");
  });
}

function unpack(base64: string): { labels?: Record<string, string> } {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return JSON.parse(makeVisible(new TextDecoder().decode(decompress(bytes))));
}

export function optionalPart<Name extends keyof Parts>(name: Name): Parts[Name] | undefined {
  if (!unpacked.has(name)) {
    const text = document.getElementById(`part-${name}`)?.textContent;
    const json = text ? unpack(text) : undefined;
    unpacked.set(name, json);
    for (const entry of Object.entries(json?.labels ?? {})) labels.set(...entry);
  }
  return unpacked.get(name) as Parts[Name] | undefined;
}

export function part<Name extends keyof Parts>(name: Name): Parts[Name] {
  const found = optionalPart(name);
  if (!found) throw new Error(`the part "${name}" is missing`);
  return found;
}

/** The numbers of the parts that are named `prefix` and a number, in order. */
export function partNumbers(prefix: string): number[] {
  const start = `part-${prefix}`;
  const elements = [...document.querySelectorAll(`[id^="${start}"]`)];
  return elements.map((element) => Number(element.id.slice(start.length)));
}
