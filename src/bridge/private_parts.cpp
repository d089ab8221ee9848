#include "bridge/private_parts.hpp"

#include "bridge/private_access.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/LegacyPassManagers.h>
#include <llvm/MC/MCAssembler.h>
#include <llvm/Passes/PassBuilder.h>

#include <cstring>

using namespace llvm;

namespace {

EXPOSE(Passes, &PMDataManager::PassVector);
EXPOSE(Managers, &PMTopLevelManager::PassManagers);
EXPOSE(Usages, &PMTopLevelManager::AnUsageMap);
EXPOSE(ModuleImplementation, &legacy::PassManager::PM);
EXPOSE(FunctionImplementation, &legacy::FunctionPassManager::FPM);
EXPOSE(RunningPass, &PassManagerPrettyStackEntry::P);
EXPOSE(EmissionKind, &DICompileUnit::EmissionKind);
EXPOSE(RemarkFile, &DiagnosticLocation::File);
EXPOSE(Writer, &MCAssembler::Writer);

// What an LLVMPassBuilderOptionsRef points to. The C API has setters and no getters.
struct Options {
    bool logs, verifies;
#if LLVM_VERSION_MAJOR >= 20
    const char *alias_pipeline;
#endif
    PipelineTuningOptions tuning;
};

bool options_layout_matches() {
    LLVMPassBuilderOptionsRef probe = LLVMCreatePassBuilderOptions();
    const auto &seen = *reinterpret_cast<const Options *>(probe);
    LLVMPassBuilderOptionsSetVerifyEach(probe, true);
    LLVMPassBuilderOptionsSetLicmMssaOptCap(probe, 12345);
    LLVMPassBuilderOptionsSetInlinerThreshold(probe, 54321);
    bool matches = !seen.logs && seen.verifies && seen.tuning.LicmMssaOptCap == 12345 &&
                   seen.tuning.InlinerThreshold == 54321;
    LLVMDisposePassBuilderOptions(probe);
    return matches;
}

// An entry of the object's vtable, in which the two destructors come first.
const void *virtual_function(const void *object, size_t index) {
    return (*static_cast<const void *const *const *>(object))[index];
}

// LLVM may have no RTTI. A class that inherits `add` from a manager is such a manager.
bool adds_as(const legacy::PassManagerBase &manager, const legacy::PassManagerBase &known) {
    constexpr size_t add = 2;
    return virtual_function(&manager, add) == virtual_function(&known, add);
}

} // namespace

// LLVM notes the running pass for its crash reports. There are other kinds of note, and no RTTI, so
// the kind is told by the vtable.
Pass *running_pass() {
    const void *note = SavePrettyStackState();
    PassManagerPrettyStackEntry known(nullptr);
    if (!note || std::memcmp(note, static_cast<const void *>(&known), sizeof(void *)) != 0)
        return nullptr;
    return static_cast<const PassManagerPrettyStackEntry *>(note)->*member(RunningPass());
}

PMTopLevelManager *top_manager_of(LLVMPassManagerRef manager) {
    // Neither implementation is declared in a header, but each is a Pass before all else.
    void *implementation = nullptr;
    legacy::PassManagerBase &base = *unwrap(manager);
    if (adds_as(base, legacy::PassManager()))
        implementation = static_cast<legacy::PassManager &>(base).*member(ModuleImplementation());
    else if (adds_as(base, legacy::FunctionPassManager(nullptr)))
        implementation =
            static_cast<legacy::FunctionPassManager &>(base).*member(FunctionImplementation());
    if (!implementation)
        return nullptr;
    return static_cast<Pass *>(implementation)->getAsPMDataManager()->getTopLevelManager();
}

ArrayRef<PMDataManager *> inner_managers_of(PMTopLevelManager &top) {
    return top.*member(Managers());
}

SmallVectorImpl<Pass *> &scheduled_passes_of(PMDataManager &manager) {
    return manager.*member(Passes());
}

void forget_usage(PMTopLevelManager &top, Pass *pass) {
    (top.*member(Usages())).erase(pass);
}

PassBuilderOptions read_options(LLVMPassBuilderOptionsRef options) {
    static const bool readable = options_layout_matches();
    if (!readable)
        return {};
    const auto &stored = *reinterpret_cast<const Options *>(options);
    PassBuilderOptions read = {stored.logs, stored.verifies, nullptr, &stored.tuning};
#if LLVM_VERSION_MAJOR >= 20
    read.alias_pipeline = stored.alias_pipeline;
#endif
    return read;
}

// This has a setter and no getter, so its offset is found by setting it in a context of our own.
bool hides_remarks(const LLVMContext &context) {
    constexpr size_t searched = 512;
    static const size_t offset = [] {
        LLVMContext probe;
        const char *bytes = reinterpret_cast<const char *>(probe.pImpl);
        std::string before(bytes, searched);
        probe.setDiagnosticHandlerCallBack(nullptr, nullptr, true);
        return static_cast<size_t>(std::mismatch(before.begin(), before.end(), bytes).first -
                                   before.begin());
    }();
    return offset < searched && reinterpret_cast<const char *>(context.pImpl)[offset];
}

std::unique_ptr<MCObjectWriter> &writer_of(MCAssembler &assembler) {
    return assembler.*member(Writer());
}

unsigned &emission_kind_of(DICompileUnit &unit) {
    return unit.*member(EmissionKind());
}

DIFile *file_of(const DiagnosticLocation &location) {
    return location.*member(RemarkFile());
}
