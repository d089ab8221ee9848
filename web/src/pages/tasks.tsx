// Each task and interrupt handler against its own stack.
import { part } from "../data/parts";
import { detailsOf, functionWithId, index } from "../data/profile";
import type { Task } from "../data/types";
import { bytes } from "../format";
import { Card } from "../ui/card";
import { Ranking } from "../ui/ranking";
import { Named, Num } from "../ui/text";

function Verdict({ task: { id, total_bytes, budget_bytes } }: { task: Task }) {
  const func = functionWithId(id);
  const reason = func && detailsOf(func).frames[0]?.reason;
  if (total_bytes === null) return <span class="warning">unproven{reason && `: ${reason}`}</span>;
  if (budget_bytes === null) return null;
  const spare = budget_bytes - total_bytes;
  if (spare < 0) return <span class="warning">over by {bytes(-spare)}</span>;
  return <span class="faint">fits, with {bytes(spare)} to spare</span>;
}

export function Tasks() {
  const { tasks } = part("stack");
  if (!tasks.length)
    return index.image === null ? null : (
      <p class="notes span-12">
        <code>llscope report --firmware</code> adds the image's tasks and interrupt handlers.
      </p>
    );
  const figure = (title: string, key: "worst_bytes" | "interrupt_bytes") => ({
    title,
    figure: true,
    cell: (task: Task) => <Num of={task[key]} as={bytes} />,
  });
  const name = (task: Task) => (
    <>
      <span class="badge">{task.kind}</span>
      <Named {...task} />
    </>
  );
  const budget = ({ budget_bytes }: Task) =>
    budget_bytes !== null && <Num of={budget_bytes} as={bytes} />;
  return (
    <Card
      title="Tasks and interrupt handlers"
      hue="stack"
      span={12}
      about={
        tasks.some((task) => task.total_bytes === null) && (
          <>
            <code>llscope stack --suggest-assumptions</code> writes what would prove the rest, and{" "}
            <code>--assume FILE</code> applies it.
          </>
        )
      }
    >
      <Ranking
        rows={tasks}
        limit={16}
        columns={[
          { title: "Function", cell: name },
          { title: "Verdict", cell: (task) => <Verdict task={task} /> },
          figure("Own", "worst_bytes"),
          figure("Interrupts", "interrupt_bytes"),
          { title: "Budget", figure: true, cell: budget },
        ]}
        rank={{ title: "Total", of: (task) => task.total_bytes, as: bytes }}
        empty=""
      />
    </Card>
  );
}
