#include "bridge/debug_types.h"
#include "bridge/private_parts.hpp"
#include "bridge/support.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

struct bridge_debug_node bridge_debug_node(LLVMMetadataRef node) {
    struct bridge_debug_node found = {};
    const auto *scope = dyn_cast_or_null<DIScope>(unwrap(node));
    if (!scope)
        return found;
    found.name = borrow(scope->getName());
    found.scope = wrap(scope->getScope());
    found.tag = scope->getTag();
    if (const auto *type = dyn_cast<DIType>(scope)) {
        found.bits = type->getSizeInBits();
        found.offset_bits = type->getOffsetInBits();
        found.line = type->getLine();
        found.is_declaration = type->isForwardDecl();
        found.is_static = type->isStaticMember();
        found.is_bit_field = type->isBitField();
        found.is_virtual = type->isVirtual();
    }
    if (const auto *basic = dyn_cast<DIBasicType>(scope))
        found.encoding = basic->getEncoding();
    if (const auto *derived = dyn_cast<DIDerivedType>(scope))
        found.base = wrap(derived->getBaseType());
    if (const auto *composite = dyn_cast<DICompositeType>(scope)) {
        found.base = wrap(composite->getBaseType());
        found.part_count = composite->getElements().size();
    }
    return found;
}

LLVMMetadataRef bridge_debug_part(LLVMMetadataRef node, uint32_t index) {
    return wrap(cast<DICompositeType>(unwrap(node))->getElements()[index]);
}

LLVMMetadataRef bridge_declared_type(LLVMValueRef global) {
    if (const auto *function = dyn_cast<Function>(unwrap(global))) {
        const DISubprogram *described = function->getSubprogram();
        const DISubroutineType *type = described ? described->getType() : nullptr;
        return type && type->getTypeArray().size() ? wrap(type->getTypeArray()[0]) : nullptr;
    }
    SmallVector<DIGlobalVariableExpression *, 1> found;
    if (const auto *variable = dyn_cast<GlobalVariable>(unwrap(global)))
        variable->getDebugInfo(found);
    // With more, the optimiser has merged or split variables.
    bool is_whole = found.size() == 1 && !found[0]->getExpression()->getNumElements();
    return is_whole ? wrap(found[0]->getVariable()->getType()) : nullptr;
}

bool bridge_has_debug_types(LLVMModuleRef module) {
    return any_of(unwrap(module)->debug_compile_units(), [](const DICompileUnit *unit) {
        return unit->getEmissionKind() == DICompileUnit::FullDebug;
    });
}

void bridge_each_debug_type(LLVMModuleRef module, void (*visit)(void *, LLVMMetadataRef),
                            void *user) {
    DebugInfoFinder finder;
    finder.processModule(*unwrap(module));
    for (DIType *type : finder.types())
        visit(user, wrap(type));
}

void bridge_keep_only_lines(LLVMModuleRef module) {
    DebugInfoFinder finder;
    finder.processModule(*unwrap(module));
    for (DISubprogram *function : finder.subprograms())
        if (function->isDistinct())
            function->replaceRetainedNodes(nullptr);
    for (DICompileUnit *unit : finder.compile_units()) {
        emission_kind_of(*unit) = DICompileUnit::LineTablesOnly;
        unit->replaceEnumTypes(nullptr);
        unit->replaceRetainedTypes(nullptr);
        unit->replaceGlobalVariables(nullptr);
        unit->replaceImportedEntities(nullptr);
    }
    for (Function &function : *unwrap(module)) {
        if (function.isDeclaration())
            function.setSubprogram(nullptr);
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
#if LLVM_VERSION_MAJOR >= 19
            instruction.dropDbgRecords();
#endif
            instruction.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
            if (isa<DbgInfoIntrinsic>(instruction))
                instruction.eraseFromParent();
        }
    }
}

void bridge_each_debug_value(LLVMValueRef function,
                             void (*visit)(void *, const bridge_debug_value *), void *user) {
    for (Instruction &place : instructions(*unwrap<Function>(function))) {
        auto tell = [&](const auto &record, Value *value, const DIExpression *steps, bool address) {
            bridge_debug_value told = {wrap(value),
                                       wrap(&place),
                                       wrap(record.getVariable()->getType()),
                                       steps->elements_begin(),
                                       steps->getNumElements(),
                                       address};
            if (value)
                visit(user, &told);
        };
        auto tell_value = [&](const auto &record) {
            if (!record.hasArgList())
                tell(record, record.getVariableLocationOp(0), record.getExpression(),
                     record.isAddressOfVariable());
        };
        auto tell_address = [&](const auto &record) {
            if (!record.getExpression()->isFragment())
                tell(record, record.getAddress(), record.getAddressExpression(), true);
        };
#if LLVM_VERSION_MAJOR >= 19
        for (const DbgVariableRecord &record : filterDbgVars(place.getDbgRecordRange())) {
            tell_value(record);
            if (record.isDbgAssign())
                tell_address(record);
        }
#endif
        if (const auto *call = dyn_cast<DbgVariableIntrinsic>(&place))
            tell_value(*call);
        if (const auto *call = dyn_cast<DbgAssignIntrinsic>(&place))
            tell_address(*call);
    }
}

struct bridge_dominators {
    DominatorTree tree;
};

bridge_dominators *bridge_dominators_create(LLVMValueRef function) {
    return new bridge_dominators{DominatorTree(*unwrap<Function>(function))};
}

void bridge_dominators_destroy(bridge_dominators *dominators) {
    delete dominators;
}

bool bridge_dominates(const bridge_dominators *dominators, LLVMValueRef first,
                      LLVMValueRef second) {
    const auto *early = unwrap<Instruction>(first);
    const auto *late = unwrap<Instruction>(second);
    return early->getParent() == late->getParent()
               ? !late->comesBefore(early)
               : dominators->tree.dominates(early->getParent(), late->getParent());
}
