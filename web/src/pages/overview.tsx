// The findings.
import { part } from "../data/parts";
import { facts, index, ownFunctions, programName, recordedMemory } from "../data/profile";
import { counted } from "../format";
import { linkTo } from "../route";
import { Card, Grid, Heading, NotCollected, Notes, Stats } from "../ui/card";
import { CallsStat, IndirectSites, InstructionsStat } from "./calls";
import { CompileStat, CostliestPairs } from "./compile";
import { Findings } from "./layouts";
import { CurveCard, MissesStat, MissingLines, MissingObjects } from "./memory";
import { DeepestPath, DepthStat } from "./stack";
import { Tasks } from "./tasks";
import { Crash } from "./traces";

const top = { limit: 6, brief: true };

function ending(): string {
  const { signal, exit_status } = part("crash");
  if (!facts.ran) return "compiled, not run";
  if (exit_status !== null) return `exited with ${exit_status}`;
  return signal ? `ended by ${signal}` : "";
}

export function OverviewPage() {
  const memory = recordedMemory();
  const about = [
    index.command,
    counted(index.modules.length, "module"),
    counted(ownFunctions.length, "function"),
    index.modules[0]?.triple,
    ending(),
  ];
  return (
    <>
      <Heading title={programName}>{about.filter(Boolean).join(" · ")}</Heading>
      <Notes />
      <Stats>
        <DepthStat href={linkTo("stack")} />
        {index.can_run && (
          <>
            <CallsStat href={linkTo("calls")} />
            <InstructionsStat href={linkTo("functions", { sort: "instructions" })} />
            <MissesStat href={linkTo("memory")} />
          </>
        )}
        <CompileStat href={linkTo("compile")} />
      </Stats>
      <Grid>
        <Crash rows={6} />
        <Tasks />
        <DeepestPath {...top} />
        <IndirectSites {...top} />
        {memory ? (
          <>
            <Findings memory={memory} />
            <MissingLines memory={memory} {...top} />
            <MissingObjects memory={memory} {...top} />
            <CurveCard memory={memory} brief />
          </>
        ) : (
          index.can_run && (
            <Card title="Lines and objects that miss most" hue="memory">
              <NotCollected part="memory" />
            </Card>
          )
        )}
        <CostliestPairs {...top} />
      </Grid>
    </>
  );
}
