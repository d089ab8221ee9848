// A function between its callers and its callees. Each of them leads to its own graph.
import { max, sort, sum } from "d3-array";
import { linkHorizontal } from "d3-shape";
import { callsFrom, callsTo, functionNumbered } from "../data/profile";
import type { Edge, Func } from "../data/types";
import { compact, count } from "../format";
import { useOpenList } from "../ui/card";
import { useSize } from "../ui/hooks";
import { CallCount, Num, nameClass, Wrapping } from "../ui/text";

const PITCH = 38;
const NODE_SHARE = 0.32;
const CENTRE_SHARE = 0.22;
const curve = linkHorizontal();

interface Props {
  func: Func;
  limit: number;
  linkFor: (func: Func) => string;
}

function Neighbour({ edge, func, linkFor }: { edge: Edge; func?: Func } & Pick<Props, "linkFor">) {
  const Element = func ? "a" : "span";
  return (
    <li>
      <Element
        class={`node ${edge.count === 0 ? "idle" : ""}`}
        href={func && linkFor(func)}
        title={func?.name ?? "Code without recording"}
      >
        <span class={nameClass(func?.label ?? "")}>
          <Wrapping text={func?.label ?? "<external>"} />
        </span>
        {edge.count !== null && <Num of={edge.count} as={compact} />}
      </Element>
    </li>
  );
}

export function CallGraph({ func, limit, linkFor }: Props) {
  const { ref, width } = useSize();
  const [open, toggle] = useOpenList();
  const all = [callsTo(func), callsFrom(func)].map((edges) =>
    sort(edges, (edge) => -(edge.count ?? 0)),
  );
  const [callers = [], callees = []] = all.map((edges) => edges.slice(0, open ? undefined : limit));
  const hidden = sum(all, (edges) => edges.length) - callers.length - callees.length;
  const height = Math.max(callers.length, callees.length, 3) * PITCH;
  const busiest = max([...callers, ...callees], (edge) => edge.count) || 1;
  const links = (edges: Edge[], side: -1 | 1) =>
    edges.map((edge, i) => {
      const offset = i - (edges.length - 1) / 2;
      const x = (inset: number) => width / 2 + side * inset * width;
      const path = curve({
        source: [x(CENTRE_SHARE / 2), height / 2 + (offset * 24) / edges.length],
        target: [x(0.5 - NODE_SHARE), height / 2 + offset * PITCH],
      });
      return (
        <path
          key={edge}
          d={path ?? ""}
          class={edge.count === 0 ? "idle" : edge.indirect ? "indirect" : ""}
          stroke-width={1.25 + 8 * Math.sqrt((edge.count ?? 0) / busiest)}
        />
      );
    });
  const column = (label: string, edges: Edge[], end: "caller" | "callee") => (
    <ul aria-label={label} style={{ width: `${100 * NODE_SHARE}%` }}>
      {edges.map((edge) => (
        <Neighbour key={edge} edge={edge} func={functionNumbered(edge[end])} linkFor={linkFor} />
      ))}
      {!edges.length && <li class="none">No known {label.toLowerCase()}</li>}
    </ul>
  );
  return (
    <>
      <div ref={ref} class="graph" style={{ height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          {links(callers, -1)}
          {links(callees, 1)}
        </svg>
        {column("Callers", callers, "caller")}
        <div class="node centre" style={{ width: `${100 * CENTRE_SHARE}%` }} title={func.name}>
          <span class="name">
            <Wrapping text={func.label} />
          </span>
          {func.calls !== null && <CallCount func={func} as={compact} />}
        </div>
        {column("Callees", callees, "callee")}
      </div>
      <p class="rest">
        <span class="legend">
          <span>
            <i />
            direct
          </span>
          <span>
            <i class="indirect" />
            through a pointer
          </span>
          <span>
            <i class="idle" />
            never made
          </span>
        </span>
        {(hidden > 0 || open) && (
          <button type="button" onClick={toggle}>
            {open ? "Show fewer" : `Show ${count(hidden)} more`}
          </button>
        )}
      </p>
    </>
  );
}
