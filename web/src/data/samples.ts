// Sampled stacks, merged by function.
import { sum } from "d3-array";
import { baseName } from "../format";
import { type FlameNode, heaviestOnce } from "./flames";
import { part } from "./parts";
import { functionNumbered, functionWithId } from "./profile";
import type { Func, Samples } from "./types";

interface StackNode {
  name: string;
  kind: FlameNode["kind"];
  func: Func | undefined;
  selfNs: number;
  children: Map<string, StackNode>;
}

function nodeFor(frame: Samples["frames"][number]): StackNode {
  const unnamed = frame.library ? `[${baseName(frame.library)}]` : "?";
  const kind = frame.kind === "gap" || frame.kind === "inlined" ? frame.kind : null;
  return {
    name: kind === "gap" ? "…" : (frame.name ?? unnamed),
    kind: kind ?? (frame.library ? "library" : "own"),
    func: functionNumbered(frame.function) ?? functionWithId(frame.key),
    selfNs: 0,
    children: new Map(),
  };
}

function merge() {
  const { frames, stacks } = part("samples");
  const frameAt = new Map(frames.map((frame) => [frame.position, frame]));
  const root: StackNode = {
    name: "all",
    kind: "gap",
    func: undefined,
    selfNs: 0,
    children: new Map(),
  };
  const merged = new Map<number | null, StackNode>();
  for (const stack of stacks) {
    const frame = frameAt.get(stack.frame);
    if (!frame) continue;
    const parent = merged.get(stack.parent) ?? root;
    const fresh = nodeFor(frame);
    const identity = `${fresh.kind} ${frame.key} ${fresh.name}`;
    const node = parent.children.get(identity) ?? fresh;
    parent.children.set(identity, node);
    node.selfNs += stack.cpu_ns;
    merged.set(stack.id, node);
  }
  return root;
}

function weigh({ selfNs, children, ...frame }: StackNode): FlameNode {
  const below = [...children.values()].map(weigh);
  const total = selfNs + sum(below, (node) => node.total);
  return { ...frame, total, own: selfNs, children: heaviestOnce(() => below) };
}

let tree: FlameNode | undefined;

export function sampledTree() {
  tree ??= weigh(merge());
  return tree;
}
