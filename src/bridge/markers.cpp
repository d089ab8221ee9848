// A marker is a pass that reads the clock. Markers go straight into the lists of a manager that has
// scheduled its passes already, so they change neither the order nor any analysis's life.
#include "base/clock.h"
#include "bridge/passes.h"
#include "bridge/private_parts.hpp"
#include "bridge/support.hpp"

#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/CallGraphSCCPass.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/LoopPass.h>
#include <llvm/Analysis/RegionInfo.h>
#include <llvm/Analysis/RegionPass.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/IR/LegacyPassManagers.h>
#include <llvm/IR/Module.h>

#include <cstring>
#include <list>

using namespace llvm;

namespace {

// Most passes have nothing to finalise, and telling the observer would take longer than this.
constexpr uint64_t briefest_finalization_ns = 1000;

char marker_id;

// One manager's passes, from `skipped` on. Its list becomes: first, pass, later, pass, later.
struct Level {
    bridge_markers &markers;
    PMDataManager &manager;
    size_t skipped;
    std::vector<bridge_pass> passes; // nested managers and others' markers have no names
    std::unique_ptr<Pass> first = nullptr, later = nullptr;
    size_t next = 0, finalized = 0;
    uint32_t memo = 0;

    void reach(const Pass *marker, bridge_pass_input input);
    void finalize(const Pass *marker);
    void unmark();
};

} // namespace

struct bridge_markers {
    bridge_pass_observer observer;
    std::list<Level> levels;
    std::list<Level> retired;      // a marker cannot be freed while it is running
    const Level *sought = nullptr; // the module passes of a manager that was found while running
    const Level *last_to_finalize = nullptr;
    const MachineModuleInfo *machine_code = nullptr;
    uint64_t since = 0;
    bool running = false, inserted = false;

    Level &mark(PMDataManager &manager, size_t skipped);
    void keep_only_printer();
    void remove();
};

namespace {

void Level::reach(const Pass *marker, bridge_pass_input input) {
    const bridge_pass_observer &observer = markers.observer;
    uint64_t now = clock_ns();
    if (markers.running)
        observer.end(observer.user, false, now);
    // A manager abandons a loop that has been deleted, so the count starts afresh.
    next = marker == first.get() ? 0 : next + 1;
    markers.running = next < passes.size() && passes[next].name.bytes;
    input.machine_code = markers.machine_code;
    input.memo = next ? memo : 0;
    if (markers.running)
        observer.begin(observer.user, &passes[next], &input, now);
    memo = input.memo;
    if (this == markers.sought && next == passes.size())
        markers.keep_only_printer();
}

// Passes are finalised from last to first. The assembly printer writes the object then.
void Level::finalize(const Pass *marker) {
    const bridge_pass_observer &observer = markers.observer;
    uint64_t now = clock_ns();
    if (finalized && now - markers.since >= briefest_finalization_ns)
        if (bridge_pass &pass = passes[passes.size() - finalized]; pass.name.bytes)
            observer.worked(observer.user, &pass, false, markers.since, now);
    markers.since = now;
    finalized = marker == first.get() ? 0 : finalized + 1;
    if (!finalized && this == markers.last_to_finalize)
        markers.remove();
}

void Level::unmark() {
    erase_if(scheduled_passes_of(manager),
             [&](const Pass *pass) { return pass == first.get() || pass == later.get(); });
    manager.getAvailableAnalysis()->erase(&marker_id);
    forget_usage(*manager.getTopLevelManager(), first.get());
    forget_usage(*manager.getTopLevelManager(), later.get());
}

template <typename Base> class Marker : public Base {
public:
    explicit Marker(Level &level) : Base(marker_id), level(level) {}
    StringRef getPassName() const override {
        return "llscope marker";
    }
    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.setPreservesAll();
    }
    using Base::doFinalization;
    bool doFinalization(Module &) override {
        level.finalize(this);
        return false;
    }

protected:
    bool reach(bridge_pass_input input) {
        level.reach(this, input);
        return false;
    }
    bool reach(Function &function) {
        LLVMValueRef value = wrap(&function);
        return reach({wrap(function.getParent()), &value, 1});
    }

private:
    Level &level;
};

struct ModuleMarker final : Marker<ModulePass> {
    using Marker::Marker;
    bool runOnModule(Module &module) override {
        return reach({wrap(&module)});
    }
};

struct GroupMarker final : Marker<CallGraphSCCPass> {
    using Marker::Marker;
    bool runOnSCC(CallGraphSCC &group) override {
        SmallVector<LLVMValueRef, 4> functions;
        for (const CallGraphNode *node : group)
            if (node->getFunction() && !node->getFunction()->isDeclaration())
                functions.push_back(wrap(node->getFunction()));
        return reach(
            {wrap(&group.getCallGraph().getModule()), functions.data(), functions.size(), true});
    }
};

struct FunctionMarker final : Marker<FunctionPass> {
    using Marker::Marker;
    bool runOnFunction(Function &function) override {
        return reach(function);
    }
};

struct LoopMarker final : Marker<LoopPass> {
    using Marker::Marker;
    bool runOnLoop(Loop *loop, LPPassManager &) override {
        return reach(*loop->getHeader()->getParent());
    }
};

struct RegionMarker final : Marker<RegionPass> {
    using Marker::Marker;
    bool runOnRegion(Region *region, RGPassManager &) override {
        return reach(*region->getEntry()->getParent());
    }
};

