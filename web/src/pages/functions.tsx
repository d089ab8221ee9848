// Every function, with a column for each question.
import { max, sort, sum } from "d3-array";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { part } from "../data/parts";
import { facts, functions, index, metricOf, recordedMemory } from "../data/profile";
import { type Found, type InlinedCopy, search } from "../data/search";
import type { Figure, Func, Metric } from "../data/types";
import { bytes, count, counted, type Format, time } from "../format";
import { change, route } from "../route";
import { Empty, Heading, type Hue } from "../ui/card";
import { useVisibleRows } from "../ui/hooks";
import { Meter } from "../ui/ranking";
import { CallCount, Depth, FrameSize, FunctionLink, Num, Where } from "../ui/text";

const ROW_HEIGHT = 40;
const NAME_WIDTH = 340;
const CHARACTER_WIDTH = 8;

interface Column {
  key: string;
  title: string;
  hue: Hue;
  of: (func: Func) => Figure;
  cell: (func: Func) => ComponentChildren;
  /** The text of its largest figure, if that is more than a count. */
  longest?: Format;
  /** The option that collects it, when this profile lacks it. */
  needs?: string;
}

const hues: Record<string, Hue> = { memory: "memory", samples: "traces", passes: "compile" };

function metricColumn({ key, heading, is_time, collectors }: Metric): Column {
  const missing = collectors.filter((collector) => collector.missing).map(({ name }) => name);
  const of = (func: Func) => metricOf(func, key);
  return {
    key: key.replace(/_ns$/, ""),
    title: heading,
    hue: hues[collectors.at(-1)?.name ?? ""] ?? "calls",
    of,
    cell: (f) =>
      key === "calls" ? <CallCount func={f} /> : <Num of={of(f)} as={is_time ? time : count} />,
    longest: is_time ? time : undefined,
    needs: missing.length ? `--collect=${missing.join(",")}` : undefined,
  };
}

/** These show more than a number. */
const ownColumns: Column[] = [
  {
    key: "frame",
    title: "Frame",
    hue: "stack",
    of: (f) => f.frame_bytes,
    cell: (f) => <FrameSize func={f} />,
    longest: bytes,
  },
  {
    key: "worst",
    title: "With callees",
    hue: "stack",
    of: (f) => f.known_bytes,
    cell: (f) => <Depth func={f} />,
    longest: (value) => `≥ ${bytes(value)}`,
  },
];

const QUESTIONS: Hue[] = ["stack", "calls", "memory", "traces", "compile"];
const columns = sort([...ownColumns, ...part("metrics").metrics.map(metricColumn)], (column) =>
  QUESTIONS.indexOf(column.hue),
);
// Only some rows are drawn, so a column gets its width from its largest figure.
const shown = columns
  .filter((column) => !column.needs)
  .map((column) => {
    const largest = max(functions, column.of) ?? 0;
    const characters = Math.max(9, (column.longest ?? count)(largest).length + 2);
    return { ...column, largest, width: CHARACTER_WIDTH * characters + 8 };
  });
// A host that has shut down has removed all its code, which is not worth a mark.
const someJitCodeIsLeft = functions.some((func) => func.jit && !func.removed);
const defaultKey = facts.blocks ? "instructions" : facts.calls ? "calls" : "worst";
const collator = new Intl.Collator("en", { numeric: true });

/** Unknown figures come last, in either direction. */
function sorted(key: string, reversed: boolean): Func[] {
  const figure = shown.find((column) => column.key === key)?.of;
  const sign = reversed ? -1 : 1;
  if (!figure) return functions.toSorted((a, b) => sign * collator.compare(a.label, b.label));
  const known = functions.filter((func) => figure(func) !== null);
  known.sort((a, b) => sign * ((figure(b) ?? 0) - (figure(a) ?? 0)));
  return known.concat(functions.filter((func) => figure(func) === null));
}

function moveFocus(event: KeyboardEvent) {
  const row = (event.target as Element).closest("tbody tr");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[
    event.key
  ];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}

