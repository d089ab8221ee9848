// The deepest path as a waterfall: each bar starts where its caller's ends.
import { useState } from "preact/hooks";
import { deepestPath, detailsOf } from "../data/profile";
import type { Func } from "../data/types";
import { bytes, count, share } from "../format";
import { Depth, FrameSize, FunctionLink, Num } from "../ui/text";

export function DepthVerdict({ func }: { func: Func }) {
  const frame = detailsOf(func).frames[0];
  if (func.known_bytes === null) return <>Its frame was not measured.</>;
  if (func.worst_bytes !== null)
    return (
      <>
        At most {bytes(func.worst_bytes)}, proven{frame?.assumed && " under assumptions"}.
      </>
    );
  return (
    <>
      At least {bytes(func.known_bytes)}. No bound is proven{frame?.reason && `: ${frame.reason}`}.
    </>
  );
}

export function StackPath({ start, limit }: { start: Func; limit: number }) {
  const [open, setOpen] = useState(false);
  const path = deepestPath(start);
  const total = start.known_bytes ?? 0;
  const steps = path.map((func, i) => {
    const [here, below] = [func.known_bytes ?? 0, path[i + 1]?.known_bytes ?? 0];
    const grouped = func.cycle !== null && func.cycle === path[i + 1]?.cycle;
    return { func, adds: here - below, from: total - here, grouped };
  });
  // A long path keeps its start and the steps that add most.
  const heaviest = steps.slice(1).toSorted((a, b) => b.adds - a.adds);
  const kept = new Set([steps[0], ...heaviest.slice(0, open ? undefined : limit - 1)]);
  const hidden = steps.length - kept.size;
  return (
    <>
      <table class="ranking path">
        <thead>
          <tr>
            <th class="step">#</th>
            <th>Function</th>
            <th class="track">Adds to the depth</th>
            <th class="figure">Frame</th>
            <th class="figure">From here</th>
          </tr>
        </thead>
        <tbody>
          {steps.map(
            (step, i) =>
              kept.has(step) && (
                <tr key={step.func}>
                  <td class="step">
                    <Num of={i + 1} />
                  </td>
                  <td>
                    <FunctionLink func={step.func} />
                  </td>
                  <td
                    class="track"
                    title={
                      step.grouped
                        ? "In one cycle of calls with the next, which is counted once"
                        : bytes(step.adds)
                    }
                  >
                    <i
                      class={step.adds ? "" : "nothing"}
                      style={{
                        marginLeft: share(step.from, total),
                        width: share(step.adds, total),
                      }}
                    />
                  </td>
                  <td class="figure">
                    <FrameSize func={step.func} />
                  </td>
                  <td class="figure">
                    <Depth func={step.func} />
                  </td>
                </tr>
              ),
          )}
        </tbody>
      </table>
      {(hidden > 0 || open) && (
        <p class="rest">
          <button type="button" onClick={() => setOpen(!open)}>
            {open ? "Show fewer" : `Show all ${count(steps.length)} steps`}
          </button>
        </p>
      )}
    </>
  );
}
