// Source and IR side by side. Choosing a row in one marks its rows in the other.
import { greatest, max, sum } from "d3-array";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { facts, fileLabel, functionNumbered } from "../data/profile";
import type { Details, Figure, Func } from "../data/types";
import { compact, counted, percent } from "../format";
import { change, go, linkToFunction, route } from "../route";
import { Card } from "../ui/card";
import { useVisibleRows } from "../ui/hooks";
import { Num } from "../ui/text";
import { FAULT, irRows, type Row, sourceRows } from "./listing";
import { RowText } from "./row";

const ROW_HEIGHT = 20;
const PAGE_ROWS = 20;

function Margin({ hue, value, largest }: { hue: string; value: Figure; largest: number }) {
  const heat = value ? 0.06 + 0.5 * Math.sqrt(value / largest) : 0;
  return (
    <span class={`margin ${hue}`} style={{ "--heat": `${100 * heat}%` }}>
      {value !== null && <Num of={value} as={compact} />}
    </span>
  );
}

function describeAccesses(row: Row): string | undefined {
  return row.accesses
    ?.map((a) => `${counted(a.count, a.kind)}, ${percent(a.misses, a.touches)} missed`)
    .join("; ");
}

function LineContents({
  row,
  largest,
  numbered,
}: {
  row: Row;
  largest: number[];
  numbered: boolean;
}) {
  const [mostRun = 0, mostMissed = 0] = largest;
  // Scrolling then costs only the rows that come into view.
  return useMemo(
    () => (
      <>
        <span class="margins">
          {!!facts.blocks && (
            <Margin hue="calls" value={row.kind === "label" ? null : row.count} largest={mostRun} />
          )}
          {!!facts.memory && <Margin hue="memory" value={row.misses} largest={mostMissed} />}
          {numbered && <span class="number">{row.line}</span>}
        </span>
        <span
          class={`text ${row.count === 0 && !row.inlinedRan ? "idle" : ""}`}
          title={describeAccesses(row)}
        >
          {row.crash && <span class="badge traces">{row.crash}</span>}
          <RowText row={row} />
        </span>
      </>
    ),
    [row],
  );
}

const moves: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: PAGE_ROWS,
  PageUp: -PAGE_ROWS,
};

interface PaneProps {
  title: "Source" | "IR";
  rows: Row[];
  /** The row to keep in view. */
  current: Row | undefined;
  /** Changes with each choice, so that choosing the same row again brings it back into view. */
  choice: unknown;
  isMarked: (row: Row) => boolean;
  choose: (row: Row) => void;
}

function Pane({ title, rows, current, choice, isMarked, choose }: PaneProps) {
  const view = useVisibleRows(rows.length, ROW_HEIGHT);
  const largest = useMemo(
    () => [max(rows, (row) => row.count) ?? 0, max(rows, (row) => row.misses) ?? 0],
    [rows],
  );
  const at = current ? rows.indexOf(current) : -1;
  useLayoutEffect(() => {
    if (at >= 0) view.reveal(at);
  }, [choice, view.height > 0]);
  const onKeyDown = (event: KeyboardEvent) => {
    const move = moves[event.key];
    const next = move && rows[Math.max(0, Math.min(rows.length - 1, at + move))];
    const call = current?.call;
    const callee = functionNumbered(call?.callee ?? call?.observed?.[0]?.[0] ?? null);
    if (next) choose(next);
    else if (event.key === "Enter" && callee && !(event.target as Element).matches("a"))
      go(linkToFunction(callee));
    else return;
    event.preventDefault();
  };
  const onClick = ({ target }: MouseEvent) => {
    const row = rows[Number((target as Element).closest<HTMLElement>("[data-row]")?.dataset.row)];
    if (row) choose(row);
    // A row that held the focus would take it along when it scrolls away.
    view.ref.current?.focus({ preventScroll: true });
  };
  return (
    <div class="pane">
      <div class="pane-head">
        {!!facts.blocks && <span class="margin">{title === "IR" ? "Times" : "IR run"}</span>}
        {!!facts.memory && <span class="margin">Misses</span>}
        <h3>{title}</h3>
      </div>
      <div
        ref={view.ref}
        class="lines"
        data-place={title}
        role="listbox"
        aria-label={title}
        aria-activedescendant={at < 0 ? undefined : `${title}-${at}`}
        tabIndex={0}
        onScroll={view.onScroll}
        onKeyDown={onKeyDown}
        onClick={onClick}
      >
        <div style={view.above} />
        {rows.slice(view.first, view.end).map((row, i) => (
          <div
            key={row}
            id={`${title}-${view.first + i}`}
            data-row={view.first + i}
            role="option"
            tabIndex={-1}
            aria-selected={row === current}
            class={`line is-${row.kind} ${isMarked(row) ? "marked" : ""} ${row.crash ? "crashed" : ""}`}
          >
            <LineContents row={row} largest={largest} numbered={title === "Source"} />
          </div>
        ))}
        <div style={view.below} />
      </div>
    </div>
  );
}

