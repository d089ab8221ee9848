// The front end's time, by header and by template.
import { part } from "../data/parts";
import { time } from "../format";
import { Card } from "../ui/card";
import { Ranking } from "../ui/ranking";
import { FileName, Num, Wrapping } from "../ui/text";

const totalTime = { title: "Time", of: (row: { total_ns: number }) => row.total_ns, as: time };
const COMMAND = "llscope passes --json";

function Includers({ files: [first, ...others] }: { files: { file: string }[] }) {
  return (
    <>
      {first && <FileName file={first.file} />}{" "}
      {others.length > 0 && (
        <span class="where" title={others.map(({ file }) => file).join(", ")}>
          and {others.length} more
        </span>
      )}
    </>
  );
}

export function FrontendCards() {
  const { headers, templates } = part("passes");
  if (!headers || !templates) return null;
  return (
    <>
      <Card title="By header" about="With all that it includes and instantiates.">
        <Ranking
          rows={headers}
          columns={[
            { title: "Header", cell: (header) => <FileName file={header.file} /> },
            { title: "Included by", cell: (header) => <Includers files={header.included_by} /> },
          ]}
          rank={totalTime}
          empty="No header was read."
          command={COMMAND}
        />
      </Card>
      <Card title="By template" about="All its instances, with those that they need.">
        <Ranking
          rows={templates}
          columns={[
            {
              title: "Template",
              cell: ({ name }) => (
                <span class="name" title={name}>
                  <Wrapping text={name} />
                </span>
              ),
            },
            { title: "Times", figure: true, cell: (template) => <Num of={template.count} /> },
          ]}
          rank={totalTime}
          empty="No template was instantiated."
          command={COMMAND}
        />
      </Card>
    </>
  );
}
