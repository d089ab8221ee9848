// A tree of costs, with its root on top. Choosing a frame widens it to the whole.
import { useMemo, useState } from "preact/hooks";
import type { FlameNode } from "../data/flames";
import { type Format, percent, share } from "../format";
import { change, go, linkToFunction, route } from "../route";
import { useSize } from "../ui/hooks";

const ROW_HEIGHT = 21;
const NARROWEST = 2;
const CHARACTER_WIDTH = 6.6;

export const FLAME_HELP =
  "A click or Space widens a frame. A second click or Enter opens its code.";

interface Box {
  node: FlameNode;
  parent: Box | null;
  depth: number;
  /** Which child it and each of its ancestors is, as the address has it. */
  path: string;
  /** From the left of the frame that is widened, in the tree's amounts. */
  start: number;
}

function childBox(parent: Box, node: FlameNode, position: number, start: number): Box {
  const path = parent.path ? `${parent.path}.${position}` : String(position);
  return { node, parent, depth: parent.depth + 1, path, start };
}

/** As far along the path as the tree goes. */
function boxAt(root: FlameNode, path: string): Box {
  let box: Box = { node: root, parent: null, depth: 0, path: "", start: 0 };
  for (const position of path ? path.split(".").map(Number) : []) {
    const child = box.node.children()[position];
    if (!child) break;
    box = childBox(box, child, position, 0);
  }
  return box;
}

/** The widened frame with its ancestors, and those below it that have at least this amount. */
function layOut(zoomed: Box, least: number): Box[] {
  const above: Box[] = [];
  for (let box = zoomed.parent; box; box = box.parent) above.push(box);
  const boxes = [zoomed];
  for (const parent of boxes) {
    let { start } = parent;
    for (const [position, node] of parent.node.children().entries()) {
      if (node.total < least) break;
      boxes.push(childBox(parent, node, position, start));
      start += node.total;
    }
  }
  return [...above.reverse(), ...boxes];
}

/** The boxes are in order of their rows, and then from the left. */
function neighbour(boxes: Box[], box: Box, key: string): Box | null | undefined {
  if (key === "ArrowUp") return box.parent;
  if (key === "ArrowDown") return boxes.find((other) => other.parent === box);
  const next = boxes[boxes.indexOf(box) + (key === "ArrowRight" ? 1 : -1)];
  return next?.depth === box.depth ? next : null;
}

const linkOf = ({ func, at }: FlameNode) => func && linkToFunction(func, at);

/** The same name always has the same shade. */
const shadeOf = (name: string) =>
  [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 97, 7) / 97;

/** Its scopes go first, since neighbours tend to share those. */
function captionOf(name: string, pixels: number): string {
  const room = (pixels - 8) / CHARACTER_WIDTH;
  if (room < 3) return "";
  const parts = name.split(/::(?![^<(]*[>)])/);
  while (parts.length > 1 && parts.join("::").length > room) parts.shift();
  return parts.join("::");
}

interface FramesProps {
  zoomed: Box;
  width: number;
  as: Format;
  point: (node: FlameNode) => void;
}

function Frames({ zoomed, width, as, point }: FramesProps) {
  const span = zoomed.node.total;
  const pixels = (box: Box) => Math.min(1, box.node.total / span) * width;
  const boxes = width ? layOut(zoomed, (NARROWEST * span) / width) : [];
  const choose = (box: Box, opens: boolean) => {
    const link = opens && linkOf(box.node);
    if (link) go(link);
    else change({ zoom: box.path });
  };
  const onKeyDown = (event: KeyboardEvent & { currentTarget: Element }, box: Box) => {
    if (event.altKey || !/^(Arrow|Enter$| $)/.test(event.key)) return;
    event.preventDefault();
    if (!event.key.startsWith("Arrow")) return choose(box, event.key === "Enter");
    const next = neighbour(boxes, box, event.key);
    const buttons = event.currentTarget.parentElement?.querySelectorAll("button");
    if (next) buttons?.[boxes.indexOf(next)]?.focus();
  };
  return (
    <div style={{ height: `${((boxes.at(-1)?.depth ?? 0) + 1) * ROW_HEIGHT}px` }}>
      {boxes.map((box) => (
        <button
          key={box.node}
          type="button"
          class={`is-${box.node.kind} ${box.depth < zoomed.depth ? "above" : ""}`}
          tabIndex={box === zoomed ? 0 : -1}
          data-place={`frame ${box.path}`}
          aria-label={`${box.node.name}, ${as(box.node.total)}`}
          style={{
            top: `${box.depth * ROW_HEIGHT}px`,
            left: share(box.start, span),
            width: share(pixels(box), width),
            "--shade": shadeOf(box.node.name),
          }}
          onClick={() => choose(box, box === zoomed)}
          onKeyDown={(event) => onKeyDown(event, box)}
          onKeyUp={(event) => event.preventDefault()}
          onPointerEnter={() => point(box.node)}
          onFocus={() => point(box.node)}
        >
          {captionOf(box.node.name, pixels(box))}
        </button>
      ))}
    </div>
  );
}

function Legend({ hasInlined }: { hasInlined?: boolean }) {
  return (
    <span class="legend">
      <span>
        <i class="is-own" />
        the program
      </span>
      {hasInlined && (
        <span>
          <i class="is-inlined" />
          inlined
        </span>
      )}
      <span>
        <i class="is-library" />a library
      </span>
    </span>
  );
}

interface FlameProps {
  root: FlameNode;
  as: Format;
  hasInlined?: boolean;
}

export function FlameGraph({ root, as, hasInlined }: FlameProps) {
  const { ref, width } = useSize();
  const path = route.query.get("zoom") ?? "";
  const zoomed = useMemo(() => boxAt(root, path), [root, path]);
  const [pointed, point] = useState<FlameNode | null>(null);
  const frames = useMemo(() => <Frames {...{ zoomed, width, as, point }} />, [zoomed, width]);
  const node = pointed ?? zoomed.node;
  const chosen = zoomed.node;
  return (
    <>
      {/* The link is the widened frame's, so it stays as the pointer or the focus moves to it. */}
      <p class="readout flame-readout">
        {chosen.func && (
          <a class="more" href={linkOf(chosen)}>
            Open {chosen.name}
            {chosen.at && ` in ${chosen.func.label}`}
          </a>
        )}
        <Legend hasInlined={hasInlined} />
      </p>
      <p class="readout flame-readout">
        <span class="name">{node.name}</span>
        <span>
          {node.kind === "inlined" && "inlined · "}
          {as(node.total)} · {percent(node.total, root.total)}
          {node.own > 0 && ` · ${as(node.own)} in its own code`}
        </span>
      </p>
      <div ref={ref} class="flame" onPointerLeave={() => point(null)}>
        {frames}
      </div>
    </>
  );
}
