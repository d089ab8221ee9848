import { MissCurve, ReuseHistogram } from "../charts/locality";
import { labelOf, part } from "../data/parts";
import {
  atLeast,
  functionNumbered,
  parsePlace,
  recordedMemory,
  systemSourceHint,
} from "../data/profile";
import type { MemoryObject } from "../data/types";
import { compact, count, type Format, percent, size } from "../format";
import { Card, Empty, Grid, Heading, NotCollected, Notes, Option, Stat, Stats } from "../ui/card";
import { type Extent, Ranking } from "../ui/ranking";
import { FunctionLink, Name, Num, SourceLine, Where, Wrapping } from "../ui/text";
import { Findings, Layouts, lineUse } from "./layouts";
import { SharedLines } from "./sharing";

type Recorded = NonNullable<ReturnType<typeof recordedMemory>>;

/** Says which cache the misses are of, and whether they are estimates. */
export function aboutMisses(memory: Recorded): string {
  const estimate = `, estimated from one line in ${count(memory.sample_lines)}`;
  return `In an LRU cache of ${size(memory.cache_bytes)}${memory.estimated ? estimate : ""}.`;
}

export function MissesStat({ href }: { href?: string }) {
  const memory = recordedMemory();
  const value = (
    <Num
      of={memory?.missed ?? null}
      as={compact}
      before={atLeast("memory") + (memory?.estimated ? "≈ " : "")}
    />
  );
  return (
    <Stat label="Cache misses" hue="memory" href={href} value={value}>
      {memory ? (
        `${percent(memory.missed, memory.touches)} of touches, at ${size(memory.cache_bytes)}`
      ) : (
        <Option part="memory" />
      )}
    </Stat>
  );
}

export function MissingLines({ memory, ...extent }: Extent & { memory: Recorded }) {
  const { lines } = part("misses");
  type Line = (typeof lines)[number];
  const name = (line: Line) => (
    <SourceLine place={parsePlace(line.place)}>
      <FunctionLink func={functionNumbered(line.function)} at={line} />
    </SourceLine>
  );
  const details = [
    { title: "Access", figure: true, cell: (line: Line) => <span class="faint">{line.kind}</span> },
    { title: "Times", figure: true, cell: (line: Line) => <Num of={line.count} /> },
    { title: "Miss rate", figure: true, cell: (line: Line) => percent(line.misses, line.touches) },
    { title: "Line use", figure: true, cell: (line: Line) => lineUse(line.line_use) },
  ];
  return (
    <Card
      title="Lines that miss most"
      hue="memory"
      about={aboutMisses(memory) + systemSourceHint}
      span={extent.brief ? 7 : 12}
      more={extent.brief && "memory"}
    >
      <Ranking
        {...extent}
        rows={lines}
        columns={[{ title: "In", cell: name }, ...(extent.brief ? details.slice(0, 1) : details)]}
        rank={{ title: "Misses", of: (line) => line.misses, as: extent.brief ? compact : count }}
        empty="No access was recorded."
        command="llscope memory --json"
      />
    </Card>
  );
}

function ObjectName({ object, all }: { object: MemoryObject; all: MemoryObject[] }) {
  const sharesLine = all.some(
    ({ file, line, column }) =>
      file === object.file && line === object.line && column !== object.column,
  );
  const name = object.name ?? object.function;
  return (
    <>
      <span class="badge">{object.kind}</span>
      {name ? (
        <Name name={name} />
      ) : (
        <span class="faint">
          {object.kind === "unknown"
            ? "memory that no recorded line allocated"
            : "allocated outside recorded code"}
        </span>
      )}{" "}
      {object.name && object.function && (
        <span class="where">
          <Wrapping text={`in ${labelOf(object.function)}`} />
        </span>
      )}{" "}
      {object.wrappers[0] && (
        <span class="where">
          <Wrapping text={`by ${labelOf(object.wrappers[0])}`} />
        </span>
      )}{" "}
      <Where place={object} column={sharesLine && !object.name ? object.column : null} />
    </>
  );
}

export function MissingObjects({ memory, ...extent }: Extent & { memory: Recorded }) {
  const figure = (
    title: string,
    key: "allocations" | "bytes" | "bytes_read" | "bytes_written",
    as = size,
  ) => ({
    title,
    figure: true,
    cell: (object: MemoryObject) => <Num of={object[key]} as={as} />,
  });
  const details = [
    figure("Allocations", "allocations", count),
    figure("Allocated", "bytes"),
    figure("Read", "bytes_read"),
    figure("Written", "bytes_written"),
    { title: "Line use", figure: true, cell: (object: MemoryObject) => lineUse(object.line_use) },
  ];
  return (
    <Card
      title="Objects that miss most"
      hue="memory"
      about="Heap objects are grouped by where they were allocated."
      span={extent.brief ? 5 : 12}
      more={extent.brief && "memory"}
    >
      <Ranking
        {...extent}
        rows={memory.objects}
        columns={[
          {
            title: "Object",
            cell: (object) => <ObjectName object={object} all={memory.objects} />,
          },
          ...(extent.brief ? [] : details),
        ]}
        rank={{
          title: "Misses",
          of: (object) => object.misses,
          as: extent.brief ? compact : count,
        }}
        empty="No object was recorded."
        command="llscope memory --json"
      />
    </Card>
  );
}

