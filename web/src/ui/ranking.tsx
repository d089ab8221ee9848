// A list with its largest rows first, and a bar for the figure that ranks them.
import { max } from "d3-array";
import type { ComponentChildren } from "preact";
import { index } from "../data/profile";
import type { Figure } from "../data/types";
import { count, type Format, share } from "../format";
import { Empty, useOpenList } from "./card";
import { Num } from "./text";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** It takes only the room that it needs. The others share the rest, and wrap. */
  figure?: boolean;
}

/** The rows to show, and whether the list is a finding that leads to a fuller one. */
export interface Extent {
  limit?: number;
  brief?: boolean;
}

interface Props<Row> extends Extent {
  rows: Row[];
  columns: Column<Row>[];
  rank?: { title: string; of: (row: Row) => Figure; as?: Format; cell?: Column<Row>["cell"] };
  empty: string;
  /** The command that lists what the report had no room for. */
  command?: string;
}

export function Ranking<Row>(props: Props<Row>) {
  const { rows, columns, rank, empty, command, limit = 10, brief } = props;
  const [open, toggle] = useOpenList();
  if (!rows.length) return <Empty>{empty}</Empty>;
  const largest = (rank && max(rows, rank.of)) ?? 0;
  const listed = command ? rows.slice(0, index.listed_rows) : rows;
  const cut = command && rows.length >= index.listed_rows;
  return (
    <>
      <table class="ranking">
        <thead>
          <tr>
            {columns.map(({ title, figure }) => (
              <th key={title} class={figure ? "figure" : ""}>
                {title}
              </th>
            ))}
            {rank && <th class="figure rank">{rank.title}</th>}
          </tr>
        </thead>
        <tbody>
          {listed.slice(0, open ? undefined : limit).map((row) => (
            <tr key={row}>
              {columns.map(({ title, figure, cell }) => (
                <td key={title} class={figure ? "figure" : ""}>
                  {cell(row)}
                </td>
              ))}
              {rank && (
                <td class="figure rank">
                  {rank.cell?.(row) ?? <Num of={rank.of(row)} as={rank.as} />}
                  <Meter part={rank.of(row) ?? 0} whole={largest} />
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {!brief && (listed.length > limit || cut) && (
        <p class="rest">
          {listed.length > limit && (
            <button type="button" onClick={toggle}>
              {open ? "Show fewer" : `Show ${cut ? "the top" : "all"} ${count(listed.length)}`}
            </button>
          )}
          {cut && (open || listed.length <= limit) && (
            <span>
              <code>{command}</code> lists all.
            </span>
          )}
        </p>
      )}
    </>
  );
}

export function Meter({ part, whole }: { part: number; whole: number }) {
  return <span class="meter">{part > 0 && <i style={{ width: share(part, whole) }} />}</span>;
}
