#include "bridge/ir.h"
#include "bridge/support.hpp"

#include <llvm-c/Core.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/ExecutionEngine/Orc/ThreadSafeModule.h>
#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FormattedStream.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

static LLVMModuleRef parse_text(LLVMContext &context, std::unique_ptr<MemoryBuffer> buffer,
                                std::string &message) {
    auto module = std::make_unique<Module>(buffer->getBufferIdentifier(), context);
    StringRef text = buffer->getBuffer();
    SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
    SMDiagnostic diagnostic;
    if (LLParser(text, sources, diagnostic, module.get(), nullptr, context).Run(false)) {
        raw_string_ostream stream(message);
        diagnostic.print(nullptr, stream, false);
        return nullptr;
    }
    // The upgrade that was put off aborts on an invalid module.
    bool broken_debug_info = false;
    if (!verifyModule(*module, nullptr, &broken_debug_info))
        UpgradeDebugInfo(*module);
    return wrap(module.release());
}

LLVMModuleRef bridge_parse_ir(LLVMContextRef context, slice contents, const char *name,
                              char **message) {
    auto buffer = MemoryBuffer::getMemBufferCopy(StringRef(contents.bytes, contents.length), name);
    const auto *start = reinterpret_cast<const unsigned char *>(buffer->getBufferStart());
    std::string failure;
    if (buffer->getBufferSize() < 4 || !isBitcode(start, start + buffer->getBufferSize())) {
        if (LLVMModuleRef module = parse_text(*unwrap(context), std::move(buffer), failure))
            return module;
    } else if (auto module = parseBitcodeFile(buffer->getMemBufferRef(), *unwrap(context))) {
        return wrap(module->release());
    } else {
        failure = std::string(name) + ": cannot read the bitcode: " + toString(module.takeError());
    }
    *message = LLVMCreateMessage(failure.c_str());
    return nullptr;
}

LLVMModuleRef bridge_read_own_bitcode(LLVMContextRef context, slice contents) {
    MemoryBufferRef bytes(StringRef(contents.bytes, contents.length), "");
    auto module = expectedToOptional(getLazyBitcodeModule(bytes, *unwrap(context)));
    if (!module || errorToBool((*module)->materializeMetadata()))
        return nullptr;
    for (Function &function : **module)
        if (errorToBool(function.materialize()))
            return nullptr;
    return wrap(module->release());
}

struct bridge_listing final : AssemblyAnnotationWriter {
    void emitInstructionAnnot(const Instruction *instruction,
                              formatted_raw_ostream &stream) override {
        spans[instruction].first = stream.tell();
    }
    void printInfoComment(const Value &value, formatted_raw_ostream &stream) override {
        spans[&value].second = stream.tell();
    }

    std::string text;
    DenseMap<const Value *, std::pair<size_t, size_t>> spans;
};

bridge_listing *bridge_listing_create(LLVMModuleRef module) {
    auto *listing = new bridge_listing;
    raw_string_ostream stream(listing->text);
    unwrap(module)->print(stream, listing);
    return listing;
}

void bridge_listing_destroy(bridge_listing *listing) {
    delete listing;
}

slice bridge_listing_find(const bridge_listing *listing, LLVMValueRef instruction) {
    auto [start, end] = listing->spans.lookup(unwrap(instruction));
    return borrow(StringRef(listing->text).slice(start, end));
}

static const DISubprogram *subprogram_of(LLVMMetadataRef scope) {
    const auto *local = dyn_cast_or_null<DILocalScope>(unwrap(scope));
    return local ? local->getSubprogram() : nullptr;
}

slice bridge_scope_function(LLVMMetadataRef scope) {
    const DISubprogram *function = subprogram_of(scope);
    if (!function)
        return {};
    StringRef linkage_name = function->getLinkageName();
    return borrow(linkage_name.empty() ? function->getName() : linkage_name);
}

