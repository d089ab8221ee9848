// Where a call through a pointer may go.
import { functionNumbered, possibleTargets } from "../data/profile";
import type { Possible } from "../data/types";
import { count, counted } from "../format";
import { FunctionLink, Name } from "./text";

export function PossibleTargets({ call, limit }: { call: Possible; limit: number }) {
  if (call.possible === null) return <span class="faint">possible targets unknown</span>;
  const named = possibleTargets(call).slice(0, limit);
  return (
    <span class="possible">
      {counted(call.possible, "possible target")}
      {named.map((target, i) => {
        const func = functionNumbered(target.function);
        return [
          i ? ", " : ": ",
          func ? (
            <FunctionLink key={target} func={func} />
          ) : (
            <Name key={target} name={target.label} />
          ),
        ];
      })}
      {call.possible > named.length && ` and ${count(call.possible - named.length)} more`}
      {call.open && ", and any that unseen code supplies"}
    </span>
  );
}
