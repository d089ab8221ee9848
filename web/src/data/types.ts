// The parts that src/output/view/report*.c writes, with the keys that the page reads. Unknown is
// null. test/types.test.mjs checks these types against real reports.

export type Figure = number | null;

export interface Func {
  number: number;
  id: string;
  name: string;
  /** Without its arguments, so the same for all instances of a template. */
  brief: string;
  label: string;
  symbol: string;
  file: string | null;
  line: Figure;
  system: boolean | null;
  external: boolean;
  recorded: boolean;
  frame_bytes: Figure;
  dynamic: boolean | null;
  worst_bytes: Figure;
  known_bytes: Figure;
  next: Figure;
  cycle: Figure;
  /** Its deepest path has only direct calls, so the known depth is a lower bound. */
  direct: boolean | null;
  prebuilt_in: string | null;
  jit: boolean | null;
  removed: boolean | null;
  /** False for a library's function that is here only because a deepest path goes through it. */
  listed: boolean;
  calls: Figure;
  instructions: Figure;
  accesses: Figure;
  misses: Figure;
  compile_ns: Figure;
  cpu_ns: Figure;
  total_instructions: Figure;
}

/** A figure that each Func has under `key`. */
export interface Metric {
  key: string;
  heading: string;
  is_time: boolean;
  collectors: { name: string; missing: boolean }[];
}

export interface Edge {
  caller: Figure;
  callee: number;
  count: Figure;
  indirect: boolean;
}

export type Topic = "stack" | "calls" | "memory" | "backtrace" | "passes";

export interface Index {
  listed_rows: number;
  piece_lines: number;
  source_omitted: boolean;
  can_run: boolean;
  facts: {
    llscope_version: string;
    llvm_version: string;
    ran: number;
    inlined: number;
    calls: number;
    blocks: number;
    memory: number;
    samples?: number;
    contexts?: Figure;
    build?: Figure;
    cache_bytes?: Figure;
    l2_cache_bytes?: Figure;
    l3_cache_bytes?: Figure;
  };
  /** Whether sums over the run are only lower bounds. */
  partial: Record<"calls" | "blocks" | "memory" | "contexts", Figure>;
  deepest: Figure;
  instrumented: boolean;
  command: string | null;
  crashes: (Place & {
    thread: number;
    process: number;
    command: string | null;
    signal: string;
    function: string | null;
  })[];
  notes: { topic: Topic | "all"; text: string }[];
  modules: { name: string; triple: string | null; has_main: boolean }[];
  image: string | null;
  files: string[];
  sources: { file: string; ambiguous: boolean }[];
  passes: { name: string; phase: string; self_ns: number }[];
  functions: Func[];
  edges: Edge[];
}

export interface Position {
  block: number;
  instruction: number;
}

export interface Place {
  file: string | null;
  line: Figure;
}

export interface Location extends Place {
  id: number;
  name: string | null;
  inlined_at: Figure;
  system: boolean;
}

export interface Accesses extends Position {
  place: string;
  kind: string;
  count: number;
  touches: number;
  misses: number;
}

/** Where a call through a pointer may go. */
export interface Possible {
  open: boolean | null;
  possible: Figure;
  target_list: Figure;
}

export interface CallSite extends Position, Possible {
  callee: Figure;
  observed: [callee: number, count: number][] | null;
}

export interface Frame {
  llvm_bytes: Figure;
  return_bytes: Figure;
  saved_bytes: Figure;
  local_bytes: Figure;
  spill_bytes: Figure;
  outgoing_bytes: Figure;
  realign_bytes: Figure;
  red_zone_bytes: Figure;
  padding_bytes: Figure;
  reason: string | null;
  assumed: boolean;
}

/** All that one pass said of one loop or line. */
export interface Decision extends Place {
  what: string;
  why: string | null;
  missed: boolean;
  executed: Figure;
}

export interface Details {
  frames: Frame[];
  locals: { name: string | null; offset: Figure; bytes: number }[];
  definitions: { ir: string }[];
  blocks: { name: string; count: Figure; instructions: string[]; locations: Figure[] }[];
  locations: Location[];
  accesses: Accesses[];
  calls: CallSite[];
  /** From there on, the rest of the block ran this often. */
  stretches: (Position & { count: number })[];
  faults: Position[];
  remarks: Decision[];
  passes: { kind: number; ns: number; runs: number }[];
}

/** It stands for all the sites of its line that are alike. */
export interface IndirectSite extends Position, Possible {
  function: number;
  place: string;
  sites: number;
  count: Figure;
  observed: { function: number; count: number }[];
}

export interface Task {
  id: string;
  name: string;
  kind: string;
  worst_bytes: Figure;
  interrupt_bytes: Figure;
  total_bytes: Figure;
  budget_bytes: Figure;
}