slice bridge_scope_directory(LLVMMetadataRef scope) {
    const DISubprogram *function = subprogram_of(scope);
    return function && function->getUnit() ? borrow(function->getUnit()->getDirectory()) : slice{};
}

bridge_sample_place bridge_location_sample_place(LLVMMetadataRef location) {
    const auto *place = unwrap<DILocation>(location);
    const DISubprogram *function = place->getScope()->getSubprogram();
    return {function ? function->getLine() : 0, place->getBaseDiscriminator(),
            place->getDuplicationFactor()};
}

static const DIVariable *debug_variable(Value *value) {
    if (auto *global = dyn_cast<GlobalVariable>(value)) {
        SmallVector<DIGlobalVariableExpression *, 1> found;
        global->getDebugInfo(found);
        return found.empty() ? nullptr : found[0]->getVariable();
    }
#if LLVM_VERSION_MAJOR >= 19
    auto declares = findDVRDeclares(value);
    auto assignments = at::getDVRAssignmentMarkers(cast<Instruction>(value));
#else
    auto declares = findDbgDeclares(value);
    auto assignments = at::getAssignmentMarkers(cast<Instruction>(value));
#endif
    if (!declares.empty())
        return declares[0]->getVariable();
    return assignments.empty() ? nullptr : (*assignments.begin())->getVariable();
}

slice bridge_variable_name(LLVMValueRef variable, unsigned *line) {
    const DIVariable *found = debug_variable(unwrap(variable));
    *line = found ? found->getLine() : 0;
    return found ? borrow(found->getName()) : slice{};
}

void bridge_erase_named_metadata(LLVMModuleRef module, const char *name) {
    if (NamedMDNode *list = unwrap(module)->getNamedMetadata(name))
        list->eraseFromParent();
}

char *bridge_print_exactly(LLVMModuleRef module) {
    std::string text;
    raw_string_ostream stream(text);
    unwrap(module)->print(stream, nullptr, true);
    return LLVMCreateMessage(text.c_str());
}

char *bridge_print_function(LLVMValueRef function) {
    std::string text;
    raw_string_ostream stream(text);
    unwrap<Function>(function)->print(stream);
    return LLVMCreateMessage(text.c_str());
}

void bridge_forget_compile_units(LLVMModuleRef module) {
    bridge_erase_named_metadata(module, "llvm.dbg.cu");
}

uint64_t bridge_unsigned_maximum(LLVMValueRef value, LLVMValueRef user) {
    auto *instruction = unwrap<Instruction>(user);
    AssumptionCache assumptions(*instruction->getFunction());
    LazyValueInfo ranges(&assumptions, &instruction->getModule()->getDataLayout());
    return ranges.getConstantRange(unwrap(value), instruction, false)
        .getUnsignedMax()
        .getLimitedValue();
}

void bridge_fold_return(LLVMBasicBlockRef block) {
    BasicBlock *exit = unwrap(block)->getSingleSuccessor();
    FoldReturnIntoUncondBranch(cast<ReturnInst>(exit->getTerminator()), exit, unwrap(block));
}

void bridge_promote(LLVMValueRef variable) {
    auto *alloca = unwrap<AllocaInst>(variable);
    DominatorTree dominators(*alloca->getFunction());
    PromoteMemToReg({alloca}, dominators);
}

LLVMOrcThreadSafeModuleRef bridge_thread_safe_module(LLVMModuleRef module) {
    std::unique_ptr<LLVMContext> context(&unwrap(module)->getContext());
    return reinterpret_cast<LLVMOrcThreadSafeModuleRef>(
        new orc::ThreadSafeModule(std::unique_ptr<Module>(unwrap(module)), std::move(context)));
}

void bridge_use_init_array(LLVMTargetMachineRef machine) {
    reinterpret_cast<TargetMachine *>(machine)->Options.UseInitArray = true;
}

const void *bridge_diagnostic_handler(LLVMContextRef context) {
    return unwrap(context)->getDiagHandlerPtr();
}
