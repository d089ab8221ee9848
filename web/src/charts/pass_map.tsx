// Compile time as a map of areas: phases, and the passes in each.
import { groups, sum } from "d3-array";
import { hierarchy, treemap, treemapSquarify } from "d3-hierarchy";
import type { Index } from "../data/types";
import { percent, time } from "../format";
import { useSize } from "../ui/hooks";

const HEIGHT = 320;

interface Area {
  name: string;
  phase: string;
  self_ns?: number;
  children?: Area[];
}

/** Lets a name such as InstCombinePass wrap between its words. */
const breakable = (name: string) =>
  name.split(/(?<=[a-z_])(?=[A-Z])|(?=[A-Z][a-z])/).flatMap((word) => [word, <wbr key={word} />]);

export function PassMap({ passes, wall }: { passes: Index["passes"]; wall: number }) {
  const { ref, width } = useSize();
  const phases = groups(passes, (pass) => pass.phase).map(([phase, all]) => {
    const large = all.filter((pass) => pass.self_ns >= wall / 120);
    const rest = sum(all, (pass) => pass.self_ns) - sum(large, (pass) => pass.self_ns);
    const others = { name: `${all.length - large.length} smaller passes`, phase, self_ns: rest };
    return { name: phase, phase, children: rest ? [...large, others] : large };
  });
  const tree = hierarchy<Area>({ name: "", phase: "", children: phases })
    .sum((area) => area.self_ns ?? 0)
    .sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
  const root = treemap<Area>()
    .tile(treemapSquarify.ratio(1))
    .size([width, HEIGHT])
    .paddingInner((node) => (node.depth ? 2 : 5))
    .round(true)(tree);
  return (
    <>
      <div ref={ref} class="pass-map" style={{ height: `${HEIGHT}px` }}>
        {root.leaves().map(({ data, value = 0, x0, x1, y0, y1 }) => (
          <div
            key={`${data.phase} ${data.name}`}
            class={`phase-${data.phase}`}
            title={`${data.name}: ${time(value)}, ${percent(value, wall)}`}
            style={{
              left: `${x0}px`,
              top: `${y0}px`,
              width: `${x1 - x0}px`,
              height: `${y1 - y0}px`,
            }}
          >
            {x1 - x0 > 46 && y1 - y0 > 24 && (
              <b style={{ "--lines": y1 - y0 > 76 ? 3 : y1 - y0 > 58 ? 2 : 1 }}>
                {breakable(data.name)}
              </b>
            )}
            {x1 - x0 > 58 && y1 - y0 > 42 && <span>{time(value)}</span>}
          </div>
        ))}
      </div>
      <p class="rest">
        <span class="legend">
          {root.children?.map(({ data, value = 0 }) => (
            <span key={data.phase}>
              <i class={`phase-${data.phase}`} />
              {data.phase} {time(value)}
            </span>
          ))}
        </span>
      </p>
    </>
  );
}