function Headings({ sortKey, reversed }: { sortKey: string; reversed: boolean }) {
  const heading = (key: string, title: string, style: string, width?: number) => {
    const current = key === sortKey;
    const query = { sort: key, reverse: current && !reversed ? "1" : "" };
    const direction = reversed === (key === "name") ? "descending" : "ascending";
    return (
      <th
        key={key}
        class={style}
        style={{ width: width && `${width}px` }}
        aria-sort={current ? direction : undefined}
      >
        <button type="button" onClick={() => change(query)}>
          {title}
        </button>
      </th>
    );
  };
  return (
    <tr>
      {heading("name", "Function", "")}
      {shown.map(({ key, title, hue, width }) => heading(key, title, `figure ${hue}`, width))}
    </tr>
  );
}

function Origin({ func }: { func: Func }) {
  if (func.external) return <span class="where">external</span>;
  return (
    <>
      {func.file ? <Where place={func} /> : <span class="where">{func.prebuilt_in}</span>}
      {func.removed && someJitCodeIsLeft && <span class="badge">removed</span>}
    </>
  );
}

function FunctionRow({ func }: { func: Func }) {
  // Scrolling then costs only the rows that come into view.
  return useMemo(
    () => (
      <tr class="row">
        <td>
          <div>
            <FunctionLink func={func} /> <Origin func={func} />
          </div>
        </td>
        {shown.map(({ key, hue, of, cell, largest }) => (
          <td key={key} class={`figure ${hue}`}>
            {cell(func)}
            <Meter part={of(func) ?? 0} whole={largest} />
          </td>
        ))}
      </tr>
    ),
    [func],
  );
}

function InlinedRow({ copy }: { copy: InlinedCopy }) {
  return (
    <tr class="row">
      <td>
        <div>
          <FunctionLink func={copy.holder} at={copy} label={copy.label} /> <Where place={copy} />
        </div>
      </td>
      <td colSpan={shown.length} class="faint">
        inlined into <span class="name">{copy.holder.label}</span>
      </td>
    </tr>
  );
}

function describe({ rows, hidden }: Found, typed: string): string {
  const all = counted(functions.length, "function");
  if (!typed)
    return `${all}, with the external ones. Inlined code counts for the function that holds it.`;
  const copies = rows.filter((row) => "holder" in row).length;
  const found = `${count(rows.length - copies)} of ${all}`;
  if (hidden && rows.length) return `${found}, by their full names and symbols.`;
  return copies
    ? `${found}, and ${counted(copies, "inlined copy", "inlined copies")}.`
    : `${found}.`;
}

export function FunctionsPage() {
  const typed = route.query.get("q") ?? "";
  const sortKey = route.query.get("sort") ?? defaultKey;
  const reversed = route.query.has("reverse");
  const ordered = useMemo(() => sorted(sortKey, reversed), [sortKey, reversed]);
  const found = useMemo(() => search(ordered, typed), [ordered, typed]);
  const { rows } = found;
  const view = useVisibleRows(rows.length, ROW_HEIGHT);
  useLayoutEffect(() => view.ref.current?.scrollTo(0, 0), [rows]);
  const absent = index.can_run ? columns.filter((column) => column.needs) : [];
  return (
    <>
      <Heading title="Functions">
        {describe(found, typed)}
        {recordedMemory()?.estimated && " Misses are estimates."}
      </Heading>
      <div ref={view.ref} class="card sheet" data-place="functions" onScroll={view.onScroll}>
        <table
          style={{ minWidth: `${NAME_WIDTH + sum(shown, (column) => column.width)}px` }}
          onKeyDown={moveFocus}
        >
          <thead>
            <Headings {...{ sortKey, reversed }} />
          </thead>
          <tbody>
            <tr style={view.above} />
            {rows
              .slice(view.first, view.end)
              .map((row) =>
                "holder" in row ? (
                  <InlinedRow key={row} copy={row} />
                ) : (
                  <FunctionRow key={row} func={row} />
                ),
              )}
            <tr style={view.below} />
          </tbody>
        </table>
        {!rows.length && <Empty>No function matches.</Empty>}
      </div>
      {absent.length > 0 && (
        <p class="rest">
          {absent.map((column) => (
            <span key={column.key}>
              {column.title} needs <code>{column.needs}</code>
            </span>
          ))}
        </p>
      )}
    </>
  );
}
