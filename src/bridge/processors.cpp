#include "bridge/processors.h"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

static const MCSubtargetInfo &subtarget_of(LLVMTargetMachineRef machine) {
    return *reinterpret_cast<TargetMachine *>(machine)->getMCSubtargetInfo();
}

bool bridge_knows_processor(LLVMTargetMachineRef machine, const char *name) {
    return subtarget_of(machine).isCPUStringValid(name);
}

bool bridge_knows_feature(LLVMTargetMachineRef machine, slice name) {
    return any_of(subtarget_of(machine).getAllProcessorFeatures(), [&](const auto &feature) {
        return StringRef(name.bytes, name.length) == feature.Key;
    });
}