export interface MemoryObject extends Place {
  kind: string;
  name: string | null;
  function: string | null;
  column: Figure;
  allocations: Figure;
  bytes: Figure;
  bytes_read: number;
  bytes_written: number;
  misses: number;
  wrappers: string[];
  line_use: Figure;
}

export interface Field {
  name: string;
  declared: string | null;
  offset: number;
  bytes: number;
  bit_offset: Figure;
  bits: Figure;
  reads: number;
  writes: number;
  misses: number;
}

export interface Layout extends Place {
  id: string;
  name: string;
  bytes: number;
  fields: Field[];
  holes: { offset: number; bytes: number }[];
  nested_accesses: number;
  other_reads: Figure;
}

interface Finding {
  kind: string;
  text: string;
  misses: number;
  function: string;
  function_id: string;
  place: string;
  type_id: string | null;
}

export interface Memory {
  line_bytes: number;
  cache_bytes: number;
  estimated: boolean;
  sample_lines: number;
  reads: number;
  writes: number;
  bytes_read: number;
  bytes_written: number;
  cold: number;
  reuse: { min: number; max: number; count: number }[];
  misses: { cache_bytes: number; count: number }[];
  objects: MemoryObject[];
  types: { id: string; misses: number; line_use: Figure }[] | null;
  untyped_accesses: Figure;
  modules_without_types: Figure;
  caches:
    | { bytes: number; ways: number; touches: number; misses: number; conflict_misses: number }[]
    | null;
  findings: Finding[];
  allocation_paths:
    | {
        allocations: number;
        bytes: number;
        peak_bytes: Figure;
        unfreed_bytes: Figure;
        misses: Figure;
      }[]
    | null;
  unrecorded_text: string | null;
  shared_lines: {
    address: string;
    false_sharing: boolean;
    writes: number;
    contended_writes: number;
    threads: unknown[];
    sites: (Place & { function_id: string | null; type: string | null; field: string | null })[];
    objects: (Place & { name: string | null })[];
  }[];
}

export interface CrashFrame extends Place {
  function: string | null;
  function_id: string | null;
  kind: "physical" | "inlined" | "tail" | "gap";
  library: string | null;
  address: string | null;
  frame_bytes: Figure;
  note: string | null;
}

export interface Samples {
  count: number;
  cpu_ns: number;
  frames: (Place & {
    position: number;
    kind: CrashFrame["kind"];
    function: Figure;
    key: string | null;
    name: string | null;
    library: string | null;
  })[];
  stacks: { id: number; parent: Figure; frame: number; cpu_ns: number }[];
}

export interface Passes {
  wall_ns: Figure;
  optimize_ns: Figure;
  codegen_ns: Figure;
  unchanged_ns: Figure;
  repeats: Figure;
  passes: { name: string; phase: string; self_ns: number; runs: number }[];
  functions: { id: string; name: string; self_ns: number }[];
  pairs: { pass: string; phase: string; function: string; function_id: string; self_ns: number }[];
  files: { name: string; wall_ns: number }[];
  frontend_ns: Figure;
  headers: { file: string; total_ns: number; included_by: { file: string }[] }[] | null;
  templates: { name: string; total_ns: number; count: number }[] | null;
}

export interface Parts {
  index: Index;
  metrics: { metrics: Metric[] };
  stack: {
    peak_bytes: Figure;
    peak_instrumented: boolean | null;
    reached_bytes: Figure;
    reached_exact: boolean | null;
    threads: {
      thread: number;
      function: string | null;
      function_id: string | null;
      peak_bytes: Figure;
    }[];
    tasks: Task[];
  };
  calls: {
    indirect: IndirectSite[];
    lines: (Place & { function: number; instructions: number })[] | null;
  };
  targets: { lists: { id: number; targets: { function: number; label: string }[] }[] };
  inlined: {
    texts: Record<number, { name?: string | null; file?: string | null }>;
    copies: [holder: number, name: number, file: number, line: number][];
  };
  /** A label for each of the memory's allocation_paths. */
  paths: { paths: { text: string }[] };
  memory: Memory | { reads: null };
  misses: { lines: (Accesses & { function: number; line_use: Figure })[] };
  layouts: { layouts: Layout[] };
  crash: {
    signal: string | null;
    address: string | null;
    thread: Figure;
    process: Figure;
    panic: boolean;
    exit_status: Figure;
    frames: CrashFrame[];
  };
  samples: Samples;
  /** By context. Context 0 is the root, and a parent comes before its children. */
  contexts: { parents: number[]; functions: number[]; costs: { key: string; own: number[] }[] };
  passes: Passes;
  remarks: { missed: (Decision & { function: string; function_id: string })[] | null };
  [name: `functions-${number}`]: Record<number, Details>;
  [name: `source-${number}-${number}`]: string[];
}
