// One function, with every answer about it.
import { sort } from "d3-array";
import { CallGraph } from "../charts/call_graph";
import { FrameChart } from "../charts/frame";
import { DepthVerdict, StackPath } from "../charts/stack_path";
import { CodeCard } from "../code/panes";
import {
  detailsOf,
  facts,
  functionWithId,
  index,
  ofTheRun,
  parsePlace,
  recordedMemory,
  totals,
} from "../data/profile";
import type { Details, Func } from "../data/types";
import { compact, count, counted, percent, placeText, size, time, withoutHashes } from "../format";
import { linkToFunction, route } from "../route";
import { Card, Empty, Grid, NotCollected, Option, Stat, Stats } from "../ui/card";
import { Ranking } from "../ui/ranking";
import { CallCount, Depth, FrameSize, Num, Where, Wrapping } from "../ui/text";
import { NotTimed, PassName } from "./compile";
import { aboutMisses } from "./memory";

interface Props {
  func: Func;
  details: Details;
}

function WhyUnknown({ part }: { part: "calls" | "blocks" | "memory" }) {
  return facts[part] ? <>built without recording</> : <Option part={part} />;
}

function Figures({ func, details }: Props) {
  const memory = recordedMemory();
  const { instructions, misses } = func;
  return (
    <Stats>
      <Stat label="Frame" hue="stack" value={<FrameSize func={func} />}>
        <Depth func={func} /> with callees
      </Stat>
      {index.can_run && (
        <>
          <Stat label="Calls" hue="calls" value={<CallCount func={func} as={compact} />}>
            {func.calls === null ? (
              <WhyUnknown part="calls" />
            ) : (
              `${percent(func.calls, totals.calls ?? 0)} ${ofTheRun("calls")}`
            )}
          </Stat>
          <Stat
            label="IR instructions run"
            hue="calls"
            value={<Num of={instructions} as={compact} />}
          >
            {instructions === null ? (
              <WhyUnknown part="blocks" />
            ) : (
              `${percent(instructions, totals.instructions ?? 0)} ${ofTheRun("blocks")}`
            )}
          </Stat>
          <Stat
            label="Cache misses"
            hue="memory"
            value={<Num of={misses} as={compact} before={memory?.estimated ? "≈ " : ""} />}
          >
            {memory && func.accesses !== null ? (
              `in ${compact(func.accesses)} accesses, at ${size(memory.cache_bytes)}`
            ) : (
              <WhyUnknown part="memory" />
            )}
          </Stat>
        </>
      )}
      <Stat label="Compile time" hue="compile" value={<Num of={func.compile_ns} as={time} />}>
        {func.compile_ns === null
          ? "not timed"
          : `in ${counted(details.passes.length, "pass", "passes")}`}
      </Stat>
    </Stats>
  );
}

function PassesCard({ details }: Pick<Props, "details">) {
  const rows = details.passes.map((row) => ({
    name: "",
    phase: "",
    ...index.passes[row.kind],
    ...row,
  }));
  return (
    <Card title="Passes" hue="compile" about="Each pass's own time on this function.">
      {index.passes.length ? (
        <Ranking
          rows={sort(rows, (row) => -row.ns)}
          limit={8}
          columns={[
            { title: "Pass", cell: (row) => <PassName {...row} /> },
            { title: "Runs", figure: true, cell: (row) => <Num of={row.runs} /> },
          ]}
          rank={{ title: "Time", of: (row) => row.ns, as: time }}
          empty="No pass was timed on it."
        />
      ) : (
        <NotTimed />
      )}
    </Card>
  );
}

/** Without IR there is no margin, so the accesses are listed. */
function WithoutCode({ func, details }: Props) {
  const memory = recordedMemory();
  return (
    <>
      <Card title="Source and IR" span={12}>
        {func.prebuilt_in ? (
          <Empty>llscope has seen only its machine code.</Empty>
        ) : facts.ran ? (
          <NotCollected part="blocks" />
        ) : (
          <Empty>
            This profile has no IR. <code>llscope show FUNCTION FILE</code> prints it.
          </Empty>
        )}
      </Card>
      {memory && (
        <Card title="Accesses" hue="memory" span={12} about={aboutMisses(memory)}>
          <Ranking
            rows={sort(details.accesses, (site) => -site.misses)}
            columns={[
              {
                title: "Where",
                cell: (site) => (
                  <>
                    <span class="badge">{site.kind}</span>
                    <Where place={parsePlace(site.place)} />
                  </>
                ),
              },
              { title: "Times", figure: true, cell: (site) => <Num of={site.count} /> },
            ]}
            rank={{ title: "Misses", of: (site) => site.misses, as: count }}
            empty="No access of it was recorded."
          />
        </Card>
      )}
    </>
  );
}

function OwnCode({ func, details }: Props) {
  return (
    <>
      <Card title="Frame" hue="stack" span={4}>
        <FrameChart func={func} details={details} />
      </Card>
      {details.blocks.length ? (
        <CodeCard key={route.visit} func={func} details={details} />
      ) : (
        <WithoutCode func={func} details={details} />
      )}
      <Card title="Deepest path from here" hue="stack" about={<DepthVerdict func={func} />}>
        {func.known_bytes !== null && <StackPath start={func} limit={8} />}
      </Card>
      <PassesCard details={details} />
    </>
  );
}

function origin(func: Func) {
  const fate = func.removed ? " (removed)" : "";
  if (func.prebuilt_in)
    return `${func.jit ? "JIT code" : "Prebuilt"}, in ${func.prebuilt_in}${fate}.`;
  if (func.external) return "External: llscope has not seen its code.";
  return placeText(func, withoutHashes) + fate;
}

export function FunctionPage() {
  const func = functionWithId(route.query.get("id"));
  if (!func) return <Empty>This profile has no such function.</Empty>;
  const details = detailsOf(func);
  return (
    <>
      <header class="heading">
        <h1 class="name">
          <Wrapping text={func.label} />
        </h1>
        <p>{origin(func)}</p>
        {func.label !== func.name && <p class="name whole">{func.name}</p>}
      </header>
      {!func.external && <Figures func={func} details={details} />}
      <Grid>
        <Card
          title="Callers and callees"
          hue="calls"
          span={func.external ? 12 : 8}
          about={
            !facts.calls && (
              <>
                Direct calls only.{" "}
                {index.can_run && (
                  <>
                    <Option part="calls" /> counts all.
                  </>
                )}
              </>
            )
          }
        >
          <CallGraph func={func} limit={6} linkFor={linkToFunction} />
        </Card>
        {!func.external && <OwnCode func={func} details={details} />}
      </Grid>
    </>
  );
}
