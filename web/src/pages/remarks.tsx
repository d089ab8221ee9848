// What the optimiser missed, where it matters most.
import { part } from "../data/parts";
import { facts } from "../data/profile";
import { compact } from "../format";
import { Card } from "../ui/card";
import { Ranking } from "../ui/ranking";
import { Named, Where, Wrapping } from "../ui/text";

export function MissedOptimisations() {
  const { missed } = part("remarks");
  if (!missed) return null;
  return (
    <Card
      title="Missed optimisations"
      span={12}
      about={
        facts.blocks
          ? "By the IR instructions that the loop or line executed."
          : "They are not ranked, since no blocks were counted."
      }
    >
      <Ranking
        rows={missed}
        columns={[
          { title: "What", cell: ({ what }) => <Wrapping text={what} /> },
          {
            title: "Where",
            cell: (row) => (
              <>
                <Named id={row.function_id} name={row.function} at={row} /> <Where place={row} />
              </>
            ),
          },
          { title: "LLVM's reason", cell: ({ why }) => <span class="reason">{why}</span> },
        ]}
        rank={{ title: "Executed", of: (row) => row.executed, as: compact }}
        empty="The optimiser missed nothing."
        command="llscope remarks --json"
      />
    </Card>
  );
}
