// Memory by type and field, and what could be changed.
import { LayoutChart, toneOf } from "../charts/layout";
import { labelOf, part } from "../data/parts";
import { parsePlace } from "../data/profile";
import type { Field, Figure, Layout, Memory } from "../data/types";
import { count, counted, percent, placeText } from "../format";
import { change, linkHere, linkTo, route } from "../route";
import { Card, Empty } from "../ui/card";
import { Ranking } from "../ui/ranking";
import { Named, Num, SourceLine, Wrapping } from "../ui/text";

export const lineUse = (used: Figure) => (
  <Num of={used} as={(value) => percent(value, 1)} unknown="It loaded no line that was watched" />
);

export function Findings({ memory }: { memory: Memory }) {
  if (!memory.findings.length) return null;
  return (
    <Card title="What to change" hue="memory" span={12}>
      <ul class="findings">
        {memory.findings.map((finding) => (
          <li key={finding}>
            <p>
              {finding.text}{" "}
              {finding.type_id && (
                <a
                  class="more"
                  href={linkTo("memory", { type: finding.type_id, to: "types-that-miss" })}
                >
                  See its layout
                </a>
              )}
            </p>
            <SourceLine place={parsePlace(finding.place)}>
              <span class="badge">
                <Num of={finding.misses} />{" "}
                {finding.kind === "false_sharing" ? "contended writes" : "misses"}
              </span>
              <Named
                id={finding.function_id}
                name={finding.function}
                at={parsePlace(finding.place)}
              />
            </SourceLine>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function FieldTable({ layout }: { layout: Layout }) {
  const figure = (title: string, key: "reads" | "writes") => ({
    title,
    figure: true,
    cell: (field: Field) => <Num of={field[key]} />,
  });
  const name = (field: Field) => (
    <>
      <span class="name" title={field.name}>
        <Wrapping text={field.name} />
      </span>{" "}
      <span class="where" title={field.declared ?? undefined}>
        {field.declared?.replace(/<.{24,}>/s, "<…>")}
      </span>{" "}
      {toneOf(field, layout) === "unread" && <span class="badge">never read</span>}
    </>
  );
  const offset = (field: Field) => count(field.offset) + (field.bits ? `.${field.bit_offset}` : "");
  return (
    <Ranking
      key={layout.id}
      limit={16}
      rows={layout.fields.toSorted((a, b) => a.offset - b.offset)}
      columns={[
        { title: "Field", cell: name },
        { title: "Offset", figure: true, cell: offset },
        figure("Reads", "reads"),
        figure("Writes", "writes"),
      ]}
      rank={{ title: "Misses", of: (field) => field.misses }}
      empty=""
    />
  );
}

function aboutLayout(layout: Layout): string {
  const doubt = layout.other_reads && layout.fields.some((field) => !field.reads);
  return [
    `${counted(layout.bytes, "byte")}${layout.file ? `, from ${placeText(layout)}` : ""}.`,
    layout.nested_accesses
      ? `${count(layout.nested_accesses)} accesses are within other types.`
      : "",
    doubt
      ? `Its objects had ${counted(layout.other_reads ?? 0, "other read")}, which may be of fields that seem never read.`
      : "",
  ].join(" ");
}

export function Layouts({ memory }: { memory: Memory }) {
  const { layouts } = part("layouts");
  const wanted = route.query.get("type");
  if (!memory.types) return null;
  const chosen = layouts.find((layout) => layout.id === (wanted ?? memory.types?.[0]?.id));
  const untyped = percent(memory.untyped_accesses ?? 0, memory.reads + memory.writes);
  const advice = memory.modules_without_types ? " Types need full debug info, as from -g." : "";
  const choose = (event: Event, id: string) => {
    event.preventDefault();
    change({ type: id });
  };
  return (
    <>
      <Card
        title="Types that miss most"
        hue="memory"
        span={chosen ? 5 : 12}
        about={`${untyped} of the accesses have no type.${advice}`}
      >
        <Ranking
          rows={memory.types}
          columns={[
            {
              title: "Type",
              cell: ({ id }) => (
                <a
                  class="name"
                  href={linkHere({ type: id })}
                  title={id}
                  aria-current={id === chosen?.id}
                  onClick={(event) => choose(event, id)}
                >
                  <Wrapping text={labelOf(id)} />
                </a>
              ),
            },
            { title: "Line use", figure: true, cell: (type) => lineUse(type.line_use) },
          ]}
          rank={{ title: "Misses", of: (type) => type.misses }}
          empty="No access has a type."
          command="llscope memory --json"
        />
      </Card>
      {chosen ? (
        <Card
          title={`Layout of ${labelOf(chosen.id)}`}
          hue="memory"
          span={7}
          about={aboutLayout(chosen)}
        >
          <LayoutChart layout={chosen} lineBytes={memory.line_bytes} />
          <FieldTable layout={chosen} />
        </Card>
      ) : (
        wanted && (
          <Card title="Layout" span={12}>
            <Empty>
              The report had no room for it. <code>llscope layout</code> draws any type.
            </Empty>
          </Card>
        )
      )}
    </>
  );
}
