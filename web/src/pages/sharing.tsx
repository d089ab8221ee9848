// Cache lines that several threads wrote.
import type { ComponentChildren } from "preact";
import { labelOf } from "../data/parts";
import { fileLabel, functionWithId } from "../data/profile";
import type { Memory } from "../data/types";
import { placeText } from "../format";
import { linkToFunction } from "../route";
import { Card } from "../ui/card";
import { Ranking } from "../ui/ranking";
import { Name, Num, Where } from "../ui/text";

type Line = Memory["shared_lines"][number];

const LISTED = 3;

/** Those with the same key are one. */
function FirstFew({ items }: { items: [key: string, item: ComponentChildren][] }) {
  const distinct = new Map(items);
  const more = [...distinct.keys()].slice(LISTED);
  return (
    <>
      {[...distinct.values()].slice(0, LISTED).map((item, i) => [i ? ", " : "", item])}{" "}
      {more.length > 0 && (
        <span class="where" title={more.join(", ")}>
          and {more.length} more
        </span>
      )}
    </>
  );
}

function contents({ sites, objects }: Line) {
  const fields = sites.flatMap(({ type, field }) =>
    type && field ? `${labelOf(type)}.${field}` : [],
  );
  const names = fields.length
    ? fields
    : objects.map((object) => labelOf(object.name ?? "") || placeText(object, fileLabel));
  return (
    <FirstFew
      items={names.filter(Boolean).map((name) => [name, <Name key={name} name={name} />])}
    />
  );
}

function writers({ sites }: Line) {
  const link = (site: Line["sites"][number]) => {
    const func = functionWithId(site.function_id);
    return (
      <a href={func && linkToFunction(func, site)}>
        <Where place={site} />
      </a>
    );
  };
  const placed = sites.filter((site) => site.line);
  return <FirstFew items={placed.map((site) => [placeText(site, fileLabel), link(site)])} />;
}

export function SharedLines({ memory }: { memory: Memory }) {
  if (!memory.shared_lines.length) return null;
  return (
    <Card
      title="Cache lines that several threads wrote"
      span={12}
      about="Sharing is false where no two threads wrote the same bytes, so padding ends it. Contended writes are those of all but the line's busiest thread."
    >
      <Ranking
        rows={memory.shared_lines}
        columns={[
          {
            title: "Line",
            cell: (line) => (
              <>
                <span class="badge" title={line.address}>
                  {line.false_sharing ? "false" : "true"} sharing
                </span>
                {contents(line)}
              </>
            ),
          },
          { title: "Written at", cell: writers },
          { title: "Threads", figure: true, cell: (line) => <Num of={line.threads.length} /> },
          { title: "Writes", figure: true, cell: (line) => <Num of={line.writes} /> },
        ]}
        rank={{ title: "Contended", of: (line) => line.contended_writes }}
        empty=""
        command="llscope memory --json"
      />
    </Card>
  );
}
