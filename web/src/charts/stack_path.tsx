// The deepest path as a waterfall: each bar starts where its caller's ends.
import { greatest } from "d3-array";
import { useMemo, useState } from "preact/hooks";
import { cycleOf, deepestPath, detailsOf } from "../data/profile";
import type { Func } from "../data/types";
import { bytes, count, share } from "../format";
import { Depth, FrameSize, FunctionLink } from "../ui/text";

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

function stepsFrom(start: Func) {
  const path = deepestPath(start);
  const exits = new Map(path.map((func, i) => [func.cycle, path[i + 1]]));
  return path.map((func, i) => {
    const here = func.known_bytes ?? 0;
    const cycle = cycleOf(func);
    const adds = here - (path[i + 1]?.known_bytes ?? 0);
    // The functions of a cycle have one depth between them, and so one bar.
    const bar = cycle.length > 1 ? here - (exits.get(func.cycle)?.known_bytes ?? 0) : adds;
    return { func, number: i + 1, here, adds, bar, cycle };
  });
}

function Step({ step, total }: { step: ReturnType<typeof stepsFrom>[number]; total: number }) {
  const { func, number, here, bar, cycle } = step;
  return (
    <tr>
      <td class="step">{number}</td>
      <td>
        <FunctionLink func={func} />
      </td>
      <td class="track" title={bytes(bar)}>
        <i
          class={cycle.length > 1 ? "cycle" : bar ? "" : "nothing"}
          style={{ marginLeft: share(total - here, total), width: share(bar, total) }}
        />
      </td>
      <td class="figure">
        <FrameSize func={func} />
      </td>
      <td class="figure">
        <Depth func={func} />
      </td>
    </tr>
  );
}

function CycleKey({ cycle, proven }: { cycle: Func[]; proven: boolean }) {
  const largest = greatest(cycle, (func) => func.frame_bytes ?? 0);
  return (
    <span class="legend">
      <span>
        <i class="cycle" />
        {count(cycle.length)} functions that call each other share one bar
        {!proven && largest && (
          <>
            ; largest <FunctionLink func={largest} />, <FrameSize func={largest} />
          </>
        )}
      </span>
    </span>
  );
}

export function StackPath({ start, limit }: { start: Func; limit: number }) {
  const [open, setOpen] = useState(false);
  const steps = useMemo(() => stepsFrom(start), [start]);
  // A long path keeps its start and the steps that add most.
  const heaviest = steps.slice(1).toSorted((a, b) => b.adds - a.adds);
  const kept = new Set([steps[0], ...heaviest.slice(0, open ? undefined : limit - 1)]);
  const shown = steps.filter((step) => kept.has(step));
  const cycles = new Set(shown.map((step) => step.cycle).filter((cycle) => cycle.length > 1));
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
          {shown.map((step) => (
            <Step key={step.number} step={step} total={start.known_bytes ?? 0} />
          ))}
        </tbody>
      </table>
      <p class="rest">
        {[...cycles].map((cycle) => (
          <CycleKey key={cycle} cycle={cycle} proven={start.worst_bytes !== null} />
        ))}
        {steps.length > limit && (
          <button type="button" onClick={() => setOpen(!open)}>
            {open ? "Show fewer" : `All ${count(steps.length)} steps`}
          </button>
        )}
      </p>
    </>
  );
}
