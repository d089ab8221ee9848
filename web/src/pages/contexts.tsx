// The flame graph of a counted cost, from calling contexts.
import { useMemo } from "preact/hooks";
import { FLAME_HELP, FlameGraph } from "../charts/flame";
import { bottomUp, topDown } from "../data/flames";
import { part } from "../data/parts";
import { facts, index, recordedMemory } from "../data/profile";
import { count, size } from "../format";
import { change, route } from "../route";
import { Card, Empty, NotCollected } from "../ui/card";

const TITLE = "Cost by path of calls";

interface ChoiceProps {
  /** Its key in the address. */
  name: string;
  options: string[];
  chosen: string;
}

function Choice({ name, options, chosen }: ChoiceProps) {
  const choose = (option: string) => change({ [name]: option, zoom: "" });
  return (
    <span class="choice">
      {options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === chosen}
          onClick={() => choose(option)}
        >
          {option.replace("_", " ")}
        </button>
      ))}
    </span>
  );
}

function describe(key: string, isBottomUp: boolean): string {
  const memory = key === "misses" ? recordedMemory() : null;
  return [
    isBottomUp
      ? "Each function's own cost, with the callers that it was spent for below it."
      : "Each function with all that it called.",
    memory &&
      `Misses ${memory.estimated ? "are estimated, for" : "of"} a cache of ${size(memory.cache_bytes)}.`,
    index.partial.contexts && "Part of the run has no contexts.",
    "A recursive call is charged to the earlier frame.",
    FLAME_HELP,
  ]
    .filter(Boolean)
    .join(" ");
}

export function ContextFlames() {
  const { costs } = part("contexts");
  const cost = costs.find(({ key }) => key === route.query.get("cost")) ?? costs[0];
  const isBottomUp = route.query.get("from") === "bottom-up";
  const root = useMemo(
    () => cost && (isBottomUp ? bottomUp : topDown)(cost.own),
    [cost, isBottomUp],
  );
  if (!cost || !root)
    return (
      <Card title={TITLE} span={12}>
        {facts.contexts ? <Empty>There are no contexts.</Empty> : <NotCollected part="contexts" />}
      </Card>
    );
  return (
    <Card
      title={TITLE}
      span={12}
      about={describe(cost.key, isBottomUp)}
      tools={
        <>
          <Choice name="cost" options={costs.map(({ key }) => key)} chosen={cost.key} />
          <Choice
            name="from"
            options={["top-down", "bottom-up"]}
            chosen={isBottomUp ? "bottom-up" : "top-down"}
          />
        </>
      }
    >
      {root.total ? (
        <FlameGraph key={root} root={root} as={cost.key === "allocated_bytes" ? size : count} />
      ) : (
        <Empty>The run had none.</Empty>
      )}
    </Card>
  );
}
