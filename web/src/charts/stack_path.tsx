// The deepest path as a waterfall: each bar starts where its caller's ends.
import { greatest } from "d3-array";
import { useMemo } from "preact/hooks";
import { cycleOf, deepestPath, detailsOf } from "../data/profile";
import type { Func } from "../data/types";
import { bytes, count, share, withoutHashes } from "../format";
import { useOpenList } from "../ui/card";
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
  const known = bytes(func.known_bytes);
  return (
    <>
      {func.direct ? `At least ${known}` : `${known}, on a path that may be impossible`}. No bound
      is proven{frame?.reason && `: ${withoutHashes(frame.reason)}`}.
    </>
  );
}

function linksFrom(start: Func) {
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

function Link({ link, total }: { link: ReturnType<typeof linksFrom>[number]; total: number }) {
  const { func, number, here, bar, cycle } = link;
  return (
    <tr>
      <td class="ordinal">{number}</td>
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
  const [open, toggle] = useOpenList();
  const links = useMemo(() => linksFrom(start), [start]);
  // A long path keeps its start and the links that add most.
  const heaviest = links.slice(1).toSorted((a, b) => b.adds - a.adds);
  const kept = new Set([links[0], ...heaviest.slice(0, open ? undefined : limit - 1)]);
  const shown = links.filter((link) => kept.has(link));
  const cycles = new Set(shown.map((link) => link.cycle).filter((cycle) => cycle.length > 1));
  return (
    <>
      <table class="ranking path">
        <thead>
          <tr>
            <th class="ordinal">#</th>
            <th>Function</th>
            <th class="track">Adds to the depth</th>
            <th class="figure">Frame</th>
            <th class="figure">From here</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((link) => (
            <Link key={link.number} link={link} total={start.known_bytes ?? 0} />
          ))}
        </tbody>
      </table>
      <p class="rest">
        {[...cycles].map((cycle) => (
          <CycleKey key={cycle} cycle={cycle} proven={start.worst_bytes !== null} />
        ))}
        {links.length > limit && (
          <button type="button" onClick={toggle}>
            {open ? "Show fewer" : `All ${count(links.length)} steps`}
          </button>
        )}
      </p>
    </>
  );
}
