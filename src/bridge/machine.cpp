// The assembly printer sends every context's diagnostic handler an "InstructionCount" remark that
// leads to the finished machine function. Nothing is switched on, so the code is unchanged.
#include "bridge/machine.h"
#include "base/clock.h"
#include "bridge/private_parts.hpp"
#include "bridge/support.hpp"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineOptimizationRemarkEmitter.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/Instructions.h>
#include <llvm/MC/MCSymbol.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace {

std::vector<bridge_stack_object> stack_objects(const MachineFrameInfo &frame) {
    std::vector<bridge_stack_object> objects;
    for (int index = frame.getObjectIndexBegin(); index < frame.getObjectIndexEnd(); index++) {
        // A scalable object's offset and size are not in bytes.
        if (frame.isDeadObjectIndex(index) || frame.isVariableSizedObjectIndex(index) ||
            frame.getStackID(index) != TargetStackID::Default)
            continue;
        bool saved = any_of(frame.getCalleeSavedInfo(), [&](const CalleeSavedInfo &info) {
            return !info.isSpilledToReg() && info.getFrameIdx() == index;
        });
        objects.push_back(
            {frame.getObjectOffset(index), static_cast<uint64_t>(frame.getObjectSize(index)),
             wrap(frame.getObjectAllocation(index)), frame.isSpillSlotObjectIndex(index), saved,
             frame.isFixedObjectIndex(index)});
    }
    return objects;
}

bool has_scalable_objects(const MachineFrameInfo &frame) {
    for (int index = frame.getObjectIndexBegin(); index < frame.getObjectIndexEnd(); index++)
        if (!frame.isDeadObjectIndex(index) && frame.getStackID(index) != TargetStackID::Default)
            return true;
    return false;
}

StringRef symbol_of(const MachineOperand &operand) {
    if (operand.isGlobal() && operand.getGlobal()->getValueType()->isFunctionTy())
        return operand.getGlobal()->getName();
    if (operand.isSymbol())
        return operand.getSymbolName();
    return operand.isMCSymbol() ? operand.getMCSymbol()->getName() : StringRef();
}

bridge_machine_call describe(const MachineInstr &call) {
    StringRef symbol;
    for (const MachineOperand &operand : call.explicit_operands())
        symbol = symbol.empty() ? symbol_of(operand) : symbol;
    return {borrow(symbol), wrap(call.getDebugLoc().get()),
            call.isReturn(MachineInstr::IgnoreBundle)};
}

std::vector<bridge_machine_address> addresses_in(const MachineFunction &function) {
    std::vector<bridge_machine_address> addresses;
    for (const MachineBasicBlock &block : function) {
        for (const MachineInstr &instruction : block.instrs()) {
            if (instruction.isCall() || instruction.isInlineAsm() ||
                instruction.isMetaInstruction())
                continue;
            for (const MachineOperand &operand : instruction.explicit_operands())
                if (!symbol_of(operand).empty())
                    addresses.push_back({borrow(symbol_of(operand)), !operand.isGlobal()});
        }
    }
    return addresses;
}

void report(const MachineFunction &function, const bridge_codegen_observer &observer) {
    bridge_machine_function facts = {};
    facts.finished_ns = clock_ns();
    std::vector<bridge_machine_call> calls;
    for (const MachineBasicBlock &block : function) {
        for (const MachineInstr &instruction : block.instrs()) {
            // A stack map only marks a spot.
            if (instruction.isBundle() || instruction.getOpcode() == TargetOpcode::STACKMAP)
                continue;
            if (instruction.isCall(MachineInstr::IgnoreBundle))
                calls.push_back(describe(instruction));
            else if (instruction.isIndirectBranch(MachineInstr::IgnoreBundle))
                facts.has_indirect_branch = true;
        }
    }
    std::vector<bridge_machine_address> addresses;
    if (any_of(calls, [](const bridge_machine_call &call) { return !call.symbol.length; }))
        addresses = addresses_in(function);
    facts.addresses = addresses.data();
    facts.address_count = addresses.size();
    const MachineFrameInfo &frame = function.getFrameInfo();
    const TargetFrameLowering *lowering = function.getSubtarget().getFrameLowering();
    std::vector<bridge_stack_object> objects = stack_objects(frame);
    facts.function = wrap(&function.getFunction());
    facts.triple = function.getTarget().getTargetTriple().str().c_str();
    facts.stack_size = frame.getStackSize();
    facts.max_call_frame = frame.getMaxCallFrameSize();
    facts.max_align = frame.getMaxAlign().value();
    facts.stack_align = lowering->getStackAlign().value();
    facts.realigned = function.getSubtarget().getRegisterInfo()->hasStackRealignment(function);
    facts.variable_sized = frame.hasVarSizedObjects() || has_scalable_objects(frame);
    facts.objects = objects.data();
    facts.object_count = objects.size();
    facts.calls = calls.data();
    facts.call_count = calls.size();
    observer.function(observer.user, &facts);
}

bool is_unasked(const DiagnosticInfo &info) {
    const auto *remark = dyn_cast<DiagnosticInfoOptimizationBase>(&info);
    return remark && (!remark->isEnabled() || (remark->isVerbose() && !remark->getHotness()));
}

class Observer final : public DiagnosticHandler {
public:
    Observer(LLVMContext &context, bridge_codegen_observer observer)
        : hides(hides_remarks(context)), next(context.getDiagnosticHandler()), observer(observer) {}
    Observer(const Observer &) = delete;
    Observer &operator=(const Observer &) = delete;
    ~Observer() override {
        if (observer.removed)
            observer.removed(observer.user);
    }

    bool handleDiagnostics(const DiagnosticInfo &info) override {
        const auto *remark = dyn_cast<MachineOptimizationRemarkAnalysis>(&info);
        if (observer.function && remark && remark->getRemarkName() == "InstructionCount" &&
            remark->getBlock())
            report(*remark->getBlock()->getParent(), observer);
        next->HasErrors |= HasErrors;
        return !(hides && is_unasked(info)) && next->handleDiagnostics(info);
    }
    bool isAnalysisRemarkEnabled(StringRef pass) const override {
        if (observer.poll && pass == "size-info")
            observer.poll(observer.user);
        return next->isAnalysisRemarkEnabled(pass);
    }
    bool isMissedOptRemarkEnabled(StringRef pass) const override {
        return next->isMissedOptRemarkEnabled(pass);
    }
    bool isPassedOptRemarkEnabled(StringRef pass) const override {
        return next->isPassedOptRemarkEnabled(pass);
    }
    bool isAnyRemarkEnabled() const override {
        return next->isAnyRemarkEnabled();
    }

    void restore(LLVMContext &context) {
        context.setDiagnosticHandler(std::move(next), hides);
    }

private:
    bool hides;
    std::unique_ptr<DiagnosticHandler> next;
    bridge_codegen_observer observer;
};

} // namespace

void bridge_observe_codegen(LLVMContextRef context, bridge_codegen_observer observer) {
    unwrap(context)->setDiagnosticHandler(std::make_unique<Observer>(*unwrap(context), observer));
}

void bridge_stop_observing_codegen(LLVMContextRef context) {
    std::unique_ptr<DiagnosticHandler> observer = unwrap(context)->getDiagnosticHandler();
    static_cast<Observer &>(*observer).restore(*unwrap(context));
}
