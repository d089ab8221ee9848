// Finds functions by what the page calls them.
import { part } from "./parts";
import { fileLabel, functionNumbered } from "./profile";
import type { Func, Place } from "./types";

/** A function's code inside another. */
export interface InlinedCopy extends Place {
  label: string;
  holder: Func;
}

export interface Found {
  rows: (Func | InlinedCopy)[];
  /** No label had the words, so these have them in their full names or symbols. */
  hidden: boolean;
}

function inlinedCopies(matches: (text: string) => boolean): InlinedCopy[] {
  const { texts, copies } = part("inlined");
  const labels = new Map(
    Object.entries(texts).flatMap(([id, { name }]) =>
      name && matches(name) ? [[Number(id), name] as const] : [],
    ),
  );
  return copies.flatMap(([number, name, file, line]) => {
    const label = labels.get(name);
    const holder = functionNumbered(number);
    return label && holder ? [{ label, holder, file: texts[file]?.file ?? null, line }] : [];
  });
}

const heat = ({ holder }: InlinedCopy) => holder.instructions ?? holder.calls ?? 0;

/** Exact labels come first. Otherwise the functions keep their order, and inlined ones follow. */
export function search(functions: Func[], typed: string): Found {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return { rows: functions, hidden: false };
  const matches = (text: string) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
  const rows = [
    ...functions.filter((f) => matches(`${f.label} ${f.brief} ${fileLabel(f.file ?? "")}`)),
    ...inlinedCopies(matches).sort((a, b) => heat(b) - heat(a)),
  ];
  const isExact = (row: Found["rows"][number]) => Number(row.label === typed.trim());
  if (rows.length) return { rows: rows.sort((a, b) => isExact(b) - isExact(a)), hidden: false };
  return { rows: functions.filter((f) => matches(`${f.name} ${f.symbol}`)), hidden: true };
}
