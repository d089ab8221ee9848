import { PassMap } from "../charts/pass_map";
import { part } from "../data/parts";
import { functionWithId, index } from "../data/profile";
import type { Figure } from "../data/types";
import { percent, time } from "../format";
import { Card, Empty, Grid, Heading, Notes, Stat, Stats } from "../ui/card";
import { type Extent, Ranking } from "../ui/ranking";
import { FileName, Named, Num, Wrapping } from "../ui/text";
import { FrontendCards } from "./frontend";
import { MissedOptimisations } from "./remarks";

const selfTime = { title: "Time", of: (row: { self_ns: number }) => row.self_ns, as: time };
const COMMAND = "llscope passes --json";

export function PassName({ name, phase }: { name: string; phase: string }) {
  return (
    <span title={`${name} (${phase})`}>
      <i class={`dot phase-${phase}`} />
      <Wrapping text={name} />
    </span>
  );
}

export function NotTimed() {
  return (
    <Empty>
      Passes were not timed. <code>llscope passes FILE -o PROFILE</code> times them.
    </Empty>
  );
}

export function CompileStat({ href }: { href?: string }) {
  const { wall_ns, optimize_ns, repeats } = part("passes");
  const share = href ? `${percent(optimize_ns ?? 0, wall_ns ?? 0)} in the optimiser` : null;
  const detail =
    optimize_ns === null ? "optimising was not measured" : (share ?? "without the front end");
  return (
    <Stat label="Compile time" hue="compile" href={href} value={<Num of={wall_ns} as={time} />}>
      {wall_ns === null
        ? "not timed"
        : (repeats ?? 1) > 1
          ? `the median of ${repeats} compiles`
          : detail}
    </Stat>
  );
}

export function CostliestPairs({ span, ...extent }: Extent & { span?: 6 | 12 }) {
  const { pairs, wall_ns } = part("passes");
  return (
    <Card
      title="Costliest passes on functions"
      hue="compile"
      span={span}
      about="Each pass's own time on one function."
      more={extent.brief && "compile"}
    >
      {wall_ns === null ? (
        <NotTimed />
      ) : (
        <Ranking
          {...extent}
          rows={pairs}
          columns={[
            {
              title: "Pass",
              cell: (pair) => <PassName name={pair.pass} phase={pair.phase} />,
            },
            {
              title: "Function",
              cell: (pair) => <Named id={pair.function_id} name={pair.function} />,
            },
          ]}
          rank={selfTime}
          empty="No pass ran on a function."
          command={COMMAND}
        />
      )}
    </Card>
  );
}

function Timed({ wall }: { wall: number }) {
  const { passes, functions, files, ...totals } = part("passes");
  const stat = (label: string, ns: Figure) => (
    <Stat label={label} value={<Num of={ns} as={time} />}>
      {ns === null ? "not measured" : `${percent(ns, wall)} of the whole`}
    </Stat>
  );
  return (
    <>
      <Stats>
        <CompileStat />
        {stat("Optimising", totals.optimize_ns)}
        {stat("Generating code", totals.codegen_ns)}
        {stat("Passes that changed nothing", totals.unchanged_ns)}
        {totals.frontend_ns !== null && (
          <Stat label="Front end" value={<Num of={totals.frontend_ns} as={time} />}>
            before all of that
          </Stat>
        )}
      </Stats>
      <Grid>
        <Card
          title="Where the time went"
          span={12}
          about="Each pass's own time, by area. The totals for optimising and generating code above are larger, since they also have the analyses and the time between passes."
        >
          <PassMap passes={index.passes} wall={wall} />
        </Card>
        <Card title="By pass" about="Without the passes and analyses that it ran.">
          <Ranking
            rows={passes}
            columns={[
              { title: "Pass", cell: (pass) => <PassName {...pass} /> },
              { title: "Runs", figure: true, cell: (pass) => <Num of={pass.runs} /> },
            ]}
            rank={selfTime}
            empty="No pass was timed."
            command={COMMAND}
          />
        </Card>
        <Card title="By function" about="With those that the optimiser then removed.">
          <Ranking
            rows={functions}
            columns={[
              {
                title: "Function",
                cell: (row) => (
                  <>
                    <Named {...row} />{" "}
                    {!functionWithId(row.id) && <span class="where">removed</span>}
                  </>
                ),
              },
            ]}
            rank={selfTime}
            empty="No pass ran on a function."
            command={COMMAND}
          />
        </Card>
        <CostliestPairs span={files.length > 1 ? 6 : 12} />
        {files.length > 1 && (
          <Card title="By file" about="Optimising and generating code, without parsing.">
            <Ranking
              rows={files}
              columns={[
                {
                  title: "File",
                  cell: ({ name }) => <FileName file={name} />,
                },
              ]}
              rank={{ title: "Time", of: (file) => file.wall_ns, as: time }}
              empty="No file was timed."
              command={COMMAND}
            />
          </Card>
        )}
        <FrontendCards />
        <MissedOptimisations />
      </Grid>
    </>
  );
}

export function CompilePage() {
  const { wall_ns } = part("passes");
  return (
    <>
      <Heading title="Compile time">Which passes took the time, and on which functions.</Heading>
      <Notes topic="passes" />
      {wall_ns === null ? (
        <>
          <NotTimed />
          <Grid>
            <MissedOptimisations />
          </Grid>
        </>
      ) : (
        <Timed wall={wall_ns} />
      )}
    </>
  );
}