export function CurveCard({ memory, brief }: { memory: Recorded; brief?: boolean }) {
  return (
    <Card
      title={memory.estimated ? "Miss curve, estimated" : "Miss curve"}
      hue="memory"
      about="By size of a fully associative LRU cache, on log scales, with the recording machine's caches."
      more={brief && "memory"}
    >
      {memory.cold ? (
        <MissCurve memory={memory} height={brief ? 200 : 240} />
      ) : (
        <Empty>No line was touched.</Empty>
      )}
    </Card>
  );
}

function AllocationPaths({ memory }: { memory: Recorded }) {
  if (!memory.allocation_paths?.length) return null;
  const { paths } = part("paths");
  const rows = memory.allocation_paths.map((row, i) => ({ ...row, text: paths[i]?.text ?? "" }));
  const figure = (
    title: string,
    key: Exclude<keyof (typeof rows)[number], "text">,
    as: Format,
  ) => ({
    title,
    figure: true,
    cell: (row: (typeof rows)[number]) => <Num of={row[key]} as={as} />,
  });
  return (
    <Card
      title="Allocations by path"
      span={12}
      about="From the line that wanted the memory to its callers, with any other frame that tells two paths apart."
    >
      <Ranking
        rows={rows}
        columns={[
          {
            title: "Path",
            cell: ({ text }) => (
              <span class="name">
                <Wrapping text={text} />
              </span>
            ),
          },
          figure("Allocations", "allocations", count),
          figure("Peak", "peak_bytes", size),
          figure("Never freed", "unfreed_bytes", size),
          figure("Misses", "misses", count),
        ]}
        rank={{ title: "Allocated", of: (row) => row.bytes, as: size }}
        empty=""
        command="llscope memory --json"
      />
    </Card>
  );
}

function SimulatedCaches({ memory }: { memory: Recorded }) {
  if (!memory.caches) return null;
  return (
    <Card
      title="Simulated caches"
      hue="memory"
      span={12}
      about="Each level sees the misses of the one before. A fully associative cache would not have had the conflicts."
    >
      <Ranking
        rows={memory.caches}
        columns={[
          { title: "Cache", cell: (cache) => `${size(cache.bytes)}, ${cache.ways}-way` },
          {
            title: "Miss rate",
            figure: true,
            cell: (cache) => percent(cache.misses, cache.touches),
          },
          { title: "Conflicts", figure: true, cell: (cache) => <Num of={cache.conflict_misses} /> },
        ]}
        rank={{ title: "Misses", of: (cache) => cache.misses }}
        empty=""
      />
    </Card>
  );
}

function Recording({ memory }: { memory: Recorded }) {
  const bound = atLeast("memory");
  const about = bound + (memory.estimated ? "≈ " : "");
  return (
    <>
      <Stats>
        <MissesStat />
        <Stat label="Reads" value={<Num of={memory.reads} as={compact} before={bound} />}>
          <Num of={memory.bytes_read} as={size} before={about} /> in all
        </Stat>
        <Stat label="Writes" value={<Num of={memory.writes} as={compact} before={bound} />}>
          <Num of={memory.bytes_written} as={size} before={about} /> in all
        </Stat>
        <Stat label="Cold misses" value={<Num of={memory.cold} as={compact} before={about} />}>
          first touches of a {memory.line_bytes}-byte line
        </Stat>
      </Stats>
      <Grid>
        <Findings memory={memory} />
        <Layouts memory={memory} />
        <CurveCard memory={memory} />
        <Card
          title={memory.estimated ? "Reuse distance, estimated" : "Reuse distance"}
          about={`Other lines touched between two touches of one. Solid bars miss at ${size(memory.cache_bytes)}.`}
        >
          <ReuseHistogram memory={memory} />
        </Card>
        <MissingLines memory={memory} />
        <MissingObjects memory={memory} />
        <AllocationPaths memory={memory} />
        <SimulatedCaches memory={memory} />
        <SharedLines memory={memory} />
      </Grid>
    </>
  );
}

export function MemoryPage() {
  const memory = recordedMemory();
  return (
    <>
      <Heading title="Memory">
        What was read and written, and how soon each cache line was used again.
      </Heading>
      <Notes topic="memory" />
      {memory?.unrecorded_text && <p class="notes">{memory.unrecorded_text}</p>}
      {memory ? <Recording memory={memory} /> : <NotCollected part="memory" />}
    </>
  );
}
