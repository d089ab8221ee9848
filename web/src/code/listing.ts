// A function's IR and source as rows, and which belong to which.
import { group, sort, sum } from "d3-array";
import { crashIn } from "../data/crash";
import { sourceLine, whyNoSource } from "../data/profile";
import type {
  Accesses,
  CallSite,
  Decision,
  Details,
  Figure,
  Func,
  Location,
  Place,
} from "../data/types";

export interface Row {
  kind: "heading" | "source" | "label" | "instruction" | "targets" | "decision";
  text: string;
  count: Figure;
  misses: Figure;
  /** FILE:LINE keys: a source row's own; an instruction's, then those it was inlined through. */
  places: string[];
  /** BLOCK.INSTRUCTION */
  position?: string;
  /** The keys of all its lines, with those in system headers. */
  allPlaces?: string[];
  /** What happened here as the program crashed. */
  crash?: string;
  call?: CallSite;
  accesses?: Accesses[];
  decision?: Decision;
  line?: number;
  /** Whether code that was inlined at this line ran, though it counts elsewhere. */
  inlinedRan?: boolean;
  /** The run of source lines that the row is part of, or heads. */
  section?: Section;
}

export interface Section {
  file: string;
  first: number;
  last: number;
  own: boolean;
  system: boolean;
  names: string[];
  lines: string[];
  missing?: string;
}

const NO_LINE = "";
const CONTEXT = 2;
const LONGEST_GAP = 300;

const keyOf = (file: string | null, line: Figure) => (file && line ? `${file}:${line}` : NO_LINE);
const positionOf = (site: { block: number; instruction: number }) =>
  `${site.block}.${site.instruction}`;

/** Innermost first. */
function wholeChainOf(locations: Map<number, Location>, id: Figure): Location[] {
  const chain = [];
  for (let at = locations.get(id ?? 0); at; at = locations.get(at.inlined_at ?? 0)) chain.push(at);
  return chain;
}

/** Code from a system header stands under the line that it was inlined into. */
function chainOf(locations: Map<number, Location>, id: Figure): Location[] {
  const chain = wholeChainOf(locations, id);
  return chain.slice(chain.findIndex((at) => !at.system || !at.inlined_at));
}

const keysOf = (chain: Place[]) => chain.map(({ file, line }) => keyOf(file, line));

export const FAULT = "crashed here";

export function irRows(func: Func, details: Details): Row[] {
  const locations = new Map(details.locations.map((location) => [location.id, location]));
  const accessesAt = group(details.accesses, positionOf);
  const callAt = new Map(details.calls.map((call) => [positionOf(call), call]));
  const countFrom = new Map(details.stretches.map((start) => [positionOf(start), start.count]));
  const faults = new Set(details.faults.map(positionOf));
  const text = details.definitions[0]?.ir ?? `define @${func.symbol}`;
  const rows: Row[] = [{ kind: "instruction", text, count: null, misses: null, places: [] }];
  for (const [
    block,
    { name, instructions, locations: ids, ...counted },
  ] of details.blocks.entries()) {
    let count = func.instructions === null ? null : counted.count;
    rows.push({ kind: "label", text: `${name}:`, count, misses: null, places: [] });
    for (const [instruction, ir] of instructions.entries()) {
      const position = positionOf({ block, instruction });
      const id = ids[instruction] ?? null;
      const places = id ? keysOf(chainOf(locations, id)) : [NO_LINE];
      const accesses = accessesAt.get(position);
      const call = callAt.get(position);
      count = countFrom.get(position) ?? count;
      rows.push({
        kind: "instruction",
        text: `  ${ir}`,
        misses: accesses ? sum(accesses, (site) => site.misses) : null,
        allPlaces: keysOf(wholeChainOf(locations, id)),
        crash: faults.has(position) ? FAULT : undefined,
        ...{ count, places, position, call, accesses },
      });
      if (call && call.callee === null)
        rows.push({ kind: "targets", text: "", count: null, misses: null, places, call });
    }
  }
  return rows;
}

/** The innermost line that has a row gets the fault, and those around it are on its way. */
function markCrash(func: Func, rows: Row[]) {
  const crash = crashIn(func);
  const stopped = keysOf(crash?.places ?? []).flatMap(
    (place) => rows.find((row) => row.line && row.places[0] === place) ?? [],
  );
  for (const [i, row] of stopped.entries())
    row.crash ??= crash?.faulted && !i ? FAULT : "led to the crash";
}

