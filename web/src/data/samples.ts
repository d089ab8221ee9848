// Sampled stacks, merged by function.
import { greatest, group, sum } from "d3-array";
import { baseName } from "../format";
import { type FlameNode, heaviestOnce } from "./flames";
import { part } from "./parts";
import { functionNumbered, functionWithId } from "./profile";
import type { Func, Samples } from "./types";

type SampledFrame = Samples["frames"][number];

function kindOf({ kind, library }: SampledFrame): FlameNode["kind"] {
  return kind === "gap" || kind === "inlined" ? kind : library ? "library" : "own";
}

function nameOf({ kind, name, library }: SampledFrame): string {
  return kind === "gap" ? "…" : (name ?? (library ? `[${baseName(library)}]` : "?"));
}

function merge(): FlameNode {
  const { frames, stacks } = part("samples");
  const frameAt = new Map(frames.map((frame) => [frame.position, frame]));
  // A parent comes before its children.
  const totals = new Map<number | null, number>();
  const totalOf = (id: number | null) => totals.get(id) ?? 0;
  for (const { id, parent, cpu_ns } of stacks.toReversed()) {
    totals.set(id, totalOf(id) + cpu_ns);
    totals.set(parent, totalOf(parent) + totalOf(id));
  }
  const framed = stacks.flatMap((stack) => {
    const frame = frameAt.get(stack.frame);
    return frame ? [{ ...stack, frame }] : [];
  });
  const below = group(framed, (stack) => stack.parent);
  const childrenOf = (parents: (number | null)[], holder: Func | undefined): FlameNode[] => {
    const alike = group(
      parents.flatMap((parent) => below.get(parent) ?? []),
      ({ frame }) => `${kindOf(frame)} ${frame.key} ${nameOf(frame)}`,
    );
    return [...alike.values()].flatMap((members) => {
      const frame = greatest(members, ({ id }) => totalOf(id))?.frame;
      if (!frame) return [];
      const isInlined = frame.kind === "inlined";
      const func = isInlined
        ? holder
        : (functionNumbered(frame.function) ?? functionWithId(frame.key));
      const ids = members.map(({ id }) => id);
      return {
        name: isInlined ? nameOf(frame) : (func?.label ?? nameOf(frame)),
        kind: kindOf(frame),
        func,
        at: isInlined ? frame : undefined,
        total: sum(ids, totalOf),
        own: sum(members, (stack) => stack.cpu_ns),
        children: heaviestOnce(() => childrenOf(ids, func)),
      };
    });
  };
  const children = heaviestOnce(() => childrenOf([null], undefined));
  return { name: "all", kind: "gap", func: undefined, total: totalOf(null), own: 0, children };
}

let tree: FlameNode | undefined;

export function sampledTree() {
  tree ??= merge();
  return tree;
}
