// What a frame holds, drawn to scale.
import { sum } from "d3-array";
import type { Details, Frame, Func } from "../data/types";
import { bytes, count, counted } from "../format";
import { Empty } from "../ui/card";
import { Num } from "../ui/text";

const NAMED_LOCALS = 4;
const MOST_PIXELS_A_BYTE = 4;

function partsOf(frame: Frame, details: Details) {
  const apart = details.locals.filter((local) => local.offset !== null).slice(0, NAMED_LOCALS);
  const rest = (frame.local_bytes ?? 0) - sum(apart, (local) => local.bytes);
  // Locals are named only where their sizes fit the room that the frame has for them.
  const named = rest < 0 ? [] : apart;
  return [
    { name: "return address", tone: "return", bytes: frame.return_bytes },
    { name: "saved registers", tone: "saved", bytes: frame.saved_bytes },
    ...named.map(({ name, bytes }, i) => ({
      name: name ?? "(unnamed)",
      tone: `local local-${i}`,
      bytes,
    })),
    {
      name: named.length ? "other locals" : "locals",
      tone: "locals",
      bytes: rest < 0 ? frame.local_bytes : rest,
    },
    { name: "spills", tone: "spills", bytes: frame.spill_bytes },
    { name: "outgoing arguments", tone: "outgoing", bytes: frame.outgoing_bytes },
    { name: "realignment, at worst", tone: "realignment", bytes: frame.realign_bytes },
    { name: "padding", tone: "padding", bytes: frame.padding_bytes },
  ].filter((part) => part.bytes);
}

export function FrameChart({ func, details }: { func: Func; details: Details }) {
  const [frame] = details.frames;
  const total = func.frame_bytes;
  if (!frame)
    return (
      <Empty>
        Its frame was not measured. <code>llscope stack FILE</code> does that.
      </Empty>
    );
  if (total === null)
    return (
      <Empty>
        Only LLVM's figure is known, which is too low: <Num of={frame.llvm_bytes} as={bytes} />.
      </Empty>
    );
  if (func.prebuilt_in) return <Empty>Its machine code does not say what it holds.</Empty>;
  const parts = partsOf(frame, details);
  const sharing = details.locals.filter((local) => local.offset === null).length;
  return (
    <>
      <div class="frame">
        <div
          class="slots"
          style={{ "--tallest": `${total * MOST_PIXELS_A_BYTE}px` }}
          role="img"
          aria-label={`A frame of ${count(total)} bytes`}
        >
          {parts.map((part) => (
            <i
              key={part}
              class={`part-${part.tone}`}
              title={part.name}
              style={{ flexGrow: part.bytes ?? 0 }}
            />
          ))}
        </div>
        <ul>
          {parts.map((part) => (
            <li key={part}>
              <i class={`part-${part.tone}`} />
              <span class={part.tone.startsWith("local ") ? "name" : ""}>{part.name}</span>
              <Num of={part.bytes} as={bytes} />
            </li>
          ))}
        </ul>
      </div>
      <p class="rest">
        <span>
          LLVM's own figure is <Num of={frame.llvm_bytes} as={bytes} />.
          {func.dynamic && " It grows at run time."}
          {!!frame.red_zone_bytes && ` ${bytes(frame.red_zone_bytes)} lie in the red zone.`}
          {sharing > 0 && ` ${counted(sharing, "local shares", "locals share")} another's place.`}
        </span>
      </p>
    </>
  );
}
