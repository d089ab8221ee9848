// A type's bytes, with a row for each cache line.
import { max, range } from "d3-array";
import type { Field, Layout } from "../data/types";
import { count, counted, share } from "../format";

const MOST_LINES = 16;

const uses = (field: Field) => field.reads + field.writes;

export function toneOf(field: Field, layout: Layout): "unread" | "seldom" | "hot" {
  if (!field.reads) return "unread";
  return uses(field) * 4 >= (max(layout.fields, uses) ?? 0) ? "hot" : "seldom";
}

const LEGEND = { hot: "hot", seldom: "seldom used", unread: "never read", hole: "hole" };

export function LayoutChart({ layout, lineBytes }: { layout: Layout; lineBytes: number }) {
  const lines = Math.ceil(layout.bytes / lineBytes);
  // The members of a union overlap, so the busiest is drawn last.
  const pieces = [
    ...layout.holes.map((hole) => ({ ...hole, name: "", tone: "hole", title: "a hole" })),
    ...layout.fields
      .toSorted((a, b) => uses(a) - uses(b))
      .map((field) => ({
        offset: field.offset + (field.bit_offset ?? 0) / 8,
        bytes: field.bits ? field.bits / 8 : field.bytes,
        name: field.name,
        tone: toneOf(field, layout),
        title: `${field.name}: ${counted(field.reads, "read")}, ${counted(field.writes, "write")}, ${counted(field.misses, "miss", "misses")}`,
      })),
  ];
  return (
    <div class="layout" role="img" aria-label={`${layout.name}, ${counted(layout.bytes, "byte")}`}>
      {range(0, Math.min(lines, MOST_LINES) * lineBytes, lineBytes).map((start) => (
        <div key={start} class="strip">
          <span class="faint">{count(start)}</span>
          <div>
            {pieces.map((piece) => {
              const from = Math.max(piece.offset, start);
              const to = Math.min(piece.offset + piece.bytes, start + lineBytes);
              const style = {
                left: share(from - start, lineBytes),
                width: share(to - from, lineBytes),
              };
              return (
                from < to && (
                  <i key={piece} class={piece.tone} title={piece.title} style={style}>
                    {piece.name}
                  </i>
                )
              );
            })}
          </div>
        </div>
      ))}
      <p>
        {Object.entries(LEGEND).map(([tone, words]) => (
          <span key={tone}>
            <i class={tone} /> {words}
          </span>
        ))}
        {lines > MOST_LINES && <span>and {counted(lines - MOST_LINES, "more line")}</span>}
      </p>
    </div>
  );
}
