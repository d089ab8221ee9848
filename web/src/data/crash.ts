// The crash that ended the run.
import { part } from "./parts";
import { functionWithId } from "./profile";
import type { Func, Place } from "./types";

/** The function whose code holds the frame at this position. */
export function holderOf(position: number): Func | undefined {
  const frames = part("crash").frames.slice(position);
  return functionWithId(frames.find((frame) => frame.kind !== "inlined")?.function_id ?? null);
}

/** The lines of its innermost call at the crash, and whether the fault itself was there. */
export function crashIn(func: Func): { places: Place[]; faulted: boolean } | undefined {
  const { frames } = part("crash");
  const last = frames.findIndex((f) => f.kind === "physical" && f.function_id === func.id);
  if (last < 0) return undefined;
  const first = 1 + frames.slice(0, last).findLastIndex((frame) => frame.kind !== "inlined");
  return { places: frames.slice(first, last + 1), faulted: first === 0 };
}
