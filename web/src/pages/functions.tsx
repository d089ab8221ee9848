// Every function, with a column for each question.
import { max, sort } from "d3-array";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { part } from "../data/parts";
import { facts, functions, metricOf, recordedMemory } from "../data/profile";
import type { Figure, Func, Metric } from "../data/types";
import { count, counted, time } from "../format";
import { linkTo, type Route, replaceRoute } from "../route";
import { Empty, Heading, type Hue } from "../ui/card";
import { useVisibleRows } from "../ui/hooks";
import { Meter } from "../ui/ranking";
import { CallCount, Depth, FrameSize, FunctionLink, Num, Where } from "../ui/text";

const ROW_HEIGHT = 34;

interface Column {
  key: string;
  title: string;
  hue: Hue;
  of: (func: Func) => Figure;
  cell: (func: Func) => ComponentChildren;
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
  },
  {
    key: "worst",
    title: "With callees",
    hue: "stack",
    of: (f) => f.known_bytes,
    cell: (f) => <Depth func={f} />,
  },
];

const QUESTIONS: Hue[] = ["stack", "calls", "memory", "traces", "compile"];
const columns = sort([...ownColumns, ...part("metrics").metrics.map(metricColumn)], (column) =>
  QUESTIONS.indexOf(column.hue),
);
const shown = columns.filter((column) => !column.needs);
const defaultKey = facts.blocks ? "instructions" : facts.calls ? "calls" : "worst";
const collator = new Intl.Collator("en", { numeric: true });

/** Unknown figures come last, in either direction. */
function sorted(key: string, reversed: boolean): Func[] {
  const figure = shown.find((column) => column.key === key)?.of;
  const sign = reversed ? -1 : 1;
  if (!figure) return functions.toSorted((a, b) => sign * collator.compare(a.brief, b.brief));
  const known = functions.filter((func) => figure(func) !== null);
  known.sort((a, b) => sign * ((figure(b) ?? 0) - (figure(a) ?? 0)));
  return known.concat(functions.filter((func) => figure(func) === null));
}

/** Those with every word in their name, symbol or file's name. An exact name comes first. */
function matching(rows: Func[], search: string): Func[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return rows;
  const found = rows.filter((func) => {
    const text =
      `${func.name} ${func.symbol} ${func.file?.replace(/.*\//, "") ?? ""}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const isExact = (func: Func) => Number(func.brief === search.trim());
  return found.sort((a, b) => isExact(b) - isExact(a));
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

function Headings({
  route,
  sortKey,
  reversed,
}: {
  route: Route;
  sortKey: string;
  reversed: boolean;
}) {
  const heading = (key: string, title: string, style: string) => {
    const current = key === sortKey;
    const query = {
      q: route.query.get("q") ?? "",
      sort: key,
      reverse: current && !reversed ? "1" : "",
    };
    const direction = reversed === (key === "name") ? "descending" : "ascending";
    return (
      <th key={key} class={style} aria-sort={current ? direction : undefined}>
        <button type="button" onClick={() => replaceRoute(linkTo("functions", query))}>
          {title}
        </button>
      </th>
    );
  };
  return (
    <tr>
      {heading("name", "Function", "")}
      {shown.map(({ key, title, hue }) => heading(key, title, `figure ${hue}`))}
    </tr>
  );
}

function FunctionRow({ func, largest }: { func: Func; largest: number[] }) {
  // Scrolling then costs only the rows that come into view.
  return useMemo(
    () => (
      <tr class="row">
        <td>
          <FunctionLink func={func} />{" "}
          {func.external ? <span class="where">external</span> : <Where place={func} />}
        </td>
        {shown.map(({ key, hue, of, cell }, i) => (
          <td key={key} class={`figure ${hue}`}>
            {cell(func)}
            <Meter part={of(func) ?? 0} whole={largest[i] ?? 0} />
          </td>
        ))}
      </tr>
    ),
    [func],
  );
}

export function FunctionsPage({ route }: { route: Route }) {
  const search = route.query.get("q") ?? "";
  const sortKey = route.query.get("sort") ?? defaultKey;
  const reversed = route.query.has("reverse");
  const ordered = useMemo(() => sorted(sortKey, reversed), [sortKey, reversed]);
  const rows = useMemo(() => matching(ordered, search), [ordered, search]);
  const largest = useMemo(() => shown.map((column) => max(functions, column.of) ?? 0), []);
  const view = useVisibleRows(rows.length, ROW_HEIGHT);
  useLayoutEffect(() => view.ref.current?.scrollTo(0, 0), [rows]);
  const absent = columns.filter((column) => column.needs);
  return (
    <>
      <Heading title="Functions">
        {search && `${count(rows.length)} of `}
        {counted(functions.length, "function")}, with the external ones. Inlined code counts for the
        function that holds it.
        {recordedMemory()?.estimated && " Misses are estimates."}
      </Heading>
      <div ref={view.ref} class="card sheet" onScroll={view.onScroll}>
        <table onKeyDown={moveFocus}>
          <thead>
            <Headings {...{ route, sortKey, reversed }} />
          </thead>
          <tbody>
            <tr style={view.above} />
            {rows.slice(view.first, view.end).map((func) => (
              <FunctionRow key={func.number} func={func} largest={largest} />
            ))}
            <tr style={view.below} />
          </tbody>
        </table>
        {!rows.length && (
          <Empty>
            No function matches. One that was inlined everywhere has no code of its own.
          </Empty>
        )}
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
