// The program's functions, calls and sources.
import { group, sum } from "d3-array";
import { baseName } from "../format";
import { optionalPart, part, partNumbers } from "./parts";
import type { Details, Figure, Func, Memory, Parts, Place, Possible } from "./types";

export const index = part("index");
export const { facts } = index;
export const functions = index.functions.filter((func) => func.listed);

const byNumber = new Map(index.functions.map((func) => [func.number, func]));
const byId = new Map<string, Func>();
for (const func of index.functions) {
  // Ids that differ only in bytes that are not UTF-8 arrive here alike.
  if (byId.has(func.id)) func.id += `#${func.number}`;
  byId.set(func.id, func);
}

export const functionNumbered = (number: Figure) => byNumber.get(number ?? -1);
export const functionWithId = (id: string | null) => (id === null ? undefined : byId.get(id));
/** The figure that the part "metrics" lists under this key. */
export const metricOf = (func: Func, key: string) => func[key as keyof Func] as Figure;
export const ownFunctions = functions.filter((func) => !func.external);

const edgesByCaller = group(index.edges, (edge) => edge.caller);
const edgesByCallee = group(index.edges, (edge) => edge.callee);
export const callsFrom = (func: Func) => edgesByCaller.get(func.number) ?? [];
export const callsTo = (func: Func) => edgesByCallee.get(func.number) ?? [];

export const totals = {
  calls: facts.calls ? sum(functions, (func) => func.calls) : null,
  instructions: facts.blocks ? sum(functions, (func) => func.instructions) : null,
};

/** What goes before a sum of a collector's counts. */
export const atLeast = (part: keyof typeof index.partial) => (index.partial[part] ? "≥ " : "");
export const ofTheRun = (part: keyof typeof index.partial) =>
  index.partial[part] ? "of those counted" : "of the run's";

export const programName = baseName(
  index.command?.split(" ")[0] ??
    index.image ??
    (index.modules.find((module) => module.has_main) ?? index.modules[0])?.name ??
    ownFunctions[0]?.prebuilt_in ??
    "Empty profile",
);

const detailParts = partNumbers("functions-");

export function detailsOf(func: Func): Details {
  const first = detailParts.findLast((number) => number <= func.number) ?? 0;
  const details = part(`functions-${first}`)[func.number];
  if (!details) throw new Error(`the details of ${func.name} are missing`);
  return details;
}

const cycles = group(index.functions, (func) => func.cycle);

/** The functions that can reach each other with this one, itself included. */
export const cycleOf = (func: Func) => (func.cycle !== null && cycles.get(func.cycle)) || [func];

export function deepestPath(start: Func): Func[] {
  const path = new Set([start]);
  for (const func of path) path.add(functionNumbered(func.next) ?? start);
  return [...path];
}

/** The memory view with what follows from it, or null when accesses were not recorded. */
export function recordedMemory(): (Memory & { touches: number; missed: number }) | null {
  const memory = part("memory");
  if (memory.reads === null) return null;
  const touches = memory.cold + sum(memory.reuse, (bin) => bin.count);
  // The curve ends where only cold misses are left.
  const point = memory.misses.find((point) => point.cache_bytes === memory.cache_bytes);
  return { ...memory, touches, missed: point?.count ?? memory.cold };
}

const sourceNumbers = new Map(index.sources.map(({ file }, number) => [file, number]));

export function sourceLine({ file, line }: Place): string | undefined {
  const number = file === null ? undefined : sourceNumbers.get(file);
  if (number === undefined || !line) return undefined;
  const piece = Math.floor((line - 1) / index.piece_lines);
  return optionalPart(`source-${number}-${piece}`)?.[(line - 1) % index.piece_lines];
}

export function whyNoSource(file: string, isSystem: boolean): string {
  if (index.source_omitted) return "It was left out by --no-source.";
  if (index.sources[sourceNumbers.get(file) ?? -1]?.ambiguous)
    return "The file changed between compiles.";
  if (!isSystem) return "The file could not be read.";
  return file.endsWith(".rs")
    ? "Rust's library comes without it."
    : "System headers are left out. To keep them, give --system-source to run or record.";
}

/** For a list of lines, if some of them may lack their text for that reason. */
export const systemSourceHint =
  index.sources.length &&
  !index.source_omitted &&
  ownFunctions.some(
    ({ system, file }) => system && file && !file.endsWith(".rs") && !sourceNumbers.has(file),
  )
    ? " System headers have their text only with --system-source."
    : "";

const filesByName = group(index.files, baseName);

/** Its last part, after as many folders as it takes to tell it from the program's other files. */
export function fileLabel(file: string): string {
  const end = (path: string, count: number) => path.split("/").slice(-count).join("/");
  let rivals = filesByName.get(baseName(file))?.filter((other) => other !== file) ?? [];
  let count = 1;
  while (rivals.length && end(file, count) !== file) {
    const label = end(file, ++count);
    rivals = rivals.filter((other) => end(other, count) === label);
  }
  return end(file, count);
}

let targetLists: Map<Figure, Parts["targets"]["lists"][number]> | undefined;

/** The first of them, by name. */
export function possibleTargets({ target_list }: Possible) {
  targetLists ??= new Map(part("targets").lists.map((list) => [list.id, list]));
  return targetLists.get(target_list)?.targets ?? [];
}

/** A site's place is FILE:LINE, or a spot in the IR where there is no debug info. */
export function parsePlace(place: string): Place {
  const [, file, line] = /^([^%].*):(\d+)$/s.exec(place) ?? [];
  return file ? { file, line: Number(line) } : { file: place, line: null };
}