/** One for each function that has lines here, before those that touch are joined. */
function rawSections(func: Func, details: Details): Section[] {
  const locations = new Map(details.locations.map((location) => [location.id, location]));
  const used = new Set(details.blocks.flatMap((block) => block.locations));
  const shown = [...used]
    .flatMap((id) => chainOf(locations, id))
    .filter((at) => at.file && at.line);
  const start = {
    id: 0,
    name: null,
    file: func.file,
    line: func.line,
    inlined_at: null,
    system: !!func.system,
  };
  if (func.file && func.line) shown.push(start);
  const sections: Section[] = [];
  for (const [file, inFile] of group(shown, (at) => at.file ?? "")) {
    for (const [name, places] of group(inFile, (at) => (at.inlined_at ? (at.name ?? "?") : null))) {
      let section: Section | undefined;
      for (const line of sort(places.map((at) => at.line ?? 0))) {
        if (!section || line - section.last > LONGEST_GAP) {
          const first = Math.max(1, line - (name === null ? 0 : CONTEXT));
          const names = name === null ? [] : [name];
          section = {
            file,
            first,
            last: line,
            own: name === null,
            system: places.some((at) => at.system),
            names,
            lines: [],
          };
          sections.push(section);
        }
        section.last = line;
      }
    }
  }
  return sections;
}

function joinOverlapping(sections: Section[]): Section[] {
  const joined: Section[] = [];
  for (const section of sort(
    sections,
    (s) => s.file,
    (s) => s.first,
  )) {
    const previous = joined.at(-1);
    if (previous?.file !== section.file || section.first > previous.last) {
      joined.push(section);
      continue;
    }
    previous.last = Math.max(previous.last, section.last);
    previous.own ||= section.own;
    previous.names.push(...section.names);
  }
  return joined;
}

function includeClosingBraces(section: Section) {
  const { file } = section;
  const closes = (line: number) => /^\s*\}/.test(sourceLine({ file, line }) ?? "");
  const atMargin = (line: number) => sourceLine({ file, line })?.startsWith("}");
  for (let added = 0; added < 4 && !atMargin(section.last) && closes(section.last + 1); added++)
    section.last++;
}

/** A line that was inlined several times may have the same decision for each copy. */
const distinct = (decisions: Decision[]) =>
  new Map(decisions.map((one) => [`${one.what}: ${one.why}`, one])).values();

/** Each instruction counts once, for its innermost line. */
export function sourceRows(func: Func, details: Details, ir: Row[]): Row[] {
  const instructions = ir.filter((row) => row.position);
  const byPlace = group(instructions, (row) => row.places[0]);
  const ranThrough = new Set(instructions.flatMap((row) => (row.count ? row.places.slice(1) : [])));
  const figuresAt = (place: string) => {
    const total = (figure: (row: Row) => Figure) => {
      const rows = byPlace.get(place) ?? [];
      return rows.every((row) => figure(row) === null) ? null : sum(rows, figure);
    };
    return {
      count: total((row) => row.count),
      misses: total((row) => row.misses),
      places: [place],
      inlinedRan: ranThrough.has(place),
    };
  };
  const decisionsAt = group(details.remarks, ({ file, line }) => keyOf(file, line));
  const sections = rawSections(func, details);
  sections.forEach(includeClosingBraces);
  const groups = joinOverlapping(sections).map((section) => {
    const { file } = section;
    const rows: Row[] = [
      { kind: "heading", text: "", count: null, misses: null, places: [], section },
    ];
    if (sourceLine({ file, line: section.first }) === undefined)
      section.missing = whyNoSource(file, section.system);
    for (let line = section.first; line <= section.last; line++) {
      const text = sourceLine({ file, line }) ?? "";
      section.lines.push(text);
      const place = keyOf(file, line);
      if (!section.missing || byPlace.has(place))
        rows.push({ kind: "source", text, line, section, ...figuresAt(place) });
      for (const decision of distinct(decisionsAt.get(place) ?? []))
        rows.push({
          kind: "decision",
          text: "",
          count: null,
          misses: null,
          places: [place],
          decision,
        });
    }
    return { rows, order: section.own ? -Infinity : -sum(rows, (row) => row.count) };
  });
  const rows = sort(groups, (group) => group.order).flatMap((group) => group.rows);
  if (byPlace.has(NO_LINE))
    rows.push({ kind: "source", text: "IR without a source line", ...figuresAt(NO_LINE) });
  markCrash(func, rows);
  return rows;
}
