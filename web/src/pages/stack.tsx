import { sort } from "d3-array";
import { DepthVerdict, StackPath } from "../charts/stack_path";
import { part } from "../data/parts";
import { functionNumbered, index, ownFunctions } from "../data/profile";
import { bytes, count } from "../format";
import { linkTo } from "../route";
import { Card, Empty, Grid, Heading, Notes, Stat, Stats } from "../ui/card";
import { type Extent, Ranking } from "../ui/ranking";
import { Depth, FrameSize, FunctionLink, Named, Num, Where } from "../ui/text";
import { Tasks } from "./tasks";

const deepest = functionNumbered(index.deepest);

export function DepthStat({ href }: { href?: string }) {
  return (
    <Stat
      label="Deepest stack"
      hue="stack"
      href={href}
      value={deepest ? <Depth func={deepest} /> : <Num of={null} />}
    >
      {!deepest
        ? "not measured"
        : deepest.worst_bytes === null
          ? "no bound is proven"
          : ownFunctions.some((func) => func.worst_bytes === null)
            ? `proven for ${deepest.label}, but not for every function`
            : "a proven bound"}
    </Stat>
  );
}

export function DeepestPath({ limit = 12, brief }: Extent) {
  return (
    <Card
      title="Deepest stack path"
      hue="stack"
      more={brief && "stack"}
      about={deepest && <DepthVerdict func={deepest} />}
    >
      {deepest ? (
        <StackPath start={deepest} limit={limit} />
      ) : (
        <Empty>
          No frame was measured. <code>llscope stack FILE -o PROFILE</code> does that.
        </Empty>
      )}
    </Card>
  );
}

export function StackPage() {
  const { peak_bytes, peak_instrumented, reached_bytes, reached_exact, threads } = part("stack");
  const framed = sort(
    ownFunctions.filter((func) => func.frame_bytes !== null),
    (func) => -(func.frame_bytes ?? 0),
  );
  const bounded = framed.filter((func) => func.worst_bytes !== null).length;
  const [largest] = framed;
  const peaks = sort(
    threads.filter((thread) => thread.peak_bytes !== null),
    (thread) => -(thread.peak_bytes ?? 0),
  );
  return (
    <>
      <Heading title="Stack">
        How much each function needs, alone and with all that it calls.
      </Heading>
      <Notes topic="stack" />
      <Stats>
        <DepthStat />
        {index.can_run && (
          <Stat label="Measured peak" value={<Num of={peak_bytes} as={bytes} />}>
            {peak_bytes === null
              ? "not measured in this profile"
              : peak_instrumented
                ? "with recording in the code"
                : "from main down"}
          </Stat>
        )}
        {reached_bytes !== null && (
          <Stat
            label="Reached"
            value={<Num of={reached_bytes} as={bytes} before={reached_exact ? "" : "≥ "} />}
          >
            without probes and library frames
          </Stat>
        )}
        <Stat
          label="Largest frame"
          value={largest ? <FrameSize func={largest} /> : <Num of={null} />}
        >
          {largest && <FunctionLink func={largest} />}
        </Stat>
        <Stat label="Proven bounds" value={<Num of={bounded} />}>
          of {count(framed.length)} functions
        </Stat>
      </Stats>
      <Grid>
        <Tasks />
        <DeepestPath />
        <Card
          title="Largest frames"
          about="All that one call can touch below its caller's stack pointer."
          tools={
            <a class="more" href={linkTo("functions", { sort: "frame" })}>
              All
            </a>
          }
        >
          <Ranking
            rows={framed}
            limit={12}
            brief
            columns={[
              {
                title: "Function",
                cell: (func) => (
                  <>
                    <FunctionLink func={func} /> <Where place={func} />
                  </>
                ),
              },
              { title: "With callees", figure: true, cell: (func) => <Depth func={func} /> },
            ]}
            rank={{
              title: "Frame",
              of: (func) => func.frame_bytes,
              cell: (func) => <FrameSize func={func} />,
            }}
            empty="No function has a frame."
          />
        </Card>
        {peaks.length > 1 && (
          <Card title="Measured peak of each thread" span={12}>
            <Ranking
              rows={peaks}
              columns={[
                {
                  title: "Thread",
                  cell: (thread) => (
                    <>
                      {thread.thread}{" "}
                      {thread.function && <Named id={thread.function_id} name={thread.function} />}
                    </>
                  ),
                },
              ]}
              rank={{ title: "Peak", of: (thread) => thread.peak_bytes, as: bytes }}
              empty=""
            />
          </Card>
        )}
      </Grid>
    </>
  );
}
