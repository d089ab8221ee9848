// Sampled stacks, outermost frame on top. Choosing a frame widens it to the whole.
import { type HierarchyRectangularNode, hierarchy, partition } from "d3-hierarchy";
import { useMemo, useState } from "preact/hooks";
import { type StackNode, sampledTree } from "../data/samples";
import { percent, share, time } from "../format";
import { useSize } from "../ui/hooks";
import { FunctionLink } from "../ui/text";

type Box = HierarchyRectangularNode<StackNode>;
const ROW_HEIGHT = 21;
const NARROWEST = 2;

function layOut(): Box {
  const tree = hierarchy(sampledTree(), (node) => node.children.values())
    .sum((node) => node.selfNs)
    .sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
  return partition<StackNode>()(tree);
}

/** The same name always has the same shade. */
const shadeOf = (name: string) =>
  [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 97, 7) / 97;

export function FlameGraph() {
  const { ref, width } = useSize();
  const root = useMemo(layOut, []);
  const [zoomed, zoom] = useState(root);
  const [pointed, point] = useState<Box | null>(null);
  const span = zoomed.x1 - zoomed.x0;
  const pixels = (box: Box) => Math.min(1, (box.x1 - box.x0) / span) * width;
  const graph = useMemo(() => {
    const boxes = [...zoomed.ancestors().slice(1).reverse(), ...zoomed.descendants()];
    const visible = boxes.filter((box) => pixels(box) >= NARROWEST);
    const depth = visible.reduce((deepest, box) => Math.max(deepest, box.depth), 0);
    return (
      <div style={{ height: `${(depth + 1) * ROW_HEIGHT}px` }}>
        {visible.map((box) => (
          <button
            key={box}
            type="button"
            class={`is-${box.data.kind}`}
            aria-label={`${box.data.name}, ${time(box.value ?? 0)}`}
            style={{
              top: `${box.depth * ROW_HEIGHT}px`,
              left: share(Math.max(0, box.x0 - zoomed.x0), span),
              width: share(pixels(box), width),
              "--shade": shadeOf(box.data.name),
            }}
            onClick={() => zoom(box)}
            onPointerEnter={() => point(box)}
            onFocus={() => point(box)}
          >
            {pixels(box) > 28 && box.data.name}
          </button>
        ))}
      </div>
    );
  }, [zoomed, width]);
  const { data, value = 0 } = pointed ?? zoomed;
  return (
    <>
      <p class="readout flame-readout">
        {data.func ? <FunctionLink func={data.func} /> : <span class="name">{data.name}</span>}
        <span>
          {data.kind === "inlined" && "inlined · "}
          {time(value)} · {percent(value, root.value ?? 0)}
          {data.selfNs > 0 && ` · ${time(data.selfNs)} in its own code`}
        </span>
        <span class="legend">
          <span>
            <i class="is-own" />
            the program
          </span>
          <span>
            <i class="is-inlined" />
            inlined
          </span>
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
