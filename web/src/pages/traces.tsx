import { FLAME_HELP, FlameGraph } from "../charts/flame";
import { holderOf } from "../data/crash";
import { labelOf, part } from "../data/parts";
import { facts, functionWithId, sourceLine } from "../data/profile";
import { sampledTree } from "../data/samples";
import type { CrashFrame } from "../data/types";
import { baseName, bytes, count, counted, time } from "../format";
import { Card, Empty, Grid, Heading, NotCollected, Notes, useOpenList } from "../ui/card";
import { FunctionLink, Name, Named, SourceLine } from "../ui/text";

const LONGEST_CYCLE = 16;

interface FoldedFrame {
  frame: CrashFrame;
  position: number;
  repeat?: string;
}

/** Recursion is shown as one turn of its cycle, whose last frame has the count. */
function fold(frames: CrashFrame[]): FoldedFrame[] {
  const keys = frames.map((frame) => JSON.stringify(frame));
  const turnsAt = (at: number, period: number) => {
    let end = at + period;
    while (end < keys.length && keys[end] === keys[end - period]) end++;
    return Math.floor((end - at) / period);
  };
  const folded: FoldedFrame[] = [];
  for (let at = 0; at < frames.length; ) {
    let period = 1;
    while (period <= LONGEST_CYCLE && turnsAt(at, period) < 3) period++;
    const turns = period > LONGEST_CYCLE ? 1 : turnsAt(at, period);
    if (turns === 1) period = 1;
    const times = `${period > 1 ? `these ${period}, ` : ""}${count(turns)} times`;
    for (const [i, frame] of frames.slice(at, at + period).entries())
      folded.push({
        frame,
        position: at + i,
        repeat: turns > 1 && i === period - 1 ? times : undefined,
      });
    at += period * turns;
  }
  return folded;
}

function FrameName({ frame, position }: FoldedFrame) {
  const name = frame.function ?? "?";
  if (frame.kind !== "inlined") return <Named id={frame.function_id} name={name} at={frame} />;
  const holder = holderOf(position);
  return holder ? (
    <FunctionLink func={holder} at={frame} label={labelOf(name)} />
  ) : (
    <Name name={name} />
  );
}

function FrameRow({ frame, position, repeat }: FoldedFrame) {
  const grows = functionWithId(frame.function_id)?.dynamic ? "+" : "";
  const asides = {
    inlined: "inlined",
    tail: "left by a tail call",
    physical: frame.frame_bytes === null ? "" : `frame of ${bytes(frame.frame_bytes)}${grows}`,
    gap: "",
  };
  const library = frame.library && baseName(frame.library);
  return (
    <tr>
      <td class="ordinal">{position}</td>
      {frame.kind === "gap" ? (
        <td colSpan={3} class="faint">
          … {frame.note}
        </td>
      ) : (
        <>
          <td>
            <SourceLine place={frame}>
              <FrameName frame={frame} position={position} />{" "}
              {!frame.file && <span class="where">{library ?? frame.address}</span>}
            </SourceLine>
            {frame.note && <span class="faint">{frame.note}</span>}
          </td>
          <td class="figure">{repeat && <span class="badge">{repeat}</span>}</td>
          <td class="figure faint kind">{asides[frame.kind]}</td>
        </>
      )}
    </tr>
  );
}

export function Crash({ rows }: { rows: number }) {
  const [open, toggle] = useOpenList();
  const { signal, panic, address, thread, process, frames } = part("crash");
  if (!signal && !panic) return null;
  const folded = fold(frames);
  // After an abort or a panic, the user's own code is some way down.
  const limit = Math.max(
    rows,
    2 + folded.slice(0, 2 * rows).findIndex(({ frame }) => sourceLine(frame)),
  );
  const title = [
    panic ? "Panicked" : `${frames.length ? "Crashed with" : "Ended by"} ${signal}`,
    address && `at address ${address}`,
    thread && `in thread ${thread}`,
    process && `of process ${process}`,
  ];
  return (
    <Card title={title.filter(Boolean).join(" ")} hue="traces" span={12}>
      {frames.length ? (
        <table class="ranking crash">
          <tbody>
            {folded.slice(0, open ? undefined : limit).map((row) => (
              <FrameRow key={row.position} {...row} />
            ))}
          </tbody>
        </table>
      ) : (
        <Empty>
          There is no stack trace: the signal is not a crash, or the program had taken over its
          handling.
        </Empty>
      )}
      {folded.length > limit && (
        <p class="rest">
          <button type="button" onClick={toggle}>
            {open ? "Show fewer" : "Show all frames"}
          </button>
        </p>
      )}
    </Card>
  );
}

function Flames() {
  if (!facts.samples)
    return (
      <Card title="Flame graph" span={12}>
        <NotCollected part="samples" />
      </Card>
    );
  const samples = part("samples");
  const inProgram = samples.stacks.reduce((total, stack) => total + stack.cpu_ns, 0);
  const own = samples.cpu_ns - inProgram;
  const leftOut = own ? `, of which ${time(own)} in llscope's own code is left out` : "";
  return (
    <Card
      title="Flame graph"
      span={12}
      about={`${counted(samples.count, "sample")} of ${time(samples.cpu_ns)} of CPU time${leftOut}. ${FLAME_HELP}`}
    >
      {inProgram ? (
        <FlameGraph root={sampledTree()} as={time} hasInlined />
      ) : (
        <Empty>
          The run was too short for a sample. <code>--sample-rate</code> takes more.
        </Empty>
      )}
    </Card>
  );
}

export function TracesPage() {
  const calm = facts.ran ? " No crash ended the run." : " Nothing was run.";
  return (
    <>
      <Heading title="Traces">
        Source-level stacks, with inlined functions and tail calls.
        {!part("crash").signal && !part("crash").panic && calm}
      </Heading>
      <Notes topic="backtrace" />
      <Grid>
        <Crash rows={30} />
        <Flames />
      </Grid>
    </>
  );
}
