// The front end's time, by header and by template.
import { part } from "../data/parts";
import { time } from "../format";
import { Card } from "../ui/card";
import { Ranking } from "../ui/ranking";
import { Num } from "../ui/text";

const totalTime = { title: "Time", of: (row: { total_ns: number }) => row.total_ns, as: time };
const COMMAND = "llscope passes --json";

function Files({ files }: { files: { file: string }[] }) {
  return (
    <span class="name" title={files.map(({ file }) => file).join(", ")}>
      {files.map(({ file }) => file.split("/").slice(-2).join("/")).join(", ")}
    </span>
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
            { title: "Header", cell: (header) => <Files files={[header]} /> },
            { title: "Included by", cell: (header) => <Files files={header.included_by} /> },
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
                  {name}
                </span>
              ),
            },
            { title: "Times", width: 80, cell: (template) => <Num of={template.count} /> },
          ]}
          rank={totalTime}
          empty="No template was instantiated."
          command={COMMAND}
        />
      </Card>
    </>
  );
}
