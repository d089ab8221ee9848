import { MissCurve, ReuseHistogram } from "../charts/locality";
import { part } from "../data/parts";
import { atLeast, functionNumbered, parsePlace, recordedMemory } from "../data/profile";
import type { MemoryObject } from "../data/types";
import { compact, count, percent, placeText, size } from "../format";
import { linkTo } from "../route";
import { Card, Empty, Grid, Heading, NotCollected, Notes, Option, Stat, Stats } from "../ui/card";
import { type Extent, Ranking } from "../ui/ranking";
import { FunctionLink, Named, Num, Snippet, Where } from "../ui/text";
import { Findings, Layouts, lineUse } from "./layouts";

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
  const place = (line: Line) => parsePlace(line.place);
  const name = (line: Line) => (
    <>
      <FunctionLink func={functionNumbered(line.function)} at={line} />{" "}
      <Where place={place(line)} />
    </>
  );
  const details = [
    { title: "Access", width: 70, cell: (line: Line) => <span class="faint">{line.kind}</span> },
    { title: "Times", width: 120, cell: (line: Line) => <Num of={line.count} /> },
    { title: "Miss rate", width: 84, cell: (line: Line) => percent(line.misses, line.touches) },
    { title: "Line use", width: 76, cell: (line: Line) => lineUse(line.line_use) },
  ];
  return (
    <Card
      title="Lines that miss most"
      hue="memory"
      about={aboutMisses(memory)}
      span={extent.brief ? 7 : 12}
      more={extent.brief ? linkTo("memory") : undefined}
    >
      <Ranking
        {...extent}
        rows={lines}
        columns={[
          { title: "In", cell: name },
          {
            title: "Source",
            portion: extent.brief ? 52 : 38,
            cell: (line) => <Snippet place={place(line)} />,
          },
          ...(extent.brief ? [] : details),
        ]}
        rank={{ title: "Misses", of: (line) => line.misses, as: extent.brief ? compact : count }}
        empty="No access was recorded."
        command="llscope memory --json"
      />
    </Card>
  );
}

function ObjectName({ object }: { object: MemoryObject }) {
  const name = object.name ?? object.function;
  return (
    <>
      <span class="badge">{object.kind}</span>
      {name && <Named id={null} name={name} />}{" "}
      {object.name && object.function && <span class="where">in {object.function}</span>}{" "}
      {object.wrappers.length > 0 && <span class="where">by {object.wrappers[0]}</span>}{" "}
      <Where place={object} />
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
    width: 104,
    cell: (object: MemoryObject) => <Num of={object[key]} as={as} />,
  });
  const details = [
    figure("Allocations", "allocations", count),
    figure("Allocated", "bytes"),
    figure("Read", "bytes_read"),
    figure("Written", "bytes_written"),
    { title: "Line use", width: 76, cell: (object: MemoryObject) => lineUse(object.line_use) },
  ];
  return (
    <Card
      title="Objects that miss most"
      hue="memory"
      about="Heap objects are grouped by where they were allocated."
      span={extent.brief ? 5 : 12}
      more={extent.brief ? linkTo("memory") : undefined}
    >
      <Ranking
        {...extent}
        rows={memory.objects}
        columns={[
          { title: "Object", cell: (object) => <ObjectName object={object} /> },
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
      more={brief ? linkTo("memory") : undefined}
    >
      {memory.cold ? (
        <MissCurve memory={memory} height={brief ? 200 : 240} />
      ) : (
        <Empty>No line was touched.</Empty>
      )}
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
          { title: "Miss rate", width: 84, cell: (cache) => percent(cache.misses, cache.touches) },
          { title: "Conflicts", width: 120, cell: (cache) => <Num of={cache.conflict_misses} /> },
        ]}
        rank={{ title: "Misses", of: (cache) => cache.misses }}
        empty=""
      />
    </Card>
  );
}

function SharedLines({ memory }: { memory: Recorded }) {
  if (!memory.shared_lines.length) return null;
  return (
    <Card
      title="Cache lines that several threads wrote"
      span={12}
      about="Sharing is false where no two threads wrote the same bytes, so padding ends it."
    >
      <Ranking
        rows={memory.shared_lines}
        columns={[
          {
            title: "Line",
            cell: (line) => (
              <>
                <span class="badge">{line.false_sharing ? "false" : "true"} sharing</span>
                <span class="name">{line.address}</span>
              </>
            ),
          },
          {
            title: "Written at",
            cell: (line) => (
              <span class="where">
                {[...new Set(line.sites.map((site) => placeText(site)))].join(", ")}
              </span>
            ),
          },
          { title: "Threads", width: 80, cell: (line) => <Num of={line.threads.length} /> },
        ]}
        rank={{ title: "Writes", of: (line) => line.writes }}
        empty=""
        command="llscope memory --json"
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
