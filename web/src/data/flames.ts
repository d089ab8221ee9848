// The trees that flame graphs draw. Children are found only for the nodes that are wide enough.
import { group, sort, sum } from "d3-array";
import { part } from "./parts";
import { functionNumbered } from "./profile";
import type { Func, Place } from "./types";

export interface FlameNode {
  name: string;
  kind: "own" | "inlined" | "library" | "gap";
  /** The function that holds its code, and for inlined code its busiest line there. */
  func: Func | undefined;
  at?: Place;
  total: number;
  /** Of the total, what was spent in the function's own code. */
  own: number;
  children(): FlameNode[];
}

export function heaviestOnce(find: () => FlameNode[]): () => FlameNode[] {
  let found: FlameNode[] | undefined;
  return () => {
    found ??= sort(
      find().filter((node) => node.total > 0),
      (node) => -node.total,
    );
    return found;
  };
}

const ROOT = { name: "all", kind: "gap", func: undefined } as const;

function named(number: number) {
  const func = functionNumbered(number);
  const kind = func && !func.external ? "own" : "library";
  return { name: func?.label ?? "<external>", kind, func } as const;
}

/** From each thread's start down to the functions that had the cost. */
export function topDown(own: number[]): FlameNode {
  const { parents, functions } = part("contexts");
  const totals = [...own];
  const below = group([...parents.keys()].slice(1), (context) => parents[context]);
  for (let context = totals.length - 1; context > 0; context--) {
    const parent = parents[context] ?? 0;
    totals[parent] = (totals[parent] ?? 0) + (totals[context] ?? 0);
  }
  const nodeOf = (context: number): FlameNode => ({
    ...(context ? named(functions[context] ?? 0) : ROOT),
    total: totals[context] ?? 0,
    own: context ? (own[context] ?? 0) : 0,
    children: heaviestOnce(() => (below.get(context) ?? []).map(nodeOf)),
  });
  return nodeOf(0);
}

/** From the functions that had the cost up to their callers. */
export function bottomUp(own: number[]): FlameNode {
  const { parents, functions } = part("contexts");
  // Each cost, with the context that it has climbed to.
  type Climb = { context: number; amount: number };
  const nodesOf = (climbs: Climb[], areLeaves: boolean): FlameNode[] =>
    [
      ...group(
        climbs.filter((climb) => climb.context && climb.amount),
        (climb) => functions[climb.context] ?? 0,
      ),
    ].map(([number, members]) => {
      const total = sum(members, (climb) => climb.amount);
      const callers = () =>
        members.map(({ context, amount }) => ({ context: parents[context] ?? 0, amount }));
      return {
        ...named(number),
        total,
        own: areLeaves ? total : 0,
        children: heaviestOnce(() => nodesOf(callers(), false)),
      };
    });
  const leaves = own.map((amount, context) => ({ context, amount }));
  return { ...ROOT, total: sum(own), own: 0, children: heaviestOnce(() => nodesOf(leaves, true)) };
}