const busiest = (rows: Row[]) => greatest(rows, (row) => (row.misses ?? 0) + (row.count ?? 0));

/** A line of a system header has no row of its own, so its IR stands for it. */
function rowAt(at: string | null, source: Row[], ir: Row[]): Row | undefined {
  if (!at) return source.find((row) => row.crash === FAULT);
  return (
    ir.find((row) => row.position === at) ??
    source.find((row) => row.places[0] === at) ??
    busiest(ir.filter((row) => row.allPlaces?.includes(at)))
  );
}

function describe(func: Func, source: Row[], ir: Row[]): string {
  const sections = source.flatMap((row) => (row.kind === "heading" && row.section) || []);
  const missing = sections.find((section) => section.missing);
  const skipped = (func.instructions ?? 0) - sum(ir, (row) => (row.position ? row.count : 0));
  return [
    !sections.length && "There are no source lines, since it was compiled without debug info.",
    missing && `There is no source for ${fileLabel(missing.file)}. ${missing.missing}`,
    skipped > 0 &&
      `Control left some blocks early, so ${counted(skipped, "instruction")} of the function's total did not run.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Give it a new key for each visit. */
export function CodeCard({ func, details }: { func: Func; details: Details }) {
  const ir = useMemo(() => irRows(func, details), [func, details]);
  const source = useMemo(() => sourceRows(func, details, ir), [func, details, ir]);
  const about = useMemo(() => describe(func, source, ir), [source]);
  const [choice, setChoice] = useState(() => ({ row: rowAt(route.query.get("at"), source, ir) }));
  const chosen = choice.row;
  const choose = (row: Row) => {
    setChoice({ row });
    change({ at: row.position ?? row.places[0] ?? "" });
  };

  const place = chosen?.places[0];
  const fromSource = ["source", "heading", "decision"].includes(chosen?.kind ?? "");
  const comesFromPlace = (row: Row) => place !== undefined && row.places.includes(place);
  const jump = (label: string, figure: (row: Row) => Figure) => {
    const row = greatest(
      source.filter((row) => row.line && figure(row)),
      figure,
    );
    return (
      row && (
        <button type="button" onClick={() => choose(row)}>
          {label}
        </button>
      )
    );
  };
  const height = Math.max(ir.length, source.length) * ROW_HEIGHT + 48;
  return (
    <Card
      title="Source and IR"
      span={12}
      about={about}
      tools={[jump("Hottest line", (row) => row.count), jump("Most misses", (row) => row.misses)]}
    >
      <div class="panes" style={{ "--needed": `${height}px` }}>
        <Pane
          title="Source"
          rows={source}
          current={fromSource ? chosen : source.find(comesFromPlace)}
          isMarked={(row) => !!chosen?.places.includes(row.places[0] ?? "none")}
          choice={choice}
          choose={choose}
        />
        <Pane
          title="IR"
          rows={ir}
          current={fromSource ? busiest(ir.filter(comesFromPlace)) : chosen}
          isMarked={comesFromPlace}
          choice={choice}
          choose={choose}
        />
      </div>
    </Card>
  );
}