std::unique_ptr<Pass> make_marker(Level &level) {
    std::unique_ptr<Pass> marker;
    switch (level.manager.getPassManagerType()) {
    case PMT_CallGraphPassManager:
        marker = std::make_unique<GroupMarker>(level);
        break;
    case PMT_FunctionPassManager:
        marker = std::make_unique<FunctionMarker>(level);
        break;
    case PMT_LoopPassManager:
        marker = std::make_unique<LoopMarker>(level);
        break;
    case PMT_RegionPassManager:
        marker = std::make_unique<RegionMarker>(level);
        break;
    default:
        marker = std::make_unique<ModuleMarker>(level);
    }
    marker->setResolver(new AnalysisResolver(level.manager));
    return marker;
}

bool is_printer(const bridge_pass &pass) {
    return StringRef(pass.name.bytes, pass.name.length).ends_with("Printer");
}

// The module passes that ran before the manager was found have one time between them.
void report_earlier(const bridge_markers &markers, ArrayRef<Pass *> passes) {
    std::string names;
    for (const Pass *pass : passes)
        if (pass->getPassID() != &marker_id)
            names.append(names.empty() ? "" : " + ").append(pass->getPassName());
    bridge_pass together = {borrow(names), BRIDGE_LEGACY, 0};
    if (!names.empty() && markers.since)
        markers.observer.worked(markers.observer.user, &together, true, markers.since, clock_ns());
}

} // namespace

Level &bridge_markers::mark(PMDataManager &manager, size_t skipped) {
    if (levels.empty()) {
        Pass *holder =
            manager.getTopLevelManager()->findAnalysisPass(&MachineModuleInfoWrapperPass::ID);
        machine_code =
            holder ? &static_cast<MachineModuleInfoWrapperPass *>(holder)->getMMI() : nullptr;
    }
    inserted = true;
    Level &level = levels.emplace_back(Level{*this, manager, skipped});
    level.first = make_marker(level);
    level.later = make_marker(level);
    auto &list = scheduled_passes_of(manager);
    std::vector<Pass *> own(list.begin() + skipped, list.end());
    level.passes.reserve(own.size());
    list.truncate(skipped);
    list.push_back(level.first.get());
    for (Pass *pass : own) {
        list.append({pass, level.later.get()});
        PMDataManager *nested = pass->getAsPMDataManager();
        bool timed = !nested && pass->getPassID() != &marker_id;
        level.passes.push_back({timed ? borrow(pass->getPassName()) : slice(), BRIDGE_LEGACY, 0});
        if (nested)
            mark(*nested, 0);
    }
    observer.meet(observer.user, level.passes.data(), level.passes.size());
    return level;
}

// Of LLVM's own passes only the assembly printer has much to finalise, so the other markers go.
void bridge_markers::keep_only_printer() {
    std::list<Level> inner;
    inner.swap(levels);
    levels.splice(levels.end(), inner,
                  find_if(inner, [&](auto &level) { return &level == sought; }));
    last_to_finalize = sought;
    for (Level &level : inner) {
        level.unmark();
        auto printer = std::find_if(level.passes.rbegin(), level.passes.rend(), is_printer);
        if (printer == level.passes.rend())
            continue;
        // Another timer's markers may have come or gone, so it is looked for in the list itself.
        auto &list = scheduled_passes_of(level.manager);
        size_t position = list.size() - 1;
        while (position && list[position]->getPassName().data() != printer->name.bytes)
            position--;
        const Level &kept = mark(level.manager, position);
        // The manager that was running then lies before all the module markers.
        if (&level == &inner.front())
            last_to_finalize = &kept;
    }
    retired.splice(retired.end(), inner);
}

void bridge_markers::remove() {
    if (running)
        observer.end(observer.user, false, clock_ns());
    for (Level &level : levels)
        level.unmark();
    retired.splice(retired.end(), levels);
    last_to_finalize = nullptr;
    sought = nullptr;
    running = false;
    since = 0;
}

bridge_markers *bridge_markers_create(bridge_pass_observer observer) {
    return new bridge_markers{observer};
}

bool bridge_markers_destroy(bridge_markers *markers) {
    std::unique_ptr<bridge_markers> owned(markers);
    owned->remove();
    return owned->inserted;
}

void bridge_markers_insert(bridge_markers *markers, LLVMPassManagerRef manager) {
    PMTopLevelManager *top = top_manager_of(manager);
    if (!top)
        return;
    for (PMDataManager *inner : inner_managers_of(*top))
        markers->mark(*inner, 0);
}

// The poll comes just before a module's first pass, and before each function's. Managers walk
// their lists by index, so what lies ahead of them can change.
void bridge_markers_seek(bridge_markers *markers) {
    if (!markers->levels.empty())
        return;
    Pass *pass = running_pass();
    if (!pass) {
        markers->since = clock_ns();
        return;
    }
    PMDataManager *functions = pass->getAsPMDataManager();
    if (!functions || functions->getPassManagerType() != PMT_FunctionPassManager)
        return;
    PMDataManager &modules = pass->getResolver()->getPMDataManager();
    ArrayRef<Pass *> list = scheduled_passes_of(modules);
    auto position = static_cast<size_t>(find(list, pass) - list.begin());
    report_earlier(*markers, list.take_front(position));
    markers->mark(*functions, 0);
    markers->sought = &markers->mark(modules, position + 1);
}

uint64_t bridge_count_instructions(LLVMValueRef function, const void *machine_code) {
    const Function &ir = *unwrap<Function>(function);
    const auto *info = static_cast<const MachineModuleInfo *>(machine_code);
    const MachineFunction *machine = info ? info->getMachineFunction(ir) : nullptr;
    return uint64_t{ir.getInstructionCount()} + (machine ? machine->getInstructionCount() : 0);
}
