// A tree of costs, with its root on top. Choosing a frame widens it to the whole.
import { useMemo, useState } from "preact/hooks";
import type { FlameNode } from "../data/flames";
import { type Format, percent, share } from "../format";
import { useSize } from "../ui/hooks";
import { FunctionLink } from "../ui/text";

const ROW_HEIGHT = 21;
const NARROWEST = 2;

interface Box {
  node: FlameNode;
  parent: Box | null;
  depth: number;
  /** From the left of the frame that is widened, in the tree's amounts. */
  start: number;
}

/** The widened frame with its ancestors, and those below it that have at least this amount. */
function layOut(zoomed: Box, least: number): Box[] {
  const above: Box[] = [];
  for (let box = zoomed.parent; box; box = box.parent) above.push({ ...box, start: 0 });
  const boxes = [{ ...zoomed, start: 0 }];
  for (const parent of boxes) {
    let { start } = parent;
    for (const node of parent.node.children()) {
      if (node.total < least) break;
      boxes.push({ node, parent, depth: parent.depth + 1, start });
      start += node.total;
    }
  }
  return [...above.reverse(), ...boxes];
}

/** The same name always has the same shade. */
const shadeOf = (name: string) =>
  [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 97, 7) / 97;

interface FlameProps {
  root: FlameNode;
  as: Format;
  hasInlined?: boolean;
}

/** Give it a new key with each new root. */
export function FlameGraph({ root, as, hasInlined }: FlameProps) {
  const { ref, width } = useSize();
  const [zoomed, zoom] = useState<Box>({ node: root, parent: null, depth: 0, start: 0 });
  const [pointed, point] = useState<FlameNode | null>(null);
  const span = zoomed.node.total;
  const pixels = (box: Box) => Math.min(1, box.node.total / span) * width;
  const graph = useMemo(() => {
    const boxes = width ? layOut(zoomed, (NARROWEST * span) / width) : [];
    const depth = boxes.reduce((deepest, box) => Math.max(deepest, box.depth), 0);
    return (
      <div style={{ height: `${(depth + 1) * ROW_HEIGHT}px` }}>
        {boxes.map((box) => (
          <button
            key={box.node}
            type="button"
            class={`is-${box.node.kind}`}
            aria-label={`${box.node.name}, ${as(box.node.total)}`}
            style={{
              top: `${box.depth * ROW_HEIGHT}px`,
              left: share(box.start, span),
              width: share(pixels(box), width),
              "--shade": shadeOf(box.node.name),
            }}
            onClick={() => zoom(box)}
            onPointerEnter={() => point(box.node)}
            onFocus={() => point(box.node)}
          >
            {pixels(box) > 28 && box.node.name}
          </button>
        ))}
      </div>
    );
  }, [zoomed, width]);
  const node = pointed ?? zoomed.node;
  return (
    <>
      <p class="readout flame-readout">
        {node.func ? <FunctionLink func={node.func} /> : <span class="name">{node.name}</span>}
        <span>
          {node.kind === "inlined" && "inlined · "}
          {as(node.total)} · {percent(node.total, root.total)}
          {node.own > 0 && ` · ${as(node.own)} in its own code`}
        </span>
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
      </p>
      <div ref={ref} class="flame" onPointerLeave={() => point(null)}>
        {graph}
      </div>
    </>
  );
}
